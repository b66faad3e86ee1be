"""Pulse waves: heart rate, its variability, and the pulse's size."""

from processing.features.beat_interval import GROUPS, SETS
from processing.features.definitions import Family
from processing.features.hrv import RATE, beat_feature
from processing.features.recipes import group, of_curve
from processing.kinds import Kind
from processing.signals import Signal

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


_AMPLITUDE = group(
    "pulse_size",
    {
        beat_feature(
            f"pulse_amplitude_{statistic}",
            f"{label} of pulse amplitude",
            "{unit}",
            f"{label} of the curve through each normal pulse's rise from foot to peak.",
            shortest_s,
        ): of_curve("pulse_amplitude", statistic)
        for statistic, label, shortest_s in (("mean", "Mean", 0.25), ("sd", "SD", 5))
    },
    undefined=RATE.undefined,
)

FAMILY = Family(
    "processing.cleaning.heart:clean",
    (*GROUPS, _AMPLITUDE),
    version=2,
    sets=SETS,
    is_companion=_moves_with,
)
