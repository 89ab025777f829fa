"""Numbers and amounts, matched by value."""

import math
import re
from datetime import date, timedelta
from functools import cached_property
from itertools import pairwise

from ..parse.calendar_words import SECONDS, calendar_words
from ..parse.dates import date_spans, dates_in
from ..parse.measures import durations_in, measures_in, sizes_named
from ..parse.numbers import Number, numbers_in, stands_alone
from ..parse.stretches import stretches_in
from ..parse.times import time_spans, times_in
from ..passages import YEAR, Chat
from ..records import tokens
from ..slots import Slot
from ..text.languages import english
from ..text.opposites import asked, direction, sides_of
from ..text.speech_acts import spans_of
from ..text.spelling import stem
from ..text.verbs import READ, tool_verb
from ..text.words import How, Mention, Span, Text, cover, occurrences, remembered, split, unspaced
from .base import EmbeddingQuery, Target
from .figures import LEVELS, MINUTES, number_query

_SOUTH_OR_WEST = re.compile(r"(?:° ?)?(?:s|w|south|west)\b")
_SERIAL = re.compile(r"\d{6,}(?<!00)")
_LONG_FRACTION = re.compile(r"-?\d+\.\d{3,}")
_PER_SECOND = re.compile(r"(?:(?<=\bper )|(?<=\d[ -])|(?<=\bone )|(?<=/))second\b")
_TWO_NUMBERS = re.compile(r"(?<![\w/.-])(?:(?:(\d{1,6}) )?(\d\d?)[/⁄]([1-9]\d?)|(\d{1,6})[x×d](\d{1,6}))(?![\d/])")
_SHORT_YEAR = re.compile(r"(?:(?<=\B')|(?<=\b(?:19|20)\d\d[-/]))\d\d(?![\w'/-])")
_CENTS = re.compile(r" ?(?:cent|pence|grosz|копе|kurus|セント)")
_MONEY = re.compile(r" ?(?:€|euros?|dollars?|pounds?|franken|reais e|euros? (?:e|et|con)) ?")
_OF_A_HUNDRED = re.compile(r"percent|%|\b100\b|brightness|volume")
_SIGNED = re.compile(r"(?<!non-)(?<!not )(?<!be )negative|(?:^| )-\d|delta|マイナス|負の?[数値]|負[でな]")
_SLIGHT = re.compile("(?i)volume|brightness")  # after "a bit more", the agent may pick a small step of these
_TENTHS = re.compile(" ?割(?![りる当勘])")
PERCENT = re.compile(" ?(?:%|per ?cent|pro[zc]ent|pour cent|por ciento|процент|パーセント|퍼센트)")


@remembered
def plain_numbers(text: Text) -> list[Number]:
    """The numbers that are no part of a date, a time or an identifier."""
    # In "2 heures" and "2 h", the word for o'clock is also the unit.
    lengths = [] if text.languages[0] in ("ja", "zh", "ko") else [span for span, _ in durations_in(text)]
    moments = date_spans(text) + time_spans(text)
    taken = [span for span in moments if span not in lengths]
    taken += [Span(*rate.span()) for rate in _PER_SECOND.finditer(text.folded)]
    return [n for n in numbers_in(text) if stands_alone(text, n) and not any(span.holds(n.span) for span in taken)]


def in_tenths(text: Text, number: Number) -> bool:
    """As in 3割, but not in 3割り勘."""
    return number.values[0] <= 10 and bool(_TENTHS.match(text.folded, number.span.end))


def unit_after(text: Text, span: Span) -> str:
    """The start of the word that says what a number counts, if one follows it."""
    word = next((word for word in text.after(span) if word.span.start <= span.end + 1), None)
    if not word or "\u3041" <= word.text[0] <= "\u309f" or text.is_common(word.text):
        return ""
    return word.text[0].replace("名", "人") if unspaced(word.text) else stem(word.text)[:4]


@remembered
def _in_two_parts(text: Text) -> list[tuple[Span, float]]:
    """Amounts such as "twenty dollars and fifty cents", "48 Euro 50" and "1 3/4", and either side of 800x600."""
    found = list[tuple[Span, float]]()
    for one in _TWO_NUMBERS.finditer(text.folded):
        if one[4]:
            found += [(Span(*one.span(side)), int(one[side])) for side in (4, 5)]
        elif int(one[2]) < int(one[3]):
            found.append((Span(*one.span()), int(one[1] or 0) + int(one[2]) / int(one[3])))
    return found + [
        (cover([whole.span, cents.span]), whole.values[0] + cents.values[0] / 100)
        for whole, cents in pairwise(plain_numbers(text))
        if (cents.span.start - whole.span.end <= 14 and _CENTS.match(text.folded, cents.span.end))
        or (cents.whole < 100 and _MONEY.fullmatch(text.folded, whole.span.end, cents.span.start))
    ]


class Amount(Target):
    def __init__(self, slot: Slot, chat: Chat, number: float) -> None:
        super().__init__(slot, chat)
        self.number = number
        about = set(split(f"{slot.name} {slot.description[:300]}"))
        self._about, self._sizes = {word.removesuffix("s") for word in about}, sizes_named(about)

    @property
    def magnitude(self) -> float:
        return self.number

    @property
    def is_code(self) -> bool:
        """Also a long run of digits that is no round sum, unless its argument is named for one."""
        return super().is_code or (bool(_SERIAL.fullmatch(self.value)) and not self.slot.named("money"))

    def _is(self, value: float) -> bool:
        return value == self.number or (isinstance(value, float) and math.isclose(value, self.number, rel_tol=1e-12))

    def _rounds(self, value: float) -> bool:
        """Whether the number is this one with fewer decimals, and no more than a tenth away from it."""
        step = 10 ** -len(self.value.partition(".")[2])
        return self._is(value) or (value % 1 != 0 and abs(value - self.number) < min(step, abs(value) / 10))

    @cached_property
    def kind(self) -> tuple[object, ...]:
        return (*self.key[:3], self.is_code and len(self.value))

    @cached_property
    def anchors(self) -> list[list[str]]:
        whole = abs(int(self.number))
        return [tokens(f"{whole}"), tokens(f"{whole:,}")]

    def find_in_field(self, key: str, text: Text) -> list[Mention]:
        # What a tool has worked out may be rounded. A price or a rating may not.
        reckoned = _LONG_FRACTION.fullmatch(text.folded) or key == "result"
        numbers = [n for n in plain_numbers(text) if not n.spelled]
        numbers = [n for n in numbers if any(map(self._rounds if reckoned else self._is, n.values))]
        # Any table has a 2 in it somewhere.
        telling = not self.is_small or self.slot.inner or reckoned or (key and self._is_operand)
        if not telling and (key or len(text.words) > 3) and not self.slot.fits(split(key)):
            numbers = [number for number in numbers if self.slot.fits(text.around(number.span, 3))]
        return [Mention(n.span, "value") for n in numbers]

    @cached_property
    def _is_operand(self) -> bool:
        """Whether the call is one of several numbers and nothing else, as for a sum or a mean."""
        slots = self.chat.slots[:20]
        return len(slots) > 1 and all(type(slot.value) in (int, float) for slot in slots)

    @cached_property
    def _whole_length(self) -> float | None:
        """In seconds, if this is one part of a length that the call gives in hours, minutes and seconds."""
        *lead, unit = self.slot.name_words or [""]
        units = {f"{name}s": SECONDS[name] for name in ("hour", "minute", "second")}
        parts = (one for one in self.chat.slots[:20] if one.name_words[:-1] == lead and type(one.value) is int)
        return sum(units.get("".join(one.name_words[-1:]), 0) * one.value for one in parts) if unit in units else None

    @property
    def is_small(self) -> bool:
        return abs(self.number) <= 12 and self.number == int(self.number)

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        if not loose:
            return self.find_in_field("", text)
        spans, measured = [span for span, value in _in_two_parts(text) if self._is(value)], set[int]()
        for family, sizes in self._sizes.items():
            for span, total in measures_in(text, family):
                # Only converting leaves a fraction to round.
                said = [number.values[0] for number in numbers_in(text) if span.holds(number.span)]
                as_said = any(math.isclose(total, one * size) for one in said for size in sizes)
                same = self._is if family == "duration" or as_said else self._rounds
                spans += [span] * any(same(total / size) for size in sizes)
                measured.add(span.start)
        if not spans and self._whole_length is not None:
            spans = [span for span, seconds in durations_in(text) if seconds == self._whole_length]
        dated = self.slot.named("calendar") and self.slot.name_words[-1] not in ("time", "hours")
        for number in numbers_in(text) if self.slot.named("calendar identifier") else plain_numbers(text):
            if (dated or number.span.start not in measured) and any(map(self._is, self._signed(text, number))):
                spans.append(number.span)
        # Of "3 guests for 3 nights", each argument takes its own.
        spans = [span for span in spans if (unit := unit_after(text, span)) and unit in self.slot.about] or spans
        return [Mention(span, "value") for span in spans] or [Mention(span, "implied") for span in self._derived(text)]

    def _readings(self, text: Text, number: Number) -> list[float]:
        values, after = list(number.values), number.span.end + (text.folded[number.span.end :][:1] == " ")
        unit = re.compile("[a-z]*").match(text.folded, after)
        if PERCENT.match(text.folded, after) or text.folded[number.span.start - 1 : number.span.start] == "%":
            return values + [value / 100 for value in values]
        if in_tenths(text, number):
            return [value * scale for value in values for scale in (10.0, 0.1)]
        if self._about & {"cent", "pence", "minor"} and not (unit and unit[0].startswith(("cent", "pence"))):
            return [value * 100.0 for value in values]
        if number.spelled and values[0] < 1 and _OF_A_HUNDRED.search(self.slot.about):
            return [values[0] * 100.0]  # "a quarter of the users"
        return values + [-value for value in values if _SOUTH_OR_WEST.match(text.folded, after)]

    def _signed(self, text: Text, number: Number) -> list[float]:
        """After "down by 5", a step is -5."""
        values = self._readings(text, number)
        if not self._is_step or text.folded.endswith("to ", 0, number.span.start):
            return values
        ways = {up for span, up in direction(text) if text.sentence(number.span).holds(span)}
        return [-abs(value) for value in values] if ways == {False} else values

    @cached_property
    def _is_step(self) -> bool:
        return bool(_SIGNED.search(self.slot.about))

    def _derived(self, text: Text) -> list[Span]:
        """The time between two dates or hours, a priority in words, the schema's maximum, or "a room" for one."""
        days = [(day.span, m, d) for day in dates_in(text) for _, m, d in day.readings[:1] if m and d and m <= 12]
        dated = sorted(((date(2000, m, 1).toordinal() + d) * SECONDS["day"], span) for span, m, d in days if m > 0)
        timed = sorted((time.minutes[0] * 60, time.span) for time in times_in(text) if time.firm)
        pairs, sizes = (*pairwise(dated), *pairwise(timed)), self._sizes.get("duration", ())
        spans = [cover([a, b]) for (x, a), (y, b) in pairs if any(self._is((y - x) / size) for size in sizes)]
        if not self._sizes and self.slot.name == "duration":  # without a unit, it may be in minutes
            spans += [span for span, seconds in durations_in(text) if self._is(seconds / 60)]
        stated = re.findall(r"max(?:imum)?(?: value)? (?:of|is) (\d+)", self.slot.about)
        words = {"max", "maximum"} if self.value in (*stated, str(self.slot.schema.get("maximum"))) else set()
        if self.number in (0, 100) and _OF_A_HUNDRED.search(self.slot.about):
            ends = {text.clause(span) for span, up in asked(sides_of("open raise"), text) if up == bool(self.number)}
            spans += [span for span in spans_of("wholly", text) if text.clause(span) in ends]
            spans += [s for s in spans_of("fully", text) if self.number and not text.quote(s).split()[-1].istitle()]
        if self.number in (0, 1) and _OF_A_HUNDRED.search(self.slot.about):
            spans += spans_of("barely", text)
        if self._is_step and abs(self.number) <= 20 and _SLIGHT.search(f"{self.chat.tool.name} {self.slot.name}"):
            spans += [] if plain_numbers(text) else [span for span, up in direction(text) if up == (self.number > 0)]
        graded = (
            self.slot.named("scale")
            and self.is_small
            and not any(0 < n.whole < 6 for n in plain_numbers(text) if not n.spelled)
        )
        words |= english("scale") if graded else set()
        for article in (word for word in text.words if self.number == 1 and word.text in ("a", "an", "last")):
            spans += [article.span] * self.slot.fits((word.text for word in text.after(article.span, 2)), named=True)
        return spans + [span for word in sorted(words) for span in occurrences(word, text)]

    def same_kind_spans(self, text: Text) -> list[Span]:
        # "One" is also an article or a pronoun, so it takes a unit to make it a rival.
        numbers = [n for n in plain_numbers(text) if not n.ordinal]
        if self.slot.role == "choice" and not self.slot.options:  # a page holds a whole number of things
            numbers = [n for n in numbers if 1 < n.whole <= 1000 and self.slot.name != "timeout"]
        if self.is_code:  # "the fifteen" is no other customer number
            numbers = [n for n in numbers if abs(len(str(n.whole)) - len(self.value)) <= 1]
        numbers = [n for n in numbers if not (n.spelled and n.values == (0,))]  # Vietnamese "no" is also zero
        return [n.span for n in numbers if not (n.spelled and n.values == (1,)) or self._one_of(text, n)]

    def _one_of(self, text: Text, number: Number) -> bool:
        said = text.folded[number.span.start : number.span.end]
        return said > "\u3000" or self.slot.fits(word.text for word in text.after(number.span)) or len(text.words) <= 2

    def default_reason(self) -> How | None:
        starts = self.number == 0 and (not self.slot.required or self.slot.name in ("children", "offset"))
        single = self.number == 1 and self.slot.name_words[-1:] and self.slot.name_words[-1] in english("count")
        return super().default_reason() or ("implied" if single else "open" if starts else None)

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        named = MINUTES if "minute" in self._about else LEVELS if _OF_A_HUNDRED.search(self.slot.about) else {}
        return None if self.is_code else number_query(self.number, text, named)


class CalendarPart(Amount):
    """A year, a month, a day, an hour or a minute in an argument of its own."""

    def __init__(self, slot: Slot, chat: Chat, number: float) -> None:
        super().__init__(slot, chat, number)
        self.layer = slot.name_words[-1]

    def _parts(self, text: Text) -> list[tuple[Span, set[int | None]]]:
        if self.layer in ("hour", "minute"):
            return [(t.span, {divmod(m, 60)[self.layer == "minute"] for m in t.minutes}) for t in times_in(text)]
        named = calendar_words(text.languages).months.find(text) if self.layer == "month" else []
        parts: list[tuple[Span, set[int | None]]] = [(span, {month}) for span, month in named]
        today, at = self.chat.calendar.today, ("year", "month", "day").index(self.layer)
        for day in dates_in(text):
            later = today + timedelta(day.offset or 0)
            readings = day.readings[:1] if day.offset is None else (later.timetuple()[:3],)
            parts.append((day.span, {reading[at] for reading in readings} - {None}))
        for span, starts, ends in stretches_in(text, today):  # "last month" has one month and one year, but no day
            first, last = (day.timetuple()[: at + 1] for day in (min(starts), max(ends) - timedelta(1)))
            parts.append((span, {first[at]} if first == last else set()))
        if self.layer == "year":  # also FY2021, '21 and 2019-21
            parts += [(Span(*year.span()), {int(year[0])}) for year in YEAR.finditer(text.folded)]
            parts += [
                (Span(*y.span()), {1900 + int(y[0]), 2000 + int(y[0])}) for y in _SHORT_YEAR.finditer(text.folded)
            ]
        return [part for part in parts if part[1]]

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        parts = self._parts(text)
        found = [Mention(span, "value") for span, numbers in parts if self.number in numbers]
        return found if parts else super().find(text, loose=loose)

    def same_kind_spans(self, text: Text) -> list[Span]:
        return [span for span, _ in self._parts(text)]

    def default_reason(self) -> How | None:
        """As a look-up may be for today, it may be for this month."""
        given = [slot for slot in self.chat.slots[:20] if slot.name in ("year", "month")]
        now = len(given) == 2 and all(one.value == getattr(self.chat.calendar.today, one.name) for one in given)
        looks = self.slot in given and tool_verb(self.chat.tool) == READ
        return super().default_reason() or ("implied" if now and looks else None)
