import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold

from processing.estimators.ridge_stack import PENALTIES, Blocks, blend, fit_class_stack, fit_stack


def problem(seed, outputs=1, rows=240):
    rng = np.random.default_rng(seed)
    matrices = [rng.normal(0.3, 1, (rows, width)).astype(np.float32) for width in (5, 8)]
    targets = 5 + matrices[0] @ rng.normal(size=(5, outputs)) + rng.normal(size=(rows, outputs))
    return rng, matrices, targets, rng.integers(6, size=rows)


@given(st.integers(0, 1000), st.integers(1, 3))
def test_equals_scikit_learn_on_rows_that_repeat_or_are_left_out(seed, outputs):
    rng, matrices, targets, groups = problem(seed, outputs)
    rows = np.sort(rng.integers(240, size=200))
    splits = list(GroupKFold(3).split(rows, groups=groups[rows]))

    def members(train, test):
        scores = [
            Ridge(penalty * len(train)).fit(matrix[train], targets[train]).predict(matrix[test])
            for matrix in matrices
            for penalty in PENALTIES
        ]
        return (
            np.stack(scores, -1).reshape(len(test), outputs, -1) - targets[train].mean(0)[:, None]
        )

    held_out = rows[np.concatenate([test for _, test in splits])]
    scores = np.concatenate([members(rows[train], rows[test]) for train, test in splits])
    mean = targets[rows].mean(axis=0)
    shares = blend([(scores.T, targets[held_out] - mean)], 200)
    expected = mean + members(rows, np.arange(240)) @ shares

    stack = fit_stack(Blocks(matrices, groups), rows, targets[rows], splits, trials=200)

    found = stack.intercept + sum(m @ w for m, w in zip(matrices, stack.weights, strict=True))
    np.testing.assert_allclose(found, expected, atol=2e-3)


@given(st.integers(0, 1000), st.integers(2, 4))
def test_classes_are_fitted_as_their_indicators_are(seed, classes):
    _, matrices, targets, groups = problem(seed, classes)
    rows, labels, blocks = np.arange(240), targets.argmax(axis=1), Blocks(matrices, groups)
    splits = list(GroupKFold(3).split(rows, groups=groups))
    found = fit_class_stack(blocks, rows, labels, classes, splits, 200)
    expected = fit_stack(blocks, rows, np.eye(classes)[labels], splits, 200)
    for name in ("intercept", "held_out_scores", "held_out_means"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-4)
    np.testing.assert_allclose(np.vstack(found.weights), np.vstack(expected.weights), atol=1e-4)


def test_a_block_of_noise_gets_next_to_no_weight():
    _, matrices, targets, groups = problem(0, rows=2000)
    rows = np.arange(2000)
    splits = list(GroupKFold(3).split(rows, groups=groups))
    useful, noise = fit_stack(Blocks(matrices, groups), rows, targets, splits, trials=200).weights
    assert np.linalg.norm(noise) < 0.02 * np.linalg.norm(useful)


def test_a_constant_target_is_predicted_as_it_is():
    _, matrices, _, groups = problem(0)
    rows = np.arange(240)
    splits = list(GroupKFold(3).split(rows, groups=groups))
    stack = fit_stack(Blocks(matrices, groups), rows, np.full((240, 1), 4.0), splits, trials=200)
    assert stack.intercept == pytest.approx(4)
    assert not any(weights.any() for weights in stack.weights)


def test_a_folds_matrices_are_freed_at_once():
    blocks = Blocks([np.ones((4, 2))], np.zeros(4, int))
    blocks.moments(np.arange(4), np.ones((4, 1)))
    matrix = weakref.ref(blocks.matrices[0])
    del blocks
    assert matrix() is None
