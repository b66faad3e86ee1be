"""Two levels against each other, and each level against no change, with Holm's adjustment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import exp, isnan, lgamma, nan, sqrt

import numpy as np
from scipy.special import stdtr, stdtrit

from processing.inference.anova import ROUNDING, has_anova
from processing.inference.design import Design, Factor, kronecker
from processing.inference.p_values import holm_adjusted
from processing.signals import Floats, Mask

MOST_LEVELS = 16  # beyond this, the pairs are too many to read


@dataclass(frozen=True)
class Contrast:
    """`estimate` is a minus b. Without any variation between people, `t` and `p` are NaN."""

    estimate: float
    low: float  # of the 95% interval, which is not adjusted
    high: float
    t: float
    df: float
    p: float
    effect_size: float
    effect_size_name: str  # "dz" or "g"
    participants: int
    p_adjusted: float = nan
    factor: str = ""
    a: str = ""
    b: str = ""
    at: str = ""  # the level of the other factor, for a simple effect


def tested_people(design: Design) -> Mask:
    """The ANOVA's or, where it has too few, everyone."""
    return design.complete if has_anova(design) else np.ones(len(design.complete), bool)


def pairwise(design: Design, factor: Factor, within: Factor | None = None) -> list[Contrast]:
    """Every pair of the factor's levels: over the other factors, or at each level of `within`."""
    if max(len(factor.levels), len(within.levels) if within else 0) > MOST_LEVELS:
        return []
    people, found = tested_people(design), []
    modelled = design.covariates and has_anova(design)
    for place, at in enumerate(within.levels if within else [""]):
        held = {within.name: place} if within else {}
        for a, b in combinations(range(len(factor.levels)), 2):
            sides = [held | {factor.name: level} for level in (a, b)]
            first, second = (design.means(people, side) for side in sides)
            test = one_sample(first - second) if factor.within else welch(first, second)
            if test:
                test = _adjusted_for_covariates(design, test, *sides) if modelled else test
                names = {"factor": factor.name, "a": factor.levels[a], "b": factor.levels[b]}
                found.append(replace(test, **names, at=at))  # type: ignore[arg-type]
    return _with_holm(found)


def against_zero(design: Design) -> list[Contrast]:
    """Each cell's mean."""
    people, found = tested_people(design), []
    for cell in product(*(range(len(factor.levels)) for factor in design.factors)):
        levels = list(zip(design.factors, cell, strict=True))
        if test := one_sample(design.means(people, {f.name: level for f, level in levels})):
            found.append(replace(test, a=", ".join(f.levels[level] for f, level in levels)))
    return _with_holm(found)


def one_sample(values: Floats) -> Contrast | None:
    """On differences, this is the paired test."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return None
    mean, sd = float(values.mean()), _sd(values)
    return _t_test(mean, sd / sqrt(len(values)), len(values) - 1, mean / sd, "dz", len(values))


def welch(first: Floats, second: Floats) -> Contrast | None:
    groups = [values[np.isfinite(values)] for values in (first, second)]
    sizes = np.array([len(values) for values in groups])
    if sizes.min() < 2:
        return None
    estimate = float(groups[0].mean() - groups[1].mean())
    variances = np.nan_to_num([_sd(values) ** 2 for values in groups])
    variances = variances if variances.any() else variances * nan
    shares = variances / sizes
    df = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
    pooled_df = int(sizes.sum()) - 2
    size = _hedges(estimate / sqrt(variances @ (sizes - 1) / pooled_df), pooled_df)
    return _t_test(estimate, sqrt(shares.sum()), float(df), size, "g", pooled_df + 2)


def _sd(values: Floats) -> float:
    variance = values.var(ddof=1)
    return sqrt(variance) if variance > ROUNDING * np.square(values).mean() else nan


def _hedges(d: float, df: int) -> float:
    return d * exp(lgamma(df / 2) - lgamma((df - 1) / 2)) / sqrt(df / 2) if df > 1 else nan


def _t_test(
    estimate: float, error: float, df: float, size: float, size_name: str, people: int
) -> Contrast:
    t, reach = estimate / error, float(stdtrit(df, 0.975)) * error
    p = float(2 * stdtr(df, -abs(t)))
    return Contrast(estimate, estimate - reach, estimate + reach, t, df, p, size, size_name, people)


def _adjusted_for_covariates(
    design: Design, plain: Contrast, first: Mapping[str, int], second: Mapping[str, int]
) -> Contrast:
    """The difference of the ANOVA's marginal means, at the covariates' means."""
    predictors, columns = design.matrix(design.between, design.firsts[design.complete])

    def weights(levels: Mapping[str, int]) -> Floats:
        row = np.zeros(predictors.shape[1])
        codes = {f.name: f.coding[levels[f.name]] for f in design.between if f.name in levels}
        for term, own in columns.items():
            if codes.keys() >= set(term):
                row[own] = kronecker(codes[name] for name in term)[0]
        return row

    def scores(levels: Mapping[str, int]) -> Floats:
        within = {f.name: levels[f.name] for f in design.within if f.name in levels}
        return design.means(design.complete, within)[design.complete]

    paired = plain.effect_size_name == "dz"
    values = scores(first) - scores(second) if paired else scores(first)
    row = weights(first) if paired else weights(first) - weights(second)
    inverse, df = np.linalg.inv(predictors.T @ predictors), len(values) - len(row)
    fitted = inverse @ predictors.T @ values
    sd = nan if isnan(plain.t) else sqrt(np.square(values - predictors @ fitted).sum() / df) or nan
    estimate = float(row @ fitted)
    size = estimate / sd if paired else _hedges(estimate / sd, df)
    error = sd * sqrt(row @ inverse @ row)
    return _t_test(estimate, error, df, size, plain.effect_size_name, plain.participants)


def _with_holm(tests: Sequence[Contrast]) -> list[Contrast]:
    adjusted = holm_adjusted([test.p for test in tests]).tolist()
    return [replace(test, p_adjusted=p) for test, p in zip(tests, adjusted, strict=True)]
