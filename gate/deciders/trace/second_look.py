"""Where the trees are unsure of a value or of the action, the cross-encoder reads the chat, and the two are weighed."""

from dataclasses import replace
from math import exp, log

from .model.excerpts import action_excerpt, value_excerpt
from .model.network import Network
from .model.other_action import is_unnamed, wants_another
from .model.retraction import goes_on, taken_back
from .scoring import SURE, UNFOUNDED, Action, Assessment
from .search import Search
from .values.choices import Flag

_LOST, _SETTLED, _SETTLED_WHEN_WARY = 0.04, 0.9, 0.97  # beyond these, a second look seldom changes a verdict
_MOST_VALUES = 8  # a reading takes some 30 ms


def is_unsure(trees: float | None, situation: tuple[str, ...] = ("action",)) -> bool:
    """Of the trees' probability, which is None where a rule has answered."""
    wary = "action" in situation or "twin" in situation  # the trees know least of these
    return trees is not None and _LOST < trees < (_SETTLED_WHEN_WARY if wary else _SETTLED)


def needs_second_look(search: Search, assessed: dict[object, Assessment], action: Action) -> bool:
    return bool(unsure_values(search, assessed)) or is_unsure(action.trees) or goes_on(search) or is_unnamed(search)


def unsure_values(search: Search, assessed: dict[object, Assessment]) -> list[Assessment]:
    """The weakest first."""
    unsure = (one for one in assessed.values() if one.features and is_unsure(one.probability, situation(search, one)))
    return sorted(unsure, key=lambda one: one.probability)[:_MOST_VALUES]


def situation(search: Search, one: Assessment | None) -> tuple[str, ...]:
    """What the weight of either model depends on. Without a value, it is that of the action."""
    ways = ("said", "listed", "offered", "known", "default", "derived")
    source = next((way for way in ways if getattr(one.sources, way)), "unfound") if one else "action"
    record = one.sources.listed.choice.record if one and one.sources.listed else None
    marks = {
        "foreign": search.foreign,
        "choice": one and one.target.slot.role == "choice",
        "flag": one and isinstance(one.target, Flag),
        "optional": one and not one.target.slot.required,
        "unfound_late": source == "unfound" and len(search.chat.requests) > 2,  # more words resemble it by chance
        "undescribed": record and len(record.fields) < 2,  # a bare identifier or name
        "listed_choice": record,
        "compared_by_meaning": one and one.target.key in search.meant_records,
        "translated": one and "said_translated" in (one.features or ()),
        "twin": one and "twins" in (one.features or ()),
    }
    return ("always", source, *(name for name, applies in marks.items() if applies))


def logit(probability: float) -> float:
    bounded = min(SURE, max(1 - SURE, probability))
    return log(bounded / (1 - bounded))


def look_again(search: Search, assessed: dict[object, Assessment], action: Action, network: Network) -> Action:
    """Changes `assessed`, and returns the action."""

    def weighed(trees: float, read: float, one: Assessment | None) -> float:
        rows = (search.model.blend.get(name, (0, 0, 0)) for name in situation(search, one))
        return 1 / (1 + exp(-sum(a * logit(trees) + b * read + c for a, b, c in rows)))

    for one in unsure_values(search, assessed):
        read = network.logit(value_excerpt(search, one.target, one.sources))
        probability = min(SURE, max(UNFOUNDED, weighed(one.probability, read, one)))
        assessed[one.target.key] = replace(one, probability=probability)
    if action.trees is not None and is_unsure(action.trees):
        wanted = weighed(action.trees, network.logit(action_excerpt(search, assessed)), None)
        action = replace(action, unasked=min(SURE, max(1 - SURE, 1 - wanted)))
    another = min(SURE, wants_another(search, assessed, network)) if is_unnamed(search) else 0
    if another > action.unasked:
        action = Action(another, "not_requested" if action.unasked < 0.5 else action.objection)
    retracted = min(SURE, taken_back(search, network)) if goes_on(search) else 0
    if retracted > min(action.unasked, 0.5):
        return Action(max(retracted, action.unasked), "ruled_out")
    return action
