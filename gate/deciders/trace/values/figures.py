"""Numbers, dates and times in English, for the encoder to compare with foreign phrases that the parsers can't read.

Near values look alike to it. So a phrase counts only if it is nearer to the value than to each of its neighbours.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from typing import TypeVar

from ..parse.dates import Calendar, Day, date_spans, means
from ..parse.numbers import in_english, numbers_in
from ..parse.times import time_spans, times_in
from ..text.words import Span, Text
from .base import EmbeddingQuery

T = TypeVar("T")
_PARSED = ("en", "ja")  # the languages that the parsers know well
_ROUND = (*range(1, 100), *range(100, 1000, 50), *range(1000, 10_001, 500))
MINUTES: Mapping[float, str] = {
    15: "a quarter of an hour", 30: "half an hour", 45: "three quarters of an hour", 90: "an hour and a half"
}  # fmt: skip
LEVELS: Mapping[float, str] = {1: "minimum", 50: "half", 100: "maximum"}
_NEAR_DAYS = {-1: ("yesterday",), 0: ("today", "tonight"), 1: ("tomorrow",), 2: ("the day after tomorrow",)}


def number_query(number: float, text: Text, named: Mapping[float, str]) -> EmbeddingQuery | None:
    """`named` has the numbers that this argument may be given in other words."""

    def labels(one: float) -> list[str]:
        return [f"{one:.15g}", in_english(one), *([named[one]] if one in named else [])]

    if not 0 < number < 10**8 or number * 2 % 1:
        return None
    said, steps = numbers_in(text), [step * 10**power for power in range(len(str(int(number)))) for step in (1, 5)]
    near = [number * 10, number // 10, number * 2, *(number + way * step for step in (0.5, *steps) for way in (1, -1))]
    others = (one for one in (*_ROUND, *near, *(one.values[0] for one in said[:20])) if 0 < one < 10**9)
    return _query(number, others, labels, text, [one.span for one in said if not one.spelled], ("people", "number"))


def date_query(wanted: date, text: Text, calendar: Calendar) -> EmbeddingQuery | None:
    def labels(day: date) -> list[str]:
        return [f"{day:%B} {day.day}", *([f"on {day:%A}"] if 0 < (day - calendar.today).days < 8 else [])]

    ahead, topic = (wanted - calendar.today).days, ("day", "morning", "evening", "week")
    if ahead in _NEAR_DAYS and text.languages[0] not in _PARSED and not date_spans(text):
        rivals = tuple(name for days, names in _NEAR_DAYS.items() if days != ahead for name in names)
        return EmbeddingQuery("option", _NEAR_DAYS[ahead], rivals, topic)
    if not means(Day(Span(0, 0), ((None, wanted.month, wanted.day),)), wanted, calendar):
        return None  # the year is far off
    others = [wanted + timedelta(days) for days in (*range(-31, 32), -61, 61)]
    return _query(wanted, others, labels, text, [], (f"{wanted:%B}", *topic, "today", "tomorrow"))


def time_query(wanted: int, text: Text) -> EmbeddingQuery | None:
    """The encoder reads a clock's face, but not the half of the day. It takes "half eight" for either side of eight."""

    def labels(minutes: int) -> list[str]:
        hour, minute = minutes // 60 or 12, minutes % 60
        own, following = in_english(hour), in_english(hour % 12 + 1)
        spoken = {
            0: [f"{own} o'clock", f"at {own}"],
            15: [f"quarter past {own}", f"quarter of {following}"],
            30: [f"half past {own}", f"half past {following}", f"{hour % 12 + 1}:30"],
            45: [f"quarter to {following}", f"three quarters of {following}"],
        }
        exact = f"{in_english(60 - minute)} to {following}" if minute > 30 else f"{own} {in_english(minute)}"
        return [f"{hour}:{minute:02}", *spoken.get(minute, ()), *[exact] * bool(minute)]

    face = wanted % 720
    if any(minutes % 720 == face for time in times_in(text) for minutes in time.minutes):
        return None
    others = (*range(0, 720, 15), *((face + minutes) % 720 for minutes in range(-60, 61, 5)))
    return _query(face, others, labels, text, [], ("o'clock", "morning", "evening"))


def _query(
    value: T,
    others: Iterable[T],
    labels: Callable[[T], list[str]],
    text: Text,
    read: list[Span],
    topic: tuple[str, ...],
) -> EmbeddingQuery | None:
    if text.languages[0] in _PARSED:
        return None
    own = labels(value)
    rivals = tuple(label for other in sorted({*others}, key=str) for label in labels(other) if label not in own)
    moments = date_spans(text) + time_spans(text)
    return EmbeddingQuery("figure", tuple(own), rivals, topic, (*read, *moments))
