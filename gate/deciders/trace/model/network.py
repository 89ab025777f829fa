"""The cross-encoder, in numpy: the encoder that we already fetch, with its top layers fine-tuned to judge an excerpt.

`network.npz` holds only what fine-tuning added to each weight, in whole steps, and the weights that are new.
`retraction.npz` and `other_action.npz` are low-rank adapters, with each of which it answers another question.
"""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....services.embedded.tensors import read_gguf
from .excerpts import Excerpt, Tag
from .weights import Floats, softmax

TUNING, RETRACTION, OTHER_ACTION = (
    Path(__file__).with_name(f"{name}.npz") for name in ("network", "retraction", "other_action")
)
LAYERS, FROZEN, HEADS = 12, 2, 12
POOLED = (Tag.QUESTION, Tag.OWN, Tag.LATEST)  # the answer is read from the mean of each one's tokens
MOST_TOKENS = 256
_START, _BREAK, _UNKNOWN = 0, 2, 3
_LONGEST_PIECE = 16
_WORDS = "token_embd.weight"  # 190 MB, of which an excerpt needs a hundred rows
_WORD = re.compile(r"\n|\S+")


class Tokenizer:
    """SentencePiece's unigram model. llama.cpp's can't say which characters a token stands for, and tags need that."""

    def __init__(self, pieces: Sequence[str], scores: Sequence[float]) -> None:
        self._ids = {piece: at for at, piece in enumerate(pieces) if at > _UNKNOWN}
        self._scores = np.array(scores, np.float32)
        self._scores[_UNKNOWN] = -100

    def _split(self, word: str) -> list[tuple[int, int]]:
        """The likeliest pieces, each as its id and its end."""
        best: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])]
        for end in range(1, len(word) + 1):
            ways = [(at, self._ids.get(word[at:end], _UNKNOWN)) for at in range(max(0, end - _LONGEST_PIECE), end)]
            score, at, piece = max(
                (best[at][0] + self._scores.item(piece), at, piece)
                for at, piece in ways
                if piece != _UNKNOWN or at == end - 1
            )
            best.append((score, [*best[at][1], (piece, end)]))
        return best[-1][1]

    def encode(self, excerpt: Excerpt) -> tuple[list[int], list[int]]:
        """The tokens, and the tags of each. One that is too long loses the start of its chat."""
        marks = [int(tag) for text, tag in excerpt for _ in text]
        tokens = [(_START, 0)]
        for word in _WORD.finditer("".join(text for text, _ in excerpt)):
            pieces = [(_BREAK, 1)] if word[0] == "\n" else self._split(f"▁{word[0]}")
            for (_, start), (piece, end) in pairwise([(0, 1), *pieces]):
                tokens.append((piece, max(marks[word.start() + start - 1 : word.start() + end - 1], default=0)))
        asked = min(MOST_TOKENS // 2, next(at for at, (piece, _) in enumerate(tokens) if piece == _BREAK))
        tokens = tokens[:asked] + tokens[asked:][asked - MOST_TOKENS :]
        return [piece for piece, _ in tokens], [tag for _, tag in tokens]


def tag_table(tags: Any) -> NDArray[np.bool_]:
    """With a last axis that says which of the tags each token has."""
    return np.asarray(np.asarray(tags)[..., None] & np.array(list(Tag)) > 0)


class Network:
    """Threads may share it."""

    def __init__(self, encoder: Path, tuning: Mapping[str, NDArray[Any]]) -> None:
        fields, tensors = read_gguf(encoder)
        self.tokenizer = Tokenizer(fields["tokenizer.ggml.tokens"], fields["tokenizer.ggml.scores"])
        self.words = tensors[_WORDS]
        self.weights = {name: np.array(tensor(), np.float32) for name, tensor in tensors.items() if name != _WORDS}
        for name in tuning:
            if not name.endswith(".step"):
                added = tuning[name] * tuning.get(f"{name}.step", np.float32(1))
                self.weights[name] = self.weights.get(name, 0) + added
        self.logit = lru_cache(maxsize=2048)(self._logit)

    def adapted(self, adapter: Mapping[str, NDArray[Any]]) -> "Network":
        """It shares this one's weights, but for the answer."""
        other = copy(self)
        other.weights = self.weights | {name: np.array(adapter[name], np.float32) for name in adapter}
        other.logit = lru_cache(maxsize=2048)(other._logit)
        return other

    def _logit(self, excerpt: Excerpt) -> float:
        """The log-odds that the value is the one meant, or that the action is wanted."""
        ids, tags = self.tokenizer.encode(excerpt)
        weights = self.weights
        states = np.asarray(self.words()[ids]) + weights["position_embd.weight"][: len(ids)]
        states += weights["token_types.weight"][0]
        states = self._normalised(states, "token_embd_norm")
        for layer in range(LAYERS):
            if layer == FROZEN:
                states += tag_table(tags).astype(np.float32) @ weights["tags"]
            states = self._layer(states, f"blk.{layer}")
        pools = (np.array(tags) & tag > 0 for tag in POOLED)
        pooled = np.concatenate([states[pool].sum(axis=0) / max(1, int(pool.sum())) for pool in pools])
        return round(float(self._linear(pooled, "answer")[0]), 2)

    def _layer(self, states: Floats, layer: str) -> Floats:
        query, key, value = (
            self._linear(states, f"{layer}.attn_{part}").reshape(len(states), HEADS, -1).swapaxes(0, 1)
            for part in "qkv"
        )
        attended = softmax(query @ key.swapaxes(1, 2) * query.shape[-1] ** -0.5) @ value
        attended = self._linear(attended.swapaxes(0, 1).reshape(states.shape), f"{layer}.attn_output")
        states = self._normalised(states + attended, f"{layer}.attn_output_norm")
        wide = self._linear(states, f"{layer}.ffn_up")
        wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))  # GELU
        return self._normalised(states + self._linear(wide, f"{layer}.ffn_down"), f"{layer}.layer_output_norm")

    def _linear(self, states: Floats, name: str) -> Floats:
        mapped = states @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]
        if f"{name}.down" in self.weights:
            mapped += states @ self.weights[f"{name}.down"] @ self.weights[f"{name}.up"]
        return mapped

    def _normalised(self, states: Floats, name: str) -> Floats:
        centred = states - states.mean(axis=-1, keepdims=True)
        scaled = centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-12)
        return np.asarray(scaled * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"])


@lru_cache(maxsize=1)
def shipped_network(encoder: Path) -> Network:
    with np.load(TUNING) as tuning:
        return Network(encoder, tuning)


@lru_cache(maxsize=2)
def adapted_network(network: Network, path: Path) -> Network:
    with np.load(path) as adapter:
        return network.adapted(adapter)
