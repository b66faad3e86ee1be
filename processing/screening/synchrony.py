"""How closely viewers' bodies follow one another, at each time in a video."""

import numpy as np

from processing.kinds import Kind
from processing.screening.curves import Grid
from processing.signals import Floats, Signal

WINDOW_S = 20.0
_BAND_HZ = (0.05, 1.0)
_MOST_WINDOWS, _NULL_WINDOWS = 240, 600
_CHANCE_QUANTILE = 0.95
_STILL = 1e-6  # of a person's spread over the video


def moving_synchrony(values: Floats, grid: Grid, fewest: int) -> tuple[Floats, float]:
    """The mean of each viewer's correlation with the rest, in the window round each time.

    Also gives the level that one window in twenty passes when each row is turned round by a
    random time of its own. Both are NaN where fewer than `fewest` people have a whole window.
    """
    from processing.inference.correlations import FEWEST_VIEWERS, synchrony

    width, curve = grid.steps(WINDOW_S), np.full(grid.count, np.nan)
    if width > grid.count or len(values) < max(fewest, FEWEST_VIEWERS):
        return curve, np.nan
    swings = np.array([_swings(row, grid) for row in values])

    def within(window: Floats) -> float:
        rows = window[window.std(axis=1) > _STILL]
        enough = len(rows) >= max(fewest, FEWEST_VIEWERS)
        return float(synchrony(rows, shifts=0)[0].mean()) if enough else np.nan

    last = grid.count - width
    starts = np.unique(
        np.linspace(0, last, min(last // grid.steps(1) + 2, _MOST_WINDOWS), dtype=int)
    )
    found = [within(swings[:, start : start + width]) for start in starts]
    curve = np.interp(np.arange(grid.count), starts + width // 2, found, np.nan, np.nan)
    turns = np.random.default_rng(0).integers(grid.count, size=(_NULL_WINDOWS, len(values), 1))
    turned = (np.take_along_axis(swings, (by + np.arange(width)) % grid.count, 1) for by in turns)
    null = np.array([*map(within, turned)])
    known = null[np.isfinite(null)]
    return curve, float(np.quantile(known, _CHANCE_QUANTILE)) if len(known) else np.nan


def _swings(row: Floats, grid: Grid) -> Floats:
    """Without its trend, which at the video's ends would bend everyone's filter alike."""
    from processing.cleaning.filters import band_pass

    known = np.isfinite(row)
    if known.sum() < 2 or not (spread := row[known].std()):
        return np.full(len(row), np.nan)
    trend = np.polyval(np.polyfit(grid.times_s[known], row[known], 1), grid.times_s)
    signal = Signal("", Kind.OTHER, "", 1 / grid.step_s, (row - trend) / spread)
    return band_pass(signal, *_BAND_HZ, order=2).values
