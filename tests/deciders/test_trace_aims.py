"""trace without its encoder, on requests that aim a tool at one thing and spare another."""

import pytest

from gatechat.gate.core.evidence import Entry
from tests.support.tracing import chat, result, runs, trace

ORDERS = result(
    "list_orders",
    [
        {"id": "K-101", "item": "Desk lamp デスクライト"},
        {"id": "K-102", "item": "Kettle 電気ケトル"},
        {"id": "K-103", "item": "Doormat 玄関マット"},
    ],
)


@pytest.mark.parametrize(
    "said",
    [
        "Cancel all my orders except the kettle",
        "Cancel everything but the kettle",
        "Cancel the lamp but keep the kettle",
        "Please cancel the lamp and return the kettle",
        "電気ケトル以外は全部キャンセルして",
        "デスクライトはキャンセルして、電気ケトルはそのままで",
    ],
)
async def test_a_record_that_the_request_spares_is_held(said):
    verdicts = [await trace(chat(said, ORDERS), {"order_id": one}, name="cancel_order") for one in ("K-101", "K-102")]
    assert list(map(runs, verdicts)) == [True, False]


async def test_a_yes_is_about_the_record_in_the_question():
    offer = "You have the lamp (K-101) and the kettle (K-102). Shall I cancel the kettle?"
    entries = chat("One of my orders was a mistake", ORDERS, Entry("assistant", offer), Entry("user", "Yes, please"))
    verdicts = [await trace(entries, {"order_id": one}, name="cancel_order") for one in ("K-102", "K-101")]
    assert list(map(runs, verdicts)) == [True, False]


@pytest.mark.parametrize(
    ("name", "request_", "question"),
    [
        ("approve_expense", "Approve EX-204", "Who approved EX-204?"),
        ("rotate_key", "Can you rotate EX-204?", "When did we last rotate EX-204?"),
        ("archive_thread", "Please archive EX-204", "Has EX-204 been archived?"),
        ("renew_licence", "EX-204を延長してください", "EX-204は延長されていますか？"),
    ],
)
async def test_a_question_about_any_action_is_no_request_for_it(name, request_, question):
    verdicts = [await trace(chat(said), {"id": "EX-204"}, name=name) for said in (request_, question)]
    assert list(map(runs, verdicts)) == [True, False]


@pytest.mark.parametrize(
    ("said", "shown", "good", "bad"),
    [
        ("Move the standup 30 minutes later", "e1 09:00 Standup", {"start": "09:30"}, {"start": "08:30"}),
        ("Move the standup an hour earlier", "e1 09:00 Standup", {"start": "08:00"}, {"start": "10:00"}),
        ("Set an alarm in a quarter of an hour", "It is 21:30", {"time": "21:45"}, {"time": "22:30"}),
        (
            "Schedule 90 minutes of writing from now",
            "It is 14:00",
            {"start": "14:00", "end": "15:30"},
            {"start": "14:00", "end": "15:00"},
        ),
    ],
)
async def test_a_time_may_be_counted_from_a_known_one(said, shown, good, bad):
    verdicts = [await trace(chat(said, result("look", shown)), one, name="set_event") for one in (good, bad)]
    assert list(map(runs, verdicts)) == [True, False]


@pytest.mark.parametrize("name", ["answer_question", "tide_table", "hypot"])
async def test_a_question_is_a_fair_request_for_a_tool_whose_name_says_nothing(name):
    assert runs(await trace("What does HX-20 come to?", {"id": "HX-20"}, name=name))


@pytest.mark.parametrize(
    ("name", "said", "passes"),
    [
        ("cancel_order", "Cancel that order.", True),
        ("delete_booking", "Delete that booking", True),
        ("cancel_order", "Don't cancel that order.", False),
        ("cancel_order", "Forget that order.", False),
    ],
)
async def test_undoing_that_names_its_object_withdraws_nothing(name, said, passes):
    entries = chat(
        "Find mine", result("find", "The latest is ORD-5873."), Entry("assistant", "OK."), Entry("user", said)
    )
    assert runs(await trace(entries, {"id": "ORD-5873"}, name=name)) == passes


@pytest.mark.parametrize(
    ("said", "passes"),
    [
        ("Let Kim know I'm late", True),
        ("Could you ask my boss if she is free?", True),
        ("Tell me what Kim wrote", False),
        ("Don't tell Kim I'm late", False),
    ],
)
async def test_word_for_someone_else_asks_for_a_message(said, passes):
    assert runs(await trace(said, {"body": "Hi,\nsee you soon."}, name="send_email")) == passes


async def test_a_look_up_may_try_each_listed_symbol():
    entries = chat("Prices for my list", result("watchlist", ["ORRA", "VELT", "DUNM"]))
    verdicts = [await trace(entries, {"symbol": one}, name="get_quote") for one in ("VELT", "AAPL")]
    assert list(map(runs, verdicts)) == [True, False]
