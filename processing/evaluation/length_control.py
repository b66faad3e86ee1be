"""The extra arm that runs a method again on trials of one length, where that is needed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from processing.errors import InputError
from processing.evaluation.arms import Arm, FoldAnswers, prepare_tasks
from processing.evaluation.conclusion import EqualLengths
from processing.evaluation.controls.beyond_schedule import added_to_schedule
from processing.evaluation.controls.equal_lengths import (
    EqualStarts,
    could_read_length,
    length_goes_with,
    with_fewer_folds,
)
from processing.workspace import Workspace


@dataclass(frozen=True, eq=False)
class LengthControl:
    targets: tuple[str, ...]
    length_s: float
    arm: Arm | None  # None: too little is left of the cut trials

    @classmethod
    def of(cls, real: Arm, workspace: Workspace) -> Self | None:
        first = real.tasks[0]
        if not could_read_length(first):
            return None
        if not (at_risk := [task for task in real.tasks if length_goes_with(task)]):
            return None
        names = tuple(task.labels.target.name for task in at_risk)
        targets = tuple(target for target in first.plan.targets if target.name in names)
        plan = replace(with_fewer_folds(first.plan), targets=targets)
        cut, arm = EqualStarts.of(first.windows, plan), None
        workspace.progress.log(f"A control runs on the first {cut.length_s:g} s of every trial.")
        method = replace(real.method, settings=plan.settings, workspace=workspace)
        with suppress(InputError):
            arm = Arm(method, *prepare_tasks(cut.study, plan, method, cut))
        return cls(names, cut.length_s, arm)

    def results(self, answers: Mapping[Arm, FoldAnswers]) -> dict[str, EqualLengths]:
        """By target."""
        found = dict.fromkeys(self.targets, EqualLengths(length_s=self.length_s))
        if self.arm is None:
            return found
        with suppress(InputError):
            outcomes = self.arm.outcomes(answers[self.arm])
            for task, outcome in zip(self.arm.tasks, outcomes, strict=True):
                found[outcome.target.name] = EqualLengths(
                    length_s=self.length_s,
                    score=outcome.mean_scores()[task.headline],
                    p_value=added_to_schedule(outcome, task.plan).p_value,
                )
        return found
