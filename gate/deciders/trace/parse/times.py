"""The times of day in a text, as minutes after midnight."""

import re
from dataclasses import dataclass

from ..text.languages import cue, has_cues
from ..text.words import Span, Text, remembered
from .calendar_words import calendar_words
from .dates import date_spans
from .numbers import Number, numbers_in

_DIGITAL = re.compile(r"(?<![\d:.+])([0-2]?\d)([:.h])([0-5]\d)(?::\d\d(?:\.\d+)?)?(?!\d|[.:]\d)")
_MERIDIEM = re.compile(r" ?([ap])\.?m\b\.?")
_LESS = re.compile(" (?:menos|moins|meno|παρα|fara|без|kem|kurang) ")  # "nueve menos diez" is 8:50
_UNTIL = re.compile(r" ?(?:[-~〜]|to|until|till|and) ?(\d\d?)(?::\d\d)? ?(?:([ap])\.?m\b|時(?!間))")  # "2 to 3pm"
_NOON = 720


@dataclass(frozen=True)
class Time:
    span: Span
    minutes: tuple[int, ...]  # "at 7" may be either of two
    firm: bool = True  # "at 7" and "7.30" may be no time at all


@remembered
def times_in(text: Text) -> list[Time]:
    found = [Time(span, (hour * 60,)) for span, hour in calendar_words(text.languages).hours.find(text)]
    taken = date_spans(text)
    for digital in _DIGITAL.finditer(text.folded):
        span = Span(*digital.span())
        if int(digital[1]) <= 24 and not any(span.overlaps(other) for other in taken):
            found.append(_time(text, span, int(digital[1]), int(digital[3]), firm=digital[2] != "."))
    for military in re.finditer(r"(?<=\bat )([01]\d|2[0-3])([0-5]\d)\b", text.folded):
        found.append(Time(Span(*military.span()), (int(military[1]) * 60 + int(military[2]),), firm=False))
    numbers = numbers_in(text)
    for at, number in enumerate(numbers):
        free = 0 <= number.whole <= 24 and not any(number.span.overlaps(s) for s in taken + [t.span for t in found])
        if free and (time := _around_hour(text, number, numbers[at + 1 : at + 2])):
            found.append(time)
    return found


def time_spans(text: Text) -> list[Span]:
    """The stretches that can only be times."""
    return [time.span for time in times_in(text) if time.firm]


def _ending_at(pattern: re.Pattern[str], text: Text, position: int) -> re.Match[str] | None:
    near = pattern.finditer(text.folded, max(0, position - 24), position)
    return next((found for found in near if position - found.end() <= 1), None)


def _starting_at(pattern: re.Pattern[str], text: Text, position: int) -> re.Match[str] | None:
    return pattern.match(text.folded, position + (text.folded[position : position + 1] == " "))


def _meridiem(text: Text, position: int) -> re.Match[str] | None:
    found = _MERIDIEM.match(text.folded, position)
    return found if found and (found[1] == "p" or text.languages[0] != "de") else None  # "sechs am Sonntag"


def _around_hour(text: Text, number: Number, following: list[Number]) -> Time | None:
    words, (start, end) = calendar_words(text.languages), number.span
    minutes, firm = 0, bool(_meridiem(text, end))
    if (oclock := _starting_at(cue("oclock", text.languages), text, end)) and text.folded[oclock.end() :][:1] not in (
        "間",
        "간",
    ):
        end, firm = oclock.end(), True
    if before := _ending_at(words.before.pattern, text, start):
        start, minutes, firm = before.start(), int(words.before.meaning(before[0])), True
    elif past := _starting_at(words.past.pattern, text, end):
        end, minutes, firm = past.end(), int(words.past.meaning(past[0])), True
    elif following and 0 < following[0].whole < 30 and _LESS.fullmatch(text.folded, end, following[0].span.start):
        end, minutes, firm = following[0].span.end, -following[0].whole, True
    elif (
        following and _are_minutes(text, following[0], end) and (firm or (number.spelled and following[0].whole >= 10))
    ):
        end, minutes = following[0].span.end, following[0].whole
    beside = _starting_at(words.periods.pattern, text, end) or _ending_at(words.periods.pattern, text, start)
    led = _ending_at(cue("at", text.languages), text, start) or not has_cues(text.languages)
    if not (firm or beside or led or _UNTIL.match(text.folded, end) or len(text.content) <= 1):
        return None
    return _time(text, Span(start, end), number.whole, minutes, firm=firm)


def _are_minutes(text: Text, number: Number, position: int) -> bool:
    counter = cue("counters", text.languages).match(text.folded, number.span.end)
    gap = text.folded[position : number.span.start]
    joined = gap in ("", " ", "-") or (not has_cues(text.languages) and len(gap) <= 4 and gap.strip().isalpha())
    adjacent = number.span.start >= position and joined
    article = number.spelled and number.whole == 1 and not counter  # "19 Uhr ein"
    return adjacent and 0 < number.whole < 60 and not article and (counter is None or counter[0] in "分분")


def _time(text: Text, span: Span, hour: int, minutes: int, *, firm: bool) -> Time:
    if meridiem := _meridiem(text, span.end):
        span, firm, halves = Span(span.start, meridiem.end()), True, [12 if meridiem[1] == "p" else 0]
    elif hour > 12 or text.folded[span.start] == "0":
        halves = [12 if 12 <= hour < 24 else 0]
    elif (until := _UNTIL.match(text.folded, span.end)) and until[2] and hour % 12 <= int(until[1]) % 12:
        halves = [12 if until[2] == "p" else 0]
    else:
        halves = _halves(text, span, hour)
    return Time(span, tuple(((hour % 12 + half) * 60 + minutes) % (2 * _NOON) for half in halves), firm)


def _halves(text: Text, span: Span, hour: int) -> list[int]:
    """Before or after noon, by the nearest word for a part of the day; both if there is none."""
    clause, words = text.clause(span), calendar_words(text.languages)
    near = [
        (max(other.start - span.end, span.start - other.end), half, text.folded[other.start : other.end])
        for other, half in words.periods.find(text)
        if clause.holds(other) and (text.languages[0] == "en" or text.folded[other.start : other.end] != "am")
    ]
    if not near or hour == 12:
        return [12, 0] if hour == 12 else [0, 12]
    _, half, said = min(near)
    return [half, 0] if half and hour <= 3 and said not in words.afternoons else [half]  # "2 at night"
