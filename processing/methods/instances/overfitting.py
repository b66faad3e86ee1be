"""A network's score on its own training windows, beside its score on the test windows."""

from collections.abc import Callable, Sequence

import numpy as np

from processing.evaluation.folds import Fold, Prediction
from processing.evaluation.metrics import METRICS
from processing.evaluation.outcome import Outcome
from processing.evaluation.overview import heading
from processing.evaluation.statistics import mean_scores, scores_by_person
from processing.evaluation.targets import Target
from processing.findings import Axis, Cell, Table
from processing.signals import Ints
from processing.windows import Windows

TITLE = "Training against test"
_MOST_WINDOWS = 2000


def figure_name(target: Target) -> str:
    return f"Training {'accuracy' if target.classes else 'RMSE'}, {target.label.lower()}"


def training_sample(fold: Fold) -> Ints:
    """Positions in `fold.train`, few enough to cost little."""
    return np.sort(np.random.default_rng(fold.seed).permutation(len(fold.train))[:_MOST_WINDOWS])


def training_score(fold: Fold, windows: Windows, places: Ints, answer: Prediction) -> float:
    """As a mean over people, like the test score."""
    people, classes = windows.participant[fold.train[places]], len(fold.target.classes)
    scores = mean_scores(scores_by_person(people, fold.labels[places], answer.values, classes))
    return scores[_metric(fold.target)] or 0.0


def training_against_test(
    outcomes: Sequence[Outcome], score_of: Callable[[Prediction], float]
) -> tuple[Table, dict[str, float]]:
    """The table, and the training scores as a run's figures."""
    rows: list[list[Cell]] = []
    figures = {}
    for outcome in (outcome for outcome in outcomes if outcome.folds):
        metric = _metric(outcome.target)
        training = float(np.mean([score_of(answer) for _, answer in outcome.folds]))
        test = outcome.mean_scores()[metric] or 0.0
        figures[figure_name(outcome.target)] = training
        rows.append([outcome.target.label, METRICS[metric].label, training, test, training - test])
    classes_only = all(outcome.target.classes for outcome in outcomes)
    numbers = (
        Axis(label=label, format="percent" if classes_only else "score")
        for label in ("Training", "Test", "Difference")
    )
    table = Table(
        title=TITLE,
        note="A model that does far better on its training windows has overfitted. Training is "
        f"a mean over folds, on at most {_MOST_WINDOWS:,} windows of each.",
        columns=[heading("Target"), heading("Score"), *numbers],
        rows=rows,
    )
    return table, figures


def _metric(target: Target) -> str:
    return "accuracy" if target.classes else "rmse"
