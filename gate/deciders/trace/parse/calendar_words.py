"""Months, weekdays, relative days and units of time in each language, from dateparser's tables and CLDR."""

import importlib
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ....language.folding import any_of, fold
from ..text.languages import Languages, common, has_cues, listed, locales, valued
from ..text.words import Span, Text, unspaced

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800, "month": 2592000, "year": 31536000}
_OWN_ENDING = re.compile("(?<=[^ ]{4})(?:[aeiаяе]|[aeiuj]s|ur|ი|(?<=[bб])[aeае][rр])$")
_MORE_UNITS = {"night": "day", "nights": "day", "泊": "day", "晚": "day", "박": "day", "時間": "hour", "mins": "minute"}
_MORE_UNITS |= {"yr": "year", "yrs": "year", "secs": "second"}


@dataclass(frozen=True)
class Terms:
    """Phrases and what each stands for."""

    meanings: dict[str, float]
    pattern: re.Pattern[str]

    def meaning(self, said: str) -> float:
        """Of a phrase that the pattern found, which may have taken an ending."""
        return next(self.meanings[said[:end]] for end in range(len(said), 0, -1) if said[:end] in self.meanings)

    def find(self, text: Text) -> list[tuple[Span, int]]:
        return [(Span(*found.span()), int(self.meaning(found[0]))) for found in self.pattern.finditer(text.folded)]


@dataclass(frozen=True)
class CalendarWords:
    months: Terms
    weekdays: Terms
    days: Terms  # from today
    holidays: Terms  # as 100 × the month + the day
    stretches: dict[str, Terms]  # the weeks, the months and the years, each from the present one
    units: Terms  # in seconds
    periods: Terms  # 0 before noon, 12 after
    afternoons: frozenset[str]  # those of them that never reach past midnight
    hours: Terms  # noon and midnight
    before: Terms  # minutes, as in "half past"
    past: Terms


def terms_of(meanings: dict[str, float], *, endings: bool = False) -> Terms:
    folded = {fold(phrase).strip(". "): value for phrase, value in meanings.items()}
    if endings:  # which may replace the word's own: в пятницу, w środę, oktobrim
        folded = {_OWN_ENDING.sub("", phrase): value for phrase, value in folded.items()} | folded
    phrases = [p + "*" if endings and len(p) >= 4 and not unspaced(p) and p[-1] != "*" else p for p in folded]
    return Terms({phrase.rstrip("*"): value for phrase, value in folded.items()}, any_of(phrases))


def _translations(language: str) -> dict[str, Any]:
    name = {"no": "nb"}.get(language, language).replace("_", "-")
    try:
        info: dict[str, Any] = importlib.import_module(f"dateparser.data.date_translation_data.{name}").info
    except ImportError:
        return {}
    return info


@lru_cache(maxsize=64)
def calendar_words(languages: Languages) -> CalendarWords:
    months: dict[str, float] = {}
    weekdays: dict[str, float] = {}
    days: dict[str, float] = {}
    stretches: dict[str, dict[str, float]] = {"week": {}, "month": {}, "year": {}}
    units: dict[str, float] = {word: SECONDS[unit] for word, unit in _MORE_UNITS.items()}
    for language in ("en", *reversed(languages)):
        info = _translations(language)
        for number, month in enumerate(_MONTHS.split(), 1):
            months |= {w: number for w in info.get(month, ()) if len(w) >= 3 and not re.search(r"\d|月", w)}
        for number, day in enumerate(_WEEKDAYS.split()):
            weekdays |= {w: number for w in info.get(day, ()) if len(w) >= (2 if unspaced(w) else 4)}
        for meaning, words in info.get("relative-type", {}).items():
            if found := re.fullmatch(r"(?:in )?(\d) (day|week|month|year)( ago)?", meaning):
                stretches.get(found[2], days).update(dict.fromkeys(words, int(found[1]) * (-1 if found[3] else 1)))
        for unit, seconds in SECONDS.items():
            units |= {w: seconds for w in info.get(unit, ()) if len(w) > 1 or unspaced(w) or w == "h"}
    months = {word: month for word, month in months.items() if fold(word) not in common(languages)}  # Czech "pro"
    periods: dict[str, float] = {}
    hours: dict[str, float] = {}
    afternoons = {"afternoon"}
    for locale in locales(languages):
        for period, name in locale.day_periods["format"]["wide"].items():
            if period == "pm" or period.startswith("afternoon"):
                afternoons.add(fold(name))
            if period in ("noon", "midnight"):
                hours[name] = 12 if period == "noon" else 0
            elif period not in ("am", "pm"):
                periods[name] = 0 if period.startswith("morning") else 12
    periods |= dict.fromkeys(listed("am", languages), 0) | dict.fromkeys(listed("pm", languages), 12)
    endings = languages[0] in ("tr", "fi", "hu", "pl", "cs", "ru", "uk") or not has_cues(languages)
    weekdays |= {word[:2]: number for word, number in weekdays.items() if word.endswith("曜日")}
    return CalendarWords(
        terms_of(months, endings=endings),
        terms_of(weekdays, endings=endings or languages[0] in ("de", "en")),
        terms_of(days | valued("days", languages), endings=languages[0] in ("tr", "fi", "hu")),
        terms_of(valued("holidays", languages)),
        {unit: terms_of(words | valued(f"{unit}s", languages), endings=True) for unit, words in stretches.items()},
        terms_of(units, endings=not has_cues(languages)),
        terms_of(periods),
        frozenset(afternoons),
        terms_of(hours | {"midday": 12}),
        terms_of(valued("before", languages)),
        terms_of(valued("past", languages)),
    )
