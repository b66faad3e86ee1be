"""The broad learning system (Zhang et al. 2021, Eqs. 7-10)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from processing.signals import Floats, Mask

SPARSITY = 1e-3  # λ
_LASSO_STEPS = 50
_INSTANCES_PER_NODE = 10
_CHUNK = 2048


@dataclass(frozen=True)
class NodeCounts:
    groups: int  # N2
    nodes_per_group: int  # N1
    enhancement_nodes: int
    shrinkage: float = 1200.0  # S

    def for_instances(self, count: int) -> "NodeCounts":
        """With so faint a ridge, only having few nodes keeps a small training set from overfit."""
        allowed = max(count // _INSTANCES_PER_NODE, 1)
        return replace(
            self,
            groups=min(self.groups, max(allowed // self.nodes_per_group, 1)),
            enhancement_nodes=min(self.enhancement_nodes, allowed),
        )


@dataclass(frozen=True, eq=False)
class Nodes:
    """Maps features F to E = [A, B]. The last row of each weight matrix is its bias."""

    mean: Floats
    scale: Floats
    feature_weights: Floats
    enhancement_weights: Floats  # orth(W″) · S / max(A′ · orth(W″))

    @property
    def count(self) -> int:
        return self.feature_weights.shape[1] + self.enhancement_weights.shape[1]

    def chunks(self, features: Floats) -> Iterator[tuple[slice, Floats]]:
        """E, a few rows at a time: all of it would be ten times the size of the features."""
        for rows in _slices(len(features)):
            mapped = _affine((features[rows] - self.mean) / self.scale, self.feature_weights)
            enhanced = _affine(mapped, self.enhancement_weights)
            yield rows, np.hstack([mapped, np.tanh(enhanced, out=enhanced)], dtype=np.float64)

    def solve(self, features: Floats, wanted: Floats, ridge: float, subsets: Mask) -> list[Floats]:
        """Eq. 10: the output weights W for each of a few subsets of the rows.

        Each row is read once, so further subsets, like further columns of `wanted`, cost little.
        """
        grams = np.zeros((len(subsets), self.count, self.count))
        moments = np.zeros((len(subsets), self.count, wanted.shape[1]))
        membership = 2 ** np.arange(len(subsets)) @ subsets
        for alike in (np.flatnonzero(membership == each) for each in np.unique(membership)):
            gram, moment = np.zeros_like(grams[0]), np.zeros_like(moments[0])
            for rows, nodes in self.chunks(features[alike]):
                gram += nodes.T @ nodes
                moment += nodes.T @ wanted[alike[rows]]
            for subset in np.flatnonzero(subsets[:, alike[0]]):
                grams[subset] += gram
                moments[subset] += moment
        return [_ridge_solve(*pair, ridge) for pair in zip(grams, moments, strict=True)]

    def predict(self, features: Floats, output_weights: Floats) -> Floats:
        return np.concatenate([nodes @ output_weights for _, nodes in self.chunks(features)])


def fit_nodes(features: Floats, shape: NodeCounts, seed: int) -> Nodes:
    random = np.random.default_rng(seed)
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = features.std(axis=0, dtype=np.float64).astype(np.float32)
    # A constant feature is scaled to zero rather than having its rounding error blown up.
    scale = np.where(spread > 1e-6 * np.abs(mean), spread, np.inf)
    scores = (features - mean) / scale

    augmented = np.column_stack([scores, np.ones(len(scores))])
    drawn = random.uniform(-1, 1, (shape.groups, augmented.shape[1], shape.nodes_per_group))
    feature_weights = np.hstack(
        [*sparse_autoencode(augmented.T @ augmented, drawn)], dtype=np.float32
    )
    mapped = _affine(scores, feature_weights)

    drawn = random.uniform(-1, 1, (mapped.shape[1] + 1, shape.enhancement_nodes))
    left, _, right = np.linalg.svd(drawn, full_matrices=False)
    orthonormal = (left @ right).astype(np.float32)
    peak = max(np.abs(_affine(mapped[rows], orthonormal)).max() for rows in _slices(len(mapped)))
    return Nodes(mean, scale, feature_weights, orthonormal * np.float32(shape.shrinkage / peak))


def sparse_autoencode(gram: Floats, drawn: Floats) -> Floats:
    """Eq. 8 for each random matrix W′ in `drawn`: arg min ‖F W′ Wᵀ - F‖² + λ‖W‖₁, by ADMM.

    F enters only through `gram`, FᵀF, so the cost does not grow with the instances.
    """
    cross = drawn.mT @ gram
    inverse = np.linalg.inv(cross @ drawn + np.eye(drawn.shape[-1]))
    start = inverse @ cross
    sparse, dual = np.zeros_like(start), np.zeros_like(start)
    for _ in range(_LASSO_STEPS):
        moved = start + inverse @ (sparse - dual) + dual
        dual = moved.clip(-SPARSITY / 2, SPARSITY / 2)
        sparse = moved - dual
    return sparse.mT


def _ridge_solve(gram: Floats, moments: Floats, ridge: float) -> Floats:
    # The paper's 2^-30 is below the rounding of a large Gram matrix, and would leave it singular
    # whenever two nodes agree.
    ridge = max(ridge, np.finfo(float).eps * len(gram) * gram.diagonal().max())
    return linalg.cho_solve(linalg.cho_factor(gram + ridge * np.eye(len(gram))), moments)


def _affine(values: Floats, weights: Floats) -> Floats:
    result = values @ weights[:-1]
    result += weights[-1]
    return result


def _slices(count: int) -> Iterator[slice]:
    return (slice(first, first + _CHUNK) for first in range(0, count, _CHUNK))
