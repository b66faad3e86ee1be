"""What a simulated person feels during a visit, and how they rate it with a joystick."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from processing.signals import Event, Floats
from processing.simulation.clips import Clip
from processing.simulation.shapes import STATE_RATE_HZ, at, drift, follow, stamp
from processing.study import Scale, Trial

SCALE = Scale(1, 9)
NEUTRAL = 5.0


@dataclass(frozen=True, eq=False)
class Feelings:
    """Rating points from neutral at the state rate, and how hard each event struck."""

    valence: Floats
    arousal: Floats
    events: tuple[Event, ...]
    impacts: Floats


def feel(
    rng: Generator, times_s: Floats, trials: Sequence[Trial], clips: Mapping[str, Clip]
) -> Feelings:
    """Part is common to all viewers; the rest is this person's, and only their body shows it."""
    mood = np.zeros((2, len(times_s)))
    events, jolts = [], []
    sensitivity = rng.uniform(0.8, 1.2)
    for trial in trials:
        if clip := clips.get(trial.stimulus):
            taste = rng.normal(0, 0.7, 2)
            level = sensitivity * np.array([clip.mood.valence, clip.mood.arousal]) + taste
            mood[:, (times_s >= trial.onset_s) & (times_s < trial.end_s)] = level[:, None]
            for time_s, strength in zip(clip.events_s, clip.strengths, strict=True):
                events.append(Event(trial.onset_s + float(time_s), clip.mood.event))
                impact = strength * rng.uniform(0.35, 1.5)
                jolts.append((impact * clip.mood.event_valence, impact * clip.mood.event_arousal))
    moments_s = np.array([event.time_s for event in events])
    sizes = np.reshape(jolts, (-1, 2)).T
    valence, arousal = (
        follow(level, 2.0)
        + stamp(len(times_s), STATE_RATE_HZ, moments_s, _jolt, (0, 25), size)
        + 0.45 * drift(rng, times_s, 18)
        for level, size in zip(mood, sizes, strict=True)
    )
    return Feelings(valence, arousal, tuple(events), sizes[1])


def wander(rng: Generator, times_s: Floats) -> Feelings:
    """A state that owes nothing to the clips or the ratings."""
    valence, arousal = (drift(rng, times_s, 90) + 0.6 * drift(rng, times_s, 15) for _ in range(2))
    return Feelings(valence, arousal, (), np.empty(0))


def rate(rng: Generator, times_s: Floats, feelings: Feelings) -> dict[str, Floats]:
    """The hand lags the feeling, moves in steps, and rests at the centre when little is felt."""
    lag_s = rng.uniform(0.5, 1.3)
    moves_s = np.cumsum(np.append(0, rng.uniform(0.5, 2.0, len(times_s) // 10 + 1)))
    last_move = np.searchsorted(moves_s, times_s, side="right") - 1
    ratings = {}
    for dimension, felt in (("valence", feelings.valence), ("arousal", feelings.arousal)):
        aim = rng.uniform(0.85, 1.15) * at(moves_s - lag_s, felt) + rng.normal(0, 0.2)
        aim = np.where(np.abs(aim) < 0.3, 0, aim + rng.normal(0, 0.12, len(aim)))
        position = NEUTRAL + follow(aim[last_move], 0.25)
        ratings[dimension] = np.round(position.clip(SCALE.low, SCALE.high), 3)
    return ratings


def _jolt(after_s: Floats) -> Floats:
    return 1.7 * (1 - np.exp(-after_s / 0.8)) * np.exp(-after_s / 4.5)
