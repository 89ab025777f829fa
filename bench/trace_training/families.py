"""Tools that are easily mixed up, and requests that tell them apart. They are model-written and model-labelled.

    [[families]]
    arguments = {order_id = "A-1"}
    tools = {cancel_order = "Cancel an order.", return_order = "Start a return.", reorder = "Order it again."}
    wants.cancel_order = ["Stop A-1 before it ships", "Call it off | a: Which order? | u: A-1"]
    wants."return_order reorder" = ["Take A-1 back and send me another"]

After a chat, the tools that its key names are wanted, and the others are not. Turns are written as in forks.py.
"""

import tomllib
from dataclasses import replace
from pathlib import Path

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Evidence

from .corpus import Sample, Samples, entries_of

FOLDER = Path(__file__).with_name("families")


def in_folder() -> Samples:
    for path in sorted(FOLDER.glob("*.toml")):
        for number, family in enumerate(tomllib.loads(path.read_text(encoding="utf-8"))["families"]):
            arguments, group = family["arguments"], f"{path.stem}-{number}"
            schema = {"properties": {name: {} for name in arguments}, "required": list(arguments)}
            for wanted, chat in ((names.split(), one) for names, some in family["wants"].items() for one in some):
                evidence = Evidence(tuple(entries_of(f"u: {chat}")))
                for name, description in family["tools"].items():
                    call, tool = Call(name, arguments), ToolSpec(name, description, schema)
                    good = Sample(f"families/{path.stem}", group, "good", evidence, call, tool, (), True)
                    yield good if name in wanted else replace(good, kind="unasked", asked=False)
