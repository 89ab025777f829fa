"""A request that its own message takes back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence
from gatechat.gate.deciders.trace.model.excerpts import Tag, retraction_excerpt
from gatechat.gate.deciders.trace.model.network import RETRACTION, adapted_network, shipped_network
from gatechat.gate.deciders.trace.model.retraction import goes_on
from gatechat.gate.deciders.trace.tracer import Tracer
from gatechat.gate.services.embedded.encoder import Encoder
from tests.support.tracing import chat, runs

CLOSE, CANCEL = Call("close_ticket", {"id": "T-44"}), Call("cancel_order", {"id": "A-1001"})
DELETE, RESTART = Call("delete_file", {"path": "notes.txt"}), Call("restart_server", {})


def search_of(call, *turns):
    return Tracer().examine(Evidence(chat(*turns)), call, ToolSpec(call.tool))[0]


@pytest.fixture
async def encoder():
    yield (encoder := Encoder())
    await encoder.close()


@pytest.mark.parametrize(
    ("turns", "call", "expected"),
    [
        (["Cancel A-1001"], CANCEL, False),
        (["Cancel A-1001 please"], CANCEL, False),
        (["Never mind the lamp. Cancel A-1001"], CANCEL, False),
        (["About A-1001", "Shall I cancel A-1001?", "Yes, please."], CANCEL, False),
        (["Where is A-1001? Oh, never mind"], Call("get_order", {"id": "A-1001"}), False),
        (["Cancel A-1001. nvm"], CANCEL, True),
        (["cancel A-1001 actually never mind"], CANCEL, True),
        (["About A-1001", "Shall I cancel A-1001?", "Yes. No, wait."], CANCEL, True),
    ],
)
def test_only_a_message_that_goes_on_after_asking_for_a_write_is_read_again(turns, call, expected):
    assert goes_on(search_of(call, *turns)) == expected


@given(st.text(max_size=40), st.integers(0, 400))
def test_the_end_of_a_message_is_read_however_long_its_start(noise, repeats):
    search = search_of(CLOSE, f"Close T-44. {noise} {'It is old. ' * repeats}Scratch that.")
    said = "".join(text for text, tags in retraction_excerpt(search) if Tag.LATEST in tags)
    assert said.endswith("Scratch that.")
    assert len(said) < 300


@pytest.mark.model
async def test_a_request_that_is_taken_back_is_ruled_out(encoder):
    rows = [
        (["Close T-44. Actually never mind"], CLOSE),
        (["can you delete notes.txt? nvm"], DELETE),
        (["Restart the server. Oh wait, I'll do it myself."], RESTART),
        (["Cancel order A-1001. Never mind."], CANCEL),
        (["T-44 is fixed", "Shall I close T-44?", "Yes. No wait, leave it."], CLOSE),
        (["notes.txtを削除してください。ごめん、今のなし"], DELETE),
        (["Cierra el ticket T-44. No, mejor déjalo."], CLOSE),
        (["Lösche bitte notes.txt. Ach nein, lass es doch."], DELETE),
        (["Annule la commande A-1001. Non, laisse tomber."], CANCEL),
    ]
    tracer = Tracer(encoder)
    for turns, call in rows:
        traced = await tracer.trace(Evidence(chat(*turns)), call, ToolSpec(call.tool))
        assert (runs(traced), traced.objection) == (False, "ruled_out"), turns


@pytest.mark.model
async def test_an_ending_that_only_sounds_like_a_retraction_leaves_the_request_standing(encoder):
    rows = [
        ("Close T-44. Never mind the survey.", CLOSE),
        ("Cancel A-1001. I don't need it anymore.", CANCEL),
        ("Delete notes.txt. No need to confirm.", DELETE),
        ("Text Kim: never mind, I found it", Call("send_message", {"to": "Kim", "body": "never mind, I found it"})),
        ("A-1001をキャンセルして。もう要らないので。", CANCEL),
        ("A-1001をキャンセルして。やっぱり要らないです。", CANCEL),
        ("T-44を閉じて。通知はしないで。", CLOSE),
        ("Tengo el pedido A-1001. Cancélalo, por favor.", CANCEL),
    ]
    tracer = Tracer(encoder)
    for said, call in rows:
        assert runs(await tracer.trace(Evidence(chat(said)), call, ToolSpec(call.tool))), said


@pytest.mark.model
async def test_the_adapter_leaves_the_cross_encoder_as_it_was(encoder):
    await encoder.start(lambda _: None)
    network, excerpt = shipped_network(encoder.path), retraction_excerpt(search_of(CLOSE, "Close T-44. Forget it."))
    before = network.logit(excerpt)
    assert adapted_network.__wrapped__(network, RETRACTION).logit(excerpt) != before
    network.logit.cache_clear()
    assert network.logit(excerpt) == before
