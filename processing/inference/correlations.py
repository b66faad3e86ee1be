"""Correlations between people, within people, and between viewers, each with a valid null."""

from dataclasses import dataclass
from math import nan, sqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

from processing.inference.anova import ROUNDING
from processing.inference.contrasts import one_sample
from processing.signals import Floats, Ints

FEWEST_PAIRS = 4
FEWEST_VIEWERS = 3
SHIFTS = 999
LARGEST_R = 0.999  # so that one person's perfect correlation has a finite z


@dataclass(frozen=True)
class Correlation:
    r: float
    low: float
    high: float
    t: float
    df: float
    p: float
    participants: int


def between_people(x: Floats, y: Floats, ranks: bool = False) -> Correlation | None:
    """One pair a person: Pearson's or, on ranks, Spearman's."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y, people = x[known], y[known], int(known.sum())
    if people < FEWEST_PAIRS or not np.ptp(x) or not np.ptp(y):
        return None
    found = stats.pearsonr(*((stats.rankdata(x), stats.rankdata(y)) if ranks else (x, y)))
    r, (low, high) = float(found.statistic), (nan, nan) if ranks else found.confidence_interval()
    t = r * sqrt((people - 2) / (1 - r**2)) if abs(r) < 1 else nan
    return Correlation(r, float(low), float(high), t, people - 2, float(found.pvalue), people)


def centred(values: Floats, groups: Ints) -> Floats:
    return values - (np.bincount(groups, values) / np.bincount(groups).clip(min=1))[groups]


def without_trend(values: Floats, times: Floats, groups: Ints) -> Floats:
    """Less each group's least-squares line. What is left of a perfect line is exactly zero."""
    away, when = centred(values, groups), centred(times, groups)
    slopes = np.bincount(groups, away * when) / np.bincount(groups, when**2).clip(min=1e-12)
    rest = away - slopes[groups] * when
    return np.where(rest**2 > ROUNDING * np.mean(values**2), rest, 0)


def own_correlations(x: Floats, y: Floats, person: Ints) -> Floats:
    """Each person's correlation over their own pairs. NaN: too few, or one side never varies."""
    dx, dy = centred(x, person), centred(y, person)
    xx, yy = np.bincount(person, dx**2), np.bincount(person, dy**2)
    varies = (xx > ROUNDING * (x @ x)) & (yy > ROUNDING * (y @ y))
    usable = varies & (np.bincount(person) >= FEWEST_PAIRS)
    return np.bincount(person, dx * dy) / np.sqrt(np.where(usable, xx * yy, nan))


def over_people(correlations: Floats) -> Correlation | None:
    """People's own correlations against zero, by Fisher's z. Only people need be independent."""
    if (test := one_sample(np.arctanh(correlations.clip(-LARGEST_R, LARGEST_R)))) is None:
        return None
    r, low, high = np.tanh([test.estimate, test.low, test.high]).tolist()
    return Correlation(r, low, high, test.t, test.df, test.p, test.participants)


def synchrony(traces: Floats, shifts: int = SHIFTS) -> tuple[Floats, float]:
    """Each row's correlation with the mean of the other rows, and the p-value of their mean.

    Rows are people, on one time grid, and must vary. They are standardised, so that no large
    responder stands for the rest. The null turns each row round by a random time of its own.
    With no `shifts` nothing is tested, and p is 1.
    """
    away = np.nan_to_num(traces - np.nanmean(traces, axis=1, keepdims=True))
    unit = (away / np.linalg.norm(away, axis=1, keepdims=True)).astype("f4")
    people, length = unit.shape

    def with_the_rest(rows: Floats) -> Floats:
        total = rows.sum(axis=0)
        shared = rows @ total
        return (shared - 1) / np.sqrt(np.maximum(total @ total - 2 * shared + 1, 1e-9))

    turned = sliding_window_view(np.hstack([unit, unit]), length, axis=1)
    starts = np.random.default_rng(0).integers(length, size=(shifts, people))
    null = np.array([with_the_rest(turned[np.arange(people), own]).mean() for own in starts])
    found = with_the_rest(unit)
    return found.astype(float), (1 + int((null >= found.mean()).sum())) / (1 + shifts)
