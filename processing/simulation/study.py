"""A whole simulated study in memory."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from processing.kinds import Kind
from processing.signals import Floats, Signal
from processing.simulation.body import Faults, Truth, react
from processing.simulation.clips import MOODS, Clip, make_clips
from processing.simulation.feelings import SCALE, feel, rate, wander
from processing.simulation.sensors import SENSORS, Take
from processing.simulation.shapes import clock
from processing.study import Rating, Study, Trial, TrialRole, Visit

ALL_CHANNELS = (
    *("ecg", "ppg", "eda", "respiration", "temperature", "emg:zygomaticus", "emg:corrugator"),
    *("eeg:F3", "eeg:F4", "eog:vertical", "pupil", "gaze:x", "gaze:y"),
    *("acceleration:x", "acceleration:y", "acceleration:z"),
    *("heart_rate", "beat_interval", "trigger", "other:humidity"),
)


@dataclass(frozen=True, eq=False)
class Simulation:
    study: Study
    clips: tuple[Clip, ...]
    truth: Mapping[str, Truth]  # by participant


def simulate(
    participants: int = 6,
    clips: int = 4,
    clip_s: float = 60.0,
    channels: Sequence[str] = ("ecg", "eda"),
    rate_hz: float | None = None,
    seed: int = 0,
    *,
    noise_only: bool = False,
    conditions: int = len(MOODS),
    baseline_s: float = 60.0,
    filler_s: float = 10.0,
    faults: Faults | bool = False,
) -> Simulation:
    """Each person rests, then sees every clip in their own order, with a filler after each.

    A channel is a kind or "kind:name". Without `rate_hz`, each has a rate that is usual for it.
    With `noise_only`, bodies drift on their own: signals say nothing about ratings or clips.
    `faults=True` gives people a few artefacts each; a `Faults` gives those to everyone.
    """
    films = make_clips(np.random.default_rng(seed), clips, clip_s, conditions)
    visits, truths = [], {}
    for number in range(1, participants + 1):
        rng = np.random.default_rng([seed, number])
        trials = _schedule(rng, films, baseline_s, filler_s)
        times_s = clock(trials[-1].end_s)
        feelings = feel(rng, times_s, trials, {clip.code: clip for clip in films})
        ratings = rate(rng, times_s, feelings)
        truth = react(
            rng,
            times_s,
            wander(rng, times_s) if noise_only else feelings,
            _random_faults(rng, number, times_s[-1]) if faults is True else faults or Faults(),
        )
        signals = tuple(_record(truth, channel, rate_hz, (seed, number)) for channel in channels)
        rated = tuple(_with_ratings(trial, times_s, ratings) for trial in trials)
        visits.append(Visit(f"P{number:02}", "1", signals, rated))
        truths[visits[-1].participant] = truth
    return Simulation(Study(tuple(visits)), films, truths)


def simulate_study(*args: Any, **choices: Any) -> Study:
    """`simulate`, for when the truth is not needed."""
    return simulate(*args, **choices).study


def _schedule(
    rng: Generator, clips: Sequence[Clip], baseline_s: float, filler_s: float
) -> list[Trial]:
    trials = [Trial("rest", 0.0, baseline_s, role=TrialRole.BASELINE)]
    for place in rng.permutation(len(clips)):
        clip, mood = clips[place], clips[place].mood
        onset_s = trials[-1].end_s
        trials.append(
            Trial(clip.code, onset_s, clip.duration_s, mood.condition, emotion=mood.emotion)
        )
        trials.append(Trial("pause", trials[-1].end_s, filler_s, role=TrialRole.FILLER))
    return [trial for trial in trials if trial.duration_s > 0]


def _random_faults(rng: Generator, number: int, duration_s: float) -> Faults:
    first, second, third = (rng.uniform(0.1, 0.85, 3) * duration_s).round(1).tolist()
    loose_wristband = number % 8 == 6  # spoils the second half, so quality review has a case
    return Faults(
        movements=((duration_s / 2, duration_s) if loose_wristband else (first, first + 6),),
        contact_losses=((second, second + 2),) if number % 3 == 0 else (),
        dropouts=((third, third + 14),) if number % 4 == 1 else (),
    )


def _record(truth: Truth, channel: str, rate_hz: float | None, seed: tuple[int, int]) -> Signal:
    kind_name, _, name = channel.partition(":")
    kind, name = Kind(kind_name), name or kind_name
    sensor = SENSORS[kind]
    # Seeded by name, so that a channel is the same whichever others are asked for.
    rng = np.random.default_rng([*seed, zlib.crc32(channel.encode())])
    take = Take(rng, truth, name.casefold(), float(rate_hz or sensor.rate_hz))
    values = sensor.record(take).astype(np.float32)
    return Signal(name, kind, kind.unit or sensor.unit, take.rate_hz, values)


def _with_ratings(trial: Trial, times_s: Floats, ratings: Mapping[str, Floats]) -> Trial:
    if trial.role is not TrialRole.STIMULUS:
        return trial
    rows = slice(*np.searchsorted(times_s, [trial.onset_s, trial.end_s]))
    after_onset_s = np.round(times_s[rows] - trial.onset_s, 6)
    traces = (Rating(name, values[rows], after_onset_s, SCALE) for name, values in ratings.items())
    return replace(trial, ratings=tuple(traces))
