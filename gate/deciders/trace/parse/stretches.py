"""Weeks, months, quarters and years, as the days on which a range that covers one may begin and end."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from ..text.words import Span, Text
from .calendar_words import calendar_words

_QUARTER = re.compile(
    r"\b(?:(20\d\d)\W?)?(?:q([1-4])|(first|second|third|fourth) quarter)\b(?:(?: of)?\W(20\d\d))?", re.A
)


class Stretch(NamedTuple):
    span: Span
    starts: set[date]
    ends: set[date]  # the last day, and the day after for a range that leaves its end out


def stretches_in(text: Text, today: date) -> Iterator[Stretch]:
    for unit, terms in calendar_words(text.languages).stretches.items():
        for span, ahead in terms.find(text):
            if unit == "week":  # which may begin on a Sunday, or end on a Friday
                monday = today + timedelta(7 * ahead - today.weekday())
                starts, ends = ({monday + timedelta(day) for day in days} for days in ((-1, 0), (4, 5, 6, 7)))
            elif unit == "month":
                starts, ends = _months(today.year, today.month + ahead, 1)
            else:
                starts, ends = _months(today.year + ahead, 1, 12)
            present = set() if ahead else {today}  # the part that is left, or the part so far
            yield Stretch(span, starts | present, ends | present | {day + timedelta(1) for day in present})
    for found in _QUARTER.finditer(text.folded):
        quarter = int(found[2] or ("first", "second", "third", "fourth").index(found[3]) + 1)
        month, said = 3 * quarter - 2, found[1] or found[4]
        for year in (int(said),) if said else (today.year, today.year - (month > today.month)):
            yield Stretch(Span(*found.span()), *_months(year, month, 3))


def _months(year: int, month: int, count: int) -> tuple[set[date], set[date]]:
    first, after = (date(year + (at - 1) // 12, (at - 1) % 12 + 1, 1) for at in (month, month + count))
    return {first}, {after - timedelta(1), after}
