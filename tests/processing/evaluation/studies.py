"""Tiny studies whose every number can be worked out on paper."""

import numpy as np

from processing.kinds import Kind
from processing.signals import Signal
from processing.study import Rating, Scale, Study, Trial, Visit

NINE = Scale(1, 9)


def trace(values, dimension="valence", scale=NINE, rater="", rate_hz=1):
    values = np.array(values, float)
    return Rating(dimension, values, np.arange(len(values)) / rate_hz, scale, rater)


def one_trial(duration_s, *ratings):
    return Study((Visit("p", "1", (), (Trial("clip", 100, duration_s, ratings=ratings),)),))


def grid(people=4, clips=4, clip_s=20, rating=lambda person, clip: 2 + 6 * (clip % 2)):
    """Clips back to back, alternately "calm" and "tense". Temperature follows the rating."""
    random, visits = np.random.default_rng(0), []
    for person in range(people):
        levels = [rating(person, clip) for clip in range(clips)]
        values = np.repeat(levels, clip_s * 4) + random.normal(30, 0.1, clips * clip_s * 4)
        trials = tuple(
            Trial(
                f"clip{clip}",
                clip * clip_s,
                clip_s,
                ("calm", "tense")[clip % 2],
                ratings=(trace([level] * clip_s),),
            )
            for clip, level in enumerate(levels)
        )
        signal = Signal("skin", Kind.TEMPERATURE, "°C", 4, values)
        visits.append(Visit(f"p{person}", "1", (signal,), trials))
    return Study(tuple(visits))
