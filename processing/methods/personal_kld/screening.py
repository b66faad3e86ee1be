"""What happens to a set of windows before any classifier: scaling, outliers and selection."""

from dataclasses import dataclass

import numpy as np

from processing.estimators.outliers import class_outliers
from processing.estimators.scaler import Scaler, varies
from processing.evaluation.folds import CannotFit
from processing.selection.divergence import DivergenceSelection, select_by_divergence
from processing.signals import Floats, Ints, Mask

FEWEST_WINDOWS = 3


@dataclass(frozen=True, eq=False)
class Screening:
    columns: Ints  # the features that take part
    scaling: Scaler
    scaled: Floats
    negative: Mask
    outliers: Mask
    selection: DivergenceSelection  # among `columns`


def screen(values: Floats, negative: Mask, coverage: float) -> Screening:
    """A feature takes part if it varies, and is known in half of each class's windows."""
    fewest = min(negative.sum(), (~negative).sum())
    if fewest < FEWEST_WINDOWS:
        raise CannotFit(
            f"One class has only {fewest} of the {FEWEST_WINDOWS} training windows that it needs. "
            "Set a shorter window or step."
        )
    known = np.isfinite(values)
    shares = np.minimum(known[negative].mean(axis=0), known[~negative].mean(axis=0))
    columns = np.flatnonzero((shares >= 0.5) & varies(values))
    if not len(columns):
        raise CannotFit("No feature was measured in enough windows of both classes.")
    scaling = Scaler.to_unit_range(values, columns)
    scaled = scaling.transform(values)
    outliers = class_outliers(scaled, negative, coverage)
    selection = select_by_divergence(scaled[~outliers], negative[~outliers].astype(int))
    return Screening(columns, scaling, scaled, negative, outliers, selection)


def negative_class(dimensions: tuple[str, ...]) -> int:
    """The index of the negative class: the second, unless that is high valence."""
    return 0 if dimensions == ("valence",) else 1
