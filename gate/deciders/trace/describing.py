"""The words by which a message describes a record, and those by which a record differs from the rest of its list."""

import re
from bisect import bisect_right
from datetime import timedelta
from typing import NamedTuple

from .aims import SPARED, aim_at
from .comparing import Column, columns
from .parse.calendar_words import calendar_words
from .parse.dates import dates_in
from .parse.times import times_in
from .passages import Passage
from .records import Record, day_tokens, kana_tokens, time_tokens, tokens
from .search import Search
from .slots import content_words
from .text.dictionary import entries_in, readings_in
from .text.negation import negated
from .text.words import Span, split
from .values.identifiers import identifiers_in

Tokens = tuple[str, ...]
_PART_END = re.compile(r"[\n。;→]|[.?!] | (?:and|or) | for (?=the |an? )|->|から|または")
_MOST_PARTS, _MOST_WORDS, _MOST_FIELDS = 12, 150, 7
_PLACES = ("first", "second", "third", "fourth", "fifth")


class Lead(NamedTuple):
    """How much better some words describe a record than any other, from -1 to 1."""

    lead: float = 0.0
    own: float = 0.0  # the record's score
    other: float = 0.0  # that of the best other


def terms_in(search: Search, message: Passage) -> list[tuple[Span, list[str]]]:
    """A message's words, days and times as the tokens that a result's index has, less the tool's own words."""

    def work() -> list[tuple[Span, list[str]]]:
        text, chat = message.text, search.chat
        terms = [(word.span, tokens(word.text)) for word in text.content if word.text not in chat.tool_words]
        terms += [(span, [text.folded[slice(*span)]]) for span in identifiers_in(text) if "@" in text.quote(span)]
        terms += [(word.span, some) for word in text.words[:_MOST_WORDS] if (some := kana_tokens(word.text))]
        for span, glosses, _ in entries_in(text):
            english = content_words(split(" ".join(gloss for gloss in glosses[:4] if gloss.count(" ") < 2)))
            terms += [(span, tokens(" ".join(english)))] if chat.tool_words.isdisjoint(glosses) else []
        terms += [(span, tokens(" ".join(readings))) for span, readings, _ in readings_in(text)]
        for day in (day for day in dates_in(text) if day.firm or day.readings[0][2] is None):
            counted = [] if day.offset is None else [(chat.calendar.today + timedelta(day.offset)).timetuple()[:3]]
            named = [day_tokens(month, number, None)[-1] for _, month, number in (*day.readings, *counted) if month]
            terms.append((day.span, named + day_tokens(None, None, day.weekday)))
        terms += [(time.span, time_tokens(time.minutes[0])[:1]) for time in times_in(text)]
        terms += [
            (span, time_tokens(60 * half)[1:]) for span, half in calendar_words(text.languages).periods.find(text)
        ]
        return sorted(terms)[:_MOST_WORDS]

    return search.once(("terms", message), work, lasting=True)


def describing(search: Search, message: Passage) -> Tokens:
    return sum(parts_describing(search, message), ())


def parts_describing(search: Search, message: Passage) -> list[Tokens]:
    """The terms that ask for something, for each line, sentence or "and" of a message."""

    def work() -> list[Tokens]:
        text, parts = message.text, dict[int, Tokens]()
        cuts = [found.start() for found in _PART_END.finditer(text.folded[:3000])]
        for span, some in terms_in(search, message):
            withdrawn = message.origin == "user" and search.acts(message, span).withdraw >= 0.5
            denied = negated(text, span, search.chat.tool_words, reach=2)
            if not (withdrawn or denied or aim_at(search, message, span.start) == SPARED):
                at = min(bisect_right(cuts, span.start), _MOST_PARTS)
                parts[at] = (*parts.get(at, ()), *some)
        return list(parts.values())

    return search.once(("describing", message), work, lasting=True)


def terms_within(search: Search, message: Passage, spans: tuple[Span, ...]) -> Tokens:
    def work() -> Tokens:
        inside = (some for span, some in terms_in(search, message) if any(one.holds(span) for one in spans))
        return tuple(token for some in inside for token in some)

    return search.once(("within", message, spans), work, lasting=True)


def description(record: Record, value: str) -> list[str]:
    """What sets a record apart, for the encoders. They can't compare figures, so it says which are the extremes."""
    parts, ranked = [], columns(tuple(record.group.records))
    for key, text in dict.fromkeys(record.fields):
        shared = all((key, text) in other.fields for other in record.group.records)
        if text == value or (shared and len(record.fields) > 3) or split(key)[-1:] == ["id"]:
            continue
        rank = label = ""
        for column, ends in ((Column(key, False), ("lowest", "highest")), (Column(key, True), ("earliest", "latest"))):
            if record in (figures := ranked.get(column, {})):
                least, most = min(figures.values()), max(figures.values())
                rank, label = ends[figures[record] == most] * (figures[record] in (least, most)), key
        label = key if text in ("True", "False") else label
        parts.append(" ".join([*rank.split(), *split(label), *text.replace(value, "")[:45].split()]))
    place = "last" if record.position == record.group.size - 1 else "".join(_PLACES[record.position :][:1])
    return [*filter(None, parts[:_MOST_FIELDS]), f"{place or 'one'} of {record.group.size}"]
