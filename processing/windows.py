"""The stretches of stimulus trials that every method is trained and scored on."""

import math
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from processing.errors import InputError
from processing.signals import Floats, Ints, Mask, Texts
from processing.study import UNTIMED_BEFORE_S, Study, Trial, TrialRole, Visit, showing_numbers

MAX_WINDOWS = 5_000_000
_ROUNDING_S = 1e-6


@dataclass(frozen=True, eq=False)
class Windows:
    """One row a window. `trial_index` points into `trials`, which spans the whole study."""

    study: Study
    trials: tuple[tuple[Visit, Trial], ...]
    trial_index: Ints
    start_s: Floats
    end_s: Floats
    window_s: float | None  # None: each window is a whole trial

    def __len__(self) -> int:
        return len(self.start_s)

    def __getitem__(self, rows: Mask | Ints) -> "Windows":
        return replace(
            self,
            trial_index=self.trial_index[rows],
            start_s=self.start_s[rows],
            end_s=self.end_s[rows],
        )

    @cached_property
    def participant(self) -> Texts:
        return np.array([visit.participant for visit, _ in self.trials], str)[self.trial_index]

    @cached_property
    def stimulus(self) -> Texts:
        return np.array([trial.stimulus for _, trial in self.trials], str)[self.trial_index]

    @cached_property
    def condition(self) -> Texts:
        return np.array([trial.condition for _, trial in self.trials], str)[self.trial_index]

    @cached_property
    def visit_index(self) -> Ints:
        numbers = {visit: number for number, visit in enumerate(self.study.visits)}
        return np.array([numbers[visit] for visit, _ in self.trials], int)[self.trial_index]

    @cached_property
    def showing_index(self) -> Ints:
        """As `trial_index`, but the trials of one interrupted showing share their number."""
        numbers = showing_numbers(((visit, t.stimulus), t.resumed_s) for visit, t in self.trials)
        return np.array(numbers, int)[self.trial_index]

    @cached_property
    def clip_time_s(self) -> Floats:
        """Each window's start, from its trial's onset."""
        onsets = np.array([trial.onset_s for _, trial in self.trials])
        return np.round(self.start_s - onsets[self.trial_index], 6)

    def by_visit(self) -> Iterator[tuple[Visit, Ints]]:
        for number, rows in _rows_by_value(self.visit_index):
            yield self.study.visits[number], rows

    def by_trial(self) -> Iterator[tuple[Visit, Trial, Ints]]:
        for number, rows in _rows_by_value(self.trial_index):
            yield *self.trials[number], rows


def _rows_by_value(values: Ints) -> Iterator[tuple[int, Ints]]:
    order = np.argsort(values, kind="stable")
    distinct, firsts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False)


def windows_within(durations_s: Floats, window_s: float, step_s: float) -> Floats:
    return np.floor((durations_s - window_s + _ROUNDING_S) / step_s + 1).clip(min=0)


def window_that_fits(durations_s: Sequence[float], usual_s: float) -> float:
    """`usual_s` or, where most trials are shorter, a length that nearly all of them hold."""
    if not durations_s or (middle_s := statistics.median_high(durations_s)) >= usual_s:
        return usual_s
    short_s = max(sorted(durations_s)[len(durations_s) // 10], middle_s / 2)
    return max(math.floor(10 * (short_s + _ROUNDING_S)), 1) / 10


def no_window_fits(window_s: float | None, durations_s: Iterable[float]) -> InputError:
    return InputError(
        f"No trial holds a window of {window_s:g} s: the longest lasts {max(durations_s):g} s. "
        "Choose a shorter window."
    )


def known_times(times_s: Floats) -> Floats:
    """For a table: an untimed trial's place on the visit's clock means nothing."""
    return np.where(times_s > UNTIMED_BEFORE_S, times_s.round(6), np.nan)


def make_windows(study: Study, window_s: float | None, step_s: float | None = None) -> Windows:
    """Windows from each stimulus onset, wholly inside the trial. No length means whole trials."""
    trials = tuple(
        (visit, trial)
        for visit in study.visits
        for trial in visit.trials
        if trial.role is TrialRole.STIMULUS
    )
    onsets = np.array([trial.onset_s for _, trial in trials], float)
    durations = np.array([trial.duration_s for _, trial in trials], float)
    resumed = np.array([trial.resumed_s for _, trial in trials], float)
    if window_s is None:
        numbers = np.arange(len(trials))
        return Windows(study, trials, numbers, onsets + resumed, onsets + durations, None)

    step_s = step_s or window_s
    skipped = np.ceil((resumed - _ROUNDING_S) / step_s).clip(min=0)
    counts = (windows_within(durations, window_s, step_s) - skipped).clip(min=0)
    if counts.sum() > MAX_WINDOWS:
        raise InputError(
            f"A step of {step_s:g} s makes {counts.sum():,.0f} windows; the limit is "
            f"{MAX_WINDOWS:,}. Choose a longer step."
        )
    trial_index = np.repeat(np.arange(len(trials)), counts.astype(int))
    place_in_trial = np.arange(len(trial_index)) - (np.cumsum(counts) - counts)[trial_index]
    start_s = onsets[trial_index] + (skipped[trial_index] + place_in_trial) * step_s
    return Windows(study, trials, trial_index, start_s, start_s + window_s, window_s)
