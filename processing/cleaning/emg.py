"""Muscle activity: the band that muscles produce, and its envelope."""

from collections.abc import Sequence

import numpy as np

from processing.cleaning.cleaned import Cleaned, Flag, curve, flag
from processing.cleaning.faults import drop_stuck, remove_hum
from processing.cleaning.filters import decimate, envelope, high_pass
from processing.kinds import Kind
from processing.signals import Signal

_RATE_HZ = 1000.0
_SLOWEST_RAW_HZ = 100.0
_LOWEST_HZ = 20.0
_ENVELOPE_S = 0.1
_STUCK_S = 2.0
_HIGHEST_RESTING_UV = 100.0
_HIGHEST_UV = 5000.0


def clean(signal: Signal, companions: Sequence[Signal]) -> Cleaned:
    flags: tuple[Flag, ...] = ()
    if _is_rectified(signal):
        cleaned = decimate(signal, _SLOWEST_RAW_HZ)
    else:
        signal, flags = drop_stuck(signal, _STUCK_S)
        cleaned = remove_hum(high_pass(decimate(signal, _RATE_HZ), _LOWEST_HZ))
    strength = curve("Muscle activity", signal.unit, envelope(cleaned, _ENVELOPE_S))
    if signal.unit == Kind.EMG.unit:
        flags += flag(strength, strength.values > _HIGHEST_UV, "Too large for a muscle")
    return Cleaned(cleaned, {"envelope": strength}, flags=flags)


def _is_rectified(signal: Signal) -> bool:
    """Some sensors give the envelope themselves, and a high-pass would leave only its noise.

    It stays above zero, and rests far below the offsets of amplifiers that pass raw voltage.
    """
    if signal.rate_hz < _SLOWEST_RAW_HZ:
        return True
    if signal.unit != Kind.EMG.unit:
        return False
    probe = signal.values[:: round(signal.rate_hz) // 10 + 1]
    probe = probe[~np.isnan(probe)]
    return len(probe) > 0 and 0 <= float(np.percentile(probe, 1)) < _HIGHEST_RESTING_UV
