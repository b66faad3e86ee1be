"""Skin temperature features."""

from processing.features.definitions import Family, Feature
from processing.features.recipes import group, slope_per_minute

_SLOPE = Feature(
    "temperature_slope",
    "Slope",
    "{unit}/min",
    "Least-squares slope of the temperature.",
    shortest_window_s=1,
    reach_s=3,
)

FAMILY = Family(
    "processing.cleaning.temperature:clean",
    (group("temperature_trend", {_SLOPE: slope_per_minute("level")}),),
    sets={"standard": ("mean", "sd", _SLOPE.name), "personal-kld": ("mean", "sd")},
)
