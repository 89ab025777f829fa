"""Two values of one kind in one message, which the agent may have put in each other's place."""

from ..search import Search
from ..slots import Slot
from ..sources import Said
from ..text.words import Span, Text
from ..values.base import Target
from ..values.choices import Flag, find_words
from ..values.free_text import FreeText
from ..values.names import Name
from .weights import Features

_MOST_TARGETS = 10  # a call with more values is copied from somewhere, not put together from a sentence
_FAR = 6  # words


def twin_features(search: Search, target: Target, said: Said) -> Features:
    if not (twins := _twins(search, target, said)):
        return {}
    (lead, twin, span), order = twins[0], search.chat.argument_names
    places = [order.index(one.slot.argument) if one.slot.argument in order else 0 for one in (target, twin)]
    in_order = (places[0] < places[1]) == (said.mention.span < span)
    return {"twins": len(twins), "twin_label": lead, "twin_order": 1 if in_order else -1}


def _twins(search: Search, target: Target, said: Said) -> list[tuple[float, Target, Span]]:
    """Each with how much nearer the two stand to their own arguments' words than to each other's, the least first."""
    text, found = said.passage.text, list[tuple[float, Target, Span]]()
    for other in search.targets if len(search.targets) <= _MOST_TARGETS and _sort(target) else ():
        differs = other.slot.name != target.slot.name and other.value != target.value
        if differs and _sort(other) == _sort(target) and (mentions := search.mentions(other, said.passage)):
            own, theirs = said.mention.span, mentions[-1].span
            leads = _lead(text, target.slot, other.slot, own, theirs), _lead(text, other.slot, target.slot, theirs, own)
            found += [] if own.overlaps(theirs) else [(sum(leads) / _FAR, other, theirs)]
    return sorted(found, key=lambda one: one[0])


def _sort(target: Target) -> tuple[object, ...]:
    """Values of one sort could change places and still fit the schema."""
    if target.slot.inner or isinstance(target, Flag | FreeText):
        return ()
    return type(target), target.slot.options, isinstance(target, Name) and target.is_place


def _lead(text: Text, slot: Slot, other: Slot, own: Span, theirs: Span) -> int:
    """How many words nearer this argument's label is to its own value. Its name counts before its description."""
    words = [word for word in slot.name_words if word not in other.name_words and not text.is_common(word)]
    described = [word for word in slot.keywords if word not in other.keywords]
    for some in (words, described):
        if labels := [span for span in find_words(some, text) if not any(map(span.overlaps, (own, theirs)))]:
            near, far = (min(_distance(text, label, value) for label in labels) for value in (own, theirs))
            return far - near
    return 0


def _distance(text: Text, label: Span, value: Span) -> int:
    """In words. The end of a clause, or an "and", counts for several."""
    first, second = sorted((label, value))
    between = [word.text for word in text.after(first, _FAR) if word.span.end <= second.start]
    apart = text.clause(first).start != text.clause(second).start or "and" in between
    return min(_FAR, len(between) + 3 * apart)
