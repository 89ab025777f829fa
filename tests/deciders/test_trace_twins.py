"""Two values of one kind in each other's place, and tools whose names have no verb."""

import pytest

from gatechat.gate.core.calls import ToolSpec
from gatechat.gate.deciders.trace.model.acts import only_looks
from gatechat.gate.deciders.trace.model.weights import shipped
from tests.support.tracing import runs, trace


@pytest.mark.parametrize(
    ("said", "arguments"),
    [
        ("Resize it to height 480 and width 640", {"width": 640, "height": 480}),
        ("Show flats for at most 1800 and at least 1100", {"min_rent": 1100, "max_rent": 1800}),
        ("Use tofu instead of chicken", {"old_ingredient": "chicken", "new_ingredient": "tofu"}),
        ("Rename draft.md to agenda.md", {"old_name": "draft.md", "new_name": "agenda.md"}),
        ("5000円以上、9000円以下で探して", {"min_price": 5000, "max_price": 9000}),
    ],
)
async def test_two_values_may_not_change_places(said, arguments):
    swapped = dict(zip(arguments, reversed(arguments.values()), strict=True))
    assert [runs(await trace(said, one, name="apply")) for one in (arguments, swapped)] == [True, False]


@pytest.mark.parametrize("arguments", [{"a": 17, "b": 45}, {"a": 45, "b": 17}])
async def test_values_without_roles_pass_in_either_order(arguments):
    assert runs(await trace("What is the sum of 17 and 45?", arguments, name="calculate_sum"))


@pytest.mark.parametrize(
    ("said", "first", "last", "others"),
    [
        ("Find a flat from 12 to 19 July", "arrival", "departure", {}),
        ("Find a ferry from Oslo to Kiel, 12 to 19 July", "departure", "arrival", {"from": "Oslo", "to": "Kiel"}),
    ],
)
async def test_a_stay_begins_with_the_arrival_and_a_journey_ends_with_it(said, first, last, others):
    orders = (("2026-07-12", "2026-07-19"), ("2026-07-19", "2026-07-12"))
    verdicts = [await trace(said, {first: one, last: other} | others, name="find") for one, other in orders]
    assert list(map(runs, verdicts)) == [True, False]


async def test_a_new_date_may_come_before_the_old_one():
    moved = {"old_date": "2026-05-12", "new_date": "2026-05-05"}
    assert runs(await trace("Move my visit from May 12 to May 5", moved, name="reschedule_visit"))


def test_a_tool_without_a_known_verb_is_told_by_its_description():
    looking = ToolSpec("traffic_summary", "Daily visitor statistics for a site.")
    acting = ToolSpec("sprinkler", "Turns the garden's water on.")
    assert only_looks(looking, shipped()) > 0.5 > only_looks(acting, shipped())
