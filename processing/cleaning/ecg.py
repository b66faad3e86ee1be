"""R peaks. Bursts of QRS-band energy are candidates; size, shape and rhythm choose among them."""

import numpy as np
from scipy import ndimage
from scipy.signal import find_peaks

from processing.cleaning.beat_shapes import (
    best_lags,
    between_samples,
    cut_around,
    likeness,
    near_rate,
)
from processing.cleaning.faults import remove_hum
from processing.cleaning.filters import band_pass, weighted_means
from processing.cleaning.gaps import fill, with_values
from processing.cleaning.rhythm import (
    echoes,
    likeliest_beats,
    obvious_beats,
    relative_to_beats,
    relative_to_rivals,
    running_median,
)
from processing.signals import Floats, Ints, Mask, Signal

_WORKING_RATE_HZ = 180
_REFRACTORY_S = 0.22
_LATEST_T_WAVE_S = 0.36
_QRS_S = 0.1
_FLOOR_RATE_HZ = 25
_FAINTEST_POWER = 1e-60


def filter_ecg(signal: Signal) -> Signal:
    """0.5 to 40 Hz without mains hum, at a rate of about 180 to 360 Hz."""
    signal = remove_hum(near_rate(signal, _WORKING_RATE_HZ))
    return band_pass(signal, 0.5, 40, order=2)


def find_r_peaks(ecg: Signal) -> Floats:
    """In seconds from the start of a filtered ECG."""
    candidates = _Candidates(ecg)
    if not len(candidates.peaks):
        return np.empty(0)
    times_s = candidates.times_s
    beats = obvious_beats(times_s, candidates.energy**0.7 * candidates.sharpness**0.3)
    t_waves = echoes(times_s, candidates.sharpness, beats, _LATEST_T_WAVE_S)
    beats = np.setdiff1d(beats, t_waves)
    for _ in range(2):
        alike = likeness(candidates.shapes, beats)
        evidence = candidates.evidence(beats, alike)
        evidence[t_waves] = -np.inf
        beats = likeliest_beats(times_s, evidence, beats, _REFRACTORY_S)
    beats = beats[~candidates.only_noise(beats, alike)]
    if not len(beats):
        return np.empty(0)
    return _apexes(candidates.values, ecg.rate_hz, candidates.peaks[beats]) / ecg.rate_hz


class _Candidates:
    def __init__(self, ecg: Signal) -> None:
        self.values = fill(ecg.values)
        whole, missing = with_values(ecg, self.values), np.isnan(ecg.values)
        reach = round(_QRS_S * ecg.rate_hz)
        energy = _envelope(band_pass(whole, 8, 25, order=2))
        peaks = find_peaks(energy, distance=reach)[0]
        self.peaks = peaks = peaks[~missing[peaks]]
        self.times_s = peaks / ecg.rate_hz
        self.energy = energy[peaks]
        self.sharpness = _envelope_at(band_pass(whole, 18, 40, order=2), peaks)
        self.bulk = _envelope_at(whole, peaks)
        self.shapes = cut_around(self.values, peaks, reach, reach)[:, ::2]

        step = round(ecg.rate_hz / _FLOOR_RATE_HZ)
        coarse = np.where(missing[::step], np.inf, energy[::step])
        floor = ndimage.percentile_filter(coarse, 40, 2 * _FLOOR_RATE_HZ + 1)
        self.contrast = self.energy / np.minimum(floor[peaks // step], self.energy)

    def evidence(self, beats: Ints, alike: Floats) -> Floats:
        """The log odds that each candidate is a beat, given an earlier choice of beats.

        Every term is a ratio, so gain and polarity do not matter. The weights are rounded from a
        logistic regression; docs/heart.md says on which records.
        """
        times_s = self.times_s
        sharpness = np.log(relative_to_beats(times_s, self.sharpness, beats))
        bulk = np.log(relative_to_beats(times_s, self.bulk, beats))
        return (
            1.5
            + 3 * np.log(self.contrast).clip(max=3)
            + 3 * alike.clip(min=0) ** 2
            # Muscle noise has too little bulk, drift is too blunt, and a spike is too sharp.
            + 3 * bulk.clip(-3, 0)
            - 2 * np.abs(sharpness).clip(max=3)
            # P and T waves lie in the shadow of a sharper complex, however tall they are.
            + 2 * np.log(relative_to_rivals(times_s, self.sharpness, 0.4))
            + 3 * np.log(relative_to_rivals(times_s, self.energy, 0.4))
            + 3 * np.log(relative_to_rivals(times_s, self.energy, 0.2))
        )

    def only_noise(self, beats: Ints, alike: Floats) -> Mask:
        """A loose lead leaves bursts that neither stand out nor resemble each other.

        So does a spell of muscle noise over real beats, but that is loud and soon over.
        """
        briefly, for_long = (
            (running_median(self.contrast[beats], count) < 2)
            & (running_median(alike[beats], count) < 0.6)
            for count in (15, 61)
        )
        size = self.energy[beats] / np.quantile(self.energy[beats], 0.75)
        return np.asarray(for_long | briefly & (size < 0.3) | (size < 0.02))


def _power(signal: Signal) -> tuple[Floats, Floats, int]:
    """Squares with mirrored ends, the weights that smooth them, and how far those reach."""
    widths = (round(width_s * signal.rate_hz) | 1 for width_s in (_QRS_S, _QRS_S / 2))
    wide, narrow = (np.full(width, 1 / width) for width in widths)
    weights = np.convolve(wide, narrow)
    padded = np.pad(signal.values, len(weights) // 2, mode="symmetric")
    return np.square(padded, out=padded), weights, len(weights) // 2


def _envelope(signal: Signal) -> Floats:
    squares, weights, reach = _power(signal)
    power = weighted_means(squares, weights)[reach:-reach]
    return np.sqrt(power.clip(min=_FAINTEST_POWER, out=power), out=power)


def _envelope_at(signal: Signal, centres: Ints) -> Floats:
    squares, weights, reach = _power(signal)
    power = cut_around(squares, centres, 0, 2 * reach) @ weights
    return np.sqrt(power.clip(min=_FAINTEST_POWER))


def _apexes(values: Floats, rate_hz: float, centres: Ints) -> Floats:
    """Each complex's extreme in the lead's usual direction, so that intervals join like points."""
    reach = round(0.06 * rate_hz)
    rows = cut_around(values, centres, reach, reach)
    rows = rows - (rows[:, :1] + rows[:, -1:]) / 2
    up, down = rows.max(axis=1), -rows.min(axis=1)
    if np.median(down) > np.median(up):
        values, rows, up, down = -values, -rows, down, up
    # An ectopic complex may point the other way altogether.
    offsets = np.where(down > 4 * up, rows.argmin(axis=1), rows.argmax(axis=1)) - reach
    apexes = (centres + offsets).clip(0, len(values) - 1)
    # A notched complex has two tops, and noise picks the higher. Keep to the usual one.
    lags, match = best_lags(values, apexes, reach)
    aligned = (apexes + lags).clip(0, len(values) - 1)
    aligned += cut_around(values, aligned, 1, 1).argmax(axis=1) - 1
    return between_samples(values, np.where(match > 0.7, aligned, apexes).clip(0, len(values) - 1))
