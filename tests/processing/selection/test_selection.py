from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from processing.evaluation.settings import RunSpec
from processing.methods.features.selecting import select_features
from processing.selection.choose import choose_features, selection_section
from processing.selection.divergence import divergences, gain_curve, stop_count
from processing.selection.information import mutual_information, quantile_bins
from processing.selection.settings import SelectionSettings
from tests.processing.evaluation.studies import grid

CLASSES = np.repeat([0, 1], 4)


def test_divergence_of_a_worked_example():
    x = np.array([[0, 0, 0, 1, 0, 1, 1, 1], [7] * 8], float).T
    # Counts of 3 and 1, each with half a window added, give shares of 0.7 and 0.3.
    expected = 0.7 * log2(0.7 / 0.3) + 0.3 * log2(0.3 / 0.7)
    assert divergences(x, CLASSES, bins=2) == pytest.approx([expected, 0])


def test_gain_of_a_worked_example():
    x = np.array([[1, 2, 3, 9, 5, 6, 7, 8], [0, 0, 0, 1, 0, 0, 0, 0]], float).T
    # The first splits off three of class 0 and leaves 1 against 4; the second settles that one.
    left = -(0.2 * log2(0.2) + 0.8 * log2(0.8))
    assert gain_curve(x, CLASSES) == pytest.approx([1 - 5 / 8 * left, 1])


@pytest.mark.parametrize(
    ("gains", "count"),
    [
        ([0.2, 0.5, 0.7, 0.72, 0.8], 3),
        ([0.2, 0.21, 0.6, 0.61], 3),
        ([0.1, 0.2, 0.3], 3),
        ([1.0, 1.0, 1.0], 1),
        ([0.4], 1),
    ],
)
def test_stop_of_worked_examples(gains, count):
    assert stop_count(np.array(gains)) == count


@given(st.integers(0, 10_000))
def test_gain_never_falls_and_information_matches_scikit_learn(seed):
    random = np.random.default_rng(seed)
    x, y = random.integers(0, 20, (120, 5)).astype(float), random.choice([0, 2, 5], 120)
    gains = gain_curve(x, y)
    assert (np.diff([0, *gains, log2(3)]) > -1e-12).all()
    expected = [mutual_info_score(y, column) / np.log(2) for column in quantile_bins(x, 10).T]
    assert mutual_information(x, y) == pytest.approx(expected)


@pytest.mark.parametrize("selection", ["kld", "mutual-information", "forward"])
@pytest.mark.parametrize("continuous", [False, True])
def test_planted_features_are_found(selection, continuous):
    x = np.random.default_rng(0).normal(size=(600, 12))
    x[:, 0] = 1
    planted = x[:, 3] - x[:, 8]
    halves = np.arange(300), np.arange(300, 600)
    chosen = choose_features(
        x,
        planted if continuous else (planted > 0).astype(int),
        SelectionSettings(selection=selection, max_features=4),
        lambda: [halves, halves[::-1]],
    )
    assert set(chosen[:2]) == {3, 8}
    assert len(chosen) <= 4


def test_the_report_counts_folds():
    table = selection_section([["a", "b"], ["b"], ["c", "b"], ["b", "a"]]).blocks[1]
    assert table.rows == [["b", 1, 1.5], ["a", 0.5, 1.5], ["c", 0.25, 1]]


def test_selection_as_a_job_names_the_feature_and_its_cost():
    settings = {"features": "mean,diff1_sd,diff2_sd", "max_features": 1, "window_s": 2}
    chosen, comparison = select_features(grid(), RunSpec("features", "condition", "", settings))
    ((label, share, _),) = chosen.blocks[1].rows
    assert "mean" in label.lower()
    assert share == 1
    assert [row[0] for row in comparison.blocks[0].rows] == ["All features", "Chosen features"]
