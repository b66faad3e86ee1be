"""How much of a group's curve a video's brightness, motion and loudness explain, out of sample."""

from dataclasses import dataclass

import numpy as np

from processing.cleaning.light_reflex import followed
from processing.screening.curves import Grid, thinned
from processing.signals import Floats
from processing.stimulus_content import StimulusContent

SHORTEST_S = 20.0
FOLDS = 5
_POINTS = 600
_MEMORIES_S = (0.3, 1.0, 3.0, 8.0)  # mixed, they make a response of any usual delay and length
_GAP_S = 3.0  # either side of a tested stretch, since neighbouring times are near copies
_RIDGE = 0.01
_SHIFTS = 99


@dataclass(frozen=True)
class Explained:
    """Shares of the curve's variance. A prediction worse than the curve's mean explains 0."""

    alone: dict[str, float]
    together: float
    p_value: float  # of `together`, against the same curve moved in time


def explain(curve: Floats, grid: Grid, content: StimulusContent) -> Explained | None:
    """None for a curve that is too short or flat."""
    target, times_s = thinned(curve, _POINTS), thinned(grid.times_s, _POINTS)
    known = np.isfinite(target)
    if not content.curves or known.mean() * grid.duration_s < SHORTEST_S:
        return None
    target, times_s = target[known], times_s[known]
    if np.ptp(target) < 1e-9:
        return None
    edges_s, predictors = np.arange(grid.count + 1) * grid.step_s, {}
    for name in content.curves:
        values = content.means(name, edges_s)
        responses = np.array([followed(values, memory_s, grid.step_s) for memory_s in _MEMORIES_S])
        predictors[name] = thinned(responses, _POINTS).T[known]
    alone = {name: _scores(own, target[:, None], times_s)[0] for name, own in predictors.items()}
    together, *chance = _scores(np.hstack([*predictors.values()]), _shifted(target), times_s)
    p_value = (1 + sum(score >= together for score in chance)) / (1 + len(chance))
    shares = {name: max(float(score), 0) for name, score in alone.items()}
    return Explained(shares, max(float(together), 0), float(p_value) if together > 0 else 1)


def _shifted(curve: Floats) -> Floats:
    """A column for the curve, then for each shift. It wraps round by its mirror image."""
    loop = np.concatenate([curve, curve[::-1]])
    shifts = np.arange(_SHIFTS + 1) * len(loop) // (_SHIFTS + 1)
    return loop[(np.arange(len(curve))[:, None] + shifts) % len(loop)]


def _scores(predictors: Floats, targets: Floats, times_s: Floats) -> Floats:
    """R² for each target, with each stretch predicted by ridge regression on the others."""
    predicted = np.empty_like(targets)
    for tested in np.array_split(np.arange(len(targets)), FOLDS):
        first_s, last_s = times_s[tested[[0, -1]]]
        fitted = (times_s < first_s - _GAP_S) | (times_s > last_s + _GAP_S)
        own = predictors[fitted]
        # Past what the fit has seen, a straight line would say anything.
        scaled = (predictors.clip(own.min(0), own.max(0)) - own.mean(0)) / (own.std(0) + 1e-6)
        gram = scaled[fitted].T @ scaled[fitted] + _RIDGE * len(own) * np.eye(own.shape[1])
        weights = np.linalg.solve(gram, scaled[fitted].T @ targets[fitted])
        predicted[tested] = targets[fitted].mean(0) + scaled[tested] @ weights
    return np.asarray(1 - ((targets - predicted) ** 2).mean(0) / (targets.var(0) + 1e-12))
