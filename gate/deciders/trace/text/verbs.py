"""What a tool does, by the verb in its name or description, and where a message has that verb."""

import re
from dataclasses import replace
from functools import cache, lru_cache

from ....core.calls import Call, ToolSpec
from ....language.folding import any_of, fold
from .dictionary import find_translated
from .languages import english, table
from .spelling import stem
from .words import Span, Text, occurrences, remembered, split, unspaced

READ, ACT = "read", "act"
UNDOING = ("cancel", "delete", "refund", "stop")
SQL = re.compile(r"(?is:^\s*(?:select\b.{0,2000}\bfrom|(?P<writes>update \S+ set|insert into|delete from))\b)")
_NOT_ONLY_SELECT = re.compile(r"(?i);\s*\S|\b(?:into|insert|update|delete|drop|alter|create|truncate|setval|nextval)\b")
_LOOKING_COMMAND = re.compile(
    r"(?:view|ls|cat|head|tail|grep|wc|du|df|pwd|ps|which|git (?:status|log|diff|show))"
    r"(?: (?!.*--output)[^;|&`$<>\n]*)?"
)
_ALIKE = {"delete": "cancel"}  # people cancel the event that a calendar deletes
_PREAMBLE = re.compile(r"(?is)^.*description: *|^this (?:tool|function) |^(?:send|make)s? an? (?:http )?(?=get )")
_JAPANESE_LOOK = re.compile("(?:取得|検索|表示|一覧|照会|計算|調べ|探[しす]|読み込[みむ])(?:する|します|る|ます)?$")
_JAPANESE_VERB = re.compile("([\u30a1-\u30fc]{2,}|[\u4e00-\u9fff]{2})(?:する|します)$")


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {
        verb: any_of(w.replace("_", " ") for w in words.split()) for verb, words in table("english")["verbs"].items()
    }


def own_description(description: str) -> str:
    """Its start, less any words about the system that the tool belongs to."""
    return description[:600].rpartition("description: ")[2]


def tool_verb(tool: ToolSpec) -> str:
    """READ for a tool that looks or thinks, ACT or a key of english.toml's [verbs] for one that acts, and else ""."""
    return READ if tool.read_only else _verb(tool.name, tool.description[:600])


def surely_acts(tool: ToolSpec) -> bool:
    """False for a tool that looks, and for one whose verb is unknown."""
    return tool_verb(tool) not in (READ, "")


def as_called(tool: ToolSpec, call: Call) -> ToolSpec:
    """A shell, a database or an HTTP client does whatever the call tells it to."""
    orders = [
        (name, order) for name in sorted(english("operation")) if isinstance(order := call.arguments.get(name), str)
    ]
    if len(orders) != 1 or tool.read_only:
        return tool
    name, order = orders[0]
    if (sql := SQL.match(order)) and sql["writes"]:
        return replace(tool, name="sql", description=f"{sql['writes'].split()[0]} rows. {tool.description}")
    selects = sql and not _NOT_ONLY_SELECT.search(order)
    shows = name in ("command", "cmd") and _LOOKING_COMMAND.fullmatch(order)
    return replace(tool, read_only=bool(selects or shows or (name == "method" and order in ("GET", "HEAD"))))


@lru_cache(maxsize=1024)
def _opening(description: str) -> str:
    """Where a description has its verb: the first word or, in Japanese, the first sentence."""
    # Some descriptions begin by saying which system the tool belongs to.
    description = _PREAMBLE.sub("", description)[:80]
    opening = fold(description).partition("。")[0] if unspaced(description[-2:]) else " ".join(split(description)[:1])
    return "" if opening in ("return", "returns") else opening  # as any function does


@lru_cache(maxsize=1024)
def _verb(name: str, description: str) -> str:
    opening, words = _opening(description), split(name)
    # A Japanese description has no first word to go by, and may hold a verb as a noun: 振込先を一覧する.
    looks = name in english("looking") or (not opening.isascii() and not english("looking").isdisjoint(words[:1]))
    if words in (["check", "in"], ["check", "out"]):
        return ACT
    if looks or name.endswith("thinking") or not english("harmless").isdisjoint(words):
        return READ
    # The description comes first: GetRide may "Book a cab". A word such as "order" is a verb only for want of another.
    verbs = [_group(word) for word in (opening, *words) if word == opening or word not in english("nouns")]
    nouns = [_group(word) for word in words if word in english("nouns")]
    verb = next(filter(None, verbs), "")
    if verb == "pay" and "send" in nouns:  # send_email, where send_money pays
        return "send"
    if verb in ("", "create") and "refund" in nouns:  # issue_refund, create_return_label
        return "refund"
    verb = verb or next((_group(word) for word in (*words[:1], *words[-1:]) if word in english("nouns")), "")
    acts = not english("acting").isdisjoint((opening.removesuffix("s"), *words[:1]))
    return verb or (READ if _JAPANESE_LOOK.search(opening) else ACT if acts else "")


def _group(said: str) -> str:
    found = (verb for verb, pattern in _patterns().items() if pattern.search(said))
    return READ if said in english("looking") else next(found, "")


def own_verbs(tool: ToolSpec, text: Text) -> list[Span]:
    """Where a message has the tool's verb: a word of its group, or any form of the word that the tool itself uses."""
    verb = tool_verb(tool)
    listed = verbs_in(text, verb) if verb else []
    if not listed and verb in _ALIKE:
        listed = verbs_in(text, _ALIKE[verb])
    spans = very_verbs(tool, text, translated=not listed)
    return sorted([*listed, *(span for span in spans if not any(map(span.overlaps, listed)))])


def very_verbs(tool: ToolSpec, text: Text, *, translated: bool = True) -> set[Span]:
    """Only the word that the tool itself uses. A group is wider: it has both "pause" and "kill"."""
    verb, opening, words = tool_verb(tool), _opening(tool.description[:600]), split(tool.name)
    named = [word for word in words if _group(word) == verb] if verb not in ("", ACT) else words[:1]
    named += english("harmless").intersection(words[:1])
    stems = {stem(word) for word in (opening, *named) if word not in english("nouns") and not text.is_common(word)}
    spans = {word.span for word in text.words if stem(word.text) in stems}
    if japanese := _JAPANESE_VERB.search(opening):
        spans.update(occurrences(japanese[1], text))
    if spans or not translated:
        return spans
    found = (one for root in filter(str.isascii, stems) for one in find_translated(root, text))
    return {one.span for one in found if one.strength >= 0.8}


def verbs_in(text: Text, verb: str = "") -> list[Span]:
    """Where a message has this verb or, without one, any verb that acts."""
    return [span for span, name in _all_verbs(text) if verb in ("", name)]


@remembered
def _all_verbs(text: Text) -> list[tuple[Span, str]]:
    return sorted(
        (Span(*one.span()), name) for name, found in _patterns().items() for one in found.finditer(text.folded)
    )
