"""Movement features. They join a sensor's axes, and are given once, on the first."""

from functools import partial

from processing.features.axes import is_other_axis
from processing.features.definitions import Family, Feature
from processing.features.recipes import group, of_curve

_feature = partial(Feature, shortest_window_s=0.5, reach_s=3)

_MOVEMENT = group(
    "movement",
    {
        _feature(
            "movement_mean",
            "Mean movement",
            "{unit}",
            "Mean of the size of acceleration above 0.5 Hz, as a root mean square over 0.5 s.",
        ): of_curve("movement"),
        _feature("movement_max", "Peak movement", "{unit}", "Maximum of that size."): (
            of_curve("movement", "max")
        ),
    },
    whole_sensor=True,
)

FAMILY = Family(
    "processing.cleaning.acceleration:clean", (_MOVEMENT,), version=2, is_companion=is_other_axis
)
