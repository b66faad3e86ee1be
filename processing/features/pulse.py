"""Pulse waves: heart rate, its variability, and the pulse's size."""

from processing.cleaning.cleaned import Cleaned
from processing.features.beat_interval import GROUPS, SETS
from processing.features.definitions import Family, Group, Values
from processing.features.hrv import RATE, beat_feature
from processing.features.windowed import Windowed
from processing.kinds import Kind
from processing.signals import Floats, Signal

_SAME_START_S = 1.0
_OTHER_SITES = ("chest", "head", "hip", "waist", "ankle")


def _moves_with(pulse: Signal, other: Signal) -> bool:
    """An accelerometer in the same device: it starts with the pulse, and names no other site."""
    return (
        other.kind is Kind.ACCELERATION
        and other.unit == Kind.ACCELERATION.unit
        and abs(other.start_s - pulse.start_s) <= _SAME_START_S
        and all(site in pulse.name.lower() for site in _OTHER_SITES if site in other.name.lower())
    )


def _amplitude(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    sizes = Windowed.of_signal(cleaned.curves["pulse_amplitude"], start_s, end_s)
    return {"pulse_amplitude_mean": sizes.mean, "pulse_amplitude_sd": sizes.sd}


_RISE = "of the curve through each normal pulse's rise from foot to peak."
_AMPLITUDE = Group(
    "pulse_size",
    (
        beat_feature("pulse_amplitude_mean", "Pulse amplitude", "{unit}", f"Mean {_RISE}", 0.25),
        beat_feature("pulse_amplitude_sd", "SD of pulse amplitude", "{unit}", f"SD {_RISE}", 5),
    ),
    _amplitude,
    RATE.undefined,
)

FAMILY = Family(
    "processing.cleaning.heart:clean", (*GROUPS, _AMPLITUDE), sets=SETS, is_companion=_moves_with
)
