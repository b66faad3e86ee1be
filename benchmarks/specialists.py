"""A simulated study in which each signal reacts to one emotion and is noise for the others."""

import numpy as np

from processing.kinds import Kind
from processing.signals import Signal
from processing.study import Study, Trial, Visit

EMOTIONS = ("disgust", "fear", "joy", "neutral", "sadness")
_TRIAL_S, _RATE_HZ = 20, 8


def specialists(seed: int, emotions: int = 5, participants: int = 6, repeats: int = 8) -> Study:
    """Each signal is named after its emotion, which raises a trial's level by three SDs."""
    random, visits = np.random.default_rng(seed), []
    for number in range(participants):
        shown = random.permutation(EMOTIONS[:emotions] * repeats)
        signals = []
        for emotion in EMOTIONS[:emotions]:
            levels = random.normal(3.0 * (shown == emotion), 1).repeat(_TRIAL_S * _RATE_HZ)
            signals.append(Signal(emotion, Kind.OTHER, "", _RATE_HZ, random.normal(levels, 0.3)))
        trials = tuple(
            Trial(f"clip-{n}", n * _TRIAL_S + 4, _TRIAL_S - 8, emotion=str(emotion))
            for n, emotion in enumerate(shown)
        )
        visits.append(Visit(f"P{number}", "1", tuple(signals), trials))
    return Study(tuple(visits))
