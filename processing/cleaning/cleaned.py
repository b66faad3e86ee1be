"""What cleaning yields for a signal of any kind. Times are on the signal's clock."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from processing.cleaning.gaps import blank, runs, with_values, within
from processing.kinds import Kind
from processing.signals import Floats, Mask, Signal
from processing.workspace import Arrays

_QUALITY_CHECKS_PER_SECOND = 20
_GOOD_QUALITY, _DOUBTED_QUALITY, _USABLE_QUALITY = 0.9, 0.8, 0.2
_JUDGED_S = 5.0  # at least, so that a repaired spike does not cost a short window


class Flag(NamedTuple):
    """A stretch not to be trusted. The reason is a short phrase: "Movement"."""

    start_s: float
    end_s: float
    reason: str


@dataclass(frozen=True, eq=False)
class Marks:
    """Moments in time order, such as beats, with any named values that each one has."""

    times_s: Floats
    values: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.times_s)


def curve(label: str, unit: str, like: Signal, values: Floats | None = None) -> Signal:
    """A derived signal on the samples of `like`."""
    samples = like.values if values is None else values
    return Signal(label, Kind.OTHER, unit, like.rate_hz, samples, like.start_s)


def flag(signal: Signal, mask: Mask, reason: str) -> tuple[Flag, ...]:
    """One flag for each stretch of the signal's samples where `mask` holds."""
    starts, ends = signal.start_s + np.array(runs(mask)) / signal.rate_hz
    return tuple(Flag(*span, reason) for span in zip(starts.tolist(), ends.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Cleaned:
    """`curves` are slow signals such as "tonic" or "heart_rate", each named by its label.

    `confidence` is the cleaner's own 0-1 opinion over time, if it has one. `problem` is a
    sentence on why nothing can be measured; curves and marks may then be absent. `doubt` is a
    question for the researcher about values that are possible but unlikely.
    """

    signal: Signal
    curves: Mapping[str, Signal] = field(default_factory=dict)
    marks: Mapping[str, Marks] = field(default_factory=dict)
    flags: tuple[Flag, ...] = ()
    confidence: Signal | None = None
    problem: str = ""
    doubt: str = ""

    @classmethod
    def unusable(cls, signal: Signal, problem: str) -> Self:
        nothing = np.full(math.ceil(signal.duration_s), np.nan)
        return cls(with_values(signal, nothing, 1.0), problem=problem)

    @cached_property
    def trusted(self) -> Signal:
        """The signal without its flagged stretches."""
        return blank(self.signal, within(self.signal, (span[:2] for span in self.flags)))

    @cached_property
    def quality(self) -> Signal:
        """0 to 1 for each second: the share that is not flagged, times the confidence."""
        seconds = max(round(self.signal.duration_s), 1)
        best = 0.0 if self.problem else _DOUBTED_QUALITY if self.doubt else 1.0
        trust = np.full(seconds * _QUALITY_CHECKS_PER_SECOND, best)
        checks = with_values(self.signal, trust, _QUALITY_CHECKS_PER_SECOND)
        trust[within(checks, (span[:2] for span in self.flags))] = 0
        if self.confidence is not None and len(self.confidence.values):
            opinion = np.nan_to_num(self.confidence.values)
            trust *= np.interp(checks.times_s, self.confidence.times_s, opinion)
        per_second = trust.reshape(seconds, -1).mean(axis=1)
        return curve("Quality", "", with_values(self.signal, per_second, 1.0))

    def score(self, start_s: float = -math.inf, end_s: float = math.inf) -> float:
        """The mean quality of the recording or a part of it; 0 outside the recording."""
        part = self.quality.values[self.quality.index_at(start_s) : self.quality.index_at(end_s)]
        return float(part.mean()) if len(part) else 0.0

    def is_usable(self, start_s: Floats, end_s: Floats) -> Mask:
        """Which stretches hold enough quality for any value to be read from them."""
        margin_s = np.maximum(_JUDGED_S - (end_s - start_s), 0) / 2
        start_s, end_s = start_s - margin_s, end_s + margin_s
        total = np.append(0, np.cumsum(self.quality.values))
        edges_s = self.quality.start_s + np.arange(len(total))
        earned = np.interp(end_s, edges_s, total) - np.interp(start_s, edges_s, total)
        return earned >= _USABLE_QUALITY * (end_s - start_s)

    def reason(self, start_s: float = -math.inf, end_s: float = math.inf) -> str:
        """What lowers the score most; empty when nothing does."""
        if self.problem or self.doubt:
            return self.problem or self.doubt
        if end_s <= self.signal.start_s or start_s >= self.signal.end_s:
            return "Not recorded"
        flagged_s: dict[str, float] = defaultdict(float)
        for span in self.flags:
            if (overlap_s := min(span.end_s, end_s) - max(span.start_s, start_s)) > 0:
                flagged_s[span.reason] += overlap_s
        if flagged_s:
            return max(flagged_s, key=flagged_s.__getitem__)
        return "Noisy signal" if self.score(start_s, end_s) < _GOOD_QUALITY else ""

    def to_arrays(self) -> Arrays:
        signals = {"signal": self.signal} | {f"curve.{k}": v for k, v in self.curves.items()}
        if self.confidence is not None:
            signals["confidence"] = self.confidence
        arrays: dict[str, NDArray[Any]] = {
            key: np.asarray(signal.values, np.float32) for key, signal in signals.items()
        }
        for name, marks in self.marks.items():
            arrays[f"marks.{name}"] = marks.times_s
            arrays |= {f"marks.{name}.{key}": values for key, values in marks.values.items()}
        facts = {
            "signals": {k: (s.name, s.unit, s.rate_hz, s.start_s) for k, s in signals.items()},
            "marks": {name: list(marks.values) for name, marks in self.marks.items()},
            "flags": self.flags,
            "problem": self.problem,
            "doubt": self.doubt,
        }
        return arrays | {"facts": np.array(json.dumps(facts, default=float).encode())}

    @classmethod
    def from_arrays(cls, arrays: Arrays, source: Signal) -> Self:
        facts = json.loads(arrays["facts"].item())
        signals = {
            key: Signal(name, Kind.OTHER, unit, rate_hz, arrays[key], start_s)
            for key, (name, unit, rate_hz, start_s) in facts["signals"].items()
        }
        signal, confidence = signals.pop("signal"), signals.pop("confidence", None)
        return cls(
            replace(signal, name=source.name, kind=source.kind, edits=source.edits),
            {key.removeprefix("curve."): found for key, found in signals.items()},
            {
                name: Marks(arrays[f"marks.{name}"], {k: arrays[f"marks.{name}.{k}"] for k in keys})
                for name, keys in facts["marks"].items()
            },
            tuple(Flag(*span) for span in facts["flags"]),
            confidence,
            facts["problem"],
            facts["doubt"],
        )
