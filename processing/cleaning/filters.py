"""Zero-phase filters and resampling that follow a signal's rate and respect its gaps.

Short gaps are bridged, and long ones stay missing. A cut-off that the rate cannot hold is left
out, so that one recipe serves a 4 Hz wristband and a 1,000 Hz amplifier.
"""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike
from scipy import ndimage
from scipy.signal import firwin, iirfilter, iirnotch, tf2sos

from processing.cleaning.gaps import bridge, cover, fill, has_gaps, runs, with_values
from processing.cleaning.zero_phase import ZeroPhaseFilter
from processing.signals import Floats, Signal

Design = Literal["butter", "ellip"]

_HIGHEST_CUT_OFF = 0.49  # of the rate
_SETTLING_PERIODS = 3
_ELLIPTIC_RIPPLE_DB, _ELLIPTIC_STOP_DB = 0.1, 40
_NOTCH_WIDTH_HZ = 2.0
_ANTI_ALIAS_REACH = 10  # kept samples on each side
_KEPT_IN_A_BLOCK = 16
_SAMPLES_AT_ONCE = 1 << 17  # small enough to stay in the processor's cache


def holds(signal: Signal, cut_off_hz: float) -> bool:
    return cut_off_hz < _HIGHEST_CUT_OFF * signal.rate_hz


def low_pass(signal: Signal, cut_off_hz: float, order: int = 4) -> Signal:
    return band_pass(signal, None, cut_off_hz, order)


def high_pass(signal: Signal, cut_off_hz: float, order: int = 4) -> Signal:
    return band_pass(signal, cut_off_hz, None, order)


def band_pass(
    signal: Signal,
    low_hz: float | None,
    high_hz: float | None,
    order: int = 4,
    design: Design = "butter",
    dtype: DTypeLike = float,
) -> Signal:
    """`order` is that of one pass; the filter runs forwards and backwards."""
    edges = {
        side: hz
        for side, hz in (("highpass", low_hz), ("lowpass", high_hz))
        if hz and holds(signal, hz)
    }
    if not edges:
        return bridge(signal)
    shape = "bandpass" if len(edges) == 2 else next(iter(edges))
    run = _design(order, tuple(edges.values()), shape, design, signal.rate_hz)
    return _filter_between_gaps(signal, run, _SETTLING_PERIODS / min(edges.values()), dtype)


def notch(signal: Signal, frequency_hz: float) -> Signal:
    if not holds(signal, frequency_hz):
        return bridge(signal)
    sections = tf2sos(*iirnotch(frequency_hz, frequency_hz / _NOTCH_WIDTH_HZ, fs=signal.rate_hz))
    settling_s = _SETTLING_PERIODS / _NOTCH_WIDTH_HZ
    return _filter_between_gaps(signal, ZeroPhaseFilter(sections), settling_s)


def moving_average(signal: Signal, width_s: float) -> Signal:
    """The centred mean of the samples that are present. Gaps stay missing."""
    size = 2 * int(width_s * signal.rate_hz / 2) + 1
    present = ~np.isnan(signal.values)
    total = ndimage.uniform_filter1d(np.where(present, signal.values, 0), size, output=float)
    if not present.all():
        share = ndimage.uniform_filter1d(present.astype(float), size)
        total = np.divide(total, share, out=np.full(len(total), np.nan), where=present)
    return with_values(signal, total)


def envelope(signal: Signal, width_s: float) -> Signal:
    """The moving root mean square, with about two samples to each `width_s`."""
    stride = max(int(signal.rate_hz * width_s / 2), 1)
    firsts = np.arange(0, len(signal.values), stride)
    # Summed block by block: a running sum would carry one huge artefact's rounding for ever.
    blocks = signal.values[: firsts[-1]].reshape(-1, stride)
    rest = np.square(signal.values[firsts[-1] :], dtype=float)
    power = np.append(np.vecdot(blocks, blocks) / stride, rest.mean())
    if stride > 1:
        power[1:] = (power[1:] + power[:-1]) / 2
    return with_values(signal, np.sqrt(power), signal.rate_hz / stride)


def sample_at(signal: Signal, times_s: Floats) -> Floats:
    """Interpolated values; NaN in gaps, and more than a sample outside the recording."""
    position = np.round((times_s - signal.start_s) * signal.rate_hz, 6)
    values = np.interp(position, np.arange(len(signal.values)), signal.values)
    return np.where((position >= -1) & (position <= len(signal.values)), values, np.nan)


def sample_like(signal: Signal, like: Signal) -> Floats:
    """`sample_at` the times of another signal, which are often its own."""
    grids = {(each.start_s, each.rate_hz, len(each.values)) for each in (signal, like)}
    return signal.values if len(grids) == 1 else sample_at(signal, like.times_s)


def decimate(signal: Signal, at_least_hz: float) -> Signal:
    """Anti-aliased, by the largest whole factor that keeps the rate at `at_least_hz` or more."""
    signal = bridge(signal)
    # The slack lets a clock that runs a few ppm slow reach the same factor as a true one.
    factor = int(signal.rate_hz / at_least_hz * 1.001)
    if factor < 2 or len(signal.values) < 2:
        return signal
    taps = firwin(2 * _ANTI_ALIAS_REACH * factor + 1, 1 / factor, window=("kaiser", 5.0))
    values = weighted_means(fill(signal.values), taps, factor)
    return _keep_gaps(signal, values, signal.rate_hz / factor)


def resample(signal: Signal, rate_hz: float) -> Signal:
    """At exactly `rate_hz` from the same start, anti-aliased when that is slower."""
    factor = signal.rate_hz / rate_hz
    if math.isclose(factor, round(factor), rel_tol=1e-12):
        return with_values(signal, decimate(signal, signal.rate_hz / round(factor)).values, rate_hz)
    count = math.ceil(signal.duration_s * rate_hz - 1e-6)
    source = signal = bridge(signal)
    if factor > 1:
        source = low_pass(decimate(source, 4 * rate_hz), 0.42 * rate_hz, order=8)
    positions = np.arange(count) * (source.rate_hz / rate_hz)
    values = ndimage.map_coordinates(fill(source.values), [positions], float, mode="nearest")
    return _keep_gaps(signal, values, rate_hz)


def weighted_means(values: Floats, taps: Floats, factor: int = 1) -> Floats:
    """Around every `factor`th sample, with the ends held. The taps are odd in number and sum to 1.

    As matrix products this is several times as quick as `resample_poly` or `ndimage`.
    """
    reach, stride = len(taps) // 2, _KEPT_IN_A_BLOCK * factor
    weights = np.zeros((_KEPT_IN_A_BLOCK, stride + 2 * reach), values.dtype)
    for shifted, first in zip(weights, range(0, stride, factor), strict=True):
        shifted[first : first + len(taps)] = taps
    # Single precision keeps small changes only when the offset is taken out first.
    offset = float(values[len(values) // 2])
    kept = np.empty((math.ceil(len(values) / stride), _KEPT_IN_A_BLOCK))
    rows = math.ceil(_SAMPLES_AT_ONCE / stride)
    for row in range(0, len(kept), rows):
        first, stop = row * stride - reach, min(row + rows, len(kept)) * stride + reach
        part = values[max(first, 0) : stop]
        if len(part) < stop - first:
            part = np.pad(part, (max(-first, 0), max(stop - len(values), 0)), mode="edge")
        blocks = sliding_window_view(part, weights.shape[1])[::stride]
        kept[row : row + rows] = (blocks - offset) @ weights.T
    kept += offset
    return kept.ravel()[: math.ceil(len(values) / factor)]


def _keep_gaps(source: Signal, values: Floats, rate_hz: float) -> Signal:
    if has_gaps(source.values):
        gaps = np.ceil(np.array(runs(np.isnan(source.values))) * rate_hz / source.rate_hz)
        values[cover(gaps[0].astype(int), gaps[1].astype(int), len(values))] = np.nan
    return with_values(source, values, rate_hz)


@lru_cache(maxsize=64)
def _design(
    order: int, edges_hz: tuple[float, ...], shape: str, design: Design, rate_hz: float
) -> ZeroPhaseFilter:
    ripple, stop = _ELLIPTIC_RIPPLE_DB, _ELLIPTIC_STOP_DB
    sections = iirfilter(
        order, np.squeeze(edges_hz), ripple, stop, shape, ftype=design, output="sos", fs=rate_hz
    )
    return ZeroPhaseFilter(sections)


def _filter_between_gaps(
    signal: Signal, run: ZeroPhaseFilter, settling_s: float, dtype: DTypeLike = float
) -> Signal:
    values, settling = bridge(signal).values, math.ceil(settling_s * signal.rate_hz)
    if len(values) and not has_gaps(values):
        return with_values(signal, run(values, settling, dtype))
    filtered = np.full(len(values), np.nan, dtype)
    for first, stop in zip(*runs(~np.isnan(values)), strict=True):
        filtered[first:stop] = run(values[first:stop], settling, dtype)
    return with_values(signal, filtered)
