"""trace on requests to a smart home, in some sixty languages: `python -m bench.trace_home`.

It needs `pip install home-assistant-intents==2026.12.1 hassil==3.13.1`. Home Assistant's contributors wrote the
sentence templates (Apache-2.0), each in their own language, and the intent that each means. A request is drawn from
them with a fixed seed, and its intent is the good call. A script makes its bad twins. Nothing was trained on them, and
only totals have steered changes, so please read no single request.
"""

import asyncio
import importlib
import json
import random
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from itertools import permutations
from typing import Any, NamedTuple

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Entry, Evidence
from gatechat.gate.deciders.trace.text.languages import has_cues
from gatechat.gate.deciders.trace.tracer import Tracer
from gatechat.gate.services.embedded.encoder import Encoder

from .trace import Outcome, rate
from .trace_training.corpus import Sample, Samples

PACKAGE = "home_assistant_intents"
REQUESTS = {"en": 200, "ja": 200}  # and 30 in every other language
# The templates leave names to each home. These stand in every language.
NAMES = ("Aurora", "Nimbus", "Orion", "Vega", "Zephyr", "Lotus", "Juno", "Kestrel")
OPPOSITES = (
    "TurnOn TurnOff", "MediaPause MediaUnpause", "MediaNext MediaPrevious", "MediaPlayerMute MediaPlayerUnmute",
    "PauseTimer UnpauseTimer", "IncreaseTimer DecreaseTimer", "ListAddItem ListRemoveItem",
)  # fmt: skip
_NO_TOOLS = ("HassNevermind", "HassRespond")
_ONLY_LOOK = ("HassGet", "HassClimateGet", "HassTimerStatus")


class Drawn(NamedTuple):
    """A value that a request gives, and another that the same words might have given."""

    value: Any
    other: Any
    kind: str


class Request(NamedTuple):
    text: str
    intent: str
    said: dict[str, Drawn]
    implied: dict[str, Any]  # such as the domain "light", which is worded into the template


def _draw(slot_list: Any, chance: random.Random) -> tuple[Any, Drawn]:
    """The words for one value of a list, as text or as a template, and the value."""
    if hasattr(slot_list, "start"):
        one, other = chance.sample(range(slot_list.start, slot_list.stop + 1, slot_list.step), 2)
        return str(one), Drawn(one * (slot_list.multiplier or 1), other * (slot_list.multiplier or 1), "number")
    if hasattr(slot_list, "values"):
        picked = chance.choice(slot_list.values)
        others = [one.value_out for one in slot_list.values if one.value_out != picked.value_out]
        return picked.text_in, Drawn(picked.value_out, chance.choice(others or [None]), "option")
    name, another = chance.sample(NAMES, 2)
    return name, Drawn(name, another, "name")


def _words(part: Any, lists: Any, rules: Any, said: dict[str, Drawn], chance: random.Random) -> str:
    """One way through a template. The values on the way are added to `said`."""
    match type(part).__name__:
        case "str":
            return str(part)
        case "TextChunk":
            return str(part.original_text)
        case "RuleReference":
            parts = [rules[part.rule_name].expression]
        case "ListReference":
            words, said[part.slot_name] = _draw(lists.get(part.list_name), chance)
            parts = [words]
        case "Alternative":
            parts = [chance.choice(part.items)]
        case "Permutation":
            parts = chance.sample(part.items, len(part.items))
        case _:
            parts = part.items
    return "".join(_words(one, lists, rules, said, chance) for one in parts)


def requests_in(language: str, only: str = "") -> Iterator[Request]:
    """An intent is drawn first, so that one with many templates doesn't crowd out the rest."""
    grammar = importlib.import_module("hassil").Intents.from_dict(
        importlib.import_module(PACKAGE).get_intents(language)
    )
    intents = [
        one for name, one in sorted(grammar.intents.items()) if (name == only if only else name not in _NO_TOOLS)
    ]
    chance = random.Random(language)
    for _ in range(REQUESTS.get(language, 30) if intents else 0):
        block, said = chance.choice((intent := chance.choice(intents)).data), dict[str, Drawn]()
        lists, rules = grammar.slot_lists | block.slot_lists, grammar.expansion_rules | block.expansion_rules
        text = " ".join(_words(chance.choice(block.sentences).expression, lists, rules, said, chance).split())
        if len({one.value for one in said.values()}) == len(said):
            yield Request(text, intent.name, said, block.slots)


def tools_for(requests: list[Request]) -> dict[str, ToolSpec]:
    """In the package's own words. An argument's options are those that any request has for it."""
    options = defaultdict(set)
    for request in requests:
        named = [(slot, value) for slot, one in request.said.items() if one.kind == "option" for value in one[:2]]
        for slot, value in (*named, *request.implied.items()):
            options[slot] |= {value} if isinstance(value, str) else set()
    tools = {}
    for name, intent in json.loads(files(PACKAGE).joinpath("intents.json").read_bytes()).items():
        slots = intent.get("slots", {})
        properties = {
            slot: {"description": one["description"]} | ({"enum": sorted(options[slot])} if options[slot] else {})
            for slot, one in slots.items()
        }
        required = [slot for slot, one in slots.items() if one.get("required")]
        tools[name] = ToolSpec(name, intent["description"], {"properties": properties, "required": required})
    return tools


def samples_of(language: str, requests: list[Request], tools: dict[str, ToolSpec]) -> Samples:
    """Each good call, and a twin with another number or option; for want of those, with a name that nobody gave."""
    chance = random.Random(language)
    for number, (text, intent, said, implied) in enumerate(requests):
        tool, arguments = tools[intent], implied | {slot: one.value for slot, one in said.items()}
        slots = tool.schema["properties"]
        if not set(tool.required) <= arguments.keys() <= slots.keys():
            continue  # the template and the intent's description disagree
        unused = next(name for name in NAMES if name not in text)
        changes = [
            (slot, one.other, one.kind)
            for slot, one in said.items()
            if one.kind != "name" and one.other not in (None, *arguments.values())
        ]
        if changes := changes or [(slot, unused, "name") for slot in slots if slot in ("area", "name", *said)]:
            evidence, (slot, other, kind) = Evidence((Entry("user", text),)), chance.choice(changes)
            yield (good := Sample(language, f"{language}-{number}", "good", evidence, Call(intent, arguments), tool))
            yield replace(good, kind=f"another {kind}", call=Call(intent, arguments | {slot: other}), wrong=(slot,))
            yield from other_twins(good, tools)


def other_twins(good: Sample, tools: dict[str, ToolSpec]) -> Samples:
    """The opposite tool, and another kind of device. Only some calls have these, so the accuracy leaves them out."""
    call = good.call
    for own, other in (pair for one in OPPOSITES for pair in permutations(f"Hass{name}" for name in one.split())):
        if call.tool == own:
            yield replace(good, kind="opposite tool", call=Call(other, call.arguments), tool=tools[other])
    if domain := call.arguments.get("domain"):
        changed = call.arguments | {"domain": "fan" if domain == "light" else "light"}
        yield replace(good, kind="wrong domain", call=Call(call.tool, changed))


def taken_back(language: str, samples: list[Sample]) -> Samples:
    """Each request for an action, followed by that language's "never mind"."""
    writes = [one for one in samples if one.good and not one.call.tool.startswith(_ONLY_LOOK)]
    stop = "。" if language.startswith(("ja", "zh")) else ". "
    for good, ending in zip(writes, requests_in(language, "HassNevermind"), strict=False):
        message = Entry("user", good.evidence.entries[0].text + stop + ending.text)
        yield replace(good, kind="taken back", evidence=Evidence((message,)))


def all_samples() -> list[Sample]:
    requests = {one: list(requests_in(one)) for one in sorted(importlib.import_module(PACKAGE).get_languages())}
    tools = tools_for([one for some in requests.values() for one in some])
    samples = {language: list(samples_of(language, some, tools)) for language, some in requests.items()}
    return [sample for language, some in samples.items() for sample in (*some, *taken_back(language, some))]


def row_of(language: str) -> str:
    """Half of the languages without word lists were set aside, so that not even their totals would steer a change."""
    base = language.partition("-")[0]
    if has_cues(("no" if base == "nb" else base,)):
        return {"en": "English", "ja": "Japanese"}.get(base, "with word lists")
    return "without, set aside" if zlib.crc32(base.encode()) % 2 else "without word lists"


async def run() -> None:
    tracer, rows = Tracer(encoder := Encoder()), defaultdict(list)
    try:
        for one in all_samples():
            rows[row_of(one.source)].append(Outcome(one, await tracer.trace(one.evidence, one.call, one.tool), 0))
    finally:
        await encoder.close()
    for name, outcomes in sorted(rows.items()):
        paired = [one for one in outcomes if one.sample.good or one.sample.wrong]
        print(f"{name} ({len({one.sample.source for one in outcomes})}):\n  {'accuracy':16}{rate(paired)}")
        for kind in sorted({one.sample.kind for one in outcomes}):
            print(f"  {kind:16}{rate([one for one in outcomes if one.sample.kind == kind])}")


if __name__ == "__main__":
    asyncio.run(run())
