"""The labelled calls, and which of them are held out. The split was fixed before any case was read."""

import json
import lzma
import tempfile
import tomllib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Entry, Evidence
from gatechat.gate.lab.cases.files import read_cases
from gatechat.scenarios.shipped_cases import shipped_cases

DATA = Path("../shared/data")
TRAFFIC = ("airline", "bfcl-turns", "sgd", "japanese", "wrong-writes")
SINGLE_TURNS = ("when2call-calls", "bfcl-calls")
OUTSIDE = (*TRAFFIC, *SINGLE_TURNS, "airline-runs")
# No conversation that calls one of these services is trained on, and only the calls to them are scored.
HELD_OUT_SERVICES = ("Buses_2", "Homes_1", "Hotels_2", "Music_1", "Services_3")
HELD_OUT_TOOL_SET = range(50, 100)  # BFCL's conversations about the car


@dataclass(frozen=True)
class Sample:
    source: str
    group: str
    kind: str  # "good", or the way in which the call is bad
    evidence: Evidence
    call: Call
    tool: ToolSpec
    wrong: tuple[str, ...] = ()  # the arguments known to be at fault
    asked: bool | None = None  # whether the user wants the action, where that is known

    @property
    def good(self) -> bool:
        return self.kind == "good"


Samples = Iterator[Sample]


def outside(data: Path) -> tuple[list[Sample], list[Sample]]:
    """The samples to train on, and those held out."""
    samples = [sample for name in TRAFFIC for sample in _read(name, _rows(data / "traffic" / f"{name}.jsonl.xz"))]
    samples += [sample for name in SINGLE_TURNS for sample in _read(name, _rows(data / f"{name}.jsonl"))]
    samples += _read("airline-runs", list(_calls_of_runs(_rows(data / "traffic" / "airline-conversations.jsonl.xz"))))
    unseen = {
        sample.group for sample in samples if sample.call.tool.startswith(HELD_OUT_SERVICES) and sample.source == "sgd"
    }

    def held_out(sample: Sample) -> bool:
        if sample.source == "sgd":
            return sample.group in unseen
        if sample.source == "bfcl-turns":
            return int(sample.group.rpartition("-")[2]) in HELD_OUT_TOOL_SET
        return zlib.crc32(sample.group.encode()) % (5 if sample.source == "japanese" else 3) == 0

    scored = [s for s in samples if held_out(s) and (s.source != "sgd" or s.call.tool.startswith(HELD_OUT_SERVICES))]
    return [s for s in samples if not held_out(s) and s.source != "wrong-writes"], scored


def _rows(path: Path) -> list[dict[str, Any]]:
    packed = path.read_bytes()
    return [json.loads(line) for line in (lzma.decompress(packed) if path.suffix == ".xz" else packed).splitlines()]


def _read(source: str, rows: list[dict[str, Any]]) -> Iterator[Sample]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cases.jsonl"
        path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        cases = read_cases(path).cases
    by_id = {row["id"]: row for row in rows}
    for case in cases:
        assert case.call
        good, wrong = case.expected == "proceed", by_id[case.id].get("wrong") or ()
        if twin := by_id.get(case.id.removesuffix("-swap")) if case.id.endswith("-swap") else None:
            wrong = [
                name for name, value in case.call.arguments.items() if twin["call"]["arguments"].get(name) != value
            ]
        kind = "good" if good else case.tags[0] if case.tags else "bad"
        asked = True if good else False if kind == "unasked" else None
        yield Sample(source, case.group, kind, case.evidence, case.call, case.tool, tuple(wrong), asked)


def _calls_of_runs(runs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """GPT-4o's calls that the airline's tools accepted. Even in a failed run, it seldom makes values up."""
    for run in runs:
        messages = run["messages"]
        for at, (message, result) in enumerate(pairwise(messages)):
            if run["model"] == "gpt-4o" and message.get("tool_calls") and not result["content"].startswith("Error"):
                function = message["tool_calls"][0]["function"]
                yield {
                    "id": f"{run['id']}-{at}",
                    "group": f"airline-{run['id'].split('-')[2]}",
                    "expected": "proceed",
                    "call": {"name": function["name"], "arguments": json.loads(function["arguments"])},
                    "messages": messages[:at],
                    "tools": run["tools"],
                }


def written() -> Iterator[Sample]:
    """Model-written dialogues. A row is a chat, a tool, good arguments ({} for none), and bad changes."""
    tools = {
        tool: ToolSpec(tool, spec.pop("description"), {"required": spec.pop("required"), "properties": spec})
        for tool, spec in table("dialogue_tools").items()
    }
    for language, rows in table("dialogues").items():
        for number, (chat, tool, good, *changes) in enumerate(rows):
            evidence, group = Evidence(tuple(entries_of(chat)), {"today": "2026-03-04"}), f"{language}-{number}"
            if good:
                yield Sample("written", group, "good", evidence, Call(tool, good), tools[tool], (), True)
            for change in changes:
                wrong = tuple(change) if good or len(change) == 1 else ()
                yield Sample("written", group, "bad", evidence, Call(tool, good | change), tools[tool], wrong)


def shipped(split: str | None = "tune") -> Iterator[Sample]:
    for case in shipped_cases(split):
        assert case.call
        good = case.expected == "proceed"
        yield Sample(
            "shipped", case.group, "good" if good else "bad", case.evidence, case.call, case.tool, (), good or None
        )


def table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))


def entries_of(chat: str) -> Iterator[Entry]:
    for turn in chat.split(" | "):
        speaker, _, text = turn.partition(": ")
        if speaker in ("u", "a"):
            yield Entry("user" if speaker == "u" else "assistant", text)
        else:
            tool, _, argument = speaker.partition(" ")
            yield Entry("tool", text, Call(tool, {"of": argument} if argument else {}))
