"""A person's recordings of one curve, joined into a loop that has no beginning and no end.

Padding a recording, or filling its gaps, would let a model see how near a window is to an edge.
That gives away the time within a fixed protocol, or within a clip that has a file of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from processing.cleaning.gaps import bridge
from processing.signals import Floats, Ints, Signal

RATE_HZ = 4.0
_BRIDGED_S = 4.0
_SHORTEST_S = 4.0


@dataclass(frozen=True, eq=False)
class Loop:
    values: Floats
    steps: Floats  # each sample's change, never taken across a join
    times_s: Mapping[int, Floats]  # of the samples that each visit gave, in the loop's order

    @classmethod
    def join(cls, curves: Mapping[int, Sequence[Signal]]) -> Self | None:
        """`curves` is by visit number. Gaps are cut out; None if next to nothing is left."""
        values, steps, times_s = [], [], {}
        for visit, stretches in curves.items():
            own_s = []
            for curve in stretches:
                level = np.asarray(bridge(curve, _BRIDGED_S).values, float)
                step = np.diff(level, prepend=np.nan)
                kept = np.isfinite(step)
                values.append(level[kept])
                steps.append(step[kept])
                own_s.append(curve.times_s[kept])
            times_s[visit] = np.concatenate(own_s)
        if sum(map(len, values)) < _SHORTEST_S * RATE_HZ:
            return None
        return cls(np.concatenate(values), np.concatenate(steps), times_s)

    def places(self, visits: Ints, times_s: Floats) -> Floats:
        """Where each visit's moment falls, in samples. A gap has no length; NaN: no such visit."""
        found, first = np.full(len(times_s), np.nan), 0
        for visit, own_s in self.times_s.items():
            if len(own_s):
                rows = visits == visit
                found[rows] = first + np.interp(times_s[rows], own_s, np.arange(len(own_s)))
            first += len(own_s)
        return found


class LoopSpans:
    """Takes a trace's means between edges, as rows by spans. Each row of `edges` rises.

    A trace must have a mean of zero, so that whole turns of the loop add nothing.
    """

    def __init__(self, edges: Floats, loop_length: int) -> None:
        whole = np.floor(edges)
        self._sample, self._beyond = whole.astype(int) % loop_length, edges - whole
        self._widths = np.maximum(np.diff(edges), 1e-6)
        self._middle = edges.shape[1] // 2
        self._others = np.delete(np.arange(edges.shape[1]), self._middle)
        self._reaches = edges[:, self._others] - edges[:, self._middle, None]
        self._reaches[np.abs(self._reaches) < 1e-6] = np.inf

    def between(self, trace: Floats) -> Floats:
        return np.diff(self._totals(trace)) / self._widths

    def outward(self, trace: Floats) -> Floats:
        """Each span is stretched inwards to the middle edge."""
        totals = self._totals(trace)
        return (totals[:, self._others] - totals[:, self._middle, None]) / self._reaches

    def _totals(self, trace: Floats) -> Floats:
        before = np.cumsum(trace) - trace
        return before.take(self._sample) + self._beyond * trace.take(self._sample)
