"""A list of bare identifiers, whose records are the results of looking each one up."""

from .describing import Lead, Tokens
from .passages import Passage
from .search import Search
from .slots import spelled
from .values.base import Target

_MOST_RESULTS, _MOST_PEERS = 24, 12


def lookups_of(search: Search, target: Target, listing: Passage) -> list[Passage]:
    """That of the value first, and then those of the others."""

    def work() -> list[Passage]:
        later = [one for one in search.chat.results[-_MOST_RESULTS:] if one.at > listing.at and one.call]
        echoing = [one for one in reversed(later) if search.echoes(target, one)]
        # A write to the record echoes it too, but the look-up is the call that its neighbours had as well.
        for own in echoing:
            others = [p for p in later if p.call and own.call and p.call.tool == own.call.tool and p not in echoing]
            if others:
                return [own, *others]
        return echoing[-1:]

    return search.once(("lookups", target.key, listing), work, lasting=True)


def peers_among_lookups(search: Search, target: Target, listing: Passage) -> int:
    """1 if the call's other identifiers come from looking this one up, as an order's items do; -1 if from another."""
    lookups = lookups_of(search, target, listing)
    peers = (one for one in search.targets[:_MOST_PEERS] if one.is_code and one.slot.name != target.slot.name)
    holders = ([bool(search.hits(peer, one)) for one in lookups] for peer in peers)
    return max((1 if some[0] else -1 for some in holders if any(some) and not all(some)), default=0)


def lead_among_lookups(search: Search, target: Target, listing: Passage, wanted: Tokens) -> Lead | None:
    if not (lookups := lookups_of(search, target, listing)):
        return None
    own, served = lookups[0], served_values(search, target.slot.name)
    others = [p for p in lookups[1:] if p.call and served.isdisjoint(map(spelled, p.call.arguments.values()))]
    telling = [token for token in set(wanted) if not (others and all(p.document.has(token) for p in (own, *others)))]
    mine, *theirs = (sum(map(passage.document.has, telling)) for passage in (own, *others))
    best = max(theirs, default=0)
    return Lead((mine - best) / max(mine, best), mine, best) if mine or best else None


def served_values(search: Search, name: str) -> set[str]:
    """The values that this tool has had for an argument since the user last spoke."""
    calls = (passage.call for passage in search.chat.results[-_MOST_RESULTS:] if passage.call and not passage.age)
    return {spelled(call.arguments[name]) for call in calls if call.tool == search.call.tool and name in call.arguments}
