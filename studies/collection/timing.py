"""How a video ran against the wall clock. Every sample carries both times.

While a video plays freely, wall time minus video time stays the same: it is the onset. Reading
stalls from that difference catches every one, whether or not the browser announced it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from processing.signals import Floats

TOLERANCE_S = 0.25
SHORTEST_STALL_S = 0.1
HIGHEST_RATE_HZ = 50
_SHORTEST_STRETCH_S = 1.0
_MOST_BREAKS = 50


class SteadyStretch(NamedTuple):
    """Samples that one onset places to within the tolerance."""

    onset_s: float
    first: int
    stop: int


def stretches(video_s: Floats, wall_s: Floats) -> Iterator[SteadyStretch]:
    """The first, and each later one that is long enough to use. More samples never move a start."""
    # Players often stutter as they start. Whatever happens that early is within the tolerance.
    first = min(int(np.searchsorted(video_s, TOLERANCE_S)), len(video_s) - 1)
    for breaks in range(_MOST_BREAKS + 1):
        onsets = wall_s[first:] - video_s[first:]
        spread = np.maximum.accumulate(onsets) - np.minimum.accumulate(onsets)
        count = int(np.count_nonzero(spread <= TOLERANCE_S))
        onset_s, stop = float(np.median(onsets[:count])), first + count
        if not breaks:
            yield SteadyStretch(onset_s, 0, stop)
        elif video_s[stop - 1] - video_s[first] >= _SHORTEST_STRETCH_S:
            yield SteadyStretch(onset_s, first, stop)
        if (first := stop) == len(video_s):
            return


def find_stalls(video_s: Floats, wall_s: Floats) -> list[tuple[float, float]]:
    """Where in the video it stood still, and for how long."""
    lost_s = np.diff(wall_s - video_s)
    stalled = lost_s >= SHORTEST_STALL_S
    return list(zip(video_s[:-1][stalled].tolist(), lost_s[stalled].tolist(), strict=True))


def unseen(samples: Floats, rated_s: float) -> Floats:
    """The rows that carry a trace forward, so that sending them again changes nothing.

    At most one is kept in each tick, which bounds a trace by its video's length.
    """
    ticks = np.floor(np.append(rated_s, samples[:, 0]) * HIGHEST_RATE_HZ)
    return samples[ticks[1:] > np.maximum.accumulate(ticks)[:-1]]
