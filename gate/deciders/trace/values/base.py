"""A value as something to look for. Each kind of value knows its own mentions, and those of its rivals."""

import re
from dataclasses import dataclass
from functools import cached_property

from ....core.roles import is_layout
from ..passages import Chat
from ..records import tokens
from ..slots import Slot, spelled
from ..text.verbs import READ, tool_verb
from ..text.words import How, Mention, Span, Text

# An address's second line, or an argument whose description lets it be empty.
_MAY_BE_EMPTY = re.compile(r"^\D+2 |''|\"\"|empty|blank|optional|if any|空|任意")


@dataclass(frozen=True)
class EmbeddingQuery:
    """What to ask the encoder when no words match."""

    how: How
    labels: tuple[str, ...]
    rivals: tuple[str, ...] = ()
    topic: tuple[str, ...] = ()  # what every option is about, so that "a room" asks for no suite
    settled: tuple[Span, ...] = ()  # what the parsers have read, and no phrase may touch


class Target:
    # Whether a mention counts only if no negation governs it. Flags and free text read negations themselves.
    negatable = True
    # Values of one layer compete for a message's words. An hour and its minute are in different layers of one time.
    layer = ""

    def __init__(self, slot: Slot, chat: Chat) -> None:
        self.slot, self.chat, self.value = slot, chat, spelled(slot.value)
        self.key: tuple[object, ...] = (type(self), slot.argument, slot.name, self.value)

    @cached_property
    def kind(self) -> tuple[object, ...]:
        """Targets of one kind have the same `same_kind_spans`, so those are read once for all of them."""
        return self.key[:3]

    @cached_property
    def anchors(self) -> list[list[str]]:
        """For each way in which data may spell the value, the tokens that it then has."""
        return [tokens(self.value[:200])]

    @property
    def is_code(self) -> bool:
        """Whether the value names one thing, so that it can't be in a result by chance."""
        return self.slot.name_words[-1:] in (["id"], ["ids"], ["number"], ["no"])

    @property
    def magnitude(self) -> float | None:
        """What values of this kind are ordered by, if anything."""
        return None

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        """People's words are read loosely; data must have the value as it is."""
        raise NotImplementedError

    def find_in_field(self, key: str, text: Text) -> list[Mention]:
        return self.find(text, loose=False)

    def same_kind_spans(self, text: Text) -> list[Span]:
        """Where the text names any value of this kind."""
        return []

    def default_reason(self) -> How | None:
        """Why the value may stand although nobody said it."""
        # A look-up may use any keyword of its schema. For a write, "all" is a choice that the user has to make.
        if self.slot.is_default or (self.slot.prescription and tool_verb(self.chat.tool) == READ):
            return "default"
        if self.slot.name == "type" and any(one.name == self.value for one in self.chat.slots[:20]):
            return "implied"  # {"type": "text", "text": …}
        # Skipping records takes a reason, such as having read the page before.
        skips = self.slot.name == "offset" and self.value != "0" and not self.chat.results
        harmless = self.slot.marked == "choice" or (is_layout(self.slot.name, self.slot.value) and not skips)
        looks = tool_verb(self.chat.tool) == READ or not (tool_verb(self.chat.tool) or self.slot.required)
        return "open" if harmless and looks and self.slot.role == "choice" else None

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        """None if the encoder has nothing to add about this text."""
        return None

    def parts(self) -> list[list["Target"]]:
        """The ways in which the value may have been put together from others, the likeliest first."""
        return []


class Blank(Target):
    """Null, empty, a wildcard or a free argument: a value that claims nothing."""

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        return []

    def default_reason(self) -> How | None:
        missing = self.slot.required and self.value == "" and self.slot.role not in ("free", "composed")
        allowed = _MAY_BE_EMPTY.search(f"{self.slot.name} {self.slot.description}".lower())
        return super().default_reason() or (None if missing and not allowed else "open")
