"""The identifiers, dates, times and numbers in a text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from ..parse.dates import Day, dates_in
from ..parse.measures import durations_in
from ..parse.numbers import numbers_in
from ..parse.times import times_in
from ..text.languages import languages_of
from ..text.words import Span, Text, remembered

Unit = Literal["", "money", "temperature", "percent", "duration"]

# The parsers slow down on long texts, so those are cut: at a sentence's end if there is one.
_PIECE = re.compile(r".{1,400}(?:\n|。|\. |\Z)|.{1,400}\s|.{1,400}", re.S)
_TOKEN = re.compile(r"https?://[!-~]*[a-z\d/]|[a-z\d](?:[a-z\d_.+@-]*[a-z\d])?")
_PHONE = re.compile(r"(?<![\d-])(?:\+\d{1,3}[ -])?(?:\(\d{2,4}\) ?|\d{2,4}-)\d{2,4}-\d{4}(?![\d-])")
# Digits with a unit, an ordinal's ending or a time's letters are no identifier.
_MEASURE = re.compile(
    r"(?:[a-z]{3}(?=\d+\.\d))?[\d.+-]+(?:[a-z]{1,4}|-[a-z-]+|[ap]\.m)?|[\d-]{10}t\d\d|\d+h\d+m?|\d+[ap]m-\d+(?:[ap]m)?"
)
_NOUN = re.compile(r"(?: [a-z]+){0,2}? [a-z]+s\b| [a-z]+")
_UNITS: dict[Unit, tuple[str, str]] = {  # what stands before the number, and what after
    "money": (r"[$€£¥]|\b(?:usd|eur|gbp|jpy)", r"[$€円]|(?:dollar|buck|euro?|usd|gbp|jpy|yen)s?\b|ドル|ユーロ"),
    "temperature": ("摂氏|華氏", r"°|degrees?\b|度(?!目)|[cf]\b|celsius|fahrenheit"),
    "percent": ("(?!)", r"%|per ?cent\b|パーセント"),
}
_AROUND = {unit: (re.compile(f"(?:{a}) ?$"), re.compile(f" ?(?:{b})")) for unit, (a, b) in _UNITS.items()}


@dataclass(frozen=True)
class Fact:
    span: Span
    kind: Literal["identifier", "date", "time", "number"]
    code: str = ""  # an identifier without its punctuation
    day: Day | None = None
    minutes: tuple[int, ...] = ()
    number: float = 0  # without its sign: a refund is -414 in a result and $414 in a reply
    negative: bool = False
    unit: Unit = ""
    counted: frozenset[str] = frozenset()  # how the words begin that say what a number counts
    seconds: float = 0  # of a duration
    firm: bool = True  # "one", "tomorrow" and "at 7" may back a reply, but aren't checked in one

    @property
    def keys(self) -> set[int | None]:
        """Two facts that may be the same share one of these, unless the source's is None."""
        if self.kind == "number":
            return {None if self.seconds or 0 < self.number < 1 else int(self.number)}
        if self.day:
            return {reading[2] for reading in self.day.readings} or {None}
        return set(self.minutes)


@lru_cache(maxsize=512)
def prepared(raw: str) -> Text:
    """By script and small words alone, since the statistical model of languages is slow to load."""
    return Text(raw, languages_of(raw, "ja" if re.search("[\u3041-\u9fff]", raw[:600]) else "en"))


def beginnings(words: Iterable[str]) -> frozenset[str]:
    """Enough to match "bags" with `total_baggages`, and "bedrooms" with `number_of_beds`."""
    return frozenset(word[:3] for word in words if len(word) >= 3)


def bare(identifier: str) -> str:
    return re.sub(r"[\W_]+", "", identifier)


def is_identifier(token: str) -> bool:
    if "@" in token or "://" in token:
        return True
    if token.isdigit():
        return len(token) >= 7 or (len(token) >= 4 and token[0] == "0")
    return len(token) >= 3 and any(map(str.isdigit, token)) and not _MEASURE.fullmatch(token)


@remembered
def facts_in(text: Text) -> list[Fact]:
    """In order, and no two firm ones on the same letters."""
    return [
        replace(fact, span=Span(fact.span.start + piece.start(), fact.span.end + piece.start()))
        for piece in _PIECE.finditer(text.folded)
        for fact in _facts(Text(piece[0], text.languages))
    ]


def _facts(text: Text) -> list[Fact]:
    folded = text.folded
    codes = [*_PHONE.finditer(folded), *(token for token in _TOKEN.finditer(folded) if is_identifier(token[0]))]
    found = [Fact(Span(*code.span()), "identifier", code=bare(code[0])) for code in codes]
    days = [Fact(day.span, "date", day=day, firm=day.firm and bool(day.readings)) for day in dates_in(text)]
    times = [Fact(time.span, "time", minutes=time.minutes, firm=time.firm) for time in times_in(text)]
    found += [fact for fact in (*days, *times) if fact.firm]
    seconds = {span.start: length for span, length in reversed(durations_in(text))}
    for number in numbers_in(text):
        unit = _unit(folded, number.span) or ("duration" if number.span.start in seconds else "")
        size = abs(number.values[0])
        firm = not number.ordinal and (not number.spelled or (unit in ("money", "temperature") and size > 2))
        length = seconds.get(number.span.start, 0)
        minus = number.values[0] < 0
        fact = Fact(number.span, "number", number=size, negative=minus, unit=unit, seconds=length, firm=firm)
        noun = _NOUN.match(folded, number.span.end) if unit in ("", "duration") else None
        words = takewhile(lambda word: not text.is_common(word), noun[0].split() if noun else ())
        found.append(replace(fact, counted=beginnings(list(words)[-1:])))
    taken, kept = bytearray(len(folded)), []
    for fact in found:
        start, end = fact.span
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            kept.append(fact)
    return sorted([*kept, *(fact for fact in (*days, *times) if not fact.firm)], key=lambda fact: fact.span)


def _unit(folded: str, span: Span) -> Unit:
    for unit, (before, after) in _AROUND.items():
        if before.search(folded, max(0, span.start - 5), span.start) or after.match(folded, span.end):
            return unit
    return ""
