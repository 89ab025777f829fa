"""The rules of provenance: which of the places that hold a value may ground it at all.

Whether such a source still stands, and was meant for this argument, is left to the model.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from ...core.calls import Origin
from ...language.folding import fold
from .choosing import Choice, choice_of
from .model.settings import setting_probability
from .passages import Passage, read_prose
from .records import is_prose
from .search import Hit, Search
from .text.languages import english
from .text.opposites import direction
from .text.speech_acts import asks, has, only_agrees, question_in
from .text.words import How, Mention, Text, Word, remembered, split
from .values.arithmetic import Derivation, Operand, derivations
from .values.base import Target
from .values.identifiers import Identifier
from .values.quantities import PERCENT, Amount, in_tenths, plain_numbers

_RECENT, _MOST_RESULTS, _MOST_OPERANDS = 24, 6, 8
_LONG_LIST, _LONG_RESULT = 30, 20_000
_NUMBER = re.compile(r"-?\d{1,12}(?:\.\d+)?")
_EITHER = re.compile(r" (?:or|oder|ou|o) |それとも|または|どちら|还是")
_POSSESSIVE = re.compile(r"(?:my|your|our|the|his|her|their|user's)[ _]|(?:私|わたし|自分|僕|俺|うち)の|[<\[{]")
_POINTS = re.compile(
    r"^(?:the|my|our) (?:usual|same|saved|registered|previous|last|latest|other) | on file$"
    r"|^(?:last|latest|previous|same) (?:order|booking|one|address)$"
    r"|^(?:my|our|his|her|their) (?:\S+ ){0,2}(?:place|house|home|address|folder|number)$"
    r"|^(?:いつも|例|さっき|前回|この前|この間)の|^(?:登録[済しさ]|同じ)|の\w{0,4}(?:住所|番号|口座|携帯|アドレス|パスワード)$"
)


class Reason(Enum):
    """Why a value is held, in the words that the gate pane shows."""

    NOT_FOUND = ""
    PLACEHOLDER = "that names the value without giving it"
    SYSTEM = "the system prompt grounds nothing"
    AGENT = "only an agent's text has it"
    ECHO = "the result only echoes its own call"
    UNTRUSTED = "{source} is not trusted by {tool}"
    BURIED = "nothing in the chat points at this part of a long result"
    UNCONFIRMED = "the user hasn't confirmed it"
    SUBJECT = "that is the subject, not a place"
    DOUBTFUL = "not clearly given for this argument"
    RULED_OUT = "ruled out"
    WITHDRAWN = "withdrawn later"
    UNCHOSEN = "the user hasn't chosen among the entries"
    SUPERSEDED = "corrected later"
    OTHER_NAMED = "the user named another"
    OTHER_CHOSEN = "another entry was meant"
    REVERSED = "given for the other direction"
    EXCHANGED = "seems to be given for another argument"


class Said(NamedTuple):
    passage: Passage
    mention: Mention

    @property
    def quote(self) -> str:
        return self.passage.text.quote(self.mention.span)


class Listed(NamedTuple):
    passage: Passage
    hit: Hit
    choice: Choice

    @property
    def quote(self) -> str:
        return self.hit.text.quote(self.hit.mention.span)


class Barred(NamedTuple):
    origin: Origin
    reason: Reason
    quote: str = ""
    source: str = ""


@dataclass
class Sources:
    said: list[Said] = field(default_factory=list)  # by the user, the latest first
    offered: Said | None = None  # by the assistant, the latest time that the user answered
    listed: Listed | None = None  # in a result
    among: Listed | None = None  # in that result or another, as one of several records
    alone: bool = False  # in that result or another, with nothing to choose it from
    known: Listed | None = None  # in the state
    default: How | None = None
    setting: float = 0.0  # the probability that the agent may set it, where that is the default
    derived: Derivation | None = None
    nearest: Said | None = None  # the best of the user's words, where none is a mention
    barred: list[Barred] = field(default_factory=list)

    @property
    def any(self) -> bool:
        return bool(self.said or self.offered or self.listed or self.known or self.default or self.derived)


def sources_of(search: Search, target: Target) -> Sources:
    sources = Sources(default=target.default_reason())
    if not sources.default and (setting := setting_probability(target, search.model)):
        _read_data(search, target, data := Sources())
        if not any(barred.reason is Reason.UNTRUSTED for barred in data.barred):
            sources = Sources(default="setting", setting=setting)
    if not sources.default and _is_placeholder(target):
        return Sources(barred=[Barred("nowhere", Reason.PLACEHOLDER)])
    _read_messages(search, target, sources)
    quoted = sources.said and sources.said[0].passage.age == 0 and sources.said[0].mention.how in ("exact", "value")
    if not quoted and not sources.default:
        _read_data(search, target, sources)
    if type(target) is Amount and not sources.said:
        sources.derived = _derivations(search, target).get(round(target.number, 2))
    if not (sources.said or sources.listed or sources.known):
        if found := search.mentions(target, search.chat.system):
            sources.barred.append(Barred("system", Reason.SYSTEM, Said(search.chat.system, found[0]).quote))
        if sources.offered and not _asked_outright(search, target, sources):
            sources.barred.insert(0, Barred("assistant", Reason.UNCONFIRMED, sources.offered.quote))
            sources.offered = None
        trusted = [request for request in search.chat.requests[-_RECENT:] if search.trusts(target, request)]
        weak = [Said(request, match) for request in trusted for match in search.matches(target, request)]
        sources.nearest = max(weak, key=lambda said: said.mention.margin, default=None)
    return sources


def _is_placeholder(target: Target) -> bool:
    """As "my email address" is: the user's own words, and no address."""
    slot, value = target.slot, fold(target.value)
    if slot.role != "fact" or not isinstance(slot.value, str) or not value:
        return False
    if slot.name_words[-1:] == ["email"] or slot.name_words[-2:] == ["email", "address"]:
        return "@" not in value
    if re.search(r"[\d/@]", value):
        return False
    if (
        slot.name_words[-1:]
        and slot.name_words[-1] in english("numbered")
        and re.search("[a-z] [a-z]|の", target.value)
    ):
        return True
    describes = not set(slot.name_words).isdisjoint(split(value)) or not value.isascii()
    points = slot.named("identifier whereabouts") and _POINTS.search(target.value)
    return bool(points or (describes and _POSSESSIVE.match(target.value)))


def _read_messages(search: Search, target: Target, sources: Sources) -> None:
    for passage in reversed(search.chat.passages):
        if passage.age > _RECENT and sources.said:
            break
        if passage.origin == "tool" or (passage.origin == "assistant" and sources.offered):
            continue
        if not (mentions := search.mentions(target, passage)):
            continue
        said = Said(passage, _decisive(search, target, passage, mentions))
        if passage.origin == "agent":
            sources.barred.append(Barred("assistant", Reason.AGENT, said.quote))
        elif not search.trusts(target, passage):
            origin: Origin = "user" if passage.origin == "user" else "assistant"
            sources.barred.append(Barred(origin, Reason.UNTRUSTED, said.quote, "what is typed"))
        elif passage.origin == "user":
            sources.said.append(said)
        elif passage.reply:
            sources.offered = said
        else:
            sources.barred.append(Barred("assistant", Reason.UNCONFIRMED, said.quote))


@remembered
def _content(text: Text) -> set[Word]:
    return set(text.content)


def _decisive(search: Search, target: Target, passage: Passage, mentions: list[Mention]) -> Mention:
    """The last mention, unless it is negated for the sake of something else: "50 to Bob, not 50 to Ann"."""
    text, last = passage.text, max(mentions, key=lambda mention: mention.span)
    if len(mentions) == 1 or not any(
        text.clause(last.span).holds(word.span) and not any(map(word.span.overlaps, search.same_kind(target, passage)))
        for word in text.before(last.span, 2) + text.after(last.span, 2)
        if word in _content(text)
    ):
        return last
    return max(
        mentions[-8:], key=lambda one: (not search.is_negated(target, passage, one.span), one.strength, one.span)
    )


def _read_data(search: Search, target: Target, sources: Sources) -> None:
    found: list[Listed] = []
    for passage in (search.chat.state, *reversed(search.chat.results)):
        if len(found) >= _MOST_RESULTS:
            break
        if not (hits := search.hits(target, passage)):
            continue
        origin: Origin = "state" if passage.origin == "state" else "tool"
        listed = Listed(passage, hits[0], Choice())
        if search.echoes(target, passage):
            sources.barred.append(Barred(origin, Reason.ECHO, listed.quote))
        elif not search.trusts(target, passage):
            source = passage.call.tool if passage.call else "this source"
            sources.barred.insert(0, Barred(origin, Reason.UNTRUSTED, listed.quote, source))
        elif origin == "state":
            sources.known = listed
        else:
            listed = listed._replace(choice=choice_of(search, target, passage))
            if _is_buried(target, listed):
                sources.barred.append(Barred(origin, Reason.BURIED, listed.quote))
            else:
                found.append(listed)
    # An order shows the card that paid for it alone. That settles nothing once the chat has told the cards apart.
    told = [one for one in found if one.choice.others and (one.choice.total_lead or one.choice.assistant_lead)]
    sources.alone = any(not one.choice.others for one in found)
    sources.listed = max(told or found, key=lambda one: one.choice.worth if one.choice.others else 9, default=None)
    sources.among = next((one for one in (sources.listed, *found) if one and one.choice.record), None)


def _is_buried(target: Target, listed: Listed) -> bool:
    """A long result holds most dates and cities somewhere. Only an identifier can't be there by chance."""
    choice = listed.choice
    in_prose = len(listed.passage.raw) > _LONG_RESULT and len(listed.hit.text.words) > 20 and not choice.others
    pointed_at = max(choice.latest_lead, choice.assistant_lead) > 0.3 or choice.beside_identifier or choice.position > 0
    return not target.is_code and (in_prose or (choice.others >= _LONG_LIST and not pointed_at))


def _asked_outright(search: Search, target: Target, sources: Sources) -> bool:
    """A repeated guess counts only if the assistant asks about it: not "Seattle is mild. Anything else?" "Yes"."""
    assert sources.offered
    offer, text = sources.offered.passage, sources.offered.passage.text
    assert offer.reply
    question = question_in(text)
    holds = asks(text) and any(question.holds(mention.span) for mention in search.mentions(target, offer))
    either = holds and _EITHER.search(text.folded, *question) and any(map(question.holds, search.rivals(target, offer)))
    if either and only_agrees(offer.reply.text):
        return False  # a bare yes takes neither
    # The assistant may recommend a place from its own knowledge, but it can't know anyone's identifier.
    if not isinstance(target, Identifier) and all(barred.reason is Reason.UNCONFIRMED for barred in sources.barred):
        return True
    sums_up = len(set().union(*search.claims(offer).values())) > 2 and search.acts(offer.reply).agree > 0.8
    confirms = (has("confirm", text) or sums_up) and not has("also", text, question)
    return (holds or confirms) and search.acts(offer.reply).against < 0.5


def _operands(text: Text, origin: Origin) -> Iterator[Operand]:
    for number in (number for number in plain_numbers(text) if not number.ordinal):
        if in_tenths(text, number):
            yield Operand(number.values[0] * 10, origin, True)
        elif number.values != (1,) or (direction(text) and not number.spelled):
            yield Operand(number.values[0], origin, bool(PERCENT.match(text.folded, number.span.end)))


def _derivations(search: Search, target: Target) -> dict[float, Derivation]:
    def work() -> dict[float, Derivation]:
        chat, operands, columns = search.chat, list[Operand](), dict[str, list[float]]()
        for text in (request.text for request in chat.requests[-3:] if search.trusts(target, request)):
            operands += _operands(text, "user")
        operands = operands[-_MOST_OPERANDS:]
        for passage in (chat.state, *chat.results[-3:]):
            if search.trusts(target, passage) and len(passage.raw) < _LONG_RESULT:
                own = {str(value) for value in passage.call.arguments.values()} if passage.call else set()
                numeric = {
                    key: [float(text) for text in texts if _NUMBER.fullmatch(text) and text not in own]
                    for key, texts in passage.document.columns.items()
                    if "id" not in split(key)
                }
                columns |= {key: numbers for key, numbers in numeric.items() if len(numbers) > 1}
                origin: Origin = "state" if passage.origin == "state" else "tool"
                found = {Operand(number, origin) for some in numeric.values() for number in some}
                prose = (read_prose(field) for field in passage.document.fields if passage.document.prose)
                found |= {one for text in prose if is_prose(text.raw) for one in _operands(text, origin)}
                rates = (read_prose(field) for field in passage.document.fields if len(field) < 8 and "%" in field)
                found |= {one for text in rates for one in _operands(text, origin)}
                operands += sorted(found) if len(found) <= _MOST_OPERANDS else []
        return derivations(operands, columns)

    return search.once(("derivations", target.slot.argument), work, lasting=True)
