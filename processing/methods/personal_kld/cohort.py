"""Folds that share one screening, with every classifier that is compared on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from processing.estimators.discriminants import Gaussians
from processing.estimators.networks import Examples, Network
from processing.evaluation.folds import Prediction
from processing.methods.personal_kld.screening import Screening
from processing.signals import Floats, Ints, Mask

ALL_FEATURES, ONE_FEATURE, LDA, QDA = "All features", "One feature", "LDA", "QDA"


@dataclass(frozen=True, eq=False)
class Details:
    """One fold's, by column of the feature table."""

    selected: Ints
    before: Floats  # (test row, column): each feature's own answer, trained with the outliers
    after: Floats  # and without them


@dataclass(frozen=True, eq=False)
class FoldGroup:
    """A strict fold stands alone. As published, a person's leave-one-out folds are one cohort."""

    screening: Screening
    subsets: Mask  # (fold, screened row): what each fold may train on
    negative_class: int

    @property
    def examples(self) -> list[Examples]:
        """For the networks on the selected features, on all, and on the best one."""
        found, kept = self.screening, ~self.screening.outliers
        return [
            Examples(found.scaled[kept][:, columns], found.negative[kept], self.subsets[:, kept])
            for columns in self._inputs
        ]

    def predict(
        self, fold: int, networks: Sequence[Network], values: Floats, dropped: bool
    ) -> Prediction:
        """`dropped` leaves the test rows unscored, as the paper does with outliers."""
        scaled = self.screening.scaling.transform(values)
        selected, everything, one = (
            network.probability(scaled[:, columns])
            for network, columns in zip(networks, self._inputs, strict=True)
        )
        joint, with_outliers, without = self._gaussians
        odds = {
            ALL_FEATURES: everything - 0.5,
            ONE_FEATURE: one - 0.5,
            LDA: joint.linear(fold, scaled[:, self.screening.selection.chosen]),
            QDA: joint.quadratic(fold, scaled[:, self.screening.selection.chosen]),
        }
        columns = self.screening.columns
        before, after = np.full((2, *values.shape), np.nan)
        before[:, columns] = self._classes(with_outliers.each_alone(fold, scaled))
        after[:, columns] = self._classes(without.each_alone(fold, scaled), dropped)
        return Prediction(
            self._classes(selected - 0.5, dropped),
            by_class(selected, self.negative_class),
            sides={name: self._classes(each, dropped) for name, each in odds.items()},
            details=Details(columns[self.screening.selection.chosen], before, after),
        )

    @property
    def _inputs(self) -> tuple[Ints, Ints, Ints]:
        selected = self.screening.selection.chosen
        return selected, np.arange(self.screening.scaled.shape[1]), selected[:1]

    @cached_property
    def _gaussians(self) -> tuple[Gaussians, Gaussians, Gaussians]:
        found, kept = self.screening, self.subsets & ~self.screening.outliers
        return (
            Gaussians.fit(found.scaled[:, found.selection.chosen], found.negative, kept),
            Gaussians.fit(found.scaled, found.negative, self.subsets),
            Gaussians.fit(found.scaled, found.negative, kept),
        )

    def _classes(self, odds: Floats, dropped: bool = False) -> Floats:
        classes = np.where(odds > 0, self.negative_class, 1 - self.negative_class)
        return np.full(odds.shape, np.nan) if dropped else classes.astype(float)


def by_class(negative: Floats, negative_class: int) -> Floats:
    """Both classes' probabilities, from the negative one's."""
    both = [1 - negative, negative]
    return np.column_stack(both if negative_class else both[::-1])
