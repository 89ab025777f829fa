"""Saved thresholds, each set stored with the decider, the wording and the cases that it was tuned for."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from ..base import paths
from ..base.errors import InputError
from ..base.files import read_text, write_text
from ..core.policy import Policy, is_key_for
from ..core.tuning import Tuning
from .gate_table import Probability
from .validation import Table, validate

# Raised whenever a decider that keeps its name gives other scores than before. All others are at 1.
SCORE_VERSIONS = {"trace": 12}


class Calibration(Table):
    decider: str
    wording: str
    thresholds: dict[str, Probability]
    saved: str = ""
    tuned_on: str = ""  # of the checks' thresholds
    tools: tuple[str, ...] = ()
    version: int = 1  # of the decider's scores
    outdated: tuple[str, ...] = ()  # thresholds that were carried over from an earlier version

    @property
    def tuning(self) -> Tuning:
        current = self.version >= SCORE_VERSIONS.get(self.decider, 1)
        outdated = self.outdated if current else tuple(self.thresholds)
        return Tuning(self.tuned_on, self.tools, outdated, surely_changed=self.decider in SCORE_VERSIONS)


class _Store(Table):
    format: Literal[1]
    calibrations: tuple[Calibration, ...]


def _path() -> Path:
    return paths.home() / "calibrations.json"


def read_calibrations() -> tuple[Calibration, ...]:
    path = _path()
    try:
        if not path.is_file():
            return ()
        document = json.loads(read_text(path))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Can't read {path}: {error}.", "Mend it, or move it away and calibrate again.") from None
    return validate(_Store, document, str(path)).calibrations


def calibration_for(saved: Iterable[Calibration], decider: str, wording: str) -> Calibration | None:
    """The one for this decider and wording. For MODEL@VERSION, failing that, the one for plain MODEL, as outdated."""
    by_name = {entry.decider: entry for entry in saved if entry.wording == wording}
    if decider not in by_name and (plain := by_name.get(decider.rpartition("@")[0] or decider)):
        return plain.model_copy(update={"outdated": tuple(plain.thresholds)})
    return by_name.get(decider)


def save_calibration(decider: str, policy: Policy, thresholds: Mapping[str, float], tuning: Tuning) -> Path:
    """Store these thresholds. Earlier per-tool ones for the same checks go; the router's and the checks' coexist."""
    from filelock import FileLock  # takes longer to import than the first frame can spare

    path = _path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock"), timeout=10):
            saved = {(entry.decider, entry.wording): entry for entry in read_calibrations()}
            earlier = calibration_for(saved.values(), decider, policy.prompt_hash)
            kept = outranked_by(thresholds, earlier.thresholds) if earlier else {}
            before = earlier.tuning if earlier else Tuning()
            if not any(is_key_for(key, check.name) for key in thresholds for check in policy.checks):
                tuning = before
            saved[decider, policy.prompt_hash] = Calibration(
                decider=decider,
                wording=policy.prompt_hash,
                thresholds=kept | dict(thresholds),
                saved=datetime.now(UTC).isoformat(timespec="seconds"),
                tuned_on=tuning.cases,
                tools=tuning.tools,
                version=SCORE_VERSIONS.get(decider, 1),
                outdated=tuple(key for key in before.outdated if key in kept and key not in thresholds),
            )
            write_text(path, _Store(format=1, calibrations=tuple(saved.values())).model_dump_json(indent=2) + "\n")
    except OSError as error:
        raise InputError(
            f"Can't write {path}: {error}.", "Set GATECHAT_HOME to a folder that can be written."
        ) from None
    return path


def outranked_by(newer: Mapping[str, float], older: Mapping[str, float]) -> dict[str, float]:
    """What is left of `older` once `newer` has set its thresholds, for all tools."""
    return {key: value for key, value in older.items() if not any(is_key_for(key, name) for name in newer)}
