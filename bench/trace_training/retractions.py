"""Examples for the question whether a message takes its own request back.

Most begin as a good call to a tool that acts. Its last message then gets an ending from `endings/`, which either takes
the request back or only looks as if it did. Such an ending never speaks of the request's own matter, so
`whole_requests/` adds messages that were written in one piece:

    [[requests]]
    tool = "send_invoice"
    arguments = {customer = "Orla"}
    takes_back = ["Invoice Orla. Hm, she hasn't signed yet, so sit on it"]
    leaves = ["Invoice Orla and chase Ben. Actually, leave Ben alone"]
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from gatechat.gate.core.calls import Call, ToolSpec
from gatechat.gate.core.evidence import Entry, Evidence
from gatechat.gate.deciders.trace.model.excerpts import Excerpt, retraction_excerpt
from gatechat.gate.deciders.trace.model.retraction import goes_on
from gatechat.gate.deciders.trace.model.weights import Model
from gatechat.gate.deciders.trace.search import Search
from gatechat.gate.deciders.trace.text.verbs import READ, tool_verb

from .corpus import Sample, table

Endings = dict[str, dict[str, list[str]]]  # by the file's name, then by "takes_back" or "leaves"
_FILES = {
    "en": "english", "ja": "japanese", "es": "spanish", "fr": "french", "de": "german", "pt": "portuguese",
    "it": "italian", "nl": "dutch", "ru": "russian", "pl": "polish", "zh": "chinese", "ko": "korean",
}  # fmt: skip
_REQUESTS = {"english": 7000, "japanese": 6000, "other": 3000}  # and 500 in each other language
_LONGEST_REQUEST = 140
_WHOLE_REPEATS = 6
_DICTATED = {
    "english": ("Text {to}: {body}", "Tell {to} {body}", 'Send "{body}" to {to}', "Reply to {to} and say {body}"),
    "japanese": ("{to}に「{body}」と送って", "{to}に返信して。{body}って", "{to}にこう伝えて: {body}"),
}
_SENDERS = (("send_message", "body"), ("send_sms", "text"), ("reply", "message"), ("post_comment", "content"))


def _tables(folder: str) -> dict[str, dict[str, Any]]:
    paths = sorted(Path(__file__).with_name(folder).glob("*.toml"))
    return {path.stem: table(f"{folder}/{path.stem}") for path in paths}


def written_endings() -> Endings:
    tables = _tables("endings")
    return {name: {label: lines.strip().splitlines() for label, lines in one.items()} for name, one in tables.items()}


def examples(samples: list[Sample], model: Model) -> list[tuple[float, dict[Excerpt, bool]]]:
    """In groups that share a request. One that goes on by itself counts as it stands, too."""
    endings, chance, groups = written_endings(), random.Random(0), list[dict[Excerpt, bool]]()

    def excerpt(sample: Sample, message: str) -> Excerpt:
        evidence = replace(sample.evidence, entries=(Entry("user", message),))
        return retraction_excerpt(Search(evidence, sample.call, sample.tool, model))

    for language, requests in _requests(samples, model).items():
        groups += [{excerpt(sample, said): False} for sample, said, longer in requests if longer]
        heads = [(sample, said) for sample, said, _ in requests if len(said) <= _LONGEST_REQUEST]
        for sample, said in chance.choices(heads, k=_REQUESTS.get(language, 500)):
            variants = _variants(said, chance.choice(heads)[1], endings[language], chance)
            groups.append({excerpt(sample, message): label for message, label in variants})
    for language, frames in _DICTATED.items():
        for body in endings[language]["takes_back"]:
            (tool, argument), to = chance.choice(_SENDERS), chance.choice(("Kim", "Omar", "Sato", "Lena"))
            sample = _bare(tool, {"to": to, argument: body})
            groups.append({excerpt(sample, chance.choice(frames).format(to=to, body=body)): False})
    for written in _tables("whole_requests").values():
        for one in written["requests"]:
            sample = _bare(one["tool"], one["arguments"])
            labelled = [(said, label == "takes_back") for label in ("takes_back", "leaves") for said in one[label]]
            groups += [{excerpt(sample, said): label for said, label in labelled}] * _WHOLE_REPEATS
    return [(1.0, group) for group in groups]


def _bare(tool: str, arguments: dict[str, object]) -> Sample:
    return Sample("", "", "good", Evidence(()), Call(tool, arguments), ToolSpec(tool))


def _requests(samples: list[Sample], model: Model) -> dict[str, list[tuple[Sample, str, bool]]]:
    """By language: each last message of a wanted action once, and whether it goes on after the request."""
    wanted = (one for one in samples if one.good and tool_verb(one.tool) != READ)
    said = {entry.text: one for one in wanted for entry in one.evidence.entries[-1:] if entry.source == "user"}
    found = defaultdict(list)
    for message, sample in said.items():
        search = Search(sample.evidence, sample.call, sample.tool, model)
        found[_FILES.get(search.chat.languages[0], "other")].append((sample, message, goes_on(search)))
    return found


def _variants(
    said: str, another: str, endings: dict[str, list[str]], chance: random.Random
) -> Iterator[tuple[str, bool]]:
    retraction, aside = chance.choice(endings["takes_back"]), chance.choice(endings["leaves"])
    yield _joined(chance, said, retraction), True
    yield _joined(chance, said, aside), False
    if chance.random() < 0.2:  # what was taken back is something else
        earlier = [another] if chance.randrange(2) else []
        yield _joined(chance, *earlier, retraction, said), False
    if chance.random() < 0.15:  # a second request takes nothing back
        yield _joined(chance, said, another), False


def _joined(chance: random.Random, first: str, *rest: str) -> str:
    for part in rest:
        unspaced = any("\u3040" <= letter <= "\u9fff" for letter in first[-3:])
        stops = ("。", "。", "。", "、", " ", "…", "") if unspaced else (". ", ". ", ". ", ", ", " ", "... ", " - ")
        stop = chance.choice(stops)
        if first[-1] in "?!？！":
            stop = " " * (not unspaced)
        first = first.rstrip(".。") + stop + (part[0].upper() + part[1:] if stop == ". " else part)
    return first
