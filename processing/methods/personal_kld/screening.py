"""What happens to a set of windows before any classifier: scaling, outliers and selection."""

from dataclasses import dataclass

import numpy as np

from processing.estimators.outliers import class_outliers
from processing.evaluation.folds import CannotFit
from processing.selection.divergence import DivergenceSelection, select_by_divergence
from processing.signals import Floats, Ints, Mask

FEWEST_WINDOWS = 3


@dataclass(frozen=True, eq=False)
class Scaling:
    """Fills gaps with the median, and maps the range that it has seen to 0-1."""

    columns: Ints
    medians: Floats
    lows: Floats
    spans: Floats

    def apply(self, values: Floats) -> Floats:
        own = values[:, self.columns]
        return (np.where(np.isnan(own), self.medians, own) - self.lows) / self.spans


@dataclass(frozen=True, eq=False)
class Screening:
    scaling: Scaling
    scaled: Floats
    negative: Mask
    outliers: Mask
    selection: DivergenceSelection  # among `scaling.columns`


def screen(values: Floats, negative: Mask, coverage: float) -> Screening:
    """A feature takes part if it varies, and is known in half of each class's windows."""
    fewest = min(negative.sum(), (~negative).sum())
    if fewest < FEWEST_WINDOWS:
        raise CannotFit(
            f"One class has only {fewest} of the {FEWEST_WINDOWS} training windows that it needs. "
            "Set a shorter window or step."
        )
    known = np.isfinite(values)
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    shares = np.minimum(known[negative].mean(axis=0), known[~negative].mean(axis=0))
    columns = np.flatnonzero((shares >= 0.5) & (highs > lows))
    if not len(columns):
        raise CannotFit("No feature was measured in enough windows of both classes.")
    medians = np.nanmedian(values[:, columns], axis=0)
    scaling = Scaling(columns, medians, lows[columns], (highs - lows)[columns])
    scaled = scaling.apply(values)
    outliers = class_outliers(scaled, negative, coverage)
    selection = select_by_divergence(scaled[~outliers], negative[~outliers].astype(int))
    return Screening(scaling, scaled, negative, outliers, selection)


def negative_class(dimensions: tuple[str, ...]) -> int:
    """The index of the negative class: the second, unless that is high valence."""
    return 0 if dimensions == ("valence",) else 1
