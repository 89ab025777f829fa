"""Choosing from a list by position, as in "the second one"."""

import re
from bisect import bisect_right

from ..text.negation import negated
from ..text.speech_acts import asks, has
from ..text.words import Span, Text, remembered
from .dates import date_spans
from .numbers import numbers_in

_ITEM = re.compile(r"(?:^|(?<=[\s:、,;]))\(?\d\d?[.)] ?(?=\D)", re.M), re.compile(r"^ *[-*•・] ?", re.M)
_COMMA = re.compile(r"[,、;:]| (?:and|or|und|oder|et|ou|y|o|e|i|lub|и|или|ve) |と|和|还是")
_IDIOM = re.compile(r"[ -](?:thoughts?|name|class|time|floor|of all)\b")
_LABELS = ("option", "opcion", "opcja", "number", "nummer", "numero", "numer", "номер", "вариант")


@remembered
def picked(text: Text) -> int | None:
    """Which of a list the user means, from 0; -1 for the last."""
    if len(text.content) > 12:
        return None
    dated = date_spans(text)
    for number in numbers_in(text):
        lead = "".join(word.text for word in text.before(number.span))
        labelled = lead in _LABELS or text.folded[number.span.end :][:1] in ("番", "번") or len(text.words) == 1
        free = not any(span.overlaps(number.span) for span in dated) and not negated(text, number.span)
        free = free and not _IDIOM.match(text.folded, number.span.end)
        if 1 <= number.whole <= 9 and free and (number.ordinal or labelled):
            return number.whole - 1
    if asks(text) or has("not not_after", text):  # "Anything later?" picks nothing
        return -1 if has("last", text) else None
    return -1 if has("last later", text) else 0 if has("earlier", text) else None


@remembered
def _entries(text: Text) -> list[int]:
    """Where the numbered entries start or, without numbers, the bullets."""
    found = ([item.start() for item in pattern.finditer(text.folded)] for pattern in _ITEM)
    return next((starts for starts in found if len(starts) > 1), [])


def entry(text: Text, index: int) -> Span | None:
    """Of a numbered or bulleted list. The last one ends with its line."""
    if not (starts := _entries(text)) or index >= len(starts):
        return None
    ends = [*starts[1:], (text.folded + "\n").index("\n", starts[-1] + 1)]
    return Span(starts[index], ends[index])


def position_of(text: Text, span: Span, rivals: list[Span]) -> tuple[int, int]:
    """A value's place in a list, and the list's length: by its entries, by other values of its kind, or by commas."""
    starts = _entries(text) or (sorted([span.start, *(rival.start for rival in rivals)]) if rivals else [])
    if not starts:
        sentence = text.sentence(span)
        cuts = [found for found in _COMMA.finditer(text.folded, *sentence) if not span.overlaps(Span(*found.span()))]
        opening = max((at for at, cut in enumerate(cuts, 1) if cut[0] == ":"), default=0)
        starts = [cuts[opening - 1].end() if opening else sentence.start, *(cut.end() for cut in cuts[opening:])]
    return bisect_right(starts, span.start) - 1, len(starts)
