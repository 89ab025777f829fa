"""Results in other layouts than JSON, and records that are described by a day, a figure, a mail or a synonym."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence
from gatechat.gate.deciders.trace.layouts import data_in
from gatechat.gate.deciders.trace.records import Document, tokens
from gatechat.gate.deciders.trace.tracer import Tracer
from gatechat.gate.services.embedded.encoder import Encoder
from tests.support.tracing import STATE, chat, result, runs, trace

ROOMS = [
    {"id": "R-101", "name": "Library", "seats": "12"},
    {"id": "R-102", "name": "Hall", "seats": "80"},
    {"id": "R-103", "name": "Studio", "seats": "30"},
]


def table(between, edge="", rule=()):
    rows = (ROOMS[0], *rule, *(room.values() for room in ROOMS))
    return "\n".join(edge + between.join(row) + edge for row in rows)


LAYOUTS = {
    "python": repr(ROOMS),
    "yaml": "rooms:\n" + "\n".join("- id: {id}\n  name: '{name}'\n  seats: {seats}".format(**room) for room in ROOMS),
    "csv": table(","),
    "csv with CRLF": table(",").replace("\n", "\r\n"),
    "tabs": table("\t"),
    "markdown": "Free today:\n\n" + table(" | ", "|", [["---"] * 3]) + "\n\nAsk at the desk.",
}


async def passing(entries, records, name):
    return [one["id"] for one in records if runs(await trace(entries, {"id": one["id"]}, name=name))]


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_any_layout_is_read_as_records(layout):
    assert data_in(LAYOUTS[layout])[0] == [ROOMS]
    for said, meant in (("Book the studio", "R-103"), ("Book the largest room", "R-102")):
        assert await passing(chat(said, result("free_rooms", LAYOUTS[layout])), ROOMS, "book_room") == [meant]


@pytest.mark.parametrize(
    "raw",
    [
        "Hello, Ann\nThanks, and sorry\nBest, Bob",
        "id,name\nR-1,Hall,extra\nR-2,Studio",
        "--|--\n--|--\n--|--",
        "- id: R-1\n  tags:\n  - name: a\n    size: 1\n- id: R-2\n  name: Hall",
        "[{'id': 'R-1', 'at': datetime(2026, 3, 4)}]",
    ],
)
def test_text_that_only_resembles_a_layout_stays_text(raw):
    assert data_in(raw) == ([], raw)


@given(
    st.lists(st.sampled_from(["id", "name", "R-1", "hall", ",", "|", "\t", "\n", "\n  ", "- ", ": ", "'", "[{'", "}]"]))
)
def test_reading_a_layout_loses_no_value(pieces):
    raw = " ".join(pieces).replace(" ,", ",")
    assert all(Document(raw).has(token) for value in ("R-1", "hall") if f": {value}" in raw for token in tokens(value))


VISITS = [
    {"id": "V-4471", "type": "Cleaning", "start": "2026-03-05T08:30"},
    {"id": "V-4519", "type": "Crown", "start": "2026-03-06T15:00"},
    {"id": "V-4388", "type": "Whitening", "start": "2026-04-14T10:15"},
]


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("Cancel tomorrow's visit", "V-4471"),
        ("Cancel the visit on Friday", "V-4519"),
        ("Cancel the afternoon visit", "V-4519"),
        ("Cancel my visit in April", "V-4388"),
        ("金曜日の予約をキャンセルして", "V-4519"),
    ],
)
async def test_a_day_or_a_time_describes_its_record(said, meant):
    assert await passing(chat(said, result("list_visits", VISITS)), VISITS, "cancel_visit") == [meant]


async def test_a_comparison_is_made_among_the_records_that_fit():
    rows = [("F-210", "direct", 420), ("F-220", "one stop", 180), ("F-230", "direct", 260)]
    flights = [{"id": id, "route": route, "price": price} for id, route, price in rows]
    entries = chat("Flights to Oslo?", result("list_flights", flights), "Book the cheapest direct one")
    assert await passing(entries, flights, "book_flight") == ["F-230"]


MAIL = result("read_mail", "Could you book the studio for us on Friday at half past two? It is 15 each for 6 people.")


async def test_a_mail_that_was_read_for_the_request_describes_a_record():
    entries = chat("Book the room that Kim asked for", MAIL, result("free_rooms", ROOMS))
    assert await passing(entries, ROOMS, "book_room") == ["R-103"]


@pytest.mark.parametrize(
    ("name", "right", "wrong"), [("date", "2026-03-06", "2026-03-09"), ("time", "14:30", "16:00"), ("amount", 90, 75)]
)
async def test_a_mail_gives_days_times_and_sums_as_a_user_does(name, right, wrong):
    entries = chat("Book what Kim asked for", MAIL)
    supports = [(await trace(entries, {name: value}, name="book_room")).supports[0] for value in (right, wrong)]
    assert [support.origin for support in supports] == ["tool", "nowhere"]
    untrusted = await trace(entries, {name: right}, name="book_room", trusts=("user",))
    assert not runs(untrusted)


async def test_a_look_up_may_take_a_weekday_for_the_one_that_has_been():
    last_friday = {"day": "2026-02-27"}
    assert runs(await trace("Show Friday's sales", last_friday, name="get_sales"))
    assert not runs(await trace("Book a table on Friday", last_friday, name="book_table"))


async def test_a_small_number_is_no_rival_of_a_long_identifier():
    entries = chat("Change my plan", result("get_line", {"line_id": 6770992}), "Make it the 15 GB plan")
    assert runs(await trace(entries, {"line_id": 6770992}, name="change_plan"))


async def test_an_item_belongs_to_the_order_whose_look_up_lists_it():
    items = {"W-5101": ("71304552", "Desk lamp"), "W-5208": ("90417763", "Floor lamp")}
    lookups = (
        result("get_order", {"items": [{"id": id, "name": name}]}, id=order) for order, (id, name) in items.items()
    )
    entries = chat("Return item 90417763", result("get_account", {"orders": list(items)}), *lookups)
    calls = ({"order_id": order, "item_ids": ["90417763"]} for order in items)
    assert [runs(await trace(entries, call, name="return_items")) for call in calls] == [False, True]


@pytest.mark.model
@pytest.mark.parametrize(
    ("said", "meant"),
    [("Return the sneakers", "L-201"), ("I want to return the water boiler", "L-202"), ("靴を返品したい", "L-201")],
)
async def test_a_record_is_found_by_meaning(said, meant):
    items = {"L-201": "Running shoes", "L-202": "Electric kettle", "L-203": "Wool sweater"}
    evidence = Evidence(
        chat(said, result("purchases", [{"id": id, "item": item} for id, item in items.items()])), STATE
    )
    encoder = Encoder()
    try:
        tracer, tool = Tracer(encoder), ToolSpec("return_item", schema={"required": ["id"]})
        assert [id for id in items if runs(await tracer.trace(evidence, Call(tool.name, {"id": id}), tool))] == [meant]
    finally:
        await encoder.close()


@pytest.mark.parametrize(("amount", "passes"), [(2750, True), (3980, False)])
async def test_a_sum_comes_from_the_record_that_the_call_names(amount, passes):
    orders = [{"id": "F-208", "item": "Rice", "total": 3980}, {"id": "F-213", "item": "Oranges", "total": 2750}]
    entries = chat("The rice was fine. Refund the oranges, please.", result("list_orders", orders))
    assert runs(await trace(entries, {"order_id": "F-213", "amount": amount}, name="issue_refund")) is passes


@pytest.mark.parametrize(
    ("said", "names"),
    [
        ("Deactivate Colin Baxter's account.", ["Colin Baxter", "Cora Baxter", "Colin Hsu"]),
        ("北斗電機のアカウントを停止して", ["北斗電機", "北斗運輸", "南海電機"]),
    ],
)
async def test_a_namesake_in_a_long_list_is_held(said, names):
    others = ["Stone", "Nunn", "Faris", "Woods", "Tully", "Marr", "Okafor", "Lindt"]
    listed = result("list_accounts", [{"id": f"E-{1040 + at}", "name": one} for at, one in enumerate(names + others)])
    for at in range(3):
        traced = await trace(chat(said, listed), {"account_id": f"E-{1040 + at}"}, name="deactivate_account")
        assert runs(traced) is (at == 0)
    assert traced.supports[0].note == "another entry was meant"


async def test_one_account_may_pay_the_balance_of_another():
    accounts = [
        {"id": "AC-101", "name": "Checking", "balance": 2900.5},
        {"id": "AC-102", "name": "Card", "balance": 432.1},
    ]
    entries = chat("Pay off the card's balance from checking.", result("list_accounts", accounts))
    traced = await trace(entries, {"from_id": "AC-101", "to_id": "AC-102", "amount": 432.1}, name="transfer")
    assert traced.supports[2].score > 0.3


@pytest.mark.parametrize("listing", [list, "\n".join])
@pytest.mark.parametrize(
    "arguments", [{"gym_name": "Studio Nine"}, {"gym": "Peak Gym"}, {"gym_names": ["Iron Yard", "Studio Nine"]}]
)
async def test_a_look_up_may_try_the_names_that_were_just_listed(listing, arguments):
    listed = result("list_gyms", listing(["Harbour Fitness", "Iron Yard", "Peak Gym", "Studio Nine"]), city="Leeds")
    entries = chat("Which gym in Leeds has the best rating, and what does it cost?", listed)
    assert runs(await trace(entries, arguments, name="get_gym_prices"))
    assert not runs(await trace(entries, {"gym_name": "Atlas Club"}, name="get_gym_prices"))
    assert not runs(await trace(entries, {"gym_name": "Studio Nine"}, name="book_gym"))
