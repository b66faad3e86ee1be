"""The study again with every trial cut to one length, for a model that could read the length.

Giving a baseline the length would name the clip, and so deny every real effect. But a stretch of a
trial cannot depend on when it will end: a model that tells apart stretches of one length, taken as
long after the onset, reads the body.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from processing.confounds import share_explained
from processing.evaluation.controls.spliced_visit import spliced
from processing.evaluation.planning import Plan
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.task import Task
from processing.schedule import codes, equal_bins
from processing.signals import Floats, Ints
from processing.study import Study, Trial, TrialRole
from processing.windows import Windows

_SHORT_TRIALS = 0.1  # this share may be left out, so that one broken trial does not cut the rest
_SAME_LENGTH = 0.01
_FEWEST_WINDOWS = 4
# These keep the control to well under half of a run's time.
_SHARE_OF_RECORDING = 0.25
_SHARE_OF_FOLDS = 0.2
_MOSTLY = 0.5  # of the label, told by which trials are long: too little would be left to compare
_SAME_MIX = 0.2  # the most by which people's shares of long trials may differ


def length_goes_with(task: Task) -> bool:
    """Whether the length of a trial, or of the pause after it, tells its label or its clip."""
    rows, labels = _trial_labels(task)
    named = (labels, task.windows.stimulus[rows])
    schedule = task.timing.schedule[rows]
    inner = schedule.pause_after_s > 0  # the last trial's tells only its place
    personal = task.plan.strict_protocol is Protocol.PERSONAL
    for durations_s, kept in ((schedule.length_s, slice(None)), (schedule.pause_after_s, inner)):
        steps = np.log(durations_s[kept] + 1e-3) // _SAME_LENGTH
        if len(steps) and np.ptp(steps) > 1:
            groups = [None, *[schedule.person[kept]] * personal]
            if any(share_explained(steps, codes(n[kept]), g) for n in named for g in groups):
                return True
    return False


def _trial_labels(task: Task) -> tuple[Ints, Ints]:
    """A window of each trial, and the trial's mean label as a class."""
    rows = task.rows[np.unique(task.windows.trial_index[task.rows], return_index=True)[1]]
    trial = codes(task.windows.trial_index[task.rows])
    labels = np.bincount(trial, task.labels.values[task.rows]) / np.bincount(trial)
    return rows, equal_bins(labels, len(task.labels.target.classes) or 3)


def could_read_length(task: Task) -> bool:
    plan, told = task.plan, task.plan.told
    if told is Told.CONDITION or (told is Told.CLIP and plan.protocol is Protocol.UNSEEN_PEOPLE):
        return False  # it is compared within each clip, which has one length
    # The reach is before plus after.
    return told is not Told.NOTHING or task.splitter.reach_s > _shortest_s(task.windows) / 2


def with_fewer_folds(plan: Plan) -> Plan:
    people, settings = len(plan.outline.participants), plan.settings
    groups = int(_SHARE_OF_FOLDS * min(plan.groups or people, people))
    changes = {
        "groups": int(np.clip(groups, 2, 4)),
        "personal_folds": 2,
        "keep_model": False,
    }
    return replace(plan, settings=settings.model_copy(update=changes))


@dataclass(frozen=True)
class Cut:
    """Each trial gives its first `length_s` or, if it lasts `until_s`, as much before then."""

    length_s: float
    until_s: float | None = None

    @classmethod
    def short(cls, windows: Windows) -> Self:
        shown = ((*visit.trials, *visit.excluded) for visit, _ in windows.by_visit())
        recorded_s = sum(max(t.end_s for t in own) - min(t.onset_s for t in own) for own in shown)
        affordable_s = _SHARE_OF_RECORDING * recorded_s / len(np.unique(windows.trial_index))
        least_s = _FEWEST_WINDOWS * (windows.window_s or 5)
        return cls(min(_shortest_s(windows), max(float(round(affordable_s)), least_s)))

    @classmethod
    def long(cls, tasks: Sequence[Task]) -> Self:
        """The longer half of the trials gives a later stretch, where that is fair."""
        length_s = _shortest_s(tasks[0].windows)
        until_s = _shortest_s(tasks[0].windows, 0.5)
        for task in tasks:
            rows, labels = _trial_labels(task)
            schedule = task.timing.schedule[rows]
            later, person = schedule.length_s >= until_s, codes(schedule.person)
            # A model also sees a person's other stretches, so their mix must not tell people apart.
            mixes = np.bincount(person, later) / np.bincount(person)
            if later.all() or np.ptp(mixes) > _SAME_MIX or share_explained(later, labels) > _MOSTLY:
                return cls(length_s)
        return cls(length_s, until_s)

    def skipped_s(self, trial: Trial) -> float:
        if self.until_s is None or trial.duration_s < self.until_s:
            return 0
        return self.until_s - self.length_s


@dataclass(frozen=True, eq=False)
class EqualStretches:
    study: Study
    cut: Cut
    whole: Windows  # of the real study
    origins: Sequence[int]  # for each stimulus trial here, its place in `whole.trials`

    @classmethod
    def of(cls, windows: Windows, plan: Plan, cut: Cut) -> Self:
        """The stretches are shuffled: a jump from one to the next would show the length."""
        random = np.random.default_rng(plan.settings.seed)
        against_rest = getattr(plan.settings, "normalise", None) == "baseline"
        visits, origins = [], []
        for visit, rows in windows.by_visit():
            places = {windows.trials[n][1]: n for n in np.unique(windows.trial_index[rows])}
            kept = [t for t in places if not t.resumed_s and t.duration_s >= cut.length_s]
            kept = [kept[n] for n in random.permutation(len(kept))]
            origins += [places[trial] for trial in kept]
            rests = [t for t in visit.trials if against_rest and t.role is TrialRole.BASELINE]
            late = [_begun_later(trial, cut.skipped_s(trial)) for trial in kept]
            visits.append(spliced(visit, [*rests, *late], cut.length_s))
        return cls(Study(tuple(visits)), cut, windows, origins)

    def skipped_s(self, windows: Windows) -> Floats:
        """For windows of the cut study: how long after the real onset their stretch began."""
        trials = (self.whole.trials[place][1] for place in self.origins)
        return np.array([*map(self.cut.skipped_s, trials)])[windows.trial_index]

    def as_scheduled(self, windows: Windows) -> Windows:
        """Windows of the cut study, where they lay in the real one."""
        index = np.array(self.origins, int)[windows.trial_index]
        onsets_s = np.array([trial.onset_s for _, trial in self.whole.trials])
        start_s = onsets_s[index] + self.skipped_s(windows) + windows.clip_time_s
        end_s = start_s + windows.end_s - windows.start_s
        return replace(self.whole, trial_index=index, start_s=start_s, end_s=end_s)


def _begun_later(trial: Trial, by_s: float) -> Trial:
    ratings = tuple(
        each if each.times_s is None else replace(each, times_s=each.times_s - by_s)
        for each in trial.ratings
    )
    return replace(
        trial, onset_s=trial.onset_s + by_s, duration_s=trial.duration_s - by_s, ratings=ratings
    )


def _shortest_s(windows: Windows, left_out: float = _SHORT_TRIALS) -> float:
    """Of the trials, once that share of the shortest is left out."""
    lengths_s = sorted(windows.trials[n][1].duration_s for n in np.unique(windows.trial_index))
    return float(lengths_s[int(left_out * len(lengths_s))])
