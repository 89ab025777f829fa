"""The data in a result's text, whichever way it is laid out: JSON, Python's literals, keyed lines or a table."""

import ast
import csv
import json
import re
from contextlib import suppress
from typing import Any

_JSON_START = re.compile(r'\{\s*"|\[\s*["{\[\d]')
_YAML_ENTRY = re.compile(r"(?m)^ *- (?=[\w-]+:\s.*\n +[\w-]+:\s)")
_BLOCK = re.compile(r"(?:^|\n\r?\n|\n-{3,9}\r?\n)(?=[\w-]+: .*\n[\w-]+: )")
_YAML_KEY = re.compile(r"(?m)^ *([\w-]+):\s")
_TABLE = re.compile(r"(?m)^\|?(?:[^\W\d]|[ ()/#-]){1,40}([,|\t])(?:[^\W\d]|[ ()/#,|\t-]){1,400}\r?(?:\n(?=.*\1).*){2,}")
_MOST_FAILURES, _LONGEST_LITERAL = 50, 300_000


def data_in(raw: str) -> tuple[list[Any], str]:
    """The values in a text, and the text around them."""
    if re.match(r"\s*\[?[{[]\s*'", raw) and len(raw) < _LONGEST_LITERAL:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return [ast.literal_eval(raw.strip())], ""
    values, rest = _json_in(raw)
    if values:
        return values, rest
    return _keyed_in(raw, _YAML_ENTRY) or _keyed_in(raw, _BLOCK, 2) or _table_in(raw) or ([], raw)


def _json_in(raw: str) -> tuple[list[Any], str]:
    """Of a list that was cut short, the whole entries."""
    values, rest, reached, at, failures = [], [], 0, 0, 0
    while failures < _MOST_FAILURES and (start := _JSON_START.search(raw, at)):
        try:
            value, at = json.JSONDecoder().raw_decode(raw, start.start())
        except (ValueError, RecursionError):
            at, failures = start.start() + 1, failures + 1
            continue
        values.append(value)
        rest.append(raw[reached : start.start()])
        reached = at
    return values, "\n".join([*rest, raw[reached:]])


def _keyed_in(raw: str, start: re.Pattern[str], least: int = 1) -> tuple[list[Any], str] | None:
    """Flat entries of "key: value" lines. They may stand below a heading or be cut short, as no YAML parser allows."""
    heading, *blocks = start.split(raw)
    entries = [_YAML_KEY.split(block)[1:] for block in blocks]
    records = [dict(zip(one[::2], (text.strip(" \r\n'\"") for text in one[1::2]), strict=True)) for one in entries]
    flat = all(2 * len(record) == len(entry) for record, entry in zip(records, entries, strict=True))
    alike = len(records) >= least and len({next(iter(one)) for one in records}) == 1
    return ([records], heading) if flat and alike else None


def _table_in(raw: str) -> tuple[list[Any], str] | None:
    """CSV, tab-separated values or Markdown, under a row of headings."""
    if not (table := _TABLE.search(raw)) or table[0].partition(table[1])[2][:1] + table[1] == " ,":  # that is prose
        return None
    lines = [line.strip(" |") for line in table[0].splitlines() if line.strip(" |:-")]
    with suppress(csv.Error, ValueError):  # a table may be rules alone
        keys, *rows = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=table[1]))
        if len(set(keys)) == len(keys) and all(len(row) == len(keys) for row in rows):
            records = [dict(zip(keys, row, strict=True)) for row in rows]
            return [records], f"{raw[: table.start()]}\n{lines[0]}\n{raw[table.end() :]}"
    return None
