"""What a currency, a language, a unit or a time zone is called, from CLDR."""

import re
from functools import cache, lru_cache

from babel import Locale
from babel.core import get_global
from babel.numbers import get_currency_name, get_territory_currencies

from ..text.languages import Languages, locales, table
from .measures import unit_named, unit_names

_COMMON_CURRENCIES = {"USD", "EUR", "GBP", "JPY", "CNY", "RMB", "KRW", "CHF", "CAD", "AUD", "INR", "BRL", "MXN"}


@cache
def _codes() -> tuple[dict[str, str], dict[str, str]]:
    """Currency and language codes, by themselves and by their English names."""
    names = Locale("en")
    currencies = {key.lower(): code for code, name in names.currencies.items() for key in (code, name)}
    spoken = {key.lower(): code for code, name in names.languages.items() if len(code) == 2 for key in (code, name)}
    return currencies, spoken


@lru_cache(maxsize=4096)
def other_names(value: str, about: str, languages: Languages) -> tuple[str, ...]:
    """The names that a person might use for `value`. `about` tells whether "it" is Italian."""
    key, (currencies, spoken) = value.lower(), _codes()
    everyday = table("english")["codes"]
    names = everyday.get(value, "").split("|")
    if zone := re.fullmatch(r"[A-Z][a-z]+/(?:\w+/)?(\w+)", value):
        names.append(zone[1].replace("_", " "))
    if (code := currencies.get(key)) and (value.isupper() or code in everyday or "currenc" in about):
        names += [
            code,
            *everyday.get(code, "").split("|"),
            *(loc.currencies.get(code, "") for loc in locales(languages)),
        ]
        # "Baht" needs no "Thai", but a bare "dollar" is the one that english.toml names.
        noun = get_currency_name(code, 1, "en").split()[-1]
        names += [noun] * (len(noun) > 3 and not any(noun in some.lower().split("|") for some in everyday.values()))
    names += _local_currency_words(value, languages[0])
    for locale in locales(languages) if value == "USD" else ():  # the word that all dollars share
        names += sorted(set(locale.currencies.get("USD", "").split()) & set(locale.currencies.get("CAD", "").split()))
    language = spoken.get(re.sub(r"^(..)[-_]\w{2,4}$", r"\1", key))
    if language and (len(key) > 5 or re.search("lang|locale|translat", about)):
        names += [locale.languages.get(language, "") for locale in locales((*languages, language))]
        names += [name.replace("文", "语") for name in names] + [name.replace("语", "文") for name in names]
    if unit := unit_named({"metric": "celsius", "imperial": "fahrenheit"}.get(key, key)):
        names += unit_names(unit, languages)
    return tuple(name for name in dict.fromkeys(names) if name and name.lower() != key)


def is_unit(value: str) -> bool:
    """Of measurement or of money."""
    return bool(unit_named(value)) or value in _COMMON_CURRENCIES


def _local_currency_words(code: str, language: str) -> list[str]:
    """At home a currency needs no adjective: "reais" are Brazilian to someone who writes Portuguese."""
    territory = get_global("likely_subtags").get(language, "").rpartition("_")[2]
    if language == "en" or code not in get_territory_currencies(territory):
        return []
    forms = [get_currency_name(code, count, locales((language,))[-1]) for count in (1, 2, 5)]
    return [word for form in forms for word in form.split() if len(word) > 2]


def currency_names(languages: Languages) -> list[str]:
    """The everyday names of the common currencies."""
    codes = sorted({*table("english")["codes"], *_COMMON_CURRENCIES} & {*_codes()[0].values()})
    return [name for code in codes for name in (code, *other_names(code, "", languages))]
