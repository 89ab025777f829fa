"""What sets the record that holds a value apart from the rest of its list, for the cross-encoder."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from ..describing import description, terms_in
from ..lookups import lookups_of
from ..passages import Passage
from ..records import field_tokens
from ..search import Search
from ..sources import Sources
from ..text.words import Span
from ..values.base import Target

_MOST_PARTS, _MOST_FIELDS = 7, 60


@dataclass(frozen=True)
class Entry:
    parts: list[str] = field(default_factory=list)
    own: set[str] = field(default_factory=set)  # its tokens that not every record has
    others: set[str] = field(default_factory=set)  # those that only other records have

    def described_in(self, search: Search, message: Passage) -> Iterator[tuple[Span, bool]]:
        """Each word that tells the records apart, and whether this one has more of it than it lacks."""
        for span, said in terms_in(search, message) if self.own or self.others else ():
            if not (self.own.isdisjoint(said) and self.others.isdisjoint(said)):
                yield span, len(self.own.intersection(said)) >= len(self.others.intersection(said))


def entry_of(search: Search, target: Target, sources: Sources) -> Entry:
    if not sources.among or not (record := sources.among.choice.record):
        return Entry()
    # A bare identifier is described by the words of its look-up that the other look-ups lack.
    lookups = lookups_of(search, target, sources.among.passage) if len(record.fields) < 2 else []
    if len(lookups) > 1 and all(search.trusts(target, one) for one in lookups):
        texts = [list(islice(one.document.fields, _MOST_FIELDS)) for one in lookups]
        shared = set(texts[0]).intersection(*texts)
        worded = [text for text in texts[0] if text not in shared and text[:3].isalpha() and "_" not in text]
        return _entry([" ".join(text[:45].split()) for text in worded[:_MOST_PARTS]], texts)
    records = (record, *(other for other in record.group.records if other is not record))
    return _entry(description(record, target.value), ([text for _, text in one.fields] for one in records))


def _entry(parts: list[str], records: Iterable[list[str]]) -> Entry:
    """From the texts of each record, the value's first. The 0 of "12.00" describes none."""
    own, *others = ({token for text in texts for token in field_tokens(text[:80])} - {"0"} for texts in records)
    return Entry(parts, own - set.intersection(own, *others), set().union(*others) - own)
