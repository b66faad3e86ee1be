"""Small simulated studies: designs whose signals hold no emotion, and sound ones with an effect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator

from benchmarks.harness import real_study
from processing.cleaning.gaps import with_values
from processing.kinds import Kind
from processing.signals import Floats, Signal
from processing.study import Rating, Scale, Study, Trial, Visit

RATE_HZ = 4.0
CONDITIONS = ("neutral", "negative")
Order = Callable[[Generator, int], Sequence[int]]  # a person's conditions, in turn


def shuffled(random: Generator, _: int) -> list[int]:
    return random.permutation([0, 1] * 4).tolist()


def blocks(*_: object) -> list[int]:
    return [0] * 4 + [1] * 4


def one_each(_: Generator, person: int) -> list[int]:
    return [person % 2] * 4


def counterbalanced(order: Sequence[int]) -> Order:
    return lambda _, person: [each ^ person % 2 for each in order]


@dataclass(frozen=True)
class Design:
    order: Order = shuffled
    lengths_s: tuple[Sequence[float], ...] = ((30,), (30,))  # by condition: its clips in turn
    pauses_s: tuple[float, float] = (10, 10)  # before a trial of each condition
    jitter_s: float = 0  # the most that is added to a pause
    visits: int = 1  # that share out the trials
    own_feelings: bool = False  # one order of clips, which are not what makes the condition
    two_lists: bool = False  # of clips, each of which half the people see
    people: int = 12
    protocol: str = ""
    # What the signals do, in µS, whatever the condition.
    walk: float = 0.02  # in a second
    warm_up: float = 0
    response: float = 0  # to every onset
    habituation: float = 0  # the share of that lost with each trial
    dropouts: bool = False  # temperature is lost in the second condition
    # What the second condition adds: in µS, with more responses.
    effect: float = 0
    effect_from: float = 0  # the share of each clip that passes first

    def study(self, seed: int, heart: bool = False) -> Study:
        """Arousal is rated higher in the second condition, and wanders."""
        visits = []
        for person in range(self.people):
            random = np.random.default_rng([seed, person])
            level = random.uniform(4, 7)
            for number, part in enumerate(np.array_split(self.order(random, person), self.visits)):
                dealer = np.random.default_rng([seed, 99, person % 2]) if self.two_lists else random
                trials = self._trials(random, part.tolist(), dealer)
                signals = self._signals(random, trials, level + self.warm_up * number, heart)
                visits.append(Visit(f"P{person:02}", str(number + 1), signals, trials))
        return Study(tuple(visits))

    def _trials(self, random: Generator, order: list[int], dealer: Generator) -> tuple[Trial, ...]:
        clips = [list(dealer.permutation(order.count(each))) for each in (0, 1)]
        trials, now_s = [], 10.0
        for condition in order:
            clip, lengths_s = clips[condition].pop(), self.lengths_s[condition]
            length_s, name = lengths_s[clip % len(lengths_s)], CONDITIONS[condition]
            now_s += self.pauses_s[condition] + random.uniform(0, self.jitter_s)
            felt = 3.5 + 3 * condition + np.cumsum(random.normal(0, 0.1, int(length_s)))
            rating = Rating("arousal", felt.clip(1, 9), np.arange(len(felt)) * 1.0, Scale(1, 9))
            stimulus = f"clip-{len(trials)}" if self.own_feelings else f"{name}-{clip}"
            trials.append(Trial(stimulus, now_s, length_s, name, ratings=(rating,)))
            now_s += length_s
        return tuple(trials)

    def _signals(
        self, random: Generator, trials: Sequence[Trial], level: float, heart: bool
    ) -> tuple[Signal, ...]:
        times_s = np.arange(0, trials[-1].end_s + 15, 1 / RATE_HZ)
        second = np.zeros(len(times_s), bool)
        kicks = np.zeros(len(times_s))
        for place, trial in enumerate(trials):
            kicks[int(trial.onset_s * RATE_HZ)] = self.response * (1 - self.habituation) ** place
            if trial.condition == CONDITIONS[1]:
                from_s = trial.onset_s + self.effect_from * trial.duration_s
                second |= (from_s <= times_s) & (times_s < trial.end_s)
        if self.effect:
            per_second = np.where(second, 12, 2) / 60
            kicks += 0.3 * (random.random(len(times_s)) < per_second / RATE_HZ)
        shape = np.exp(-times_s[:240] / 6) - np.exp(-times_s[:240] / 1.5)
        state = (
            np.convolve(kicks, shape / shape.max())[: len(times_s)]
            + self.warm_up * (1 - np.exp(-times_s / 300))
            + self.effect * np.convolve(second, np.ones(12) / 12)[: len(times_s)]
        )

        def wandering() -> Floats:
            steps = random.normal(0, self.walk / np.sqrt(RATE_HZ), len(times_s))
            return state + np.cumsum(steps) + random.normal(0, 0.002, len(times_s))

        signals = [Signal("eda", Kind.EDA, "µS", RATE_HZ, level + wandering())]
        if self.dropouts:
            warmth = np.where(second, np.nan, 32 + wandering())
            signals.append(Signal("skin", Kind.TEMPERATURE, "°C", RATE_HZ, warmth))
        if heart:
            fine_s = np.arange(0, times_s[-1], 1 / 32)
            beats = np.cumsum(np.interp(fine_s, times_s, 50 + 3 * level + 8 * wandering())) / 1920
            pulse = np.exp(2 * np.cos(2 * np.pi * beats)) + random.normal(0, 0.05, len(beats))
            signals = [Signal("pulse", Kind.PPG, "", 32, pulse)]
        return tuple(signals)


@dataclass(frozen=True)
class ShamLabels(Design):
    """Made-up trials over the first 740 s of CASE's real skin conductance."""

    lengths_s: tuple[Sequence[float], ...] = ((80,), (80,))

    def study(self, seed: int, heart: bool = False) -> Study:
        random, visits = np.random.default_rng(seed), []
        for person, number in enumerate(random.choice(30, self.people, replace=False)):
            real = _case().visits[number]
            signals = tuple(with_values(s, s.values[: s.index_at(740)]) for s in real.signals)
            trials = self._trials(random, list(self.order(random, person)), random)
            visits.append(replace(real, signals=signals, trials=trials))
        return Study(tuple(visits))


@cache
def _case() -> Study:
    return real_study("case-eda")


def _mostly_one_order(random: Generator, person: int) -> list[int]:
    return blocks() if person % 4 else shuffled(random, person)


def _often_blocks(random: Generator, _: int) -> list[int]:
    return (np.array(blocks()) ^ (random.random(8) < 0.25)).tolist()


def _self_paced_halves(random: Generator, _: int) -> list[int]:
    return np.repeat([0, 1], random.integers(3, 7)).tolist()


def _some_trials_lost(random: Generator, _: int) -> list[int]:
    return np.delete([0, 0, 0, 1, 1, 1, 1, 1, 0, 0], random.choice(10, 2, replace=False)).tolist()


_FILMS = ((31, 40, 37, 46), (34, 49, 43, 52))
_UNEQUAL = Design(lengths_s=((20,), (60,)))
_MIXED = Design(lengths_s=((20, 20, 20, 60), (20, 60, 60, 60)), response=1, warm_up=1)
_TWO_LISTS = Design(counterbalanced([0, 1, 1, 0, 1, 0, 0, 1]), _FILMS, two_lists=True)
_TWO_BLOCKS = replace(_TWO_LISTS, order=counterbalanced(blocks()))
_TWO_UNEQUAL = replace(_UNEQUAL, order=counterbalanced([0, 1] * 4))
NULL = {
    "Blocks, warm-up": Design(blocks, warm_up=2),
    "Blocks, random walk": Design(blocks, walk=0.05),
    "Unequal lengths, onset response": replace(_UNEQUAL, response=1),
    "Unequal lengths, random walk": replace(_UNEQUAL, walk=0.05),
    "Random order, random walk": Design(walk=0.05),
    "One order, own feelings": Design(_often_blocks, own_feelings=True, warm_up=2),
    "Two films a person": Design(
        counterbalanced([0, 1]), ((120,), (120,)), protocol="personal", walk=0.05
    ),
    "Counterbalanced blocks, personal": Design(
        counterbalanced(blocks()), protocol="personal", walk=0.05, warm_up=1
    ),
    "One order, habituation": Design(blocks, response=1.5, habituation=0.25, jitter_s=10),
    "Mostly one order, warm-up": Design(_mostly_one_order, warm_up=2),
    "Self-paced halves, warm-up": Design(_self_paced_halves, jitter_s=20, warm_up=2),
    "One order with lost trials": Design(_some_trials_lost, jitter_s=10, warm_up=2),
    "A visit for each condition": Design(blocks, visits=2, warm_up=1),
    "Unequal pauses": Design(pauses_s=(3, 25), response=1),
    "Slightly unequal lengths": Design(lengths_s=((30,), (36,)), response=1, warm_up=2, walk=0.005),
    "Film lengths, onset response": Design(lengths_s=_FILMS, response=1, warm_up=1),
    "Mostly unequal lengths": _MIXED,
    "Two groups, mostly unequal lengths": replace(_MIXED, order=one_each),
    "Two orders of films, warm-up": replace(_TWO_LISTS, response=1, warm_up=2, walk=0.005),
    "Two orders of blocks, warm-up": replace(_TWO_BLOCKS, response=1, warm_up=2, walk=0.005),
    "Two orders, unequal lengths": replace(_TWO_UNEQUAL, response=1, warm_up=1),
    "Two orders, unequal pauses": Design(_TWO_UNEQUAL.order, pauses_s=(3, 25), response=1),
    "Dropouts in one condition": Design(dropouts=True),
    "Two groups, no difference": Design(one_each),
    "Two groups of three": Design(one_each, people=6),
    "Two groups, unequal lengths": replace(_UNEQUAL, order=one_each, response=1, warm_up=1),
}
SHAM_LABELS: dict[str, Design] = {
    "Real signals, sham blocks": ShamLabels(blocks),
    "Real signals, sham random order": ShamLabels(),
}
REAL = {
    "Random order": Design(effect=1),
    "Random order, six people": Design(effect=1, people=6),
    "Random order, warm-up and jitter": Design(effect=1, warm_up=2, response=0.5, jitter_s=10),
    "Film lengths": Design(lengths_s=_FILMS, effect=1, response=0.5),
    "Unequal lengths": replace(_UNEQUAL, effect=1, response=0.5),
    "Film lengths, second half only": Design(lengths_s=_FILMS, effect=1, effect_from=0.5),
    "Film lengths, last quarter only": Design(lengths_s=_FILMS, effect=1, effect_from=0.75),
    "Two orders of films": replace(_TWO_LISTS, effect=1, response=0.5),
    "Two orders of blocks": replace(_TWO_BLOCKS, effect=1, response=0.5),
    "Two orders, unequal lengths": replace(_TWO_UNEQUAL, effect=1, response=0.5),
    "Counterbalanced blocks": Design(counterbalanced(blocks()), effect=1, warm_up=1),
    "One order, own feelings": Design(_often_blocks, own_feelings=True, effect=1, warm_up=1),
    "Random order, personal": Design(effect=1, protocol="personal"),
    "Two groups": Design(one_each, effect=5),
}
