"""Evenly sampled signals, and the events and corrections that go with them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_hexdigest

from processing.kinds import Kind

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Texts = NDArray[np.str_]
Span = tuple[float, float]


@dataclass(frozen=True)
class Event:
    time_s: float
    label: str
    duration_s: float = 0.0


@dataclass(frozen=True)
class Edits:
    """A reviewer's corrections, on the signal's clock. The samples themselves never change."""

    artefacts: tuple[Span, ...] = ()
    added_beats_s: tuple[float, ...] = ()
    removed_beats_s: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Signal:
    """Sample i was taken at `start_s + i / rate_hz`. NaN is a missing sample.

    `values` may be a read-only map of a file, so slice it before converting it.
    """

    name: str
    kind: Kind
    unit: str
    rate_hz: float
    values: Floats
    start_s: float = 0.0
    edits: Edits = Edits()
    checksum: str = ""  # of the samples, where the caller knows it: saves hashing them again

    @property
    def duration_s(self) -> float:
        return len(self.values) / self.rate_hz

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s

    @property
    def times_s(self) -> Floats:
        return self.start_s + np.arange(len(self.values)) / self.rate_hz

    def index_at(self, time_s: float | Floats) -> Ints:
        """The first sample at or after each time, clipped so that it can bound a slice."""
        # The tolerance keeps a time that falls on a sample from being rounded past it.
        position = np.ceil((np.asarray(time_s) - self.start_s) * self.rate_hz - 1e-6)
        return np.clip(position, 0, len(self.values)).astype(np.int64)

    @cached_property
    def fingerprint(self) -> str:
        """Identifies everything that a computation on this signal can depend on."""
        samples = self.checksum or xxh3_128_hexdigest(np.ascontiguousarray(self.values).data)
        facts = (samples, self.kind.value, self.unit, self.rate_hz, self.start_s, self.edits)
        return hashlib.sha256(repr(facts).encode()).hexdigest()
