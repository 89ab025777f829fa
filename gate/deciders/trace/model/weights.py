"""The trained models, in numpy. `python -m bench.fit_trace` writes the file, and CREDITS.md names its data."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights.npz")
Floats = NDArray[np.float32]
Features = dict[str, float]  # one that is left out is 0


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


class Linear:
    """Multinomial logistic regression over n-grams. The n-gram "" is the bias."""

    def __init__(self, grams: Sequence[str], weights: Floats) -> None:
        self.rows, self.weights = {gram: at for at, gram in enumerate(grams)}, weights.astype(np.float32)

    def predict(self, grams: Iterable[str]) -> Floats:
        rows = [self.rows[gram] for gram in dict.fromkeys(("", *grams)) if gram in self.rows]
        return softmax(self.weights[rows].sum(axis=0))

    def tells(self, gram: str) -> bool:
        """Whether this n-gram by itself sways the answer."""
        return gram in self.rows and float(np.ptp(self.weights[self.rows[gram]])) > 1


class Trees:
    """Gradient-boosted trees as one table of nodes. A leaf is its own child, and the first tree holds the bias."""

    def __init__(self, names: Sequence[str], nodes: NDArray[Any], roots: NDArray[np.int32]) -> None:
        self.columns, self.nodes, self.roots = {name: at for at, name in enumerate(names)}, nodes, roots
        self._feature, self._threshold, self._value = (nodes[key].copy() for key in ("feature", "threshold", "value"))
        self._children = np.stack([nodes["left"], nodes["right"]], axis=1)

    def table(self, rows: Sequence[Mapping[str, float]]) -> Floats:
        table = np.zeros((len(rows), len(self.columns)), np.float32)
        for at, row in enumerate(rows):
            for name in row.keys() & self.columns.keys():
                table[at, self.columns[name]] = row[name]
        return table

    def predict(self, rows: Sequence[Mapping[str, float]]) -> list[float]:
        table, lines = self.table(rows), np.arange(len(rows))[:, None]
        at = np.tile(self.roots, (len(rows), 1))
        while True:
            following = self._children[at, (table[lines, self._feature[at]] > self._threshold[at]).astype(np.intp)]
            if np.array_equal(following, at):
                return [float(p) for p in 1 / (1 + np.exp(-self._value[at].sum(axis=1, dtype=np.float64)))]
            at = following


@dataclass(frozen=True, eq=False)
class Model:
    acts: Linear  # what a sentence does, by its words
    acts_by_meaning: Floats  # the same from the encoder's vector, with the bias in the last row
    sides: Linear  # whether the words around a mention make it a start or an end
    effects: Linear  # whether a tool acts or only looks, by its name and description
    settings: Linear  # whether an argument is one that an agent sets by itself
    synonyms: Mapping[str, Sequence[str]]  # the words by which people asked for an option
    families: Mapping[str, Sequence[str]]  # for a category without an enum, the others that its argument took
    values: Trees  # whether a value is grounded
    actions: Trees  # whether the user asked for the action
    blend: Mapping[str, Sequence[float]] = field(default_factory=dict)  # how the trees and the cross-encoder count
    languages: tuple[str, ...] = ("en", "ja")  # those whose words `acts` knows

    def save(self, path: Path) -> None:
        words = {"acts": list(self.acts.rows), "sides": list(self.sides.rows), "synonyms": self.synonyms}
        words |= {"families": self.families, "values": list(self.values.columns), "actions": list(self.actions.columns)}
        words |= {"effects": list(self.effects.rows), "settings": list(self.settings.rows)}
        np.savez_compressed(
            path,
            words=np.frombuffer(json.dumps(words | {"blend": self.blend}, ensure_ascii=False).encode(), np.uint8),
            acts=self.acts.weights.astype(np.float16),
            acts_by_meaning=self.acts_by_meaning,
            sides=self.sides.weights.astype(np.float16),
            effects=self.effects.weights.astype(np.float16),
            settings=self.settings.weights.astype(np.float16),
            values=self.values.nodes,
            value_roots=self.values.roots,
            actions=self.actions.nodes,
            action_roots=self.actions.roots,
        )


@cache
def shipped() -> Model:
    with np.load(WEIGHTS) as file:
        words = json.loads(file["words"].tobytes())
        return Model(
            Linear(words["acts"], file["acts"]),
            file["acts_by_meaning"],
            Linear(words["sides"], file["sides"]),
            Linear(words["effects"], file["effects"]),
            Linear(words["settings"], file["settings"]),
            words["synonyms"],
            words["families"],
            Trees(words["values"], file["values"], file["value_roots"]),
            Trees(words["actions"], file["actions"], file["action_roots"]),
            words["blend"],
        )
