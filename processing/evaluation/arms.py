"""One method under one protocol and one choice of settings, with its data and its folds."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from processing.evaluation.automatic import Choice
from processing.evaluation.blinding import blinded
from processing.evaluation.contract import Method, Prepared
from processing.evaluation.controls.equal_lengths import EqualStretches
from processing.evaluation.controls.timing import TimingBins
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.labels import Labels, label_windows
from processing.evaluation.outcome import Outcome
from processing.evaluation.planning import Plan
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.splits import Split, Splitter
from processing.evaluation.targets import TargetKind
from processing.evaluation.task import Task, needs_fitting
from processing.features.doubts import doubt_notes
from processing.study import Study
from processing.windows import Windows, make_windows
from processing.workspace import Workspace

# By a fold's place among those of its arm that need fitting.
FoldAnswers = dict[int, Prediction | CannotFit]


class Arm:
    """It answers the folds for which `choose` gives its settings. Nearly always that is all."""

    def __init__(
        self,
        method: Method[Any, Any, Any],
        prepared: Prepared[Any],
        tasks: Sequence[Task],
        choose: Callable[[Task, Split], Choice] = lambda task, split: {},
    ) -> None:
        self.method, self.prepared, self.tasks = method, prepared, tasks
        self.splits = [{task.fold(s): s for s in _splits(method, task)} for task in tasks]
        self.choices = {
            fold: choose(task, split)
            for task, splits in zip(tasks, self.splits, strict=True)
            for fold, split in splits.items()
        }
        settings = vars(method.settings).items()
        self.own = {fold for fold, choice in self.choices.items() if choice.items() <= settings}
        self.to_fit = list(filter(needs_fitting, self.choices))
        # Groups are made of all folds, so that what one shares never depends on another's choice.
        groups = method.fold_groups(prepared.data, self.to_fit) if self.to_fit else []
        self.groups = [each for each in groups if any(self.to_fit[p] in self.own for p in each)]

    def fit(self, places: Sequence[int], workspace: Workspace) -> FoldAnswers:
        """`places` is made of whole groups."""
        self.method.workspace = workspace
        answers = self.method.run_folds(self.prepared.data, [self.to_fit[p] for p in places])
        return dict(zip(places, answers, strict=True))

    def notes_on_choices(self, number: int) -> list[str]:
        """For the target of this number."""
        folds = self.splits[number]
        others = (self.choices[fold].items() for fold in folds if fold not in self.own)
        counts = Counter(" and ".join(map("=".join, choice)) for choice in others)
        return [
            f"In {count} of {len(folds)} folds, the training ratings called for {choice}. Those "
            "folds count in the scores, but not in the method's own findings."
            for choice, count in counts.items()
        ]


def gather(answers: Mapping[Arm, FoldAnswers], number: int) -> tuple[Arm, Outcome]:
    """The outcome for the target of this number, and the arm whose settings stand for it.

    That is the arm with most of its folds, unless one was told more, which the controls must know.
    """

    def standing(arm: Arm) -> tuple[bool, bool, int]:
        told = arm.tasks[number].plan.told
        return told is Told.CLIP, told is not Told.NOTHING, len(own[arm])

    own = {arm: {f: s for f, s in arm.splits[number].items() if f in arm.own} for arm in answers}
    lead = max(filter(own.get, own), key=standing, default=next(iter(own)))
    splits: dict[Fold, Split] = {fold: s for each in own.values() for fold, s in each.items()}
    fitted = {arm.to_fit[p]: answer for arm in answers for p, answer in answers[arm].items()}
    return lead, lead.tasks[number].gather(splits, fitted)


def chosen_windows(study: Study, plan: Plan) -> Windows:
    settings = plan.settings
    windows = make_windows(study, settings.window_s, settings.step_s)
    chosen = [settings.includes(v.participant, t.stimulus, t.condition) for v, t in windows.trials]
    return windows[np.array(chosen)[windows.trial_index]]


def visible_windows(windows: Windows, plan: Plan) -> Windows:
    return blinded(windows, any(target.kind is TargetKind.CONDITION for target in plan.targets))


def prepare_tasks(
    study: Study,
    plan: Plan,
    method: Method[Any, Any, Any],
    cut: EqualStretches | None = None,
    labels: Sequence[Labels] = (),
) -> tuple[Prepared[Any], list[Task]]:
    """With `cut`, `study` is its study. `labels` saves reading them again."""
    windows, settings = chosen_windows(study, plan), plan.settings
    # Labels come first: they are quick, and what is wrong with them should not wait for features.
    labels = labels or [label_windows(windows, target, settings) for target in plan.targets]
    labels = [method.relabel(each, windows, settings, plan.protocol) for each in labels]
    visible = visible_windows(windows, plan)
    prepared = method.prepare(visible)
    doubts = [] if cut else doubt_notes(visible.study, method.channels, method.workspace)
    prepared = replace(prepared, notes=[*doubts, *prepared.notes])
    splitter = Splitter.for_settings(visible, plan.protocol, settings, plan.groups)
    splitter = replace(splitter, reach_s=prepared.reach_s)
    timing = TimingBins.of(cut.as_scheduled(windows) if cut else windows, method.channels)
    return prepared, [
        Task.of(plan, windows, each, splitter, timing, prepared.usable) for each in labels
    ]


def _splits(method: Method[Any, Any, Any], task: Task) -> list[Split]:
    if method.protocol is Protocol.AS_PUBLISHED:
        found = method.published_splits(task.labels, task.windows, task.rows, method.settings)
        return [split for split in found if len(split.test)]
    return task.splits()
