"""Skin conductance: artefacts, the tonic and phasic parts, and responses."""

import math
from collections.abc import Sequence

import numpy as np
import pywt

from processing.cleaning.cleaned import Cleaned, curve, flag
from processing.cleaning.deconvolution import Deconvolution
from processing.cleaning.eda_responses import NOISE_MULTIPLE, ResponseFinder
from processing.cleaning.faults import robust_sd
from processing.cleaning.filters import decimate, low_pass, moving_average, resample
from processing.cleaning.gaps import blank, bridge, fill, long_runs, widen, with_values
from processing.kinds import Kind
from processing.signals import Floats, Mask, Signal

_RATE_HZ = 16.0
_SMOOTHING_HZ = 1.0
_LEAST_FALL_US_S = 0.005
_BRIDGED_GAP_S = 1.0
_FEWEST_STEPS = 2  # of a coarse device, which turns a slow drift into single steps

_TYPICAL_LEVEL_US = 5.0
_LEAST_CONTACT_US, _HIGHEST_US = 0.05, 100.0
# The fastest change that skin makes, a second: so many µS, plus this share of the level.
_FASTEST_RISE, _FASTEST_FALL = (2.0, 1.0), (0.1, 0.4)
_ARTEFACT_MARGIN_S = 0.75
_JOINED_S = 6.0
_REPAIRED_S = 30.0

_WAVELET = "db3"
_WAVELET_RATE_HZ, _WAVELET_TONIC_HZ = 4.0, 1 / 64


def clean(signal: Signal, companions: Sequence[Signal], smallest_response_us: float) -> Cleaned:
    slow = decimate(bridge(signal, _BRIDGED_GAP_S), _RATE_HZ)
    microsiemens = _microsiemens(slow)
    artefacts, no_contact = _find_faults(with_values(slow, slow.values / microsiemens))
    flags = flag(slow, artefacts, "Sudden jump") + flag(slow, no_contact, "Poor contact")
    repaired = blank(slow, artefacts | no_contact)
    short = artefacts & ~long_runs(np.isnan(repaired.values), _REPAIRED_S * slow.rate_hz)
    repaired = with_values(slow, np.where(short, fill(repaired.values), repaired.values))

    level = low_pass(repaired, _SMOOTHING_HZ, order=2)
    missing = np.isnan(level.values)
    whole = with_values(level, np.nan_to_num(fill(level.values)).astype(float))
    smallest = max(smallest_response_us * microsiemens, _FEWEST_STEPS * _resolution(signal))
    noise = _noise(repaired, level)
    finder = ResponseFinder(whole, artefacts | missing, smallest, noise)
    parts = Deconvolution.of(whole.values, level.rate_hz, _LEAST_FALL_US_S * microsiemens, noise)
    bursts = finder.deconvolved(parts)
    marks = {"responses": finder.trough_to_peak(parts), "deconvolved": bursts}
    peaks_s = bursts.times_s - level.start_s
    parts = parts.given_responses(peaks_s - bursts.values["rise_time_s"], peaks_s)
    tonic, driver = np.where(missing, np.nan, [np.minimum(parts.tonic, whole.values), parts.driver])
    curves = {
        "level": curve("Skin conductance", signal.unit, level),
        "tonic": curve("Tonic level", signal.unit, level, tonic),
        "phasic": curve("Phasic part", signal.unit, level, level.values - tonic),
        "driver": curve("Phasic driver", f"{signal.unit or 'a.u.'}/s", level, driver),
    }
    return Cleaned(level, curves, marks, flags)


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
    rise, fall = (base + share * level for base, share in (_FASTEST_RISE, _FASTEST_FALL))
    sudden = (slope > rise) | (slope < -fall)
    if sudden.any():
        sudden &= np.abs(slope) > NOISE_MULTIPLE * robust_sd(slope)
    # What lies between two jumps, such as an electrode lifting and landing, goes with them.
    half_gap = round(_JOINED_S / 2 * signal.rate_hz)
    between = ~widen(~widen(sudden, half_gap), half_gap)
    too_high = values > _HIGHEST_US
    if too_high.mean() > 0.5:  # not an artefact but a miscalibration, which keeps its shape
        too_high[:] = False
    artefacts = widen(sudden | between | too_high, round(_ARTEFACT_MARGIN_S * signal.rate_hz))
    no_contact = long_runs((values < _LEAST_CONTACT_US) & ~artefacts, signal.rate_hz)
    return artefacts, no_contact


def _resolution(signal: Signal) -> float:
    """The size of the device's steps, or something far below a response if they are fine."""
    changes = np.abs(np.diff(signal.values[:: math.ceil(signal.rate_hz / _RATE_HZ)]))
    changes = changes[changes > 0]
    return float(np.quantile(changes, 0.02, method="lower")) if len(changes) else 0.0


def _noise(raw: Signal, smooth: Signal) -> float:
    """The SD of the noise that smoothing leaves, judged from what it takes away."""
    kept = min(2 * _SMOOTHING_HZ / raw.rate_hz, 0.5)
    return robust_sd(raw.values - smooth.values) * math.sqrt(kept / (1 - kept))
