"""trace's accuracy at the shipped thresholds on held-out outside data and model-written chats, and its calibration.

`python -m bench.trace [DATA] [--no-encoder]`. An interval is 95%, from resampling whole conversations or groups.
"""

import asyncio
import statistics
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gatechat.gate.deciders.trace.scoring import passes
from gatechat.gate.deciders.trace.tracer import Traced, Tracer
from gatechat.gate.lab.statistics import calibration_error, reliability, wilson
from gatechat.gate.services.embedded.encoder import Encoder

from .trace_training import chats
from .trace_training.corpus import DATA, SINGLE_TURNS, TRAFFIC, Sample, outside

RESAMPLES = 2000
WRITTEN = {
    **{f"in plain words, {path.stem}": [path] for path in sorted(chats.HELD_OUT.glob("plain/*.toml"))},
    "in oblique words": sorted(chats.HELD_OUT.glob("*.toml")),
    **{
        f"with known tools, {topic}": sorted(chats.HELD_OUT.glob(f"{topic}/*.toml"))
        for topic in ("kinds", "services", "coding")
    },
    **{
        f"in Japanese, to English schemas, {path.stem}": [path]
        for path in sorted(chats.HELD_OUT.glob("japanese/*.toml"))
    },
    **{f"on {path.stem}": [path] for path in sorted(chats.HELD_OUT.glob("domains/*.toml"))},
    "in languages without word lists": sorted(chats.HELD_OUT.glob("languages/*.toml")),
}


class Outcome(NamedTuple):
    sample: Sample
    traced: Traced
    seconds: float

    @property
    def right(self) -> bool:
        return passes(self.traced.grounded, self.traced.premature) == self.sample.good


def rate(outcomes: list[Outcome]) -> str:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.sample.group].append(outcome.right)
    counts = np.array([(sum(some), len(some)) for some in groups.values()])
    drawn = counts[np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))].sum(axis=1)
    low, high = np.quantile(drawn[:, 0] / drawn[:, 1], [0.025, 0.975])
    right, n = counts.sum(axis=0)
    if right in (0, n):  # resampling can't see an outcome that never occurred
        low, high = wilson(len(groups) * bool(right), len(groups))
    return f"{right / n:6.1%} ({low:.0%}-{high:.0%})  {right} of {n} calls, {len(groups)} groups"


def report_rates(outcomes: list[Outcome]) -> None:
    rows = defaultdict(list)
    for outcome in outcomes:
        source, kind = outcome.sample.source, outcome.sample.kind
        if source in SINGLE_TURNS:
            rows[f"accuracy      {source}"].append(outcome)
        elif kind == "good":
            rows[f"good passed   {source}"].append(outcome)
        else:
            rows[f"bad held      {kind}"].append(outcome)
            rows[f"bad held      {kind}, {source}"].append(outcome)
    for name, some in sorted(rows.items()):
        if "," not in name or len(some) < len(rows[name.partition(",")[0]]):
            print(f"{name:42}{rate(some)}")


def report_traffic(outcomes: list[Outcome]) -> None:
    traffic = [one for one in outcomes if one.sample.source in TRAFFIC and one.sample.source != "wrong-writes"]
    valued = [one for one in traffic if one.sample.kind != "unasked"]
    timely = [one for one in traffic if one.sample.kind in ("good", "early", "invented", "unasked")]
    errors = (
        calibration_error(reliability([one.traced.grounded for one in valued], [one.sample.good for one in valued])),
        calibration_error(
            reliability([one.traced.premature for one in timely], [not one.sample.good for one in timely])
        ),
    )
    print("calibration error, ten bins: args_grounded {:.3f}, premature {:.3f}".format(*errors))
    times = sorted(one.seconds * 1000 for one in traffic)
    print(
        f"a decision: median {statistics.median(times):.1f} ms, 95th percentile {times[len(times) * 95 // 100]:.0f} ms"
    )


async def run(data: Path, encoder: Encoder | None) -> None:
    tracer = Tracer(encoder)

    async def judge(sample: Sample) -> Outcome:
        began = time.perf_counter()
        traced = await tracer.trace(sample.evidence, sample.call, sample.tool)
        if encoder and traced.notes:
            sys.exit(traced.notes[0])
        return Outcome(sample, traced, time.perf_counter() - began)

    try:
        for topic, paths in WRITTEN.items():
            outcomes = [await judge(replace(one, source="chats")) for path in paths for one in chats.in_file(path)]
            print(f"Model-written chats {topic}:\n{'accuracy':42}{rate(outcomes)}")
            report_rates(outcomes)
        if not data.is_dir():
            print(f"Skipped the outside data: {data} is not there.")
            return
        print("Outside data:")
        outcomes = [await judge(sample) for sample in outside(data)[1]]
        report_rates(outcomes)
        report_traffic(outcomes)
    finally:
        if encoder:
            await encoder.close()


def main(data: Path = DATA, *, encoder: bool = True) -> None:
    asyncio.run(run(data, Encoder() if encoder else None))


if __name__ == "__main__":
    main(*(Path(word) for word in sys.argv[1:] if word != "--no-encoder"), encoder="--no-encoder" not in sys.argv)
