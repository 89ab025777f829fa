"""Fitting the models that read words: acts, sides, effects, settings and synonyms."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from gatechat.gate.core.calls import ToolSpec
from gatechat.gate.deciders.trace.embeddings import Embeddings
from gatechat.gate.deciders.trace.model.acts import Acts, sentence_grams, side_grams, tool_grams
from gatechat.gate.deciders.trace.model.settings import setting_grams
from gatechat.gate.deciders.trace.model.weights import Floats, Linear, Model
from gatechat.gate.deciders.trace.parse.places import places_named
from gatechat.gate.deciders.trace.search import Search, learned_key
from gatechat.gate.deciders.trace.slots import Slot, slots_of
from gatechat.gate.deciders.trace.text.spelling import stem
from gatechat.gate.deciders.trace.text.verbs import READ, tool_verb
from gatechat.gate.deciders.trace.values.moments import TimeOfDay
from gatechat.gate.language.folding import fold

from .corpus import SINGLE_TURNS, Sample, table
from .sentences import Labelled

_MOST_PER_ACT, _ENCODED_PER_ACT = 2000, 600
_WRITTEN_WEIGHT = 3  # each is worded afresh, where the scripts repeat their phrases
_LEAST_CHATS, _LEAST_PRECISION, _LEAST_LIKENESS = 2, 0.6, 0.3
_MANY_CHATS, _HIGH_PRECISION = 3, 0.9


def _linear(rows: Sequence[list[str]], labels: Sequence[int], strength: float) -> Linear:
    counter = CountVectorizer(analyzer=set, min_df=2)
    fitted = LogisticRegression(C=strength, max_iter=300).fit(counter.fit_transform(rows), labels)
    weights = np.vstack([fitted.intercept_, fitted.coef_.T])
    if weights.shape[1] == 1:
        weights = np.hstack([-weights / 2, weights / 2])
    return Linear(["", *counter.get_feature_names_out()], weights.astype(np.float16))


def balanced(sentences: list[Labelled], most: int = _MOST_PER_ACT) -> list[Labelled]:
    """Without repeats, and with at most so many of each act in each language."""
    by_act = defaultdict(list)
    for text, span, act in {(text.quote(span), act): (text, span, act) for text, span, act in sentences}.values():
        by_act[act, text.languages[0] == "ja"].append((text, span, act))
    return [one for some in by_act.values() for one in random.Random(0).sample(some, min(most, len(some)))]


def fit_acts(observed: list[Labelled], scripted: list[Labelled], written: list[Labelled]) -> Linear:
    known = [one for one in written if one[0].languages[0] in Model.languages] * _WRITTEN_WEIGHT
    rows = [(sentence_grams(text, span, True), act) for text, span, act in balanced(observed) + scripted + known]
    rows += [(sentence_grams(text, span, False), act) for text, span, act in scripted + written]
    return _linear([grams for grams, _ in rows], [Acts._fields.index(act) for _, act in rows], 1.0)


async def fit_acts_by_meaning(
    observed: list[Labelled], scripted: list[Labelled], written: list[Labelled], embeddings: Embeddings
) -> Floats:
    sentences = balanced(observed, _ENCODED_PER_ACT // 4) + balanced(scripted, _ENCODED_PER_ACT // 3) + written
    vectors = await embeddings.embed([text.quote(span).strip() for text, span, _ in sentences])
    labels = [Acts._fields.index(act) for *_, act in sentences]
    fitted = LogisticRegression(C=20, max_iter=500, class_weight="balanced").fit(vectors, labels)
    return np.vstack([fitted.coef_.T, fitted.intercept_]).astype(np.float32)


def fit_sides(samples: list[Sample], blank: Model) -> Linear:
    """From good calls: the words around the mentions of a start or an end."""
    rows: dict[tuple[tuple[str, ...], bool], None] = {}
    for search in _searches(samples, blank, lambda slot: bool(slot.side)):
        spoken = [passage for passage in search.chat.passages if passage.origin in ("user", "assistant")][-7:]
        for target in (one for one in search.targets if one.slot.side and not isinstance(one, TimeOfDay)):
            for passage in spoken:
                for mention in search.mentions(target, passage)[-1:]:
                    grams = side_grams(passage.text, mention.span, passage.answers.text if passage.answers else None)
                    rows[tuple(grams), target.slot.side > 0] = None
    return _linear([list(grams) for grams, _ in rows], [end for _, end in rows], 0.5)


def fit_effects() -> Linear:
    tools = [
        (line.partition(": "), effect == "looks") for effect, lines in table("tool_effects").items() for line in lines
    ]
    return _linear([tool_grams(name, text) for (name, _, text), _ in tools], [looks for _, looks in tools], 2.0)


def fit_settings(samples: list[Sample]) -> Linear:
    """From the written lists. An argument that any call had too early, or unasked, is no setting."""
    rows: dict[tuple[str, ...], bool] = {}
    for path in sorted(Path(__file__).with_name("arguments").glob("*.toml")):
        for label, lines in table(f"arguments/{path.stem}").items():
            for line in lines:
                tool, name, value, description = map(str.strip, f"{line} ".split(" | ", 3))
                slot = Slot(name, name, value, {"description": description}, False)
                rows[tuple(setting_grams(slot, tool_verb(ToolSpec(tool)) == READ))] = label == "settings"
    unasked = {
        (sample.call.tool, slot.name): setting_grams(slot, tool_verb(sample.tool) == READ)
        for sample in samples
        if sample.kind in ("early", "added") or sample.source in SINGLE_TURNS
        for slot in (slots_of(sample.call, sample.tool) if sample.wrong else ())
        if slot.argument in sample.wrong
    }
    rows |= dict.fromkeys(map(tuple, unasked.values()), False)
    return _linear([list(grams) for grams in rows], list(rows.values()), 1.0)


async def fit_synonyms(samples: list[Sample], blank: Model, embeddings: Embeddings) -> dict[str, list[str]]:
    """The words after which a tool was nearly always called with one option, and mostly without its name being said."""
    chats: dict[tuple[str, str], set[str]] = defaultdict(set)  # by tool and word
    chosen: dict[tuple[str, str, str], set[str]] = defaultdict(set)  # by tool, word and option
    unnamed: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    capitalised: set[str] = set()
    observed = [sample for sample in samples if sample.source in ("sgd", "japanese") and sample.tool.read_only]
    for search in _searches(observed, blank, lambda slot: bool(slot.options) or slot.named("category")):
        requests, tool, chat = search.chat.requests, search.call.tool, search.chat.requests[0].raw
        said = [(one.text, word) for one in requests[-2:] for word in one.text.content]
        words = {word.text for _, word in said if stem(word.text) not in map(stem, search.chat.tool_words)}
        capitalised.update(word.text for text, word in said if text.quote(word.span)[0].isupper())
        for word in words:
            chats[tool, word].add(chat)
        for target in (one for one in search.targets if learned_key(one) and not one.default_reason()):
            named = any(search.mentions(target, request) for request in requests)
            for word in words:
                chosen[tool, word, learned_key(target)].add(chat)
                unnamed[tool, word, learned_key(target)].update([chat] * (not named))
    found: dict[str, set[str]] = defaultdict(set)
    for (tool, word, option), some in chosen.items():
        needed = len(unnamed[tool, word, option]) >= max(_LEAST_CHATS, 0.5 * len(some))
        likely = word.isalpha() and needed and len(some) >= _LEAST_PRECISION * len(chats[tool, word])
        # By chance, a common option collects many rare words. The encoder tells which are related to it.
        sure = word not in capitalised and len(some) >= max(_MANY_CHATS, _HIGH_PRECISION * len(chats[tool, word]))
        if (
            likely
            and not any(place.thousands >= 50 for place in places_named(word))
            and (await embeddings.likeness([word], [option])).item() >= _LEAST_LIKENESS / (3 if sure else 1)
        ):
            found[option].add(word)
    return {option: sorted(words) for option, words in sorted(found.items())}


def _searches(samples: list[Sample], blank: Model, wanted: Callable[[Slot], bool]) -> Iterator[Search]:
    for sample in samples:
        if sample.good and any(map(wanted, slots_of(sample.call, sample.tool))):
            yield Search(sample.evidence, sample.call, sample.tool, blank)


def families(samples: list[Sample]) -> dict[str, list[str]]:
    """For each value of a category that has no enum, the others that the same argument took."""
    taken: dict[tuple[str, str], set[str]] = defaultdict(set)
    for sample in (sample for sample in samples if sample.good and sample.source in ("sgd", "japanese")):
        for slot in slots_of(sample.call, sample.tool):
            if slot.named("category") and not slot.options and slot.value != "dontcare":
                taken[sample.call.tool, slot.name].add(fold(str(slot.value)))
    found: dict[str, set[str]] = defaultdict(set)
    for values in taken.values():
        for value in values:
            found[value] |= values - {value}
    return {value: sorted(others) for value, others in sorted(found.items())}
