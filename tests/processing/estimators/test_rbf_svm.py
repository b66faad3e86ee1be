import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from processing.estimators.rbf_svm import couple, fit_rbf_svm, grid_search

COSTS, GAMMAS = (0.25, 4, 64, 256), (0.005, 0.05, 0.5)


def problem(classes, seed=0):
    values, labels = make_classification(
        90, 8, n_informative=5, n_classes=classes, class_sep=1.5, random_state=seed
    )
    labels[:15] = 0
    return values, labels, list(StratifiedKFold(3).split(values, labels))


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_scores_and_choice_equal_grid_search_cv(classes):
    values, labels, splits = problem(classes, seed=classes)
    reference = GridSearchCV(
        SVC(class_weight="balanced"), {"C": COSTS, "gamma": GAMMAS}, cv=splits,
        scoring="balanced_accuracy",
    ).fit(values, labels)  # fmt: skip

    search = grid_search(values, labels, splits, COSTS, GAMMAS)

    assert {"C": search.cost, "gamma": search.gamma} == reference.best_params_
    assert search.scores.ravel() == pytest.approx(reference.cv_results_["mean_test_score"])


def test_probabilities_come_from_scikit_learns_margins():
    values, labels, splits = problem(4)
    machine, search, _ = fit_rbf_svm(values, labels, 4, splits, COSTS, GAMMAS)
    reference = SVC(
        C=search.cost, gamma=search.gamma, class_weight="balanced", decision_function_shape="ovo"
    ).fit(values, labels)

    expected = machine.from_margins(reference.decision_function(values + 0.1))
    assert machine.probabilities(values + 0.1) == pytest.approx(expected, abs=1e-2)


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=6))
def test_coupling_recovers_the_probabilities_behind_consistent_pairs(shares):
    truth = np.array(shares) / sum(shares)
    first, second = np.triu_indices(len(truth), 1)
    wins = truth[first] / (truth[first] + truth[second])

    assert couple(wins[None], len(truth))[0] == pytest.approx(truth)


def test_classes_absent_from_a_split_or_from_all_training():
    labels = np.repeat([0, 2, 3, 2, 3], 6)
    values = labels[:, None] + np.random.default_rng(0).normal(0, 0.05, (30, 2))
    splits = [(np.arange(18, 30), np.arange(18)), (np.arange(18), np.arange(18, 24))]

    machine, _, held_out = fit_rbf_svm(values, labels, 4, splits, COSTS, GAMMAS)

    assert held_out[6:24].argmax(axis=1).tolist() == labels[6:24].tolist()
    assert np.isnan(held_out[24:]).all()
    assert not machine.probabilities(values)[:, 1].any()


def test_without_splits_it_still_learns():
    labels = np.array([0, 0, 1, 1])
    values = np.array([[0.0], [0.2], [3], [3.1]])

    machine, search, _ = fit_rbf_svm(values, labels, 2, [], COSTS, GAMMAS)

    assert (search.cost, search.gamma) == (64, 0.05)
    assert machine.probabilities(values).argmax(axis=1).tolist() == labels.tolist()
