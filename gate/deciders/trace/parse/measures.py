"""Amounts with a unit, such as "90 minutes" or "half a kilo", and what CLDR calls each unit."""

import re
from functools import cache, lru_cache
from itertools import pairwise, product

from babel.units import format_unit

from ....language.folding import fold
from ..text.languages import Languages, common, locales, table
from ..text.words import Span, Text, cover, read
from .calendar_words import SECONDS, Terms, calendar_words, terms_of
from .numbers import Number, numbers_in

Measure = tuple[Span, float]  # in seconds, or in the unit that english.toml gives the size 1
_BETWEEN = re.compile(r"(?: of)? an? |[ 个個-]?")
_ONE = re.compile(r"\b(?:an?|(?<=the )(?:last|past))(?= )")
_MORE = re.compile(r"(半| and a half)|( and a quarter)|(?<=\dh)([0-5]\d\b| ?[0-5]?\d(?=m\b))")
_COMPACT = re.compile(r"(?:pt?)?(\d{1,6}) ?(s|m|h|d|w|mo|y)")
_LETTERS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
_TIMES: dict[str, set[float]] = {unit: {size} for unit, size in SECONDS.items()}
_TIMES |= {"night": {SECONDS["day"]}, "ms": {0.001}, "millisecond": {0.001}}
# Twelve months make a year, although thirty days make a month.
_TIMES["month"].add(SECONDS["year"] / 12)
_TIMES["year"].add(SECONDS["month"] * 12)


@lru_cache(maxsize=1024)
def unit_names(unit: str, languages: Languages = ()) -> tuple[str, ...]:
    """Of a CLDR unit such as "mass-kilogram": in words and as a symbol."""
    forms = list(product((1, 2, 5), locales(("en_GB", *languages))))
    written = [format_unit(n, unit, locale=one) for n, one in forms]
    written += [format_unit(n, unit, "short", locale=one) for n, one in forms]
    names = [re.sub(r"\d", "", name).strip(" .度\xa0") for name in written]
    if unit.startswith("temperature"):  # "degrees Celsius", "°C"
        names += [name.split()[-1] for name in names] + [unit[12].upper(), f"deg{unit[12]}"]
    return tuple(sorted({*names, *table("english")["codes"].get(unit, "").split("|")} - {""}))


@cache
def units() -> dict[str, str]:
    """CLDR's units by their English names."""
    return {fold(name): unit for unit in reversed(table("english")["units"]) for name in unit_names(unit)}


def unit_named(value: str) -> str:
    return units().get(fold(value).replace("_", " "), "")


def sizes_named(words: set[str]) -> dict[str, set[float]]:
    """The units that these words of a schema name: their sizes, by what they measure."""
    found: dict[str, set[float]] = {}
    for word in words - common(("en",)):
        if (size := table("english")["units"].get(units().get(word))) and (len(word) > 1 or word in "mgl"):
            found.setdefault(units()[word].partition("-")[0], set()).add(size)
        elif times := _TIMES.get(word.removesuffix("s") if len(word) > 2 else word):
            found.setdefault("duration", set()).update(times)
    return found


@lru_cache(maxsize=64)
def _terms(family: str, languages: Languages) -> Terms:
    if family == "duration":
        return calendar_words(languages).units
    sizes = {unit: size for unit, size in table("english")["units"].items() if unit.startswith(family)}
    named = {name: size for unit, size in sizes.items() for name in unit_names(unit, languages)}
    return terms_of(
        {name: size for name, size in named.items() if len(name) < 2 or fold(name) not in common(languages)}
    )


def measures_in(text: Text, family: str) -> list[Measure]:
    """Of one family, such as "length". "1 hour and 30 minutes" gives both parts and their sum."""
    if (key := (measures_in, family)) not in text.memo:
        text.memo[key] = _measures(text, family)
    found: list[Measure] = text.memo[key]
    return found


def _measures(text: Text, family: str) -> list[Measure]:
    terms, found = _terms(family, text.languages), list[Measure]()
    ones = [Number(Span(*one.span()), (1,)) for one in _ONE.finditer(text.folded)]
    ones += [Number(Span(*half.span()), (0.5,)) for half in re.finditer("(?<![間年])半", text.folded)]
    for number in sorted((*numbers_in(text), *ones), key=lambda number: number.span):
        between = _BETWEEN.match(text.folded, number.span.end)
        unit = between and terms.pattern.match(text.folded, between.end())
        if unit and not number.ordinal and not (found and found[-1][0].overlaps(number.span)):
            more = _MORE.match(text.folded, unit.end())
            extra = 0 if not more else 0.5 if more[1] else 0.25 if more[2] else int(more[3]) / 60
            total = (number.values[0] + extra) * terms.meaning(unit[0])
            found.append((Span(number.span.start, (more or unit).end()), total))
    pairs = list(pairwise(found))
    return found + [(cover([a, b]), x + y) for (a, x), (b, y) in pairs if x > y and 0 <= b.start - a.end <= 5]


def durations_in(text: Text) -> list[Measure]:
    return measures_in(text, "duration")


def find_duration(value: str, text: Text) -> list[Span]:
    """Where the text gives the length of time that a value writes as "45m", "PT45M" or "45 minutes"."""
    if compact := _COMPACT.fullmatch(value := value.lower()):
        value = f"{compact[1]} {_LETTERS[compact[2]]}"
    own = durations_in(read(value))[-1:] if len(value) < 30 and value[:1].isdigit() else []
    wanted = {seconds for span, seconds in own if span == (0, len(value))}
    return [span for span, seconds in durations_in(text) if seconds in wanted] if wanted else []
