"""Cuts, brightness and motion, from frames that are handed over one by one and then forgotten."""

import math
from itertools import pairwise

import av
import numpy as np

from processing.signals import Floats
from processing.stimulus_content import RATE_HZ
from processing.video.cuts import CONTEXT_S, find_cuts
from processing.video.miniatures import Miniatures, Shrinker

_BATCH = 128  # frames
_JUDGED_AT_ONCE_S = 20.0
_MOST_FRAMES_PER_S = 65


class PictureReader:
    def __init__(self) -> None:
        self.cuts_s: list[float] = []
        self._shrinker = Shrinker()
        self._held: Miniatures | None = None
        self._judged_s, self._last_s = 0.0, -math.inf
        self._levels: list[tuple[Floats, Floats]] = []  # times and values, batch by batch
        self._moves: list[tuple[Floats, Floats]] = []
        self._moved_s = 0.0  # the start of the last whole step

    def add(self, frame: av.VideoFrame, time_s: float) -> None:
        if time_s - self._last_s >= 1 / _MOST_FRAMES_PER_S:
            self._shrinker.add(frame, time_s)
            self._last_s = time_s
            if len(self._shrinker) == _BATCH:
                self._measure()
                if time_s - self._judged_s > _JUDGED_AT_ONCE_S + CONTEXT_S:
                    self._judge(time_s - CONTEXT_S)

    def finish(self, duration_s: float) -> dict[str, Floats]:
        """Brightness from 0, black, to 1, white. Motion in such units a second, in each pixel."""
        if len(self._shrinker):
            self._measure()
        self._judge(math.inf)
        edges_s = np.arange(max(round(duration_s * RATE_HZ), 1) + 1) / RATE_HZ
        times_s, levels = np.hstack(self._levels)
        moves_s, moves = np.hstack(self._moves)
        # A cut is no movement: the steps round one take after the step before.
        across = np.searchsorted(moves_s, self.cuts_s)[:, None] - np.arange(3)
        across = across[across < len(moves_s)]
        moves_s, moves = (np.delete(part, across[across > 0]) for part in (moves_s, moves))
        brightest = (brightness := _step_means(times_s, levels / 255, edges_s)).copy()
        np.maximum.at(brightest, np.minimum(_steps(times_s), len(brightest) - 1), levels / 255)
        return {
            "brightness": brightness,
            "brightest": brightest,
            "motion": _step_means(moves_s, moves / 255, edges_s),
        }

    def _measure(self) -> None:
        new = self._shrinker.take()
        self._held = new if self._held is None else self._held.followed_by(new)
        self._levels.append((new.times_s, new.luma.mean(axis=(1, 2))))
        # Each step's frames are blended, so that the frame rate does not matter.
        frames = self._held.since(self._moved_s)
        firsts = np.unique(_steps(frames.times_s), return_index=True)[1]
        steps = [slice(*ends) for ends in pairwise(firsts)] or [slice(0, 1)]
        times_s = np.array([frames.times_s[step].mean() for step in steps])
        luma = np.array([frames.luma[step].mean(axis=0) for step in steps])
        self._moved_s = frames.times_s[steps[-1].start]
        self._moves.append((times_s[:-1], _movement(luma) / np.diff(times_s)))

    def _judge(self, until_s: float) -> None:
        assert self._held is not None
        self.cuts_s += find_cuts(self._held, self._judged_s, until_s)
        self._held, self._judged_s = self._held.since(until_s - CONTEXT_S), until_s


def _steps(times_s: Floats) -> np.ndarray:
    return (times_s * RATE_HZ + 1e-3).astype(int)


def _movement(luma: Floats) -> Floats:
    """The mean change between frames, less what a change of light over the whole frame explains."""
    centred = luma - luma.mean(axis=(1, 2), keepdims=True)
    spread = centred.std(axis=(1, 2)) + 1e-3
    shapes = centred / spread[:, None, None]
    return np.abs(np.diff(shapes, axis=0)).mean(axis=(1, 2)) * np.minimum(spread[1:], spread[:-1])


def _step_means(times_s: Floats, values: Floats, edges_s: Floats) -> Floats:
    """Each value holds until the next."""
    if not len(values):
        return np.zeros(len(edges_s) - 1)
    bounds_s = np.append(times_s, max(edges_s[-1], times_s[-1]) + 1)
    totals = np.append(0, np.cumsum(values * np.diff(bounds_s)))
    return np.diff(np.interp(edges_s, bounds_s, totals)) / np.diff(edges_s)
