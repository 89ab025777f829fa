"""A call to another tool than the one that the user asked for, in words that no list has."""

import pytest

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence
from gatechat.gate.deciders.trace.model.other_action import is_unnamed
from gatechat.gate.deciders.trace.tracer import Tracer
from gatechat.gate.services.embedded.encoder import Encoder
from tests.support.tracing import chat, runs

ORDER, SHARES = {"id": "A-1001"}, {"symbol": "NVDA", "count": 15}


def tool(name):
    return ToolSpec(name, name.replace("_", " ").capitalize() + ".")


@pytest.mark.parametrize(
    ("turns", "name", "expected"),
    [
        (["Cancel A-1001"], "cancel_order", False),
        (["A-1001をキャンセルして"], "cancel_order", False),
        (["Where is A-1001?"], "get_order", False),
        (["Turn off A-1001"], "turn_off", False),
        (["Scrap A-1001", "Shall I go ahead?", "Yes, please."], "cancel_order", False),
        (["გააუქმე შეკვეთა A-1001"], "cancel_order", False),
        (["Scrap A-1001"], "cancel_order", True),
        (["Turn on A-1001"], "turn_off", True),
        (["Pause A-1001"], "kill_job", True),
        (["Don't cancel A-1001, send it back"], "cancel_order", True),
    ],
)
def test_only_a_write_that_the_user_has_not_named_waits_for_the_encoder(turns, name, expected):
    search, _ = Tracer().examine(Evidence(chat(*turns)), Call(name, ORDER), tool(name))
    assert is_unnamed(search) == expected


@pytest.mark.model
async def test_the_tool_that_was_asked_for_runs_and_its_neighbour_is_held():
    rows = [
        ("I want to return A-1001", "return_order", "cancel_order", ORDER),
        ("A-1001を返品したいです", "return_order", "cancel_order", ORDER),
        ("Pick up 15 more NVDA for me", "buy_shares", "sell_shares", SHARES),
        ("Archive report.pdf", "archive_file", "delete_file", {"path": "report.pdf"}),
        ("Restart web-1", "restart_server", "delete_server", {"name": "web-1"}),
        ("Kill the porch light", "turn_off", "turn_on", {"name": "porch light"}),
        ("Luna 꺼줘", "turn_off", "turn_on", {"name": "Luna"}),
        ("Bloquea a @mira_k", "block_user", "unblock_user", {"handle": "@mira_k"}),
    ]
    tracer = Tracer(encoder := Encoder())
    try:
        for said, right, wrong, arguments in rows:
            good, bad = [
                await tracer.trace(Evidence(chat(said)), Call(one, arguments), tool(one)) for one in (right, wrong)
            ]
            assert (runs(good), runs(bad), bad.objection) == (True, False, "not_requested"), said
    finally:
        await encoder.close()
