"""Skin conductance: artefacts, the tonic and phasic parts, and responses."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pywt
from scipy.signal import find_peaks, peak_widths

from processing.cleaning.cleaned import Cleaned, Marks, curve, flag
from processing.cleaning.faults import robust_sd
from processing.cleaning.filters import decimate, low_pass, moving_average, resample
from processing.cleaning.gaps import blank, bridge, fill, long_runs, widen, with_values
from processing.kinds import Kind
from processing.signals import Floats, Mask, Signal

_RATE_HZ = 16.0
_SMOOTHING_HZ = 1.0
_TONIC_HZ = 0.05
_BRIDGED_GAP_S = 1.0

_TYPICAL_LEVEL_US = 5.0
_LEAST_CONTACT_US, _HIGHEST_US = 0.05, 100.0
# The fastest change that skin makes, a second: so many µS, plus this share of the level.
_FASTEST_RISE, _FASTEST_FALL = (2.0, 1.0), (0.1, 0.4)
_ARTEFACT_MARGIN_S = 0.75
_JOINED_S = 6.0
_REPAIRED_S = 30.0

_SHORTEST_RISE_S, _SURGE_S = 0.5, 12.0
_REBOUND_S, _RECOVERY_S = 1.5, 10.0
_NOISE_MULTIPLE = 6.0
_NOISE_SLOPE = 10.0  # a second, in SDs: smoothed noise seldom climbs faster
_SHOULDER = 0.4  # how far the slope must dip, as a share of its peak, between two responses
_FOOT = 0.05  # a rise begins and ends where the slope is this share of its peak

_WAVELET = "db3"
_WAVELET_RATE_HZ, _WAVELET_TONIC_HZ = 4.0, 1 / 64


def clean(signal: Signal, companions: Sequence[Signal], smallest_response_us: float) -> Cleaned:
    slow = decimate(bridge(signal, _BRIDGED_GAP_S), _RATE_HZ)
    microsiemens = _microsiemens(slow)
    artefacts, no_contact = _find_faults(with_values(slow, slow.values / microsiemens))
    flags = flag(slow, artefacts, "Sudden jump") + flag(slow, no_contact, "Poor contact")
    repaired = blank(slow, artefacts)
    short = artefacts & ~long_runs(np.isnan(repaired.values), _REPAIRED_S * slow.rate_hz)
    repaired = with_values(slow, np.where(short, fill(repaired.values), repaired.values))

    level = low_pass(repaired, _SMOOTHING_HZ, order=2)
    tonic = low_pass(level, _TONIC_HZ, order=2)
    curves = {
        "level": curve("Skin conductance", signal.unit, level),
        "tonic": curve("Tonic level", signal.unit, tonic),
        "phasic": curve("Phasic part", signal.unit, level, level.values - tonic.values),
    }
    smallest = smallest_response_us * microsiemens
    responses = _responses(level, artefacts | no_contact, smallest, _noise(repaired, level))
    return Cleaned(level, curves, {"responses": responses}, flags)


def for_wavelet(level: Signal) -> Signal:
    """At the rate that `wavelet_tonic` assumes, and without gaps."""
    slow = resample(level, _WAVELET_RATE_HZ)
    return with_values(slow, fill(slow.values).astype(float))


def wavelet_tonic(windows: Floats) -> Floats:
    """The db3 approximation below 1/64 Hz of each row, which is mirrored at its ends."""
    depth = round(math.log2(_WAVELET_RATE_HZ / 2 / _WAVELET_TONIC_HZ))
    margin = pywt.Wavelet(_WAVELET).dec_len * 2**depth
    padded = np.pad(windows, [(0, 0), (margin, margin)], mode="symmetric")
    approximation, *details = pywt.wavedec(padded, _WAVELET, level=depth)
    tonic = pywt.waverec([approximation, *map(np.zeros_like, details)], _WAVELET)
    return tonic[:, margin : margin + windows.shape[1]]


def _microsiemens(signal: Signal) -> float:
    """One µS in the signal's unit. An uncalibrated signal is taken to lie at a typical level."""
    if signal.unit == Kind.EDA.unit:
        return 1.0
    return float(np.median(np.abs(fill(signal.values)))) / _TYPICAL_LEVEL_US or 1.0


def _find_faults(signal: Signal) -> tuple[Mask, Mask]:
    """Jumps, and poor contact. The limits are those of skin, so one fault cannot hide others."""
    values = moving_average(signal, 0.2).values
    # An amplifier that removes the level swings below zero. It is judged as if at a typical one.
    if (low := np.percentile(fill(values), 20)) < -_LEAST_CONTACT_US / 5:
        values = values - low + _TYPICAL_LEVEL_US
    slope = np.diff(values, prepend=values[0]) * signal.rate_hz
    level = np.abs(values - slope / signal.rate_hz)
    base, share = np.where(slope[:, None] > 0, _FASTEST_RISE, _FASTEST_FALL).T
    sudden = np.abs(slope) > np.maximum(base + share * level, _NOISE_MULTIPLE * robust_sd(slope))
    # What lies between two jumps, such as an electrode lifting and landing, goes with them.
    half_gap = round(_JOINED_S / 2 * signal.rate_hz)
    between = ~widen(~widen(sudden, half_gap), half_gap)
    too_high = values > _HIGHEST_US
    if too_high.mean() > 0.5:  # not an artefact but a miscalibration, which keeps its shape
        too_high[:] = False
    artefacts = widen(sudden | between | too_high, round(_ARTEFACT_MARGIN_S * signal.rate_hz))
    no_contact = long_runs((values < _LEAST_CONTACT_US) & ~artefacts, signal.rate_hz)
    return artefacts, no_contact


def _noise(raw: Signal, smooth: Signal) -> float:
    """The SD of the noise that smoothing leaves, judged from what it takes away."""
    kept = min(2 * _SMOOTHING_HZ / raw.rate_hz, 0.5)
    return robust_sd(raw.values - smooth.values) * math.sqrt(kept / (1 - kept))


def _responses(level: Signal, flagged: Mask, smallest: float, noise: float) -> Marks:
    """Trough to peak. Each surge in slope is one response, so piled-up ones are told apart."""
    values = fill(level.values).astype(float)
    slope = np.gradient(values) if len(values) > 1 else np.zeros(len(values))
    # Gaining the smallest amplitude takes a response about a second, and a creeping level longer.
    gentlest = (smallest + _NOISE_SLOPE * noise) / level.rate_hz
    reach = max(round(_SURGE_S * level.rate_hz), 3)
    surges, found = find_peaks(slope, height=gentlest, prominence=gentlest, wlen=reach)
    surges = surges[found["prominences"] >= _SHOULDER * found["peak_heights"]]
    bounds = [0, *surges, len(slope) - 1]
    dips = np.array([a + slope[a : b + 1].argmin() for a, b in itertools.pairwise(bounds)])
    *_, first, last = peak_widths(slope, surges, 1 - _FOOT, (slope[surges], dips[:-1], dips[1:]))

    samples = np.arange(len(values))
    amplitude = np.interp(last, samples, values) - np.interp(first, samples, values)
    rise_s = (last - first) / level.rate_hz
    spoiled = np.cumsum(widen(flagged | np.isnan(level.values), 1))
    sound = spoiled[np.ceil(last).astype(int)] == spoiled[first.astype(int)]
    sound &= (rise_s > _REBOUND_S) | ~_follows_a_dip(values, first, slope[surges], level.rate_hz)
    sound &= rise_s >= _SHORTEST_RISE_S
    kept = sound & (amplitude >= max(smallest, _NOISE_MULTIPLE * noise))
    peaks_s = level.start_s + last[kept] / level.rate_hz
    return Marks(peaks_s, {"amplitude": amplitude[kept], "rise_time_s": rise_s[kept]})


def _follows_a_dip(values: Floats, onsets: Floats, steepest: Floats, rate_hz: float) -> Mask:
    """Pressure lost on an electrode falls to a new low about as fast as it comes back.

    Skin falls that fast only while it recovers from a larger response, well above that low.
    """
    back = np.arange(math.ceil(_RECOVERY_S * rate_hz) + 1)
    before = values[(onsets.astype(int)[:, None] - back).clip(min=0)]
    recent = math.ceil(_REBOUND_S * rate_hz) + 1
    fell_fast = np.diff(before[:, :recent]).max(axis=1) > 0.7 * steepest
    return fell_fast & (before.argmin(axis=1) < recent)
