"""The usual ways to turn a cleaned signal's curves and marks into a value for each window."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.features.definitions import Feature, Group, Values
from processing.features.windowed import Windowed
from processing.missing_values import ratio
from processing.signals import Floats

Recipe = Callable[[Cleaned, Floats, Floats], Floats]


def group(name: str, recipes: Mapping[Feature, Recipe], **options: Any) -> Group:
    def compute(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
        return {feature.name: make(cleaned, start_s, end_s) for feature, make in recipes.items()}

    return Group(name, tuple(recipes), compute, **options)


def of_curve(name: str, statistic: str = "mean") -> Recipe:
    """`statistic` is a property of `Windowed`. A curve that the signal lacks gives NaN."""

    def recipe(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Floats:
        if name not in cleaned.curves:
            return np.full(len(start_s), np.nan)
        return getattr(Windowed.of_signal(cleaned.curves[name], start_s, end_s), statistic)

    return recipe


def slope_per_minute(name: str) -> Recipe:
    def recipe(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Floats:
        curve = cleaned.curves[name]
        return Windowed.of_signal(curve, start_s, end_s).slope * curve.rate_hz * 60

    return recipe


def of_marks(name: str, value: str, statistic: str = "mean") -> Recipe:
    """Marks that the signal lacks, which is not the same as finding none, give NaN."""

    def recipe(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Floats:
        if name not in cleaned.marks:
            return np.full(len(start_s), np.nan)
        marks = cleaned.marks[name]
        windows = Windowed.of_marks(marks.times_s, marks.values[value], start_s, end_s)
        return getattr(windows, statistic)

    return recipe


def per_minute(total: Recipe) -> Recipe:
    """A count or sum, for each minute of the window that is not flagged."""

    def recipe(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Floats:
        samples = Windowed.of_signal(cleaned.trusted, start_s, end_s).count
        return ratio(total(cleaned, start_s, end_s), samples / cleaned.signal.rate_hz / 60)

    return recipe
