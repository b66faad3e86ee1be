"""Two-class Gaussian discriminants for many subsets of the same rows at once."""

from dataclasses import dataclass

import numpy as np

from processing.signals import Floats, Mask

# Added to each variance of features scaled 0 to 1, so that copies and constants do no harm.
RIDGE = 1e-4


def class_shares(positive: Mask, subsets: Mask) -> Floats:
    """Each row's share of its class in each subset, as (subset, class, row)."""
    members = subsets[:, None, :] & np.array([~positive, positive])
    return members / members.sum(axis=2, keepdims=True).clip(min=1)


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Arrays are (subset, class, ...). Rules give the positive class's log odds at equal priors."""

    means: Floats
    covariances: Floats

    @classmethod
    def fit(cls, values: Floats, positive: Mask, subsets: Mask) -> "Gaussians":
        """`subsets` is (subset, row), and each holds both classes."""
        shares = class_shares(positive, subsets)
        means = shares @ values
        products = (values[:, :, None] * values[:, None, :]).reshape(len(values), -1)
        squares = (shares @ products).reshape(*means.shape, -1)
        covariances = squares - means[..., None] * means[..., None, :]
        return cls(means, covariances + RIDGE * np.eye(values.shape[1]))

    def quadratic(self, subset: int, values: Floats) -> Floats:
        offsets = values - self.means[subset][:, None]
        covariances = self.covariances[subset]
        distances = (offsets * np.linalg.solve(covariances, offsets.mT).mT).sum(axis=2)
        costs = distances + np.linalg.slogdet(covariances).logabsdet[:, None]
        return (costs[0] - costs[1]) / 2

    def linear(self, subset: int, values: Floats) -> Floats:
        offsets, step, pooled = self._pooled(subset, values)
        return offsets @ np.linalg.solve(pooled, step)

    def each_alone(self, subset: int, values: Floats) -> Floats:
        """The linear rule on one feature at a time, as (row, feature)."""
        offsets, step, pooled = self._pooled(subset, values)
        return offsets * step / np.diag(pooled)

    def _pooled(self, subset: int, values: Floats) -> tuple[Floats, Floats, Floats]:
        low, high = self.means[subset]
        pooled = self.covariances[subset].mean(axis=0)
        return values - (low + high) / 2, high - low, pooled
