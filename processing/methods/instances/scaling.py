"""Bringing samples to 0-1: by their trial as in the paper, by the person, or by training."""

from collections.abc import Sequence

import numpy as np

from processing.signals import Floats, Ints

_FLAT = 1e-6  # of the level: about what single precision resolves
_TAIL = 0.005  # over more than a trial, one spike must not squeeze all the rest
_MOST_WINDOWS = 2000


def is_flat(samples: Floats) -> bool:
    present = samples[~np.isnan(samples)]
    return bool(len(present) and np.ptp(present) <= _FLAT * np.abs(present).max())


def by_own_range(samples: Floats, was_flat: bool) -> Floats:
    """Eq. 11. Flatness is judged before filtering too, since scaling would blow up its ripple."""
    if was_flat or is_flat(samples):
        return samples * 0 + 0.5
    low, high = np.fmin.reduce(samples), np.fmax.reduce(samples)
    return (samples - low) / (high - low)


def usual_range(pieces: Sequence[Floats]) -> Floats:
    """Low and high, both NaN where there is no sample."""
    samples = np.concatenate([np.empty(0), *pieces], axis=None)
    present = samples[~np.isnan(samples)]
    return np.quantile(present, [_TAIL, 1 - _TAIL]) if len(present) else np.full(2, np.nan)


def stream_ranges(values: Floats, rows: Ints) -> Floats:
    """Of these windows: a row of lows and one of highs, with a column for each stream."""
    spread = values[rows[:: 1 + len(rows) // _MOST_WINDOWS]]
    return np.column_stack([usual_range([stream]) for stream in np.moveaxis(spread, 2, 0)])


def within(values: Floats, ranges: Floats | None) -> Floats:
    """With no `ranges`, the values are scaled already."""
    if ranges is None:
        return values
    low, high = ranges.astype(np.float32)
    span = np.where(high - low > _FLAT * np.abs(high), high - low, np.inf)
    return np.asarray(0.5 + (values - (low + high) / 2) / span).clip(0, 1)
