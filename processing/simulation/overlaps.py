"""Skin conductance in a fast event-related design, where each response rides on the last."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import exponnorm

from processing.kinds import Kind
from processing.signals import Floats, Signal, Span

Shape = Callable[[Floats], Floats]  # of the seconds since the onset

SHAPES: dict[str, Shape] = {
    "Two exponentials, 0.7 and 2 s": lambda t: np.exp(-t / 2) - np.exp(-t / 0.7),
    "Two exponentials, 1 and 6 s": lambda t: np.exp(-t / 6) - np.exp(-t / 1),
    "Sigmoid rise": lambda t: (1 - np.exp(-((t / 0.9) ** 2))) * np.exp(-t / 4),
    "Gaussian rise, two decays": lambda t: np.sum(
        [decay_s * exponnorm.pdf(t, decay_s / 0.6, 1.3, 0.6) for decay_s in (3, 14)], axis=0
    ),
    "Gamma": lambda t: t**2 * np.exp(-t / 1.1),
}
_LENGTH_S = 90


@dataclass(frozen=True, eq=False)
class Overlaps:
    signal: Signal
    tonic_us: Floats
    events_s: Floats
    amplitudes_us: Floats  # 0 where the event got no response
    latencies_s: Floats


def plant_overlaps(
    shape: Shape,
    gaps_s: Span = (3, 6),
    events: int = 60,
    noise_us: float = 0.005,
    rate_hz: float = 20,
    seed: int = 0,
) -> Overlaps:
    """Three events in four get a response, each up to a fifth quicker or slower than the shape."""
    rng = np.random.default_rng(seed)
    events_s = 20 + np.cumsum(rng.uniform(*gaps_s, events))
    amplitudes_us = rng.lognormal(np.log(0.3), 0.7, events) * (rng.random(events) < 0.75)
    latencies_s = rng.uniform(1.4, 2.6, events)
    times_s = np.arange((events_s[-1] + 30) * rate_hz) / rate_hz
    wander = np.sin(2 * np.pi * (times_s / rng.uniform(120, 400) + rng.random()))
    tonic_us = rng.uniform(3, 10) + 0.4 * wander + rng.normal(0, 0.002) * times_s
    values = rng.normal(tonic_us, noise_us)
    for onset_s, size in zip(events_s + latencies_s, amplitudes_us, strict=True):
        span = slice(*np.searchsorted(times_s, [onset_s, onset_s + _LENGTH_S]))
        response = shape((times_s[span] - onset_s) * rng.uniform(0.8, 1.2))
        values[span] += size * response / response.max()
    signal = Signal("eda", Kind.EDA, "µS", rate_hz, values)
    return Overlaps(signal, tonic_us, events_s, amplitudes_us, latencies_s)
