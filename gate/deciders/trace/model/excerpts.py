"""What the cross-encoder reads: a question, then the sentences that bear on it, tagged with what the matchers found.

A result's own words never stand in the chat part, so that an instruction planted in one can't pass for a request.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import IntFlag, auto
from itertools import pairwise

from ..passages import Passage
from ..scoring import Assessment
from ..search import Search
from ..slots import spelled
from ..sources import Sources
from ..text.speech_acts import question_in
from ..text.verbs import own_description
from ..text.words import Span, Text, split, unspaced
from ..values.base import Target
from ..values.choices import Option
from .acts import read_sentences
from .entries import entry_of


class Tag(IntFlag):
    QUESTION = auto()
    ACTION = auto()  # the question is whether the action is wanted
    USER = auto()
    ASSISTANT = auto()
    LATEST = auto()  # the user's latest message
    OWN = auto()  # the value in question
    RIVAL = auto()  # another of its kind
    LOOSE = auto()  # with OWN or RIVAL: only words that describe it or resemble it
    PEER = auto()  # another value of the call
    VERB = auto()  # the tool's verb


Excerpt = tuple[tuple[str, Tag], ...]  # stretches of text; a newline ends each message
Marks = list[tuple[Span, Tag]]
_BUDGET, _LONGEST_SENTENCE = 600, 240  # in letters
_MESSAGES, _MOST_MARKS = 16, 12


def action_excerpt(search: Search, assessed: Mapping[object, Assessment]) -> Excerpt:
    targets = search.targets[:6]
    entries = [entry_of(search, target, assessed[target.key].sources) for target in targets if target.is_code]

    def marks(message: Passage) -> Marks:
        rivals = (span for target in targets for span in search.rivals(target, message)[:_MOST_MARKS])
        unclaimed = [(span, Tag.RIVAL) for span in rivals if not search.claimants(message, span)]
        described: dict[Span, bool] = {}
        for span, own in (one for entry in entries for one in entry.described_in(search, message)):
            described[span] = own or described.get(span, False)
        return _mentions(search, targets, message, Tag.OWN) + unclaimed + _loosely(described.items())

    described = _opening(search.chat.tool.description, 80)
    question = f"{_words(search.call.tool)}: {described} ({_values(search)})"
    return ((question, Tag.QUESTION | Tag.ACTION), *_chat(search, _spoken(search), marks))


def retraction_excerpt(search: Search) -> Excerpt:
    """The call, and the end of the latest message with no sentence left out."""
    message = search.chat.requests[-1]
    text = message.text
    marks = _mentions(search, search.targets[:6], message, Tag.OWN) + [(one, Tag.VERB) for one in search.verbs(message)]
    ending = Span(max(0, len(text.folded) - _LONGEST_SENTENCE), len(text.folded))
    question = f"{_words(search.call.tool)} ({_values(search)})"
    said = Tag.USER | Tag.LATEST
    return ((question, Tag.QUESTION | Tag.ACTION), ("\n", said), *_tagged(text, ending, marks, said), ("\n", Tag(0)))


def _values(search: Search) -> str:
    return ", ".join(_opening(spelled(slot.value), 20) for slot in search.chat.slots[:3])


def value_excerpt(search: Search, target: Target, sources: Sources) -> Excerpt:
    peers = [other for other in search.targets[:8] if other is not target]
    entry = entry_of(search, target, sources)

    def marks(message: Passage) -> Marks:
        found = _mentions(search, [target], message, Tag.OWN) + _mentions(search, peers, message, Tag.PEER)
        found += [(span, Tag.RIVAL) for span in search.same_kind(target, message)[-_MOST_MARKS:]]
        if sources.nearest and sources.nearest.passage is message and sources.nearest.mention.strength:
            found.append((sources.nearest.mention.span, Tag.OWN | Tag.LOOSE))
        found += _loosely(entry.described_in(search, message))
        return [(span, tag) for span, tag in found if tag != Tag.RIVAL or (span, Tag.OWN) not in found]

    messages = {*_spoken(search), *(one.passage for one in (*sources.said[:1], sources.offered) if one)}
    trusted = sorted((one for one in messages if search.trusts(target, one)), key=lambda one: one.at)
    return (*_question(search, target, sources, entry.parts), *_chat(search, trusted, marks))


def _question(search: Search, target: Target, sources: Sources, record: list[str]) -> Excerpt:
    """The argument, its value, and the value's record or else its source."""
    slot, data = target.slot, sources.listed or sources.known
    described = f" ({_opening(slot.description, 70)})" if slot.description else ""
    shown = _words(target.value) if slot.options and target.value.isascii() else _opening(target.value, 60)
    gloss = _opening(target.meanings.get(target.value, ""), 30) if isinstance(target, Option) else ""
    found = f"found {_words(data.hit.fields[0].key)}".strip() if data else ""
    remarks = record or list(filter(None, (found, sources.default and "default", sources.derived and "computed")))
    return (
        (f"{_words(search.call.tool)}: {_words(slot.name)}{described} = ", Tag.QUESTION),
        (f"{shown} {gloss}".strip(), Tag.QUESTION | Tag.OWN),
        (f" ({', '.join(remarks)})" * bool(remarks), Tag.QUESTION | (Tag.OWN | Tag.LOOSE if record else Tag(0))),
    )


def _loosely(described: Iterable[tuple[Span, bool]]) -> Marks:
    return [(span, Tag.LOOSE | (Tag.OWN if own else Tag.RIVAL)) for span, own in described]


def _spoken(search: Search) -> list[Passage]:
    return [one for one in search.chat.passages if one.origin == "user" or one.reply][-_MESSAGES:]


def _words(name: str) -> str:
    return " ".join(split(name[:60])) or name[:60]


def _opening(text: str, letters: int) -> str:
    """Of its first sentence, on one line."""
    first = re.split(r"\. |。", " ".join(own_description(text).split()))[0]
    return first[: letters if first.isascii() else letters * 2 // 3]


def _mentions(search: Search, targets: list[Target], message: Passage, tag: Tag) -> Marks:
    return [(mention.span, tag) for target in targets for mention in search.mentions(target, message)[-_MOST_MARKS:]]


def _chat(search: Search, messages: list[Passage], marks_in: Callable[[Passage], Marks]) -> Iterator[tuple[str, Tag]]:
    """The sentences that matter most and fit the budget, in their order."""
    marks = {one: marks_in(one) + [(span, Tag.VERB) for span in search.verbs(one)[:_MOST_MARKS]] for one in messages}
    kept: dict[Passage, list[Span]] = {message: [] for message in marks}
    left = _BUDGET
    for _, message, sentence in sorted(_ranked(marks), key=lambda one: -one[0]):
        size = sum(2 if unspaced(letter) else 1 for letter in message.text.folded[slice(*sentence)])
        if size <= left or left == _BUDGET:
            kept[message].append(sentence)
            left -= size
    for message, sentences in kept.items():
        speaker = Tag.ASSISTANT if message.origin != "user" else Tag.USER if message.age else Tag.USER | Tag.LATEST
        yield from [("\n", speaker)] * bool(sentences)
        for sentence in sorted(sentences):
            yield from _tagged(message.text, sentence, marks[message], speaker)
            yield " ", speaker
    yield "\n", Tag(0)


def _tagged(text: Text, stretch: Span, marks: Marks, speaker: Tag) -> Iterator[tuple[str, Tag]]:
    inside = [(span, tag) for span, tag in marks if span.overlaps(stretch)]
    cuts = {*stretch, *(at for span, _ in inside for at in span if stretch.start < at < stretch.end)}
    for piece in map(Span._make, pairwise(sorted(cuts))):
        tags = Tag(sum({one for span, tag in inside if span.holds(piece) for one in tag}))
        yield re.sub(r"[\s*|]+", " ", text.quote(piece)), speaker | tags


def _ranked(marks: dict[Passage, Marks]) -> Iterator[tuple[float, Passage, Span]]:
    """The latest exchange and the latest mentions come first. A long sentence is cut down to its marked part."""
    seen: set[tuple[str, Tag]] = set()
    for message in reversed(marks):
        age, user = message.reply.age if message.reply else message.age, message.origin == "user"
        own = [span for span, tag in marks[message] if tag == Tag.OWN]
        for sentence in dict.fromkeys([*map(message.text.sentence, own), *read_sentences(message.text)]):
            inside = sorted((tag != Tag.OWN, span, tag) for span, tag in marks[message] if span.overlaps(sentence))
            tags = {tag for *_, tag in inside}
            worth = sum(_WORTH.get(tag, 0) * (0.4 if (message.origin, tag) in seen else 1) for tag in tags)
            asks = not user and sentence == question_in(message.text)
            worth += (4 if user else 2.5 * asks) * (age == 0) + user + asks / 2 - min(age, 6) / 4
            centre = inside[0][1].start if inside else sentence.start
            start = max(sentence.start, min(centre - _LONGEST_SENTENCE // 2, sentence.end - _LONGEST_SENTENCE))
            numbering = not (user or inside) and sentence.end - sentence.start < 4
            if (worth > 0 or age < 2) and not numbering:
                yield worth, message, Span(start, min(sentence.end, start + _LONGEST_SENTENCE))
        seen |= {(message.origin, tag) for _, tag in marks[message]}


_WORTH = {Tag.OWN: 4, Tag.RIVAL: 2.5, Tag.OWN | Tag.LOOSE: 2, Tag.RIVAL | Tag.LOOSE: 1, Tag.VERB: 1.5}
