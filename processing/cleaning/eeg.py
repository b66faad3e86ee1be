"""EEG: the strength of each rhythm over time, leaving out blinks and movement."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal.windows import hann

from processing.cleaning.cleaned import Cleaned, curve, flag
from processing.cleaning.eeg_bands import BANDS_HZ
from processing.cleaning.faults import drop_stuck, remove_hum, robust_sd
from processing.cleaning.filters import band_pass, decimate, sample_at
from processing.cleaning.gaps import blank, fill, widen, with_values
from processing.kinds import Kind
from processing.signals import Floats, Signal

_RATE_HZ = 128.0
_BAND_HZ = (0.5, 48.0)
_STUCK_S = 1.0
_SEGMENT_S, _SEGMENTS_PER_S = 1.0, 4.0
_LEAST_ARTEFACT_UV, _ARTEFACT_SDS = 100.0, 6.0
_ARTEFACT_MARGIN_S = 0.2


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    """A right frontal channel's companion is its twin on the left."""
    signal, flags = drop_stuck(signal, _STUCK_S)
    slow = remove_hum(decimate(signal, _RATE_HZ))
    cleaned = band_pass(slow, *_BAND_HZ)
    limit = _ARTEFACT_SDS * robust_sd(cleaned.values)
    if signal.unit == Kind.EEG.unit:
        limit = max(limit, _LEAST_ARTEFACT_UV)
    artefacts = widen(np.abs(cleaned.values) > limit, round(_ARTEFACT_MARGIN_S * cleaned.rate_hz))
    # Filtered again without them, or each blink would ring on in the delta band.
    calm = band_pass(with_values(slow, fill(blank(slow, artefacts).values)), *_BAND_HZ)
    curves = _rhythms(blank(calm, artefacts | np.isnan(cleaned.values)))
    if companions:
        right = curves["alpha"]
        left = np.fmax.reduce(_alpha_of_each(companions, right.times_s))
        ratio = right.values / np.where(left > 0, left, np.nan)
        asymmetry = 2 * np.log(np.where(ratio > 0, ratio, np.nan))
        curves["asymmetry"] = curve("Frontal alpha asymmetry", "", right, asymmetry)
    return Cleaned(cleaned, curves, flags=flags + flag(cleaned, artefacts, "Blink or movement"))


def _alpha_of_each(pieces: Sequence[Signal], times_s: Floats) -> list[Floats]:
    return [sample_at(clean(piece, ()).curves["alpha"], times_s) for piece in pieces]


def _rhythms(signal: Signal) -> dict[str, Signal]:
    """Each band's root mean square in overlapping segments. A segment with a gap has none."""
    length = min(max(round(_SEGMENT_S * signal.rate_hz), 2), len(signal.values))
    middles = np.arange(0, signal.duration_s, 1 / _SEGMENTS_PER_S) * signal.rate_hz
    firsts = np.round(middles - length / 2).clip(0, len(signal.values) - length).astype(int)
    segments = sliding_window_view(signal.values.astype(np.float32), length)[firsts]
    power = np.abs(np.fft.rfft(segments * _taper(length))) ** 2
    bins, width_hz = np.arange(power.shape[1]), signal.rate_hz / length
    rhythms = {}
    for band, (low_hz, high_hz) in BANDS_HZ.items():
        # Each bin counts by the share of it that lies in the band.
        edges = np.clip([bins - 0.5, bins + 0.5], low_hz / width_hz, high_hz / width_hz)
        share = edges[1] - edges[0] if high_hz <= signal.rate_hz / 2 else bins * np.nan
        strength = with_values(signal, np.sqrt(power @ share), _SEGMENTS_PER_S)
        rhythms[band] = curve(f"{band.capitalize()} rhythm", signal.unit, strength)
    return rhythms


def _taper(length: int) -> Floats:
    """Hann, scaled so that the squared one-sided spectrum adds up to the mean square."""
    taper = hann(length, sym=False)
    return (taper * np.sqrt(2 / (length * np.sum(taper**2)))).astype(np.float32)
