"""What each kind of sensor records from a simulated body."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from processing.kinds import Kind
from processing.signals import Floats, Mask, Span
from processing.simulation.body import Truth
from processing.simulation.shapes import (
    STATE_RATE_HZ,
    at,
    band_noise,
    bump,
    clock,
    drift,
    follow,
    stamp,
)

BLINK_S = 0.2
SACCADE_S = 0.05
# Height in mV, and centre and width in seconds from the R peak.
_PQRST = (
    (0.13, -0.17, 0.022),
    (-0.1, -0.03, 0.008),
    (1.1, 0, 0.01),
    (-0.2, 0.03, 0.009),
    (0.28, 0.25, 0.042),
)


@dataclass(frozen=True, eq=False)
class Take:
    """One channel being recorded. `site` is its name in lower case."""

    rng: Generator
    truth: Truth
    site: str
    rate_hz: float

    @cached_property
    def times_s(self) -> Floats:
        return clock(len(self.truth.arousal) / STATE_RATE_HZ, self.rate_hz)

    def state(self, values: Floats) -> Floats:
        return at(self.times_s, values)

    def noise(self, sd: float) -> Floats:
        return sd * self.rng.standard_normal(len(self.times_s), np.float32)

    def band(self, low_hz: float, high_hz: float) -> Floats:
        return band_noise(self.rng, len(self.times_s), self.rate_hz, low_hz, high_hz)

    def drift(self, period_s: float) -> Floats:
        return self.state(drift(self.rng, clock(self.times_s[-1] + 1), period_s))

    def stamp(self, moments_s: Floats, shape: Callable[[Floats], Floats], extent: Span) -> Floats:
        return stamp(len(self.times_s), self.rate_hz, moments_s, shape, extent)

    def during(self, spans: Iterable[Span]) -> Mask:
        mask = np.zeros(len(self.times_s), bool)
        for span in spans:
            mask[slice(*np.searchsorted(self.times_s, span))] = True
        return mask

    def shaking(self) -> Floats | float:
        movements = self.truth.faults.movements
        return self.during(movements) * self.band(0.7, 4) if movements else 0.0

    def blinking(self) -> Mask:
        return self.during((time_s, time_s + BLINK_S) for time_s in self.truth.blinks_s)


def _ecg(take: Take) -> Floats:
    def heartbeat(times_s: Floats) -> Floats:
        return np.sum([size * bump(times_s, *wave) for size, *wave in _PQRST], axis=0)

    beats = take.stamp(take.truth.beats_s, heartbeat, (-0.3, 0.45))
    return take.rng.uniform(0.8, 1.2) * beats + 0.06 * take.drift(2.5) + take.noise(0.012)


def _pulse(take: Take) -> Floats:
    def wave(times_s: Floats) -> Floats:
        return bump(times_s, 0, 0.08) + 0.35 * bump(times_s, 0.27, 0.09)

    pulses = take.stamp(take.truth.pulses_s, wave, (-0.35, 0.7))
    strength = take.state(np.exp(-0.08 * follow(take.truth.arousal, 4)))
    return 30 + 8 * strength * pulses + 0.6 * take.drift(4) + take.noise(0.05) + 9 * take.shaking()


def _skin_conductance(take: Take) -> Floats:
    def response(after_s: Floats) -> Floats:
        shape = (1 - np.exp(-((after_s / 0.9) ** 2))) * np.exp(-after_s / 4)
        return shape / shape.max()

    truth = take.truth
    onsets_s, sizes = truth.response_onsets_s, truth.response_amplitudes_us
    phasic = stamp(len(truth.tonic_us), STATE_RATE_HZ, onsets_s, response, (0, 40), sizes)
    values = take.state(truth.tonic_us + phasic) + take.noise(0.002)
    values[take.during(truth.faults.contact_losses)] *= 0.1
    return np.where(take.during(truth.faults.dropouts), np.nan, values)


def _respiration(take: Take) -> Floats:
    depth = take.state(np.exp(0.06 * take.truth.arousal)) * (1 + 0.1 * take.drift(7))
    chest = np.cos(2 * np.pi * take.state(take.truth.breath_cycles))
    return 40 + 4 * depth * chest + 0.7 * take.drift(30) + take.noise(0.05)


def _temperature(take: Take) -> Floats:
    change = take.state(follow(0.05 * take.truth.valence - 0.1 * take.truth.arousal, 15))
    values = take.rng.uniform(31, 34.5) + change + 0.1 * take.drift(150) + take.noise(0.004)
    return np.where(take.during(take.truth.faults.dropouts), np.nan, values)


def _muscle(take: Take) -> Floats:
    """The cheek follows pleasure, the brow displeasure, and any other muscle arousal."""
    valence = take.truth.valence
    drive = {"zyg": valence, "cor": -valence}.get(take.site[:3], take.truth.arousal)
    tension = take.state(2.5 + 2 * np.logaddexp(0, 1.5 * drive)) * np.exp(0.25 * take.drift(3))
    return take.rng.uniform(0.8, 1.25) * tension * take.band(20, 400) + take.noise(0.5)


def _brain(take: Take) -> Floats:
    """Arousal trades alpha for beta. Pleasure moves alpha from left (odd) sites to right ones."""
    side = {"1": -1, "3": -1, "5": -1, "7": -1, "2": 1, "4": 1, "6": 1, "8": 1}.get(
        take.site[-1], 0
    )
    alpha = 9 * take.state(np.exp(0.09 * side * take.truth.valence - 0.1 * take.truth.arousal))
    beta = 3 * take.state(np.exp(0.1 * take.truth.arousal))
    rhythms = alpha * take.band(9, 11.5) + beta * take.band(16, 28) + 5 * take.band(1, 7)
    return take.rng.uniform(0.85, 1.15) * rhythms + 10 * take.drift(5) + take.noise(1.5)


def _gaze_deg(take: Take, axis: int) -> Floats:
    truth = take.truth
    moments_s = np.append(0, (truth.saccades_s[:, None] + [0, SACCADE_S]).ravel())
    places = np.repeat(truth.fixations_deg[:, axis], 2)[:-1]
    return np.interp(take.times_s, moments_s, places)


def _gaze(take: Take) -> Floats:
    direction = _gaze_deg(take, axis=int(take.site.endswith("y")))
    return np.where(take.blinking(), np.nan, direction + take.noise(0.04))


def _eye_potential(take: Take) -> Floats:
    blinks = take.stamp(take.truth.blinks_s, lambda t: bump(t, BLINK_S / 2, 0.06), (-0.2, 0.4))
    return 260 * blinks + 7 * _gaze_deg(take, axis=1) + 20 * take.drift(10) + take.noise(4)


def _pupil(take: Take) -> Floats:
    size = take.rng.uniform(3.2, 4.6) + take.state(0.14 * follow(take.truth.arousal, 0.8))
    return np.where(take.blinking(), 0, size + 0.12 * take.drift(4) + take.noise(0.01))


def _acceleration(take: Take) -> Floats:
    gravity = {"x": 0.36, "y": 0.48}.get(take.site[-1], 0.8)
    return gravity + take.noise(0.004) + 0.35 * take.shaking()


def _beat_interval(take: Take) -> Floats:
    """Each interval is held for the time that it spans."""
    beats_s = take.truth.beats_s
    ending = np.searchsorted(beats_s, take.times_s).clip(1, len(beats_s) - 1)
    return 1000 * np.diff(beats_s)[ending - 1]


def _trigger(take: Take) -> Floats:
    return take.during((event.time_s, event.time_s + 0.2) for event in take.truth.events) * 1.0


class Sensor(NamedTuple):
    record: Callable[[Take], Floats]
    rate_hz: float
    unit: str = ""  # for kinds that have no unit of their own


SENSORS = {
    Kind.ECG: Sensor(_ecg, 250),
    Kind.PPG: Sensor(_pulse, 64, "%"),
    Kind.EDA: Sensor(_skin_conductance, 16),
    Kind.RESPIRATION: Sensor(_respiration, 16, "%"),
    Kind.TEMPERATURE: Sensor(_temperature, 16),
    Kind.EMG: Sensor(_muscle, 250),
    Kind.EEG: Sensor(_brain, 128),
    Kind.EOG: Sensor(_eye_potential, 128),
    Kind.PUPIL: Sensor(_pupil, 100),
    Kind.GAZE: Sensor(_gaze, 100, "deg"),
    Kind.ACCELERATION: Sensor(_acceleration, 64),
    Kind.HEART_RATE: Sensor(lambda take: 60_000 / _beat_interval(take), 16),
    Kind.BEAT_INTERVAL: Sensor(_beat_interval, 16),
    Kind.TRIGGER: Sensor(_trigger, 16),
    Kind.OTHER: Sensor(lambda take: 45 + 2 * take.drift(60) + take.noise(0.05), 16, "%"),
}
