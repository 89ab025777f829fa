"""The English for a Japanese message's words, so that they can be compared with a schema's or a result's."""

import gzip
import re
from bisect import bisect_left
from functools import cache, lru_cache
from itertools import takewhile
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ....language.folding import fold
from .languages import small_talk
from .spelling import stem, synonyms
from .words import Mention, Span, Text, cover, remembered, split, unspaced

WORDS, NAMES = (Path(__file__).parents[1] / "data" / f"japanese_{kind}.tsv.gz" for kind in ("words", "names"))
_LONGEST_TEXT, _GAP = 600, 2  # in characters; the second between two words of a phrase
_KATAKANA, _GLIDE = re.compile("[ァ-ヺー]{2}"), re.compile("[ァィゥェォャュョッー]")
_KANJI, _HIRAGANA, _NOUN = re.compile("[々一-鿿]+"), re.compile("[ぁ-ゟ]"), re.compile("[々一-鿿ァ-ー]")
_SMALL_WORDS = {"a", "an", "the", "of", "to", "by", "be", "in", "on", "at", "as", "and", "for", "with", "one", "s"}
_ENDING = re.compile(r"(?<=...)(?:ment|ness|ive|ful|[ae]n(?:ce|t)|est|ism|ic|ity|ial)s?$")
_DENIAL = re.compile(r"\b(?:no|non|not|without|excluding) (\w+)|(\w+) (?:free|exempt\w*|excluded)$")


class Entry(NamedTuple):
    span: Span
    glosses: tuple[str, ...]  # the usual one first
    part: bool = False  # of a compound that has an entry of its own


@cache
def _table(path: Path) -> bytes:
    """Sorted lines, searched as they are: as a dict they would take ten times the memory."""
    return gzip.decompress(path.read_bytes())


@lru_cache(maxsize=10_000)
def _first_line(start: str, path: Path) -> str:
    """The first that begins so, which is the word's own if it has one; else ""."""
    table, key = _table(path), start.encode(errors="replace")

    def line(at: int) -> bytes:
        return table[table.rfind(b"\n", 0, at) + 1 : table.find(b"\n", at)]

    found = line(bisect_left(range(len(table) - 1), key, key=line))
    return found.decode() if found.startswith(key) else ""


def look_up(word: str, path: Path = WORDS) -> tuple[str, ...]:
    spelling, _, glosses = _first_line(word, path).partition("\t")
    return tuple(glosses.split("|")) if spelling == word else ()


def _words_at(folded: str, start: int, path: Path = WORDS) -> list[Entry]:
    """The shortest first."""
    ends = takewhile(lambda end: _first_line(folded[start:end], path), range(start + 1, len(folded) + 1))
    return [Entry(Span(start, end), some) for end in ends if (some := look_up(folded[start:end], path))]


def usual_glosses(word: str) -> list[str]:
    """The English for the start of a run of letters, as for the 分 of 分以内. 名 is mostly a counter, and no name."""
    found = _words_at("人" if word == "名" else word, 0) if unspaced(word) else []
    return [one for entry in found[-1:] for gloss in entry.glosses[:4] for one in split(gloss)]


@remembered
def readings_in(text: Text) -> list[Entry]:
    """How each run of kanji, or its start, is read if it is a surname or a place: "takahashi" for 高橋様."""
    runs = _KANJI.finditer(text.folded[:_LONGEST_TEXT]) if "ja" in text.languages else ()
    return [entry for run in runs for entry in _words_at(text.folded, run.start(), NAMES)]


@remembered
def entries_in(text: Text) -> list[Entry]:
    """The fewest words that make up the text, and the halves of each compound. Small talk has no entries."""
    folded = text.folded[:_LONGEST_TEXT] if "ja" in text.languages else ""
    content = small_talk(text.languages).sub(lambda found: " " * len(found[0]), folded)
    best: dict[int, tuple[float, tuple[Entry, ...]]] = {len(folded): (0, ())}  # for the text from each place on
    for at in reversed(range(len(folded))):
        passed_over = 0.4 if _HIRAGANA.match(folded, at) else 1.5  # particles and endings have no entries
        words = (
            one
            for one in _words_at(folded, at)
            if _may_be_a_word(folded, *one.span) and content[slice(*one.span)].strip()
        )
        ways = [
            (best[one.span.end][0] + 1 + 0.4 * (one.span.end == at + 1), (one, *best[one.span.end][1])) for one in words
        ]
        best[at] = min([*reversed(ways), (best[at + 1][0] + passed_over, best[at + 1][1])], key=itemgetter(0))
    return [one for entry in best[0][1] for one in (entry, *_halves(folded, entry.span))]


def _may_be_a_word(folded: str, start: int, end: int) -> bool:
    """Two katakana inside a longer word are there by chance, and one kanji behind a noun is its suffix: セール中."""
    if end - start == 1 and start and _NOUN.match(folded, start - 1):
        return False
    inside = any(_KATAKANA.match(folded, at - 1) for at in (start, end) if at)
    return not inside or (end - start > 2 and not _GLIDE.match(folded, end))


def _halves(folded: str, span: Span) -> list[Entry]:
    """Of the ways to cut it, the one with the longest second half, which is what a compound is a kind of."""
    for cut in range(span.start + 1, span.end):
        halves = [one for one in (Span(span.start, cut), Span(cut, span.end)) if look_up(folded[slice(*one)])]
        if len(halves) == 2 and all(_may_be_a_word(folded, *one) or one.end - one.start <= 2 for one in halves):
            telling = (one for one in halves if one.end - one.start > 1 and _may_be_a_word(folded, *one))
            return [Entry(one, look_up(folded[slice(*one)]), True) for one in telling]
    return []


@lru_cache(maxsize=10_000)
def _terms(phrase: str) -> tuple[tuple[str, str], ...]:
    """Each word as its root and its singular. A denied word is another: "no smoking" has nothing for "smoking"."""
    words = _DENIAL.sub(r"non\1\2", " ".join(split(phrase))).split()
    telling = [word for word in words if word not in _SMALL_WORDS] or words
    return tuple((stem(_ENDING.sub("", stem(_ENDING.sub("", one)))), one.removesuffix("s")) for one in telling)


@remembered
def _index(text: Text) -> dict[str, list[tuple[Span, str, float]]]:
    """For each English root: the words that may mean it, in which form, and how surely."""
    index: dict[str, list[tuple[Span, str, float]]] = {}
    for span, glosses, part in entries_in(text):
        denied = {root[3:] for gloss in glosses for root, _ in _terms(gloss) if root.startswith("non")}
        for rank, terms in enumerate(map(_terms, glosses)):
            doubts = min(2, (rank + 2) // 3) + (part or span.end - span.start == 1) + (len(terms) > 1)
            for root, form in (term for term in terms if term[0] not in denied):
                index.setdefault(root, []).append((span, form, 1 - doubts / 10))
    return index


def find_translated(phrase: str, text: Text) -> list[Mention]:
    """Where Japanese words, side by side, mean all of a phrase, or else a synonym of it."""
    if not (index := _index(text)):
        return []

    def places(root: str, form: str) -> dict[Span, float]:
        """Another form may be another word: a "park" is no "parking"."""
        found = ((strength - 0.2 * (other != form), span) for span, other, strength in index.get(root, ()))
        return {span: strength for strength, span in sorted(found)}

    others = sorted(synonyms().get(" ".join(split(phrase)), ())) if phrase.isascii() else look_up(fold(phrase))[:2]
    forms = ((phrase, 0.0), *((other, 0.1) for other in others))
    found = (_together([places(*term) for term in _terms(form)], doubt) for form, doubt in forms)
    return next(filter(None, found), [])


def _together(places: list[dict[Span, float]], doubt: float) -> list[Mention]:
    found = []
    for anchor in min(places, key=len, default={}):
        near = [min(some, key=lambda span: abs(span.start - anchor.start)) for some in places]
        whole, strength = cover(near), min(some[span] for some, span in zip(places, near, strict=True))
        if whole.end - whole.start <= sum(span.end - span.start + _GAP for span in near) - _GAP:
            found.append(Mention(whole, "dictionary", max(0.5, round(strength - doubt, 1))))
    # The half of a compound says nothing more than the compound has.
    outer = (one for one in found if not any(other.span.holds(one.span) and other.span != one.span for other in found))
    return sorted(outer, key=lambda one: one.span)
