"""One target's out-of-fold predictions, put together, beside the truth."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.evaluation.controls.timing import Lookups
from processing.evaluation.folds import Fold, Prediction
from processing.evaluation.labels import Labels
from processing.evaluation.statistics import Scores, mean_scores, scores_by_person
from processing.evaluation.targets import Target
from processing.signals import Floats, Ints
from processing.windows import Windows


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays have an entry for every prepared window, and NaN where it was not scored."""

    windows: Windows
    labels: Labels
    folds: Sequence[tuple[Fold, Prediction]]  # those that the method fitted
    predicted: Mapping[str, Floats]  # "model", each baseline with a meaning, and each side
    probabilities: Floats | None
    interval: Floats | None
    meaningless: Mapping[str, str]  # why each other baseline has no meaning
    skipped: Mapping[str, str]  # why each person who was not scored was not
    partly_skipped: Mapping[str, str]  # why some folds of other people were not
    lookups: Lookups
    audience: Floats | None = None

    @property
    def target(self) -> Target:
        return self.labels.target

    @property
    def truth(self) -> Floats:
        return self.labels.values

    @property
    def rows(self) -> Ints:
        """The windows that were scored."""
        return np.flatnonzero(np.isfinite(self.predicted["model"]))

    @property
    def off_middle(self) -> "Outcome":
        """What a conclusion rests on. Telling an untouched joystick from a moved one is no sign."""
        middle = self.labels.at_middle
        if middle is None or not middle[self.rows].any():
            return self
        if len(np.unique(self.truth[self.rows[~middle[self.rows]]])) < 2:
            return self
        predicted = {name: np.where(middle, np.nan, each) for name, each in self.predicted.items()}
        return replace(self, predicted=predicted, lookups=self.lookups[~middle[self.lookups.rows]])

    def within(self, folds: Collection[Fold]) -> "Outcome":
        """Without the fitted folds that are not among these."""
        predicted = {name: each.astype(float) for name, each in self.predicted.items()}
        for fold in (fold for fold, _ in self.folds if fold not in folds):
            for each in predicted.values():
                each[fold.test] = np.nan
        kept = [(fold, answer) for fold, answer in self.folds if fold in folds]
        return replace(self, folds=kept, predicted=predicted)

    def scores(self, predictor: str = "model") -> dict[str, Scores]:
        """Each participant's scores."""
        return scores_by_person(
            self.windows.participant,
            self.truth,
            self.predicted[predictor],
            len(self.target.classes),
        )

    def mean_scores(self, predictor: str = "model") -> Scores:
        return mean_scores(self.scores(predictor))
