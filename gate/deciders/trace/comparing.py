"""Which records of a list "the cheapest" or "the most recent" means."""

import re

from .aims import SPARED, aim_at
from .passages import Passage
from .records import Group, Record
from .search import Search
from .text.negation import negated
from .text.words import Span

_MOST = "(?:一番|いちばん|最も)"
_SUPERLATIVE = re.compile(
    rf"(?<!second )(?<!next )(?:(?P<cheap>cheapest|least expensive|lowest.priced?|最安|{_MOST}安)"
    rf"|(?P<dear>most expensive|priciest|highest.priced?|{_MOST}高[い額])"
    rf"|(?P<early>oldest|earliest|soonest|{_MOST}[古早])"
    rf"|(?P<late>most recent|newest|(?<!at the )latest|最新|{_MOST}(?:新し|遅))"
    r"|(?P<middle>middle one|in the middle|真ん中))"
)
_PRICE_KEY = re.compile("(?i)price|cost|fare|amount|total|価格|料金|金額|値段")
_FIGURE = r"(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)"
_MONEY = re.compile(rf"[$€£¥] ?{_FIGURE}|{_FIGURE} ?(?:円|€|dollars|euros|pounds|yen|USD|EUR|JPY)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?|\b\d\d:\d\d")
_MOST_WORDS = 8  # a longer message is likely to add conditions


def compared(search: Search, message: Passage, group: Group) -> set[int]:
    """Their places. There are none unless the message has one superlative, and each record a figure to go by."""
    text = message.text
    found = list(_SUPERLATIVE.finditer(text.folded)) if len(text.content) <= _MOST_WORDS else []
    if len(found) != 1 or len(group.records) < group.size or negated(text, Span(*found[0].span())):
        return set()
    places = _extremes(group, found[0].lastgroup or "")
    spared = places and aim_at(search, message, found[0].start()) == SPARED  # "all but the newest"
    return set(range(group.size)) - places if spared else places


def _extremes(group: Group, way: str) -> set[int]:
    if way == "middle":
        return {group.size // 2} if group.size % 2 else set()
    measure = _price if way in ("cheap", "dear") else _moment
    figures = {record.position: figure for record in group.records if (figure := measure(record))}
    # A text may have a heading among its lines.
    if len(figures) < max(2, group.size - group.lines):
        return set()
    best = (min if way in ("cheap", "early") else max)(figures.values())
    return {position for position, figure in figures.items() if figure == best}


def _price(record: Record) -> list[float]:
    """Empty where there are several, as for the classes of a flight."""
    figures = [text for key, text in record.fields if _PRICE_KEY.search(key) and re.fullmatch(_FIGURE, text)]
    figures = figures or [a or b for _, text in record.fields for a, b in _MONEY.findall(text)]
    return [float(figure.replace(",", "")) for figure in figures if len(figures) == 1]


def _moment(record: Record) -> list[float]:
    first = next((found[0] for _, text in record.fields if (found := _MOMENT.search(text))), "")
    return [float(part) for part in re.findall(r"\d+", first)]
