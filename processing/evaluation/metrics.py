"""Scores of one set of predictions. Classes are indices; NaN means that a score has no meaning."""

from dataclasses import dataclass

import numpy as np

from processing.findings import Format
from processing.signals import Floats, Ints


@dataclass(frozen=True)
class Metric:
    label: str
    format: Format
    low: float
    high: float
    higher_is_better: bool = True

    def text(self, value: float) -> str:
        return f"{value:.1%}" if self.format == "percent" else f"{value:.3f}"


METRICS = {
    "accuracy": Metric("Accuracy", "percent", 0, 1),
    "balanced_accuracy": Metric("Balanced accuracy", "percent", 0, 1),
    "weighted_f1": Metric("Weighted F1", "percent", 0, 1),
    "rmse": Metric("RMSE", "number", 0, np.inf, higher_is_better=False),
    "ccc": Metric("CCC", "number", -1, 1),
    "r": Metric("Correlation", "number", -1, 1),
}


def score(truth: Floats | Ints, predicted: Floats | Ints, classes: int) -> dict[str, float]:
    """With no classes, the scores of a regression."""
    if classes:
        return _class_scores(confusion(truth, predicted, classes))
    return _rating_scores(np.asarray(truth, float), np.asarray(predicted, float))


def confusion(truth: Floats | Ints, predicted: Floats | Ints, classes: int) -> Ints:
    """Counts, with the true class down the side and the predicted one across."""
    cells = truth.astype(int) * classes + predicted.astype(int)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def recalls(counts: Ints) -> Floats:
    """Each class's share recognised. With two classes: specificity, then sensitivity."""
    totals = counts.sum(axis=1)
    return np.diag(counts) / np.where(totals, totals, np.nan)


def precisions(counts: Ints) -> Floats:
    """With two classes: the negative, then the positive predictive value."""
    return recalls(counts.T)


def _class_scores(counts: Ints) -> dict[str, float]:
    right, true, said = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    f1 = 2 * right / np.maximum(true + said, 1)
    return {
        "accuracy": float(right.sum() / true.sum()),
        "balanced_accuracy": float(np.nanmean(recalls(counts))),
        "weighted_f1": float((f1 * true).sum() / true.sum()),
    }


def _rating_scores(truth: Floats, predicted: Floats) -> dict[str, float]:
    rmse = float(np.sqrt(np.mean((truth - predicted) ** 2)))
    if _is_flat(truth):
        return {"rmse": rmse, "ccc": np.nan, "r": np.nan}
    if _is_flat(predicted):
        return {"rmse": rmse, "ccc": 0.0, "r": 0.0}
    covariance = np.mean((truth - truth.mean()) * (predicted - predicted.mean()))
    spread = truth.var() + predicted.var() + (truth.mean() - predicted.mean()) ** 2
    r = np.clip(covariance / (truth.std() * predicted.std()), -1, 1)
    return {"rmse": rmse, "ccc": float(2 * covariance / spread), "r": float(r)}


def _is_flat(values: Floats) -> bool:
    return bool(np.ptp(values) <= 1e-12 * np.abs(values).max())
