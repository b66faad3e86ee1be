"""Muscle activity: the band that muscles produce, and its envelope."""

from collections.abc import Sequence

import numpy as np

from processing.cleaning.cleaned import Cleaned, Flag, curve, flag
from processing.cleaning.faults import drop_stuck, probe_spectrum, remove_hum
from processing.cleaning.filters import band_pass, decimate, envelope
from processing.cleaning.gaps import blank, within
from processing.kinds import Kind
from processing.signals import Floats, Signal

_RATE_HZ = 1000.0
_SLOWEST_RAW_HZ = 100.0
_LOWEST_HZ = 20.0
_ENVELOPE_S = 0.1
_STUCK_S = 2.0
_HIGHEST_RESTING_UV = 100.0
_QUIETEST_RAW_UV = 1.0
_HIGHEST_UV = 5000.0


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    flags: tuple[Flag, ...] = ()
    if is_rectified(signal):
        cleaned = decimate(signal, _SLOWEST_RAW_HZ)
    else:
        signal, flags = drop_stuck(signal, _STUCK_S)
        fast = band_pass(decimate(signal, _RATE_HZ), _LOWEST_HZ, None, dtype=np.float32)
        cleaned = remove_hum(fast)
    strength = curve("Muscle activity", signal.unit, envelope(cleaned, _ENVELOPE_S))
    too_large = (strength.values > _HIGHEST_UV) & (signal.unit == Kind.EMG.unit)
    excess = flag(strength, too_large, "Too large for a muscle")
    cleaned = blank(cleaned, within(cleaned, (span[:2] for span in excess)))
    return Cleaned(cleaned, {"envelope": blank(strength, too_large)}, flags=flags + excess)


def is_rectified(signal: Signal) -> bool:
    """Some sensors give the envelope themselves, and a high-pass would leave only its noise.

    It rests a little above zero. So can raw voltage with an offset, but that is mostly fast.
    """
    if signal.rate_hz < _SLOWEST_RAW_HZ:
        return True
    if not rests_above_zero(signal):
        return False
    low, middle = np.percentile(_probe(signal), [5, 50])
    hz, density = probe_spectrum(signal, "median")
    fast, slow = density[hz >= _LOWEST_HZ].sum(), density[(hz > 1.5) & (hz < _LOWEST_HZ)].sum()
    piled_on_zero = low < middle / 5  # rectified, but not smoothed
    return bool(piled_on_zero or fast < max(slow, _QUIETEST_RAW_UV**2))


def rests_above_zero(signal: Signal) -> bool:
    if signal.unit != Kind.EMG.unit or not len(probe := _probe(signal)):
        return False
    return bool(0 <= np.percentile(probe, 1) < _HIGHEST_RESTING_UV)


def _probe(signal: Signal) -> Floats:
    probe = signal.values[:: round(signal.rate_hz) // 10 + 1]
    return probe[~np.isnan(probe)]
