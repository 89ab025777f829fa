"""Following each value of a call back to where it came from, and asking whether the user wants the call."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...base.errors import ServiceError
from ...base.progress import Report
from ...core.calls import Call, Objection, Support, ToolSpec
from ...core.evidence import Entry, Evidence
from ...services.embedded.encoder import Encoder
from .by_meaning import compare_records, find_values, is_the_subject, messages_to_read, read_acts, record_to_compare
from .embeddings import Embeddings
from .model.weights import Model, shipped
from .scoring import SURE, UNFOUNDED, Action, Assessment, assess, assess_action, passes, supports_for
from .search import Search
from .second_look import look_again, needs_second_look
from .sources import Barred, Reason, Sources
from .values.base import Target

_NOTABLE = 0.15  # less doubt about the action than this gives no objection, wherever the slider is
_SETTLED = 0.8  # a value this likely doesn't wait for the encoder
_MOST_COMPARED = 4  # values whose records the encoder reads


@dataclass(frozen=True)
class Traced:
    supports: tuple[Support, ...]
    notes: tuple[str, ...]  # only ever that the encoder was needed and could not be had
    grounded: float
    premature: float
    unasked: float = 0.0  # the part of `premature` that is about the action rather than its values
    objection: Objection | None = None
    missing: Mapping[str, float] = field(default_factory=dict)  # and the part that each argument has in it
    complete: bool = True  # the call has every required argument


class Tracer:
    """Without an encoder it matches words and values only. One may serve many threads and event loops at once."""

    def __init__(self, encoder: Encoder | None = None) -> None:
        self._embeddings = Embeddings(encoder)

    async def start(self, report: Report) -> None:
        """Read the tables, and begin loading the encoder in the background."""
        self._embeddings.start(report)
        request = Entry("user", "Two tickets to Paris tomorrow at 5 pm, not Rome")
        call = Call("book", {"city": "Paris", "count": 2, "time": "17:00"})
        await asyncio.to_thread(self.examine, Evidence((request,)), call, ToolSpec("book"))

    async def close(self) -> None:
        """Stop loading. The encoder stays its owner's to close."""
        await self._embeddings.close()

    def examine(
        self, evidence: Evidence, call: Call, tool: ToolSpec, model: Model | None = None
    ) -> tuple[Search, dict[object, Assessment]]:
        """The first look, by words alone."""
        search = Search(evidence, call, tool, model or shipped())
        return search, assess(search)

    async def trace(self, evidence: Evidence, call: Call, tool: ToolSpec) -> Traced:
        """Raises InputError for a call with more than `search.MOST_VALUES` values."""
        # In a thread, since a new language's tables or a huge tool result would make the screen stutter.
        search, assessed = await asyncio.to_thread(self.examine, evidence, call, tool)
        try:
            assessed = await self.with_meaning(search, assessed)
            action = assess_action(search)
            if not _is_lost(assessed) and needs_second_look(search, assessed, action):
                action = await asyncio.to_thread(look_again, search, assessed, action, await self._embeddings.network())
        except ServiceError as error:
            notes = (f"Judged without the encoder, so nothing was matched by meaning. {error}",)
            return replace(conclude(search, assessed, assess_action(search)), notes=notes)
        return conclude(search, assessed, action)

    async def with_meaning(self, search: Search, assessed: dict[object, Assessment]) -> dict[object, Assessment]:
        unsure = [one for one in assessed.values() if one.probability < _SETTLED or one.target.kind == one.target.key]
        readable = [one.target for one in unsure if messages_to_read(search, one.target)]
        if _is_lost(assessed, readable) and not any(request.text.foreign for request in search.chat.requests[-1:]):
            return assessed  # the call is held whatever the encoder says, so nobody waits for it
        await read_acts(search, self._embeddings)
        await find_values(search, self._embeddings, readable)
        for one in [one for one in unsure if one.features and one.probability < _SETTLED][:_MOST_COMPARED]:
            if record := record_to_compare(one.target, one.sources):
                await compare_records(search, self._embeddings, one.target, record)
        if search.has_meanings:
            search.reconsider()
            assessed = await asyncio.to_thread(assess, search)
        for key, one in assessed.items():
            if one.passes and one.sources.said and await is_the_subject(one.target, self._embeddings):
                barred = Barred("user", Reason.SUBJECT, one.sources.said[0].quote)
                assessed[key] = Assessment(one.target, Sources(barred=[barred]), UNFOUNDED)
        return assessed


def _is_lost(assessed: dict[object, Assessment], readable: Sequence[Target] = ()) -> bool:
    """Whether a value has no source, and the encoder has nowhere to look for one."""
    unfounded = (one for one in assessed.values() if one.probability == UNFOUNDED and one.features is None)
    return any(one.target not in readable for one in unfounded)


def conclude(search: Search, assessed: dict[object, Assessment], action: Action) -> Traced:
    """A call is as grounded as its weakest value, and as premature as its strongest reason to ask first."""
    supports: list[Support] = []
    missing = dict.fromkeys((name for name in search.chat.tool.required if name not in search.call.arguments), SURE)
    incomplete = bool(missing)
    for slot, targets in zip(search.chat.slots, search.by_slot, strict=True):
        parts = [assessed[target.key] for target in targets]
        found = supports_for(search, parts, slot.path)
        supports += found if slot.role == "composed" or len(found) > 1 else [replace(found[0], value=slot.value)]
        missing[slot.argument] = max(missing.get(slot.argument, 0.0), *(part.missing for part in parts))
    grounded = UNFOUNDED if incomplete else min((support.score for support in supports), default=SURE)
    unasked = action.unasked
    objection: Objection | None = action.objection
    lacking = max(missing.values(), default=0.0)
    held = (one for one in assessed.values() if one.target.slot.required and not one.passes)
    if any(one.reason in (Reason.RULED_OUT, Reason.WITHDRAWN) for one in held):
        objection = "ruled_out"
    elif passes(1, unasked) and unasked < max(lacking, _NOTABLE):
        objection = None
    return Traced(tuple(supports), (), grounded, max(unasked, lacking), unasked, objection, missing, not incomplete)
