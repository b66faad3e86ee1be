"""Respiration: breaths, with their rate and depth. The cleaned signal rises on breathing in."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import find_peaks

from processing.cleaning.cleaned import Cleaned, Marks, curve, flag
from processing.cleaning.faults import drop_stuck, robust_sd
from processing.cleaning.filters import decimate, envelope, high_pass, low_pass, sample_at
from processing.cleaning.gaps import blank, bridge, cover, fill, widen, with_values
from processing.signals import Floats, Ints, Mask, Signal

_RATE_HZ = 16.0
_BAND_HZ = (0.05, 1.0)
_SMOOTHING_HZ = 2.0
_BRIDGED_GAP_S = 0.5
_BREATH_S = (0.9, 20.0)
_NEIGHBOURHOOD_S = 30.0
# Both are multiples of the usual excursion nearby, of which a steady breath spans 2.8.
_SHALLOWEST, _MOVEMENT = 0.8, 20.0  # a sigh can reach 14
_FAINTEST_STRETCH = 0.2  # of the recording's SD: below that, ripples are not breaths
# Breathing in takes under half of a breath, so a belt that rises for longer is upside down.
_LONGEST_INHALE_SHARE = 0.53
_TINY = 1e-30
_LEAST_BREATHING_SHARE = 0.3  # of the signal's power
_NO_BREATHS = "No breaths were found: the belt may have been loose or unplugged."


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    signal, flags = drop_stuck(signal, _BREATH_S[1])
    slow = decimate(bridge(signal, _BRIDGED_GAP_S), _RATE_HZ)
    # Jolts go before any filter can spread them over the breaths around.
    filled = fill(slow.values)
    swing = _relative_to_usual(with_values(slow, slow.values - _running_median(slow, filled)))
    moved = widen(np.abs(swing) > _MOVEMENT, round(slow.rate_hz))
    slow = blank(slow, moved)
    varying = high_pass(slow, _BAND_HZ[0], order=2)
    wave = low_pass(varying, _BAND_HZ[1])
    share = _power_share(wave, varying)
    if not np.median(share.values) >= _LEAST_BREATHING_SHARE:
        return Cleaned.unusable(signal, _NO_BREATHS)

    relative, spoiled = _relative_to_usual(wave), np.isnan(wave.values)
    smooth = low_pass(slow, _SMOOTHING_HZ)
    peaks = _peaks(relative, spoiled, slow.rate_hz)
    if len(peaks) > 1 and np.median(_rising_shares(relative, peaks)) > _LONGEST_INHALE_SHARE:
        smooth = with_values(smooth, 2 * np.nanmean(smooth.values) - smooth.values)
        peaks = _peaks(relative := -relative, spoiled, slow.rate_hz)
    if len(peaks) < 2:
        return Cleaned.unusable(signal, _NO_BREATHS)

    breaths = _breaths(smooth, relative, peaks, spoiled)
    whole = ~np.isnan(breaths.values["interval_s"][1:])
    measured = cover(peaks[:-1][whole], peaks[1:][whole], len(relative))
    # The part-breaths at either end take their neighbour's values.
    edge = round(_BREATH_S[1] / 2 * slow.rate_hz)
    measured[: peaks[0]] = (peaks[0] < edge) & whole[0]
    measured[peaks[-1] :] = (len(measured) - peaks[-1] < edge) & whole[-1]

    def held(values: Floats) -> Floats:
        ending = np.searchsorted(peaks, np.arange(len(measured)), "right").clip(1, len(peaks) - 1)
        return np.where(measured & ~spoiled, values[ending], np.nan)

    curves = {
        "breathing_rate": curve(
            "Breathing rate", "/min", slow, held(60 / breaths.values["interval_s"])
        ),
        "breath_depth": curve("Breath depth", signal.unit, slow, held(breaths.values["depth"])),
    }
    flags += flag(slow, moved, "Movement") + flag(slow, ~measured & ~spoiled, "No breaths found")
    return Cleaned(smooth, curves, {"breaths": breaths}, flags, share)


def was_turned_over(belt: Signal, cleaned: Cleaned) -> bool:
    wave = cleaned.signal
    return bool(np.nansum(np.diff(wave.values) * np.diff(sample_at(belt, wave.times_s))) < 0)


def _power_share(part: Signal, whole: Signal) -> Signal:
    inside, total = (envelope(each, _BREATH_S[1] / 2) for each in (part, whole))
    share = (inside.values / np.maximum(total.values, _TINY)) ** 2
    return with_values(total, fill(share.clip(0, 1)))


def _running_median(like: Signal, values: Floats) -> Floats:
    return median_filter(values, min(max(round(_NEIGHBOURHOOD_S * like.rate_hz), 1), len(values)))


def _relative_to_usual(wave: Signal) -> Floats:
    values = np.nan_to_num(wave.values)
    faintest = max(_FAINTEST_STRETCH * robust_sd(wave.values), _TINY)
    return values / np.maximum(_running_median(wave, np.abs(values)), faintest)


def _peaks(relative: Floats, spoiled: Mask, rate_hz: float) -> Ints:
    shortest, longest = (seconds * rate_hz for seconds in _BREATH_S)
    peaks, _ = find_peaks(
        relative, prominence=_SHALLOWEST, distance=max(shortest, 1), wlen=max(longest, 3)
    )
    return peaks[~spoiled[peaks]]


def _troughs(relative: Floats, peaks: Ints) -> Ints:
    return np.array([a + relative[a:b].argmin() for a, b in itertools.pairwise(peaks)])


def _rising_shares(relative: Floats, peaks: Ints) -> Floats:
    return (peaks[1:] - _troughs(relative, peaks)) / np.diff(peaks)


def _breaths(smooth: Signal, relative: Floats, peaks: Ints, spoiled: Mask) -> Marks:
    """Each breath is measured back to the one before, unless a gap or a long pause is between."""
    before, at, after = relative[peaks - 1], relative[peaks], relative[peaks + 1]
    between_samples = 0.5 * (before - after) / np.minimum(before - 2 * at + after, -1e-12)
    times_s = smooth.start_s + (peaks + between_samples) / smooth.rate_hz
    interval_s = np.diff(times_s)
    whole = (np.diff(np.cumsum(spoiled)[peaks]) == 0) & (interval_s <= _BREATH_S[1])
    measures = {
        "interval_s": interval_s,
        "depth": smooth.values[peaks[1:]] - smooth.values[_troughs(relative, peaks)],
        "inhale_share": _rising_shares(relative, peaks),
    }
    return Marks(
        times_s, {k: np.append(np.nan, np.where(whole, v, np.nan)) for k, v in measures.items()}
    )
