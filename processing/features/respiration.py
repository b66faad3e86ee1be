"""Respiration features."""

from functools import partial

from processing.features import statistics
from processing.features.definitions import Family, Feature
from processing.features.recipes import group, of_curve, of_marks

_feature = partial(Feature, reach_s=35)

_BREATHING = group(
    "breathing",
    {
        _feature(
            "breathing_rate",
            "Breathing rate",
            "/min",
            "Mean over time of the rate of the breath under way, measured from peak to peak.",
        ): of_curve("breathing_rate"),
        _feature(
            "breath_depth",
            "Breath depth",
            "{unit}",
            "Mean over time of the trough-to-peak size of the breath under way.",
        ): of_curve("breath_depth"),
        _feature(
            "inhale_share",
            "Share of time breathing in",
            "",
            "Mean of each breath's time from trough to peak, over its length.",
            10,
        ): of_marks("breaths", "inhale_share"),
        _feature(
            "breath_interval_sd", "SD of breath length", "s", "SD of the times between breaths.", 30
        ): of_marks("breaths", "interval_s", "sd"),
        _feature(
            "breath_depth_sd", "SD of breath depth", "{unit}", "SD of the breaths' depths.", 30
        ): of_marks("breaths", "depth", "sd"),
    },
    undefined="The window holds too few whole breaths.",
)

FAMILY = Family(
    "processing.cleaning.respiration:clean",
    (_BREATHING,),
    version=2,
    sets={"weighted-fusion": statistics.SETS["fusion-statistics"]},
)
