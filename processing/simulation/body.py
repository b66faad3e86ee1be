"""What a simulated body does: the planted truth that sensors record and cleaning should recover."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from processing.signals import Event, Floats, Span
from processing.simulation.feelings import Feelings
from processing.simulation.shapes import STATE_RATE_HZ, cycles, drift, follow, whole_cycles_s

PULSE_DELAY_S = 0.3
RESPONSE_LATENCY_S = 1.4
RESPONSE_RISE_S = 1.6
_SHORTEST_RESPONSE_GAP_S = 3.5


@dataclass(frozen=True)
class Faults:
    movements: tuple[Span, ...] = ()  # shake the wrist and spoil the pulse
    contact_losses: tuple[Span, ...] = ()  # a skin conductance electrode lifts
    dropouts: tuple[Span, ...] = ()  # no skin conductance or temperature samples arrive


@dataclass(frozen=True, eq=False)
class Truth:
    """Times are on the visit's clock. Curves are sampled at `STATE_RATE_HZ` from 0."""

    events: tuple[Event, ...]
    valence: Floats
    arousal: Floats
    beats_s: Floats  # R peaks
    breaths_s: Floats  # ends of breathing in
    breath_cycles: Floats
    response_onsets_s: Floats
    response_amplitudes_us: Floats
    tonic_us: Floats
    blinks_s: Floats
    saccades_s: Floats
    fixations_deg: Floats  # x and y, before the first saccade and after each
    faults: Faults

    @property
    def pulses_s(self) -> Floats:
        """Systolic peaks."""
        return self.beats_s + PULSE_DELAY_S


def react(rng: Generator, times_s: Floats, feelings: Feelings, faults: Faults) -> Truth:
    valence, arousal = feelings.valence, feelings.arousal
    breathing = rng.uniform(13, 17) + 1.1 * follow(arousal, 3) + 0.9 * drift(rng, times_s, 9)
    breath_cycles = cycles(breathing.clip(7, 30))
    heart_rate = (
        rng.uniform(62, 78)
        + rng.uniform(2, 3.5) * follow(arousal, 1.5)
        + 0.8 * follow(valence, 3)
        + rng.uniform(2, 4) * np.cos(2 * np.pi * breath_cycles)
        + 1.6 * drift(rng, times_s, 5)
        + 1.2 * drift(rng, times_s, 60)
    )
    level_us = rng.uniform(3, 11)
    tonic_us = level_us * np.exp(0.05 * follow(arousal, 12) + 0.03 * drift(rng, times_s, 120))
    onsets_s, sizes = _responses(rng, times_s, feelings)
    saccades_s = _moments(rng, times_s, 0.25, 0.9)
    return Truth(
        feelings.events,
        valence,
        arousal,
        whole_cycles_s(cycles(heart_rate)),
        whole_cycles_s(breath_cycles),
        breath_cycles,
        onsets_s,
        sizes * np.sqrt(level_us) / 12,
        tonic_us,
        _moments(rng, times_s, 1.5, 7),
        saccades_s,
        rng.normal(0, (6, 4), (len(saccades_s) + 1, 2)),
        faults,
    )


def _responses(rng: Generator, times_s: Floats, feelings: Feelings) -> tuple[Floats, Floats]:
    """One for each event, and spontaneous ones that come more often with arousal."""
    onsets_s = [event.time_s + RESPONSE_LATENCY_S for event in feelings.events]
    sizes = list(0.4 + feelings.impacts)
    per_second = 0.05 * np.exp(0.45 * feelings.arousal)
    for time_s in times_s[rng.random(len(times_s)) < per_second / STATE_RATE_HZ]:
        if np.all(np.abs(np.subtract(onsets_s, time_s)) > _SHORTEST_RESPONSE_GAP_S):
            onsets_s.append(time_s)
            sizes.append(rng.uniform(0.5, 1.2))
    order = np.argsort(onsets_s)
    return np.array(onsets_s)[order], np.array(sizes)[order]


def _moments(rng: Generator, times_s: Floats, least_gap_s: float, most_gap_s: float) -> Floats:
    moments_s = np.cumsum(rng.uniform(least_gap_s, most_gap_s, int(times_s[-1] / least_gap_s)))
    return moments_s[moments_s < times_s[-1] - 0.5]
