"""Matching by meaning, with the multilingual encoder, where no words match."""

import asyncio
from collections.abc import Sequence
from itertools import pairwise
from threading import Lock

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from ...base.errors import ServiceError
from ...base.progress import Progress, Report
from ...services.embedded.encoder import Encoder
from .model.network import Network, shipped_network
from .text.words import Mention, Span, Text, cover, remembered, unspaced
from .values.base import EmbeddingQuery

_MOST_VECTORS = 20_000  # 30 MB
_MOST_SPANS, _LONGEST_FIGURE = 32, 4  # the second in words
_MOST_LEAD, _PER_WORD = 0.3, 0.035
_LEAST_SYNONYM = 0.6
_EVERYDAY = (
    "thing", "person", "place", "name", "time", "please", "today", "good", "number", "work", "word", "go", "buy", "yes",
    "Martin", "Kumamoto",
)  # fmt: skip


@remembered
def _phrases(text: Text) -> list[Span]:
    """The stretches of a message that might hold one value: words, then clauses, then pairs of words."""
    singles: list[Span] = []
    for word in text.words:
        pieces = [piece.span for piece in text.content if word.span.holds(piece.span)]
        if pieces and unspaced(word.text) and not "\u30a1" <= word.text[0] <= "\u30fc":
            if text.languages[0] == "zh" or word.text[0] < "\u3000":
                singles += pieces
                width = 2 if word.text[0] >= "\u3000" else 6
                singles += [
                    Span(a, min(p.end, a + width))
                    for p in pieces
                    if p.end - p.start > width + 1
                    for a in range(p.start, p.end - 1, width // 2)
                ]
            else:
                singles.append(Span(word.span.start, pieces[-1].end))
                singles += pieces[:1] if word.text[0] >= "\uac00" else []  # without its particle
        elif pieces and not word.text.isdigit():
            singles.append(word.span)
    if not text.foreign:
        return singles[:_MOST_SPANS]
    pairs = [
        cover([a, b]) for a, b in pairwise(singles) if 0 <= b.start - a.end <= 4 and text.clause(a) == text.clause(b)
    ]
    return list(dict.fromkeys([*singles[: _MOST_SPANS - 10], *text.clauses()[:6], *pairs]))[:_MOST_SPANS]


def _candidates(query: EmbeddingQuery, text: Text, taken: list[Span]) -> list[Span]:
    if query.how == "figure":  # "twenty-two" may hold a "twenty" that the parsers have read
        runs = (
            cover([word.span, last.span])
            for at, word in enumerate(text.words[:_MOST_SPANS])
            for last in text.words[at : at + _LONGEST_FIGURE]
        )
        free = (
            run
            for run in runs
            if not any(map(run.overlaps, query.settled)) and text.clause(run) == text.clause(Span(run.start, run.start))
        )
        return [run for run in free if not any(span.holds(run) for span in taken)]
    spans = (*_phrases(text), *(text.sentences[:4] if query.how == "paraphrase" else ()))
    apart = query.rivals or query.how == "name"
    return [s for s in spans if not any(t.holds(s) or (apart and t.overlaps(s)) for t in taken)]


class Embeddings:
    """The encoder with a cache of its vectors. Once it has failed to start it is left alone until `start`."""

    def __init__(self, encoder: Encoder | None) -> None:
        self._encoder = encoder
        self._vectors: LRUCache[str, NDArray[np.float32]] = LRUCache(_MOST_VECTORS)
        self._lock = Lock()
        self._loading: asyncio.Task[None] | None = None
        self._failure = None if encoder else ServiceError("No encoder was given.")

    def start(self, report: Report) -> None:
        if self._encoder and (self._loading is None or self._loading.cancelled()):
            self._loading = asyncio.create_task(self._load(self._encoder, report))

    async def _load(self, encoder: Encoder, report: Report) -> None:
        try:
            await encoder.start(report)
        except ServiceError as error:
            self._failure = error
            report(Progress(f"trace goes on without its encoder, so it can't match by meaning. {error}", finished=True))

    async def close(self) -> None:
        loading, self._loading = self._loading, None
        if loading and not loading.done() and loading.get_loop() is asyncio.get_running_loop():
            loading.cancel()
            await asyncio.wait([loading])

    async def _started(self) -> Encoder:
        if self._loading and not self._loading.done() and self._loading.get_loop() is asyncio.get_running_loop():
            await asyncio.wait([self._loading])
        if self._failure is None and self._encoder:
            await self._load(self._encoder, lambda _: None)
        if self._failure or not self._encoder:
            raise ServiceError(str(self._failure))
        return self._encoder

    async def network(self) -> Network:
        """The cross-encoder, which is made from the encoder's file. Raises ServiceError if that can't be had."""
        return await asyncio.to_thread(shipped_network, (await self._started()).path)

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with self._lock:
            known = {text: self._vectors[text] for text in texts if text in self._vectors}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            vectors = await (await self._started()).embed(new)
            known |= {text: vector.copy() for text, vector in zip(new, vectors, strict=True)}
            with self._lock:
                self._vectors.update(known)
        return np.stack([known[text] for text in texts])

    async def likeness(self, said: Sequence[str], labels: Sequence[str]) -> NDArray[np.float32]:
        vectors = await self.embed([*_EVERYDAY, *labels, *said])
        # Short texts all lean one way, so that any two look alike. Without that lean, only meaning is left.
        vectors = vectors[len(_EVERYDAY) :] - vectors[: len(_EVERYDAY)].mean(axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
        return np.asarray(vectors[len(labels) :] @ vectors[: len(labels)].T)

    async def all_mean(self, words: Sequence[str], labels: Sequence[str]) -> bool:
        """Whether each word is one of the labels, in whatever language."""
        likeness = await self.likeness([word.lower() for word in words], labels)
        return bool(likeness.max(axis=1).min() >= _LEAST_SYNONYM)

    async def find(self, query: EmbeddingQuery, text: Text, taken: list[Span]) -> tuple[list[Mention], list[Mention]]:
        """The phrase outside `taken` that is nearest to the value, and the one that is nearest to a rival.

        Raises ServiceError if the encoder can't be had.
        """
        if not (spans := _candidates(query, text, taken)):
            return [], []
        # The encoder may read a capital as the mark of a name: it knows "fenster" for a window, but only "Fahrrad".
        written = [text.quote(span).strip() for span in spans]
        said = written if query.how == "name" else [phrase.lower() for phrase in written]
        labels = [
            label if query.how == "name" else label.lower() for label in (*query.labels, *query.rivals, *query.topic)
        ]
        likeness = await self.likeness(said, labels)
        if text.languages[0] == "de":
            likeness = np.maximum(likeness, await self.likeness(written, labels))
        own = likeness[:, : len(query.labels)].max(axis=1)
        if not query.rivals:
            own[likeness[:, len(query.labels) :].max(axis=1, initial=0) > own] = 0
            return _nearest(own, spans, query), []
        # An option is as well supported as it stands out from the others.
        options = len(query.labels) + len(query.rivals)
        others = likeness[:, len(query.labels) : options].max(axis=1)
        general = likeness[:, options:].max(axis=1, initial=0) > np.maximum(own, others)
        for_own, for_others = own + np.minimum(own - others, _MOST_LEAD), others + np.minimum(others - own, _MOST_LEAD)
        for_own[general | (own <= others)] = for_others[general | (others <= own)] = 0
        if query.how == "figure":  # "twenty" is no figure of its own in "twenty-two", nor "pay twenty" another one
            length = _PER_WORD * np.array([len(phrase.split()) for phrase in said])
            touching = np.array([[span.overlaps(other) for other in spans] for span in spans])
            for_own[own + length < (touching * (others + length)).max(axis=1)] = 0
            return [mention for mention in _nearest(for_own, spans, query) if mention.margin >= 0], []
        return _nearest(for_own - max(0, for_others.max() - for_own.max()) / 2, spans, query), _nearest(
            for_others, spans, query
        )


def _nearest(strengths: NDArray[np.float32], spans: list[Span], query: EmbeddingQuery) -> list[Mention]:
    # Rounded, so that a verdict doesn't depend on what else was in the batch.
    return [Mention(spans[int(strengths.argmax())], query.how, round(float(strengths.max()), 2))]
