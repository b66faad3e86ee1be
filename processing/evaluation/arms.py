"""One method under one protocol, with its data prepared and its folds dealt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from processing.evaluation.blinding import blinded
from processing.evaluation.contract import Method, Prepared
from processing.evaluation.controls.equal_lengths import EqualStretches
from processing.evaluation.controls.timing import TimingBins
from processing.evaluation.folds import CannotFit, Prediction
from processing.evaluation.labels import Labels, label_windows
from processing.evaluation.outcome import Outcome
from processing.evaluation.planning import Plan
from processing.evaluation.protocols import Protocol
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
    def __init__(
        self, method: Method[Any, Any, Any], prepared: Prepared[Any], tasks: Sequence[Task]
    ) -> None:
        self.method, self.prepared, self.tasks = method, prepared, tasks
        self.splits = [_splits(method, task) for task in tasks]
        self.folds = [list(map(t.fold, own)) for t, own in zip(tasks, self.splits, strict=True)]
        self.to_fit = [fold for own in self.folds for fold in own if needs_fitting(fold)]
        self.groups = method.fold_groups(prepared.data, self.to_fit) if self.to_fit else []

    def fit(self, places: Sequence[int], workspace: Workspace) -> FoldAnswers:
        """`places` is made of whole groups."""
        self.method.workspace = workspace
        answers = self.method.run_folds(self.prepared.data, [self.to_fit[p] for p in places])
        return dict(zip(places, answers, strict=True))

    def outcomes(self, answers: Mapping[int, Prediction | CannotFit]) -> list[Outcome]:
        """One for each target."""
        in_order = (answers[place] for place in range(len(self.to_fit)))
        return [
            task.gather(splits, folds, in_order)
            for task, splits, folds in zip(self.tasks, self.splits, self.folds, strict=True)
        ]


def chosen_windows(study: Study, plan: Plan) -> Windows:
    settings = plan.settings
    windows = make_windows(study, settings.window_s, settings.step_s)
    chosen = [settings.includes(v.participant, t.stimulus, t.condition) for v, t in windows.trials]
    return windows[np.array(chosen)[windows.trial_index]]


def visible_windows(windows: Windows, plan: Plan) -> Windows:
    return blinded(windows, any(target.kind is TargetKind.CONDITION for target in plan.targets))


def prepare_tasks(
    study: Study, plan: Plan, method: Method[Any, Any, Any], cut: EqualStretches | None = None
) -> tuple[Prepared[Any], list[Task]]:
    """With `cut`, `study` is its study."""
    windows, settings = chosen_windows(study, plan), plan.settings
    # Labels come first: they are quick, and what is wrong with them should not wait for features.
    labels: list[Labels] = [
        method.relabel(label_windows(windows, target, settings), windows, settings, plan.protocol)
        for target in plan.targets
    ]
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
