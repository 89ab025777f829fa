"""Which of a tool's required values a request holds, read by the parsers that trace a call's values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....core.calls import ToolSpec
from ....core.roles import inferred_role
from ..parse.dates import dates_in
from ..parse.places import well_known_places
from ..parse.times import time_spans, times_in
from ..text.languages import english
from ..text.negation import negated
from ..text.phrases import find_phrase
from ..text.words import Span, Text, quotations_in, remembered, split
from ..values.identifiers import identifiers_in
from ..values.quantities import plain_numbers
from .request import listed, spoken, verbs
from .vectors import Vectors

# How well a value of each kind fills a field of each kind, the choosiest fields first.
_FILLS: dict[str, dict[str, float]] = {
    "date": {"date": 1, "day": 0.6},
    "time": {"time": 1, "hour": 0.7},
    "identifier": {"identifier": 1, "number": 0.9, "quoted": 1, "name": 0.3},
    "number": {"number": 1, "hour": 0.7, "identifier": 0.4},
    "place": {"place": 1, "quoted": 0.5, "name": 0.3},
    "name": {"quoted": 1, "name": 1, "identifier": 1, "place": 0.6, "word": 0.2},
    "other": {"quoted": 1, "name": 1, "identifier": 1, "place": 0.9, "word": 0.8, "number": 0.5},
}
_NAME = re.compile(r"(?<=[^.!?] )[A-Z][\w'’-]+(?: (?:[A-Z][\w'’-]*|of|the|and)(?<!of)(?<!the)(?<!and))*")
_ADDRESS = re.compile(  # or an airport's code
    r"\b\d+[A-Z]? (?:[A-Z]\w+ ){1,3}(?:St|Street|Ave|Avenue|Rd|Road|Blvd|Boulevard|Lane|Drive|Way)\b"
    r"|(?:(?<=\bfrom )|(?<=\bto ))[A-Z]{3}\b"
)
_SAME_WORD = 0.68
_MOST_OPTIONS = 30


class Value(NamedTuple):
    kind: str
    text: str
    span: Span


@dataclass(frozen=True)
class FieldReading:
    found: float  # 0 to 1
    kind: str
    span: str = ""


@remembered
def values(text: Text) -> list[Value]:
    """Each part of a message that could be a value. Of two readings of the same letters, the first listed wins."""
    days = dates_in(text)
    places = [*well_known_places(text), *(Span(*one.span()) for one in _ADDRESS.finditer(text.raw))]
    readings = {
        "date": [day.span for day in days if day.firm and day.weekday is None],
        "time": time_spans(text),
        "hour": [time.span for time in times_in(text) if [one.text for one in text.before(time.span)] == ["at"]],
        "day": [day.span for day in days if day.weekday is not None],
        "quoted": [span for span in quotations_in(text) if span not in places],
        "identifier": [span for span in identifiers_in(text) if not text.quote(span).isdigit()],
        "place": places,
        "number": [number.span for number in plain_numbers(text)],
        "name": [Span(*one.span()) for one in _NAME.finditer(text.raw) if not text.is_common(split(one[0])[0])],
        "verb": [verb.span for verb in verbs(text)],
        "word": [word.span for word in text.content if not listed("words", "empty").fullmatch(word.text)],
    }
    found: list[Value] = []
    for kind, spans in readings.items():
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            if text.quote(span).strip() and not any(span.overlaps(other.span) for other in found):
                found.append(Value(kind, text.quote(span), span))
    ends = {value.span.end for value in found if value.kind == "place"}
    regions = {end + len(gap) for end in ends for gap in (" ", ", ") if text.folded.startswith(gap, end)}
    found = [one for one in found if one.kind != "place" or one.span.start not in regions]  # Austin, Texas is one place
    return [one for one in found if one.kind == "word" or (one.kind != "verb" and not negated(text, one.span))]


def field_kind(tool: ToolSpec, name: str) -> str:
    schema = tool.schema_of(name)
    if schema.get("type") == "array" and isinstance(schema.get("items"), dict):
        schema = schema["items"]
    words = spoken(name).split()
    if schema.get("type") in ("integer", "number"):
        return "number"
    if schema.get("enum"):
        return "option"
    if schema.get("type") in ("boolean", "object") or inferred_role(tool, name, "", schema) != "fact":
        return "text"  # any request implies one
    if not english("identifier").isdisjoint(words[-1:]) or words[-1:] == ["number"]:
        return "identifier"
    described = [word for word in split(str(schema.get("description") or ""))[:6] if word not in ("from", "to", "name")]
    for said in (words, described):
        for kind in ("date", "time", "name", "place"):
            if listed("fields", kind).search(" ".join(said)) or (kind == "place" and english("place") & {*said}):
                return "place" if kind == "name" and "city" in said else kind
    return "other"


def options(schema: Mapping[str, Any]) -> list[str]:
    listing = schema.get("enum")
    return [spoken(str(one)) or str(one) for one in listing[:_MOST_OPTIONS]] if isinstance(listing, list) else []


def find_fields(
    tool: ToolSpec, names: Sequence[str], said: Text, found: Sequence[Value], own_words: Sequence[str], near: Vectors
) -> dict[str, FieldReading]:
    """A value fills one field only, so two cities need two names."""
    # "Is the product in stock?" repeats the tool's own words, and gives no product.
    free = [one for one in found if one.kind != "word" or near.best([one.text], own_words) < _SAME_WORD]
    kinds = {name: field_kind(tool, name) for name in names}
    readings = {name: FieldReading(1.0, "text") for name in names if kinds[name] == "text"}
    for name in (name for name in names if kinds[name] == "option"):
        readings[name] = FieldReading(_option_found(options(tool.schema_of(name)), said, free, near), "option")
    # The surest pairs first, and among equals the choosiest field.
    unread = sorted(kinds.keys() - readings.keys(), key=lambda name: ([*_FILLS].index(kinds[name]), name))
    pairs = [(_FILLS[kinds[name]].get(one.kind, 0.0), name, at) for name in unread for at, one in enumerate(free)]
    taken: set[int] = set()
    for fit, name, at in sorted(pairs, key=lambda pair: (-pair[0], not _same_end(pair[1], free[pair[2]], said))):
        if fit and name not in readings and at not in taken:
            readings[name] = FieldReading(fit, kinds[name], free[at].text)
            taken.add(at)
    return {name: readings.get(name, FieldReading(0.0, kinds[name])) for name in names}


def _same_end(name: str, value: Value, said: Text) -> bool:
    """Whether both are a journey's start, or both its end."""
    text = re.escape(value.text)
    ends = {"origin": f"from {text}|{text}から", "destination": f"to {text}|{text}(?:まで|へ|行)"}
    return any(english(end) & {*split(name)} and re.search(pattern, said.raw) for end, pattern in ends.items())


def _option_found(choices: Sequence[str], said: Text, found: Sequence[Value], near: Vectors) -> float:
    if any(find_phrase(choice, said, loose=True, name=False) for choice in choices):
        return 1.0
    likeness = near.best([one.text for one in found if one.kind == "word"], choices)
    return min(1.0, max(0.0, (likeness - 0.4) / 0.4))
