"""The non-linear readings of a curve, each scaled against the person's own whole recording."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.signal import detrend
from scipy.stats import rankdata

from processing.features.normalise import z_scores
from processing.methods.context.loop import RATE_HZ, Loop
from processing.signals import Floats

_FAST_S, _MEDIUM_S, _SLOW_S = 0.25, 4.0, 12.0
_BENDS_S = (0.25, 0.75, 2.0)
_ROUNDING = 1e-9  # of a curve's size


@dataclass(frozen=True)
class View:
    """Traces that one ridge regression reads together."""

    name: str
    read: Callable[[Loop], list[Floats]]
    count: int
    blur_s: float  # how far its smoothing spreads a sample to either side
    sustained: bool = False  # read as how far above average it stays, from the window outwards
    scaled: bool = True  # otherwise in the curve's own unit, to compare people

    def traces(self, loop: Loop) -> Floats:
        if not self.scaled:
            return np.column_stack(self.read(loop))
        if np.ptp(loop.steps) <= _ROUNDING * np.abs(loop.values).max():
            return np.zeros((len(loop.values), self.count))
        traces = np.column_stack(self.read(loop))
        return z_scores(traces, traces)


def _level(loop: Loop) -> list[Floats]:
    # A steady drift says how long the sensor has been on, not how the person feels.
    return [detrend(loop.values)]


def _bursts(loop: Loop) -> list[Floats]:
    rise = _rise(loop, _FAST_S)
    return [*_level(loop), rise, rise**2]


def _stirrings(loop: Loop) -> list[Floats]:
    rise, change = _rise(loop, _FAST_S), np.abs(loop.steps - loop.steps.mean())
    ranks = [_ranks(_smooth(rise, span_s)) for span_s in (4, 16)]
    return [_compressed(rise), _compressed(change), *ranks]


def _activity(loop: Loop) -> list[Floats]:
    rise = _rise(loop, _FAST_S)
    return [rise, rise**2, _compressed(rise), _ranks(_smooth(rise, 4))]


def _swells(loop: Loop) -> list[Floats]:
    rise = _rise(loop, _MEDIUM_S)
    level = detrend(loop.values)
    near, far = (level - _smooth(_smooth(level, span_s), span_s) for span_s in (300, 600))
    local_spread = np.sqrt(_smooth(far**2, 1200) + 0.05 * far.var())
    return [rise, _compressed(rise), _rise(loop, _SLOW_S), _ranks(near), far / local_spread]


def _amounts(loop: Loop) -> list[Floats]:
    return [loop.values, np.sqrt(_rise(loop, _FAST_S)), np.sqrt(np.abs(loop.steps))]


def _turns(loop: Loop) -> list[Floats]:
    """A small response on a falling level never rises, but it does bend the curve."""
    bends = (gaussian_filter1d(loop.steps, s * RATE_HZ, order=1, mode="wrap") for s in _BENDS_S)
    return [_compressed(np.abs(bend)) for bend in bends]


def _rise(loop: Loop, scale_s: float) -> Floats:
    slope = gaussian_filter1d(loop.steps - loop.steps.mean(), scale_s * RATE_HZ, mode="wrap")
    return np.maximum(slope, 0)


def _compressed(rise: Floats) -> Floats:
    """Tells a little activity from none, which the largest responses otherwise drown."""
    return np.log(_smooth(rise, 4) + 0.1 * rise.mean())


def _ranks(values: Floats) -> Floats:
    # A running mean's rounding error grows with time; unrounded, it would put ties in time order.
    return np.asarray(rankdata(np.round(values / np.abs(values).max(), 9)))


def _smooth(values: Floats, span_s: float) -> Floats:
    return np.asarray(uniform_filter1d(values, round(span_s * RATE_HZ) | 1, mode="wrap"))


LEVEL = View("level", _level, 1, 0.0)
AMOUNTS = View("amounts", _amounts, 3, 4 * _FAST_S, scaled=False)
BURSTS = View("bursts", _bursts, 3, 4 * _FAST_S)
STIRRINGS = View("stirrings", _stirrings, 4, 4 * _FAST_S + 8)
SPELLS = View("spells", _activity, 4, 4 * _FAST_S + 2, sustained=True)
TURNS = View("turns", _turns, len(_BENDS_S), 4 * max(_BENDS_S) + 2)
SWELLS = View("swells", _swells, 5, 4 * _SLOW_S)
