"""Training a network in epochs, until its validation loss stops falling."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from processing.errors import InputError
from processing.signals import Floats, Ints
from processing.workspace import Progress

Pairs = tuple[Floats, Floats]  # inputs, and the outputs wanted for them


class Learner(Protocol):
    """An untrained network with its optimiser. It is given whole batches only."""

    def step(self, inputs: Floats, wanted: Floats) -> float:
        """Learns from a batch, and gives its mean loss."""

    def losses(self, inputs: Floats, wanted: Floats) -> Floats:
        """One for each input."""

    def weights(self) -> list[Floats]:
        """A copy."""


@dataclass(frozen=True)
class Schedule:
    max_epochs: int
    batch_size: int
    seed: int
    patience: int = 5

    def batches(self, rows: Ints) -> Ints:
        """The last is filled from the first rows: XLA would compile another shape anew."""
        return np.resize(rows, (math.ceil(len(rows) / self.batch_size), self.batch_size))


@dataclass(frozen=True, eq=False)
class Trained:
    weights: list[Floats]  # of the epoch with the lowest validation loss
    losses: Floats  # one row an epoch: training, validation


def train(
    learner: Learner,
    training: Pairs,
    validation: Pairs,
    schedule: Schedule,
    progress: Progress,
    name: str,
) -> Trained:
    random = np.random.default_rng(schedule.seed)
    (inputs, wanted), (unseen, expected) = training, validation
    checked = schedule.batches(np.arange(len(unseen)))
    losses: list[tuple[float, float]] = []
    best_loss, best_epoch, best_weights = math.inf, 0, learner.weights()
    for epoch in range(schedule.max_epochs):
        progress.advance(epoch / schedule.max_epochs, f"Training: {name}")
        batches = schedule.batches(random.permutation(len(inputs)))
        loss = float(np.mean([learner.step(inputs[rows], wanted[rows]) for rows in batches]))
        each = np.concatenate([learner.losses(unseen[rows], expected[rows]) for rows in checked])
        validation_loss = float(each[: len(unseen)].mean())
        if not math.isfinite(loss + validation_loss):
            raise InputError(
                f"{name} diverged in epoch {epoch + 1}. Look for extreme values in the signals "
                "or ratings, or choose another seed."
            )
        losses.append((loss, validation_loss))
        progress.point(f"{name}, training loss", loss)
        progress.point(f"{name}, validation loss", validation_loss)
        if validation_loss < best_loss:
            best_loss, best_epoch, best_weights = validation_loss, epoch, learner.weights()
        elif epoch - best_epoch >= schedule.patience:
            break
    return Trained(best_weights, np.array(losses))
