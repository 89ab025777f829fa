"""When a result lists several records: whether the chat points at the one that holds a value."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from math import log2

from .aims import SPARED, aim_at, parts_of
from .comparing import compared
from .parse.positions import picked
from .passages import Passage
from .records import Group, Record, tokens
from .search import Hit, Search
from .slots import spelled
from .text.negation import negated
from .text.speech_acts import asks, only_agrees, question_in
from .text.words import Span, read
from .values.base import Target

Holders = dict[Group, set[Record]]
Tokens = tuple[str, ...]
_PART_END = re.compile(r"[\n。;→]|[.?!] | (?:and|or) | for (?=the |an? )|->|から|または")
_RECENT, _MOST_PEERS, _MOST_WORDS = 6, 12, 150


@dataclass(frozen=True)
class Choice:
    """Each lead runs from -1, where only another record is described, to 1, where only this one is."""

    others: int = 0  # the records without the value, in the longest list
    latest_lead: float = 0.0  # in the user's latest message that tells the records apart
    total_lead: float = 0.0  # in all of the user's recent messages together
    assistant_lead: float = 0.0
    question_lead: float = 0.0  # in the question that the user last answered
    aimed_lead: float = 0.0  # in the words that go with the tool's verb
    spared_lead: float = 0.0  # in the words that leave something out
    line_lead: float = 0.0  # in whichever line or clause of the assistant's latest description suits it best
    clause_lead: float = 0.0  # the same for the user's
    reply_lead: float = 0.0  # in the user's very last message
    answered_lead: float = 0.0  # in the line of an offer that the user's answer picks, by its words or its place
    described: float = 0.0  # how much of the record the user's words match
    position: int = 0  # 1 if the user picked its place in the list, -1 if another
    compared: int = 0  # the same for "the cheapest" and its like
    peers: int = 0  # 1 if the values beside it in the call come from the same record, -1 if from another
    copied: float = 0.0  # the share of the other records whose values are in the call too
    beside_identifier: bool = False
    record: Record | None = None  # the one that holds the value, in the longest list

    @property
    def worth(self) -> float:
        return self.total_lead + self.assistant_lead + self.line_lead

    def features(self) -> dict[str, float]:
        return {f"record_{name}": float(value) for name, value in vars(self).items() if name != "record"} | {
            "record_others": log2(1 + self.others)
        }


def choice_of(search: Search, target: Target, passage: Passage) -> Choice:
    """Of the places in a result that hold the value, the one that the chat points at most."""
    holders, ways = _holders(search, target, passage), dict[tuple[Group, ...], None]()
    for hit in search.hits(target, passage):
        for field in hit.fields[:_MOST_PEERS]:
            lineage = field.record.lineage() if field.record else ()
            groups = (record.group for record in lineage if len(holders[record.group]) < record.group.size)
            ways[tuple(g for g in groups if not g.lines or _lines_are_entries(target, passage, hit))] = None
    if () in ways:
        return Choice()
    choices = (_choice(search, target, passage, {g: holders[g] for g in groups}) for groups in list(ways)[:_MOST_PEERS])
    # A bare list of the same identifiers, which no words describe, says nothing for the value.
    return max(choices, key=lambda one: (bool(one.total_lead or one.assistant_lead), one.worth))


def _holders(search: Search, target: Target, passage: Passage) -> Holders:
    def work() -> Holders:
        holders: Holders = {}
        for field in (field for hit in search.hits(target, passage) for field in hit.fields):
            for record in field.record.lineage() if field.record else ():
                holders.setdefault(record.group, set()).add(record)
        return holders

    return search.once(("holders", target.key, passage), work, lasting=True)


def _lines_are_entries(target: Target, passage: Passage, hit: Hit) -> bool:
    """True of a listing or a table, and not of a paragraph in which one line has the value."""
    lines = [read(line) for line in passage.document.columns[hit.fields[0].key][:_MOST_PEERS] if line != hit.text.raw]
    commas = hit.text.raw.count(",") + hit.text.raw.count("|") + hit.text.raw.count("\t")
    if hit.mention.span == (0, len(hit.text.folded)) or len(passage.document.fields) > 60:
        return True
    rows = commas > 1 and any(sum(map(line.raw.count, ",|\t")) == commas for line in lines)
    labelled = all(":" in line.raw and line.raw[:2] != hit.text.raw[:2] for line in lines)
    return rows or (not labelled and any(target.same_kind_spans(line) for line in lines))


def _choice(search: Search, target: Target, passage: Passage, holders: Holders) -> Choice:
    requests = search.chat.requests[-_RECENT:]
    offers = [request.answers for request in requests if request.answers and request.answers.at > passage.at]

    def lead_in(*descriptions: Tokens) -> tuple[float, float]:
        """In the last of these that describes any record."""
        leads = (
            _lead(search, passage, holders, target.slot.name, one) or _lead_among_lookups(search, target, passage, one)
            for one in reversed(descriptions)
            if one
        )
        return next(filter(None, leads), (0.0, 0.0))

    def leads_in_parts(message: Passage) -> list[float]:
        """Weighed by how much a part says, since "your Visa" alone may describe a record too."""
        leads = [lead for part in _parts_describing(search, message) if any(lead := lead_in(part))]
        return [
            lead * min(1.0, own / max(score for _, score in leads) * 1.5) if lead > 0 else lead for lead, own in leads
        ]

    said = [_describing(search, one) for one in requests]
    latest, total = lead_in(*said), lead_in(sum(said, ()))
    offered = lead_in(*(_describing(search, one) for one in offers))
    asked = lead_in(*(_asking(search, one) for one in offers[-1:]))
    recent = sorted([*offers[-1:], *requests[-3:]], key=lambda one: one.at)
    aimed, spared = (lead_in(*(_with_aim(search, one, way) for one in recent)) for way in (1, -1))
    line, clause = (
        next((max(leads) for one in reversed(some) if (leads := leads_in_parts(one))), 0.0)
        for some in (offers[-2:], requests[-3:])
    )
    if asked[0] == -1 and offers[-1].reply and only_agrees(offers[-1].reply.text) and asks(offers[-1].text):
        line = -1.0  # a yes is about the question, whatever else was listed
    longest = max(holders, key=lambda group: group.size - len(holders[group]))
    others = longest.size - len(holders[longest])
    index = picked(requests[-1].text) if requests else None
    own = {record.position for record in holders[longest]}
    # "The cheapest direct flight" may not be the cheapest.
    best = compared(search, requests[-1], longest) if requests and not any(lead_in(*said[-1:])) else set()
    position = 0 if index is None or best else 1 if index % longest.size in own else -1
    # Two accounts of a transfer are meant to come from two records.
    key = search.hits(target, passage)[0].fields[0].key
    others_of = (p for p in _peers(search, target) if all(h.fields[0].key != key for h in search.hits(p, passage)[:1]))
    peers = [(peer, _holders(search, peer, passage).get(longest)) for peer in others_of]
    together = [
        (peer, not theirs.isdisjoint(holders[longest]))
        for peer, theirs in peers
        if theirs and len(theirs) < longest.size
    ]
    return Choice(
        others,
        latest[0] or (total[0] if not latest[1] else 0.0),
        total[0],
        offered[0],
        asked[0],
        aimed[0],
        spared[0],
        line,
        clause,
        lead_in(*said[-1:])[0],
        next(filter(None, (_answered_lead(search, offer, lead_in) for offer in reversed(offers[-3:]))), 0.0),
        total[1],
        position,
        bool(best) * (1 if best & own else -1),
        min((1 if same else -1 for _, same in together), default=0),
        (len(_used(search, target.slot.name, passage).get(longest, ())) - len(holders[longest])) / others,
        any(same and peer.is_code for peer, same in together),
        min(holders[longest], key=lambda record: record.position),
    )


def _answered_lead(search: Search, offer: Passage, lead_in: Callable[[Tokens], tuple[float, float]]) -> float:
    """The user speaks of what the assistant showed, which may be fewer records, in another order and other words."""
    assert offer.reply
    entries = [(part, lead) for part in _parts_describing(search, offer) if any(lead := lead_in(part))]
    if len(entries) < 2:
        return 0.0
    if (index := picked(offer.reply.text)) is not None and index < len(entries):
        return entries[index][1][0]
    said = {token[:3] if token.isascii() and token.isalpha() else token for token in _describing(search, offer.reply)}
    shared = [said & {token[:3] if token.isalpha() else token for token in part} for part, _ in entries]
    most = max(map(len, shared))
    best = [lead for (_, (lead, _)), some in zip(entries, shared, strict=True) if len(some) == most]
    return max(best) if len(best) < len(entries) else 0.0


def _lead(search: Search, result: Passage, holders: Holders, name: str, wanted: Tokens) -> tuple[float, float] | None:
    """The record's lead over the best that isn't taken, and its own score. None if the words describe no record."""

    def work() -> dict[Group, tuple[dict[Record, float], list[Record]]]:
        scores, taken = result.document.scores(wanted), _taken(search, name, result)
        free = {group: some.keys() - taken.get(group, set()) for group, some in scores.items()}
        return {g: (some, sorted(free[g], key=some.__getitem__, reverse=True)) for g, some in scores.items()}

    ranked, leads = search.once(("ranked", result, wanted, name), work, lasting=True), []
    for group in holders.keys() & ranked.keys():
        scores, order = ranked[group]
        own = max(scores.get(record, 0.0) for record in holders[group])
        other = next((scores[record] for record in order if record not in holders[group]), 0.0)
        # Where only taken records are described, this one is an addition that nobody asked for.
        leads.append(((own - other) / max(own, other) if own else -1.0, own))
    return min(leads, default=None)


def _describing(search: Search, message: Passage) -> Tokens:
    return sum(_parts_describing(search, message), ())


def _parts_describing(search: Search, message: Passage) -> list[Tokens]:
    """The words that ask for something, for each line, sentence or "and" of a message."""

    def work() -> list[Tokens]:
        text, own, parts = message.text, search.chat.tool_words, dict[int, Tokens]()
        words = [word for word in text.content[:_MOST_WORDS] if word.text not in own]
        if message.origin == "user":
            words = [word for word in words if search.acts(message, word.span).withdraw < 0.5]
        words = [word for word in words if not negated(text, word.span, own, reach=2)]
        cuts = [found.start() for found in _PART_END.finditer(text.folded[:3000])]
        for word in (word for word in words if aim_at(search, message, word.span.start) != SPARED):
            at = min(bisect_right(cuts, word.span.start), _MOST_PEERS)
            parts[at] = (*parts.get(at, ()), *tokens(word.text))
        return list(parts.values())

    return search.once(("describing", message), work, lasting=True)


def _asking(search: Search, offer: Passage) -> Tokens:
    return _within(search, offer, (question_in(offer.text),))


def _with_aim(search: Search, message: Passage, way: int) -> Tokens:
    return _within(search, message, tuple(part.span for part in parts_of(search, message) if part.aim * way > 0))


def _within(search: Search, message: Passage, spans: tuple[Span, ...]) -> Tokens:
    def work() -> Tokens:
        words = [word.text for word in message.text.content if any(span.holds(word.span) for span in spans)]
        return tuple(
            token for word in words[:_MOST_WORDS] if word not in search.chat.tool_words for token in tokens(word)
        )

    return search.once(("within", message, spans), work, lasting=True)


def _lead_among_lookups(search: Search, target: Target, listing: Passage, wanted: Tokens) -> tuple[float, float] | None:
    """For a list of bare identifiers, the records are the results of looking each one up."""
    later = [passage for passage in search.chat.results[-2 * _MOST_PEERS :] if passage.at > listing.at and passage.call]
    own = next((passage for passage in reversed(later) if search.echoes(target, passage)), None)
    if not (own and own.call):
        return None
    others = [p for p in later if p.call and p.call.tool == own.call.tool and p.call != own.call]
    served = _served(search, target.slot.name)
    others = [p for p in others if p.call and served.isdisjoint(map(spelled, p.call.arguments.values()))]
    telling = [token for token in set(wanted) if not (others and all(p.document.has(token) for p in (own, *others)))]
    mine, *theirs = (sum(map(passage.document.has, telling)) for passage in (own, *others))
    best = max(theirs, default=0)
    return ((mine - best) / max(mine, best), mine) if mine or best else None


def _peers(search: Search, target: Target) -> list[Target]:
    def work() -> dict[str, list[Target]]:
        by_parent: dict[str, list[Target]] = {}
        for targets in search.by_slot:
            if not targets[0].slot.path.endswith("]"):
                by_parent.setdefault(targets[0].slot.path.rpartition(".")[0], []).append(targets[0])
        return by_parent

    peers = search.once("peers", work, lasting=True).get(target.slot.path.rpartition(".")[0], [])
    return [peer for peer in peers[:_MOST_PEERS] if peer.key != target.key]


def _used(search: Search, name: str, passage: Passage) -> Holders:
    """The records from which the call takes any value of this name."""

    def work() -> dict[str, Holders]:
        used: dict[str, Holders] = {}
        for target in search.targets:
            for group, records in _holders(search, target, passage).items():
                used.setdefault(target.slot.name, {}).setdefault(group, set()).update(records)
        return used

    return search.once(("used", passage), work, lasting=True).get(name, {})


def _taken(search: Search, name: str, passage: Passage) -> Holders:
    """The records that this call or an earlier one of its turn acts on. A user who means several describes them all."""

    def work() -> Holders:
        taken = {group: set(records) for group, records in _used(search, name, passage).items()}
        # In an exchange, the old item is described too.
        for other in (one for one in search.targets[:_MOST_PEERS] if one.is_code and one.slot.name != name):
            for group, records in _holders(search, other, passage).items():
                taken.setdefault(group, set()).update(records)
        for field in (field for value in _served(search, name) for field in passage.document.fields.get(value, ())):
            for record in field.record.lineage() if field.record else ():
                taken.setdefault(record.group, set()).add(record)
        return taken

    return search.once(("taken", name, passage), work, lasting=True)


def _served(search: Search, name: str) -> set[str]:
    """The values that this tool has had for an argument since the user last spoke."""
    calls = (passage.call for passage in search.chat.results[-2 * _MOST_PEERS :] if passage.call and not passage.age)
    return {spelled(call.arguments[name]) for call in calls if call.tool == search.call.tool and name in call.arguments}
