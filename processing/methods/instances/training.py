"""What CorrNet and its deep rivals share in training."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.protocols import Protocol
from processing.evaluation.settings import RunSettings
from processing.evaluation.splits import Split, Splitter
from processing.findings import Axis, Chart, ChartSeries, Colour
from processing.signals import Floats, Ints
from processing.windows import Windows

FEWEST_INSTANCES = 20
_VALIDATION_SHARE = 4  # one validation window for so many training windows
_MOST_CURVES = 10
_LINES: Mapping[str, Colour] = {"Training": "muted", "Validation": "model"}


@dataclass(frozen=True, eq=False)
class Coding:
    """Between labels and a model's outputs: a column for each class, or a standardised rating."""

    classes: int  # none for a rating
    seen: Floats  # the classes in training, or the lowest and highest rating
    mean: float
    spread: float

    @classmethod
    def of(cls, fold: Fold) -> "Coding":
        labels, classes = fold.labels, len(fold.target.classes)
        seen = np.unique(labels) if classes else np.array([labels.min(), labels.max()])
        return cls(classes, seen, float(labels.mean()), float(labels.std()) or 1.0)

    def encode(self, labels: Floats) -> Floats:
        if self.classes:
            return np.eye(self.classes, dtype=np.float32)[labels.astype(int)]
        return ((labels[:, None] - self.mean) / self.spread).astype(np.float32)

    def decode(self, outputs: Floats) -> Prediction:
        """Class outputs are shares that least squares may have pushed below zero."""
        if not self.classes:
            return Prediction((outputs[:, 0] * self.spread + self.mean).clip(*self.seen))
        shares = outputs.astype(float).clip(min=1e-9) * np.isin(np.arange(self.classes), self.seen)
        return Prediction(shares.argmax(axis=1), shares / shares.sum(axis=1, keepdims=True))


def too_few(fold: Fold) -> CannotFit | None:
    if (count := len(np.unique(fold.train))) >= FEWEST_INSTANCES:
        return None
    return CannotFit(
        f"Only {count} instances are left to train on, and {FEWEST_INSTANCES} are needed. "
        "Choose a shorter window, or more stimuli or participants."
    )


def splits_across_people(windows: Windows, rows: Ints, settings: RunSettings) -> list[Split]:
    groups = settings.default_groups() if settings.groups is None else settings.groups
    return Splitter(windows, Protocol.UNSEEN_PEOPLE, settings.seed, groups).split(rows)


def sample_sides(sides: tuple[Ints, Ints], most: int, seed: int) -> tuple[Ints, Ints]:
    """A seeded sample of the training rows, and a smaller one of the validation rows."""
    training, validation = sides
    random = np.random.default_rng(seed)
    return (
        random.permutation(training)[:most],
        random.permutation(validation)[: most // _VALIDATION_SHARE],
    )


def loss_chart(title: str, loss: str, curves: list[Floats]) -> Chart:
    """Each of `curves` has a row an epoch: the training loss, then the validation loss."""
    shown = curves[:_MOST_CURVES]
    epochs = [epoch for curve in shown for epoch in (*range(1, len(curve) + 1), None)]
    return Chart(
        title=title,
        note=f"One pair of lines for each network: {len(shown)} of {len(curves)} trained. "
        "Each keeps the weights of its lowest validation loss.",
        individual=True,  # a network may be trained, or validated, on one person
        x=Axis(label="Epoch", format="integer"),
        y=Axis(label=loss),
        series=[
            ChartSeries(
                name=name,
                mark="line",
                x=list(epochs),
                y=[value for curve in shown for value in (*curve[:, column].tolist(), None)],
                colour=colour,
            )
            for column, (name, colour) in enumerate(_LINES.items())
        ],
    )
