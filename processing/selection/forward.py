"""Forward selection: add whichever feature most lowers a linear model's held-out error."""

from collections.abc import Sequence

import numpy as np

from processing.signals import Floats, Ints

_RIDGE = 1e-3  # of each feature's variance
_LEAST_IMPROVEMENT = 1e-3  # as a share of the error so far


def select_forward(
    x: Floats, targets: Floats, splits: Sequence[tuple[Ints, Ints]], most: int
) -> Ints:
    """`targets` has a column of ratings, or one for each class. Each split's windows are read
    once, for their cross-products, so a step's cost does not depend on their number."""
    spread = x.std(axis=0)
    table = np.hstack([x / np.where(spread, spread, 1), targets])
    fitted, tested = [], []
    for train, test in splits:
        centre = table[train].mean(axis=0)
        inside, outside = table[train] - centre, table[test] - centre
        fitted.append(inside.T @ inside / len(train) + _RIDGE * np.eye(len(centre)))
        tested.append(outside.T @ outside)
    products = np.array(fitted), np.array(tested)
    outputs = np.arange(x.shape[1], table.shape[1])

    chosen: list[int] = []
    error = np.inf
    for _ in range(min(most, x.shape[1])):
        sets = np.array([[*chosen, new] for new in range(x.shape[1]) if new not in chosen])
        errors = _held_out_errors(*products, sets, outputs)
        if errors.min() >= error * (1 - _LEAST_IMPROVEMENT):
            break
        chosen, error = sets[errors.argmin()].tolist(), errors.min()
    return np.array(chosen)


def _held_out_errors(fitted: Floats, tested: Floats, sets: Ints, outputs: Ints) -> Floats:
    rows, columns = sets[:, :, None], sets[:, None, :]
    weights = np.linalg.solve(fitted[:, rows, columns], fitted[:, rows, outputs])
    change = weights * (tested[:, rows, columns] @ weights - 2 * tested[:, rows, outputs])
    return tested[:, outputs, outputs].sum() + change.sum(axis=(0, 2, 3))
