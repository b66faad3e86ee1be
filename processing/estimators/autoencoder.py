"""CorrNet's convolutional auto-encoder (Zhang et al. 2021, Eqs. 1-3).

It is in NumPy because loading and compiling TensorFlow takes longer than training it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from processing.signals import Floats, Ints

_CACHED_FLOATS = 200_000  # feature maps are pooled while they are still in the processor's cache
_DECAY, _EPSILON = 0.95, 1e-6  # Adadelta's


@dataclass(frozen=True, eq=False)
class Encoder:
    """The first half: it fuses the channels into one, and convolves that into maps."""

    mixing: Floats  # one weight a channel
    offset: Floats
    kernels: Floats  # taps by maps
    biases: Floats

    def patches(self, instances: Floats) -> Floats:
        """What each tap reads of the fused signal, as samples by instances by taps."""
        count, length, _ = instances.shape
        taps = len(self.kernels)
        padded = np.zeros((count, length + taps - 1), np.float32)
        padded[:, (taps - 1) // 2 :][:, :length] = instances @ self.mixing + self.offset
        return sliding_window_view(padded, taps, axis=1).transpose(1, 0, 2)

    def encode(self, instances: Floats) -> Floats:
        """Instances by samples by channels in; the maximum of each rectified map out."""
        count, length, _ = instances.shape
        taps, maps = self.kernels.shape
        patches, latent = self.patches(instances), np.empty((count, maps), np.float32)
        step = max(1, _CACHED_FLOATS // (length * maps))
        for first in range(0, count, step):
            responses = patches[:, first : first + step].reshape(-1, taps) @ self.kernels
            responses.reshape(length, -1, maps).max(axis=0, out=latent[first : first + step])
        # The bias and the rectifier keep order, so they can wait until after the maximum.
        return np.maximum(latent + self.biases, 0)


class AutoEncoder:
    """An `Encoder`, and a convolution of its maps back to the channels, trained by Adadelta.

    That convolution multiplies spectra, so its cost barely grows with the channels or the kernel.
    """

    def __init__(self, length: int, channels: int, maps: int, taps: int, seed: int) -> None:
        shapes = [(channels,), (1,), (taps, maps), (maps,), (taps, channels, maps), (channels,)]
        borders = np.cumsum([math.prod(shape) for shape in shapes])
        self._flat, self._gradient, self._squares, self._moves = np.zeros(
            (4, borders[-1]), np.float32
        )
        self.parts, self._gradients = (
            [part.reshape(s) for part, s in zip(np.split(flat, borders[:-1]), shapes, strict=True)]
            for flat in (self._flat, self._gradient)
        )
        random = np.random.default_rng(seed)
        fans = channels + 1, taps * (1 + maps), taps * (maps + channels)
        for part, fan in zip(self.parts[::2], fans, strict=True):  # Glorot's
            part[:] = random.uniform(-1, 1, part.shape) * np.sqrt(6 / fan)

        period = (length + taps // 2) | 1  # long enough that no end wraps round
        self._waves = _waves(period, np.arange(length))
        self._kernel_waves = _waves(period, np.arange(taps) - (taps - 1) // 2)
        cosines, sines = self._waves[::2].T, self._waves[1::2].T
        # From the four products of a map's and a kernel's cosine and sine parts back to time.
        inverse = np.stack([cosines, -sines, sines, cosines], 2) * np.float32(2 / period)
        inverse[:, 0] /= 2  # the mean has no negative frequency to stand in for
        self._inverse = inverse.reshape(length, -1)

    def weights(self) -> list[Floats]:
        """The encoder's, in the order of its fields."""
        return [part.copy() for part in self.parts[:4]]

    def losses(self, inputs: Floats, wanted: Floats) -> Floats:
        return _cross_entropy(self._logits(inputs)[0], wanted)

    def step(self, inputs: Floats, wanted: Floats) -> float:
        logits, back = self._logits(inputs)
        back((expit(logits) - wanted) / logits.size)
        squares, moves, move = self._squares, self._moves, self._gradient
        squares *= _DECAY
        squares += (1 - _DECAY) * (move * move)
        move *= np.sqrt((moves + _EPSILON) / (squares + _EPSILON))
        moves *= _DECAY
        moves += (1 - _DECAY) * (move * move)
        self._flat -= move
        return float(_cross_entropy(logits, wanted).mean())

    def _logits(self, inputs: Floats) -> tuple[Floats, Callable[[Floats], None]]:
        """With a function that carries their gradient back to the weights."""
        encoder, (decoder, levels) = Encoder(*self.parts[:4]), self.parts[4:]
        (count, length, channels), (taps, width) = inputs.shape, encoder.kernels.shape
        patches = encoder.patches(inputs).reshape(-1, taps)
        maps = patches @ encoder.kernels
        maps += encoder.biases
        active = maps > 0
        maps *= active
        spectra = (self._waves @ maps.reshape(length, -1)).reshape(-1, 2 * count, width)
        gains = (self._kernel_waves @ decoder.reshape(taps, -1)).reshape(-1, 2 * channels, width)
        products = (spectra @ gains.mT).reshape(-1, 2, count, 2, channels).swapaxes(2, 3)
        logits = self._inverse @ products.reshape(-1, count * channels)

        def back(error: Floats) -> None:
            by_mixing, by_offset, by_kernels, by_biases, by_decoder, by_levels = self._gradients
            by_levels[:] = error.sum(axis=(0, 1))
            by_products = self._inverse.T @ error.swapaxes(0, 1).reshape(length, -1)
            by_products = by_products.reshape(-1, 2, 2, count, channels).swapaxes(2, 3)
            by_products = by_products.reshape(-1, 2 * count, 2 * channels)
            by_gains = (by_products.mT @ spectra).reshape(-1, channels * width)
            np.matmul(self._kernel_waves.T, by_gains, out=by_decoder.reshape(taps, -1))
            by_spectra = (by_products @ gains).reshape(-1, count * width)
            by_maps = (self._waves.T @ by_spectra).reshape(-1, width)
            by_maps *= active
            by_kernels[:], by_biases[:] = patches.T @ by_maps, by_maps.sum(axis=0)
            by_taps = (encoder.kernels @ by_maps.T).reshape(taps, length, count)
            by_padded = np.zeros((length + taps - 1, count), np.float32)
            for tap, by_tap in enumerate(by_taps):
                by_padded[tap : tap + length] += by_tap
            by_fused = by_padded[(taps - 1) // 2 :][:length].T
            by_mixing[:], by_offset[:] = np.tensordot(by_fused, inputs), by_fused.sum()

        return logits.reshape(length, count, channels).swapaxes(0, 1) + levels, back


def _cross_entropy(logits: Floats, wanted: Floats) -> Floats:
    """For each instance. `logaddexp` would take several times as long."""
    softplus = np.maximum(logits, 0) + np.log(1 + np.exp(-np.abs(logits)))
    return np.asarray((softplus - logits * wanted).mean(axis=(1, 2)))


def _waves(period: int, times: Ints) -> Floats:
    """A row of cosines, then one of sines, for each frequency."""
    phases = np.outer(np.arange(period // 2 + 1), times) * (2 * np.pi / period)
    return np.stack([np.cos(phases), np.sin(phases)], 1, dtype=np.float32).reshape(-1, len(times))
