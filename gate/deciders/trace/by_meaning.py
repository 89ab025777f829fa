"""What the encoder adds to a search: values and records put in other words, and what a foreign message does."""

from dataclasses import replace

import numpy as np

from .describing import description
from .embeddings import Embeddings
from .model.acts import Acts, acts_in, read_sentences
from .model.weights import softmax
from .parse.dates import date_spans
from .passages import Passage
from .records import Record
from .search import Search
from .sources import Sources
from .text.verbs import surely_acts
from .text.words import Span, Text
from .values.base import EmbeddingQuery, Target
from .values.choices import Flag, Option
from .values.names import Name

_RECENT, _MOST_TARGETS, _MOST_RECORDS, _MOST_WORDS = 4, 24, 8, 16
_SURE_RIVAL, _CLEAR_LEAD = 0.85, 0.02


async def read_acts(search: Search, embeddings: Embeddings) -> None:
    """For the messages whose words the model doesn't know. A lone request for a look-up can only be that."""
    chat = search.chat
    for request in chat.requests[-2 * _RECENT :]:
        text = request.text
        lone = len(chat.requests) == 1 and not text.has_negation and len(text.sentences) == 1
        if text.languages[0] in search.model.languages or (lone and not surely_acts(chat.tool)):
            continue
        sentences = read_sentences(text)
        vectors = await embeddings.embed([text.quote(sentence).strip() for sentence in sentences])
        weights = search.model.acts_by_meaning
        marks = acts_in(text, search.model)  # a listed yes or no is surer than the encoder's feeling for one
        rows = softmax(vectors @ weights[:-1] + weights[-1]) * 0.7 + np.array([marks[span] for span in sentences]) * 0.3
        search.meant_acts[request.at] = {
            span: Acts(*row) for span, row in zip(sentences, rows.round(2).tolist(), strict=True)
        }


def messages_to_read(search: Search, target: Target) -> list[Passage]:
    """Where the encoder might find a value that the user's words don't hold, or a newer option than the one they do."""
    requests = search.chat.requests
    recent = [*requests[:-_RECENT][:1], *requests[-_RECENT:]]
    if any(search.mentions(target, request) for request in requests):
        last = requests[-1]
        changed = isinstance(target, Option) and last.text.foreign and not search.claims(last) and len(requests) > 1
        recent = [last] if changed and not search.rivals(target, last) else []
    elif target.default_reason():  # a flag may have been left off against a request in another language
        recent = [one for one in requests[-2:] if one.text.foreign and isinstance(target, Flag) and not target.on]
    elif requests and requests[-1].answers and requests[-1].text.foreign:
        recent.insert(-1, requests[-1].answers)
    return [one for one in reversed(recent) if search.trusts(target, one) and target.embedding_query(one.text)]


async def find_values(search: Search, embeddings: Embeddings, targets: list[Target]) -> None:
    """Raises ServiceError if the encoder can't be had."""
    for target in targets[:_MOST_TARGETS]:
        for passage in messages_to_read(search, target):
            text, query = passage.text, target.embedding_query(passage.text)
            named = isinstance(target, Option) and passage.origin == "user" and search.rivals(target, passage)
            if not query or (named and not text.foreign):
                break  # the user named another option in so many words
            others = (m for other in search.targets if other is not target for m in search.mentions(other, passage))
            taken = [mention.span for mention in others if mention.strength == 1] + target.same_kind_spans(text)
            own, rivals = await embeddings.find(query, text, taken + date_spans(text))
            if isinstance(target, Flag):  # words for the opposite are no support, but the model may read them better
                asked = [m for m in own if not target.on and m.margin >= 0 and target.wants(text, m.span)]
                rivals = [replace(m, strength=1) for m in asked if await _affirms(embeddings, query, text, m.span)]
                own = [m if target.wants(text, m.span) == target.on else replace(m, strength=0) for m in own]
            search.meant[target.key, passage.at] = [] if isinstance(target, Flag) and target.default_reason() else own
            search.meant_rivals[target.key, passage.at] = [one.span for one in rivals if one.strength >= _SURE_RIVAL]
            if passage.origin == "user" and search.mentions(target, passage):
                break


async def _affirms(embeddings: Embeddings, query: EmbeddingQuery, text: Text, span: Span) -> bool:
    """Whether a phrase and its clause are nearer to a flag than to its denial, as 禁煙 and "alkoholfrei" are not."""
    said = [text.quote(one).strip().lower() for one in (span, text.clause(span))]
    likeness = await embeddings.likeness(said, [query.labels[0], f"no {query.labels[0]}"])
    return bool((likeness[:, 0] > likeness[:, 1] + _CLEAR_LEAD).all())


def record_to_compare(target: Target, sources: Sources) -> Record | None:
    """The one in a short list that holds an identifier which nobody has spelled out."""
    record = sources.listed.choice.record if sources.listed and not (sources.said or sources.offered) else None
    return record if target.is_code and record and record.group.size <= _MOST_RECORDS and record.fields[1:] else None


async def compare_records(search: Search, embeddings: Embeddings, target: Target, record: Record) -> None:
    """How much nearer the latest request that says something is to this record than to any other: "the dentist"."""
    request = next((one for one in reversed(search.chat.requests[-3:]) if search.rest(one)), None)
    if not request or not search.trusts(target, request):
        return
    key = next((key for key, text in record.fields if text == target.value), None)
    records = [record, *(other for other in record.group.records if other is not record)]
    described = [description(one, dict(one.fields).get(key, "") if key else "") for one in records]
    words = [request.text.quote(word.span).lower() for word in search.rest(request)[-_MOST_WORDS:]]
    by_word = [(await embeddings.likeness(words, [part.lower() for part in parts])).max() for parts in described]
    whole = (await embeddings.likeness([request.raw[:300]], [", ".join(parts) for parts in described]))[0]
    found = {"word": by_word[0], "word_lead": by_word[0] - max(by_word[1:]), "lead": whole[0] - whole[1:].max()}
    # Doubled, since the trees are fitted in coarse steps; rounded, so that the batch doesn't sway a verdict.
    search.meant_records[target.key] = {f"meant_{name}": round(2 * float(one), 2) for name, one in found.items()}


async def is_the_subject(target: Target, embeddings: Embeddings) -> bool:
    """A small model that lacks a place may copy the request's own subject: get_weather(location="天気")."""
    return (
        isinstance(target, Name)
        and bool(target.maybe_topic)
        and await embeddings.all_mean(target.maybe_topic, target.topic)
    )
