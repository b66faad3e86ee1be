"""A recursive filter, run forwards and backwards as matrix products.

It gives what `sosfiltfilt(padtype="even")` gives, several times as fast: a recursion waits for
each sample before the next, where products take many blocks of samples at once.
"""

import numpy as np
from numpy.typing import DTypeLike
from scipy.signal import sosfilt, sosfilt_zi

from processing.signals import Floats

_BLOCK = 64
_BLOCKS_AT_ONCE = 512  # few enough to stay in the processor's cache
_WATCHED_SAMPLES = 2048


class ZeroPhaseFilter:
    """Blocks and states are rows. A block's output and next state are linear in it and its own."""

    def __init__(self, sections: Floats) -> None:
        order = 2 * len(sections)
        # States are rescaled by the outputs that they lead to, or slow filters would lose digits.
        echoes, _ = _run(sections, np.zeros((order, _WATCHED_SAMPLES)), np.eye(order))
        scale = np.linalg.qr(echoes.T).R.T
        self._output, gain = _run(sections, np.eye(_BLOCK), np.zeros((_BLOCK, order)))
        self._echo, carry = _run(sections, np.zeros((order, _BLOCK)), np.linalg.inv(scale))
        self._gain, self._carry = gain @ scale, carry @ scale
        self._at_rest = sosfilt_zi(sections).ravel() @ scale

    def __call__(self, values: Floats, settling: int, dtype: DTypeLike = float) -> Floats:
        # Mirrored ends: SciPy's default pins the result to the last sample, noise and all.
        mirrored = min(settling, len(values) - 1)
        held = np.full(-(len(values) + 2 * mirrored) % _BLOCK, values[mirrored])
        parts = held, values[mirrored:0:-1], values, values[-2 : -mirrored - 2 : -1]
        blocks = np.concatenate(parts, dtype=dtype).reshape(-1, _BLOCK)

        output, echo, gain = self._output, self._echo, self._gain
        back_output, back_echo, back_gain = output[::-1, ::-1], echo[:, ::-1], gain[::-1]
        ahead, behind = np.hsplit(blocks @ np.hstack([gain, output @ back_gain], dtype=dtype), 2)
        forwards = self._states(blocks[0, 0], ahead)
        behind += forwards @ (echo @ back_gain).astype(dtype)
        last = blocks[-1] @ output[:, -1] + forwards[-1] @ echo[:, -1]
        states = np.hstack([forwards, self._states(last, behind[::-1])[::-1]])

        of_blocks = (output @ back_output).astype(dtype)
        of_states = np.vstack([echo @ back_output, back_echo], dtype=dtype)
        for first in range(0, len(blocks), _BLOCKS_AT_ONCE):
            rows = slice(first, first + _BLOCKS_AT_ONCE)
            np.add(blocks[rows] @ of_blocks, states[rows] @ of_states, out=blocks[rows])
        return blocks.ravel()[len(held) + mirrored :][: len(values)]

    def _states(self, resting_at: float, gains: Floats) -> Floats:
        """At each block's start. Each round doubles how many earlier blocks it has heard from."""
        states = np.vstack([self._at_rest * resting_at, gains[:-1]], dtype=gains.dtype)
        carry, reach = self._carry, 1
        while reach < len(states) and np.abs(carry).max() > np.finfo(states.dtype).eps:
            states[reach:] += states[:-reach] @ carry.astype(states.dtype)
            carry, reach = carry @ carry, 2 * reach
        return states


def _run(sections: Floats, rows: Floats, first: Floats) -> tuple[Floats, Floats]:
    """Each row's output and last state, given its first."""
    output, last = sosfilt(sections, rows, zi=first.reshape(len(rows), -1, 2).swapaxes(0, 1))
    return output, last.swapaxes(0, 1).reshape(len(rows), -1)
