"""Skin conductance as the skin's answer to bursts of nerve activity, its driver.

The model is Benedek and Kaernbach's (2010): the driver, convolved with a rise and a decay that are
both exponential. Each is undone by a filter of two taps, so no optimiser is needed.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.signal import lfilter

from processing.signals import Floats, Ints

_RISE_S = 0.6
_USUAL_DECAY_S, _DECAY_LIMITS_S = 3.0, (1.5, 10.0)
_DECAY_LAG_S = 1.0
_DECAY_QUANTILE = 0.4  # noise and a sinking level both make a recovery seem slower
_FLOOR_SPANS_S = (2.0, 20.0, 10.0)  # to average noise away, to pass under bursts, and to smooth
_LONGEST_RISE_S = 10.0
_FOLLOWING_S, _FOLLOWING_TROUGHS = 9.0, 0.75  # a shorter span meets shallower troughs of noise
_HELD_S = (1.0, 3.0)  # before a response's onset, and after its peak


@dataclass(frozen=True, eq=False)
class Deconvolution:
    """`pull` is the level that the skin is heading for, and `floor` its slow part."""

    pull: Floats
    floor: Floats
    steady: Floats  # the signal with its decay undone, and its noise averaged
    troughs: float  # about how far below the level the troughs of noise lie
    decay_s: float
    rate_hz: float

    @classmethod
    def of(cls, values: Floats, rate_hz: float, least_fall: float, noise: float) -> Self:
        """`values` are smooth and have no gaps. `least_fall` is a second, and `noise` an SD."""
        decay_s = _decay_s(values, rate_hz, least_fall + 3 * noise)
        inflow = _undo(values, decay_s * rate_hz)
        brief, wide, slow = (int(seconds * rate_hz) | 1 for seconds in _FLOOR_SPANS_S)
        steady, troughs = ndimage.uniform_filter1d(inflow, brief), noise * decay_s
        # Bursts are brief, however long their responses last, so the level shows between them.
        floor = ndimage.grey_opening(steady, wide, mode="nearest") + troughs
        # Smoothing alone would let the level rise before the response that raises it.
        floor = np.minimum(floor, ndimage.uniform_filter1d(floor, slow))
        return cls(_undo(inflow, _RISE_S * rate_hz), floor, steady, troughs, decay_s, rate_hz)

    def given_responses(self, onsets_s: Floats, peaks_s: Floats) -> Self:
        """With a floor that follows the level closely, but is held beneath each response.

        The first floor has to pass under responses not yet found, so it cuts off the level's own
        peaks. Times are from the first sample, in order of the peaks.
        """
        span = int(_FOLLOWING_S * self.rate_hz) | 1
        following = ndimage.grey_opening(self.steady, span, mode="nearest")
        following += _FOLLOWING_TROUGHS * self.troughs
        floor, held_s = following.copy(), np.array([onsets_s - _HELD_S[0], peaks_s + _HELD_S[1]])
        last_stop, lift = 0, 0.0
        for first, stop in (held_s.T * self.rate_hz).clip(min=0).astype(int).tolist():
            if first >= last_stop:  # among piled-up responses, only the first shows the level
                lift = following[first] - self.floor[first]
            level = min(following[first], self.floor[first] + lift)
            floor[first:stop], last_stop = np.minimum(following[first:stop], level), stop
        return replace(self, floor=floor)

    @cached_property
    def tonic(self) -> Floats:
        return self.floor[0] + _redo(self.floor - self.floor[0], self.decay_s * self.rate_hz)

    @property
    def driver(self) -> Floats:
        """Of the phasic part, in the signal's unit a second."""
        return (self.pull - self.floor) / self.decay_s

    def alone(self, firsts: Ints, stops: Ints) -> Floats:
        """As rows, the response that each stretch of the driver would have given by itself."""
        samples = firsts[:, None] + np.arange(math.ceil(_LONGEST_RISE_S * self.rate_hz))
        bursts = self.pull.take(samples, mode="clip") - self.floor[firsts, None]
        inflow = _redo(bursts * (samples < stops[:, None]), _RISE_S * self.rate_hz)
        return _redo(inflow, self.decay_s * self.rate_hz)


def _redo(values: Floats, lag_samples: float) -> Floats:
    """What follows the values, from zero, with this time constant."""
    kept = math.exp(-1 / lag_samples)
    return lfilter([1 - kept], [1, -kept], values)


def _undo(values: Floats, lag_samples: float) -> Floats:
    return values + np.diff(values, prepend=values[0]) / math.expm1(1 / lag_samples)


def _decay_s(values: Floats, rate_hz: float, least_fall: float) -> float:
    """From how each fall slows down, which needs no knowledge of the level that it falls to."""
    lag = max(round(_DECAY_LAG_S * rate_hz), 1)
    falls = (values[:-lag] - values[lag:]) * rate_hz / lag
    first, second, third = (falls[n * lag :][: max(len(falls) - 2 * lag, 0)] for n in range(3))
    # The third fall shows that no new response cut the second short.
    recovering = (first > second) & (second > third) & (third > least_fall)
    if not recovering.any():
        return _USUAL_DECAY_S
    first, second = first[recovering], second[recovering]
    kept = np.quantile(second / first, _DECAY_QUANTILE, weights=first, method="inverted_cdf")
    return float(np.clip(-lag / rate_hz / math.log(kept), *_DECAY_LIMITS_S))
