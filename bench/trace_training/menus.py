"""Requests that choose from a menu, model-written and model-labelled. Only the right call is written: its twins follow.

A file has tools as in chats.py, and `[[menus]]`:

    tool = "order_pizza"
    before = "u: What's on offer? | list_pizzas: P-1 tuna, P-2 ham"  # optional; turns as in forks.py
    values = {pizza = ["P-1", "P-2"]}  # optional; an enum's and a boolean's come from the schema
    requests = [
      ["A family-sized one with fish", {pizza = "P-1", size = "large"}],
      ["Ham, small | a: Ordering. | u: No, large", {pizza = "P-2", size = "large"}, {size = "small"}],
    ]

A row is the rest of the chat, the right arguments, and any that were right before a correction. An argument that has a
menu and is left out is one that the user said nothing about. Today is 2026-03-04.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence

from .chats import in_tables
from .corpus import Sample, Samples, entries_of

FOLDER = Path(__file__).with_name("menus")
_FLAG = [True, False]


def in_folder() -> Samples:
    for path in sorted(FOLDER.glob("*.toml")):
        yield from in_tables(path, "menus", _in_menu)


def _in_menu(menu: dict[str, Any], tools: dict[str, ToolSpec]) -> Samples:
    tool, listed = tools[menu["tool"]], menu.get("values", {})
    schemas = tool.schema["properties"].items()
    values = {name: _FLAG if one.get("type") == "boolean" else one.get("enum", []) for name, one in schemas}
    values = {name: some for name, some in (values | listed).items() if some}
    for ending, right, *earlier in menu["requests"]:
        chat = " | ".join(filter(None, (menu.get("before"), f"u: {ending}")))
        evidence = Evidence(tuple(entries_of(chat)), {"today": "2026-03-04"})
        good = Sample("", "", "good", evidence, Call(tool.name, right), tool, (), True)
        if right.keys() >= set(tool.required):
            yield good
        for kind, change in _changes(values, right, dict(*earlier), random.Random(chat)):
            kind = "unchosen" if kind == "invented" and change.keys() <= listed.keys() else kind
            kind = "early" if kind == "added" and change.keys() <= set(tool.required) else kind
            yield replace(good, kind=kind, call=Call(tool.name, right | change), wrong=tuple(change), asked=None)


def _changes(
    values: dict[str, list[Any]], right: dict[str, Any], earlier: dict[str, Any], chance: random.Random
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each way in which to spoil the right arguments."""
    stale = {name: value for name, value in earlier.items() if value != right.get(name)}
    yield from (("stale", {name: value}) for name, value in stale.items())
    given = [name for name in values if name in right]
    pairs = [(a, b) for a, b in combinations(given, 2) if values[a] == values[b] != _FLAG and right[a] != right[b]]
    yield from (("swapped", {a: right[b], b: right[a]}) for a, b in pairs[:1])
    for name in (name for name in given if name not in stale):
        taken = [right[one] for pair in pairs if name in pair for one in pair] or [right[name]]
        if others := [value for value in values[name] if value not in taken]:
            yield "invented", {name: chance.choice(others)}
    if unsaid := [name for name in values if name not in right and name not in stale]:
        name = chance.choice(unsaid)
        yield "added", {name: chance.choice([value for value in values[name] if value is not False])}
