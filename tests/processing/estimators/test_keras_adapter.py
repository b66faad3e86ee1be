from collections import defaultdict

import numpy as np
import pytest

from processing.errors import InputError
from processing.estimators.autoencoder import AutoEncoder, Encoder
from processing.estimators.epochs import Schedule, train
from processing.estimators.keras_adapter import predict, untrained
from processing.estimators.sequence_networks import SequenceNetwork
from processing.workspace import Progress

NETWORK = SequenceNetwork("cnn-2", length=8, channels=2, width=4, outputs=1, loss="squared_error")
SCHEDULE = Schedule(max_epochs=12, batch_size=64, seed=0)


class Curves(Progress):
    def __init__(self):
        self.points = defaultdict(list)

    def point(self, curve, value):
        self.points[curve].append(value)


def waves(count, seed):
    phases = np.random.default_rng(seed).uniform(0, 7, (count, 1, 1))
    return (0.5 + np.sin(phases + np.arange(8)[:, None] / 2) * [0.5, 0.3]).astype(np.float32)


def fit(training, validation):
    return train(untrained(NETWORK, SCHEDULE), training, validation, SCHEDULE, Progress(), "Test")


def rated(inputs, rating):
    return inputs, np.full((len(inputs), 1), rating, np.float32)


def test_training_lowers_the_loss_and_reports_it_live():
    curves, network = Curves(), AutoEncoder(8, 2, 16, 2, seed=0)

    trained = train(network, (waves(900, 0),) * 2, (waves(30, 1),) * 2, SCHEDULE, curves, "Test")

    assert trained.losses[-1, 1] < trained.losses[0, 1] - 0.05
    assert curves.points["Test, validation loss"] == list(trained.losses[:, 1])


def test_earlier_training_leaves_no_trace():
    first, _, again = (fit(rated(waves(70, s), 1), rated(waves(9, 1), 1)) for s in (0, 5, 0))

    for before, after in zip(first.weights, again.weights, strict=True):
        np.testing.assert_array_equal(before, after)


def test_stops_after_five_epochs_without_gain_and_keeps_the_best_weights():
    inputs = waves(64, 0)

    trained = fit(rated(inputs, 3), rated(inputs, -3))

    outputs = predict(NETWORK, trained.weights, inputs, SCHEDULE)
    assert len(trained.losses) == 6
    assert np.mean((outputs + 3) ** 2) == pytest.approx(trained.losses[0, 1], rel=1e-5)


def test_divergence_is_explained():
    with pytest.raises(InputError, match="diverged in epoch 1"):
        fit(rated(waves(9, 0), np.nan), rated(waves(9, 1), 1))


@pytest.mark.parametrize(
    ("length", "channels", "taps"), [(8, 1, 1), (8, 2, 4), (9, 6, 5), (3, 2, 8)]
)
def test_the_autoencoder_learns_and_encodes_as_it_would_in_keras(length, channels, taps):
    untrained(NETWORK, SCHEDULE)  # the adapter sets TensorFlow up
    import keras

    conv, random = keras.layers.Conv1D, np.random.default_rng(0)
    encoder = keras.Sequential([conv(1, 1), conv(7, taps, padding="same", activation="relu")])
    model = keras.Sequential([encoder, conv(channels, taps, padding="same")])
    model.compile(
        keras.optimizers.Adadelta(1.0, epsilon=1e-6),
        keras.losses.BinaryCrossentropy(from_logits=True),
        run_eagerly=True,
    )
    model.build((None, length, channels))
    ours = AutoEncoder(length, channels, 7, taps, seed=0)

    def as_in_keras():
        mixing, offset, kernels, biases, decoder, levels = ours.parts
        return [mixing[None, :, None], offset, kernels[:, None], biases, decoder.mT, levels]

    model.set_weights(as_in_keras())
    for batch in random.random((3, 5, length, channels), np.float32):
        model.reset_metrics()
        assert ours.step(batch, batch) == pytest.approx(model.train_on_batch(batch, batch), 1e-5)

    for found, expected in zip(as_in_keras(), model.get_weights(), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)
    inputs = random.random((10_000, length, channels), np.float32)
    latent = Encoder(*ours.weights()).encode(inputs)
    np.testing.assert_allclose(latent, encoder(inputs).numpy().max(axis=1), atol=1e-4)
