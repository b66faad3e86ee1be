"""The waveform around beats: cutting it out, comparing it, and timing its peak."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from processing.cleaning.filters import decimate, resample
from processing.signals import Floats, Ints, Signal

_BEATS_PER_TEMPLATE = 60


def near_rate(signal: Signal, rate_hz: float) -> Signal:
    """At one to two times `rate_hz`, by a whole factor: enough to time a peak, and cheap."""
    if (factor := math.ceil(0.99 * rate_hz / signal.rate_hz)) > 1:
        return resample(signal, factor * signal.rate_hz)
    return decimate(signal, rate_hz)


def cut_around(values: Floats, centres: Ints, before: int, after: int) -> Floats:
    """One row for each centre. Past the ends the first and last samples repeat."""
    lags = np.arange(-before, after + 1)
    if len(lags) > len(values):
        return values.take(centres[:, None] + lags, mode="clip")
    firsts = (centres - before).clip(0, len(values) - len(lags))
    rows = sliding_window_view(values, len(lags))[firsts]
    at_ends = firsts != centres - before
    rows[at_ends] = values.take(centres[at_ends, None] + lags, mode="clip")
    return rows


def median_row(rows: Floats) -> Floats:
    """For a few dozen rows without gaps, sorting is several times as quick as `np.median`."""
    ordered = np.sort(rows, axis=0)
    return (ordered[(len(rows) - 1) // 2] + ordered[len(rows) // 2]) / 2


def _unit_shapes(rows: Floats) -> Floats:
    """Rows without their level and size, so that a dot product of two is their correlation."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    size = np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None]
    centred /= np.maximum(size, np.finfo(centred.dtype).tiny)
    return centred


def neighbourhoods(beats: Ints) -> list[Ints]:
    """Runs of beats short enough to share one shape, and long enough to average out noise."""
    return np.array_split(beats, max(1, len(beats) // _BEATS_PER_TEMPLATE))


def likeness(rows: Floats, examples: Ints) -> Floats:
    """Each row's correlation with the median of the example rows near it."""
    shapes = _unit_shapes(rows)
    groups = neighbourhoods(examples)
    templates = _unit_shapes(np.array([median_row(shapes[group]) for group in groups]))
    nearest = np.searchsorted([group[-1] for group in groups[:-1]], np.arange(len(rows)))
    return np.einsum("ij,ij->i", shapes, templates[nearest])


def best_lags(values: Floats, centres: Ints, reach: int) -> tuple[Ints, Floats]:
    """The shift, within reach, that lays each beat over its neighbours' median, and their match."""
    rows = cut_around(values, centres, 2 * reach, 2 * reach)
    shifted = sliding_window_view(rows, 2 * reach + 1, axis=1)
    lags, match = np.zeros(len(centres), int), np.zeros(len(centres))
    for group in neighbourhoods(np.arange(len(centres))):
        template = _unit_shapes(median_row(_unit_shapes(shifted[group, reach]))[None])[0]
        best = (shifted[group] @ template).argmax(axis=1)
        lags[group], match[group] = best - reach, _unit_shapes(shifted[group, best]) @ template
    return lags, match


def between_samples(values: Floats, extremes: Ints) -> Floats:
    """Where a parabola through each extreme and its two neighbours turns, in samples."""
    before, at, after = cut_around(values, extremes, 1, 1).T.astype(float)
    bend = before - 2 * at + after
    shift = np.divide(before - after, 2 * bend, out=np.zeros(len(bend)), where=bend != 0)
    return extremes + shift.clip(-0.5, 0.5)
