"""A check of each factor that assumes no distribution."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from processing.inference.contrasts import tested_people
from processing.inference.design import Design, Factor

FRIEDMAN, WILCOXON, KRUSKAL = "Friedman", "Wilcoxon signed-rank", "Kruskal-Wallis"
DIGITS = 10  # kept of each mean, so that equal means tie however they were summed


@dataclass(frozen=True)
class RankTest:
    factor: str
    test: str
    statistic: float  # chi squared, or the sum of the positive ranks
    df: int | None
    p: float


def rank_test(design: Design, factor: Factor) -> RankTest | None:
    """On each person's means over the other factors, by the large-sample approximation."""
    people, df = tested_people(design), len(factor.levels) - 1
    means = np.array([design.means(people, {factor.name: level}) for level in range(df + 1)])
    if not factor.within:
        groups = [_rounded(row[np.isfinite(row)]) for row in means]
        if min(map(len, groups)) < 2 or not np.ptp(np.concatenate(groups)):
            return None
        statistic, p = stats.kruskal(*groups)
        return RankTest(factor.name, KRUSKAL, float(statistic), df, float(p))
    means = _rounded(means[:, np.isfinite(means).all(axis=0)])
    if means.shape[1] < 2 or not np.ptp(means, axis=0).any():
        return None
    if df > 1:
        statistic, p = stats.friedmanchisquare(*means)
        return RankTest(factor.name, FRIEDMAN, float(statistic), df, float(p))
    differences = means[0] - means[1]
    differences = differences[differences != 0]
    positive = stats.rankdata(np.abs(differences))[differences > 0].sum()
    p = stats.wilcoxon(differences, correction=True, method="approx").pvalue
    return RankTest(factor.name, WILCOXON, float(positive), None, float(p))


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.vectorize(lambda value: float(f"{value:.{DIGITS}g}"), [float])(values)
