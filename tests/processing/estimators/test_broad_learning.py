import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Lasso

from processing.estimators.broad_learning import SPARSITY, NodeCounts, fit_nodes, sparse_autoencode


def with_ones(values):
    return np.column_stack([values, np.ones(len(values))])


def lasso(features, drawn):
    solver = Lasso(SPARSITY / (2 * len(features)), fit_intercept=False, tol=1e-12, max_iter=10**5)
    return solver.fit(features @ drawn, features).coef_


def fit_predict(training, wanted, test, shape):
    nodes = fit_nodes(training, shape, seed=3)
    [weights] = nodes.solve(training, wanted, 2**-30, np.ones((1, len(training)), bool))
    return nodes.predict(test, weights)


def test_sparse_autoencoder_finds_the_lasso_minimum():
    random = np.random.default_rng(0)
    features = random.normal(size=(60, 6)) * [1, 1, 1, 1, 1, 1e-6]
    drawn = random.uniform(-1, 1, (2, 6, 3))

    found = sparse_autoencode(features.T @ features, drawn)

    np.testing.assert_allclose(found, [lasso(features, w) for w in drawn], atol=1e-7)
    assert not found[:, -1].any()


def test_agrees_with_the_equations():
    data = np.random.default_rng(0)
    training, test = data.normal(3, 2, (2500, 8)), data.normal(3, 2, (50, 8))
    y = np.sin(training[:, :2])

    random = np.random.default_rng(3)
    f, f_t = (with_ones((x - training.mean(0)) / training.std(0)) for x in (training, test))
    w_a = np.hstack([lasso(f, random.uniform(-1, 1, (9, 3))) for _ in range(2)])  # Eq. 8
    a, a_t = f @ w_a, f_t @ w_a  # Eq. 7
    drawn = random.uniform(-1, 1, (7, 30))
    values, vectors = np.linalg.eigh(drawn @ drawn.T)
    orth = vectors @ np.diag(values**-0.5) @ vectors.T @ drawn
    peak = np.abs(with_ones(a) @ orth).max()
    with np.errstate(over="ignore"):
        e, e_t = (
            np.hstack([x, 2 / (1 + np.exp(-2 * with_ones(x) @ orth * 1200 / peak)) - 1])  # Eq. 9
            for x in (a, a_t)
        )
    w = np.linalg.inv(e.T @ e + np.eye(36) * 2**-30) @ e.T @ y  # Eq. 10

    found = fit_predict(
        training.astype(np.float32), y, test.astype(np.float32), NodeCounts(2, 3, 30)
    )

    np.testing.assert_allclose(found, e_t @ w, atol=1e-4)


def test_enhancement_nodes_learn_what_no_line_can():
    points = np.random.default_rng(0).normal(size=(3000, 2)).astype(np.float32)
    labels = np.sign(points[:, :1] * points[:, 1:])

    found = fit_predict(points[:2000], labels[:2000], points[2000:], NodeCounts(4, 2, 200))

    assert np.mean(np.sign(found) == labels[2000:]) > 0.9


@given(rows=st.integers(1, 40), rank=st.integers(0, 3), level=st.sampled_from([0, 0.1, 1e4]))
def test_flat_and_repeated_features_give_finite_answers(rows, rank, level):
    random = np.random.default_rng(rows)
    features = level + random.normal(size=(rows, rank)) @ random.normal(size=(rank, 6))
    features = features.astype(np.float32)

    found = fit_predict(features, np.ones((rows, 1)), features, NodeCounts(3, 4, 20))

    np.testing.assert_allclose(found, 1, atol=1e-3)


def test_each_subset_is_solved_as_if_it_were_alone():
    random = np.random.default_rng(0)
    features, wanted = random.normal(size=(300, 5)).astype(np.float32), random.random((300, 2))
    nodes, subsets = fit_nodes(features, NodeCounts(1, 4, 10), 0), random.random((4, 300)) < 0.7

    for rows, weights in zip(subsets, nodes.solve(features, wanted, 0.1, subsets), strict=True):
        [alone] = nodes.solve(features[rows], wanted[rows], 0.1, rows[None, rows])
        np.testing.assert_allclose(weights, alone, atol=1e-4)
