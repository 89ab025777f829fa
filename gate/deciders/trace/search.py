"""One call's search of the evidence: where each value is mentioned, and what else those messages hold."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from ...base.errors import InputError
from ...base.text import as_json
from ...core.calls import Call, ToolSpec
from ...core.evidence import Evidence
from ...language.folding import fold
from .model.acts import Acts, acts_in
from .model.weights import Features, Model
from .parse.numbers import numbers_in
from .parse.positions import picked
from .passages import Chat, Passage, read_prose
from .records import Document, Field, read_document
from .slots import slots_of
from .text.negation import listings, negated
from .text.spelling import stem
from .text.verbs import as_called, own_verbs
from .text.words import Mention, Span, Text, Word, occurrences, proper_names, read
from .values.base import Target
from .values.choices import Flag, Option
from .values.classify import targets_of
from .values.free_text import FreeText
from .values.identifiers import Identifier
from .values.names import Name
from .values.quantities import Amount, unit_after

T = TypeVar("T")
MOST_VALUES = 5000
# A result with few fields is read whole, so that 東京 is found as Tokyo. A larger one is read through its index.
_FEW_FIELDS, _RECENT_RESULTS, _MOST_CANDIDATES, _MOST_NEIGHBOURS = 30, 4, 400, 40


class Hit(NamedTuple):
    text: Text
    mention: Mention
    fields: list[Field]


class Search:
    def __init__(self, evidence: Evidence, call: Call, tool: ToolSpec, model: Model) -> None:
        self.call, self.model = call, model
        self.chat = Chat(evidence, as_called(tool, call), slots_of(call, tool))
        _refuse_too_many(call, len(self.chat.slots))
        self._found: dict[Hashable, Any] = {}
        self._worked_out: dict[Hashable, Any] = {}
        # What the encoder has added: mentions by target and message, rivals likewise, and acts by message.
        self.meant: dict[tuple[Hashable, int], list[Mention]] = {}
        self.meant_rivals: dict[tuple[Hashable, int], list[Span]] = {}
        self.meant_acts: dict[int, dict[Span, Acts]] = {}
        self.meant_records: dict[Hashable, Features] = {}  # by target: how near the request is to its record
        self.by_slot = [self._expanded(targets_of(slot, self.chat)) for slot in self.chat.slots]
        self.targets = list({target.key: target for targets in self.by_slot for target in targets}.values())
        _refuse_too_many(call, len(self.targets))

    def _expanded(self, targets: list[Target]) -> list[Target]:
        """With the facts inside a text, and with its parts in place of a value that is found only in parts."""
        first = targets[0]
        if isinstance(first, FreeText):
            return [first, *first.facts()]
        if (ways := first.parts()) and not self._given(first):
            return next((parts for parts in ways if all(map(self._given, parts))), targets)
        return targets

    def _given(self, target: Target) -> bool:
        data = (p for p in (self.chat.state, *reversed(self.chat.results)) if not self.echoes(target, p))
        said = any(self.mentions(target, request) for request in reversed(self.chat.requests))
        return said or any(self.hits(target, passage) for passage in data)

    def once(self, key: Hashable, work: Callable[[], T], *, lasting: bool = False) -> T:
        """Work something out once for this call. What isn't `lasting` is worked out again after `reconsider`."""
        store = self._found if lasting else self._worked_out
        if key not in store:
            store[key] = work()
        result: T = store[key]
        return result

    @property
    def has_meanings(self) -> bool:
        return bool(self.meant or self.meant_acts or self.meant_records)

    def reconsider(self) -> None:
        self._worked_out.clear()

    def matches(self, target: Target, passage: Passage) -> list[Mention]:
        """Every match in a message, the weak ones too."""
        found = self.once((target.key, passage), lambda: self._match(target, passage.text), lasting=True)
        return found + self.meant.get((target.key, passage.at), []) if self.meant else found

    def _match(self, target: Target, text: Text) -> list[Mention]:
        found = target.find(text, loose=True)
        if not any(mention.margin >= 0 for mention in found):
            found = found + [Mention(span, "learned") for span in self._learned(learned_key(target), text)]
        return found

    def _learned(self, key: str, text: Text) -> list[Span]:
        return [span for word in self.model.synonyms.get(key, ()) for span in occurrences(word, text)]

    def mentions(self, target: Target, passage: Passage) -> list[Mention]:
        return [mention for mention in self.matches(target, passage) if mention.margin >= 0]

    def hits(self, target: Target, passage: Passage) -> list[Hit]:
        """The fields of a result, or of the state, that hold the value."""
        recent = passage.origin == "state" or passage in self.chat.results[-_RECENT_RESULTS:]
        return self.once(("hits", target.key, passage), lambda: _hits(target, passage.document, recent), lasting=True)

    def echoes(self, target: Target, passage: Passage) -> bool:
        """Whether the call that gave this result had the value among its arguments."""
        if (call := passage.call) is None:
            return False
        arguments = self.once(("arguments", passage), lambda: read_document(as_json(call.arguments)), lasting=True)
        return bool(_hits(target, arguments, True)) or (
            isinstance(target, Name)
            and any(m.margin >= 0 for one in list(arguments.fields)[:10] for m in target.find(read(one), loose=True))
        )

    def trusts(self, target: Target, passage: Passage) -> bool:
        source = "user" if passage.origin == "assistant" else passage.origin  # it is the user who confirms
        argument = target.slot.argument
        tool = self.once(("tool", argument), lambda: self.chat.tool.for_argument(argument), lasting=True)
        return tool.trusts_source(source, passage.call.tool if passage.call else "")

    def claims(self, passage: Passage) -> dict[int, set[tuple[str, str]]]:
        """For each character that the call's values account for: the names and layers of those values."""

        def work() -> dict[int, set[tuple[str, str]]]:
            claims: dict[int, set[tuple[str, str]]] = {}
            for target in self.targets:
                for mention in self.mentions(target, passage):
                    for at in range(*mention.span):
                        claims.setdefault(at, set()).add((target.slot.name, target.layer))
            return claims

        return self.once(("claims", passage), work)

    def claimants(self, passage: Passage, span: Span) -> set[tuple[str, str]]:
        claims = self.claims(passage)
        return self.once(("claimants", passage, span), lambda: {c for at in range(*span) for c in claims.get(at, ())})

    def same_kind(self, target: Target, passage: Passage) -> list[Span]:
        def work() -> list[Span]:
            text = passage.text
            spans = target.same_kind_spans(text) + self.meant_rivals.get((target.key, passage.at), [])
            if isinstance(target, Option):
                spans += [span for rival in target.rivals for span in self._learned(fold(rival), text)]
            if isinstance(target, Name) and learned_key(target):
                others = self.model.families.get(learned_key(target), ())
                spans += [span for other in others for span in occurrences(other, text) + self._learned(other, text)]
            if isinstance(target, Name | Identifier):
                spans += [span for other in self._neighbours(target) for span in occurrences(other, text)]
            return sorted(set(spans))

        return self.once(("same kind", target.kind, passage), work)

    def _neighbours(self, target: Target) -> list[str]:
        """The other values that earlier calls had for this argument, and that results list under its name or key."""

        def work() -> list[str]:
            name, found = target.slot.name, list[str]()
            for passage in self.chat.results[-_RECENT_RESULTS:]:
                keys = {
                    name,
                    *(hit.fields[0].key for hit in self.hits(target, passage)[:1] if hit.mention.span[0] == 0),
                }
                for key in sorted(keys - {""}):
                    found += passage.document.columns.get(key, [])[:_MOST_NEIGHBOURS]
                found += [str(passage.call.arguments.get(name, ""))] if passage.call else []
            return [fold(one) for one in dict.fromkeys(found) if 1 < len(one) < 80]

        return self.once(("neighbours", target.slot.name), work, lasting=True)

    def rivals(self, target: Target, passage: Passage) -> list[Span]:
        """Other values of the target's kind that a message asks for, and that the call has no place for."""

        def work() -> list[Span]:
            spans = self.same_kind(target, passage)
            if isinstance(target, Flag):
                return spans
            layers = ({layer for _, layer in self.claimants(passage, span)} for span in spans)
            free = [
                s
                for s, taken in zip(spans, layers, strict=True)
                if not taken or (target.layer and not taken & {target.layer, ""})
            ]
            if (
                type(target) is Amount and not target.slot.listed
            ):  # "3 nights" replaces "4 nights", though 3 are the guests
                own = [m.span for m in self.mentions(target, passage)]
                units = self.once(("units", target.key), lambda: self._units(target))
                free = [s for s in spans if s in free or (s not in own and unit_after(passage.text, s) in units)]
            if passage.answers and picked(passage.text) is not None:  # "the second" is no date
                places = [n.span for n in numbers_in(passage.text) if n.ordinal or n.whole == 1]
                free = [span for span in free if span not in places or not self.claims(passage.answers)]
            return [span for span in free if not self.is_negated(target, passage, span)]

        return self.once(("rivals", target.kind, passage), work)

    def _units(self, target: Target) -> set[str]:
        said = ((one.text, m.span) for one in self.chat.requests[-12:] for m in self.mentions(target, one))
        return {unit_after(*where) for where in said} - {""}

    def list_around(self, target: Target, passage: Passage, span: Span) -> Span:
        """The whole of "a, b or c" for any one of them, and otherwise the span itself."""

        def work() -> dict[int, Span]:
            alike = self.same_kind(target, passage)
            lists = listings(passage.text, alike or (proper_names(passage.text) if isinstance(target, Name) else []))
            return {at: whole for whole in lists for at in range(*whole)}

        return self.once(("lists", target.kind, passage), work).get(span.start, span)

    def is_negated(self, target: Target, passage: Passage, span: Span, reach: int = 0) -> bool:
        if not passage.text.has_negation:
            return False
        whole, harmless = self.list_around(target, passage, span), [*self.chat.tool_words, *target.slot.name_words]
        key = ("negated", target.kind, passage, whole, reach)
        return self.once(key, lambda: negated(passage.text, whole, harmless, reach=reach))

    def verbs(self, passage: Passage) -> list[Span]:
        """Where a message has the tool's verb."""
        return self.once(("verbs", passage), lambda: own_verbs(self.chat.tool, passage.text), lasting=True)

    def rest(self, passage: Passage) -> list[Word]:
        """The content of a message that neither the call's values nor its tool account for."""

        def work() -> list[Word]:
            words = (word for word in passage.text.content if stem(word.text) not in self._tool_stems)
            return [word for word in words if not self.claimants(passage, word.span)]

        return self.once(("rest", passage), work)

    @cached_property
    def _tool_stems(self) -> set[str]:
        return {stem(word) for word in self.chat.tool_words}

    @property
    def foreign(self) -> bool:
        """Whether the chat is in a language whose words the model doesn't know."""
        return self.chat.languages[0] not in self.model.languages

    def sentence_acts(self, passage: Passage) -> dict[Span, Acts]:
        return self.meant_acts.get(passage.at) or acts_in(passage.text, self.model)

    def acts(self, passage: Passage, span: Span | None = None) -> Acts:
        """What the sentence at `span` does or, without one, the most that any sentence of the message does."""
        sentences = self.sentence_acts(passage)
        if span:
            return sentences.get(passage.text.sentence(span)) or self.acts(passage)

        def work() -> Acts:
            most = Acts(*map(max, zip(*sentences.values(), strict=True)))
            # "That's right, but who directed it?" is a question that opens with a yes.
            opening = passage.text.clause(Span(0, 0))
            return most._replace(agree=max(most.agree, self.acts_of_part(passage, opening).agree))

        return self.once(("acts", passage), work)

    def acts_of_part(self, passage: Passage, part: Span) -> Acts:
        """What a stretch of a sentence would do by itself."""
        text = passage.text
        if passage.at in self.meant_acts and part.end >= text.sentence(part).end - 1:
            return self.acts(passage, part)
        alone = read(text.folded[part.start : min(part.end + 1, part.start + 200)], text.languages)
        return next(iter(acts_in(alone, self.model).values()))


def learned_key(target: Target) -> str:
    """What the model's synonyms for this value are filed under; "" if it is of a kind that has none."""
    category = isinstance(target, Name) and target.slot.named("category")
    return fold(target.value) if category or isinstance(target, Option) else ""


def _hits(target: Target, document: Document, whole: bool) -> list[Hit]:
    if whole and len(document.fields) <= _FEW_FIELDS:
        candidates = list(document.fields)
    elif isinstance(target, Flag):
        candidates = [text for text in (target.value, target.value.title()) if text in document.fields]
    elif target.value in document.fields:
        candidates = [target.value]
    else:
        candidates = [text for anchor in target.anchors for text in document.texts_with(anchor)[:_MOST_CANDIDATES]]
    hits = []
    for candidate in dict.fromkeys(candidates):
        text, by_key = read_prose(candidate), dict[str, list[Field]]()
        for field in document.fields[candidate]:
            by_key.setdefault(field.key, []).append(field)
        for key, fields in list(by_key.items())[:_MOST_NEIGHBOURS]:
            hits += [Hit(text, m, fields) for m in target.find_in_field(key, text)[:1] if m.margin >= 0]
    return hits


def _refuse_too_many(call: Call, count: int) -> None:
    if count > MOST_VALUES:
        raise InputError(
            f"The call to {call.tool} holds {count:,} values, and trace follows at most {MOST_VALUES:,}.",
            "Mark the large argument as free, or the tool with judge = false.",
        )
