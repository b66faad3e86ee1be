"""Simulated studies in whatever design a test needs."""

import numpy as np

from processing.analysis import analyse
from processing.analysis.settings import ComparisonSettings
from processing.kinds import Kind
from processing.signals import Signal
from processing.study import Rating, Study, Trial, Visit


def rated_study(
    seed=0,
    people=14,
    conditions=("a", "b", "c"),
    stimuli=3,
    repeats=1,
    visits=1,
    groups=("drug", "placebo"),
    effect=0.5,
    spreads=(1.0, 0.5, 0.4),
    lost=0.0,
    between=False,
):
    """`spreads` are the SDs of people, of their own effects, and of stimuli."""
    random = np.random.default_rng(seed)
    shown = [(name, f"{name}{n}") for name in conditions for n in range(stimuli)]
    of_stimulus = random.normal(0, spreads[2], len(shown))
    found = []
    for person in range(people):
        level, own = random.normal(0, spreads[0]), random.normal(0, spreads[1], len(conditions))
        attributes = {"group": groups[person % len(groups)], "age": f"{random.normal(30, 5):.1f}"}
        for visit in range(visits):
            trials = []
            for number in random.permutation(np.tile(np.arange(len(shown)), repeats)):
                place = number // stimuli
                if random.random() < lost or (between and place != person % len(conditions)):
                    continue
                mean = level + own[place] + of_stimulus[number] + effect * (place + visit / 2)
                values = {"arousal": mean + random.normal(), "valence": random.normal()}
                ratings = tuple(Rating(name, np.array([value])) for name, value in values.items())
                condition, stimulus = shown[number]
                trials.append(Trial(stimulus, 10.0 * len(trials), 6, condition, ratings=ratings))
            found.append(Visit(f"P{person}", str(visit + 1), (), tuple(trials), attributes))
    return Study(tuple(found))


def responding_study(seed, size=0.0, people=12, length_s=8, shuffled=True):
    """Skewed, smooth noise, and in “b” a step from 2 to 4 s."""
    random, visits = np.random.default_rng(seed), []
    for person in range(people):
        names = np.repeat(["a", "b", "c"], 3)
        names = (random.permutation(names) if shuffled else names).tolist()
        trials = [
            Trial(name, 5.0 + n * (length_s + 4), length_s, name) for n, name in enumerate(names)
        ]
        noise = np.convolve(random.normal(size=10 * int(trials[-1].end_s + 20)), np.ones(8) / 8)
        values = np.exp(noise) + random.uniform(2, 4)
        for trial in trials:
            first = int(10 * trial.onset_s)
            values[first + 20 : first + 40] += size * (trial.condition == "b")
        signal = Signal("level", Kind.OTHER, "V", 10, values.astype("f4"))
        visits.append(
            Visit(f"P{person}", "1", (signal,), tuple(trials), {"group": "xy"[person % 2]})
        )
    return Study(tuple(visits))


def compare(study, measure="arousal", background=None, **settings):
    return analyse(study, ComparisonSettings.parse(settings | {"measure": measure}), background)
