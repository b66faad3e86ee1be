"""Where a label varies, from which a run's automatic settings are settled."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from processing.evaluation.labels import Labels
from processing.schedule import codes
from processing.signals import Floats, Ints, Mask
from processing.windows import Windows

_NEARLY_ALL = 0.8  # of the label's variance
_ALL = 0.95
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class LabelSpread:
    """Sums for each labelled trial, so that each fold can cheaply ask about its own."""

    showing: Ints
    person: Ints
    clip: Ints
    counts: Ints
    sums: Floats  # a row for the rating, or one for each class
    squares: Floats

    @classmethod
    def of(cls, windows: Windows, labels: Labels) -> Self:
        rows, classes = np.flatnonzero(np.isfinite(labels.values)), len(labels.target.classes)
        showing, firsts, trial, counts = np.unique_all(windows.showing_index[rows])
        values, trials = labels.values[rows], windows[rows[firsts]]
        columns = np.eye(classes)[values.astype(int)].T if classes else values[None]
        sums = np.array([np.bincount(trial, column) for column in columns], float)
        squares = np.bincount(trial, (columns**2).sum(axis=0)).astype(float)
        return cls(
            showing, codes(trials.participant), codes(trials.stimulus), counts, sums, squares
        )

    def __getitem__(self, trials: Mask) -> Self:
        return type(self)(*(each[..., trials] for each in vars(self).values()))

    @property
    def between_people(self) -> bool:
        """Scaling by the person would erase it."""
        return self._share(self.person) >= _NEARLY_ALL

    @property
    def fixed_by_trial(self) -> bool:
        """Scaling by the trial would erase it, for all that these trials show."""
        return not self._share(self.showing) < _ALL

    @property
    def fixed_by_clip(self) -> bool:
        """Telling a model the clip would tell it the answer, for all that these trials show."""
        return not self._share(self.clip) < _ALL

    def _share(self, groups: Ints) -> float:
        """Of the variance; NaN where there is none."""
        of_mean, whole = self._squared_means(0 * groups), self.squares.sum()
        if whole - of_mean <= _ROUNDING * whole:
            return np.nan
        return float((self._squared_means(groups) - of_mean) / (whole - of_mean))

    def _squared_means(self, groups: Ints) -> float:
        counts = np.bincount(groups, self.counts).clip(min=1)
        return float(sum((np.bincount(groups, row) ** 2 / counts).sum() for row in self.sums))
