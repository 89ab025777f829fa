"""An argument's role, inferred from its schema, its name and its value unless the tool's owner has marked it."""

import re
from typing import Any

from .calls import Role, ToolSpec

_THOUGHTS = frozenset({"think", "thinking", "thought", "thoughts", "reasoning", "rationale", "scratchpad", "reflect"})
_NAMES = {
    # Text that the agent words itself.
    "prose": "body message msg text content contents subject description note notes comment reason summary memo "
    "details feedback instructions answer reply caption resolution explanation justification html markdown "
    "purpose greeting problem remark remarks "
    "本文 件名 内容 理由",
    # Text that a machine reads.
    "query": "query q search keyword keywords term terms question prompt filter request command cmd expr expression "
    "formula equation sql jql script regex patch diff 検索語 クエリ",
    # A film's title is a fact, and a new ticket's is composed.
    "heading": "title label topic task headline heading タイトル",
    # How a result is laid out, rather than what is in it.
    "layout": "sort sorting order direction ascending descending reverse limit offset page format verbose fields "
    "encoding timeout depth",
    # The same, where the value is a number.
    "size": "head tail page_size per_page top_k start_index context_lines num_results num_lines "
    "max_results max_length max_count max_chars max_tokens max_items",
}
_WORDS = {kind: frozenset(names.split()) for kind, names in _NAMES.items()}
_WRITING = frozenset({"create", "add", "new", "send", "post", "write", "draft", "compose", "open", "file", "save"})
_WRITING |= {"raise", "report", "log", "submit", "publish", "notify", "timer", "alarm", "charge"}
_MEMORIES = frozenset({"entities", "relations", "observations", "memory", "memories", "remember"})
_LONGEST_FACT = 14  # words


def role_of(tool: ToolSpec, argument: str, value: Any) -> Role:
    """The role of a top-level argument. Only following a value to its sources can show that it is derived."""
    if marked := tool.marked_role(argument):
        return marked
    schema = tool.schema_of(argument)
    if isinstance(value, list) and value:
        items = schema.get("items")
        schema, value = items if isinstance(items, dict) else {}, value[0]
    return inferred_role(tool, argument, value, schema)


def inferred_role(tool: ToolSpec, name: str, value: Any, schema: dict[str, Any]) -> Role:
    """The role of one value, at any depth of a call, under its own key and with its own part of the schema."""
    words = _split(name)
    last = words[-1] if words else ""
    if last in _THOUGHTS or _THOUGHTS.issuperset(_split(re.sub("(?i)sequential|tools?", " ", tool.name)) or [""]):
        return "free"
    if isinstance(value, bool) or "enum" in schema or "const" in schema or is_layout(name, value):
        return "choice"
    if not isinstance(value, str):
        return "fact"
    if last in _WORDS["prose"] or last in _WORDS["query"] or (last == "code" and re.search(r"[(=;\n]", value)):
        return "composed"
    if last == "element" and (" " in value or not value.isascii()):
        return "composed"  # an agent that drives a browser says in its own words what it clicks
    if is_edit(name) or (last in ("pattern", "glob") and re.search(r"[*|\\^$[]", value)):
        return "composed"
    if last in ("type", "observations") and not _MEMORIES.isdisjoint(_split(tool.name)):
        return "composed"  # the agent files what it remembers under words of its own
    if last in _WORDS["heading"] and not _WRITING.isdisjoint(_split(tool.name)):
        return "composed"
    return "composed" if len(value.split()) > _LONGEST_FACT and {"address", "id"}.isdisjoint(words) else "fact"


def is_layout(name: str, value: Any) -> bool:
    """Whether an argument only arranges a result: its order, its size or its form."""
    words = _split(name)
    if words[-1:] == ["order"]:  # also a thing that is bought
        return "sort" in words or str(value).lower().startswith(("asc", "desc"))
    if words[-1:] == ["limit"]:  # also a ceiling on spending
        return len(words) == 1 or words[0] in ("result", "results", "row", "page", "search")
    sized = "_".join(words) in _WORDS["size"] and str(value).isdigit()
    return sized or words == ["order", "by"] or "sort" in words or not _WORDS["layout"].isdisjoint(words[-1:])


def is_edit(name: str) -> bool:
    """Whether an argument holds the text that an edit takes out of a file, or puts in."""
    return bool(re.fullmatch("(?:old|new) (?:str|string|text)", " ".join(_split(name))))


def is_query(name: str) -> bool:
    return not _WORDS["query"].isdisjoint(_split(name)[-1:])


def _split(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
