"""The dates in a text, and whether one of them is the date that a value names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from ....language.folding import LETTER
from ..text.languages import cue, has_cues
from ..text.words import Span, Text, cover, remembered
from .calendar_words import calendar_words
from .numbers import Number, numbers_in

Reading = tuple[int | None, int | None, int | None]  # year, month, day

_NUMERIC = re.compile(
    r"(?<![\d./-])(?:(?P<y>\d{4})(?:[-/.] ?(?P<m>\d\d?)[-/.] ?(?P<d>\d\d?)|-?(?P<m2>[01]\d)(?P<d2>[0-3]\d))"
    r"|(?P<a>\d\d?)(?P<mark>[-/.]|\. (?=\d\d?\.))(?P<b>\d\d?)"
    r"(?:(?P=mark)(?P<year>\d{4}|\d\d)|(?P<dot>\.))?)(?![\d/]|[.-]\d)"
)
_LINK = re.compile(r"[ ,.-]{0,3}(?:(?:day of|of|in|the|de|del|di|d'|ngay|nam|года?|r) ?)?")
_ANY_LINK = re.compile(r"[ ,.-]{0,3}(?:[^\W\d]{1,3}[ '])?")
_RANGE = re.compile(rf"[ .]{{0,2}}(?:[-~〜]|['-]?{LETTER}{{1,7}}(?: {LETTER}{{1,3}})?) ?")
_WITHIN = re.compile(r"[ ,、のは]{0,2}(?:(?:of|on|on the) )?")
_ASIAN = {"年": 0, "년": 0, "月": 1, "월": 1, "日": 2, "일": 2, "号": 2, "號": 2}
_NUMERAL = re.compile(r" ?[\d一二三四五六七八九十]")
_WEEKEND = re.compile(r"week-?end|wochenende|fi[nm] de semana|週末|周末|주말|выходны|hafta ?sonu")
_MONTH_END = re.compile(r"end of the month|月末|月底|월말|monatsende|fin (?:du|de) m[oe]i?s")
_REIWA = 2018
_SEASON = 92  # days


@dataclass(frozen=True)
class Day:
    span: Span
    readings: tuple[Reading, ...] = ()
    offset: int | None = None  # days from today
    weekday: int | None = None
    following: bool = False  # "next Friday"
    past: bool = False  # "last Friday"
    within: tuple[str, int] | None = None  # ("year", 1) for "12 June next year"
    firm: bool = True  # "3.5" and "the 2nd" may be no date at all

    def read_on(self, today: date) -> tuple[Reading, ...]:
        if not self.within:
            return self.readings
        if self.within[0] == "year":
            return tuple((y or today.year + self.within[1], m, d) for y, m, d in self.readings)
        year, month = divmod(today.year * 12 + today.month - 1 + self.within[1], 12)
        return tuple((y, m, d) if m else (year, month + 1, d) for y, m, d in self.readings)


@dataclass(frozen=True)
class Calendar:
    """What relative and partial dates are read against."""

    today: date
    named: tuple[Reading, ...] = ()  # the dates that the chat spells out
    years: frozenset[int] = frozenset()  # other than this one, that a date without a year may be in
    looks_ahead: bool = False  # such a date is then not long past


def _valid(*readings: Reading) -> tuple[Reading, ...]:
    return tuple((y, m, d) for y, m, d in dict.fromkeys(readings) if 1 <= (m or 0) <= 12 and 1 <= (d or 0) <= 31)


def _numeric(text: Text) -> Iterator[Day]:
    for found in _NUMERIC.finditer(text.folded):
        span = Span(*found.span())
        if found["y"]:
            month, day = int(found["m"] or found["m2"]), int(found["d"] or found["d2"])
            readings = _valid((int(found["y"]), month, day)) if 1900 < int(found["y"]) < 2200 else ()
            firm = bool(found["m"])
        else:
            a, b = int(found["a"]), int(found["b"])
            year = int(found["year"]) + (2000 if len(found["year"]) == 2 else 0) if found["year"] else None
            day_first, month_first = _valid((year, b, a)), _valid((year, a, b))
            usual = month_first if text.languages[0] in ("ja", "zh", "ko") else day_first
            readings = usual if usual and text.languages[0] != "en" else month_first + day_first
            firm = bool(year or found["mark"] == "/" or (found["dot"] and text.languages[0] != "en"))
        if readings:
            yield Day(span, readings, firm=firm)


def _marked(text: Text, numbers: list[Number]) -> Iterator[Day]:
    """2026年3月5日, 3월 5일, ngày 5 tháng 3."""
    parts: list[int | None] = [None, None, None]
    spans: list[Span] = []
    for number in numbers:
        tail = text.folded[number.span.end : number.span.end + 2].lstrip()
        if (field := _ASIAN.get(tail[:1])) is None or tail[1:] in ("間", "後", "后", "前", "간", "分"):
            continue
        if spans and number.span.start - spans[-1].end > 1:
            parts, spans = [None, None, None], []
        parts[field] = number.whole + (_REIWA if text.folded[: number.span.start].endswith("令和") else 0)
        spans.append(Span(number.span.start, text.folded.index(tail[0], number.span.end) + 1))
        if field == 2 and 1 <= number.whole <= 31:
            yield Day(cover(spans), ((parts[0], parts[1], parts[2]),), firm=parts[1] is not None)
        elif field == 1 and 1 <= number.whole <= 12 and not _NUMERAL.match(text.folded, spans[-1].end):
            yield Day(cover(spans), ((parts[0], parts[1], None),), firm=False)
    for found in re.finditer(r"(\d\d?) thang (\d\d?)(?: nam (\d{4}))?", text.folded):
        yield Day(Span(*found.span()), _valid((int(found[3]) if found[3] else None, int(found[2]), int(found[1]))))


def _linked(text: Text, left: Span, right: Span, link: re.Pattern[str] = _LINK) -> bool:
    link = _ANY_LINK if link is _LINK and not has_cues(text.languages) else link
    return left.end <= right.start and bool(link.fullmatch(text.folded, left.end, right.start))


def _with_month(text: Text, numbers: list[Number]) -> Iterator[Day]:
    days = [n for n in numbers if 1 <= n.whole <= 31 and not re.match(r":\d| ?[ap]m\b", text.folded[n.span.end :][:4])]
    years = [number for number in numbers if 1900 < number.whole < 2200]
    for span, month in calendar_words(text.languages).months.find(text):
        near = [n for n in days if _linked(text, n.span, span)] + [n for n in days if _linked(text, span, n.span)]
        if len(near) > 1 and text.languages[0] == "en" and not near[0].ordinal and near[1].span.start == span.end + 1:
            near.reverse()  # "for 2 March 5"
        whole = cover([span, *(number.span for number in near[:1])])
        beside = [n for n in years if _linked(text, whole, n.span) or _linked(text, n.span, whole)]
        year = beside[-1].whole if beside else None
        if not near:
            if beside or [word.text for word in text.before(span)] in (["in"], ["of"], ["for"], ["during"]):
                yield Day(cover([span, *(n.span for n in beside[-1:])]), ((year, month, None),), firm=bool(beside))
            continue
        yield Day(cover([whole, *(number.span for number in beside[-1:])]), ((year, month, near[0].whole),))
        for other in days:  # "from 3 to 5 May", "May 3-5"
            early = other.whole < near[0].whole and near[0].span < span and _linked(text, other.span, whole, _RANGE)
            late = other.whole > near[0].whole and near[0].span > span and _linked(text, whole, other.span, _RANGE)
            if early or late:
                yield Day(other.span, ((year, month, other.whole),), firm=False)


@remembered
def dates_in(text: Text) -> list[Day]:
    words, numbers = calendar_words(text.languages), numbers_in(text)
    found = [*_numeric(text), *_marked(text, numbers), *_with_month(text, numbers)]
    for span, offset in words.days.find(text):
        # Morgen and mañana are also the morning.
        if not re.search(r"\b(?:la|esta|guten|heute|am|god) $", text.folded[max(0, span.start - 6) : span.start]):
            found.append(Day(span, offset=offset))
    for span, weekday in words.weekdays.find(text):
        following = cue("next", text.languages).search(text.folded, max(0, span.start - 20), span.end + 22)
        past = cue("last previous", text.languages).search(text.folded, max(0, span.start - 12), span.end + 9)
        found.append(Day(span, weekday=weekday, following=bool(following), past=bool(past)))
    found += [Day(span, ((None, *divmod(day, 100)),)) for span, day in words.holidays.find(text)]
    for weekend in _WEEKEND.finditer(text.folded):
        following = cue("next", text.languages).search(text.folded, max(0, weekend.start() - 20), weekend.end() + 12)
        found += [Day(Span(*weekend.span()), weekday=day, following=bool(following)) for day in (5, 6)]
    for number in numbers:
        lead = "".join(word.text for word in text.before(number.span))
        dated = number.ordinal or lead in ("am", "den", "zum", "le", "el", "il", "dia", "tanggal", "ngay")
        if dated and 1 <= number.whole <= 31 and not any(day.span.overlaps(number.span) for day in found):
            found.append(Day(number.span, ((None, None, number.whole),), firm=False))
    return _placed(text, found)


def _placed(text: Text, days: list[Day]) -> list[Day]:
    """With the year or the month that stands beside a date, or beside the other end of "July 6-17"."""
    for unit in ("year", "month") if days else ():
        for span, ahead in calendar_words(text.languages).stretches[unit].find(text):
            if re.match(r"\W{0,2}\d{4}", text.folded[span.end :][:6]):
                continue  # "this year, 2026"
            beside = (d for d in days if _linked(text, span, d.span, _WITHIN) or _linked(text, d.span, span, _WITHIN))
            months, clause = {month for day in beside for _, month, _ in day.readings}, text.clause(span)
            for at, day in enumerate(days):
                if day.readings and day.readings[0][1] in months and clause.holds(day.span):
                    days[at] = replace(day, within=(unit, ahead))
    return days


def date_spans(text: Text) -> list[Span]:
    """The stretches that can only be dates."""
    return [day.span for day in dates_in(text) if day.firm]


def means(day: Day, wanted: date, calendar: Calendar) -> bool:
    ahead = (wanted - calendar.today).days
    if day.offset is not None:
        return ahead == day.offset
    if day.weekday is not None:
        if day.past:
            return wanted.weekday() == day.weekday and -14 < ahead < 0
        # People differ on whether "next Friday" is the coming one, so both count.
        return wanted.weekday() == day.weekday and (0 < ahead <= 14 if day.following else 0 <= ahead <= 7)
    return any(_reads_as(reading, wanted, calendar) for reading in day.read_on(calendar.today))


def _reads_as(reading: Reading, wanted: date, calendar: Calendar) -> bool:
    year, month, day = reading
    if month is None:
        soon = 0 <= (wanted - calendar.today).days <= 62
        return day == wanted.day and (soon or any(named[1] == wanted.month for named in calendar.named))
    near = wanted.year == calendar.today.year or abs((wanted - calendar.today).days) <= 366
    likely = near or wanted.year in calendar.years or any(named[0] == wanted.year for named in calendar.named)
    ago, last_year = (calendar.today - wanted).days, wanted.year < calendar.today.year
    # In March, "October 2" is the coming one, and so is "January 8" in December.
    gone = calendar.looks_ahead and 366 >= ago > (_SEASON if last_year else 366 - _SEASON)
    likely = likely and not (gone and not (last_year and wanted.year in calendar.years))
    return (month, day) == (wanted.month, wanted.day) and (year == wanted.year if year else likely)


def find_date(wanted: date, text: Text, calendar: Calendar) -> list[Span]:
    """Where the text names this date: outright, or as the edge of a month."""
    last = (wanted + timedelta(1)).day == 1
    month = (last or wanted.day == 1) and {(year, wanted.month, None) for year in (wanted.year, None)}
    spans = [
        day.span
        for day in dates_in(text)
        if means(day, wanted, calendar) or (month and month & {*day.read_on(calendar.today)})
    ]
    return spans + (_month_ends(wanted, text, calendar.today) if last else [])


def _month_ends(wanted: date, text: Text, today: date) -> list[Span]:
    """Of this month, unless another is named: "the end of next month", 来月末."""
    months = calendar_words(text.languages).stretches["month"].find(text)
    named = [
        (s, n) for s, n in months if text.folded.endswith("end of ", 0, s.start) or text.folded.startswith("末", s.end)
    ]
    ends = named or [(Span(*found.span()), 0) for found in _MONTH_END.finditer(text.folded)]
    return [span for span, ahead in ends if (wanted.year - today.year) * 12 + wanted.month - today.month == ahead]


def as_dates(value: Text, hint: str, today: date, *, firm: bool = True) -> tuple[Span, tuple[date, ...]] | None:
    """The date that a value spells out. `hint`, from the schema, may settle whether the day or the month is first."""
    for day in dates_in(value):
        readings = [
            reading
            for reading in day.readings
            if day.firm or day.span == (0, len(value.folded)) or (reading[0] and not firm)
        ]
        if len(readings) == 2 and (order := re.search(r"(dd.mm)|mm.dd", hint.lower())):
            readings = [readings[1] if order[1] else readings[0]]
        found = []
        for year, month, number in readings:
            with suppress(ValueError):
                if year is None or 1000 < year < 3000:
                    found.append(date(year or today.year, month or 0, number or 0))
        if found:
            return day.span, tuple(found)
    return None
