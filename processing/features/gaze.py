"""Gaze features. They join both axes, and are given once, on the first."""

from functools import partial

from processing.features.axes import is_other_axis
from processing.features.definitions import Family, Feature
from processing.features.recipes import group, of_curve, of_marks, per_minute

_feature = partial(Feature, reach_s=1)

_SACCADES = group(
    "saccades",
    {
        _feature("gaze_speed", "Gaze speed", "{unit}/s", "Mean speed of the point of gaze."): (
            of_curve("speed")
        ),
        _feature(
            "saccade_rate",
            "Saccade rate",
            "/min",
            "Movements of 10 to 200 ms that are much faster than the jitter of fixation, a minute.",
        ): per_minute(of_marks("saccades", "amplitude", "count")),
        _feature(
            "saccade_amplitude",
            "Saccade amplitude",
            "{unit}",
            "Mean distance from a saccade's start to its end.",
        ): of_marks("saccades", "amplitude"),
        _feature(
            "saccade_velocity", "Saccade velocity", "{unit}/s", "Mean of the saccades' peak speeds."
        ): of_marks("saccades", "peak_velocity"),
    },
    undefined="The window holds no saccade, or gaze is sampled at under 25 Hz.",
    whole_sensor=True,
)

FAMILY = Family("processing.cleaning.eyes:clean_gaze", (_SACCADES,), is_companion=is_other_axis)
