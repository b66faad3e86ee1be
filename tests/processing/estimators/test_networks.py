import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.utils import compute_sample_weight

from processing.estimators.networks import Examples, Network, train_networks


def examples(rows, features, subsets=1, seed=0):
    random = np.random.default_rng(seed)
    values = random.random((rows, features))
    positive = values[:, 0] + random.normal(0, 0.2, rows) > 0.5
    return Examples(values, positive, ~np.eye(subsets, rows, dtype=bool))


def train(sets, epochs=60):
    return train_networks(sets, epochs=epochs, learning_rate=0.01, seed=3)


@pytest.mark.parametrize(("inputs", "nodes"), [(1, 1), (2, 1), (16, 15)])
def test_there_is_one_hidden_node_fewer_than_inputs(inputs, nodes):
    assert Network.untrained(inputs, 0).hidden.shape == (nodes, inputs + 1)


@pytest.mark.parametrize("features", [1, 5])
def test_training_follows_scikit_learn_from_the_same_start(features):
    data, start = examples(80, features, subsets=3), Network.untrained(features, 3)

    class FromOurStart(MLPClassifier):
        def _initialize(self, *arguments):
            super()._initialize(*arguments)
            self.coefs_ = [start.hidden[:, :-1].T.copy(), start.output[:-1, None].copy()]
            self.intercepts_ = [start.hidden[:, -1].copy(), start.output[-1:].copy()]

    reference = FromOurStart(
        (len(start.hidden),), "logistic", alpha=0, learning_rate_init=0.01, max_iter=300,
        n_iter_no_change=300,
    )  # fmt: skip
    values, positive = data.values[data.subsets[2]], data.positive[data.subsets[2]]
    with pytest.warns(ConvergenceWarning):
        reference.fit(values, positive, compute_sample_weight("balanced", positive))

    ours = train([data], epochs=300)[0][2]

    expected = reference.predict_proba(data.values)[:, 1]
    assert ours.probability(data.values) == pytest.approx(expected, abs=2e-3)


def test_a_network_is_the_same_whatever_is_trained_beside_it():
    sets = [examples(30, 4, 2), examples(50, 2), examples(45, 4, 5, 1), examples(200, 16, 90)]

    for data, networks in zip(sets, train(sets), strict=True):
        [[alone]] = train([Examples(data.values, data.positive, data.subsets[-1:])])
        assert len(networks) == len(data.subsets)
        assert networks[-1].hidden == pytest.approx(alone.hidden, abs=1e-3)


def test_a_row_that_is_left_out_teaches_nothing():
    data = examples(40, 3)
    flipped = data.positive ^ (np.arange(40) == 0)

    [[one]], [[other]] = train([data]), train([Examples(data.values, flipped, data.subsets)])

    assert np.array_equal(one.hidden, other.hidden)
