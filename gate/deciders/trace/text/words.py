"""A message prepared for matching, and a place in it where a value is mentioned."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import accumulate
from threading import Lock
from typing import Any, Literal, NamedTuple, TypeVar

from cachetools import LRUCache, cached

from ....language.folding import LETTER, UNSPACED, fold
from .languages import Languages, common, cue, small_talk

T = TypeVar("T")
How = Literal[
    "exact", "value", "alias", "spelling", "sound", "implied",  # found, in one form or another
    "partial", "overlap", "translation", "paraphrase", "name", "option", "flag", "figure", "dictionary",  # to a degree
    "learned", "code", "default", "open", "setting",
]  # fmt: skip
BY_MEANING: tuple[How, ...] = ("translation", "paraphrase", "name", "option", "flag", "figure")  # the encoder's
# The strength from which a match of degree counts as a mention. The model is told how far above or below it lies.
_ENOUGH: dict[How, float] = {
    "partial": 0.74, "overlap": 0.6, "translation": 0.69, "paraphrase": 0.55, "name": 0.77, "option": 0.52,
    "flag": 0.62, "figure": 0.82,
}  # fmt: skip

_WORD = re.compile(
    rf"(?:{LETTER}|\d)+|[\u30a1-\u30fa\u30fc]+|[\u3041-\u309f]+|[\u3005\u3400-\u9fff]+|[\uac00-\ud7af]+|[{UNSPACED}](?<!・)"
    r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]*"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_CLAUSE_END = re.compile(r"[;!?\n。、،؟।—…]|[,:](?!\d)|(?<!\d)[,:]|(?<=\w\w\w)\.(?=\s|$)| - ")
# A clause that turns to something new counts as a sentence: "Cancel this one but keep that one".
_TURN = r",? (?=but (?:don't|do not|never|keep|leave|please|can|could|i)\b)|, (?=(?:but|so|just|please) \w)"
_TURN += r"|, (?=(?:and )?(?:keep|leave|delete|remove|cancel|don't|do not) \w)"
_TURN += "|ので(?![すし])、?|けど、?|ですが、|して、(?=[^、。]{1,20}は)"
_SENTENCE = re.compile(rf"[^\s.!?。؟].*?(?:[!?。؟\n]+|\.+(?=\s|$)(?<!\b[a-z]\.)(?<!\b[dms][rt]\.)|{_TURN}|$)", re.S)
_QUOTED = re.compile(r"(?:(?<!\w)['\"“`]|「)([^'\"”`」]{2,200})(?:['\"”`](?!\w)|」)")
_PROPER = re.compile(r"(?<![A-Za-z])[a-z]?[A-Z][A-Za-z]+(?![A-Za-z'])|[ァ-ヺー]{2,}|[々一-鿿]{1,4}(?=さん|様)")
_CACHED_CHARACTERS = 500_000
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Span(NamedTuple):
    start: int
    end: int

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


class Word(NamedTuple):
    text: str
    span: Span


@dataclass(frozen=True)
class Mention:
    span: Span
    how: How
    strength: float = 1.0

    @property
    def margin(self) -> float:
        return self.strength - _ENOUGH.get(self.how, 0.5)


class Text:
    """Every span is a position in `folded`. What is worked out about a text stays with it."""

    def __init__(self, raw: str, languages: Languages) -> None:
        self.raw = unicodedata.normalize("NFKC", raw)
        self.folded = fold(self.raw)
        self.languages = languages
        self.memo: dict[object, Any] = {}

    @cached_property
    def words(self) -> list[Word]:
        return [Word(found[0], Span(*found.span())) for found in _WORD.finditer(self.folded)]

    @cached_property
    def content(self) -> list[Word]:
        """The words, or in unspaced scripts the stretches, that are left without the small talk."""
        rest = small_talk(self.languages).sub(lambda found: " " * len(found[0]), self.folded)
        left = (Word(found[0], Span(*found.span())) for found in _WORD.finditer(rest))
        return [word for word in left if not (len(word.text) <= 2 and "\u3041" <= word.text[0] <= "\u309f")]

    @cached_property
    def foreign(self) -> bool:
        """Whether there is reason to think that this isn't plain English."""
        return self.languages[0] != "en" or any(not word.text.isascii() for word in self.words)

    @cached_property
    def has_negation(self) -> bool:
        return bool(cue("not not_after", self.languages).search(self.folded))

    @cached_property
    def sentences(self) -> list[Span]:
        return [Span(*found.span()) for found in _SENTENCE.finditer(self.folded)] or [Span(0, len(self.folded))]

    def sentence(self, span: Span) -> Span:
        return self.sentences[max(0, bisect_right(self.sentences, span.start, key=lambda one: one.start) - 1)]

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(len(fold(letter)) for letter in self.raw)]

    @cached_property
    def _breaks(self) -> list[int]:
        return [-1, *(found.start() for found in _CLAUSE_END.finditer(self.folded)), len(self.folded)]

    def quote(self, span: Span) -> str:
        """The span as it was written."""
        if len(self.raw) == len(self.folded):
            return self.raw[span.start : span.end]
        return self.raw[bisect_right(self._offsets, span.start) - 1 : bisect_right(self._offsets, span.end) - 1]

    def clause(self, span: Span) -> Span:
        breaks = self._breaks
        return Span(breaks[bisect_left(breaks, span.start) - 1] + 1, breaks[bisect_left(breaks, span.end)])

    def clauses(self) -> list[Span]:
        spans = (Span(start + 1, end) for start, end in zip(self._breaks, self._breaks[1:], strict=False))
        return [span for span in spans if _WORD.search(self.folded, *span)]

    def before(self, span: Span, count: int = 1) -> list[Word]:
        at = bisect_right(self.words, span.start, key=lambda word: word.span.end)
        return self.words[max(0, at - count) : at]

    def after(self, span: Span, count: int = 1) -> list[Word]:
        at = bisect_left(self.words, span.end, key=lambda word: word.span.start)
        return self.words[at : at + count]

    def around(self, span: Span, count: int) -> list[str]:
        return [word.text for word in self.before(span, count) + self.after(span, count)]

    def is_common(self, word: str) -> bool:
        return word in common(self.languages)

    def lower_case(self, span: Span) -> bool:
        return self.quote(span)[:1].islower()


@cached(LRUCache(_CACHED_CHARACTERS, getsizeof=lambda text: len(text.raw) + 40), lock=Lock())
def read(raw: str, languages: Languages = ("en",)) -> Text:
    return Text(raw, languages)


def remembered(analyse: Callable[[Text], T]) -> Callable[[Text], T]:
    """Run an analysis once for each text."""

    @wraps(analyse)
    def once(text: Text) -> T:
        if analyse not in text.memo:
            text.memo[analyse] = analyse(text)
        result: T = text.memo[analyse]
        return result

    return once


def quotations_in(text: Text) -> list[Span]:
    return [Span(*found.span(1)) for found in _QUOTED.finditer(text.folded)]


def proper_names(text: Text) -> list[Span]:
    """What a capital, katakana or a title marks as a name."""
    found = (Span(*one.span()) for one in _PROPER.finditer(text.raw if len(text.raw) == len(text.folded) else ""))
    return [span for span in found if not text.is_common(text.folded[span.start : span.end])]


def unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))


def split(value: str) -> list[str]:
    """The folded words of a value or a name from a schema: "maxPrice" and "max_price" are both two."""
    return _WORD.findall(fold(_CAMEL.sub(" ", value)))


def cover(spans: list[Span]) -> Span:
    return Span(min(span.start for span in spans), max(span.end for span in spans))


def occurrences(wanted: str, text: Text) -> list[Span]:
    """Where folded `wanted` stands as whole words."""
    spans, folded = [], text.folded
    at = folded.find(wanted) if wanted else -1
    while at >= 0:
        end = at + len(wanted)
        if not _glued(folded[at - 1 : at], wanted[0]) and not _glued(wanted[-1], folded[end : end + 1]):
            spans.append(Span(at, end))
        at = folded.find(wanted, end)
    return spans


def _glued(left: str, right: str) -> bool:
    # Katakana words have ends, although nothing marks them: パリ is not in パリッと.
    pair = left + right
    return len(pair) == 2 and bool(_WORD.fullmatch(pair)) and (not unspaced(left) or "\u30a1" <= left <= "\u30fc")
