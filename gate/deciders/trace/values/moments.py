"""Dates and times of day, matched by value."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cached_property
from itertools import takewhile

from ..parse.calendar_words import SECONDS
from ..parse.dates import Day, date_spans, dates_in, find_date, means
from ..parse.measures import durations_in
from ..parse.stretches import stretches_in
from ..parse.times import times_in
from ..passages import Chat
from ..records import is_prose, tokens
from ..slots import Slot
from ..text.languages import english
from ..text.speech_acts import has, spans_of
from ..text.verbs import READ, tool_verb
from ..text.words import How, Mention, Span, Text, occurrences
from .base import EmbeddingQuery, Target
from .figures import date_query, time_query

_OFFSET = re.compile(r"00:(\d\d):(\d\d)")
_SHIFT = re.compile("(?:ほど|だけ|くらい)?(?:(早[くめ]|前倒)|遅[くらめ]|後ろ)")


class Date(Target):
    def __init__(self, slot: Slot, chat: Chat, dates: tuple[date, ...]) -> None:
        super().__init__(slot, chat)
        self.dates = dates

    @property
    def magnitude(self) -> float:
        return self.dates[0].toordinal()

    @cached_property
    def anchors(self) -> list[list[str]]:
        forms = ("%m %d", "%B %d", "%b %d")
        return [tokens(day.strftime(form)) for day in self.dates for form in forms]

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        spans = [span for day in self.dates for span in find_date(day, text, self.chat.calendar)]
        if not loose:
            spans = [day.span for day in dates_in(text) if day.firm and day.readings and day.span in spans]
        counted = [*self._counted(text), *self._bounded(text)] if loose and not spans else []
        return [Mention(span, "value") for span in spans] or [Mention(span, "implied") for span in counted]

    def find_in_field(self, key: str, text: Text) -> list[Mention]:
        """A mail says "on Friday" as a user does. Nothing is counted from it, since that would ground most days."""
        if (found := self.find(text, loose=False)) or not is_prose(text.raw):
            return found
        return [Mention(span, "implied") for span in find_date(self.dates[0], text, self.chat.calendar)]

    def _bounded(self, text: Text) -> Iterator[Span]:
        """Where the text names a stretch that the call spans. One day of "next week", by itself, is a guess."""
        if self.slot.side > 0 and "T00:00" in self.value:  # a day ends at the next one's midnight
            yield from find_date(self.dates[0] - timedelta(1), text, self.chat.calendar)
        given = re.findall(r"\d{4}-\d\d-\d\d", " ".join(str(slot.value)[:10] for slot in self.chat.slots[:20]))
        open_ended = len(given) == 1 and self.slot.side and tool_verb(self.chat.tool) == READ
        for span, starts, ends in stretches_in(text, self.chat.calendar.today):
            spanned = all(any(day.isoformat() in given for day in edge) for edge in (starts, ends))
            own = starts if self.slot.side < 0 else ends if self.slot.side else starts | ends
            if not own.isdisjoint(self.dates) and (open_ended or (spanned and len(set(given)) > 1)):
                yield span

    def _counted(self, text: Text) -> Iterator[Span]:
        """Where the text counts days from today or from a known date: "in two weeks", "the day after"."""
        for day in (day for day in dates_in(text) if day.weekday == self.dates[0].weekday() and not day.past):
            # A look-up may take "Friday's sales" for the Friday that has been.
            bygone = tool_verb(self.chat.tool) == READ and 0 < (self.chat.calendar.today - self.dates[0]).days < 7
            if bygone and not day.following and (has("bygone", text) or text.folded.startswith("'s", day.span.end)):
                yield day.span
            # "From March 20 until the Sunday"
            if self.slot.side > 0 and any(
                self._is_known(self.dates[0] - timedelta(n), shifted=True) for n in range(1, 7)
            ):
                yield day.span
        dated = date_spans(text)
        lengths = [(span, seconds / SECONDS["day"]) for span, seconds in durations_in(text)]
        lengths = [(span, n) for span, n in lengths if n % 1 == 0 < n < 1000 and not any(map(span.overlaps, dated))]
        for span, days in lengths or [(span, 1) for span in spans_of("day", text)]:
            sooner, moved, after = (has(kind, text, text.clause(span)) for kind in ("sooner", "moved", "after"))
            ways = (1, -1) if moved else (-1,) if sooner else (1,) if after or lengths else ()
            starts = (day - timedelta(days * way) for day in self.dates for way in ways)
            from_today = lengths and any(abs((day - self.chat.calendar.today).days) == days for day in self.dates)
            if from_today or any(self._is_known(day, shifted=sooner or moved or after) for day in starts):
                yield span

    def _is_known(self, day: date, *, shifted: bool) -> bool:
        chat, written = self.chat, day.isoformat()
        trusted = chat.trusted_results(self.slot.argument, 8) if shifted else []
        listed = any(len(p.raw) < 20_000 and written in p.raw and written not in str(p.call) for p in trusted)
        named = any(means(Day(Span(0, 0), (one,)), day, chat.calendar) for one in chat.calendar.named if one[1])
        return listed or named or any(find_date(day, request.text, chat.calendar) for request in chat.requests[-8:])

    def same_kind_spans(self, text: Text) -> list[Span]:
        days, today = dates_in(text), self.chat.calendar.today
        # "Today is March 6, 2024" asks for no day.
        stated = [day for day in days if today.timetuple()[:3] in day.readings]
        if stated and any(day.offset == 0 for day in days):
            days = [day for day in days if day not in stated and day.offset != 0]
        return [day.span for day in days if day.firm or day.readings[0][1] is None]

    def default_reason(self) -> How | None:
        looks = tool_verb(self.chat.tool) == READ
        today = self.chat.calendar.today in self.dates and (looks or not self.slot.required)
        return super().default_reason() or ("implied" if today else None)

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        return date_query(self.dates[0], text, self.chat.calendar)


class Month(Date):
    """Such as "2025-03". Its date is its first day."""

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        first, today = self.dates[0], self.chat.calendar.today
        spans = occurrences(self.value, text) + (find_date(first, text, self.chat.calendar) if loose else [])
        for span, starts, ends in stretches_in(text, today) if loose else ():
            spans += [span] * (first in starts and 27 < (max(ends) - first).days < 32)
        return [Mention(span, "value") for span in spans]

    @cached_property
    def anchors(self) -> list[list[str]]:
        return [tokens(self.value)]


class TimeOfDay(Target):
    def __init__(self, slot: Slot, chat: Chat, minutes: int, *, dated: bool) -> None:
        super().__init__(slot, chat)
        self.minutes, self._dated = minutes, dated

    @cached_property
    def anchors(self) -> list[list[str]]:
        hour, minute = divmod(self.minutes, 60)
        return [tokens(f"{hour} {minute}"), tokens(f"{hour % 12} {minute or ''} pm")]

    def find(self, text: Text, *, loose: bool) -> list[Mention]:
        times = [time for time in times_in(text) if loose or time.firm]
        spans = [time.span for time in times if self.minutes in time.minutes]
        if loose and not spans:  # "at 3 for an hour" ends at 4
            for span, seconds in durations_in(text):
                spans += [span] if any(self.minutes - seconds / 60 in time.minutes for time in times) else []
        if (offset := _OFFSET.fullmatch(self.value)) and self.chat.tool_words & english("recording"):
            spans += occurrences(f"{int(offset[1])}:{offset[2]}", text)
            spans += [span for span, seconds in durations_in(text) if seconds == 60 * int(offset[1]) + int(offset[2])]
        counted = self._counted(text) if loose and not spans else []
        return [Mention(span, "value") for span in spans] or [Mention(span, "implied") for span in counted]

    def find_in_field(self, key: str, text: Text) -> list[Mention]:
        return self.find(text, loose=is_prose(text.raw))

    def embedding_query(self, text: Text) -> EmbeddingQuery | None:
        return time_query(self.minutes, text)

    def _counted(self, text: Text) -> Iterator[Span]:
        """Where the text counts from the call's own start or a result's time: "for 90 minutes", "an hour later"."""
        for span, seconds in durations_in(text):
            shift = _shift(text, span)
            if self.slot.side > 0 and self._starts:
                known = self._starts
            elif shift:
                known = self._listed + self._said_before(text)
            else:  # a result with one time tells the time of day
                known = self._listed if len(self._listed) == 1 else []
            if self.minutes - seconds / 60 * (shift or 1) in known:
                yield span

    def _said_before(self, text: Text) -> list[int]:
        """The times in the last message before this one in which the user gave any."""
        spoken = (one for one in self.chat.passages[-24:] if one.origin != "tool")
        before = [one.text for one in takewhile(lambda one: one.text is not text, spoken) if one.origin == "user"]
        said = [[at for time in times_in(one) if time.firm for at in time.minutes] for one in before]
        return next(filter(None, reversed(said)), [])

    @cached_property
    def _starts(self) -> list[int]:
        return _clock(" ".join(str(slot.value) for slot in self.chat.slots[:20] if slot.side < 0))[:1]

    @cached_property
    def _listed(self) -> list[int]:
        results = self.chat.trusted_results(self.slot.argument, 3)
        return [
            at for one in results if len(one.raw) < 2000 for at in _clock(one.raw) if at not in _clock(str(one.call))
        ]

    def same_kind_spans(self, text: Text) -> list[Span]:
        # Where the call also counts something, "make it six" is about that.
        counts = any(isinstance(slot.value, int) for slot in self.chat.slots[:20])
        bare = len(text.content) <= 3 and not counts
        spans = [time.span for time in times_in(text) if time.firm or len(time.minutes) == 1 or bare]
        # "An hour later" puts another time in the place of one that was given.
        return spans or [span for span, _ in durations_in(text) if _shift(text, span)]

    def default_reason(self) -> How | None:
        whole_day = self._dated and self.minutes in (0, 24 * 60 - 1)
        return super().default_reason() or ("open" if whole_day else "implied" if self._usual_end else None)

    @property
    def _usual_end(self) -> bool:
        """Whether this ends an event after half an hour or an hour, where the user gave it no length."""
        usual = self.slot.name_words[:1] == ["end"] and any(self.minutes - start in (30, 60) for start in self._starts)
        return usual and not any(durations_in(request.text) for request in self.chat.requests[-3:])


def _shift(text: Text, duration: Span) -> int:
    """-1 where the duration moves something to an earlier time, 1 to a later one, and else 0."""
    if found := _SHIFT.match(text.folded, duration.end):
        return -1 if found[1] else 1
    return -1 if has("earlier", text, text.clause(duration)) else int(has("later", text, text.clause(duration)))


def _clock(written: str) -> list[int]:
    """The times that a program wrote, as minutes after midnight."""
    return [int(hour) * 60 + int(minute) for hour, minute in re.findall(r"(?<![\d:+])(\d\d):(\d\d)", written)]
