"""Ranking the records of a list by their figures, and which of them "the cheapest" or "the most recent" means."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from .aims import SPARED, aim_at
from .passages import Passage
from .records import Group, Record
from .search import Search
from .text.negation import negated
from .text.words import Span, Text, split
from .values.choices import find_words

_MOST = "(?:一番|いちばん|最も|もっとも)"
_OF_TWO = "い(?:方|ほう)"
_SUPERLATIVE = re.compile(
    r"(?<!second )(?<!next )(?<!at )(?<!at the )(?<!no )(?:"
    rf"(?P<cheap>cheape(?:st|r)|le(?:ast|ss) expensive|lowest.priced?|最安|{_MOST}安|安{_OF_TWO})"
    rf"|(?P<dear>mo(?:st|re) expensive|pricie(?:st|r)|highest.priced?|{_MOST}高額)"
    rf"|(?P<early>olde(?:st|r)|earliest|soonest|{_MOST}[古早]|[古早]{_OF_TWO})"
    rf"|(?P<late>mo(?:st|re) recent|newe(?:st|r)|latest|(?<=my )last(?! name| four| \d| digit)"
    rf"|最新|直近|{_MOST}(?:新し|遅)|(?:新し|遅){_OF_TWO})"
    r"|(?P<low>\b(?:(?:small|few|low|short|near|clos|fast|quick|light)e(?:st|r)|least|worst)\b"
    rf"|最[小短低]|{_MOST}[小少低短近軽]|(?:小さ|少な|[低短近軽]){_OF_TWO})"
    r"|(?P<high>\b(?:(?:larg|bigg|high|heavi)e(?:st|r)|longest|(?<=the )(?:most|best)|best.rated|top.rated)\b"
    rf"|最[大長高多]|{_MOST}[大多高長重]|(?:大き|[多高長重]){_OF_TWO})"
    r"|(?P<middle>middle one|in the middle|真ん中))(?!\w* than)"
)
_PRICE_KEY = re.compile("(?i)price|cost|fare|amount|total|価格|料金|金額|値段")
_FIGURE = r"(-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?\d{1,7}(?:\.\d+)?)"
_MONEY = re.compile(rf"[$€£¥] ?{_FIGURE}|{_FIGURE} ?(?:円|€|dollars|euros|pounds|yen|USD|EUR|JPY)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?|\b\d\d:\d\d")


class Column(NamedTuple):
    key: str
    of_moments: bool


@lru_cache(maxsize=16)
def columns(records: tuple[Record, ...]) -> dict[Column, dict[Record, list[float]]]:
    """The figures by which these records differ. A price or a time counts inside a line of text too."""
    found: dict[Column, dict[Record, list[float]]] = {}
    for record in records:
        for key, text in (field for field in record.fields if split(field[0])[-1:] not in (["id"], ["number"])):
            prices = [a or b for a, b in _MONEY.findall(text[:400])]
            if moment := _MOMENT.search(text):
                found.setdefault(Column(key, True), {}).setdefault(record, [*map(float, re.findall(r"\d+", moment[0]))])
            if len(prices) == 1 or re.fullmatch(_FIGURE, text):
                column = Column("price" if prices and not _PRICE_KEY.search(key) else key, False)
                found.setdefault(column, {}).setdefault(record, [float((prices or [text])[0].replace(",", ""))])
    return {column: some for column, some in found.items() if min(some.values()) != max(some.values())}


def compared(search: Search, message: Passage, group: Group, among: Sequence[Record]) -> set[int]:
    """Their places. There are none unless the message has one superlative, and each record a figure to go by."""
    text = message.text
    found = list(_SUPERLATIVE.finditer(text.folded[:1000]))
    if len(found) != 1 or negated(text, Span(*found[0].span())):
        return set()
    places = _extremes(among, found[0].lastgroup or "", text)
    spared = places and aim_at(search, message, found[0].start()) == SPARED  # "all but the newest"
    return set(range(group.size)) - places if spared else places


def _extremes(records: Sequence[Record], way: str, text: Text) -> set[int]:
    if way == "middle":
        return {sorted(one.position for one in records)[len(records) // 2]} if len(records) % 2 else set()
    least = len(records) - records[0].group.lines  # a text may have a heading among its lines
    whole = {column: some for column, some in columns(tuple(records)).items() if len(some) >= least}
    fitting = [column for column in whole if column.of_moments == (way in ("early", "late"))]
    prices = [column for column in fitting if _PRICE_KEY.search(column.key)]
    named = [column for column in fitting if find_words(split(column.key), text)]
    if way in ("cheap", "dear"):
        chosen = prices or named or fitting
    elif way in ("early", "late"):
        chosen = (named or fitting)[:1]
    else:
        chosen = named or [column for column in fitting if column not in prices] or prices
    best = min if way in ("cheap", "early", "low") else max
    ranked = [whole[column] for column in chosen if len(chosen) <= 2]  # either of two may be meant
    return {one.position for figures in ranked for one in figures if figures[one] == best(figures.values())}
