"""The only door to TensorFlow: arrays go in, and weights come out as plain arrays."""

import functools
import os
from collections.abc import Hashable
from typing import Any, Literal, Protocol

import numpy as np

from processing.estimators.epochs import Learner, Schedule
from processing.signals import Floats

Loss = Literal["cross_entropy", "squared_error"]  # both on linear outputs


class Architecture(Hashable, Protocol):
    """A frozen description of a network. Equal descriptions share one compiled model."""

    @property
    def loss(self) -> Loss: ...

    def build(self, keras: Any) -> Any: ...


def untrained(architecture: Architecture, schedule: Schedule) -> Learner:
    """With Adadelta. What it learns does not depend on what was trained before."""
    network = _compile(architecture, schedule.batch_size, schedule.seed)
    network.restart()
    return network


def predict(
    architecture: Architecture,
    weights: list[Floats],
    inputs: Floats,
    schedule: Schedule,
) -> Floats:
    network = _compile(architecture, schedule.batch_size, schedule.seed)
    network.model.set_weights(weights)
    batches = schedule.batches(np.arange(len(inputs)))
    return np.concatenate([network.forward(inputs[rows]) for rows in batches])[: len(inputs)]


class _Network:
    """A model with its steps compiled by XLA, which is 25 times as fast here as plain kernels."""

    def __init__(self, architecture: Architecture, batch_size: int, seed: int) -> None:
        tf, keras = _load()
        keras.utils.set_random_seed(seed)
        self.model = model = architecture.build(keras)
        self.weights = model.get_weights
        optimizer = keras.optimizers.Adadelta(learning_rate=1.0)  # Keras's 0.001 barely learns
        optimizer.build(model.trainable_variables)
        self._start = [(v, v.numpy()) for v in (*model.variables, *optimizer.variables)]
        measure = {
            "cross_entropy": keras.losses.CategoricalCrossentropy(from_logits=True, reduction=None),
            "squared_error": keras.losses.MeanSquaredError(reduction=None),
        }[architecture.loss]

        def losses(inputs: Any, wanted: Any) -> Any:
            return tf.reduce_mean(tf.reshape(measure(wanted, model(inputs)), (batch_size, -1)), 1)

        def step(inputs: Any, wanted: Any) -> Any:
            with tf.GradientTape() as tape:
                mean = tf.reduce_mean(losses(inputs, wanted))
            optimizer.apply(tape.gradient(mean, model.trainable_variables))
            return mean

        compiled = functools.partial(tf.function, jit_compile=True, autograph=False)
        self.step, self.losses = compiled(step), compiled(losses)
        self.forward = compiled(lambda inputs: model(inputs))

    def restart(self) -> None:
        for variable, value in self._start:
            variable.assign(value)


_compile = functools.lru_cache(maxsize=4)(_Network)


@functools.cache
def _load() -> tuple[Any, Any]:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # unused by XLA, and announces itself
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # jobs may share a GPU
    # XLA splits its sums by the number of threads. A job's budget would so change the result.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "2")
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")
    import keras
    import tensorflow as tf

    tf.config.experimental.enable_op_determinism()
    return tf, keras
