"""Which kind of value an argument holds."""

import math
import re
from datetime import date, timedelta

from ....language.folding import fold
from ..parse.codes import is_unit
from ..parse.dates import as_dates
from ..parse.times import times_in
from ..passages import Chat
from ..slots import Slot, spelled
from ..text.languages import english
from ..text.speech_acts import has
from ..text.verbs import surely_acts
from ..text.words import read, split
from .base import Blank, Target
from .choices import Flag, Option, glosses
from .free_text import FreeText
from .identifiers import BLOCK_NUMBERS, NEARBY, BlockAddress, Identifier
from .moments import Date, Month, TimeOfDay
from .names import CELLS, Name, names_a_place
from .quantities import Amount, CalendarPart

_NUMBER = re.compile(r"[$€£¥]?(-?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.\d{1,15})?)%?")
_CODED = re.compile(r"\S*(?:[@/\\_]|\w\.\w\w|\d)\S*|\+?[\d ().-]{7,}|[A-Z]{2}\d\d[A-Z\d ]{10,}")
_PATH = re.compile(r"[^\s/\\]*[/\\].+\.[a-z\d]{2,4}")  # in any script
_MONTH = re.compile(r"((?:19|20)\d\d)-(0[1-9]|1[0-2])|(0[1-9]|1[0-2])/((?:20)?\d\d)")
_ZONE = re.compile(r"[A-Z][a-z]+/[A-Za-z_/]+")
_LISTING = re.compile(
    r"(?i)(?:\[enum\]|\boptions|\bchoices|\b(?:one|any) of|\beither|(?:allowed|valid|possible|supported) values)"
    r"(?: are| include| the following)?:? ([^.\n)]+)|\((\w+(?:/\w+)+)\)"
)
_BETWEEN = re.compile(r",? (?:or|and) |[,/|]")
_RELATIVE = {"yesterday": -1, "today": 0, "tomorrow": 1}
_LONGEST_NAME = 6  # words


def targets_of(slot: Slot, chat: Chat) -> list[Target]:
    """One target, or two for a date with a time: each part may have been said in a message of its own."""
    value = spelled(slot.value)
    options = [spelled(option) for option in slot.options] or _described_options(slot, value)
    wildcard = value.lower() in english("open") and (
        value == "dontcare" or not slot.required or f"'{value}'" in slot.description
    )
    if value.lower() in ("all", "*") and surely_acts(chat.tool):  # to a write, that claims a lot
        wildcard = wildcard and any(has("every", request.text) for request in chat.requests[-3:])
    if (
        slot.value is None
        or slot.role == "free"
        or value in ("", "[]", "{}")
        or (wildcard and (value == "dontcare" or not options or value.lower() != "all"))
    ):
        return [Blank(slot, chat)]
    if slot.role == "composed":
        return [FreeText(slot, chat)]
    if value.lower() in ("true", "false") or (
        value in options and value.partition("(")[0] in english("present") | english("absent")
    ):
        return [Flag(slot, chat)]
    if value.lower() in _RELATIVE and not names_a_place(slot):
        return [Date(slot, chat, (chat.calendar.today + timedelta(_RELATIVE[value.lower()]),))]
    number = _NUMBER.fullmatch(value)
    meanings = glosses(slot.description[:4000], tuple(options)) if options or value.isdigit() else {}
    if (value in meanings and len(meanings) > 1) or (value in options and not number):
        return [Option(slot, chat, options or list(meanings), meanings)]
    if isinstance(slot.value, int | float) and abs(slot.value) < 1e40 and math.isfinite(slot.value):
        return [_amount(slot, chat, slot.value)]
    if moment := _moment(slot, chat, value):
        return moment
    serial = slot.name_words[-1:] == ["number"] and len(value) > 6
    if number and not serial and not (slot.named("identifier") and len(value) > 2):
        return [_amount(slot, chat, float(number[1].replace(",", "")))]
    return [_textual(slot, chat, value)]


def _described_options(slot: Slot, value: str) -> list[str]:
    """Those that a description lists for want of an enum: "One of: a, b", "(buy/sell)", "'l' for lines"."""
    if len(value) == 1 and value.isalpha() and (letters := re.findall(r"'([a-zA-Z])' (?:for|=)", slot.description)):
        return letters
    listing = _LISTING.search(slot.description[:2000]) if not names_a_place(slot) else None
    options = [word.strip(" '\"`[]") for word in _BETWEEN.split(listing[1] or listing[2])] if listing else []
    # Currencies and other codes in capitals have matchers of their own.
    words = len(options) > 1 and not re.fullmatch("[A-Z]{2,3}", value)
    return [value if word.lower() == value.lower() else word for word in options if word] if words else []


def _amount(slot: Slot, chat: Chat, number: float) -> Amount:
    part = slot.name_words[-1:] in (["month"], ["day"], ["hour"], ["minute"]) and "per" not in slot.name_words
    year = slot.name_words[-1:] == ["year"] and 1900 <= number < 2100
    return CalendarPart(slot, chat, number) if part or year else Amount(slot, chat, number)


def _moment(slot: Slot, chat: Chat, value: str) -> list[Target]:
    if len(value) > 40 or not re.search(r"\d", value) or slot.named("identifier whereabouts") or "町" in value:
        return []
    if re.fullmatch(r"[\d.]+", value) and not slot.named("calendar"):
        return []
    if (month := _MONTH.fullmatch(value)) and (len(value) > 5 or re.search("mm/yy|expir", slot.about)):
        year = int(month[1] or month[4])
        return [Month(slot, chat, (date(year + 2000 * (year < 100), int(month[2] or month[3]), 1),))]
    bare = re.sub(r"(?<=:\d\d)(?:\.\d+)?(?:Z| ?UTC|[+-]\d\d:?\d\d)$", "", re.sub(r"(?<=\d)T(?=\d)", " ", value))
    text = read(bare, ("en",) if bare.isascii() else chat.languages)
    dated = as_dates(text, slot.description, chat.calendar.today)
    times = [time for time in times_in(text) if time.firm][:1]
    spans = [*([dated[0]] if dated else []), *(time.span for time in times)]
    if sum(span.end - span.start for span in spans) < 0.6 * len(bare):
        return []
    targets: list[Target] = [Date(slot, chat, dated[1])] if dated else []
    return targets + [TimeOfDay(slot, chat, time.minutes[0], dated=bool(dated)) for time in times]


def _textual(slot: Slot, chat: Chat, value: str) -> Target:
    last = slot.name_words[-1:]
    exact = any(word in english("identifier") for word in last) and not re.search("currency|country|lang", slot.name)
    named = (
        _ZONE.fullmatch(value)
        or CELLS.fullmatch(value)
        or is_unit(value)
        or (len(value) <= 3 and re.search("currency|country", slot.about))
    )
    plain = len(value) < 2000 and (value.isascii() or _PATH.fullmatch(value)) and not named
    if len(value) < 200 and re.search("[一-鿿]", value) and BLOCK_NUMBERS.search(fold(value)):
        return BlockAddress(slot, chat)
    if plain and (
        value in NEARBY or _CODED.fullmatch(value) or (exact and (" " not in value or last in (["id"], ["ids"])))
    ):
        return Identifier(slot, chat)
    longest = 2 * _LONGEST_NAME if "," in value or value[0].isdigit() else _LONGEST_NAME
    return FreeText(slot, chat) if len(value) > 200 or len(split(value)) > longest else Name(slot, chat)
