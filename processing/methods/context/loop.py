"""A person's recordings of one curve, joined into a loop that has no beginning and no end.

Padding a recording, or filling its gaps, would let a model see how near a window is to an edge.
That gives away the time within a fixed protocol, or within a clip that has a file of its own.
"""

from collections.abc import Mapping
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
    def join(cls, curves: Mapping[int, Signal]) -> Self | None:
        """`curves` is by visit number. Gaps are cut out; None if next to nothing is left."""
        values, steps, times_s = [], [], {}
        for visit, curve in curves.items():
            level = np.asarray(bridge(curve, _BRIDGED_S).values, float)
            step = np.diff(level, prepend=np.nan)
            kept = np.isfinite(step)
            values.append(level[kept])
            steps.append(step[kept])
            times_s[visit] = curve.times_s[kept]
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


def means_between(traces: Floats, edges: Floats) -> Floats:
    """Rows of `edges` are rising places on the loop; the result is rows by traces by spans.

    `traces` has a column for each, with a mean of zero, so that whole turns add nothing.
    """
    totals = np.cumsum(traces, axis=0) - traces
    whole = np.floor(edges)
    sample = whole.astype(int) % len(traces)
    reached = totals[sample] + (edges - whole)[..., None] * traces[sample]
    widths = np.maximum(np.diff(edges), 1e-6)
    return (np.diff(reached, axis=1) / widths[..., None]).transpose(0, 2, 1)


def means_outward(traces: Floats, edges: Floats) -> Floats:
    """As `means_between`, but each span is stretched inwards to the middle edge."""
    means, widths = means_between(traces, edges), np.maximum(np.diff(edges), 1e-6)[:, None]
    half = means.shape[2] // 2
    for side in (np.s_[..., half - 1 :: -1], np.s_[..., half:]):
        means[side] = np.cumsum(means[side] * widths[side], -1) / np.cumsum(widths[side], -1)
    return means
