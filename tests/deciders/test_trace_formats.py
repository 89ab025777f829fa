"""Values that the agent puts into the schema's own unit, code or format."""

import pytest

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence
from gatechat.gate.deciders.trace.tracer import Tracer
from tests.support.tracing import chat, result, runs, support, trace


@pytest.mark.parametrize(
    ("said", "key", "description", "right", "wrong"),
    [
        ("Log half a kilo of rice", "grams", "", 500, 50),
        ("Pour in a litre and a quarter", "amount", "In ml.", 1250, 1),
        ("The shelf is 1.8m long", "length_cm", "", 180, 1.8),
        ("It holds 12 gallons", "capacity", "In liters.", 45.4, 12),
        ("お米を2キログラム", "weight", "In grams.", 2000, 2),
        ("Set a timer for three quarters of an hour", "minutes", "", 45, 15),
        ("Log 2h45 for today", "hours", "", 2.75, 2),
        ("Add 3/4 cup of sugar", "quantity", "", 0.75, 4),
        ("Add 1 ½ spoons of salt", "quantity", "", 1.5, 0.5),
        ("Resize it to 1280x720", "height", "", 720, 72),
        ("Parts for my '09 Malibu", "year", "", 2009, 2019),
        ("Inflation for 2015-22", "end_year", "", 2022, 2021),
        ("Show the notes of v4.2.7", "version", "", "4.2.7", "4.2"),
        ("Track parcel 5300 8127 46", "tracking_number", "", "5300812746", "5300812747"),
        ("Dim the living room", "room", "", "living_room", "dining_room"),
        ("I need new brake pads", "part", "", "brake_pad", "brake_disc"),
        ("The flat has 940 sq ft", "from_unit", "", "square_foot", "square_meter"),
        ("I hold a Mexican passport", "passport", "ISO code of the country.", "MX", "ES"),
        ("It slows by -2 meters per second", "acceleration", "", -2, 2),
        ("Visit the Beach Park Apartments", "property", "", "Beach Park Apartments", "Northridge Apartments"),
        ("A loan over 25 years", "term_months", "", 300, 25),
        ("Pause it for half a year", "months", "", 6, 12),
        ("半年だけ休止して", "months", "", 6, 1),
        ("Show the past week", "days", "", 7, 30),
        ("Open the blinds halfway", "position", "Percent open.", 50, 100),
        ("Buy at not a cent above $130", "limit_price", "", 130, 13),
        ("Silence it for 45 mins", "duration", "", "45m", "45h"),
        ("Silence it for an hour and a half", "duration", "", "PT90M", "PT30M"),
        ("Show the bill for March 2025", "month", "YYYY-MM", "2025-03", "2025-04"),
        ("先月の請求を見せて", "month", "YYYY-MM", "2026-02", "2026-03"),
        ("The card expires in August 2029", "expiry", "MM/YY", "08/29", "09/28"),
        ("List next year's holidays", "year", "", 2027, 2026),
        ("Show the FY2021 accounts", "fiscal_year", "", 2021, 2022),
        ("How much is that in euros?", "to_code", "ISO code of the currency.", "EUR", "GBP"),
        ("The room costs 4,200 baht", "currency", "", "THB", "MYR"),
        ("Give it in gallons", "unit", "", "gal", "L"),
        ("Show unemployment in Spain", "country", "ISO alpha-3", "ESP", "FRA"),
        ("Show Canadian news", "country", "ISO alpha-2", "ca", "us"),
        ("List the Dutch holidays", "country_code", "", "NL", "DE"),
        ("What time is it in Mumbai?", "timezone", "", "Asia/Kolkata", "Asia/Tokyo"),
        ("Chart the queue depth", "metric", "In snake_case.", "queue_depth", "queue_size"),
        ("Scan redis 7.2.4", "image", "name:tag", "redis:7.2.4", "redis:7.2"),
        ("Text the UK mobile 07700 900314", "to", "E.164", "+447700900314", "+447700900315"),
        ("I got a mail from billing@example.com. Who owns that?", "domain", "", "example.com", "example.org"),
        ("It's ann at example.net", "email", "", "ann@example.net", "ann@example.com"),
    ],
)
async def test_a_value_in_the_schemas_format_is_grounded_and_its_neighbour_is_not(said, key, description, right, wrong):
    found = [await support(said, value, key, {"description": description}) for value in (right, wrong)]
    assert [one.grounded for one in found] == [True, False]


@pytest.mark.parametrize(("value", "passes"), [(56.78, True), (56.8, True), (56, True), (56.5, False), (58, False)])
async def test_a_figure_that_a_tool_worked_out_may_be_rounded(value, passes):
    entries = chat("Add 15 US gallons of diesel", result("convert", {"value": 56.781}, gallons=15))
    assert (await support(entries, value, "amount", name="refuel")).grounded is passes


async def test_a_price_may_not_be_rounded():
    entries = chat("Refund my order", result("get_order", {"total": 56.78}))
    assert not (await support(entries, 57, "amount", name="refund")).grounded


@pytest.mark.parametrize(
    ("said", "key", "value"),
    [
        ("Cancel the kettle", "order_id", "kettle"),
        ("I don't have the reservation ID", "reservation_id", "reservation_id"),
        ("Show the files in our backup bucket", "bucket", "my-bucket"),
        ("The password is blue river", "password", "blue_river"),
    ],
)
async def test_words_that_describe_a_value_do_not_give_it(said, key, value):
    assert not (await support(said, value, key)).grounded


@pytest.mark.parametrize("today", ["20230929", "2023-09-29", "29.9.2023"])
async def test_the_chat_may_give_today_in_any_format(today):
    assert (await support(f"Show tomorrow's jobs, today is {today}", "2023-09-30", "date", state={})).grounded


async def test_a_name_that_the_user_spelled_with_underscores_is_not_matched_loosely():
    assert not (await support("Drop user_accounts", "user_account", "table", name="drop_table")).grounded


@pytest.mark.parametrize(("code", "passes"), [(1, False), (2, True)])
async def test_a_gloss_names_its_option_although_the_tools_description_has_it_too(code, passes):
    schema = {"enum": [1, 2], "description": "'1' represents cleaning service, and '2' represents ironing service."}
    about = "Get the id of a service, such as cleaning or ironing."
    assert (await support("Who does ironing?", code, "service", schema, description=about)).grounded is passes


async def test_a_word_may_be_an_identifier():
    assert (await support("Read the general channel", "general", "channel_id")).grounded


async def test_a_text_copied_from_the_schemas_example_must_be_the_users_too():
    schema = {"description": "The task, e.g. 'Buy milk'."}
    requests = ("Put buy milk on my list", "Add a task to return the library books")
    found = [await support(said, "Buy milk", "content", schema, name="add_todo") for said in requests]
    assert [one.grounded for one in found] == [True, False]


async def test_all_of_them_asks_for_every_option_and_for_no_fewer():
    doors = ["front", "back", "side"]
    schema = {"doors": {"type": "array", "items": {"enum": doors}}}
    calls = [
        await trace("Lock all the doors", {"doors": some}, schema=schema, name="lock") for some in (doors, doors[:1])
    ]
    assert list(map(runs, calls)) == [True, False]


@pytest.mark.parametrize("said", ["Wake me on weekdays", "平日に起こして"])
async def test_weekdays_are_monday_to_friday(said):
    schema = {"enum": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]}
    traced = await trace(said, {"days": schema["enum"][:6]}, schema={"days": {"items": schema}}, name="set_alarm")
    assert [one.grounded for one in traced.supports] == [True] * 5 + [False]


@pytest.mark.parametrize(("tool", "grounded"), [("find_rows", True), ("delete_rows", False)])
def test_an_option_that_is_only_a_sign_gives_the_encoder_nothing_to_read(tool, grounded):
    spec = ToolSpec(tool, schema={"properties": {"op": {"enum": ["<", ">", "="]}}})
    search, assessed = Tracer().examine(Evidence(chat("Rows with a qty below 5")), Call(tool, {"op": "<"}), spec)
    (one,) = assessed.values()
    assert one.target.embedding_query(search.chat.requests[0].text) is None
    assert one.passes is grounded


async def test_only_a_conversion_on_the_way_to_something_else_may_bring_its_own_unit():
    step = await support("Add 15 gallons to the tank", "L", "to_unit", name="convert_volume")
    alone = await support("Convert 15 gallons", "L", "to_unit", name="convert_volume")
    size = await support("Add a shirt to my cart", "L", "size", name="search_shirts")
    assert [one.grounded for one in (step, alone, size)] == [True, False, False]


@pytest.mark.parametrize(("value", "passes"), [(12.5, True), (12, False), (13, False)])
async def test_an_amount_given_in_the_schemas_own_unit_may_not_be_rounded(value, passes):
    assert (await support("Log a dose of 12.5 mg", value, "dose_mg")).grounded is passes


async def test_the_start_of_a_word_may_be_a_symbol_but_no_airport():
    symbol = await support("What does ethereum cost?", "ETH", "symbol")
    airport = await support("Find a flight for my dentist", "DEN", "airport")
    assert [symbol.grounded, airport.grounded] == [True, False]
