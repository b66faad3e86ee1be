"""Ridge regressions on blocks of features, blended by how they do on held-out rows.

A ridge fit needs only sums over rows. Folds share most of their people, so each person's sums are
computed once and added up. Only scoring held-out rows reads the features again, a piece at a time.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any
from weakref import proxy

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import helmert
from scipy.optimize import nnls

from processing.signals import Floats, Ints

PENALTIES = (0.01, 0.1, 1.0, 10.0)  # for each row, on features of about unit variance
_BLEND_PENALTY = 2.0  # for a single trial
_CHOICE_PENALTY = 8.0  # further multiples of it, for each member a trial
_KEPT_BYTES = 500e6
_KEPT_SUMS = 2048
_PIECE_ROWS = 2048


class Blocks:
    """Feature matrices over the same rows, with each row's group, such as its person.

    A stored 1 stands for `unit`, so that features can be held as small whole numbers.
    """

    def __init__(self, matrices: Sequence[NDArray[Any]], groups: Ints, unit: float = 1) -> None:
        self.matrices = matrices
        self._unit = np.float32(unit)
        self._groups = groups
        each_bytes = 4 * sum(matrix.shape[1] ** 2 for matrix in matrices)
        kept = int(_KEPT_BYTES / max(each_bytes, 1))
        weakly = proxy(self)  # or a fold's matrices would wait for the garbage collector
        self._products = lru_cache(kept)(partial(Blocks._compute_products, weakly))
        self._sums = lru_cache(_KEPT_SUMS)(partial(Blocks._compute_sums, weakly))
        self._widths = [matrix.shape[1] for matrix in matrices]

    def read(self, block: int, rows: Ints | slice) -> Floats:
        matrix = self.matrices[block]
        stored = matrix[rows] if isinstance(rows, slice) else matrix.take(rows, axis=0)
        return stored * self._unit

    def _by_group(self, rows: Ints) -> Sequence[Ints]:
        """Positions in `rows`."""
        order = np.argsort(self._groups[rows], kind="stable")
        firsts = np.flatnonzero(np.diff(self._groups[rows[order]], prepend=-1))
        return np.split(order, firsts)[1:]

    def moments(self, rows: Ints, targets: Floats) -> tuple[Floats, Floats]:
        """Over the rows, which may repeat: each block's X'X, flattened, and [1, targets]'X."""
        products = np.zeros(sum(width**2 for width in self._widths))
        sums = np.zeros((1 + targets.shape[1], sum(self._widths)))
        for places in self._by_group(rows):
            own = rows[places].astype(np.int64).tobytes()
            products += self._products(own)
            sums += self._sums(own, targets[places].astype(np.float32).tobytes())
        return products, sums

    def split(self, products: Floats, sums: Floats) -> Iterator[tuple[Floats, Floats]]:
        """A stack of `moments`, block by block."""
        squares = np.hsplit(products, np.cumsum(np.square(self._widths))[:-1])
        for square, own in zip(squares, np.dsplit(sums, np.cumsum(self._widths)[:-1]), strict=True):
            yield square.reshape(len(own), own.shape[2], -1), own

    def scores(self, rows: Ints, weights: Sequence[Floats]) -> Floats:
        """Rows by outputs: the sum of each block times its weights."""
        used = [(block, own.astype(np.float32)) for block, own in enumerate(weights) if own.any()]
        total = np.zeros((len(rows), weights[0].shape[1]))
        for places, index in _pieces(rows):
            total[places] = sum(self.read(block, index) @ own for block, own in used)
        return total

    def _parts(self, rows: bytes) -> Iterator[Floats]:
        index = _index(np.frombuffer(rows, np.int64))
        return (self.read(block, index) for block in range(len(self.matrices)))

    def _compute_products(self, rows: bytes) -> Floats:
        return np.concatenate([(part.T @ part).ravel() for part in self._parts(rows)])

    def _compute_sums(self, rows: bytes, targets: bytes) -> Floats:
        values = np.frombuffer(targets, np.float32).reshape(len(np.frombuffer(rows, np.int64)), -1)
        with_ones = np.vstack([np.ones(len(values), np.float32), values.T])
        return np.hstack([with_ones @ part for part in self._parts(rows)])


def _index(rows: Ints) -> Ints | slice:
    """A slice where one serves, since it copies nothing."""
    return slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows


def _pieces(rows: Ints) -> Iterator[tuple[slice, Ints | slice]]:
    """Positions in `rows`, and their `_index`."""
    for first in range(0, len(rows), _PIECE_ROWS):
        places = slice(first, first + _PIECE_ROWS)
        yield places, _index(rows[places])


@dataclass(frozen=True, eq=False)
class _RidgePaths:
    """Each block's regressions on one training set, for every penalty."""

    mean: Floats  # of the targets
    centres: list[Floats]  # of each block's features
    weights: list[Floats]  # penalties by features by outputs

    def blended(self, shares: Floats) -> tuple[list[Floats], Floats]:
        """Each block's weights, and what they make of the mean row."""
        pairs = zip(shares.reshape(len(self.weights), -1), self.weights, strict=True)
        weights = [np.einsum("p,pfo->fo", own, path) for own, path in pairs]
        return weights, np.concatenate(self.centres) @ np.concatenate(weights)

    def scores(self, blocks: Blocks, rows: Ints, shares: Floats) -> Floats:
        weights, offset = self.blended(shares)
        return blocks.scores(rows, weights) - offset

    def member_scores(self, blocks: Blocks, rows: Ints) -> Iterator[tuple[slice, Floats]]:
        """For each piece: its positions in `rows`, and members by outputs by rows."""
        weights = [np.ascontiguousarray(np.hstack([*path]).T, np.float32) for path in self.weights]
        pairs = zip(weights, self.centres, strict=True)
        offsets = np.array([own @ centre for own, centre in pairs], np.float32)
        for places, index in _pieces(rows):
            scores = np.empty((*offsets.shape, len(rows[places])), np.float32)
            for block, own in enumerate(weights):
                np.matmul(own, blocks.read(block, index).T, out=scores[block])
            scores -= offsets[..., None]
            yield places, scores.reshape(-1, len(self.mean), scores.shape[-1])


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
    *inner, whole = _ridge_paths(blocks, rows, targets, [train for train, _ in splits])
    tests, centred = [test for _, test in splits], targets - whole.mean
    shares = blend(
        (
            (scores, centred[test[places]])
            for paths, test in zip(inner, tests, strict=True)
            for places, scores in paths.member_scores(blocks, rows[test])
        ),
        trials,
    )
    weights, offset = whole.blended(shares)
    scores = [p.scores(blocks, rows[test], shares) for p, test in zip(inner, tests, strict=True)]
    means = np.repeat([paths.mean for paths in inner], list(map(len, tests)), axis=0)
    held_out = np.concatenate(tests)
    return Stack(weights, whole.mean - offset, trials, held_out, np.concatenate(scores), means)


def fit_class_stack(
    blocks: Blocks,
    rows: Ints,
    labels: Ints,
    classes: int,
    splits: Sequence[tuple[Ints, Ints]],
    trials: int,
) -> Stack:
    """`fit_stack` on each class's indicator. These add up to one, so one output fewer is fitted."""
    contrasts = helmert(classes)
    stack = fit_stack(blocks, rows, contrasts.T[labels], splits, trials)
    return replace(
        stack,
        weights=[own @ contrasts for own in stack.weights],
        intercept=stack.intercept @ contrasts + 1 / classes,
        held_out_scores=stack.held_out_scores @ contrasts,
        held_out_means=stack.held_out_means @ contrasts + 1 / classes,
    )


def fit_evenly(
    blocks: Blocks, rows: Ints, targets: Floats, dealings: Sequence[Ints]
) -> tuple[list[Floats], float, list[Floats]]:
    """The plain mean of all the regressions of one target, with nothing chosen among them.

    Gives its weights, and what they make of the mean row. Each dealing numbers the rows' groups
    from 0, and gets every row's score, less the mean target, from a fit without its group.
    """
    tests = [(n, own == group) for n, own in enumerate(dealings) for group in range(own.max() + 1)]
    trains = [np.flatnonzero(~test) for _, test in tests]
    *inner, whole = _ridge_paths(blocks, rows, targets[:, None], trains)
    members = len(blocks.matrices) * len(PENALTIES)
    shares, scores = np.full(members, 1 / members), np.zeros((len(dealings), len(rows)))
    for paths, (number, test) in zip(inner, tests, strict=True):
        scores[number, test] = paths.scores(blocks, rows[test], shares)[:, 0]
    weights, offset = whole.blended(shares)
    return [own[:, 0] for own in weights], offset.item(), list(scores)


def blend(parts: Iterable[tuple[Floats, Floats]], trials: int) -> Floats:
    """Each member's share, never negative. A part is some rows' scores, as members by outputs by
    rows, and their targets, as rows by outputs.

    Shares need not add up to one: members that do not help on held-out rows fade to nothing.
    Rows of one trial repeat each other, so it is the number of trials that eases the penalty.
    Among many members and few trials some fit by luck, so that raises it, unless the best member
    leaves little unexplained.
    """
    totals: list[Any] = [0.0] * 6
    for scores, targets in parts:
        flat, wanted = scores.reshape(len(scores), -1), targets.T.astype(scores.dtype).ravel()
        own = flat @ flat.T, flat @ wanted, scores.sum(2), targets.sum(0), wanted @ wanted
        for place, value in enumerate((*own, len(targets))):
            totals[place] += np.asarray(value, float)
    products, with_targets, sums, target_sums, size, count = totals
    if not size:
        return np.zeros(len(products))
    products = (products - sums @ sums.T / count) / size
    with_targets = (with_targets - sums @ target_sums / count) / size
    explained = with_targets.clip(min=0) ** 2 / products.diagonal().clip(min=np.finfo(float).eps)
    luck = len(products) / trials * (1 - explained.max()) ** 2
    penalty = _BLEND_PENALTY / trials * (1 + _CHOICE_PENALTY * luck)
    root = np.linalg.cholesky(products + penalty * np.eye(len(products)))
    return np.asarray(nnls(root.T, np.linalg.solve(root, with_targets))[0])


def _ridge_paths(
    blocks: Blocks, rows: Ints, targets: Floats, trains: Sequence[Ints]
) -> list[_RidgePaths]:
    """For each training set, and last for all the rows."""
    # Sums in single precision need targets near zero. A round shift is the same in most folds.
    step = 2.0 ** np.ceil(np.log2(targets.std() or 1))
    shift = np.round(targets.mean(axis=0) / step) * step if np.ptp(targets) else targets[0]
    targets = targets - shift
    every = np.arange(len(rows))
    whole, sets = blocks.moments(rows, targets), (*trains, every)
    products, sums = (np.empty((len(sets), *part.shape)) for part in whole)
    for number, train in enumerate(sets):
        rest = np.delete(every, train)  # fewer people are left out than are trained on
        left_out = blocks.moments(rows[rest], targets[rest])
        products[number], sums[number] = (
            (a - b) / len(train) for a, b in zip(whole, left_out, strict=True)
        )
    means = np.array([targets[train].mean(axis=0) for train in sets])
    centres, weights = [], []
    for squares, own in blocks.split(products, sums):
        centre = own[:, :1].mT
        centres.append(centre[..., 0])
        weights.append(
            _solve(squares - centre * centre.mT, own[:, 1:].mT - centre * means[:, None])
        )
    return [
        _RidgePaths(mean + shift, [own[n] for own in centres], [own[n] for own in weights])
        for n, mean in enumerate(means)
    ]


def _solve(covariances: Floats, with_targets: Floats) -> Floats:
    """Every set and penalty at once: NumPy lets other threads run only during a large call."""
    penalised = np.repeat(covariances[:, None], len(PENALTIES), axis=1)
    np.einsum("spii->spi", penalised)[:] += np.array(PENALTIES)[:, None]
    return np.linalg.solve(penalised, with_targets[:, None])
