"""Whole chats, model-written and model-labelled. `chats/` is trained on. `held_out/`, with other tools, is not.

A file has `[tools.NAME]` tables (a description, `required`, `properties`) and `[[chats]]`. A chat has an optional
`today` and `state`, and `steps`, each of which is one of:

    {user = "…"}
    {assistant = "…"}
    {call = "NAME", arguments = {…}, result = "…", twins = [{kind = "stale", change = {…}}]}
    {held = "NAME", arguments = {…}, kind = "early", wrong = ["…"]}

A `call` is good, and each twin is that call with some arguments made bad. A `held` call is bad, and leaves no trace.
"""

import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Entry, Evidence

from .corpus import Sample, Samples

TRAINING, HELD_OUT = Path(__file__).with_name("chats"), Path(__file__).with_name("held_out")


def in_folder(folder: Path) -> Samples:
    for path in sorted(folder.glob("*.toml")):
        yield from in_file(path)


def in_file(path: Path) -> Samples:
    return in_tables(path, "chats", _in_chat)


def in_tables(path: Path, key: str, read: Callable[[dict[str, Any], dict[str, ToolSpec]], Samples]) -> Samples:
    """What `read` makes of each of a file's `[[key]]` tables, given its tools. A table's samples are one group."""
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    tools = {name: ToolSpec(name, spec.pop("description"), spec) for name, spec in table["tools"].items()}
    for number, one in enumerate(table[key]):
        for sample in read(one, tools):
            yield replace(sample, source=f"{path.parent.name}/{path.stem}", group=f"{path.stem}-{number}")


def _in_chat(chat: dict[str, Any], tools: dict[str, ToolSpec]) -> Samples:
    entries: list[Entry] = []
    state = chat.get("state", {}) | {key: chat[key] for key in chat.keys() & {"today"}}
    for step in chat["steps"]:
        if "user" in step or "assistant" in step:
            entries.append(Entry("user", step["user"]) if "user" in step else Entry("assistant", step["assistant"]))
            continue
        call = Call(step.get("call") or step["held"], step.get("arguments", {}))
        good = Sample("", "", "good", Evidence(tuple(entries), state), call, tools[call.tool], (), True)
        if "held" in step:
            asked = False if step["kind"] == "unasked" else None
            yield replace(good, kind=step["kind"], wrong=tuple(step.get("wrong", ())), asked=asked)
            continue
        yield good
        for twin in step.get("twins", ()):
            changed = Call(call.tool, call.arguments | twin["change"])
            yield replace(good, kind=twin["kind"], call=changed, wrong=tuple(twin["change"]), asked=None)
        entries.append(Entry("tool", step.get("result", "ok"), call))
