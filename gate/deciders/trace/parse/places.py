"""Cities, US states and countries under their names in every language, from GeoNames and CLDR."""

import gzip
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path

import airportsdata
from babel.core import get_global
from babel.languages import get_official_languages

from ....language.folding import fold
from ..text.languages import Languages, english, locales, small_talk, table
from ..text.phrases import find_phrase
from ..text.spelling import KATAKANA, same_word
from ..text.words import Mention, Span, Text, Word, remembered, split, unspaced

GAZETTEER = Path(__file__).parents[1] / "data" / "places.tsv.gz"
_WELL_KNOWN = 100  # thousands of people
_LONGEST_NAME = 4  # words
_SEPARATORS = re.compile(r"[ .'・·-]+")


@dataclass(frozen=True, eq=False)
class Place:
    code: str  # a country's or a state's; "" for a city
    within: tuple[str, ...]
    thousands: int
    names: str  # separated by "|"; the first is the usual one

    @property
    def usual(self) -> str:
        return self.names.partition("|")[0]


Index = dict[str, tuple[Place, ...]]
_size = attrgetter("thousands")


def _key(name: str) -> str:
    return _SEPARATORS.sub("", fold(name))


@cache
def _cities() -> Index:
    index: Index = {}
    extra = dict(table("english")["places"])
    for line in gzip.decompress(GAZETTEER.read_bytes()).decode("utf-8").split("\n")[1:]:
        country, state, thousands, names = line.split("\t")
        if more := extra.pop(names.partition("|")[0], ""):
            names += f"|{more}"
        if country:
            place = Place("", (country, state), int(thousands), names)
        else:
            place = Place(state, ("US",), _WELL_KNOWN, f"{names}|{state[3:]}")
        for key in set(_key(place.names).split("|")):
            index[key] = (*index.get(key, ()), place)
    return index


@cache
def _country(code: str) -> Place:
    return Place(code, (), _WELL_KNOWN, "")


@lru_cache(maxsize=64)
def _country_names(languages: Languages) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for locale in locales(languages):
        for code, name in locale.territories.items():
            if code.isalpha() and code not in ("ZZ", "EZ", "UN", "QO"):
                names.setdefault(code, [code, *table("english")["places"].get(code, "").split("|")]).append(name)
    return names


@lru_cache(maxsize=64)
def _countries(languages: Languages) -> Index:
    return {
        _key(name): (_country(code),) for code, names in _country_names(languages).items() for name in names if name
    }


def _look_up(key: str, languages: Languages) -> tuple[Place, ...]:
    return _countries(languages).get(key, ()) + _cities().get(key, ())


@lru_cache(maxsize=4096)
def places_named(name: str, languages: Languages = ("en",)) -> tuple[Place, ...]:
    """The places that a value may mean."""
    key = _key(name)
    found = _look_up(key, languages)
    if key.isascii() and len(key) <= 3 and not name.isupper():
        found = tuple(place for place in found if key in map(_key, _spelled_out(place, languages)))
    # Paris is also an old name of other towns, which the value doesn't mean.
    usual = [p for p in found if p.code or _key(p.usual) == key]
    largest = max(found, key=_size, default=None)
    return tuple(dict.fromkeys([*usual, largest])) if largest else ()


@lru_cache(maxsize=1024)
def airport(code: str) -> tuple[str, tuple[Place, ...]]:
    """The name and the city of the airport with this IATA code."""
    name, city, country = _airports().get(code, ("", "", ""))
    cities = _cities().get(_key(city), ()) if city else ()
    return name, tuple(sorted((p for p in cities if country in p.within), key=_size, reverse=True)[:2])


@cache
def _airports() -> dict[str, tuple[str, str, str]]:
    return {code: (one["name"], one["city"], one["country"]) for code, one in airportsdata.load("IATA").items()}


def _names(place: Place, languages: Languages) -> list[str]:
    return place.names.split("|") if place.names else _country_names(languages)[place.code]


def _spelled_out(place: Place, languages: Languages) -> list[str]:
    return [name for name in _names(place, languages) if name and not name.isupper()]


@remembered
def places_in(text: Text) -> dict[Span, tuple[Place, ...]]:
    """The places that a text names, the longest name first: 東京都 holds no 京都, and New York no York."""
    found: dict[Span, tuple[Place, ...]] = {}
    reached = 0
    for at, word in enumerate(text.words):
        for span in _candidates(text, at, word):
            if span.start >= reached and (places := _named_at(text, span)):
                found[span], reached = places, span.end
    return found


def _candidates(text: Text, at: int, word: Word) -> list[Span]:
    start, end = word.span
    joined = [Span(start, last.span.end) for last in reversed(text.words[at : at + _LONGEST_NAME])]
    if not unspaced(word.text) or "\u30a1" <= word.text[0] <= "\u30fc":
        return joined
    if word.text[0] >= "\uac00":  # Hangul starts a word with the name, and adds particles
        return joined + [Span(start, stop) for stop in range(min(end, start + 9), start + 1, -1)]
    longest, shortest = (6, 2) if word.text[0] >= "\u3400" else (8, 4) if word.text[0] >= "\u3041" else (14, 4)
    return [Span(a, b) for a in range(start, end) for b in range(min(end, a + longest), a + shortest - 1, -1)]


def _named_at(text: Text, span: Span) -> tuple[Place, ...]:
    key = _SEPARATORS.sub("", text.folded[span.start : span.end])
    places = _look_up(key, text.languages) or _look_up(key.translate(KATAKANA), text.languages)
    if not places:
        return ()
    said, short = text.quote(span), len(key) <= 3 and key.isascii()
    if short and said.isupper() and not text.raw.isupper() and key not in ("ok", "id", "am", "pm"):
        return places  # a code
    words, everyday = split(said) or [""], key in english("everyday")
    small = text.is_common(words[-1]) or (small_talk(text.languages).fullmatch(fold(said)) and not everyday)
    if (small and not unspaced(key)) or (said[0].islower() and (everyday or text.is_common(words[0]))):
        return ()
    if len(key) <= 3 and said.islower():
        return places if key in ("nyc", "usa", "uk", "sf", "rom") else ()
    return places_named(said.title(), text.languages) if short else places


@remembered
def well_known_places(text: Text) -> list[Span]:
    """Where a text surely names a place, inflected or not."""
    exact = [span for span, places in places_in(text).items() if _stands_out(text, span, places)]
    return sorted({*exact, *_inflected_places(text)})


def _stands_out(text: Text, span: Span, places: tuple[Place, ...]) -> bool:
    size = max(place.thousands for place in places)
    return size >= 5 * _WELL_KNOWN or (not text.lower_case(span) and (size >= _WELL_KNOWN or span.start > 0))


@remembered
def _inflected_places(text: Text) -> dict[Span, tuple[Place, ...]]:
    found = {}
    for word in text.content if text.foreign else ():
        if not unspaced(word.text) and not text.lower_case(word.span) and word.span not in places_in(text):
            roots = (word.text[:-cut] for cut in (1, 2, 3, 4) if len(word.text) - cut >= 4)
            keys = (root + ending for root in roots for ending in ("", "a", "а", "ь", "я"))
            # Smaller towns count beside a large one, since "Tartust" is from Tartu and not from Tartus.
            named = [(key, place) for key in keys for place in _look_up(key, text.languages)]
            places = tuple(place for key, place in named if same_word(word.text, key, text, name=True))
            if any(place.thousands >= _WELL_KNOWN for place in places):
                found[word.span] = places
    return found


def names_another(text: Text, span: Span, own: tuple[Place, ...], *, exact: bool) -> bool:
    """Whether a span belongs to the name of some other place. An exact match yields only to a longer name."""
    for other, places in (places_in(text) | ({} if exact else _inflected_places(text))).items():
        if other.overlaps(span) and not (span.holds(other) and (exact or span != other)) and not set(places) & set(own):
            usual = any(place.code or place.thousands >= _WELL_KNOWN for place in places) or not text.foreign
            return usual and _stands_out(text, other, places)
    return False


def find_place(own: tuple[Place, ...], text: Text, *, loose: bool) -> list[Mention]:
    """Where a text names one of these places, in any language."""
    found = [
        Mention(span, "alias")
        for span, places in places_in(text).items()
        if _means(text, span, places, own) and (text.foreign or _stands_out(text, span, places) or text.raw.islower())
    ]
    names = {name for place in own for name in _spelled_out(place, text.languages)} if loose and text.foreign else ()
    near = sorted(name for name in names if not unspaced(name) and _key(name)[:2] in text.folded)
    inflected = {m.span for name in near for m in find_phrase(name, text, loose=True, name=True) if m.how != "exact"}
    proper = (span for span in sorted(inflected) if text.raw[1:].islower() or not text.lower_case(span))
    return found + [Mention(span, "spelling") for span in proper if not names_another(text, span, own, exact=False)]


def _means(text: Text, span: Span, places: tuple[Place, ...], own: tuple[Place, ...]) -> bool:
    """A name shared by several places means a large one, or one whose usual name it is."""
    largest, shared = max(place.thousands for place in places), set(places) & set(own)
    return any(p.code or p.thousands * 3 >= largest or p in places_named(text.quote(span)) for p in shared)


def has_many_names(own: tuple[Place, ...], languages: Languages) -> bool:
    """Whether the gazetteer knows these places well enough that their absence from a text settles the matter."""
    return sum(len(name) for place in own for name in _names(place, languages)) > 150


def lies_elsewhere(own: tuple[Place, ...], region: tuple[Place, ...], text: Text, span: Span) -> bool:
    """Whether the city at `span` is outside this state or country: "Paris, Texas" is not "Paris, France"."""
    behind = (s for s in places_in(text) if text.folded[span.end : s.start] in (", ", ",", " ", " in "))
    wanted, said = {p.code for p in region}, {p.code for s in behind for p in places_in(text)[s] if p.code}
    within = {code for city in own if wanted & set(city.within) for code in city.within}
    if said and wanted:
        return not any(one in within or one[: len(other)] == other[: len(one)] for one in said for other in wanted)
    # Unless the text says where, only a large city can be misplaced. US towns borrow too many names to tell.
    large = any(place.thousands >= 10 * _WELL_KNOWN for place in own)
    return bool(wanted) and large and not within and not any(code.startswith("US") for code in wanted)


def country_coded(code: str) -> tuple[Place, ...]:
    """By its two or three letters from ISO 3166."""
    return tuple(
        p for p in places_named(get_global("territory_aliases").get(code.upper(), [code.upper()])[0]) if p.code
    )


def country_of_zone(zone: str) -> tuple[Place, ...]:
    """Only if the country has no other time zone."""
    code = get_global("zone_territories").get(zone, "")
    return (_country(code),) if get_global("territory_zones").get(code) == [zone] else ()


def find_nationality(countries: tuple[Place, ...], text: Text) -> list[Mention]:
    """Where English has a country's adjective: made from its name (Canadian), or the name of its language (Dutch)."""
    found = []
    for country in (place for place in countries if place.code and not place.names):
        name, spoken = fold(_names(country, ("en",))[-1]), get_official_languages(country.code)
        own = (one for one in spoken if get_global("likely_subtags").get(one, "").endswith(country.code))
        languages = {fold(locales(())[0].languages.get(one, "")) for one in own} - {"english"}
        adjective = re.compile(rf"{re.escape(name[: max(4, len(name) - 2)])}\w{{0,3}}(?:an|ese|ish|i)")
        found += [word.span for word in text.words if word.text in languages or adjective.fullmatch(word.text)]
    return [Mention(span, "implied") for span in found]


def find_within(regions: tuple[Place, ...], text: Text) -> list[Mention]:
    """Where a text names a city of this state or country: London implies GB."""
    codes = {region.code for region in regions if region.code}
    named = ((span, places) for span, places in places_in(text).items() if _stands_out(text, span, places))
    return [Mention(span, "implied") for span, places in named if codes & set(max(places, key=_size).within)]
