"""Regularised canonical correlation analysis (Zhang et al. 2021, Eqs. 4-6)."""

from dataclasses import dataclass

import numpy as np

from processing.signals import Floats

_NO_CORRELATION = 1e-12  # of the strongest: below it, a direction is rounding error


@dataclass(frozen=True, eq=False)
class Cca:
    first: Floats  # H1: the first view's columns by components
    second: Floats  # H2
    correlations: Floats

    def transform(self, first: Floats, second: Floats) -> Floats:
        """[φ1 H1, φ2 H2]. As in the paper, the means are not taken off here."""
        return np.hstack([first @ self.first, second @ self.second])


def fit_cca(
    first: Floats, second: Floats, components: int, ridge: float = 1.0, centre: bool = True
) -> Cca:
    """Components beyond the rank of the cross-covariance are zero. `ridge` must be positive."""
    (first, first_basis), (second, second_basis) = _reduce(first, centre), _reduce(second, centre)
    degrees = max(len(first) - 1, 1)
    whiten_first = _inverse_root(first.T @ first / degrees, ridge)
    whiten_second = _inverse_root(second.T @ second / degrees, ridge)
    left, correlations, right = np.linalg.svd(
        whiten_first @ (first.T @ second / degrees) @ whiten_second, full_matrices=False
    )
    rank = min(components, int(np.sum(correlations > _NO_CORRELATION * correlations[0])))
    to_first = first_basis @ (whiten_first @ left[:, :rank])
    to_second = second_basis @ (whiten_second @ right[:rank].T)
    # A pair's sign is arbitrary, and LAPACK builds differ on it.
    signs = np.sign(to_first[np.abs(to_first).argmax(axis=0), np.arange(rank)])
    spare = (0, components - rank)
    return Cca(
        np.pad(to_first * signs, [(0, 0), spare]).astype(np.float32),
        np.pad(to_second * signs, [(0, 0), spare]).astype(np.float32),
        np.pad(correlations[:rank], spare),
    )


def _reduce(view: Floats, centre: bool) -> tuple[Floats, Floats]:
    """The view in an orthonormal basis of its rows, where that makes it narrower."""
    view = view.astype(np.float64)
    if centre:
        view -= view.mean(axis=0)
    if len(view) >= view.shape[1]:
        return view, np.eye(view.shape[1])
    basis, coordinates = np.linalg.qr(view.T)
    return coordinates.T, basis


def _inverse_root(covariance: Floats, ridge: float) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return vectors / np.sqrt(values.clip(min=0) + ridge) @ vectors.T
