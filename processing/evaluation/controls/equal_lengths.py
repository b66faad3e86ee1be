"""The study again with every trial cut to one length, for a model that could read the length.

Giving a baseline the length would name the clip, and so deny every real effect. But the start of a
trial cannot depend on when it will end: a model that still works on equal starts reads the body.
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
from processing.study import Study, TrialRole
from processing.windows import Windows

_SHORT_TRIALS = 0.1  # this share may be left out, so that one broken trial does not cut the rest
_SAME_LENGTH = 0.01
_FEWEST_WINDOWS = 4
# These keep the control to well under half of a run's time.
_SHARE_OF_RECORDING = 0.25
_SHARE_OF_FOLDS = 0.2


def length_goes_with(task: Task) -> bool:
    """Whether the length of a trial, or of the pause after it, tells its label or its clip."""
    rows = task.rows[np.unique(task.windows.trial_index[task.rows], return_index=True)[1]]
    trial = codes(task.windows.trial_index[task.rows])
    labels = np.bincount(trial, task.labels.values[task.rows]) / np.bincount(trial)
    named = (equal_bins(labels, len(task.labels.target.classes) or 3), task.windows.stimulus[rows])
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


@dataclass(frozen=True, eq=False)
class EqualStarts:
    study: Study
    length_s: float
    whole: Windows  # of the real study
    origins: Sequence[int]  # for each stimulus trial here, its place in `whole.trials`

    @classmethod
    def of(cls, windows: Windows, plan: Plan) -> Self:
        """Only the starts are kept, shuffled: a jump from one to the next would show the length."""
        recorded_s = sum(
            max(t.end_s for t in v.trials) - v.trials[0].onset_s for v, _ in windows.by_visit()
        )
        affordable_s = _SHARE_OF_RECORDING * recorded_s / len(np.unique(windows.trial_index))
        least_s = _FEWEST_WINDOWS * (windows.window_s or 5)
        length_s = min(_shortest_s(windows), max(float(round(affordable_s)), least_s))
        random = np.random.default_rng(plan.settings.seed)
        against_rest = getattr(plan.settings, "normalise", None) == "baseline"
        visits, origins = [], []
        for visit, rows in windows.by_visit():
            places = {windows.trials[n][1]: n for n in np.unique(windows.trial_index[rows])}
            kept = [t for t in places if not t.resumed_s and t.duration_s >= length_s]
            kept = [kept[n] for n in random.permutation(len(kept))]
            origins += [places[trial] for trial in kept]
            rests = [t for t in visit.trials if against_rest and t.role is TrialRole.BASELINE]
            visits.append(spliced(visit, [*rests, *kept], length_s))
        return cls(Study(tuple(visits)), length_s, windows, origins)

    def as_scheduled(self, windows: Windows) -> Windows:
        """Windows of the cut study, where they lay in the real one."""
        index = np.array(self.origins, int)[windows.trial_index]
        onsets_s = np.array([trial.onset_s for _, trial in self.whole.trials])
        start_s = onsets_s[index] + windows.clip_time_s
        end_s = start_s + windows.end_s - windows.start_s
        return replace(self.whole, trial_index=index, start_s=start_s, end_s=end_s)


def _shortest_s(windows: Windows) -> float:
    trials = (windows.trials[n][1] for n in np.unique(windows.trial_index))
    return float(np.quantile([t.duration_s for t in trials], _SHORT_TRIALS, method="lower"))
