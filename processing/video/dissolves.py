"""Where one shot melts into another.

Halfway through, the frame is near the mean of two unlike frames, one before and one after. And
two pictures laid over each other have half the fine contrast of either, however they move.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from processing.signals import Mask
from processing.video.likeness import unlikeness
from processing.video.miniatures import Miniatures

REACHES_S = (0.16, 0.28, 0.44, 0.7, 1.1, 1.6)  # from the middle to the frames compared
_TRIED_PER_S = 12
_LEAST_CHANGE = 8.0  # levels
_OFF_CENTRE = 0.2
_MOST_MISFIT = 0.4  # times the change; a cut gives 0.5, and movement up to 0.87
_DETAIL_KEPT = 0.35, 0.75  # less than that is a blur or a dip to black
_UNLIKE = 0.6


class _Blend(NamedTuple):
    fault: float
    frame: int
    reach_s: float


def find_dissolves(frames: Miniatures, barred: Mask) -> Iterator[int]:
    """The middle frame of each. None reaches over a frame that is `barred`."""
    blends, times_s = list(_blends(frames, barred)), frames.times_s
    for blend in blends:
        if blend == min(
            other
            for other in blends
            if abs(times_s[other.frame] - times_s[blend.frame]) <= max(other.reach_s, blend.reach_s)
        ):
            yield blend.frame


def _blends(frames: Miniatures, barred: Mask) -> Iterator[_Blend]:
    times_s, bars = frames.times_s, np.cumsum(barred)
    luma = frames.luma[:, 5:-5, 2:-2]  # the edge of a black border would not fade
    detail = np.add(*(np.square(np.diff(luma, axis=axis)).mean((1, 2)) for axis in (1, 2))) + 1e-3
    coarse = sum(frames.luma[:, row::2, column::2] for row in (0, 1) for column in (0, 1))
    coarse = np.reshape(coarse, (len(frames), -1)) / 4
    tried = np.unique((times_s * _TRIED_PER_S + 1e-3).astype(int), return_index=True)[1]
    for reach_s in REACHES_S:
        middle = tried[(times_s[tried] >= times_s[0] + reach_s)]
        middle = middle[times_s[middle] <= times_s[-1] - reach_s]
        first, last = (
            times_s.searchsorted(times_s[middle] + s - 1e-3) for s in (-reach_s, reach_s)
        )
        whole, so_far = coarse[last] - coarse[first], coarse[middle] - coarse[first]
        change = np.square(whole).mean(1) + 1e-3
        share = (so_far * whole).mean(1) / change
        misfit = np.square(so_far).mean(1) / change - share**2
        kept = detail[middle] / np.fmax((1 - share) * detail[first] + share * detail[last], 1e-3)
        for n in np.flatnonzero(
            (bars[first] == bars[last])
            & ~barred[first]
            & (change > _LEAST_CHANGE**2)
            & (abs(share - 0.5) < _OFF_CENTRE)
            & (misfit < _MOST_MISFIT**2)
            & (kept > _DETAIL_KEPT[0])
            & (kept < _DETAIL_KEPT[1])
        ):
            if unlikeness(frames, first[n], last[n]) > _UNLIKE:
                yield _Blend(kept[n] + abs(share[n] - 0.5), int(middle[n]), reach_s)
