"""ECG: heart rate, its variability, and the heights of the P, R and T waves."""

from processing.cleaning.cleaned import Cleaned
from processing.features.beat_interval import GROUPS, SETS
from processing.features.definitions import Family, Group, Values
from processing.features.hrv import beat_feature
from processing.features.windowed import Windowed
from processing.signals import Floats

_WAVES = "prt"
_STATISTICS = {"mean": ("Mean", 2), "sd": ("SD", 5)}


def _amplitudes(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    beats = cleaned.marks["beats"]
    found = {}
    for wave in _WAVES:
        heights = Windowed.of_marks(
            beats.times_s, beats.values[f"{wave}_amplitude"], start_s, end_s
        )
        found |= {f"{wave}_amplitude_{name}": getattr(heights, name) for name in _STATISTICS}
    return found


_AMPLITUDES = Group(
    "wave_amplitudes",
    tuple(
        beat_feature(
            f"{wave}_amplitude_{name}",
            f"{label} of {wave.upper()} amplitude",
            "{unit}",
            f"{label} over normal beats of the {wave.upper()} wave's signed height from the PR "
            "segment.",
            shortest_s,
        )
        for wave in _WAVES
        for name, (label, shortest_s) in _STATISTICS.items()
    ),
    _amplitudes,
    "The window holds too few normal beats in which the wave shows.",
)

FAMILY = Family(
    "processing.cleaning.heart:clean",
    (*GROUPS, _AMPLITUDES),
    sets=SETS | {"weighted-fusion": (_AMPLITUDES.name, *SETS["weighted-fusion"])},
)
