"""Means, intervals and paired tests. The unit is the participant: windows are not independent."""

from collections.abc import Iterable, Mapping, Sequence
from math import isnan

import numpy as np
from pydantic import BaseModel

from processing.evaluation.metrics import METRICS, score_groups
from processing.inference.p_values import holm_adjusted
from processing.signals import Floats, Texts

CONFIDENCE = 0.95
_TIE = 1e-12

Scores = dict[str, float | None]  # by metric; None where one has no meaning


class Estimate(BaseModel, frozen=True):
    """A mean over participants with its Student's t interval, which needs two of them."""

    mean: float
    low: float | None = None
    high: float | None = None


class PairedTest(BaseModel, frozen=True):
    """A two-sided paired t-test. A positive gain favours the first predictor on every metric."""

    gain: Estimate
    p_value: float | None
    participants: int
    wins: int
    share_won: float

    @property
    def is_clear(self) -> bool:
        return self.p_value is not None and self.p_value < 1 - CONFIDENCE

    @property
    def is_win(self) -> bool:
        return self.is_clear and self.gain.mean > 0


def scores_by_person(
    people: Texts, truth: Floats, predicted: Floats, classes: int
) -> dict[str, Scores]:
    rows = np.flatnonzero(np.isfinite(truth) & np.isfinite(predicted))
    rows = rows[np.argsort(people[rows], kind="stable")]
    names, sizes = np.unique(people[rows], return_counts=True)
    found = score_groups(truth[rows], predicted[rows], classes, sizes)
    columns = {metric: values.tolist() for metric, values in found.items()}
    return {
        name: {metric: None if isnan(own[n]) else own[n] for metric, own in columns.items()}
        for n, name in enumerate(names.tolist())
    }


def estimates(by_person: Mapping[str, Scores]) -> dict[str, Estimate | None]:
    return {
        metric: estimate(
            (scores[metric] for scores in by_person.values()),
            (METRICS[metric].low, METRICS[metric].high),
        )
        for metric in next(iter(by_person.values()), {})
    }


def mean_scores(by_person: Mapping[str, Scores]) -> Scores:
    return {metric: found.mean if found else None for metric, found in estimates(by_person).items()}


def estimate(
    values: Iterable[float | None], limits: tuple[float, float] = (-np.inf, np.inf)
) -> Estimate | None:
    from scipy.special import stdtrit

    known = np.array([value for value in values if value is not None])
    if len(known) < 2:
        return Estimate(mean=known[0]) if len(known) else None
    margin = stdtrit(len(known) - 1, (1 + CONFIDENCE) / 2) * _standard_error(known)
    low, high = np.clip([known.mean() - margin, known.mean() + margin], *limits)
    return Estimate(mean=known.mean(), low=low, high=high)


def paired_test(
    first: Mapping[str, Scores], second: Mapping[str, Scores], metric: str
) -> PairedTest | None:
    """Over the people for whom both have a score."""
    pairs = [(first[name][metric], second[name][metric]) for name in first if name in second]
    gains = np.array([a - b for a, b in pairs if a is not None and b is not None])
    gains = np.where(np.abs(gains) < _TIE, 0, gains if METRICS[metric].higher_is_better else -gains)
    if (gain := estimate(gains)) is None:
        return None
    wins = int((gains > 0).sum())
    return PairedTest(
        gain=gain,
        p_value=_p_value(gains),
        participants=len(gains),
        wins=wins,
        share_won=wins / len(gains),
    )


def _standard_error(values: Floats) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def _p_value(gains: Floats) -> float | None:
    from scipy.special import stdtr

    if len(gains) < 2:
        return None
    if (error := _standard_error(gains)) < _TIE:
        # Equal gains have no spread for a t-test; all that they show is their shared sign.
        return 0.5 ** (len(gains) - 1) if gains.any() else 1.0
    return float(2 * stdtr(len(gains) - 1, -abs(gains.mean()) / error))


def holm(tests: Sequence[PairedTest | None]) -> list[PairedTest | None]:
    """The same tests, with p-values that allow for how many there are."""
    raw = [test.p_value if test and test.p_value is not None else np.nan for test in tests]
    return [
        test.model_copy(update={"p_value": p_value}) if test and not isnan(p_value) else test
        for test, p_value in zip(tests, holm_adjusted(raw).tolist(), strict=True)
    ]
