"""Many small two-class networks with one sigmoid hidden layer, trained side by side.

Alone, such a network spends its time in Python's overhead. Stacked, each NumPy call serves dozens.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from scipy.special import expit

from processing.estimators.discriminants import class_shares
from processing.signals import Floats, Mask

# Adam's usual constants.
_MEAN_DECAY, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8
# Values per layer of a stack: few enough that an epoch's arrays stay in the processor's cache.
_STACK_VALUES = 128_000


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows shared by several networks, as in leave-one-out, where each trains on its own subset."""

    values: Floats
    positive: Mask
    subsets: Mask  # (network, row)


@dataclass(frozen=True, eq=False)
class Network:
    hidden: Floats  # a row per hidden node: its weights, then its bias
    output: Floats  # a weight per hidden node, then the bias

    @classmethod
    def untrained(cls, inputs: int, seed: int) -> "Network":
        """One hidden node fewer than inputs (at least one), with Glorot's uniform weights."""
        nodes = max(inputs - 1, 1)
        random = np.random.default_rng(seed)
        return cls(
            random.uniform(-1, 1, (nodes, inputs + 1)) * np.sqrt(2 / (inputs + nodes)),
            random.uniform(-1, 1, nodes + 1) * np.sqrt(2 / (nodes + 1)),
        )

    def probability(self, values: Floats) -> Floats:
        """That each row is of the positive class."""
        activity = expit(values @ self.hidden[:, :-1].T + self.hidden[:, -1])
        return expit(activity @ self.output[:-1] + self.output[-1])


def train_networks(
    examples: Sequence[Examples],
    *,
    epochs: int,
    learning_rate: float,
    seed: int,
) -> list[list[Network]]:
    """A network for each subset of each set of examples, by full-batch Adam on cross-entropy.

    The two classes count equally, however many rows they have.
    """
    networks: list[list[Network]] = [[] for _ in examples]
    for parts in _stacks(examples):
        stack = _Stack([part for _, part in parts], seed)
        stack.train(epochs, learning_rate)
        for place, (number, part) in enumerate(parts):
            networks[number] += [stack.network(place, each) for each in range(len(part.subsets))]
    return networks


def _stacks(examples: Sequence[Examples]) -> Iterator[list[tuple[int, Examples]]]:
    """Parts of one width and similar size, each with the number of the examples it is from."""
    parts = [
        (number, replace(each, subsets=subsets))
        for number, each in enumerate(examples)
        for subsets in np.array_split(each.subsets, math.ceil(_size(each) / _STACK_VALUES))
        if len(subsets)
    ]
    parts.sort(key=lambda part: (part[1].values.shape[1], -_size(part[1])))
    for _, group in groupby(parts, key=lambda part: part[1].values.shape[1]):
        left = list(group)
        while left:
            count = max(_STACK_VALUES // _size(left[0][1]), 1)
            yield left[:count]
            left = left[count:]


def _size(examples: Examples) -> int:
    return examples.values.size * len(examples.subsets)


class _Stack:
    """Networks of one shape. Activity is (part, node, subset, row); padding has no share."""

    def __init__(self, parts: Sequence[Examples], seed: int) -> None:
        start = Network.untrained(parts[0].values.shape[1], seed)
        nodes, columns = start.hidden.shape
        subsets, rows = np.max([part.subsets.shape for part in parts], axis=0)
        self._shape = len(parts), nodes, subsets
        self._half_inputs = np.full((len(parts), rows, columns), 0.5, np.float32)
        self._signs = np.zeros((len(parts), subsets, rows), np.float32)
        self._half_shares = np.zeros_like(self._signs)
        for place, part in enumerate(parts):
            count, length = part.subsets.shape
            self._half_inputs[place, :length, :-1] = part.values / 2
            self._signs[place, :, :length] = np.where(part.positive, 1, -1)
            shares = class_shares(part.positive, part.subsets).mean(axis=1)
            self._half_shares[place, :count, :length] = shares / 2
        self._half_inputs_by_column = self._half_inputs.mT.copy()
        self._activity = np.empty((len(parts), nodes, subsets, rows), np.float32)

        size = len(parts) * subsets * (start.hidden.size + start.output.size)
        self._weights, self._gradient = np.empty((2, size), np.float32)
        self._hidden, self._output = self._layers(self._weights, columns)
        self._hidden_gradient, self._output_gradient = self._layers(self._gradient, columns)
        self._hidden[:], self._output[:] = start.hidden[:, None], start.output

    def network(self, place: int, subset: int) -> Network:
        return Network(
            self._hidden[place, :, subset].astype(float), self._output[place, subset].astype(float)
        )

    def train(self, epochs: int, learning_rate: float) -> None:
        gradient = self._gradient
        # Adam's two averages, held as decaying sums: their factors move into the step's scalars.
        sums, squares, step = np.zeros((3, len(gradient)), np.float32)
        for epoch in range(1, epochs + 1):
            self._find_gradient()
            sums *= _MEAN_DECAY
            sums += gradient
            squares *= _SQUARE_DECAY
            squares += np.square(gradient, out=gradient)
            rate = learning_rate * (1 - _MEAN_DECAY) / (1 - _MEAN_DECAY**epoch)
            np.sqrt(squares, out=step)
            step += _EPSILON / math.sqrt(1 - _SQUARE_DECAY)
            np.divide(sums, step, out=step)
            step *= rate * math.sqrt((1 - _SQUARE_DECAY**epoch) / (1 - _SQUARE_DECAY))
            self._weights -= step

    def _layers(self, flat: Floats, columns: int) -> tuple[Floats, Floats]:
        parts, _, subsets = self._shape
        hidden, output = np.split(flat, [math.prod(self._shape) * columns])
        return hidden.reshape(*self._shape, columns), output.reshape(parts, subsets, -1)

    def _find_gradient(self) -> None:
        # sigmoid(x) = (1 + tanh(x / 2)) / 2, and NumPy's tanh is several times the faster.
        activity, by_subset = self._activity, self._activity.swapaxes(1, 2)
        np.matmul(_merged(self._hidden), self._half_inputs_by_column, out=_merged(activity))
        np.tanh(activity, out=activity)
        halves = self._output / 2
        quarters = halves[..., :-1] / 2
        error = (quarters[:, :, None] @ by_subset)[:, :, 0]
        error += quarters.sum(axis=2, keepdims=True) + halves[..., -1:]
        np.tanh(error, out=error)
        error -= self._signs
        error *= self._half_shares

        half_blame = error @ self._half_inputs  # its last column is half the summed error
        self._output_gradient[..., -1] = 2 * half_blame[..., -1]
        through_nodes = (by_subset @ error[..., None])[..., 0]
        self._output_gradient[..., :-1] = through_nodes / 2 + half_blame[..., -1:]
        # The slope is 1 - tanh², and the 1 is the same for every node: `half_blame` has its part.
        np.square(activity, out=activity)
        activity *= error[:, None]
        gradient = self._hidden_gradient
        np.matmul(_merged(activity), self._half_inputs, out=_merged(gradient))
        np.subtract(half_blame[:, None], gradient, out=gradient)
        gradient *= halves[..., :-1].mT[..., None]


def _merged(values: Floats) -> Floats:
    """A view with all subsets' nodes in one matrix, so that one product serves them all."""
    return values.reshape(len(values), -1, values.shape[-1])
