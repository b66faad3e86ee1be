"""ANOVA of each person's cell means: type III sums, with the Greenhouse-Geisser correction."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.special import fdtrc

from processing.inference.design import Design, can_fit, kronecker, subsets

ROUNDING = 1e-20  # of a sum of squares: what is left below this share of it is no variation


@dataclass(frozen=True)
class Effect:
    term: str
    f: float
    df1: float
    df2: float
    p: float
    ges: float | None = None  # generalised eta squared
    epsilon: float | None = None  # where sphericity is in question


def has_anova(design: Design) -> bool:
    """Whether enough people have every cell, in every group."""
    rows = design.firsts[design.complete]
    return len(rows) > 1 and can_fit(design.matrix(design.between, rows)[0])


def anova(design: Design) -> list[Effect]:
    """Of the people who have every cell. A term in which they do not vary at all is left out."""
    if not has_anova(design):
        return []
    predictors, columns = design.matrix(design.between, design.firsts[design.complete])
    means = design.cells[design.complete].reshape(len(predictors), -1)
    inverse = np.linalg.inv(predictors.T @ predictors)
    error_df = len(predictors) - len(inverse)

    found, all_error = [], 0.0
    for within in subsets(design.within):
        parts = (
            helmert(len(f.levels), full=True)[slice(1, None) if f in within else slice(1)]
            for f in design.within
        )
        scores = means @ kronecker(parts).T
        weights = inverse @ predictors.T @ scores
        residuals = scores - predictors @ weights
        error, size = float(np.square(residuals).sum()), scores.shape[1]
        if error <= ROUNDING * np.square(means).sum():
            continue
        all_error += error
        epsilon = error**2 / (size * float(np.square(residuals.T @ residuals).sum()))
        for between, own in columns.items():
            if term := between + tuple(factor.name for factor in within):
                tested = weights[own]
                squares = float((tested * np.linalg.solve(inverse[own, own], tested)).sum())
                found.append((term, squares, len(tested), error, size, epsilon))

    effects = []
    for term, squares, df, error, size, epsilon in sorted(
        found, key=lambda each: design.place(each[0])
    ):
        f = squares / df / (error / error_df)
        df1, df2 = (each * size * epsilon if size > 1 else each for each in (df, error_df))
        p, ges = float(fdtrc(df1, df2, f)), squares / (squares + all_error)
        corrected = epsilon if size > 1 else None
        effects.append(Effect(design.term_name(term), f, df1, df2, p, ges, corrected))
    return effects
