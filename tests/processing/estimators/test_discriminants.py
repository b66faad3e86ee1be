import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from processing.estimators.discriminants import RIDGE, Gaussians

POSITIVE = np.arange(60) < 20
VALUES = np.random.default_rng(0).random((60, 3)) * (1 + POSITIVE[:, None])
SUBSETS = ~np.eye(4, 60, dtype=bool)
FITTED = Gaussians.fit(VALUES, POSITIVE, SUBSETS)


def reference_odds(values):
    fitted = LinearDiscriminantAnalysis("lsqr", priors=[0.5, 0.5]).fit(
        values[SUBSETS[2]], POSITIVE[SUBSETS[2]]
    )
    return pytest.approx(fitted.decision_function(values), abs=0.02)


def test_the_linear_rule_is_scikit_learns():
    assert FITTED.linear(2, VALUES) == reference_odds(VALUES)
    assert FITTED.each_alone(2, VALUES)[:, 1] == reference_odds(VALUES[:, [1]])


def test_the_quadratic_rule_is_the_log_ratio_of_two_normal_densities():
    def log_density(members):
        own = VALUES[members & SUBSETS[2]]
        covariance = np.cov(own.T, ddof=0) + RIDGE * np.eye(3)
        return multivariate_normal(own.mean(axis=0), covariance).logpdf(VALUES)

    assert FITTED.quadratic(2, VALUES) == pytest.approx(
        log_density(POSITIVE) - log_density(~POSITIVE)
    )


def test_copies_and_constants_do_no_harm():
    values = np.column_stack([POSITIVE, POSITIVE, np.zeros(60)])

    fitted = Gaussians.fit(values, POSITIVE, SUBSETS)

    assert np.array_equal(fitted.quadratic(0, values) > 0, POSITIVE)
    assert np.array_equal(fitted.linear(0, values) > 0, POSITIVE)
