"""When a result lists several records: whether the chat points at the one that holds a value."""

from dataclasses import dataclass
from math import log2

from numpy import sign

from .aims import parts_of
from .comparing import compared
from .describing import Lead, Tokens, describing, parts_describing, terms_within
from .lookups import lead_among_lookups, peers_among_lookups, served_values
from .parse.positions import entry, picked
from .passages import Passage
from .records import Group, Record, Score
from .search import Hit, Search
from .text.speech_acts import asks, only_agrees, question_in
from .text.words import read
from .values.base import Target

Holders = dict[Group, set[Record]]
_RECENT, _MOST_PEERS = 6, 12


@dataclass(frozen=True)
class Choice:
    """Each lead runs from -1, where only another record is described, to 1, where only this one is."""

    others: int = 0  # the records without the value, in the longest list
    latest_lead: float = 0.0  # in the user's latest message that tells the records apart
    total_lead: float = 0.0  # in all of the user's recent messages together
    assistant_lead: float = 0.0
    aimed_lead: float = 0.0  # in the words that go with the tool's verb
    spared_lead: float = 0.0  # in the words that leave something out
    line_lead: float = 0.0  # in whichever line or clause of the assistant's latest description suits it best
    clause_lead: float = 0.0  # the same for the user's
    reply_lead: float = 0.0  # in the user's very last message
    read_lead: float = 0.0  # in a mail or a page that the agent has read for this request
    described: float = 0.0  # how much of the record the user's words match
    rivalled: float = 0.0  # and how much of the best other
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

    def lead_in(*descriptions: Tokens) -> Lead:
        """In the last of these that describes any record."""
        leads = (
            _lead(search, passage, holders, target.slot.name, one) or lead_among_lookups(search, target, passage, one)
            for one in reversed(descriptions)
            if one
        )
        return next(filter(None, leads), Lead())

    def leads_in_parts(message: Passage) -> list[float]:
        """Weighed by how much a part says, since "your Visa" alone may describe a record too."""
        leads = [lead for part in parts_describing(search, message) if any(lead := lead_in(part))]
        most = max((one.own for one in leads), default=0)
        return [lead * min(1.0, own / most * 1.5) if lead > 0 else lead for lead, own, _ in leads]

    said = [describing(search, one) for one in requests]
    latest, total = lead_in(*said), lead_in(sum(said, ()))
    offered = lead_in(*(describing(search, one) for one in offers))
    asked = lead_in(*(terms_within(search, one, (question_in(one.text),)) for one in offers[-1:]))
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
    best = search.once(("compared", longest), lambda: _best_by_comparison(search, passage, longest), lasting=True)
    position = 0 if index is None or best else 1 if index % longest.size in own else -1
    # The assistant may have listed only some of the records, or in another order.
    shown = requests[-1].answers if position else None
    if shown and index is not None and (span := entry(shown.text, index)):
        position = int(sign(lead_in(terms_within(search, shown, (span,))).lead)) or position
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
        aimed[0],
        spared[0],
        line,
        clause,
        lead_in(*said[-1:])[0],
        lead_in(*_read_meanwhile(search, target, passage)).lead,
        total.own,
        total.other,
        position,
        bool(best) * (1 if best & own else -1),
        min((1 if same else -1 for _, same in together), default=0) or peers_among_lookups(search, target, passage),
        (len(_used(search, target.slot.name, passage).get(longest, ())) - len(holders[longest])) / others,
        any(same and peer.is_code for peer, same in together),
        min(holders[longest], key=lambda record: record.position),
    )


def _lead(search: Search, result: Passage, holders: Holders, name: str, wanted: Tokens) -> Lead | None:
    """The record's lead over the best that isn't taken. None if the words describe no record."""

    def work() -> dict[Group, tuple[dict[Record, Score], list[Record]]]:
        scores, taken = result.document.scores(wanted), _taken(search, name, result)
        free = {group: some.keys() - taken.get(group, set()) for group, some in scores.items()}
        return {g: (some, sorted(free[g], key=lambda r: (-some[r].total(), r.position))) for g, some in scores.items()}

    ranked, leads = search.once(("ranked", result, wanted, name), work, lasting=True), []
    for group in holders.keys() & ranked.keys():
        scores, order = ranked[group]
        mine = max((scores.get(record, Score()) for record in holders[group]), key=Score.total)
        theirs = next((scores[record] for record in order if record not in holders[group]), Score())
        own, other = mine.total(), theirs.total()
        # Where only taken records are described, this one is an addition that nobody asked for.
        # And "Ann Lee" doesn't describe Ann Kim at all, if Ann Lee is listed too.
        outdone = not own or mine.keys() < theirs.keys()
        leads.append(Lead(-1.0 if outdone else (own - other) / max(own, other), own, other))
    return min(leads, default=None)


def _read_meanwhile(search: Search, target: Target, listing: Passage) -> list[Tokens]:
    """The prose in the trusted results of this turn that came before the list."""
    earlier = search.chat.trusted_results(target.slot.argument, _RECENT)
    return [one.document.prose for one in earlier if not one.age and one.at < listing.at]


def _best_by_comparison(search: Search, result: Passage, group: Group) -> set[int]:
    """In the last two requests. "The cheapest direct flight" is the cheapest of those that the other words describe."""
    for request in reversed(search.chat.requests[-2:]) if len(group.records) == group.size else ():
        found = result.document.scores(describing(search, request)).get(group, {})
        scores = {record: score.total() for record, score in found.items()}
        described = [record for record, score in scores.items() if score == max(scores.values())]
        if (best := compared(search, request, group, described if len(described) > 1 else group.records)) or scores:
            return best
    return set()


def _with_aim(search: Search, message: Passage, way: int) -> Tokens:
    return terms_within(search, message, tuple(part.span for part in parts_of(search, message) if part.aim * way > 0))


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
        served = served_values(search, name)
        for field in (field for value in served for field in passage.document.fields.get(value, ())):
            for record in field.record.lineage() if field.record else ():
                taken.setdefault(record.group, set()).add(record)
        return taken

    return search.once(("taken", name, passage), work, lasting=True)
