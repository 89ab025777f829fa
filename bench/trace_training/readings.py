"""What the models are told about each sample, and the labelled questions that follow from it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gatechat.gate.deciders.trace.model.action_features import action_features
from gatechat.gate.deciders.trace.model.excerpts import Excerpt, action_excerpt, value_excerpt
from gatechat.gate.deciders.trace.model.weights import Features, Linear, Model, Trees
from gatechat.gate.deciders.trace.scoring import Assessment
from gatechat.gate.deciders.trace.search import Search
from gatechat.gate.deciders.trace.second_look import situation
from gatechat.gate.deciders.trace.text.verbs import READ, tool_verb
from gatechat.gate.deciders.trace.tracer import Tracer

from .corpus import Sample

# The small sets are the ones most like what real agents send. Forks are many, and each has as many bad calls as good.
WEIGHTS = {"airline": 3, "airline-runs": 2, "bfcl-turns": 3, "written": 4, "shipped": 4, "scripted": 2}
WEIGHTS |= {"when2call-calls": 3, "bfcl-calls": 3, "chats": 4, "forks": 0.35, "forks/mixed_requests": 1}
WEIGHTS |= {"forks/one_of_two": 4, "menus": 0.2}
# A call has several values, and few are bad. These bring a bad value's odds to where the shipped thresholds hold it.
BAD = {"stale": 2.0, "early": 1.8, "unchosen": 1.1, "added": 4.0, "swapped": 1.6, "invented": 2.0, "bad": 1.5}
# Some files give every good call a bad twin that no feature tells from it. At full weight, both would be held.
THINNED = {
    "argument_roles": 0.15,
    "directions": 0.15,
    "value_pairs": 0.15,
    "record_choices": 0.4,
    "described_records": 0.4,
}
UNASKED = 0.65  # scripts make far more unwanted writes than agents do


@dataclass(frozen=True)
class Question:
    """About one value or, without an argument, about the action."""

    argument: str
    features: Features | None  # None where a rule gave the probability
    probability: float
    excerpt: Excerpt
    situation: tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    """Of one sample, without the encoder and then, if that changed anything, with it."""

    sample: Sample
    values: tuple[list[Question], ...]
    actions: tuple[Question, ...]


class Row(NamedTuple):
    question: Question
    label: bool
    weight: float
    sample: Sample
    final: bool  # from the last reading of its sample, which is the one that the cross-encoder gets

    @property
    def features(self) -> Features:
        return self.question.features or {}


def weakened(model: Model) -> list[Model]:
    """The word models fit their own training sentences too well. The trees learn from copies that lack some weights."""

    def without(linear: Linear, seed: int) -> Linear:
        kept = np.random.default_rng(seed).random((len(linear.rows), 1)) > 0.2 + seed / 20
        return Linear(list(linear.rows), linear.weights * (kept | np.array([[g[:1] in "<"] for g in linear.rows])))

    copies = [replace(model, acts=without(model.acts, seed), sides=without(model.sides, seed)) for seed in range(5)]
    return [model, model, *copies, replace(model, languages=())]


async def read(sample: Sample, models: Sequence[Model], tracer: Tracer) -> Reading:
    # Only scripted chats also stand in for languages whose words are unknown, since that costs the encoder's time.
    choice = zlib.crc32(sample.group.encode()) % (len(models) - (sample.source != "scripted" and len(models) > 1))
    search, assessed = tracer.examine(sample.evidence, sample.call, sample.tool, models[choice])
    judged = search.chat.requests and tool_verb(sample.tool) != READ and sample.asked is not None
    values, actions = [_values(search, assessed)], [_action(search, assessed)] if judged else []
    if sample.kind not in ("requested", "unasked") or sample.source not in ("sgd", "japanese"):
        widened = await tracer.with_meaning(search, assessed)
        values += [_values(search, widened)] if search.has_meanings else []
        actions += [_action(search, widened)] if judged and search.meant_acts else []
    if sample.source.startswith("menus"):  # by words alone, most of these can't be told from their twins
        values = values[-1:]
    return Reading(sample, tuple(values), tuple(actions))


def _values(search: Search, assessed: dict[object, Assessment]) -> list[Question]:
    return [
        Question(
            one.target.slot.argument,
            one.features,
            one.probability,
            value_excerpt(search, one.target, one.sources) if one.features else (),
            situation(search, one),
        )
        for one in assessed.values()
    ]


def _action(search: Search, assessed: dict[object, Assessment]) -> Question:
    return Question("", action_features(search), 0.5, action_excerpt(search, assessed), situation(search, None))


def _weight(sample: Sample) -> float:
    return WEIGHTS.get(sample.source) or WEIGHTS.get(sample.source.partition("/")[0], 1)


def value_rows(reading: Reading, judge: Trees | None) -> list[Row]:
    """Where nothing says which argument of a bad call is at fault, `judge` picks the weakest."""
    sample, rows = reading.sample, list[Row]()
    weight = _weight(sample) / len(reading.values)
    for values in reading.values if sample.kind not in ("requested", "unasked") else ():
        suspects = [value for value in values if value.argument in sample.wrong or not sample.wrong]
        open_ones, final = [value for value in suspects if value.features is not None], values is reading.values[-1]
        if sample.good:
            rows += [Row(value, True, weight, sample, final) for value in open_ones]
        elif len({value.argument for value in suspects}) == len(suspects) and sample.wrong:
            bad = BAD.get(sample.kind, 1) * THINNED.get(sample.source.partition("/")[2], 1)
            rows += [Row(value, False, weight * bad, sample, final) for value in open_ones]
        elif judge and open_ones and all(value.probability > 0.4 for value in suspects):
            weakest = open_ones[int(np.argmin(judge.predict([value.features or {} for value in open_ones])))]
            rows.append(Row(weakest, False, weight, sample, final))
    return rows


def action_rows(reading: Reading) -> list[Row]:
    sample = reading.sample
    weight = _weight(sample) * (1 if sample.asked else UNASKED) / max(1, len(reading.actions))
    return [Row(one, bool(sample.asked), weight, sample, one is reading.actions[-1]) for one in reading.actions]
