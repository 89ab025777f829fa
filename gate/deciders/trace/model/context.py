"""Readings of the words around a mention, which several groups of features share."""

import re
from itertools import pairwise

from ..parse.dates import date_spans, dates_in
from ..passages import Passage
from ..search import Search
from ..text.speech_acts import asks, spans_of
from ..text.words import Span, Text, Word
from ..values.base import Target
from ..values.choices import find_words
from ..values.moments import Date
from ..values.names import Name
from ..values.quantities import unit_after
from .acts import side_grams

RECENT, MOST_RIVALS = 4, 3
_PIECE_END = re.compile(r"[,.;] |[、。\n]| (?:and|or) ")


def recency(passage: Passage) -> float:
    return 1 / (1 + passage.age)


def length_of(text: Text, sentence: Span) -> int:
    """In words, up to six. "Never mind" takes everything back, and "Never mind the survey" doesn't."""
    return sum(sentence.holds(word.span) for word in text.after(Span(sentence.start, sentence.start), 6))


def side_agreement(search: Search, target: Target, passage: Passage, span: Span) -> float:
    """From 1, where the words around a mention point the argument's way, to -1."""
    if not target.slot.side or not (isinstance(target, Name) or opposites(search, target)):
        return 0.0
    asked = passage.answers.text if passage.answers else None
    start, end = search.model.sides.predict(side_grams(passage.text, span, asked)).tolist()
    turned = isinstance(target, Name) and (passage.at, span.start) < search.once("turn", lambda: _turn(search))
    return float((end - start) * target.slot.side * (-1 if turned else 1))


def _turn(search: Search) -> tuple[int, int]:
    """Where the user says that the call's one date is that of the way back. Places named before then change sides."""
    dates = [one for one in search.targets[:20] if isinstance(one, Date)]
    one_way = len(dates) == 1 and "return" not in dates[0].slot.name_words
    for request in reversed(search.chat.requests[-RECENT:]) if one_way else ():
        text = request.text
        for own in (mention.span for mention in search.mentions(dates[0], request)):
            start = max([text.sentence(own).start, *(day.end for day in date_spans(text) if day.end <= own.start)])
            cues = (cue for cue in spans_of("homeward", text) if start <= cue.start < own.start)
            if cue := next(cues, None):
                return request.at, cue.start
    return -1, 0


def opposites(search: Search, target: Target) -> list[Target]:
    return [one for one in search.targets[:20] if one.slot.side == -target.slot.side and type(one) is type(target)]


def asks_for(search: Search, target: Target, offer: Passage | None) -> int:
    """1 if the assistant's message asks for this argument by one of its words, -1 if it asks something else."""

    def work() -> int:
        assert offer
        words = [word.text for word in offer.text.content[-40:]]
        keys = [
            word
            for word in target.slot.keywords
            if word not in search.chat.tool_words or word in target.slot.name_words
        ]
        return 1 if find_words(keys, Text(" ".join(words), offer.text.languages)) else -asks(offer.text)

    return search.once(("asks for", target.slot.name, offer), work, lasting=True) if offer else 0


def names_in(search: Search, passage: Passage) -> list[Word]:
    """The words that look like names, and that the call doesn't account for."""

    def is_name(word: Word) -> bool:
        text = passage.text
        inner = word.span.start != text.sentence(word.span).start and text.languages[0] != "de"
        dated = any(day.span.holds(word.span) for day in dates_in(text))
        return (inner and not dated and text.quote(word.span)[:1].isupper()) or "\u30a1" <= word.text[0] <= "\u30fc"

    return search.once(("names", passage), lambda: list(filter(is_name, search.rest(passage))))


def unexplained_names(search: Search, passage: Passage) -> int:
    return min(3, len(names_in(search, passage)))


def same_unit(old: Text, span: Span, new: Text, rival: Span) -> int:
    """1 if the same word follows both, -1 if different ones do."""
    one, other = unit_after(old, span), unit_after(new, rival)
    return 0 if not (one and other) else 1 if one == other else -1


def paired_with_rival(search: Search, target: Target, passage: Passage, rivals: list[Span]) -> bool:
    """In "50 to Ann and 20 to Bob", the call's other value stands with a rival, and apart from this one."""
    if not rivals or target.slot.listed:
        return False
    cuts = [0, *(found.end() for found in _PIECE_END.finditer(passage.text.folded[:1000])), len(passage.text.folded)]
    pieces = [(Span(*pair), {name for name, _ in search.claimants(passage, Span(*pair))}) for pair in pairwise(cuts)]
    beside_own = {name for _, names in pieces if target.slot.name in names for name in names}
    return any(names - beside_own for piece, names in pieces if any(map(piece.holds, rivals[:MOST_RIVALS])))
