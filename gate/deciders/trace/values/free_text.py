"""Text that the agent words itself. Its facts are judged one by one, and a search also by the words that it shares."""

import re
from dataclasses import replace
from functools import cached_property

from ....core.roles import is_edit, is_query
from ....language.folding import fold
from ..parse.dates import date_spans
from ..parse.numbers import numbers_in
from ..parse.places import find_place, places_in, well_known_places
from ..records import tokens
from ..text.languages import english
from ..text.phrases import find_sound, translates
from ..text.spelling import stem
from ..text.verbs import READ, SQL, tool_verb, verbs_in
from ..text.words import Mention, Span, Text, Word, cover, occurrences, quotations_in, read, unspaced
from .base import EmbeddingQuery, Target
from .choices import find_words
from .identifiers import Identifier
from .names import Name
from .quantities import Amount, plain_numbers

_MOST_WORDS, _RECENT = 120, 8
_DICTATED = re.compile(r"\b(?:command|using|run|execute)\b|`| --?[a-z]")
_CODE = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+\w|https?://[^\s\"')<>]+\w|\b[A-Z]{2}\d\d(?: [A-Z\d]{4}){3,7}(?: \d{1,3})?\b"
    r"|(?<![\w-])(?=[\w-]{0,40}\d{3})(?:[A-Za-z][\w-]{0,60}(?:\.[a-z]{2,4}\b)?|\d{2,4}-\d{2,4}-\d{4}|\d{7,}|0\d{3,}"
    r"|\d[A-Z][A-Z\d]{6,30})"
    r"(?<!-)",
    re.A,
)
_FILTER = re.compile(r"\S+ (?:[=~]|contains) ")
_SOURCE_FILE = re.compile(
    r"(?i)(?:\.(?:py|[jt]sx?|go|rs|rb|java|kt|swift|cs|cpp|[ch]|sh|php|css|html|ya?ml|toml)|dockerfile|makefile)$"
)
_DOCUMENT = re.compile(r"(?:[\w-]|(?<=\w)\.(?=\w)){1,80}?\.(?:pdf|docx?|xlsx?|pptx?|csv|zip)(?![a-z])", re.A)
_ADDRESS = re.compile(r"@[\w-]+\.[a-z]{2}|://(?!localhost|127\.|0\.)|^[A-Z]{2}\d\d[A-Z\d ]{10}|^[A-Z]+-\d{3}|^\d{7}")
_MONEY = re.compile(r"[$€£¥]|円|dollar|euro|yen|usd|eur")
_ARITHMETIC = re.compile(r"[\d\s.,+*/()%^-]+")


class FreeText(Target):
    negatable = False

    @cached_property
    def _own(self) -> Text:
        # Labels such as "track:" are the tool's syntax.
        bare = re.sub(r"\b[a-z]+:(?=[^\s/])", " ", self.value[:1500])
        return read(bare, ("en",) if bare.isascii() else self.chat.languages)

    @cached_property
    def follows_request(self) -> bool:
        """Whether the words themselves must be the user's: those of a search, or of something that was dictated."""
        slot, latest = self.slot, [request.text for request in self.chat.requests[-1:]]
        if slot.role != "composed" or slot.marked:
            return slot.role != "composed"
        if self._is_example and not (slot.named("program") or self._is_command):  # "ls -la" may be just what is needed
            return not slot.is_default
        if self._is_command:
            return any(_DICTATED.search(text.folded) for text in latest)
        if self._is_source or is_edit(slot.name) or _ARITHMETIC.fullmatch(self.value) or SQL.match(self.value):
            return False
        if slot.name in ("pattern", "glob") or (slot.name in ("q", "filter") and _FILTER.match(self.value)):
            return False  # most of its words are the tool's own
        others = fold(" ".join(str(other.value) for other in self.chat.slots[:50] if other is not slot))
        quoted = (text.folded[slice(*span)] for text in latest for span in quotations_in(text))
        dictated = slot.required and any((" " in one or not one.isascii()) and one not in others for one in quoted)
        label = re.compile(rf"\b{re.escape(' '.join(slot.name_words))}(?: ?: | - | ['\"“])")  # "with the content: milk"
        dictated = dictated or (slot.required and any(label.search(text.folded) for text in latest))
        sought = slot.name == "subject" or (slot.required and slot.name_words[-1:] == ["text"])
        examined = sought and tool_verb(self.chat.tool) == READ
        return is_query(slot.name) or dictated or examined or self._nothing_to_say()

    @property
    def _is_example(self) -> bool:
        return len(self.value) > 2 and any(f"{mark}{self.value}{mark}" in self.slot.description for mark in "'\"`")

    @property
    def _is_command(self) -> bool:
        return not {"command", "cmd"}.isdisjoint(self.slot.name_words)

    @cached_property
    def _is_source(self) -> bool:
        """Whether it is a program, or goes into a program's files."""
        paths = (str(one.value) for one in self.chat.slots[:20] if one.named("file"))
        saved = tool_verb(self.chat.tool) != "send" and any(_SOURCE_FILE.search(path[-60:]) for path in paths)
        return saved or self.slot.named("program")

    def _nothing_to_say(self) -> bool:
        """As after "Send something to Omar", where any text at all is made up."""
        if (
            len(self.chat.passages) != 1
            or not self.chat.requests
            or not (verbs := verbs_in(self.chat.requests[0].text))
        ):
            return False
        others = fold(" ".join(str(slot.value) for slot in self.chat.slots[:50] if slot.role != "composed"))
        words = (word for word in self.chat.requests[0].text.content if not any(map(word.span.overlaps, verbs)))
        return all(
            w.text in others or w.text in english("indefinite") or "\u3041" <= w.text[0] <= "\u309f" for w in words
        )

    def facts(self) -> list[Target]:
        """The addresses, identifiers and amounts inside the text, and the places that a search names."""
        found: list[Target] = []
        for line in self.value.splitlines():
            for piece in re.findall(r".{1,2000}(?:\s|$)|.{1,2000}", line):
                found += self._facts_in(read(piece, ("en",) if piece.isascii() else self.chat.languages))
        if self._is_source and self.value.count("\n") and not SQL.match(self.value):
            found = [fact for fact in found if _ADDRESS.search(fact.value)]  # its numbers and names are its own
        return list({fact.key: fact for fact in found}.values())

    def _facts_in(self, text: Text) -> list[Target]:
        slot = replace(self.slot, schema={}, name="", inner=True)
        if _ARITHMETIC.fullmatch(self.value) and re.search(r"[+*/]| - ", self.value):
            numbers = map(float, re.findall(r"\d{1,30}(?:\.\d+)?", text.raw))
            # A rate such as 0.043 or 1.04 is a percentage in other words.
            figures = (n for n in numbers if n > 100 or (n >= 2 and n != round(n * 2) / 2))
            return [Amount(replace(slot, value=n), self.chat, n) for n in figures]
        codes = [Span(*code.span()) for code in _CODE.finditer(text.raw)]
        if tool_verb(self.chat.tool) == "send":  # elsewhere the agent may be naming a file of its own
            named = (Span(*one.span()) for one in _DOCUMENT.finditer(text.raw))
            codes += [one for one in named if not any(map(one.overlaps, codes))]
        writes = (sql := SQL.match(self.value)) and sql["writes"]
        found: list[Target] = [Identifier(replace(slot, value=text.raw[slice(*span)]), self.chat) for span in codes]
        taken = codes + date_spans(text)
        for number in plain_numbers(text):
            (start, end), value = number.span, abs(number.values[0])
            money = _MONEY.search(text.folded, max(0, start - 1), end + 7)
            everyday = value <= 100 or 1900 < value < 2100 or value == 1000 or number.spelled or number.ordinal
            if (money or not everyday or (writes and value > 1)) and not any(map(number.span.overlaps, taken)):
                found.append(Amount(replace(slot, value=value), self.chat, value))
        places = well_known_places(text) if self.follows_request else []
        names = [text.quote(span) for span in places if not text.lower_case(span) and span.end - span.start > 2]
        return found + [Name(replace(slot, name="place", value=name), self.chat) for name in names]

    @cached_property
    def _terms(self) -> list[Word]:
        terms = []
        for word in self._own.content or self._own.words:
            if unspaced(word.text) and len(word.text) > 3 and not "\u30a1" <= word.text[0] <= "\u30fc":
                pairs = range(word.span.start, word.span.end - 1)
                terms += [Word(self._own.folded[at : at + 2], Span(at, at + 2)) for at in pairs]
            else:
                terms.append(word)
        return list({term.text: term for term in terms}.values())[:_MOST_WORDS]

    def _hits(self, term: Word, text: Text) -> list[Span]:
        if spans := occurrences(term.text, text):
            return spans
        if term.text.isdigit():
            return [n.span for n in numbers_in(text) if len(term.text) < 20 and int(term.text) in n.values]
        places = next((places for span, places in places_in(self._own).items() if span.holds(term.span)), ())
        mentions = (
            find_place(places, text, loose=True) if places else find_sound([term.text], text) if text.foreign else []
        )
        return [mention.span for mention in mentions] or find_words([term.text], text)

    @cached_property
    def _unsaid(self) -> list[Word]:
        """The terms that no recent message of the user's has, nor a trusted result that wasn't asked for them."""
        chat, data = self.chat, self.chat.trusted_results(self.slot.argument, _RECENT)
        return [
            term
            for term in self._terms
            if not any(self._hits(term, request.text) for request in chat.requests[-_RECENT:])
            and not any(
                all(map(passage.document.has, tokens(term.text))) and term.text not in fold(str(passage.call))
                for passage in (chat.state, *data)
            )
        ]

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        if spans := occurrences(fold(self.value).rstrip(".!?。"), text):
            return [Mention(span, "exact") for span in spans]
        if not loose or not self.follows_request:
            return []
        for span in quotations_in(text):
            quoted = text.folded[span.start : span.end]
            if len(quoted) >= 4 and occurrences(quoted, self._own) and 3 * len(quoted) >= len(self._own.folded):
                return [Mention(span, "implied")]  # built around the user's own quotation
        hits = {term: spans[0] for term in self._terms if (spans := self._hits(term, text))}
        if not hits:
            return []
        free = {stem(word) for word in self.chat.tool_words}
        missing = sum(self._weight(term) for term in self._unsaid if term not in hits and stem(term.text) not in free)
        said = sum(self._weight(term) for term in self._terms if term in hits or term not in self._unsaid)
        return [Mention(cover(list(hits.values())), "overlap", said / (said + missing))]

    def _weight(self, term: Word) -> float:
        """A name or a figure says more than another word."""
        named = term.span.start > 0 and self._own.quote(term.span)[0].isupper()
        return 1.5 if named or term.text.isdigit() else 1.0

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        # A search may be put in other words. A command, a dictated text or the schema's example may only be translated.
        reworded = (
            self.slot.role == "composed" and is_query(self.slot.name) and not (self._is_command or self._is_example)
        )
        if not self.follows_request or not (reworded or translates(self.value[:300], text)):
            return None
        return EmbeddingQuery("paraphrase" if len(self._terms) > 2 else "translation", (self.value[:300],))
