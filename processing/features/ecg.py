"""ECG: heart rate, its variability, and the heights of the P, R and T waves."""

from processing.features.beat_interval import GROUPS, SETS
from processing.features.definitions import Family
from processing.features.hrv import beat_feature
from processing.features.recipes import group, of_marks

_AMPLITUDES = group(
    "wave_amplitudes",
    {
        beat_feature(
            f"{wave}_amplitude_{statistic}",
            f"{label} of {wave.upper()} amplitude",
            "{unit}",
            f"{label} over normal beats of the {wave.upper()} wave's signed height from the PR "
            "segment.",
            shortest_s,
        ): of_marks("beats", f"{wave}_amplitude", statistic)
        for wave in "prt"
        for statistic, label, shortest_s in (("mean", "Mean", 2), ("sd", "SD", 5))
    },
    undefined="The window holds too few normal beats in which the wave shows.",
)

FAMILY = Family(
    "processing.cleaning.heart:clean",
    (*GROUPS, _AMPLITUDES),
    version=2,
    sets=SETS | {"weighted-fusion": (_AMPLITUDES.name, *SETS["weighted-fusion"])},
)
