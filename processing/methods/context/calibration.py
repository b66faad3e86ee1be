"""From a blend's scores to ratings with intervals, or to classes with probabilities.

Both are fitted to scores of training rows that the regressions had not seen.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri, softmax, stdtrit

from processing.estimators.ridge_stack import Stack
from processing.evaluation.folds import INTERVAL_COVERAGE, Fold, Prediction
from processing.signals import Floats

_TRIAL_WEIGHT = 100.0  # against the penalty. Its windows share it, as they repeat each other
_FREEDOM_A_PERSON = 6  # their trials share their own habits of rating
_FEW_PEOPLE = 2


def tempered(stack: Stack, fold: Fold) -> Stack:
    """One or two people show little of how widely the next one rates, and an overshoot costs most.

    So their blend is scaled by how well it followed the held-out ratings.
    """
    scores, truth = stack.held_out_scores[:, 0], fold.labels[stack.held_out]
    if (fold.other_people or np.inf) > _FEW_PEOPLE or not np.ptp(scores) * np.ptp(truth):
        return stack
    kept, mean = max(np.corrcoef(scores, truth)[0, 1], 0), fold.labels.mean()
    return replace(
        stack,
        weights=[kept * own for own in stack.weights],
        intercept=mean + kept * (stack.intercept - mean),
        held_out_scores=kept * stack.held_out_scores,
    )


@dataclass(frozen=True, eq=False)
class Intervals:
    """Cross-conformal intervals, wider where the prediction is far from the mean."""

    mean: float
    spread: Floats  # the usual error: a constant, and slopes above and below the mean
    quantiles: Floats  # of the error over that usual error; NaN where they cannot be known
    limits: Floats

    @classmethod
    def fit(cls, stack: Stack, fold: Fold) -> Self:
        scores = stack.held_out_scores[:, 0]
        errors = fold.labels[stack.held_out] - stack.held_out_means[:, 0] - scores
        terms = _spread_terms(scores)
        spread = nnls(terms, np.abs(errors))[0]
        spread[0] = max(spread[0], 0.1 * np.abs(errors).mean(), np.finfo(float).eps)
        tail = (1 - INTERVAL_COVERAGE) / 2
        quantiles = np.quantile(errors / (terms @ spread), [tail, 1 - tail], method="weibull")
        # A trial's errors repeat each other, and few trials show the spread poorly: Student's t.
        freedom, people = max(stack.trials - 1, 2), fold.other_people
        if people is not None:
            freedom = min(freedom, _FREEDOM_A_PERSON * (people - 1))
        # One person shows nothing of how far the next one differs.
        quantiles *= stdtrit(freedom, tail) / ndtri(tail) if freedom else np.nan
        limits = (fold.scale.low, fold.scale.high) if fold.scale else (-np.inf, np.inf)
        around_zero = np.array([np.minimum(quantiles[0], 0), np.maximum(quantiles[1], 0)])
        return cls(float(fold.labels.mean()), spread, around_zero, np.array(limits, float))

    def answer(self, scores: Floats) -> Prediction:
        values = scores[:, 0].clip(*self.limits)
        usual = _spread_terms(values - self.mean) @ self.spread
        interval = (values[:, None] + np.outer(usual, self.quantiles)).clip(*self.limits)
        return Prediction(values, interval=None if np.isnan(self.quantiles).any() else interval)


def _spread_terms(scores: Floats) -> Floats:
    return np.column_stack([np.ones(len(scores)), scores.clip(min=0), (-scores).clip(min=0)])


@dataclass(frozen=True, eq=False)
class Probabilities:
    """A multinomial logistic map. A class that training never showed has no probability."""

    slopes: Floats  # scores by classes
    intercepts: Floats
    stakes: Floats

    @classmethod
    def fit(cls, stack: Stack, fold: Fold) -> Self:
        from sklearn.linear_model import LogisticRegression  # slow to load, and ratings need none

        count, shares = len(fold.target.classes), fold.class_shares
        seen = np.flatnonzero(shares)
        slopes, intercepts = np.zeros((count, count)), np.full(count, -np.inf)
        intercepts[seen] = np.log(shares[seen])
        labels = fold.labels[stack.held_out]
        if stack.held_out_scores.any() and len(np.unique(labels)) == len(seen):
            weights = np.full(len(labels), _TRIAL_WEIGHT * stack.trials / len(labels))
            logistic = LogisticRegression(solver="newton-cholesky")
            logistic.fit(stack.held_out_scores, labels, weights)
            fitted = seen[-len(logistic.coef_) :]  # of two classes, only the second has a row
            intercepts[seen] = 0
            slopes[:, fitted] = logistic.coef_.T
            intercepts[fitted] = logistic.intercept_ - logistic.coef_ @ shares
        return cls(slopes, intercepts, fold.stakes)

    def answer(self, scores: Floats) -> Prediction:
        probabilities = softmax(scores @ self.slopes + self.intercepts, axis=1)
        return Prediction((probabilities * self.stakes).argmax(axis=1), probabilities)
