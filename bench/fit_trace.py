"""Train trace's models: `python -m bench.fit_trace [DATA]`. It needs the `training` extra.

The word models come first, since the trees read their outputs. Then come the trees, the cross-encoder and the blend of
those two, and last the cross-encoder's adapters. `--keep-network` leaves the cross-encoder and its adapters as they
are, which saves most of the time and needs no torch. `--resume-network` tunes the cross-encoder further, rather than
afresh, and `--passes` says for how long. `--only-adapter` trains only the adapters, and `--adapter` only one of them. A
CUDA device is used if there is one. Nothing that corpus.py holds out is read.
"""

import argparse
import asyncio
import multiprocessing
import sys
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from gatechat.gate.deciders.trace.embeddings import Embeddings
from gatechat.gate.deciders.trace.model.network import OTHER_ACTION, RETRACTION, TUNING, Network, shipped_network
from gatechat.gate.deciders.trace.model.weights import WEIGHTS, Linear, Model, shipped
from gatechat.gate.deciders.trace.tracer import Tracer
from gatechat.gate.services.embedded.encoder import Encoder

from .trace_training import (
    blending,
    chats,
    corpus,
    forks,
    menus,
    other_actions,
    readings,
    retractions,
    sentences,
    trees,
    words,
)
from .trace_training.corpus import Sample
from .trace_training.scripts import scripted

ROUNDS = 200  # of each scripted story
PASSES = 8  # of the cross-encoder over its examples
ADAPTERS = {RETRACTION: (retractions.examples, 8, 1), OTHER_ACTION: (other_actions.examples, 16, 2)}  # rank, passes


def training_samples(outside: list[Sample]) -> list[Sample]:
    moved = [*sentences.before_the_summary(outside), *sentences.before_the_request(outside)]
    written = [*corpus.written(), *corpus.shipped(), *chats.in_folder(chats.TRAINING), *forks.in_folder()]
    return [*outside, *moved, *written, *menus.in_folder(), *scripted(ROUNDS)]


def is_surplus(sample: Sample) -> bool:
    """The large sets have more easy calls than the trees need, so half of their chats give only the hard ones."""
    easy = sample.kind in {"sgd": ("early", "requested"), "japanese": ("good", "early")}.get(sample.source, ())
    return easy and zlib.crc32(f"{sample.group}s".encode()) % 100 >= 50


async def word_models(samples: list[Sample], encoder: Encoder) -> Model:
    nothing = Linear([""], np.zeros((1, 1), np.float32))
    effects, settings, families = words.fit_effects(), words.fit_settings(samples), words.families(samples)
    blank = Model(
        nothing, nothing.weights, nothing, effects, settings, {}, families, trees.constant(), trees.constant()
    )
    outside = [sample for sample in samples if sample.source in corpus.OUTSIDE]
    labelled = (
        list(sentences.observed_sentences(outside)),
        list(sentences.scripted_sentences(400)),
        list(sentences.written_sentences()),
    )
    sides, synonyms = words.fit_sides(samples, blank), await words.fit_synonyms(samples, blank, Embeddings(encoder))
    by_meaning = await words.fit_acts_by_meaning(*labelled, Embeddings(encoder))
    return replace(blank, acts=words.fit_acts(*labelled), acts_by_meaning=by_meaning, sides=sides, synonyms=synonyms)


def with_trees(model: Model, read: list[readings.Reading]) -> Model:
    return replace(model, values=trees.fit_values(read), actions=trees.fit_actions(read))


def read_share(samples: list[Sample], model: Model) -> list[readings.Reading]:
    async def read() -> list[readings.Reading]:
        models, tracer = readings.weakened(model), Tracer(encoder := Encoder())
        try:
            return [await readings.read(sample, models, tracer) for sample in samples]
        finally:
            await encoder.close()

    return asyncio.run(read())


def read_all(samples: list[Sample], model: Model) -> list[readings.Reading]:
    """In two processes. The calls of one chat stay together, so that its messages are read once."""
    shares = [[one for one in samples if zlib.crc32(f"{one.group}h".encode()) % 2 == half] for half in (0, 1)]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        return [reading for share in pool.map(read_share, shares, [model] * 2) for reading in share]


async def train(data: Path, *, network: bool, resume: bool, passes: int) -> None:
    samples, encoder = training_samples(corpus.outside(data)[0]), Encoder()
    try:
        model = await word_models(samples, encoder)
    finally:
        await encoder.close()
    print("The word models are fitted. Reading the calls.", flush=True)
    read = read_all([sample for sample in samples if not is_surplus(sample)], model)
    most = [reading for reading in read if not blending.is_for_blending(reading.sample)]
    rest = [reading for reading in read if blending.is_for_blending(reading.sample)]
    model = with_trees(model, most)
    if network:
        from .trace_training.tuning import fine_tune

        base = Network(encoder.path, {})
        start = shipped_network(encoder.path) if resume else base
        np.savez_compressed(TUNING, **fine_tune(base, start, blending.examples(most, model), passes))
        shipped_network.cache_clear()
    blend = blending.fit_blend(rest, model, shipped_network(encoder.path))
    replace(with_trees(model, read), blend=blend).save(WEIGHTS)


async def train_adapters(data: Path, paths: list[Path]) -> None:
    """On top of the weights that are on disk."""
    from .trace_training.tuning import fit_adapter

    shipped.cache_clear()
    samples, encoder = training_samples(corpus.outside(data)[0]), Encoder()
    try:
        await encoder.start(lambda _: None)
    finally:
        await encoder.close()
    for path in paths:
        examples, rank, passes = ADAPTERS[path]
        adapter = fit_adapter(shipped_network(encoder.path), examples(samples, shipped()), rank, passes)
        np.savez_compressed(path, **adapter)


def main(
    data: Path = corpus.DATA,
    *,
    network: bool = True,
    resume: bool = False,
    passes: int = PASSES,
    only_adapter: bool = False,
    adapter: str | None = None,
) -> None:
    if not data.is_dir():
        sys.exit(f"{data} is not there. Give the folder that holds traffic/ and the When2Call and BFCL files.")
    if not only_adapter:
        asyncio.run(train(data, network=network, resume=resume, passes=passes))
    if network:
        asyncio.run(train_adapters(data, [path for path in ADAPTERS if adapter in (None, path.stem)]))
    for path in (WEIGHTS, TUNING, *ADAPTERS):
        print(f"{path}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=corpus.DATA)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--keep-network", action="store_true")
    how.add_argument("--resume-network", action="store_true")
    how.add_argument("--only-adapter", action="store_true")
    parser.add_argument("--passes", type=int, choices=range(1, 21), default=PASSES, metavar="N")
    how.add_argument("--adapter", choices=[path.stem for path in ADAPTERS])
    given = parser.parse_args()
    main(
        given.data,
        network=not given.keep_network,
        resume=given.resume_network,
        passes=given.passes,
        only_adapter=given.only_adapter or bool(given.adapter),
        adapter=given.adapter,
    )
