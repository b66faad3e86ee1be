"""What passes between the engine and a method for one fold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from processing.errors import InputError
from processing.evaluation.protocols import Protocol
from processing.evaluation.splits import Splitter
from processing.evaluation.targets import Target
from processing.signals import Floats, Ints
from processing.study import Scale
from processing.windows import Windows

INTERVAL_COVERAGE = 0.9
_INDEPENDENT_AFTER_S = 120.0


class CannotFit(InputError):
    """This fold cannot be fitted, for the reason given. Its people are listed; the rest go on."""


@dataclass(frozen=True, eq=False)
class Fold:
    """`train` and `test` are rows of the prepared windows. Only the training labels are here.

    The dead zone and balancing have been applied: `train` is sorted, but need not be everything
    outside `test`, and may repeat rows. It holds at least two classes, though maybe not all.
    """

    name: str
    target: Target
    scale: Scale | None
    train: Ints
    labels: NDArray[Any]  # for each of `train`: a rating, or an index into `target.classes`
    test: Ints  # empty for a final model
    seed: int
    _splitter: Splitter
    test_labels: NDArray[Any] | None = None  # only under `as-published`, for papers that use them

    @property
    def training_windows(self) -> Windows:
        return self._splitter.windows[self.train]

    @property
    def evidence(self) -> int:
        """Roughly how many independent observations training holds, for setting penalties.

        A trial's windows repeat each other, so it counts once. A long one whose label varies
        counts once for every two minutes.
        """
        windows = self._splitter.windows
        firsts = np.flatnonzero(np.diff(windows.showing_index[self.train], prepend=-1))

        def ranges(values: Floats) -> Floats:
            return np.maximum.reduceat(values, firsts) - np.minimum.reduceat(values, firsts)

        stretches = ranges(windows.start_s[self.train]) // _INDEPENDENT_AFTER_S
        return int(np.where(ranges(self.labels), stretches, 1).clip(min=1).sum())

    @property
    def other_people(self) -> int | None:
        """How many people training holds, under a protocol that tests someone else."""
        if self._splitter.protocol in (Protocol.PERSONAL, Protocol.AS_PUBLISHED):
            return None
        return len(np.unique(self._splitter.windows.participant[self.train]))

    @property
    def class_shares(self) -> Floats:
        counts = np.bincount(self.labels.astype(int), minlength=len(self.target.classes))
        return counts / len(self.labels)

    @property
    def stakes(self) -> Floats:
        """What to multiply each class's probability by before choosing among them.

        How much time a condition or an emotion takes up is the experimenter's choice, not evidence.
        """
        if self.target.dimensions:
            return np.ones(len(self.target.classes))
        # Where nothing was learned, all classes tie up to rounding, and the likeliest is taken.
        return 1 / np.where(self.class_shares, self.class_shares, 1) + 1e-9

    def inner(self, count: int = 5) -> list[tuple[Ints, Ints]]:
        """Splits for tuning, grouped and purged like the outer ones, as positions in `train`.

        Scanty data gives fewer than `count`, or none, and a split may lack a class.
        """
        splitter = self._splitter.given(self.target, self.train, self.labels)
        return [
            (
                np.flatnonzero(np.isin(self.train, s.train)),
                np.flatnonzero(np.isin(self.train, s.test)),
            )
            for s in splitter.inner(self.train, count)
        ]


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry for each row asked about."""

    values: NDArray[Any]  # ratings or class indices. `as-published` may drop a row with NaN
    probabilities: Floats | None = None  # a column for every one of `target.classes`
    interval: Floats | None = None  # columns low and high, meant to hold INTERVAL_COVERAGE
    # Other predictors to score on the same folds, by the name to show. NaN: no answer.
    sides: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    details: Any = None  # anything that the method's report needs from this fold
    # Columns: what to average over viewers in place of `values`, and that curve's margin of error.
    audience: Floats | None = None
