"""Simulated waves around beats that a test chooses."""

import numpy as np

from processing.kinds import Kind
from processing.signals import Signal

# Height, lag and width (SD) of each bump.
P, R, S, T = (0.15, -0.16, 0.025), (1.0, 0, 0.012), (-0.2, 0.03, 0.01), (0.3, 0.26, 0.045)
BUMPS = {Kind.ECG: (P, R, S, T), Kind.PPG: ((1.0, 0, 0.07), (0.4, 0.26, 0.1))}


def rhythm(seconds=60, bpm=70, swing=0.04):
    intervals = 60 / bpm * (1 + swing * np.sin(1.3 * np.arange(int(seconds * bpm / 60) + 2)))
    beats = np.cumsum(intervals) - intervals[0] + 0.5
    return beats[beats < seconds - 0.5]


def wave(beats, kind=Kind.ECG, rate=250, bumps=None, noise=0.01):
    times = np.arange(int((beats[-1] + 0.5) * rate)) / rate
    values = np.random.default_rng(0).normal(0, noise, len(times))
    for beat in beats:
        near = slice(*np.searchsorted(times, [beat - 0.5, beat + 0.8]))
        for height, lag, width in bumps or BUMPS[kind]:
            values[near] += height * np.exp(-0.5 * ((times[near] - beat - lag) / width) ** 2)
    return Signal(kind.value, kind, "mV", rate, values)


def during(signal, start, end):
    return (signal.times_s >= start) & (signal.times_s < end)
