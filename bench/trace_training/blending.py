"""Which questions the cross-encoder learns from, and how its answers are weighed against the trees'."""

import zlib
from collections import defaultdict
from itertools import chain

import numpy as np
from sklearn.linear_model import LogisticRegression

from gatechat.gate.deciders.trace.model.excerpts import Excerpt
from gatechat.gate.deciders.trace.model.network import Network
from gatechat.gate.deciders.trace.model.weights import Model
from gatechat.gate.deciders.trace.second_look import is_unsure, logit

from .corpus import Sample
from .readings import Reading, Row, action_rows, value_rows

# The share of a source's chats that one pass reads. These sets repeat themselves.
SHARES = {"sgd": 0.35, "japanese": 0.5, "scripted": 0.2, "menus": 0.7}
SHRUNK = 0.3  # how far one situation's weights may stray from the others'


def is_for_blending(sample: Sample) -> bool:
    """Such chats are new to the cross-encoder, and to the trees that the blend is fitted with."""
    return sample.source != "scripted" and zlib.crc32(f"{sample.group}blend".encode()) % 100 < 10


def _rows(readings: list[Reading], model: Model) -> tuple[list[Row], list[Row]]:
    values = [row for reading in readings for row in value_rows(reading, model.values) if row.final]
    return values, [row for reading in readings for row in action_rows(reading) if row.final]


def judged_rows(readings: list[Reading], model: Model) -> list[tuple[Row, float]]:
    """Each with the trees' probability."""
    judged: list[tuple[Row, float]] = []
    for rows, trees in zip(_rows(readings, model), (model.values, model.actions), strict=True):
        for some in (rows[at : at + 1000] for at in range(0, len(rows), 1000)):
            judged += zip(some, trees.predict([row.features for row in some]), strict=True)
    return judged


def examples(readings: list[Reading], model: Model) -> list[tuple[float, dict[Excerpt, bool]]]:
    """Grouped by the chat up to the call, so that a good call keeps its bad twin. Each group comes with its share."""
    chats = defaultdict[tuple[str, object], dict[Excerpt, bool]](dict)
    for row in chain(*_rows(readings, model)):
        chat = (row.sample.group, *(entry.text for entry in row.sample.evidence.entries[-3:]))
        chats[row.sample.source.partition("/")[0], chat][row.question.excerpt] = row.label
    return [(SHARES.get(source, 1), labels) for (source, _), labels in chats.items()]


def fit_blend(readings: list[Reading], model: Model, network: Network) -> dict[str, list[float]]:
    """For each situation: what it adds to the weight of the trees, to that of the cross-encoder, and to the bias."""
    judged = judged_rows(readings, model)
    rows = [(row, trees) for row, trees in judged if is_unsure(trees, row.question.situation)]
    names = sorted({name for row, _ in rows for name in row.question.situation})
    scales = np.array([1 if name == "always" else SHRUNK for name in names])[:, None]
    applies = np.array([[name in row.question.situation for name in names] for row, _ in rows])
    answers = np.array([(logit(trees), network.logit(row.question.excerpt), 1) for row, trees in rows])
    table = (applies[:, :, None] * scales * answers[:, None, :]).reshape(len(rows), -1)
    fitted = LogisticRegression(fit_intercept=False, max_iter=1000)
    fitted.fit(table, [row.label for row, _ in rows], sample_weight=[row.weight for row, _ in rows])
    return dict(zip(names, (fitted.coef_.reshape(-1, 3) * scales).round(3).tolist(), strict=True))
