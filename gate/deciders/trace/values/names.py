"""Names, places and street addresses."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, takewhile
from urllib.parse import quote

from rapidfuzz.distance import Indel

from ....language.folding import fold
from ..parse import places as gazetteer
from ..parse.calendar_words import calendar_words
from ..parse.codes import currency_names, is_unit
from ..parse.dates import date_spans
from ..parse.measures import unit_named, units
from ..parse.numbers import ordinals_spelled
from ..parse.places import Place, airport, find_place, names_another, places_in, places_named, well_known_places
from ..records import tokens
from ..slots import Slot, content_words
from ..text.dictionary import find_translated
from ..text.languages import common, english
from ..text.phrases import find_alias, find_phrase, find_piecemeal, find_sound, translates
from ..text.speech_acts import spans_of
from ..text.spelling import inflects_names, romanised, same_word, synonyms
from ..text.verbs import surely_acts, verbs_in
from ..text.words import How, Mention, Span, Text, cover, occurrences, read, split, unspaced
from .base import EmbeddingQuery, Target
from .identifiers import Identifier
from .quantities import unit_after

_COMPOUNDING = ("de", "nl", "sv", "da", "no", "fi", "hu")
CELLS = re.compile(r"'?([^!']{1,80})'?!([A-Z\d:$]+)")
_CAPITALISED = re.compile(r"(?=\b([A-Z][a-z]+(?: [A-Z][a-z]+){0,4}))")
_HOUSE_NUMBER = r"(?:(?<=house number is )|(?<=street number is )|(?<=house number should be ))\d{1,5}"
# Without capitals, a person's name shows only by the title behind it.
_ADDRESSED = re.compile(
    "(?<![々一-鿿お])([々一-鿿]{2,4}|[ァ-ー]{2,}|[가-힣]{2,3}) ?(?:さん|さま|様|くん|ちゃん|先生|씨)"
)


def names_a_place(slot: Slot) -> bool:
    return not english("place").isdisjoint(slot.name_words[-1:])


def _begins_inside_a_place(text: Text, span: Span) -> bool:
    """As 京大 does in 東京大学."""
    inside = (one.start < span.start < one.end for one in well_known_places(text))
    return unspaced(text.folded[span.start]) and any(inside)


class Name(Target):
    """What follows a comma only qualifies the name: a state or a country may be added, but nothing contradicted."""

    @cached_property
    def _parts(self) -> list[str]:
        bare = re.sub(r"（\D*・\D*）$", "", self.value)
        parts = [part.strip() for part in re.split("[,、，]", bare) if split(part)] or [self.value]
        words = parts[0].split()
        for cut in (1, 2) if len(parts) == 1 else ():  # "Austin TX"
            head, tail = " ".join(words[:-cut]), " ".join(words[-cut:])
            if head and any(p.code in city.within for p in places_named(tail) if p.code for city in places_named(head)):
                return [head, tail]
        return parts

    @cached_property
    def _words(self) -> list[str]:
        words = split(self._parts[0])
        south = "s" if re.match(r"\d+ S\b", self.value) else ""
        plain = [word for word in words if word == south or word not in common(("en", self.chat.languages[0]))] or words
        return [word for word in plain if word not in english("generic") or word == plain[0] == "san"] or plain

    @cached_property
    def _is_label(self) -> bool:
        return set(self._words) <= set(self.slot.name_words)

    @cached_property
    def _places(self) -> tuple[Place, ...]:
        languages, head = self.chat.languages, self._parts[0]
        short = len(head) <= 3 and head.isascii() and len(self._parts) == 1
        if short and not self._airport and not self._geographic:
            return ()
        places = places_named(head, languages) + self._airport or places_named(" ".join(self._words), languages)
        if self._is_country_code:
            return gazetteer.country_coded(head) or places
        return () if self._personal and len(self._parts) == 1 else places

    @property
    def _is_country_code(self) -> bool:
        return len(self._parts[0]) <= 3 and bool(re.search("country|nationality|alpha-[23]", self.slot.about))

    @cached_property
    def _airport(self) -> tuple[Place, ...]:
        return airport(self.value)[1] if self._coded else ()

    @property
    def _coded(self) -> bool:
        """Whether this may be an airport's code."""
        wanted = self._geographic or re.search("iata|travel|flight", self.slot.about)
        shaped = wanted and re.fullmatch("[A-Z]{3}", self.value)
        return bool(shaped) and "country" not in self.slot.name and not any(p.code for p in places_named(self.value))

    @cached_property
    def kind(self) -> tuple[object, ...]:
        ending = unspaced(self.value) and self.value[-2:]
        return (*self.key[:3], bool(self._places), self._weekday is None, ending, self._renumbered)

    @cached_property
    def _renumbered(self) -> str:
        """For a short name with one number, a pattern for the same with any number: "Flat 6" for Flat 4."""
        if not (found := re.fullmatch(r"(\D{0,40})\b\d{1,5}\b(\D{0,40})", fold(self.value))) or not any(found.groups()):
            return ""
        pattern = rf"\b{re.escape(found[1])}\d{{1,5}}{re.escape(found[2])}(?!\w)"
        return f"{pattern}|{_HOUSE_NUMBER}" if self.slot.named("whereabouts") and not found[1] else pattern

    @cached_property
    def anchors(self) -> list[list[str]]:
        return [tokens(self._parts[0]), *(tokens(place.usual) for place in self._places[:2])]

    @property
    def is_code(self) -> bool:
        return super().is_code or bool(self._airport)

    @property
    def is_place(self) -> bool:
        return bool(self._places) or not english("place").isdisjoint(self.slot.name_words)

    @cached_property
    def _personal(self) -> bool:
        named = self.slot.named("person") or self.slot.name_words == ["name"]
        return named and english("place").isdisjoint(self.slot.name_words)

    @cached_property
    def _weekday(self) -> float | None:
        """Known by the calendar, since to the encoder one day of the week is much like another."""
        return calendar_words(self.chat.languages).weekdays.meanings.get(fold(self.value))

    @cached_property
    def _geographic(self) -> bool:
        return not english("place").isdisjoint(split(self.slot.about[:200]))

    @cached_property
    def topic(self) -> list[str]:
        """What the tool is about, by its name: get_weather is about the weather."""
        plain = english("looking") - {"weather", "forecast"} | english("generic") | english("vague") | english("place")
        return [word for word in content_words(split(self.chat.tool.name)) if word not in plain]

    @cached_property
    def _unlisted(self) -> list[str] | None:
        """If a place is wanted and no list has this one: the words that would have to name it."""
        if not names_a_place(self.slot) or self._places:
            return None
        text = Text(self._parts[0], self.chat.languages)
        days = date_spans(text)
        return [text.quote(word.span) for word in text.content if not any(day.holds(word.span) for day in days)]

    @property
    def maybe_topic(self) -> list[str]:
        """Words that may be the tool's topic in another language, and that no capital marks as a name."""
        named = self.value.isascii() and self.value != self.value.lower() and self.chat.languages[0] == "en"
        return [] if named or not self.topic or any(map(str.isdigit, self.value)) else self._unlisted or []

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        if self.value in english("indefinite"):  # with a capital, "Something" may be a song
            return []
        if self.value.lower() in ("me", "self", "myself"):
            return [Mention(span, "alias") for span in spans_of("me", text)] if loose else []
        if self._is_label and not occurrences(fold(self.value), text):
            return []  # "the backup bucket" is not my-bucket
        if self._geographic and all(word in english("vague") for word in self._words):
            return []  # "where I live" is no city, although the user said it
        if self._unlisted is not None and all(fold(word) in self.topic for word in self._unlisted):
            return []  # nor is "the weather today"
        if self._weekday is not None:
            days = calendar_words(text.languages).weekdays.find(text)
            if spans := [span for span, day in days if day == self._weekday]:
                return [Mention(span, "value") for span in spans]
        if "%" in text.folded and (spans := occurrences(quote(self.value, errors="replace").lower(), text)):
            return [Mention(span, "exact") for span in spans]  # in a link
        if len(self._parts) > 1 and (spans := occurrences(fold(self.value), text)):
            return [Mention(span, "exact") for span in spans]
        return [m for m in self._head(text, loose) if all(self._fits(p, text, m.span, loose) for p in self._parts[1:])]

    def _head(self, text: Text, loose: bool) -> list[Mention]:
        head, places = self._parts[0], self._places
        written = find_phrase(head, text, loose=loose, name=head != head.lower() or bool(places))
        found = [mention for mention in written if self._is_name(text, mention)]
        found += find_place(places, text, loose=loose) if places else []
        if found or not loose or not self._words:
            return found
        ways = (self._aliases, self._sounds, self._implied, self._translated, self._scattered)
        found = next(filter(None, (way(text) for way in ways)), [])
        found = [m for m in found if not _begins_inside_a_place(text, m.span)]
        vague = inflects_names(text) and text.languages[0] not in ("ja", "zh", "ko")
        return found + self._resembling(text) if vague and all(m.margin < 0 for m in found) else found

    def _resembling(self, text: Text) -> list[Mention]:
        """Where a language's endings and its spelling of foreign names are unknown: the words most like the name."""
        wanted, found = romanised("".join(self._words)), list[Mention]()
        for at in range(min(len(text.words), 80) if len(wanted) >= 3 and not self.value[0].isdigit() else 0):
            span = cover([word.span for word in text.words[at : at + len(self._words)]])
            said = romanised(text.folded[span.start : span.end])
            likeness = max(Indel.normalized_similarity(said[: len(wanted) + more], wanted) for more in (0, 1, 2))
            if likeness >= 0.6 and said[:1] == wanted[0] and not names_another(text, span, self._places, exact=False):
                found.append(Mention(span, "partial", round(likeness * 0.9, 2)))
        return found

    def _sounds(self, text: Text) -> list[Mention]:
        """In another script; also なごや for 名古屋, by way of Nagoya."""
        places, latin = self._places, self._parts[0].isascii()
        usual = [] if latin or "ja" not in text.languages else [split(place.usual) for place in places[:3]]
        found = [m for words in (self._words, *usual) if words for m in find_sound(words, text)]
        if not found and latin and "ja" in text.languages and 1 < len(whole := split(self._parts[0])) <= 4:
            found = find_sound(whole, text) or find_piecemeal(whole, text)
        return [m for m in found if not (places and names_another(text, m.span, places, exact=False))]

    def _translated(self, text: Text) -> list[Mention]:
        """A thing only: 森 is no Mr Forest, and the gazetteer has the places."""
        thing = self.value.isascii() and not (self._personal or self._places)
        return find_translated(self._parts[0], text) if thing else []

    def _implied(self, text: Text) -> list[Mention]:
        """A country by one of its cities, or a thing as one half of a longer word: Salami in "Salamipizza"."""
        if not {"country", "state"}.isdisjoint(self.slot.name_words) or self._is_country_code:
            return gazetteer.find_within(self._places, text) or gazetteer.find_nationality(self._places, text)
        if country := gazetteer.country_of_zone(self.value):
            return find_place(country, text, loose=True) or gazetteer.find_within(country, text)
        wanted, thing = self._words[0], len(self._words) == 1 and not (self._places or self._personal)
        longer = (w for w in text.content if thing and 5 <= len(wanted) <= len(w.text) - 5)
        halves = (w for w in longer if w.text.startswith(wanted) or w.text.endswith(wanted))
        return [Mention(word.span, "spelling") for word in halves if text.languages[0] in _COMPOUNDING]

    def _is_name(self, text: Text, mention: Mention) -> bool:
        said = text.folded[mention.span.start : mention.span.end]
        if mention.how == "spelling" and self.value[0].isdigit() and not text.foreign:  # an address has no typos
            return all(
                {word, ordinals_spelled(word), *synonyms().get(word, ())} & set(split(said)) for word in self._words
            )
        if text.lower_case(mention.span) and self.value[0].isupper() and len(text.words) > 2:
            lead = "".join(word.text for word in text.before(mention.span))
            if (said in english("everyday") and lead not in ("in", "to", "for", "from")) or text.is_common(said):
                return False
        elif text.is_common(said) and len(said) <= 2 and len(text.words) > 2 and not text.quote(mention.span).isupper():
            return False  # "it" is not Italian
        return not (self._places and names_another(text, mention.span, self._places, exact=mention.how == "exact"))

    def _aliases(self, text: Text) -> list[Mention]:
        """Another name of it, its initials or, for a code, the name that it shortens: Heathrow, Apple."""
        if found := find_alias(self._parts[0], self.slot.about, text):
            return found
        initials = "".join(word[0] for word in split(self._parts[0]) if word not in ("of", "the", "and"))
        spans = [span for span in occurrences(initials, text) if len(initials) > 1 and text.quote(span).isupper()]
        if re.fullmatch("[A-Z]{2,5}", self.value):
            short, ticker = self.value.lower(), self._coded or re.search("ticker|stock|symbol", self.slot.about)
            if ticker and len(short) > 2 and not self._coded:  # ETH for ethereum, but not DEN for a dentist
                spans += [word.span for word in text.content if word.text.startswith(short)]
            for name in _CAPITALISED.finditer(text.raw if len(text.raw) == len(text.folded) else ""):
                letters = name[1].lower()
                # A ticker may end in a letter for "Corporation", or for its class of share.
                loosely = letters[0] == short[0] and set(short[: max(3, len(short) - 1)]) <= set(letters)
                if "".join(word[0] for word in split(name[1])).startswith(short) or (ticker and loosely):
                    spans.append(Span(*name.span(1)))
        own = (part for part in split(airport(self.value)[0]) if len(part) > 5) if self._coded else ()
        spans += [span for part in own if part not in english("generic") for span in occurrences(part, text)]
        return [Mention(span, "code") for span in spans]

    def _scattered(self, text: Text) -> list[Mention]:
        """The name's words in another order, or only some of them."""
        proper, found = self.value != self.value.lower(), []
        for wanted in self._words:
            spans = [word.span for word in text.words if same_word(word.text, wanted, text, name=proper)]
            if not spans and not (self._personal or self._places):  # "Data Engineer" in "data engineering jobs"
                spans = [word.span for word in text.content if len(wanted) > 5 and word.text[:6] == wanted[:6]]
            spans = spans or occurrences(wanted, text)
            if spans := [span for span in spans if text.folded[span.start - 1 : span.end] != "'s"]:
                found.append(spans)
            elif not wanted.isalpha() or len(wanted) == 1 or self._places or self._words[0].isdigit():
                return []  # a number, a place and a street address are all or nothing
        if not found:
            return []
        anchor, whole = min(found, key=len)[-1], len(self._words)
        span = cover([min(spans, key=lambda other: abs(other.start - anchor.start)) for spans in found])
        close = sum(span.holds(word.span) for word in text.content) <= len(split(self._parts[0])) or not proper
        if len(found) == whole and close:
            return [mention for mention in [Mention(span, "spelling")] if self._is_name(text, mention)]
        # "Beach Park Apartments" is not a part of "Northridge Apartments".
        beside = [word for word in text.before(span) if word.span.start > text.sentence(span).start] + text.after(span)
        beside = [word for word in beside if word.text not in split(self.value) and word.text not in english("generic")]
        touching = (
            w.span for w in beside if w in text.content and 1 in (span.start - w.span.end, w.span.start - span.end)
        )
        # Nor is the "back door" a part of the "shed door".
        qualified = whole == 2 and not any(same_word(w.text, self._words[0], text, name=proper) for w in text.words)
        named = ((proper and text.quote(one).istitle()) or (qualified and one < span) for one in touching)
        another = not text.foreign and any(named)
        strength = min(len(found), whole - 1) / whole
        return [] if self._words[0].isdigit() or another else [Mention(span, "partial", strength)]

    def _fits(self, part: str, text: Text, span: Span, loose: bool) -> bool:
        """Whether this may qualify the name at `span`: as its state, country or postcode, or as words once said."""
        bare, postcode = re.sub(r"\s*\d{4,}", "", part), re.search(r"\d{4,}", part)
        region = tuple(place for place in places_named(bare, text.languages) if place.code)
        if not region and not (len(bare) <= 3 and bare.isupper()):
            said = (text, *(request.text for request in self.chat.requests[-8:]))
            return not loose or bool(self._places) or any(self._has(part, one) for one in said)
        codes = re.findall(rf"\b\d{{{len(postcode[0])}}}\b", text.folded[span.end :][:60]) if postcode else []
        misplaced = gazetteer.lies_elsewhere(self._places, region, text, span) and not self._has(bare, text)
        return not misplaced and not (postcode and codes and postcode[0] not in codes)

    def _has(self, part: str, text: Text) -> bool:
        places = places_named(part, text.languages)
        return bool(find_phrase(part, text, loose=True, name=True) or (places and find_place(places, text, loose=True)))

    def same_kind_spans(self, text: Text) -> list[Span]:
        if self._places:
            spans, named = well_known_places(text), places_in(text)
            behind = {b for a, b in pairwise(spans) if text.folded[a.end : b.start] in (", ", ",", " ")}
            regions = {span for span in behind if any(place.code for place in named.get(span, ()))}
            return spans if self._places[0].code else [span for span in spans if span not in regions]
        if self._renumbered:
            return [Span(*found.span()) for found in re.finditer(self._renumbered, text.folded)]
        if self._weekday is not None:
            return [span for span, _ in calendar_words(text.languages).weekdays.find(text)]
        titled = (one[1] for said in self.chat.requests[-8:] for one in _ADDRESSED.finditer(said.text.folded))
        if unspaced(self.value) and (self._personal or self.value in titled):
            return [Span(*found.span(1)) for found in _ADDRESSED.finditer(text.folded)]
        if re.fullmatch("[一-鿿]{4,8}", self.value):  # 浦东机场 beside 虹桥机场
            return [Span(*found.span()) for found in re.finditer(f"[一-鿿]{{2}}{self.value[-2:]}", text.folded)]
        if unit := unit_named(self.value):
            alike = (name for name, other in units().items() if other[:4] == unit[:4] and len(name) > 1)
            return [span for name in alike if not text.is_common(name) for span in occurrences(name, text)]
        if "currenc" in self.slot.about or is_unit(self.value):
            names = currency_names(text.languages)
            found = ((name, m.span) for name in names for m in find_phrase(name, text, loose=True, name=False))
            return [span for name, span in found if len(name) > 3 or not text.lower_case(span)]
        return []

    def parts(self) -> list[list[Target]]:
        """A sheet without its cells; or a street, and the number that a later message gives it: "Sorry, it's 184"."""
        recent = [request.text for request in reversed(self.chat.requests[-4:])]
        if sheet := CELLS.fullmatch(self.value):
            said = {cells for text in recent[:1] for cells in re.findall(r"\b[A-Z]{1,2}\d{1,4}(?::\w+)?\b", text.raw)}
            return [[Name(replace(self.slot, value=sheet[1]), self.chat)]] if not said or sheet[2] in said else []
        number, _, street = self.value.partition(" ")
        if not (number.isdigit() and street and self.slot.named("whereabouts")):
            return []
        later = list(takewhile(lambda text: not occurrences(fold(street), text), recent))
        bare = (not unit_after(text, span) for text in later for span in occurrences(number, text))
        if len(later) == len(recent) or not any(bare):
            return []
        own, rest = replace(self.slot, value=number), replace(self.slot, value=street, inner=True)
        return [[Identifier(own, self.chat), Name(rest, self.chat)]]

    def default_reason(self) -> How | None:
        """A conversion on the way to something else has a unit that the agent knows from its other tools."""
        chat, acts = self.chat, any(verbs_in(request.text) for request in self.chat.requests[-1:])
        step = is_unit(self.value) and not surely_acts(chat.tool) and (acts or chat.results)
        converts = re.search("unit|currenc|conver|exchange", f"{self.slot.about} {chat.tool.name.lower()}")
        usual = converts and (unit_named(self.value) or self.value == "USD")
        return super().default_reason() or ("implied" if step and usual else None)

    def _is_elsewhere(self, text: Text) -> bool:
        """Named after a place, where the text has only others. The encoder takes any castle for Osaka Castle."""
        own = read(self._parts[0][:80], ("en",))
        places = tuple(place for span in well_known_places(own) for place in places_in(own).get(span, ()))
        return bool(places and well_known_places(text)) and not find_place(places, text, loose=True)

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        head = self._parts[0]
        coded = any(map(str.isdigit, head)) or (head.isupper() and len(head) <= 4) or self._weekday is not None
        # A person's name isn't translated, and only kanji hide how it sounds.
        person = self._personal and head[0].isupper() and "ja" not in text.languages
        if (
            coded
            or person
            or self.slot.options  # and it is none of them
            or head.lower() in english("vague")
            or gazetteer.has_many_names(self._places, text.languages)
            or self._is_elsewhere(text)
        ):
            return None
        named = head[0].isupper() and (self._personal or self._geographic)
        # In the value's own language, only a category is put in other words: "something funny" for Comedy.
        # A message that has one of several words as it is, is in that language.
        shares = len(self._words) > 1 and any(len(word) > 3 and occurrences(word, text) for word in self._words)
        worded = (translates(head, text) and not shares) or self.slot.named("category")
        # "A hotel" is near to every hotel's name, but nearer still to the argument's.
        topic = (" ".join(self.slot.name_words),) if self.slot.name_words and not self._is_label else ()
        return EmbeddingQuery("name" if named else "translation", (head,), topic=topic) if worded else None
