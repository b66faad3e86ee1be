import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.estimators.cca import fit_cca


def transcribed(phi1, phi2, k):
    """Eqs. 4-6, with the cross-covariance the right way round."""
    n = len(phi1)
    s11 = phi1.T @ phi1 / (n - 1) + np.eye(phi1.shape[1])
    s22 = phi2.T @ phi2 / (n - 1) + np.eye(phi2.shape[1])
    s12 = phi1.T @ phi2 / (n - 1)
    e1, v1 = np.linalg.eigh(s11)
    e2, v2 = np.linalg.eigh(s22)
    root1, root2 = v1 @ np.diag(e1**-0.5) @ v1.T, v2 @ np.diag(e2**-0.5) @ v2.T
    u, d, vt = np.linalg.svd(root1 @ s12 @ root2)
    return root1 @ u[:, :k], root2 @ vt.T[:, :k], d[:k]


@pytest.mark.parametrize("rows", [8, 200], ids=["wide", "tall"])
@pytest.mark.parametrize("centre", [True, False])
def test_agrees_with_the_equations(rows, centre):
    random = np.random.default_rng(0)
    first, second = random.normal(2, 3, (rows, 12)), random.normal(1, 2, (rows, 15))
    h1, h2, d = transcribed(first - centre * first.mean(0), second - centre * second.mean(0), 5)

    cca = fit_cca(first, second, 5, centre=centre)

    signs = np.sign(np.sum(cca.first * h1, axis=0))
    expected = np.hstack([first @ h1 * signs, second @ h2 * signs])
    np.testing.assert_allclose(cca.correlations, d)
    np.testing.assert_allclose(cca.transform(first, second), expected, atol=1e-5)


def test_recovers_a_planted_source_beneath_louder_private_ones():
    random = np.random.default_rng(1)
    shared = random.normal(size=(3000, 1))
    first, second = (
        np.hstack([3 * shared, random.normal(0, 9, (3000, 4))]) @ random.normal(size=(5, 20))
        + random.normal(size=(3000, 20))
        for _ in range(2)
    )

    cca = fit_cca(first[:2000], second[:2000], 2)

    unseen = cca.transform(first[2000:], second[2000:])
    recovered = np.abs(np.corrcoef(shared[2000:, 0], unseen.T)[0, 1:])
    assert recovered[[0, 2]].min() > 0.98
    assert recovered[[1, 3]].max() < 0.15


@given(rows=st.integers(1, 30), rank=st.integers(0, 6), components=st.integers(1, 12))
def test_components_past_the_rank_are_zero(rows, rank, components):
    random = np.random.default_rng(rows)
    first = 0.5 + random.normal(size=(rows, rank)) @ random.normal(size=(rank, 8))
    second = random.normal(size=(rows, 8))

    cca = fit_cca(first, second, components)

    assert np.isfinite(cca.transform(first, second)).all()
    assert cca.first.any(axis=0).sum() == min(rank, rows - 1, components)
