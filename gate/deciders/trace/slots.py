"""A call's arguments as single values, each with its part of the schema."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...base.text import as_json
from ...core.calls import Call, Role, ToolSpec
from ...core.roles import inferred_role
from .text.dictionary import usual_glosses
from .text.languages import common, english
from .text.spelling import stem
from .text.words import split

_DEEPEST = 24
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# A Japanese description's particles, and its verbs of one kanji, which would be found in any message.
_PARTICLES = re.compile("(?:(?<![一-鿿])[一-鿿](?![のをはがに]))?[ぁ-ゟ]+")
_QUOTED = re.compile(r"(?:(?<![a-z])['\"`“]|「)([^'\"`”」]{1,40})['\"`”」]")
_EXAMPLE = re.compile(r"\be\.?g\b|such as|example|instance|\blike\b|format|例|など|形式")
_ASIDE = re.compile(rf"[(（][^)）]{{0,80}}(?:{_EXAMPLE.pattern})[^)）]{{0,80}}[)）]")
_TELLS = re.compile(r"\b(?:use|pass|set|specify|give|enter|or|means)\b|なら|指定|渡|使|入力|入れ|にし")
_STATES = re.compile(r"\b(?:unless|always|default\w*|for the)\b|既定|デフォルト|省略|通常")
_WARNS = re.compile(r"\b(?:never|avoid|(?:do not|don't) (?:use|pass|set))\b|しないで|禁止")
_SWEEPING = re.compile(r"\b(?:all|every\w*)\b|全|すべて")
_ORDINARILY = re.compile(
    r"\b(?:unless|otherwise|always|usually|normally|default\w*|own|current\w*|now|asking|(?:signed|logged).in"
    r"|authenticated|(?:if|when)(?: \w+){0,3} (?:no|not|none|\w+n't|un\w+))\b"
    r"|なければ|ない(?:場合|とき|限り)|省略|既定|デフォルト|通常|本人|自分|現在"
)


@dataclass(frozen=True)
class Slot:
    path: str  # "items[0].sku"
    name: str  # "sku"
    value: Any
    schema: dict[str, Any]
    required: bool
    listed: bool = False  # one of several in an array
    argument: str = ""  # the top-level argument that holds it: "items"
    role: Role = "fact"
    marked: Role | None = None
    inner: bool = False  # a fact inside composed text, or a folder on a path
    turned: bool = False  # its name usually points the other way

    @property
    def description(self) -> str:
        return str(self.schema.get("description") or "")

    @property
    def options(self) -> list[Any]:
        options = self.schema.get("enum")
        return options if isinstance(options, list) else []

    @cached_property
    def about(self) -> str:
        return f"{self.name} {self.description[:500]}".lower()

    @cached_property
    def name_words(self) -> list[str]:
        return split(self.name)

    def named(self, kind: str) -> bool:
        """Whether the argument's name has a word from this list in english.toml, or from one of these."""
        return any(not english(one).isdisjoint(self.name_words) for one in kind.split())

    @cached_property
    def keywords(self) -> list[str]:
        """The words of its name, and then of its description's first sentence, that say what it means."""
        return content_words(self.name_words + split(_PARTICLES.sub(" ", self.description[:300].split(". ")[0])))

    def fits(self, words: Iterable[str], *, named: bool = False) -> bool:
        """Whether one of these words is a keyword or, if `named`, a word of the name."""
        keys = content_words(self.name_words) if named else self.keywords
        return any(
            stem(word) == stem(key) or (len(key) >= 3 and word.startswith(key.removesuffix("s")))
            for said in words
            for word in (said, *usual_glosses(said))
            for key in keys
        )

    @cached_property
    def is_default(self) -> bool:
        if "default" in self.schema:
            return spelled(self.schema["default"]).lower() == spelled(self.value).lower()
        value = re.escape(spelled(self.value)[:80])
        stated = rf"default(?:s|ed)?(?: value)?(?: is| to|:)?(?: set to)? ['\"`]?{value}(?!\w|\.\d)"
        own = self.value in english("own") if isinstance(self.value, str) else False  # such as 'primary'
        named = re.search(stated + (rf"|['\"`「]{value}['\"`」]" if own else ""), self.description, re.I)
        return bool(named or (_ORDINARILY.search(self.prescription) and not _SWEEPING.search(self.prescription)))

    @cached_property
    def prescription(self) -> str:
        """The description's sentence that tells the agent to use this keyword. An example or a name is none."""
        value, description = spelled(self.value).lower(), _ASIDE.sub("", self.description[:1000].lower())
        if self.options or spelled(self.value).istitle() or not re.fullmatch(r"[^\d\s]{1,24}|-?\d{1,4}", value):
            return ""
        bare = rf"(?:\b(?:use|pass|or) |[は、ばら] ?){re.escape(value)}(?: (?:for|if|when|unless)\b| ?[をと]|$)"
        others = set(_QUOTED.findall(description)) - {value}
        for sentence in re.split(r"(?<!e\.g)[.;] |[。\n]|, (?=or )", description):
            alone = _QUOTED.findall(sentence) == [value] or re.search(bare, sentence)
            tells = _TELLS.search(sentence)
            told = (_ORDINARILY.search(sentence) and (tells or _STATES.search(sentence))) or (tells and not others)
            if (
                alone
                and told
                and not _WARNS.search(sentence)
                and not _EXAMPLE.search(sentence.partition(value)[0] + sentence[-12:])
            ):
                return sentence
        return ""

    @cached_property
    def side(self) -> int:
        return side_of(self.name_words) * (-1 if self.turned else 1)


def side_of(words: list[str]) -> int:
    """-1 if these words speak of where or when something starts, 1 if of where or when it ends, else 0."""
    forms = {*words, "".join(words[:2]), *(word[:6] for word in words)}
    return bool(forms & english("destination")) - bool(forms & english("origin"))


def spelled(value: Any) -> str:
    """A value as text, with 2.0 as "2"."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.strip() if isinstance(value, str) else as_json(value)


def content_words(words: list[str]) -> list[str]:
    return [word for word in dict.fromkeys(words) if word not in english("filler") and word not in common(("en",))]


def slots_of(call: Call, tool: ToolSpec) -> list[Slot]:
    slots = _walk(Slot("", "", call.arguments, tool.schema, True), tool, 0)
    stay = _ends_of_a_stay(tool)
    return [
        replace(
            one,
            role=one.marked or inferred_role(tool, one.name, one.value, one.schema),
            # A stay begins with the arrival, where a journey ends with it. A pull request goes to its base.
            turned=(one.name in stay and bool(_DATE.fullmatch(spelled(one.value))))
            or (one.name == "base" and "head" in call.arguments),
        )
        for one in slots
    ]


def _ends_of_a_stay(tool: ToolSpec) -> list[str]:
    """An arrival that the schema lists before its departure, with no origin or destination beside them."""
    names = (str(name) for name in _table(tool.schema.get("properties")))
    sided = [name for name in names if side_of([word for word in split(name) if word not in ("min", "max")])]
    return sided if len(sided) == 2 and "arriv" in sided[0].lower() and "depart" in sided[1].lower() else []


def _walk(slot: Slot, tool: ToolSpec, depth: int) -> Iterator[Slot]:
    schema, value = _resolve(slot.schema, tool.schema), slot.value
    is_default = depth > 0 and "default" in schema and schema["default"] == value
    if (
        depth >= _DEEPEST
        or slot.marked == "free"
        or is_default
        or not isinstance(value, dict | list)
        or (depth and not value)
    ):
        yield replace(slot, schema=schema)
    elif isinstance(value, dict):
        properties, required = _table(schema.get("properties")), schema.get("required")
        for key, inner in value.items():
            part = _table(properties.get(key, schema.get("additionalProperties")))
            needed = slot.required and isinstance(required, list) and key in required
            path = f"{slot.path}.{key}" if slot.path else str(key)
            argument = slot.argument if depth else str(key)
            own = Slot(path, str(key), inner, part, needed, slot.listed, argument, marked=tool.marked_role(argument))
            yield from _walk(own, tool, depth + 1)
    else:
        part = {key: schema[key] for key in ("description", "enum") if key in schema} | _table(schema.get("items"))
        for at, inner in enumerate(value):
            yield from _walk(
                replace(slot, path=f"{slot.path}[{at}]", value=inner, schema=part, listed=True), tool, depth + 1
            )


def _resolve(schema: dict[str, Any], root: dict[str, Any], depth: int = 0) -> dict[str, Any]:
    """The schema with local references and alternatives merged in, as pydantic and MCP servers write them."""
    if depth >= 6:
        return schema
    merged: dict[str, Any] = {}
    if isinstance(reference := schema.get("$ref"), str):
        target = root
        for step in reference.split("/")[1:]:
            target = _table(target.get(step))
        merged |= _resolve(target, root, depth + 1)
    for key in ("allOf", "anyOf", "oneOf"):
        listed = schema.get(key)
        parts = [_resolve(_table(part), root, depth + 1) for part in listed] if isinstance(listed, list) else []
        if constants := [part for part in parts if "const" in part]:
            labels = (f"{part['const']}: {part.get('title') or part.get('description') or ''}" for part in constants)
            description = f"{schema.get('description', '')} {'; '.join(labels)}"
            return schema | {"enum": [part["const"] for part in constants], "description": description}
        for part in reversed(parts):
            merged |= part
    return merged | schema


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
