"""Muscle activity features."""

from functools import partial

from processing.features.definitions import Family, Feature
from processing.features.recipes import group, of_curve

_feature = partial(Feature, unit="{unit}", shortest_window_s=0.2, reach_s=1)

_ENVELOPE = group(
    "envelope",
    {
        _feature(
            "envelope_mean",
            "Mean activity",
            definition="Mean of the envelope, which is the root mean square over 0.1 s.",
        ): of_curve("envelope"),
        _feature("envelope_max", "Peak activity", definition="Maximum of the envelope."): of_curve(
            "envelope", "max"
        ),
        _feature("envelope_sd", "SD of activity", definition="SD of the envelope."): of_curve(
            "envelope", "sd"
        ),
    },
)

FAMILY = Family("processing.cleaning.emg:clean", (_ENVELOPE,))
