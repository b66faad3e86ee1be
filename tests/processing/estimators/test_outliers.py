import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import mahalanobis

from processing.estimators.outliers import class_outliers, squared_distances


def test_worked_example():
    # The variances are 8/3 and 2/3 with no covariance, so each point is at 4 / (8/3) = 1 / (2/3).
    distances, dimensions = squared_distances(np.array([[2.0, 0], [-2, 0], [0, 1], [0, -1]]))

    assert (distances, dimensions) == (pytest.approx([1.5] * 4), 2)


@given(st.integers(0, 1000), st.integers(2, 6))
def test_distances_equal_scipys_whatever_copies_and_constants_are_added(seed, features):
    random = np.random.default_rng(seed)
    values = random.normal(size=(40, features)) * 10.0 ** random.integers(-3, 4, features)
    inverse = np.linalg.inv(np.cov(values.T))
    padded = np.column_stack([values, 100 - values[:, 0], np.full(40, 0.1)])

    distances, dimensions = squared_distances(padded)

    assert dimensions == features
    assert distances == pytest.approx(
        [mahalanobis(row, values.mean(axis=0), inverse) ** 2 for row in values], rel=1e-5
    )


def test_a_row_is_judged_against_its_own_class():
    labels = np.repeat([0, 1], 50)
    values = np.random.default_rng(0).uniform(-1, 1, (100, 2)) + 10 * labels[:, None]
    values[3] = 10

    assert np.flatnonzero(class_outliers(values, labels, 0.99)).tolist() == [3]
    assert not class_outliers(values, labels, 1).any()


def test_tiny_and_constant_classes_lose_nothing():
    values = np.vstack([np.ones((5, 16)), np.random.default_rng(0).normal(size=(5, 16))])

    assert not class_outliers(values, np.array([0] * 5 + [1] * 4 + [2]), 0.95).any()
