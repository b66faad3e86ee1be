"""How a video ran against the wall clock. Every sample carries both times.

While a video plays freely, wall time minus video time stays the same: it is the onset. Reading
stalls from that difference catches every one, whether or not the browser announced it.
"""

import numpy as np

from processing.signals import Floats

TOLERANCE_S = 0.25
SHORTEST_STALL_S = 0.1
HIGHEST_RATE_HZ = 50


def unbroken_start(video_s: Floats, wall_s: Floats) -> tuple[float, int]:
    """The onset, and how many samples from the start it places to within the tolerance."""
    # Players often stutter as they start. Whatever happens that early is within the tolerance.
    settled = min(int(np.searchsorted(video_s, TOLERANCE_S)), len(video_s) - 1)
    onsets = (wall_s - video_s)[settled:]
    spread = np.maximum.accumulate(onsets) - np.minimum.accumulate(onsets)
    count = int(np.count_nonzero(spread <= TOLERANCE_S))
    return float(np.median(onsets[:count])), settled + count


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
