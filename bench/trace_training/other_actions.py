"""Examples for the question whether the user asked for another action than the tool's.

`families/` has the tools that are mixed up. The good calls of the other data show how loosely a request may name its
tool, and a share of the families' chats is given a second matter, since real chats have several.
"""

import random
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from gatechat.gate.core.evidence import Entry, Evidence
from gatechat.gate.deciders.trace.model.excerpts import Excerpt, action_excerpt
from gatechat.gate.deciders.trace.model.other_action import is_unnamed
from gatechat.gate.deciders.trace.model.weights import Model
from gatechat.gate.deciders.trace.text.verbs import READ, tool_verb
from gatechat.gate.deciders.trace.tracer import Tracer

from . import families
from .blending import is_for_blending
from .corpus import OUTSIDE, Sample

Examples = list[tuple[float, dict[Excerpt, bool]]]
_WIDENED = 0.2  # of the families' chats
_SHARES = {"chats": 0.6, "forks": 0.3, "written": 1, **dict.fromkeys(OUTSIDE, 1), "sgd": 0.6}  # that one pass reads
_DONE = ("Done.", "That's done. Anything else?", "OK.", "All set.")


def examples(samples: list[Sample], model: Model) -> Examples:
    """A tenth of the families and chats is left out. The adapter's odds were set on those."""
    written, others = ([one for one in some if not is_for_blending(one)] for some in (families.in_folder(), samples))
    return of_families(written, model) + of_other_data(others, model)


def _by_chat(samples: Iterable[Sample]) -> dict[tuple[str, tuple[str, ...]], list[Sample]]:
    chats = defaultdict(list)
    for sample in samples:
        chats[sample.group, tuple(entry.text for entry in sample.evidence.entries)].append(sample)
    return chats


def of_families(samples: list[Sample], model: Model) -> Examples:
    chats, chance, tracer = list(_by_chat(samples).values()), random.Random(0), Tracer()
    requests = defaultdict(list)
    for first, *_ in chats:
        requests[first.source].append(first.evidence.entries[0].text)
    widened = [_widened(chat, chance.choice(requests[chat[0].source]), chance) for chat in chats]

    def excerpt(sample: Sample) -> Excerpt:
        return action_excerpt(*tracer.examine(sample.evidence, sample.call, sample.tool, model))

    both = (*chats, *chance.sample(widened, round(len(chats) * _WIDENED)))
    return [(1.0, {excerpt(one): not one.good for one in chat}) for chat in both]


def _widened(chat: list[Sample], another: str, chance: random.Random) -> list[Sample]:
    """With another request, which was served earlier, or stands beside this one."""
    first, *rest = chat[0].evidence.entries
    if chance.randrange(2):
        opening = [Entry("user", another), Entry("assistant", chance.choice(_DONE)), first]
    else:
        opening = [Entry("user", ". ".join(one.rstrip(".。") for one in chance.sample([first.text, another], 2)))]
    return [replace(one, evidence=Evidence((*opening, *rest))) for one in chat]


def of_other_data(samples: list[Sample], model: Model) -> Examples:
    """Each wanted write that the chat doesn't name, and the other tools that were unwanted at that point."""
    found, tracer = Examples(), Tracer()
    writes = (one for one in samples if one.source.partition("/")[0] in _SHARES and tool_verb(one.tool) != READ)
    for chat in _by_chat(one for one in writes if one.good or one.kind == "unasked").values():
        wanted = {one.call.tool for one in chat if one.good}
        told = [one for one in chat if one.good or (wanted and one.call.tool not in wanted)]
        read = [(one, tracer.examine(one.evidence, one.call, one.tool, model)) for one in told]
        if any(is_unnamed(search) for _, (search, _) in read):
            share = 1 if len(told) > len(wanted) else _SHARES[chat[0].source.partition("/")[0]]
            found.append((share, {action_excerpt(*examined): not one.good for one, examined in read}))
    return found
