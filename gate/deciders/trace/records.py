"""A tool's result as records and their fields, indexed so that finding a value costs the same at any size."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

from cachetools import LRUCache, cached

from ...language.folding import UNSPACED, fold
from .layouts import data_in
from .text.spelling import stem
from .text.words import read

_TOKEN = re.compile(rf"[^\W\d_{UNSPACED}]+|\d+|[{UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)|(?<![\d:+])(?<!:\d\d-)([01]?\d|2[0-3]):([0-5]\d)( ?[Pp][Mm])?")
_HEAD, _THREE_KANA = re.compile("[一-鿿](?![一-鿿ぁ-ゟ])"), re.compile("(?=([ぁ-ゟ]{3}))")
_LINE_END = re.compile(r"\n|; |(?<=[)}])(?:, |、)|(?:, |、)(?=#?[A-Za-z]{1,5}[-_]?\d{3})")
_FILE = re.compile(r"[^@:]+(?:\.[a-z][a-z\d]{0,4}|/)")
_PIECE = re.compile(r"(?s).{1,400}(?:[.!?] |。|$)|.{1,400}\s|.{1,400}")
_DEEPEST, _MOST_HOLDERS, _LONGEST_READ, _LONGEST_NAME = 40, 5000, 2000, 20
_CACHED_CHARACTERS = 6_000_000
_COMPARED = 24  # how many records of a list, and fields of a record, are kept side by side


@dataclass(eq=False, slots=True)
class Group:
    """The entries of one list, or the lines of one text."""

    size: int
    lines: bool = False  # lines are entries to choose from only if they hold values of one kind
    records: list["Record"] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Record:
    group: Group
    position: int
    parent: "Record | None"
    fields: list[tuple[str, str]] = field(default_factory=list)  # keys and texts, those of inner records too

    def __post_init__(self) -> None:
        if self.position < _COMPARED:
            self.group.records.append(self)

    def lineage(self) -> Iterator["Record"]:
        record: Record | None = self
        while record:
            yield record
            record = record.parent


class Field(NamedTuple):
    key: str
    record: Record | None


class Score(dict[str, float]):
    """The tokens that describe a record, each with its weight."""

    def total(self) -> float:
        return sum(self.values())


def tokens(text: str) -> list[str]:
    """What the index knows a text by: stems, numbers without leading zeros, and pairs of unspaced characters."""
    found = []
    for run in _TOKEN.findall(fold(text)):
        if run.isdigit():
            found.append(run.lstrip("0") or "0")
        elif _IS_UNSPACED(run):
            found += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
        else:
            found.append(stem(run))
    return found


def is_prose(text: str) -> bool:
    """Whether a field was written by someone, rather than by a program."""
    return len(re.findall(r"\b[^\W\dA-Z_]+ |[\u3041-\u309f]+", text[:200])) >= 3


def day_tokens(month: int | None, day: int | None, weekday: int | None) -> list[str]:
    """For whichever of these are known, so that "Friday" and "March 6" both describe 2026-03-06."""
    known = {f"weekday {weekday}": weekday is not None, f"month {month}": month, f"day {month} {day}": day}
    return [token for token, given in known.items() if given]


def time_tokens(minutes: int) -> list[str]:
    """The time on a clock's face, and the half of the day."""
    return [f"time {minutes % 720}", f"half {minutes // 720}"]


def kana_tokens(text: str) -> list[str]:
    """Every three hiragana in a row. Fewer are mostly particles."""
    return _THREE_KANA.findall(text)


def field_tokens(text: str) -> set[str]:
    found = {*tokens(text), *([fold(text)] if "@" in text else [])}  # an address counts as a whole too
    # The nouns that pairs of characters miss: the 傘 of 日傘, the みかん of 有田みかん.
    if len(text) < _LONGEST_NAME and not text.isascii():
        found.update(_HEAD.findall(text), kana_tokens(text))
    for written, hour, minute, late in _MOMENT.findall(text):
        if not written:
            found.update(time_tokens(60 * (int(hour) % 12 + 12 if late else int(hour)) + int(minute)))
            continue
        with suppress(ValueError):
            day = date.fromisoformat(written)
            found.update(day_tokens(day.month, day.day, day.weekday()))
    return found


class Document:
    """Nothing changes after it is made, so threads may share it."""

    def __init__(self, raw: str) -> None:
        self.size = len(raw)
        self.fields: dict[str, list[Field]] = {}  # by their text, in order of appearance
        self.columns: dict[str, list[str]] = {}  # the texts under each key
        self._index: dict[str, list[str]] = {}
        self._add_text(raw, "", None, 0)

    def texts_with(self, wanted: list[str]) -> list[str]:
        """The texts that may have all of these tokens: those that have the rarest."""
        return min((self._index.get(token, []) for token in wanted), key=len, default=[])

    @cached_property
    def prose(self) -> tuple[str, ...]:
        """The tokens of a short result's sentences, less the small words."""
        texts = (read(text) for text in self.fields if self.size < _LONGEST_READ and is_prose(text))
        return tuple(token for text in texts for word in text.content for token in tokens(word.text))

    def has(self, token: str) -> bool:
        return token in self._index

    def scores(self, words: Iterable[str]) -> dict[Group, dict[Record, Score]]:
        """Which of these tokens describe each record. One counts for less the more of a list's records have it."""
        scores: dict[Group, dict[Record, Score]] = defaultdict(lambda: defaultdict(Score))
        for token in dict.fromkeys(words):
            fields = (one for text in self._index.get(token, [])[:_MOST_HOLDERS] for one in self.fields[text])
            holders = {record for one in fields if one.record for record in one.record.lineage()}
            counts = Counter(record.group for record in holders)
            for record in holders:
                if counts[record.group] < record.group.size:
                    scores[record.group][record][token] = counts[record.group] ** -0.5
        return scores

    def _add_text(self, raw: str, key: str, record: Record | None, depth: int) -> None:
        parts, prose = data_in(raw) if depth < _DEEPEST else ([], raw)
        if parts:
            self._add(parts if len(parts) > 1 else parts[0], key, record, depth + 1)
        lines = [entry for line in _LINE_END.split(prose) for entry in _entries(line.strip()) if entry.strip("[],")]
        group = Group(len(lines), lines=True)
        for position, line in enumerate(lines):
            own = Record(group, position, record) if len(lines) > 1 else record
            for piece in _PIECE.findall(line) if len(line) > 400 else (line,):
                self._add_field(piece, key, own)

    def _add(self, value: Any, key: str, record: Record | None, depth: int) -> None:
        if isinstance(value, str):
            self._add_text(value, key, record, depth) if len(value) > 80 else self._add_field(value, key, record)
        elif depth >= _DEEPEST or value is None:
            return
        elif isinstance(value, list | tuple):
            group = Group(len(value))
            for position, inner in enumerate(value):
                self._add(inner, key, Record(group, position, record), depth + 1)
        elif isinstance(value, dict):
            value = {str(name): inner for name, inner in value.items()}
            # A table of records under their identifiers is a list too.
            group, keyed = Group(len(value)), all(re.search(r"[\d.@]", name) for name in value)
            keyed = keyed or (len(value) > 1 and all(name[:1].isupper() for name in value) and _alike(value.values()))
            for position, (name, inner) in enumerate(value.items()):
                own = Record(group, position, record) if keyed else record
                if keyed or name.isupper() or (isinstance(inner, dict) and any(map(str.isdigit, name))):
                    self._add_field(name, key, own)
                self._add(inner, key if keyed else name, own, depth + 1)
        else:
            self._add_field(str(value), key, record)

    def _add_field(self, text: str, key: str, record: Record | None) -> None:
        if text not in self.fields:
            self.fields[text] = []
            for token in field_tokens(text):
                self._index.setdefault(token, []).append(text)
        self.fields[text].append(Field(key, record))
        self.columns.setdefault(key, []).append(text)
        while record and len(record.fields) < _COMPARED:
            record.fields.append((key, text))
            record = record.parent


def _alike(values: Iterable[Any]) -> bool:
    """Whether these are identifiers of one form, as in a table from names to them."""
    forms = {re.sub(r"\d", "0", re.sub("[^\\W\\d]", "a", str(value)[:40])) for value in values}
    return len(forms) == 1 and "0" in min(forms)


def _entries(line: str) -> list[str]:
    """The line itself, unless it lists files side by side, as `ls` does."""
    names = re.split(r"\t\s*|, |、|  +", line)
    names = names if len(names) > 1 else line.split()
    files = sum(len(name) < 200 and bool(_FILE.fullmatch(name)) for name in names)
    return names if files > max(1, len(names) * 0.6) else [line]


@cached(LRUCache(_CACHED_CHARACTERS, getsizeof=lambda document: document.size + 200), lock=Lock())
def read_document(raw: str) -> Document:
    return Document(raw)
