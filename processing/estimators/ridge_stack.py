"""Ridge regressions on blocks of features, blended by how they do on held-out rows.

A ridge fit needs only sums over rows. Folds share most of their people, so each person's sums are
computed once and added up, and a fold costs a few small solves whatever the number of windows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy.optimize import nnls

from processing.signals import Floats, Ints

PENALTIES = (0.01, 0.1, 1.0, 10.0)  # for each row, on features of about unit variance
_BLEND_PENALTY = 2.0  # for a single trial
_CHOICE_PENALTY = 8.0  # further multiples of it, for each member a trial
_KEPT_BYTES = 500e6


class Blocks:
    """Feature matrices over the same rows, with each row's group, such as its person."""

    def __init__(self, matrices: Sequence[Floats], groups: Ints) -> None:
        self.matrices = matrices
        self._groups = groups
        each_bytes = 4 * sum(matrix.shape[1] ** 2 for matrix in matrices)
        self._products = lru_cache(int(_KEPT_BYTES / max(each_bytes, 1)))(self._compute_products)

    def products(self, rows: Ints) -> Floats:
        """Each block's X'X over the rows, which may repeat, flattened and end to end."""
        total = np.zeros(sum(matrix.shape[1] ** 2 for matrix in self.matrices), np.float32)
        rows = rows[np.argsort(self._groups[rows], kind="stable")].astype(np.int64)
        firsts = np.flatnonzero(np.diff(self._groups[rows], prepend=-1)).tolist()
        for first, stop in pairwise([*firsts, len(rows)]):
            total += self._products(rows[first:stop].tobytes())
        return total

    def squares(self, products: Floats) -> list[Floats]:
        widths = [matrix.shape[1] for matrix in self.matrices]
        parts = np.split(products, np.cumsum(np.square(widths))[:-1])
        return [part.reshape(width, width) for part, width in zip(parts, widths, strict=True)]

    def _compute_products(self, rows: bytes) -> Floats:
        parts = (matrix[np.frombuffer(rows, np.int64)] for matrix in self.matrices)
        return np.concatenate([(part.T @ part).ravel() for part in parts])


@dataclass(frozen=True, eq=False)
class Stack:
    """A row scores `intercept` plus each block's features times its weights."""

    weights: list[Floats]  # features by outputs
    intercept: Floats
    trials: int  # that the training rows come from
    held_out: Ints  # positions in the training rows
    held_out_scores: Floats  # from regressions that had not seen them, less the mean target
    held_out_means: Floats  # the mean target in those regressions' own training rows


def fit_stack(
    blocks: Blocks, rows: Ints, targets: Floats, splits: Sequence[tuple[Ints, Ints]], trials: int
) -> Stack:
    """`targets` is rows by outputs. `splits` are training and test positions in `rows`."""
    trains = [*(train for train, _ in splits), np.arange(len(rows))]
    means = np.array([targets[train].mean(axis=0) for train in trains])
    centres, paths = _ridge_paths(blocks, rows, targets, trains, means)
    scores = np.concatenate(
        [
            _member_scores(blocks, rows[test], centres[number], paths[number])
            for number, (_, test) in enumerate(splits)
        ]
    )
    held_out = np.concatenate([test for _, test in splits])
    shares = blend(scores, targets[held_out] - means[-1], trials)
    by_block = shares.reshape(len(blocks.matrices), len(PENALTIES))
    weights = [np.tensordot(own, path, 1) for own, path in zip(by_block, paths[-1], strict=True)]
    offset = sum(centre @ own for centre, own in zip(centres[-1], weights, strict=True))
    sizes = [len(test) for _, test in splits]
    return Stack(
        weights,
        means[-1] - offset,
        trials,
        held_out,
        scores @ shares,
        np.repeat(means[:-1], sizes, axis=0),
    )


def fit_evenly(
    blocks: Blocks, rows: Ints, targets: Floats, dealings: Sequence[Ints]
) -> tuple[list[Floats], float, list[Floats]]:
    """The plain mean of all the regressions of one target, with nothing chosen among them.

    Gives its weights, and what they make of the mean row. Each dealing numbers the rows' groups
    from 0, and gets every row's score, less the mean target, from a fit without its group.
    """
    tests = [dealt == group for dealt in dealings for group in range(dealt.max() + 1)]
    trains = [*(np.flatnonzero(~test) for test in tests), np.arange(len(rows))]
    means = np.array([[targets[train].mean()] for train in trains])
    centres, paths = _ridge_paths(blocks, rows, targets[:, None], trains, means)
    scores, owners = np.zeros((len(dealings), len(rows))), [dealt.max() + 1 for dealt in dealings]
    for number, owner in enumerate(np.repeat(np.arange(len(dealings)), owners)):
        members = _member_scores(blocks, rows[tests[number]], centres[number], paths[number])
        scores[owner, tests[number]] = members.mean(axis=(1, 2))
    weights = [path.mean(axis=(0, 2)) / len(blocks.matrices) for path in paths[-1]]
    offset = sum(centre @ own for centre, own in zip(centres[-1], weights, strict=True))
    return weights, float(offset), list(scores)


def blend(scores: Floats, targets: Floats, trials: int) -> Floats:
    """Each member's share, never negative, from scores that are rows by outputs by members.

    Shares need not add up to one: members that do not help on held-out rows fade to nothing.
    Rows of one trial repeat each other, so it is the number of trials that eases the penalty.
    Among many members and few trials some fit by luck, so that raises it, unless the best member
    leaves little unexplained.
    """
    flat = (scores - scores.mean(axis=0)).reshape(-1, scores.shape[2])
    if not (size := np.sum(targets**2)):
        return np.zeros(flat.shape[1])
    products, with_targets = flat.T @ flat / size, flat.T @ targets.ravel() / size
    explained = with_targets.clip(min=0) ** 2 / products.diagonal().clip(min=np.finfo(float).eps)
    luck = len(products) / trials * (1 - explained.max()) ** 2
    penalty = _BLEND_PENALTY / trials * (1 + _CHOICE_PENALTY * luck)
    root = np.linalg.cholesky(products + penalty * np.eye(len(products)))
    return np.asarray(nnls(root.T, np.linalg.solve(root, with_targets))[0])


def _ridge_paths(
    blocks: Blocks, rows: Ints, targets: Floats, trains: Sequence[Ints], means: Floats
) -> tuple[list[list[Floats]], list[list[Floats]]]:
    """By training set and block: the mean features, and weights for each penalty."""
    outputs = targets.shape[1]
    # One pass over the features gives every training set's means and its covariances with targets.
    # It takes in the rows between, with no weight, which is quicker than copying the others.
    first, stop = rows.min(), rows.max() + 1
    averaging = np.zeros((len(trains), 1 + outputs, stop - first), np.float32)
    for number, (train, mean) in enumerate(zip(trains, means, strict=True)):
        for place, values in enumerate([np.ones(len(train)), *(targets[train] - mean).T]):
            sums = np.bincount(rows[train] - first, values, stop - first)
            averaging[number, place] = sums / len(train)
    flat = averaging.reshape(-1, stop - first)
    moments = [(flat @ m[first:stop]).reshape(*averaging.shape[:2], -1) for m in blocks.matrices]

    centres, paths, whole = [], [], blocks.products(rows).astype(float)
    for number, train in enumerate(trains):
        # Fewer people are left out than are trained on.
        products = (whole - blocks.products(np.delete(rows, train))) / len(train)
        own = [moment[number].astype(float) for moment in moments]
        centres.append([moment[0] for moment in own])
        paths.append(
            [
                _solve(product - np.outer(moment[0], moment[0]), moment[1:].T)
                for product, moment in zip(blocks.squares(products), own, strict=True)
            ]
        )
    return centres, paths


def _solve(covariance: Floats, with_targets: Floats) -> Floats:
    penalised = covariance + np.multiply.outer(PENALTIES, np.eye(len(covariance)))
    return np.linalg.solve(penalised, with_targets)


def _member_scores(
    blocks: Blocks, rows: Ints, centres: list[Floats], paths: list[Floats]
) -> Floats:
    scores = []
    for matrix, centre, path in zip(blocks.matrices, centres, paths, strict=True):
        weights = path.transpose(1, 2, 0).reshape(len(centre), -1)
        own = matrix[rows] @ weights.astype(matrix.dtype) - centre @ weights
        scores.append(own.reshape(len(rows), -1, len(PENALTIES)))
    return np.concatenate(scores, axis=2)
