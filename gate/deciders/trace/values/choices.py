"""Enums and booleans, matched by what the schema says they mean."""

import re
from collections import Counter
from functools import cached_property, lru_cache

from ....language.folding import fold
from ..parse.calendar_words import calendar_words
from ..parse.numbers import numbers_in
from ..parse.places import find_place, places_named
from ..passages import Chat
from ..slots import Slot, content_words, spelled
from ..text.dictionary import find_translated
from ..text.languages import cue, english
from ..text.negation import negated, turned_down
from ..text.opposites import asked, sides_of, switches
from ..text.phrases import find_alias, find_phrase, find_sound
from ..text.speech_acts import spans_of
from ..text.spelling import same_word, stem
from ..text.verbs import READ, surely_acts, tool_verb
from ..text.words import How, Mention, Span, Text, occurrences, split
from .base import EmbeddingQuery, Target

_MOST_OPTIONS = 60
_LIKELY_SENSE, _SURE_SENSE = 0.7, 0.9  # only a translation as strong as the second speaks against a default
_SIZES = ("small", "medium", "large")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_HYPHENED = re.compile(r"\b([a-z]{1,8})-([a-z]{1,8})\b")  # Wi-Fi
_CONTRAST = re.compile(r"\b(?:instead of|rather than|skip|bypass|without) ([^.,;]*)", re.I)
# Flags that make a look-up show more, and leave nothing out.
_SHOWS = re.compile(r"^(?:include|show|with)[_a-z]|^all |hidden|recursive|case|detailed|verbose|readable")
_MEANS = (
    r"(?: ?[:=–：＝（は] ?| - | \(| "
    r"(?:(?:is|is used|stands) for|for|means|represents?|indicates?|denotes?|corresponds to|is|to) )"
)


@lru_cache(maxsize=1024)
def glosses(description: str, options: tuple[str, ...]) -> dict[str, str]:
    """What a description says each option stands for, as in "1 for cleaning, 2 for ironing". Without options, codes."""
    names = "|".join(map(re.escape, sorted(options, key=len, reverse=True))) or r"\d+"
    if re.search(r"(?:^|: )\d ?[^\W\d][^,、]*(?:, |、| )\d ?[^\W\d]", description[:80]):  # "1 instant, 2 scheduled"
        description = re.sub(r"(?<![\w.])(\d) ?(?!(?:is|for|means|to)\b)(?=[^\W\d])", r"\1: ", description)
    marks = list(re.finditer(rf"(?<![\w.])['\"`]?({names})['\"`]?{_MEANS}", description))
    found = {}
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        rest = description[mark.end() : following.start() if following else None]
        gloss = re.split(r"\. |[;)）。\n]|\.$", rest)[0]
        found[mark[1]] = re.sub(r"[,、 ]+(?:and|or|while)?\s*$", "", gloss).strip("'\" ")
    reverse = {
        one[2]: one[1].strip() for one in re.finditer(rf"([^\W\d][\w ]*) \(['\"]?({names})['\"]?\)", description)
    }
    return {option: gloss for option, gloss in max(found, reverse, key=len).items() if gloss}


def find_words(wanted: list[str], text: Text) -> list[Span]:
    """Where any of these ordinary words stands, in any form or as the start of a longer word."""

    def is_a_form(said: str, one: str) -> bool:
        longer = len(stem(one)) >= 5 and said.startswith(stem(one)) and len(said) - len(stem(one)) <= 5
        shorter = len(said) >= 6 and one.startswith(said) and len(one) - len(said) <= 5  # intern, internship
        return longer or shorter or (not text.is_common(said) and same_word(said, one, text, name=False))

    spans = [word.span for word in text.words if any(is_a_form(word.text, one) for one in wanted)]
    spans += [Span(*found.span()) for found in _HYPHENED.finditer(text.folded) if found[1] + found[2] in wanted]
    spans += [span for one in wanted if not one.isascii() for span in occurrences(one, text)]
    translated = (one for word in filter(str.isascii, wanted) for one in find_translated(word, text))
    return spans or sorted({one.span for one in translated if one.strength >= _LIKELY_SENSE})


def _sizes(size: str, text: Text) -> list[Span]:
    """Where a size stands as its capital, or as a word from cues.toml."""
    letters = (word.span for word in text.words if text.quote(word.span) == size[0].upper())
    return [s for s in letters if "'" not in text.folded[max(0, s.start - 1) : s.end + 1]] + spans_of(size, text)


def _clipped(option: str, text: Text) -> list[Span]:
    """Where the words stand that an option shortens: "science fiction" for Sci-fi, "reading and writing"."""
    parts = split(option)
    pattern = r"\b" + r"\w*\W(?:and )?".join(re.escape(stem(part)) for part in parts) + r"\w*"
    long_enough = len(parts) > 1 and len("".join(parts)) >= 5 and stem(parts[0]) in text.folded
    return [Span(*found.span()) for found in re.finditer(pattern, text.folded)] if long_enough else []


def _outdoes(rival: Mention, own: Mention) -> bool:
    """As "Premium Economy" does Economy. Of two translations of one word, the likelier counts."""
    unequal = rival.how == own.how == "dictionary" and rival.strength != own.strength
    return rival.span.holds(own.span) and (rival.strength > own.strength if unequal else rival.span != own.span)


class Option(Target):
    def __init__(self, slot: Slot, chat: Chat, options: list[str], meanings: dict[str, str]) -> None:
        super().__init__(slot, chat)
        self.rivals = [o for o in options if o != self.value and o.lower() not in english("open")][:_MOST_OPTIONS]
        self.meanings = meanings
        self._seen: dict[tuple[str, Text], list[Mention]] = {}
        # "I don't need it" asks for the option "no longer needed".
        self.negatable = not (len(split(self.value)) > 1 and split(self.value)[0] in ("no", "not"))

    @cached_property
    def kind(self) -> tuple[object, ...]:
        return self.key

    @cached_property
    def _distinctive(self) -> dict[str, list[str]]:
        """For each option, the words that no other has."""
        options = (self.value, *self.rivals)
        words = {o: split(f"{'' if o.isdigit() else o} {self.meanings.get(o, '')}") for o in options}
        counts = Counter(stem(word) for some in words.values() for word in set(some))
        own = {o: [w for w in content_words(some) if counts[stem(w)] == 1 < len(w)] for o, some in words.items()}
        shared = {stem(word) for word in (*self.chat.tool_words, *self.slot.name_words, *english("generic"))}
        return {o: [w for w in some if stem(w) not in shared or w in self._leading(o)] for o, some in own.items()}

    def _leading(self, option: str) -> tuple[str, ...]:
        """The first word of an option, and of its gloss. A tool's description may well list these."""
        return (*split(option)[:1], *split(self.meanings.get(option, ""))[:1])

    def _named(self, option: str, text: Text, loose: bool) -> list[Mention]:
        gloss = self.meanings.get(option, "")
        if option.lower() in ("on", "off") and (said := switches(text)):
            return [Mention(span, "exact") for span, on in said if on == (option.lower() == "on")]
        if option.lower() in _SIZES and (spans := _sizes(option.lower(), text)):
            return [Mention(span, "alias") for span in spans]
        if re.fullmatch(r"\d{1,15}", option):
            numbers = (n for n in numbers_in(text) if int(option) in n.values and not (n.spelled and gloss))
            found = [Mention(number.span, "value") for number in numbers if self._is_code(text, number.span)]
        else:
            small = len(option) <= 2 < len(text.words) and text.is_common(option.lower())  # "it" is not IT
            found = find_phrase(option, text, loose=loose, name=False)
            found = [mention for mention in found if not (small and text.lower_case(mention.span))]
        if len(option) == 1 and gloss and loose:  # a letter that stands for a word
            found = [Mention(span, "alias") for span in find_words(content_words(split(gloss))[:1], text)] or found
        found = found or [Mention(span, "spelling") for span in (_clipped(option, text) if loose else ())]
        if loose and not found and option.lower() in _WEEKDAYS:
            day, days = _WEEKDAYS.index(option.lower()), calendar_words(text.languages).weekdays.find(text)
            spans = [span for span, one in days if one == day] + spans_of("weekend" if day > 4 else "weekdays", text)
            found = [Mention(span, "value") for span in spans]
        for name in filter(None, (option, gloss)) if loose and not found else ():
            proper = name[0].isupper() and (len(name) > 3 or "countr" in self.slot.about)
            places = places_named(name, text.languages) if proper else ()
            found += find_alias(name, self.slot.about, text) + (find_place(places, text, loose=True) if places else [])
        return found

    def _sided(self, option: str, text: Text) -> list[Mention]:
        """Where another option is its opposite, any word for its side names it: "quieter" for down."""
        own, other = sides = sides_of(option)
        rest = {word for one in (self.value, *self.rivals) if own and one != option for word in split(one)}
        if rest.union(split(option)).isdisjoint(other) or not rest.isdisjoint(own):
            return []
        return [Mention(span, "alias") for span, side in asked(sides, text) if side]

    def _is_code(self, text: Text, span: Span) -> bool:
        return len(text.words) <= 3 or not self.meanings or self.slot.fits(w.text for w in text.before(span, 4))

    def _mentions(self, option: str, text: Text) -> list[Mention]:
        if (option, text) not in self._seen:
            found = self._named(option, text, True) or self._sided(option, text) or find_translated(option, text)
            found = found or [Mention(s, "implied") for s in find_words(self._distinctive[option], text)]
            # To a tool that checks, "check my balance" names no checking account.
            own = {
                word for word in self.chat.tool_words if not word.startswith((*split(option), *self._leading(option)))
            }
            self._seen[option, text] = [m for m in found if text.folded[m.span.start : m.span.end] not in own]
        return self._seen[option, text]

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        if not loose:
            return self._named(self.value, text, False)
        found = self._mentions(self.value, text)
        if not found and text.foreign and (words := split(self.value)) and not self.value.isdigit():
            found = find_sound(words, text)
        if not found and self.slot.listed and len(self._chosen) > len(self.rivals):
            return [Mention(span, "implied") for span in spans_of("every", text)]  # "lock all the doors"
        if not found:
            return []
        rivals = [[m for m in self._mentions(rival, text) if not negated(text, m.span)] for rival in self.rivals]
        outdone = any(len(some) > len(found) or some[0].how != "implied" for some in rivals if some)
        if found[0].how == "implied" and outdone:
            return []
        return [m for m in found if not any(_outdoes(rival, m) for some in rivals for rival in some)]

    @cached_property
    def _chosen(self) -> set[str]:
        return {spelled(slot.value) for slot in self.chat.slots[:_MOST_OPTIONS] if slot.name == self.slot.name}

    def same_kind_spans(self, text: Text) -> list[Span]:
        named = (one for rival in self.rivals for one in self._mentions(rival, text))
        least = _SURE_SENSE if self.slot.is_default else 0
        return [one.span for one in named if one.how != "dictionary" or one.strength >= least]

    def default_reason(self) -> How | None:
        purpose = split(self.chat.tool.name)[:1] == split(self.value)  # START, to start_engine
        # No words could name a filter's sign, such as ">=".
        free = not self.rivals or (not split(self.value) and not surely_acts(self.chat.tool))
        free = free or (self.slot.name in english("operation") and self.chat.tool.read_only)
        return super().default_reason() or ("implied" if purpose else "open" if free else None)

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        if self.value.isdigit() and self.value not in self.meanings:
            return None
        if self.value[0].isupper() and any(p.thousands >= 300 for p in places_named(self.value)):
            return None
        rivals = tuple(label for rival in self.rivals[:24] for label in self._labels(rival))
        if not (labels := self._labels(self.value)):
            return None  # a sign such as ">" has no words to compare
        topic = sorted({*content_words(self.slot.name_words), *self.chat.tool_words} - {*labels, *rivals})
        return EmbeddingQuery("option", labels, rivals, tuple(topic[:12]))

    def _labels(self, option: str) -> tuple[str, ...]:
        named = "" if option.isdigit() else " ".join(split(option)) if option.isascii() else option
        # A "single" is told from a "suite" only as a "single room".
        nouns = content_words(self.slot.name_words)[-1:] if named and named.isascii() else []
        fuller = (f"{named} {noun}" for noun in nouns if noun not in named)
        return tuple(filter(None, (named, *fuller, self.meanings.get(option, ""))))


class Flag(Target):
    """True needs the user to have asked for it. False needs only that they haven't, unless the default is true."""

    negatable = False

    def __init__(self, slot: Slot, chat: Chat) -> None:
        super().__init__(slot, chat)
        self.on = self.value.lower() == "true" or self.value.partition("(")[0] in english("present")
        own = content_words(slot.name_words) or slot.name_words
        self._name = [word for word in own if word not in chat.tool_words] or own
        # "Skip the trash" is true when the trash is turned down, and false when it is asked for.
        contrast = content_words(split(" ".join(_CONTRAST.findall(slot.description[:300]))))
        self._opposites = [word for word in contrast if word not in chat.tool_words and word not in own]
        # A word that describes other arguments too says what the tool is about, and not what this flag is.
        others = (word for other in chat.slots[:20] if other.name != slot.name for word in other.keywords)
        unlike = {stem(word) for word in (*chat.tool_words, *own, *contrast, *filter(str.isascii, others))}
        self._hints = [word for word in slot.keywords if stem(word) not in unlike]
        # In "whether the booking is refundable", the other words are only the setting.
        self._restated = any(word in slot.description.lower() for word in self._name[-1:])

    def wants(self, text: Text, span: Span) -> bool:
        clause = text.clause(span)
        off = any(not on and clause.holds(switch) for switch, on in switches(text))
        inside = off or turned_down(text, span) or cue("not not_after", text.languages).search(text.folded, *span)
        harmless = [*self.slot.keywords, *self.chat.tool_words]
        return self.slot.named("negative") or not (inside or negated(text, span, harmless))

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        pair = rf"{re.escape(self.slot.name.lower())}\W{{1,5}}{re.escape(fold(self.value))}(?![a-z])"
        pairs = re.finditer(pair, text.folded) if fold(self.value) in text.folded else ()
        if (written := [Mention(Span(*found.span()), "exact") for found in pairs]) or not loose:
            return written
        named = self._where_named(text)
        if not named and (opposed := find_words(self._opposites, text)):
            return [Mention(opposed[-1], "implied")] if self.wants(text, opposed[-1]) != self.on else []
        spans = named or ([] if self._restated else find_words(self._hints, text))
        strength = 1.0 if self._where_named(text, last=True) else 0.8 if named else 0.6
        agrees = spans and self.wants(text, spans[-1]) == self.on
        return [self._as_translated(text, spans[-1], strength)] if agrees else []

    def find_in_field(self, key: str, text: Text) -> list[Mention]:
        own = split(key) == self.slot.name_words and text.folded == fold(self.value)
        return [Mention(Span(0, len(text.folded)), "exact")] if own else self.find(text, loose=False)

    @cached_property
    def kind(self) -> tuple[object, ...]:
        return self.key

    def same_kind_spans(self, text: Text) -> list[Span]:
        spans = [] if self.slot.named("negative") else self._where_named(text, last=True)
        spans = [span for span in spans if self.on or self._as_translated(text, span).strength >= _SURE_SENSE]
        return [span for span in spans[-1:] if self.wants(text, span) != self.on]

    def _as_translated(self, text: Text, span: Span, strength: float = 1.0) -> Mention:
        """If only the dictionary found the span. A part of the name says little: お客様 is no notify_customer."""
        translated = any(one.span == span for word in self._name for one in find_translated(word, text))
        if not translated or text.folded[slice(*span)] in self.slot.about:
            return Mention(span, "implied", strength)
        whole = (one.strength for one in find_translated(" ".join(self._name), text) if one.span.holds(span))
        return Mention(span, "dictionary", max(whole, default=0.5))

    def _where_named(self, text: Text, *, last: bool = False) -> list[Span]:
        *what, state = self.slot.name_words or [""]
        if state in ("on", "enabled", "active", "power") and (text.foreign or not content_words(what)):
            return [span for span, _ in switches(text)]
        described = [word for word in self._hints if not word.isascii()]  # a schema in the user's own language
        return find_words((self._name[-1:] if last else self._name) + described, text)

    def default_reason(self) -> How | None:
        normally_on = spelled(self.slot.schema.get("default")).lower() == "true"
        shows = tool_verb(self.chat.tool) == READ and _SHOWS.search(self.slot.about)
        return super().default_reason() or ("open" if shows or not (self.on or normally_on) else None)

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        labels = (" ".join(content_words(self.slot.name_words)), "" if self._restated else " ".join(self._hints[:8]))
        # To the encoder, "bedrooms" is near to "furnished", but nearer still to the tool's other arguments.
        others = (word for name in self.chat.argument_names for word in split(name))
        topic = [word for word in content_words([*sorted(self.chat.tool_words), *others]) if word not in self._name]
        return EmbeddingQuery("flag", tuple(filter(None, labels)) or (self.slot.name,), (), tuple(topic[:20]))
