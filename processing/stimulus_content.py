"""What is in a video or a sound, as plain data on its own clock."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from processing.signals import Floats, Span

RATE_HZ = 10
QUIETEST_LUFS = -70.0  # the gate of ITU-R BS.1770: anything below counts as silence
CURVE_UNITS = {"brightness": "0 black, 1 white", "motion": "change a second", "loudness": "LUFS"}


class SpokenLine(NamedTuple):
    """One subtitle."""

    start_s: float
    end_s: float
    text: str


@dataclass(frozen=True, eq=False)
class StimulusContent:
    duration_s: float
    cuts_s: list[float] = field(default_factory=list)
    # Value i is of the step from i / RATE_HZ. A sound has only loudness, and a silent film none.
    curves: dict[str, Floats] = field(default_factory=dict)
    lines: list[SpokenLine] = field(default_factory=list)
    brightest: Floats | None = None  # each step's brightest frame, as a mean hides a brief flash

    @property
    def shots_s(self) -> list[Span]:
        return list(pairwise([0.0, *self.cuts_s, self.duration_s]))

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.duration_s, self.cuts_s, self.lines)).encode())
        for values in self.curves.values():
            digest.update(values.tobytes())
        return digest.hexdigest()

    def perceived(self, name: str) -> Floats:
        """The curve without the differences between one silence and another."""
        values = self.curves[name]
        return np.maximum(values, QUIETEST_LUFS) if name == "loudness" else values

    def means(self, name: str, edges_s: Floats) -> Floats:
        """Of the perceived curve, between each edge and the next."""
        totals = np.append(0, np.cumsum(self.perceived(name), dtype=float))
        edges = np.clip(edges_s * RATE_HZ, 0, len(totals) - 1)
        starts = np.minimum(edges[:-1], len(totals) - 1.001)
        stops, places = np.maximum(edges[1:], starts + 0.001), np.arange(len(totals))
        sums = np.interp(stops, places, totals) - np.interp(starts, places, totals)
        return sums / (stops - starts)
