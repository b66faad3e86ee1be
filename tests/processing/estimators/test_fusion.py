import numpy as np
import pytest

from processing.estimators.fusion import fuse, recall_weights

ABSENT = [np.nan, np.nan]


def test_weights_are_each_voters_recall_on_the_rows_it_had():
    first, second = [0.9, 0.1], [0.2, 0.8]
    votes = np.array(
        [
            [first, first, second, second, first],
            [ABSENT, second, first, second, second],
            [first, first, first, ABSENT, ABSENT],
        ]
    )

    weights = recall_weights(votes, np.array([0, 0, 0, 1, 1]))

    assert weights == pytest.approx(np.array([[2 / 3, 1 / 2], [1 / 2, 1], [1, 1 / 2]]))
    expected = recall_weights(votes, np.array([0, 0, 0, 1, 1]), expected=True)
    assert expected == pytest.approx(np.array([[2 / 3, 0.45], [0.55, 0.8], [0.9, 1 / 2]]))


def test_worked_example_where_weights_overturn_the_plain_sum():
    votes = np.array([[[0.7, 0.2, 0.1]], [[0.2, 0.6, 0.2]]])
    weights = np.array([[0.3, 0.5, 0.9], [0.5, 0.9, 0.4]])

    # 0.21 + 0.10, 0.10 + 0.54 and 0.09 + 0.08, out of 1.12.
    assert fuse(votes, weights)[0] == pytest.approx([31 / 112, 64 / 112, 17 / 112])
    assert fuse(votes, np.ones((2, 3)))[0] == pytest.approx([0.45, 0.4, 0.15])


def test_the_voters_present_decide():
    votes = np.array([[ABSENT, [0.3, 0.7], ABSENT], [[0.5, 0.5], ABSENT, ABSENT]])

    fused = fuse(votes, np.array([[0, 0], [0.6, 0.2]]))

    assert fused == pytest.approx(np.array([[0.75, 0.25], [0.3, 0.7], ABSENT]), nan_ok=True)
