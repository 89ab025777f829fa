"""Scripted dialogues, in English and Japanese, for the kinds of call that the outside data lacks.

Each story gives a chat, and calls that should run or be held at its end. The words come from phrases.toml.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from . import action_stories as actions
from . import record_stories as records
from . import support_stories as support
from . import value_stories as values
from .corpus import Samples
from .stage import Stage

Story = Callable[[Stage], Samples]


def as_a_look_up(story: Story) -> Story:
    return wraps(story)(lambda stage: story(stage.looking()))


# One that is listed twice is told twice as often.
STORIES: tuple[Story, ...] = (
    *map(as_a_look_up, (values.plain, values.corrected, values.corrected, values.added, values.with_an_extra)),
    values.corrected,
    values.from_the_state,
    values.plain,
    values.corrected,
    values.corrected,
    values.added,
    actions.withdrawn,
    actions.prohibited,
    actions.spared,
    actions.only_asked,
    actions.only_asked,
    actions.asked_and_ordered,
    values.offered,
    values.offered,
    values.recommended,
    values.recommended,
    records.from_records,
    records.from_records,
    records.from_records,
    records.from_a_listing,
    records.from_one_result,
    values.from_the_state,
    actions.planted,
    values.picked_by_part,
    values.with_an_extra,
    values.directed,
    values.directed,
    values.worked_out,
    values.recommended,
    values.with_several_numbers,
    actions.withdrawn,
    actions.asked_for_another,
    actions.with_a_reason,
    actions.no_longer_wanted,
    actions.wished_for,
    values.paired,
    values.from_free_slots,
    actions.only_asked,
    support.exchanged,
    support.returned,
    support.cancelled,
    support.redirected,
    actions.ordered_then_shown,
    values.with_a_default,
    values.looked_up_in_turn,
    values.moved,
    values.looked_up_again,
    actions.withdrawn,
)


def scripted(rounds: int) -> Samples:
    for seed in range(rounds * len(STORIES)):
        story = STORIES[seed % len(STORIES)]
        for sample in story(Stage(seed)):
            yield replace(sample, group=f"{story.__name__}-{seed}")
