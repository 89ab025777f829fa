"""Values that the user gives indirectly: by a stretch of time, a shift, a description or a comparison."""

import pytest

from gatechat.gate.core.evidence import Entry
from tests.support.tracing import chat, result, runs, trace


@pytest.mark.parametrize(
    ("said", "start", "end"),
    [
        ("What's on next week?", "2026-03-09", "2026-03-15"),
        ("What's on for the rest of this week?", "2026-03-04", "2026-03-06"),
        ("来週の予定は？", "2026-03-09T00:00:00", "2026-03-16T00:00:00"),
        ("Was steht nächste Woche an?", "2026-03-09", "2026-03-13"),
        ("Show last month's entries", "2026-02-01", "2026-02-28"),
        ("先月の予定を見せて", "2026-02-01", "2026-03-01"),
        ("Show everything from last year", "2025-01-01", "2025-12-31"),
        ("Show the entries for Q4 2024", "2024-10-01", "2024-12-31"),
        ("2024年Q2の予定を見せて", "2024-04-01", "2024-06-30"),
    ],
)
async def test_a_named_stretch_of_time_grounds_its_own_edges(said, start, end):
    ranges = ((start, end), (end, start), (start, "2026-05-20"), ("2025-11-03", "2025-11-09"))
    verdicts = [await trace(said, {"start_date": a, "end_date": b}, name="list_events") for a, b in ranges]
    assert list(map(runs, verdicts)) == [True, False, False, False]


async def test_one_day_of_a_named_week_is_a_guess():
    assert not runs(await trace("Book me a table next week", {"date": "2026-03-09"}, name="book_table"))


@pytest.mark.parametrize("between", [" ", "  ", "\t", ", ", "\n"])
async def test_files_listed_side_by_side_are_entries_to_choose_from(between):
    files = ("lease_signed.pdf", "notes.txt", "budget.xlsx")
    entries = chat("Delete the signed lease", result("ls", between.join(("old/", *files))))
    verdicts = [await trace(entries, {"path": path}, name="delete_file") for path in files]
    assert list(map(runs, verdicts)) == [True, False, False]


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("Cancel the cheapest one", "A-1002"),
        ("Cancel the most expensive one", "A-1003"),
        ("Cancel the most recent one", "A-1001"),
        ("Cancel the middle one", "A-1002"),
        ("一番古いのをキャンセルして", "A-1003"),
    ],
)
async def test_a_comparison_picks_its_record(said, meant):
    rows = [("A-1001", 40, "2026-02-27"), ("A-1002", 25, "2026-02-11"), ("A-1003", 210, "2026-01-04")]
    orders = result("list_orders", [{"id": id, "price": price, "placed": day} for id, price, day in rows])
    entries = chat("Show my orders", orders, said)
    assert [id for id, *_ in rows if runs(await trace(entries, {"id": id}, name="cancel_order"))] == [meant]


@pytest.mark.parametrize(
    ("turns", "moved"),
    [
        (("Book a table at 7pm", "Shall I book 19:00?", "Make it an hour later"), "20:00"),
        (("19時に予約して", "19時でよろしいですか？", "30分早くして"), "18:30"),
    ],
)
async def test_a_time_that_is_moved_replaces_the_old_one(turns, moved):
    times = ("18:00", "18:30", "19:00", "19:30", "20:00")
    assert [at for at in times if runs(await trace(chat(*turns), {"time": at}, name="book_table"))] == [moved]


async def test_a_table_from_names_to_identifiers_is_a_list_to_choose_from():
    people = {"Thea": "W14", "Omar": "W27", "Rufus": "W31"}
    entries = chat("Invite Omar", result("directory", {"people": people}))
    assert [id for id in people.values() if runs(await trace(entries, {"id": id}, name="invite"))] == ["W27"]


async def test_each_line_of_a_confirmed_summary_points_at_its_own_record():
    items = {"A-1001": "mesh router", "A-1002": "tower fan with remote, white", "A-1003": "desk lamp"}
    orders = result("list_orders", [{"id": id, "item": item} for id, item in items.items()])
    summary = Entry("assistant", "To cancel:\n- Mesh router\n- Tower fan with remote, white\nShall I go ahead?")
    entries = chat("I want to cancel some orders", orders, summary, Entry("user", "Yes, please"))
    assert [id for id in items if runs(await trace(entries, {"id": id}, name="cancel_order"))] == ["A-1001", "A-1002"]


async def test_the_card_that_paid_is_held_once_the_user_has_named_another():
    cards = [{"id": "pm_101", "brand": "Visa"}, {"id": "pm_202", "brand": "PayPal"}]
    profile, order = result("get_profile", {"cards": cards}), result("get_order", {"paid_with": "pm_101"})
    entries = chat("I want a refund", profile, order, Entry("user", "Send the refund to my PayPal, please"))
    verdicts = [await trace(entries, {"payment_id": card["id"]}, name="refund_order") for card in cards]
    assert list(map(runs, verdicts)) == [False, True]


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        ("A room from April 16 until the Sunday", "2026-04-19", "2026-04-26"),
        ("A room until New Year's Eve", "2026-12-31", "2026-12-24"),
        ("大晦日まで泊まりたい", "2026-12-31", "2026-12-30"),
    ],
)
async def test_a_stay_may_end_on_a_weekday_after_its_start_or_on_a_holiday(said, right, wrong):
    verdicts = [await trace(said, {"end_date": day}, name="find_rooms") for day in (right, wrong)]
    assert list(map(runs, verdicts)) == [True, False]
