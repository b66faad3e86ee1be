"""Building blocks of simulated time series."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from processing.signals import Floats

STATE_RATE_HZ = 20.0  # of feelings, and of all that they drive
_TEMPLATE_POINTS = 2000


def clock(duration_s: float, rate_hz: float = STATE_RATE_HZ) -> Floats:
    return np.arange(round(duration_s * rate_hz)) / rate_hz


def at(times_s: Floats, state: Floats) -> Floats:
    return np.interp(times_s * STATE_RATE_HZ, np.arange(len(state)), state)


def bump(times_s: Floats, centre_s: float, width_s: float) -> Floats:
    return np.exp(-0.5 * ((times_s - centre_s) / width_s) ** 2)


def follow(state: Floats, time_constant_s: float) -> Floats:
    """A sluggish copy of a state, which starts from 0."""
    kernel = np.exp(-clock(6 * time_constant_s) / time_constant_s)
    return np.convolve(state, kernel / kernel.sum())[: len(state)]


def drift(rng: Generator, times_s: Floats, period_s: float) -> Floats:
    """Smooth wandering with an SD near 1, which forgets its past within `period_s`."""
    place = times_s / period_s + rng.random()
    knots = rng.normal(size=math.ceil(place[-1]) + 2)
    before = place.astype(int)
    part = place - before
    return knots[before] + np.diff(knots)[before] * part**2 * (3 - 2 * part)


def band_noise(rng: Generator, count: int, rate_hz: float, low_hz: float, high_hz: float) -> Floats:
    """Noise with an SD of 1 in a band, or silence where the rate cannot hold the band."""
    size = 1 << count.bit_length()
    frequencies = np.fft.rfftfreq(size, 1 / rate_hz)
    band = (frequencies >= low_hz) & (frequencies <= high_hz)
    if not band.any():
        return np.zeros(count)
    spectrum = np.zeros(len(band), np.complex64)
    spectrum[band] = rng.standard_normal(2 * band.sum(), np.float32).view(np.complex64)
    noise = np.fft.irfft(spectrum, size)[:count]
    return noise / noise.std()


def stamp(
    count: int,
    rate_hz: float,
    moments_s: Floats,
    shape: Callable[[Floats], Floats],
    extent_s: tuple[float, float],
    sizes: Floats | float = 1.0,
) -> Floats:
    """The sum of `shape(time - moment) * size` over all moments."""
    offsets = np.arange(math.floor(extent_s[0] * rate_hz), math.ceil(extent_s[1] * rate_hz) + 1)
    samples = np.round(moments_s * rate_hz).astype(int)[:, None] + offsets
    grid_s = np.linspace(*extent_s, _TEMPLATE_POINTS)
    values = np.interp(samples / rate_hz - moments_s[:, None], grid_s, shape(grid_s), 0, 0)
    inside = (samples >= 0) & (samples < count)
    weights = (values * np.reshape(sizes, (-1, 1)))[inside]
    return np.bincount(samples[inside], weights, count).astype(float)


def cycles(per_minute: Floats) -> Floats:
    """How many cycles a rhythm has made by each moment."""
    return np.cumsum(per_minute) / 60 / STATE_RATE_HZ


def whole_cycles_s(made: Floats) -> Floats:
    return np.interp(np.arange(1, made[-1]), made, np.arange(len(made)) / STATE_RATE_HZ)
