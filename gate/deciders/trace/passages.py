"""The evidence as passages to search: messages, tool results, the signed-in state and the system prompt."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from itertools import islice
from threading import Lock
from typing import Literal

from cachetools import LRUCache, cached

from ...base.text import as_json
from ...core.calls import Call, ToolSpec
from ...core.evidence import Evidence, Source
from .parse.dates import Calendar, as_dates, dates_in
from .records import Document, read_document, tokens
from .slots import Slot, content_words, spelled
from .text.languages import english, language_of_chat, languages_of
from .text.speech_acts import has
from .text.verbs import surely_acts
from .text.words import Text, read, split

# A longer message is read only at its ends and around the call's own values.
_LONG, _HITS, _RECENT = 5000, 8, 12
_CACHED_CHARACTERS = 1_500_000
_TODAY_KEY = re.compile(r"(?:current_?|local_?)?(?:today|date|now|datetime|time|timestamp)(?:s?_?date)?", re.I)
_TODAY = re.compile(
    r"today|current (?:date|time)|\bnow\b|\bdate:|今日|本日|現在|今天|오늘|heute|aujourd|hoy es|hoje|oggi|vandaag"
    r"|dzis|dnes|bugun|сегодня|сьогодні"
)
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


class Passage:
    """One message or result. It is read when first needed, and what was read is kept for the chat's next call."""

    def __init__(self, chat: "Chat", origin: Source | Literal["state", "system"], raw: str, at: int = -1) -> None:
        self._chat, self.origin, self.raw = chat, origin, raw
        self.at = at  # its place in the chat; the state and the system prompt come before the first message
        self.call: Call | None = None
        self.age = 0  # how many messages the user has sent since
        self.answers: Passage | None = None  # for the user's message: the assistant's before it
        self.reply: Passage | None = None  # and the other way round

    @cached_property
    def text(self) -> Text:
        raw = self.raw
        if len(raw) > _LONG:
            anchors = dict.fromkeys(tuple(tokens(spelled(slot.value))) for slot in self._chat.slots)
            pieces = (piece for anchor in anchors for piece in self.document.texts_with(list(anchor))[:_HITS])
            ends = raw[: _LONG // 3].rpartition(" ")[0], raw[-_LONG // 3 :].partition(" ")[2]
            raw = min(raw, "\n".join([ends[0], *dict.fromkeys(pieces), ends[1]]), key=len)
        return _in_its_language(raw, self._chat.language)

    @cached_property
    def document(self) -> Document:
        return read_document(self.raw)


class Chat:
    def __init__(self, evidence: Evidence, tool: ToolSpec, slots: list[Slot]) -> None:
        self.evidence, self.tool, self.slots = evidence, tool, slots
        spoken = (entry.text for entry in reversed(evidence.entries) if entry.source != "tool")
        self.language = language_of_chat(list(islice(spoken, _RECENT)))
        self.passages = [Passage(self, entry.source, entry.text, at) for at, entry in enumerate(evidence.entries)]
        self.requests = [passage for passage in self.passages if passage.origin == "user"]
        self.results = [passage for passage in self.passages if passage.origin == "tool"]
        self._link()
        self.languages = self.requests[-1].text.languages if self.requests else ("en",)
        # Today's date is what relative dates are read against. It is no date that anyone asked for.
        facts = {key: value for key, value in evidence.state.items() if not _TODAY_KEY.fullmatch(str(key))}
        self.state = Passage(self, "state", as_json(facts))
        self.system = Passage(self, "system", evidence.system_prompt)
        self.tool_words = frozenset(content_words(split(tool.name) + split(tool.description[:200].split(". ")[0])))

    def trusted_results(self, argument: str, latest: int) -> list[Passage]:
        """Those of the latest results that may ground this argument."""
        tool = self.tool.for_argument(argument)
        return [p for p in self.results[-latest:] if tool.trusts_source("tool", p.call.tool if p.call else "")]

    @cached_property
    def argument_names(self) -> list[str]:
        """All that the schema has, in its order."""
        properties = self.tool.schema.get("properties")
        return list(map(str, properties)) if isinstance(properties, dict) else []

    @property
    def calls_this_turn(self) -> int:
        """Since the user last spoke, up to three."""
        return sum(not one.age for one in self.results[-3:])

    def _link(self) -> None:
        age, offer = len(self.requests), None
        for passage, entry in zip(self.passages, self.evidence.entries, strict=True):
            if passage.origin == "user":
                age, passage.answers = age - 1, offer
                if offer:
                    offer.reply = passage
            if passage.origin != "tool" and passage.raw.strip():
                offer = passage if passage.origin == "assistant" else None
            passage.age, passage.call = age, entry.call

    @cached_property
    def calendar(self) -> Calendar:
        spoken = [passage for passage in self.passages if passage.origin != "tool"][-_RECENT:]
        named = tuple(r for passage in spoken for day in dates_in(passage.text) if day.firm for r in day.readings)
        stated = next(self._todays(), self.evidence.today)
        # Where nothing says when the chat took place, the dates in the tool's own description are a sign of it.
        hints = [request.raw[:_LONG] for request in self.requests[-_RECENT:]] + [str(self.tool.schema)] * (not stated)
        years = frozenset(int(year) for hint in hints for year in YEAR.findall(hint))
        # A chat that doesn't tell its day may be an old one. A value without a year can't have the wrong one.
        dated = stated and any(YEAR.search(str(slot.value)[:40]) for slot in self.slots[:20])
        bygone = any(has("bygone", request.text) for request in self.requests[-1:])
        acts = surely_acts(self.tool) and self.tool_words.isdisjoint(english("bookkeeping"))
        return Calendar(stated or date.today(), named, years, bool(dated) and acts and not bygone)

    def _todays(self) -> Iterator[date]:
        state = self.evidence.state
        texts = [read(f"today {str(value)[:60]}") for key, value in state.items() if _TODAY_KEY.fullmatch(str(key))]
        for text in (*texts, *(request.text for request in reversed(self.requests[-_RECENT:])), self.system.text):
            for today in _TODAY.finditer(text.folded):
                rest = read(text.folded[today.end() : today.end() + 50], text.languages)
                found = as_dates(rest, "", date.today(), firm=False)
                if found and found[0].start <= 24 and re.search(r"\d{4}", rest.folded[: found[0].end]):
                    yield found[1][0]


def read_message(raw: str) -> Text:
    """A message by itself, in whatever language it is."""
    return _in_its_language(raw, language_of_chat([raw]))


def read_prose(field: str) -> Text:
    """A field of a result: in Japanese if it has hiragana, and else in English, since most are too short to tell."""
    return read(field, ("ja",) if not field.isascii() and re.search("[\u3041-\u309f]", field) else ("en",))


@cached(LRUCache(_CACHED_CHARACTERS, getsizeof=lambda text: len(text.raw) + 40), lock=Lock())
def _in_its_language(raw: str, chat: str) -> Text:
    return Text(raw, languages_of(raw, chat))
