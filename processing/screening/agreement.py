"""How well raters agree, and which of them lag, rest at neutral or never move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from processing.evaluation.metrics import score_groups
from processing.missing_values import known, mean, ratio
from processing.screening.curves import Grid, Measure, advanced, smoothed
from processing.signals import Floats, Mask

LONGEST_LAG_S = 5.0
_LEAST_LAG_CORRELATION = 0.3
_UNTOUCHED_RANGE = 0.02  # of the scale


@dataclass(frozen=True)
class Icc:
    """Shrout and Fleiss's two-way intraclass correlations, with times as the targets."""

    single: float  # ICC(2,1): absolute agreement of one rater
    average: float  # ICC(2,k): of the raters' mean
    consistency: float  # ICC(3,1): of one rater, whatever their own level
    raters: int


def icc(values: Floats) -> Icc | None:
    """Of the largest complete table that dropping the least complete raters leaves."""
    present = np.isfinite(values)
    order = np.argsort(-present.sum(axis=1), kind="stable")
    shared = np.logical_and.accumulate(present[order])
    cells = shared.sum(axis=1) * np.arange(1, len(values) + 1)
    if len(values) < 2 or not cells[1:].any():
        return None
    raters = int(cells[1:].argmax()) + 2
    table = values[order[:raters]][:, shared[raters - 1]].astype(float)
    times = table.shape[1]
    if times < 2 or not np.ptp(table, axis=1).any():
        return None
    by_time, by_rater = table.mean(axis=0), table.mean(axis=1)
    residual = table - by_time - by_rater[:, None] + table.mean()
    between = raters * by_time.var(ddof=1)
    error = (residual**2).sum() / ((times - 1) * (raters - 1))
    bias = (times * by_rater.var(ddof=1) - error) / times
    total = between + (raters - 1) * error
    wholes = np.array([total + raters * bias, between + bias, total])
    single, average, consistency = ratio(between - error, wholes).tolist()
    return Icc(single, average, consistency, raters)


def the_rest(values: Floats) -> Floats:
    """For each row, the mean of all the others."""
    present, own = np.isfinite(values), known(values).astype(float)
    return ratio(own.sum(axis=0) - own, present.sum(axis=0) - present)


def concordance(values: Floats) -> Floats:
    """Lin's concordance of each rater with the mean of the rest, over the times that both have."""
    rest = the_rest(values)
    shared = np.isfinite(values) & np.isfinite(rest)
    sizes, found = shared.sum(axis=1), np.full(len(values), np.nan)
    if shared.any():
        found[sizes > 0] = score_groups(rest[shared], values[shared], 0, sizes[sizes > 0])["ccc"]
    return found


def lags_s(measures: Sequence[Measure], grid: Grid) -> dict[str, float]:
    """How long after the rest each rater moves, on all dimensions together.

    Movements are compared, not levels, whose slow drift matches at any lag. A rater is left
    out whose movements match weakly, or match best at a shift too long to be a lag.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    reach = min(grid.steps(LONGEST_LAG_S), grid.count // 4)
    length = next_fast_len(grid.count + reach, real=True)
    people = np.unique([person for measure in measures for person in measure.people])
    products, energies = np.zeros((len(people), length)), np.zeros((2, len(people)))
    for measure in measures:
        level = smoothed(measure.values, grid.steps(0.5))
        moves = (advanced(level, grid.steps(0.5)) - advanced(level, -grid.steps(0.5))).round(9)
        moves = known(moves) / (np.sqrt(np.mean(known(moves) ** 2)) or 1)
        rest, rows = moves.sum(axis=0) - moves, np.searchsorted(people, measure.people)
        products[rows] += irfft(rfft(moves, length) * rfft(rest, length).conj(), length)
        energies[:, rows] += [(moves**2).sum(axis=1), (rest**2).sum(axis=1)]
    best = (products.argmax(axis=1) + length // 2) % length - length // 2
    match = ratio(products.max(axis=1), np.sqrt(energies.prod(axis=0)))
    found = (match >= _LEAST_LAG_CORRELATION) & (np.abs(best) < reach)
    return dict(zip(people[found].tolist(), (best[found] * grid.step_s).tolist(), strict=True))


def neutral_share(measure: Measure) -> Floats:
    """Of each rater's rated time."""
    sides = measure.sides()
    return np.full(len(measure.people), np.nan) if sides is None else 1 - mean(np.abs(sides), 1)


def unmoved(measure: Measure) -> Mask:
    """Who stayed within a joystick's jitter throughout."""
    lows, highs = np.fmin.reduce(measure.values, 1), np.fmax.reduce(measure.values, 1)
    scale = measure.scale
    whole = scale.high - scale.low if scale else np.fmax.reduce(highs) - np.fmin.reduce(lows)
    return np.asarray(highs - lows <= _UNTOUCHED_RANGE * whole)


def untouched(measures: Sequence[Measure]) -> set[str]:
    """Who moved on no dimension."""
    everyone = {person for measure in measures for person in measure.people.tolist()}
    return everyone - {person for one in measures for person in one.people[~unmoved(one)].tolist()}
