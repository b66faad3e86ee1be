"""Pupil size features."""

from functools import partial

from processing.features.blinks import BLINKS
from processing.features.definitions import Family, Feature
from processing.features.recipes import group, of_curve, slope_per_minute

_feature = partial(Feature, reach_s=2)

_SIZE = group(
    "pupil_size",
    {
        _feature("pupil_mean", "Mean size", "{unit}", "Mean size, with blinks repaired."): (
            of_curve("level")
        ),
        _feature("pupil_sd", "SD of size", "{unit}", "SD of the size."): of_curve("level", "sd"),
        _feature("pupil_max", "Largest size", "{unit}", "Maximum of the size."): (
            of_curve("level", "max")
        ),
        _feature("pupil_slope", "Dilation", "{unit}/min", "Least-squares slope of the size."): (
            slope_per_minute("level")
        ),
    },
)

FAMILY = Family("processing.cleaning.eyes:clean_pupil", (_SIZE, BLINKS))
