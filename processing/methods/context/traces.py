"""The non-linear readings of a curve, each scaled against the person's own whole recording."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from processing.features.normalise import FINEST_SPREAD
from processing.methods.context.loop import RATE_HZ, Loop
from processing.signals import Floats

_FAST_S, _MEDIUM_S, _SLOW_S = 0.25, 4.0, 12.0
_BENDS_S = (0.25, 0.75, 2.0)
_ROUNDING = 1e-9  # of a curve's size


@dataclass(frozen=True, eq=False)
class Readings:
    """What several views read of one loop, computed once."""

    loop: Loop

    @cached_property
    def level(self) -> Floats:
        """Without a steady drift, which says how long the sensor has been on."""
        values = self.loop.values - self.loop.values.mean()
        ramp = np.linspace(-1, 1, len(values))
        return values - ramp * (ramp @ values / (ramp @ ramp))

    @cached_property
    def rise(self) -> Floats:
        return _rise(self.loop, _FAST_S)

    @cached_property
    def compressed_rise(self) -> Floats:
        return _compressed(self.rise)

    @cached_property
    def ranked_rise(self) -> Floats:
        return _ranks(_smooth(self.rise, 4))


@dataclass(frozen=True)
class View:
    """Traces that one ridge regression reads together."""

    name: str
    read: Callable[[Readings], list[Floats]]
    count: int
    blur_s: float  # how far its smoothing spreads a sample to either side
    sustained: bool = False  # read as how far above average it stays, from the window outwards
    scaled: bool = True  # otherwise in the curve's own unit, to compare people

    def traces(self, readings: Readings) -> list[Floats]:
        loop = readings.loop
        if not self.scaled:
            return self.read(readings)
        if np.ptp(loop.steps) <= _ROUNDING * np.abs(loop.values).max():
            return [np.zeros(len(loop.values))] * self.count
        return list(map(_standardised, self.read(readings)))


def _standardised(trace: Floats) -> Floats:
    centred = trace - (mean := trace.mean())
    spread = np.sqrt(centred @ centred / len(trace))
    return centred / (spread if spread > FINEST_SPREAD * abs(mean) else np.inf)


def _level(own: Readings) -> list[Floats]:
    return [own.level]


def _bursts(own: Readings) -> list[Floats]:
    return [own.level, own.rise, own.rise**2]


def _stirrings(own: Readings) -> list[Floats]:
    change = _compressed(np.abs(own.loop.steps - own.loop.steps.mean()))
    return [own.compressed_rise, change, own.ranked_rise, _ranks(_smooth(own.rise, 16))]


def _activity(own: Readings) -> list[Floats]:
    return [own.rise, own.rise**2, own.compressed_rise, own.ranked_rise]


def _swells(own: Readings) -> list[Floats]:
    rise, level = _rise(own.loop, _MEDIUM_S), own.level
    near, far = (level - _smooth(_smooth(level, span_s), span_s) for span_s in (300, 600))
    local_spread = np.sqrt(_smooth(far**2, 1200) + 0.05 * far.var())
    return [rise, _compressed(rise), _rise(own.loop, _SLOW_S), _ranks(near), far / local_spread]


def _amounts(own: Readings) -> list[Floats]:
    return [own.loop.values, np.sqrt(own.rise), np.sqrt(np.abs(own.loop.steps))]


def _turns(own: Readings) -> list[Floats]:
    """A small response on a falling level never rises, but it does bend the curve."""
    steps = own.loop.steps
    bends = (_blurred(steps, scale_s, order=1) for scale_s in _BENDS_S)
    return [_compressed(np.abs(bend)) for bend in bends]


def _rise(loop: Loop, scale_s: float) -> Floats:
    return np.maximum(_blurred(loop.steps - loop.steps.mean(), scale_s), 0)


def _blurred(values: Floats, scale_s: float, order: int = 0) -> Floats:
    """SciPy's Gaussian filter round the loop. NumPy applies its wider kernels much faster."""
    kernel = _gaussian(scale_s, order)
    return np.convolve(np.pad(values, len(kernel) // 2, "wrap"), kernel, "valid")


@cache
def _gaussian(scale_s: float, order: int) -> Floats:
    radius = round(4 * scale_s * RATE_HZ)
    impulse = np.eye(1, 2 * radius + 1, radius)[0]
    return np.asarray(gaussian_filter1d(impulse, scale_s * RATE_HZ, order=order, mode="constant"))


def _compressed(rise: Floats) -> Floats:
    """Tells a little activity from none, which the largest responses otherwise drown."""
    return np.log(_smooth(rise, 4) + 0.1 * rise.mean())


def _ranks(values: Floats) -> Floats:
    # A running mean's rounding error grows with time; unrounded, it would put ties in time order.
    rounded = np.round(values / np.abs(values).max(), 9)
    # SciPy's `rankdata` gives the same by a stable sort, which is several times slower.
    _, place, ties = np.unique(rounded, return_inverse=True, return_counts=True)
    return (np.cumsum(ties) - (ties - 1) / 2)[place]


def _smooth(values: Floats, span_s: float) -> Floats:
    return np.asarray(uniform_filter1d(values, round(span_s * RATE_HZ) | 1, mode="wrap"))


LEVEL = View("level", _level, 1, 0.0)
AMOUNTS = View("amounts", _amounts, 3, 4 * _FAST_S, scaled=False)
BURSTS = View("bursts", _bursts, 3, 4 * _FAST_S)
STIRRINGS = View("stirrings", _stirrings, 4, 4 * _FAST_S + 8)
SPELLS = View("spells", _activity, 4, 4 * _FAST_S + 2, sustained=True)
TURNS = View("turns", _turns, len(_BENDS_S), 4 * max(_BENDS_S) + 2)
SWELLS = View("swells", _swells, 5, 4 * _SLOW_S)
