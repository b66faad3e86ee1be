"""Gaze features. They join both axes, and are given once, on the first."""

from functools import partial

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.features.axes import is_other_axis
from processing.features.definitions import Family, Feature
from processing.features.recipes import Recipe, group, of_curve, of_marks, per_minute
from processing.signals import Floats

_feature = partial(Feature, reach_s=1)


def _in_the_plane(recipe: Recipe) -> Recipe:
    """One axis shows when the eyes move, but not how far. Cleaning then has its doubt."""

    def checked(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Floats:
        return np.full(len(start_s), np.nan) if cleaned.doubt else recipe(cleaned, start_s, end_s)

    return checked


_SACCADES = group(
    "saccades",
    {
        _feature("gaze_speed", "Gaze speed", "{unit}/s", "Mean speed of the point of gaze."): (
            _in_the_plane(of_curve("speed"))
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
        ): _in_the_plane(of_marks("saccades", "amplitude")),
        _feature(
            "saccade_velocity", "Saccade velocity", "{unit}/s", "Mean of the saccades' peak speeds."
        ): _in_the_plane(of_marks("saccades", "peak_velocity")),
    },
    undefined="The window holds no saccade, or gaze has one axis or is sampled at under 25 Hz.",
    whole_sensor=True,
)

FAMILY = Family(
    "processing.cleaning.eyes:clean_gaze", (_SACCADES,), version=2, is_companion=is_other_axis
)
