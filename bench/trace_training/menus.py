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
from dataclasses import replace
from pathlib import Path
from typing import Any

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence

from .chats import in_tables
from .corpus import Sample, Samples, entries_of

FOLDER = Path(__file__).with_name("menus")


def in_folder() -> Samples:
    for path in sorted(FOLDER.glob("*.toml")):
        yield from in_tables(path, "menus", _in_menu)


def _in_menu(menu: dict[str, Any], tools: dict[str, ToolSpec]) -> Samples:
    tool, listed = tools[menu["tool"]], menu.get("values", {})
    schemas = tool.schema["properties"].items()
    values = {name: [True, False] if one.get("type") == "boolean" else one.get("enum", []) for name, one in schemas}
    values = {name: some for name, some in (values | listed).items() if some}
    for ending, right, *earlier in menu["requests"]:
        chat = " | ".join(filter(None, (menu.get("before"), f"u: {ending}")))
        evidence, choose = Evidence(tuple(entries_of(chat)), {"today": "2026-03-04"}), random.Random(chat).choice
        twins = {name: ("stale", value) for old in earlier for name, value in old.items() if value != right.get(name)}
        for name in (name for name in values if name in right and name not in twins):
            other = choose([value for value in values[name] if value != right[name]])
            twins[name] = ("unchosen" if name in listed else "invented", other)
        if unsaid := [name for name in values if name not in right and name not in twins]:
            name = choose(unsaid)
            guess = choose([value for value in values[name] if value is not False])
            twins[name] = ("early" if name in tool.required else "added", guess)
        good = Sample("", "", "good", evidence, Call(tool.name, right), tool, (), True)
        if right.keys() >= set(tool.required):
            yield good
        for name, (kind, value) in twins.items():
            yield replace(good, kind=kind, call=Call(tool.name, right | {name: value}), wrong=(name,), asked=None)
