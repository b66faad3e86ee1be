"""Blink features, which pupil size and the EOG both give."""

from functools import partial

from processing.features.definitions import Feature
from processing.features.recipes import group, of_marks, per_minute

_feature = partial(Feature, reach_s=2)

BLINKS = group(
    "blinks",
    {
        _feature("blink_rate", "Blink rate", "/min", "Blinks of 0.05 to 0.5 s, a minute."): (
            per_minute(of_marks("blinks", "duration_s", "count"))
        ),
        _feature(
            "blink_duration",
            "Blink duration",
            "s",
            "Mean time for which the pupil is lost; in the EOG, mean width at half height.",
        ): of_marks("blinks", "duration_s"),
    },
    undefined="The window holds no blink.",
)
