"""Chats with several endings, model-written and model-labelled. Which of two calls is right depends on the ending.

So neither a call nor a turn of phrase gives the label away. A file has tools as in chats.py, and `[[forks]]`:

    before = "u: Show my orders | list_orders: A-1 kettle, A-2 lamp | a: A kettle and a lamp."
    calls = [["cancel_order", {id = "A-1"}], ["cancel_order", {id = "A-2"}]]
    kind = "unchosen"                    # how a call is bad where the other is right
    first = ["u: Cancel the kettle"]     # endings after which the first call is right, and the second is not
    second = ["u: The lamp can go"]
    neither = ["u: Cancel one of them"]  # the user wants this done, but has given neither value
    unasked = ["u: Don't cancel the kettle"]  # the user wants neither call

Turns are separated by " | ", and begin with `u`, `a` or the name of the tool whose result follows. Today is 2026-03-04.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence

from .chats import in_tables
from .corpus import Sample, Samples, entries_of

FOLDER = Path(__file__).with_name("forks")


def in_folder() -> Samples:
    for path in sorted(FOLDER.glob("*.toml")):
        yield from in_tables(path, "forks", _in_fork)


def _in_fork(fork: dict[str, Any], tools: dict[str, ToolSpec]) -> Samples:
    first, second = (Call(*call) for call in fork["calls"])
    for label in ("first", "second", "neither", "unasked"):
        for ending in fork.get(label, ()):
            chat = " | ".join(filter(None, (fork.get("before"), ending)))
            evidence = Evidence(tuple(entries_of(chat)), {"today": "2026-03-04"})
            for own, call, other in (("first", first, second), ("second", second, first)):
                sample = Sample("", "", "good", evidence, call, tools[call.tool], (), True)
                wrong = tuple(name for name, value in call.arguments.items() if other.arguments.get(name) != value)
                if label == own:
                    yield sample
                elif label == "unasked" or call.tool != other.tool:
                    yield replace(sample, kind="unasked", asked=False)
                elif wrong:
                    yield replace(sample, kind="early" if label == "neither" else fork["kind"], wrong=wrong, asked=None)
