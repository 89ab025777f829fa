"""Which questions the cross-encoder learns from, and how its answers are weighed against the trees'."""

import random
import zlib
from collections import defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression

from gatechat.gate.deciders.trace.model.excerpts import Excerpt
from gatechat.gate.deciders.trace.model.network import Network
from gatechat.gate.deciders.trace.model.weights import Model
from gatechat.gate.deciders.trace.second_look import is_unsure, logit

from .corpus import Sample
from .readings import Reading, Row, action_rows, value_rows

# The share of a source's questions that is read. The large sets repeat themselves, and have long chats.
SHARES = {"sgd": 0.2, "japanese": 0.3, "scripted": 0.05, "forks": 0.25}
# The trees know least of these.
SHARES |= {"forks/foreign_answers": 0.6, "forks/foreign_options": 0.6, "forks/prohibitions": 1}
SHARES |= {"forks/mixed_requests": 1, "forks/labelled_pairs": 1}
EASY = 0.2  # of those that the trees get right and are sure of
SHRUNK = 0.3  # how far one situation's weights may stray from the others'


def is_for_blending(sample: Sample) -> bool:
    """Such chats are new to the cross-encoder, and to the trees that the blend is fitted with."""
    return sample.source != "scripted" and zlib.crc32(f"{sample.group}blend".encode()) % 100 < 10


def judged_rows(readings: list[Reading], model: Model) -> list[tuple[Row, float]]:
    """Each with the trees' probability."""
    values = [row for reading in readings for row in value_rows(reading, model.values) if row.final]
    actions = [row for reading in readings for row in action_rows(reading) if row.final]
    judged: list[tuple[Row, float]] = []
    for rows, trees in ((values, model.values), (actions, model.actions)):
        for some in (rows[at : at + 1000] for at in range(0, len(rows), 1000)):
            judged += zip(some, trees.predict([row.features for row in some]), strict=True)
    return judged


def examples(readings: list[Reading], model: Model) -> list[list[tuple[Excerpt, bool]]]:
    """Grouped by the chat up to the call."""
    chance, chats = random.Random(0).random, defaultdict[object, dict[Excerpt, bool]](dict)
    for row, probability in judged_rows(readings, model):
        sure = 0.98 if "twin" in row.question.situation else 0.93
        easy = probability > sure if row.label else probability < 0.02
        chat = (row.sample.group, *(entry.text for entry in row.sample.evidence.entries[-3:]))
        # Whole chats are drawn, so that a good call keeps its bad twin.
        share = SHARES.get(row.sample.source) or SHARES.get(row.sample.source.partition("/")[0], 1)
        drawn = zlib.crc32(repr(chat).encode()) % 100 < 100 * share
        if drawn and chance() < (EASY if easy else 1):
            chats[chat, bool(row.question.argument)][row.question.excerpt] = row.label
    return [list(chat.items()) for chat in chats.values()]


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
