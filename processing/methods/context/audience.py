"""A second reading of the same features, made to be averaged over an audience.

One body says so little that a person's prediction keeps close to the mean. Averaging many bodies
removes their noise but not that caution, so the audience gets a gain of its own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from processing.estimators.ridge_stack import Blocks, fit_evenly
from processing.evaluation.folds import INTERVAL_COVERAGE, Fold
from processing.schedule import codes
from processing.signals import Floats

_PEOPLE_GROUPS, _CLIP_GROUPS = 5, 8


@dataclass(frozen=True, eq=False)
class AudienceModel:
    weights: dict[str, Floats]  # by `Member.key`
    intercept: float
    margin: float  # half the band's width, before the chance of who watched

    @classmethod
    def fit(cls, blocks: Blocks, keys: Sequence[str], fold: Fold) -> Self | None:
        """The gain comes from training people held out, and the margin from training clips."""
        windows, labels = fold.training_windows, fold.labels
        person, clip = codes(windows.participant), codes(windows.stimulus)
        moment = codes(clip, windows.clip_time_s)
        viewers = np.bincount(moment)
        if not person.any() or not clip.any() or viewers.max() < 2:
            return None

        def mean(values: Floats) -> Floats:
            """At each moment of each clip, once for each of its viewers."""
            return (np.bincount(moment, values) / viewers)[moment]

        dealings = [person % _PEOPLE_GROUPS, clip % _CLIP_GROUPS]
        weights, offset, (by_people, by_clips) = fit_evenly(blocks, fold.train, labels, dealings)
        felt, shown = mean(labels), mean(by_people) - by_people.mean()
        gain = max(shown @ felt / (shown @ shown), 0) if shown.any() else 0

        sums, counts = np.bincount(dealings[1], labels), np.bincount(dealings[1])
        level = ((sums.sum() - sums) / (counts.sum() - counts))[dealings[1]]
        errors = felt - level - gain * mean(by_clips)
        # A clip's errors repeat each other, so it is the clips that show their spread.
        margin = stdtrit(clip.max(), (1 + INTERVAL_COVERAGE) / 2) * np.sqrt(np.mean(errors**2))
        scaled = {key: gain * own for key, own in zip(keys, weights, strict=True)}
        return cls(scaled, float(labels.mean() - gain * offset), float(margin))

    def answer(self, features: Iterable[tuple[str, Floats]], rows: int) -> Floats:
        parts = (own @ self.weights[key] for key, own in features)
        return np.c_[sum(parts, np.full(rows, self.intercept)), np.full(rows, self.margin)]
