"""Train trace's models: `python -m bench.fit_trace [DATA] [--keep-network]`. It needs the `training` extra.

The word models come first, since the trees read their outputs. Then come the trees, the cross-encoder and the blend of
those two. `--keep-network` leaves the cross-encoder as it is, which saves most of the time and needs no torch.
Nothing that corpus.py holds out is read.
"""

import asyncio
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from gatechat.gate.deciders.trace.embeddings import Embeddings
from gatechat.gate.deciders.trace.model.network import TUNING, Network, shipped_network
from gatechat.gate.deciders.trace.model.weights import WEIGHTS, Linear, Model
from gatechat.gate.deciders.trace.tracer import Tracer
from gatechat.gate.services.embedded.encoder import Encoder

from .trace_training import blending, chats, corpus, forks, readings, sentences, trees, words
from .trace_training.corpus import Sample
from .trace_training.scripts import scripted

ROUNDS = 200  # of each scripted story


def training_samples(outside: list[Sample]) -> list[Sample]:
    moved = [*sentences.before_the_summary(outside), *sentences.before_the_request(outside)]
    written = [*corpus.written(), *corpus.shipped(), *chats.in_folder(chats.TRAINING), *forks.in_folder()]
    return [*outside, *moved, *written, *scripted(ROUNDS)]


def is_surplus(sample: Sample) -> bool:
    """The large sets have more easy calls than the trees need, so half of their chats give only the hard ones."""
    easy = sample.kind in {"sgd": ("early", "requested"), "japanese": ("good", "early")}.get(sample.source, ())
    return easy and zlib.crc32(f"{sample.group}s".encode()) % 100 >= 50


async def word_models(samples: list[Sample], encoder: Encoder) -> Model:
    nothing = Linear([""], np.zeros((1, 1), np.float32))
    blank = Model(nothing, nothing.weights, nothing, {}, words.families(samples), trees.constant(), trees.constant())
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


async def train(data: Path, *, network: bool) -> None:
    samples, encoder = training_samples(corpus.outside(data)[0]), Encoder()
    try:
        model = await word_models(samples, encoder)
        print("The word models are fitted. Reading the calls.", flush=True)
        models, tracer = readings.weakened(model), Tracer(encoder)
        read = [await readings.read(sample, models, tracer) for sample in samples if not is_surplus(sample)]
    finally:
        await encoder.close()
    most = [reading for reading in read if not blending.is_for_blending(reading.sample)]
    rest = [reading for reading in read if blending.is_for_blending(reading.sample)]
    model = with_trees(model, most)
    if network:
        from .trace_training.tuning import fine_tune

        np.savez_compressed(TUNING, **fine_tune(Network(encoder.path, {}), blending.examples(most, model)))
    blend = blending.fit_blend(rest, model, shipped_network(encoder.path))
    replace(with_trees(model, read), blend=blend).save(WEIGHTS)


def main(data: Path = corpus.DATA, *, network: bool = True) -> None:
    if not data.is_dir():
        sys.exit(f"{data} is not there. Give the folder that holds traffic/ and the When2Call and BFCL files.")
    asyncio.run(train(data, network=network))
    for path in (WEIGHTS, TUNING):
        print(f"{path}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    words_given = [word for word in sys.argv[1:] if word != "--keep-network"]
    main(*map(Path, words_given[:1]), network="--keep-network" not in sys.argv)
