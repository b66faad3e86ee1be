"""The simulated films: each has a mood, and a few moments that people react to."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from processing.signals import Floats

_EVENT_SPACING_S = 13.0


@dataclass(frozen=True)
class Mood:
    """Valence and arousal are in rating points from neutral."""

    condition: str
    emotion: str
    titles: tuple[str, str]
    event: str
    valence: float
    arousal: float
    event_valence: float
    event_arousal: float


MOODS = (
    Mood("amusing", "amusement", ("Midsummer fair", "Festival dusk"), "firework", 1.5, 0.3, 1.4, 2),
    Mood("scary", "fear", ("The storm", "Black ridge"), "lightning", -1.6, 0.9, -1.5, 2.6),
    Mood("relaxed", "calm", ("First light", "Still valley"), "shooting star", 1.2, -2, 0.8, 0.9),
    Mood("boring", "boredom", ("Grey noon", "More fog"), "shooting star", -0.9, -2.2, 0.3, 0.5),
)


@dataclass(frozen=True, eq=False)
class Clip:
    code: str
    title: str
    mood: Mood
    duration_s: float
    events_s: Floats
    strengths: Floats

    @property
    def cuts_s(self) -> Floats:
        """Each event has a shot of its own. Nobody responds to the cuts."""
        count = len(self.events_s)
        return np.round(np.arange(1, count) * self.duration_s / count)


def make_clips(rng: Generator, count: int, duration_s: float, conditions: int) -> tuple[Clip, ...]:
    clips = []
    for number in range(count):
        take, place = divmod(number, conditions)
        mood = MOODS[place]
        events = max(int(duration_s / _EVENT_SPACING_S), 1)
        slots = np.arange(events) + rng.uniform(0.25, 0.65, events)
        clips.append(
            Clip(
                f"{mood.condition}-{take + 1}",
                mood.titles[take % len(mood.titles)],
                mood,
                duration_s,
                np.round(slots * duration_s / events, 1),
                rng.uniform(0.6, 1.3, events),
            )
        )
    return tuple(clips)
