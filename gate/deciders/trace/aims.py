"""Which parts of a message the tool is aimed at, spares or goes against: "cancel the lamp but keep the kettle"."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .passages import Passage
from .search import Search
from .text.languages import english
from .text.negation import negated
from .text.opposites import Taken, is_an_order, sides_of, taken
from .text.speech_acts import has, spans_of
from .text.verbs import tool_verb, verbs_in
from .text.words import Span, Text, split, unspaced

AIMED, OTHERWISE, SPARED = 1.0, -0.5, -1.0  # OTHERWISE is for a part that has only another verb
_LONGEST = 1000
_JOINT = re.compile(r"(?<= )(?=(?:and|but|then) )")


class Part(NamedTuple):
    span: Span
    aim: float


def parts_of(search: Search, message: Passage) -> list[Part]:
    """Only those of a message's opening that show an aim."""
    return search.once(("parts", message), lambda: _parts(message.text, search.verbs(message)), lasting=True)


def aim_at(search: Search, message: Passage, position: int) -> float:
    return next((aim for span, aim in parts_of(search, message) if span.start <= position < span.end), 0.0)


def sides_taken(search: Search) -> Taken:
    """Where the latest message has a word for what the tool does, or for the opposite."""
    text = search.chat.requests[-1].text
    return search.once("sides taken", lambda: taken(sides_of(search.call.tool), text), lasting=True)


def asks_for_the_opposite(search: Search) -> bool:
    """Whether the latest message orders what the tool undoes, for the call's own values, and that is yet to be done."""
    chat, sides, request = search.chat, sides_of(search.call.tool), search.chat.requests[-1]
    if tool_verb(chat.tool) == "create" and any(slot.role == "composed" for slot in chat.slots):
        return False  # add_comment serves "remove him, and leave a note"
    text, claims = request.text, search.claims(request)
    found = [(span, own) for span, own in sides_taken(search) if span.start not in claims]
    orders = [span for span, own in found if not own and is_an_order(text, span)]
    both = any(own for _, own in found) or has("not back", text)  # "add Ann instead of Tom", "off and back on"
    if not orders or both or search.acts(request).change > 0.5:
        return False
    done = {word for one in chat.results[-8:] if one.call and not one.age for word in split(one.call.tool)}
    either_way = any(isinstance(slot.value, bool) or slot.named("reversing") for slot in chat.slots[:20])
    own_verb = any(not any(map(verb.overlaps, orders)) for verb in search.verbs(request))
    if either_way or own_verb or done.intersection(sides[1]):
        return False
    pieces = [piece for _, some in _pieces(text) for piece in some if any(piece.holds(w.span) for w in text.content)]
    if not claims:  # its object is then in a result, or there is none
        objects = (word for word in search.rest(request) if not any(map(word.span.overlaps, orders)))
        return len(pieces) <= 1 and (bool(done) or not any(objects))
    about = {piece: any(map(piece.overlaps, orders)) for piece in pieces if search.claimants(request, piece)}
    wishes = (search.acts_of_part(request, piece).request for piece, ordered in about.items() if not ordered)
    return any(about.values()) and max(wishes, default=0) < 0.5


def _pieces(text: Text) -> Iterator[tuple[Span, list[Span]]]:
    """Each sentence of the opening, cut at its clauses, joints and exceptions."""
    cuts = {clause.start for clause in text.clauses()} | {found.start() for found in _JOINT.finditer(text.folded)}
    cuts |= {span.end if unspaced(text.folded[span.start]) else span.start for span in spans_of("except", text)}
    for sentence in (one for one in text.sentences if one.start < _LONGEST):
        edges = [sentence.start, *sorted(cut for cut in cuts if sentence.start < cut < sentence.end)[:20], sentence.end]
        yield sentence, [Span(*pair) for pair in pairwise(edges)]


def _parts(text: Text, own: list[Span]) -> list[Part]:
    parts, verb_last = list[Part](), text.languages[0] == "ja"
    for sentence, pieces in _pieces(text):
        aim = 0.0
        # In "except the lamp and the kettle", a part without a verb goes with the one that governs it.
        for piece in reversed(pieces) if verb_last else pieces:
            aim = _aim(text, piece, sentence, own) or aim
            parts += [Part(piece, aim)] if aim else []
    return parts


def _aim(text: Text, piece: Span, sentence: Span, own: list[Span]) -> float:
    if verbs := [verb for verb in own if piece.holds(verb)]:
        return SPARED if all(negated(text, verb) for verb in verbs) else AIMED
    all_but = text.folded.startswith("but ", piece.start) and has("every", text, Span(sentence.start, piece.start))
    if all_but or has("except keep", text, piece):
        return SPARED
    others = (verb for verb in verbs_in(text) if piece.holds(verb) and _is_no_noun(text, verb, piece))
    return OTHERWISE if own and any(others) else 0.0


def _is_no_noun(text: Text, verb: Span, piece: Span) -> bool:
    """As in "and return it", but not in "for the return"."""
    leads = text.folded[piece.start : verb.start] in ("and ", "but ", "then ")
    return leads or text.folded[verb.start : verb.end] not in english("nouns")
