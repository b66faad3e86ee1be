"""Runs a method again on equal stretches of its trials, when a verdict asks for that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from processing.errors import InputError
from processing.evaluation.arms import Arm, gather, prepare_tasks
from processing.evaluation.conclusion import EqualLengths
from processing.evaluation.controls.beyond_schedule import added_to_schedule
from processing.evaluation.controls.equal_lengths import (
    Cut,
    EqualStretches,
    could_read_length,
    length_goes_with,
    with_fewer_folds,
)
from processing.evaluation.task import Task
from processing.workspace import Workspace


@dataclass(frozen=True, eq=False)
class LengthControl:
    """It tries short starts, which are quick, and then long stretches, for an effect that is late.

    Each try serves all the targets, and is made once at most.
    """

    real: Arm
    workspace: Workspace

    @cached_property
    def at_risk(self) -> Sequence[Task]:
        tasks = self.real.tasks
        return list(filter(length_goes_with, tasks)) if could_read_length(tasks[0]) else []

    def result(self, task: Task) -> EqualLengths:
        """For one of `at_risk`."""
        first = self._on_starts[task]
        if first.holds or Cut.long(self.at_risk) == Cut.short(task.windows):
            return first
        return self._on_long_stretches[task].model_copy(update={"first_try_s": first.length_s})

    @cached_property
    def _on_starts(self) -> dict[Task, EqualLengths]:
        return self._try(Cut.short(self.at_risk[0].windows))

    @cached_property
    def _on_long_stretches(self) -> dict[Task, EqualLengths]:
        return self._try(Cut.long(self.at_risk))

    def _try(self, cut: Cut) -> dict[Task, EqualLengths]:
        first, unfitted = self.at_risk[0], EqualLengths(length_s=cut.length_s, until_s=cut.until_s)
        names = {task.labels.target.name for task in self.at_risk}
        targets = tuple(target for target in first.plan.targets if target.name in names)
        plan = replace(with_fewer_folds(first.plan), targets=targets)
        self.workspace.progress.log(f"A control runs on {unfitted.stretch}.")
        stretches = EqualStretches.of(first.windows, plan, cut)
        method = replace(self.real.method, settings=plan.settings, workspace=self.workspace)
        try:
            arm = Arm(method, *prepare_tasks(stretches.study, plan, method, stretches))
            answers = {arm: arm.fit(range(len(arm.to_fit)), self.workspace)}
            outcomes = [gather(answers, number)[1] for number in range(len(targets))]
        except InputError:  # too little is left of the trials
            return dict.fromkeys(self.at_risk, unfitted)
        found = {}
        for task, outcome in zip(self.at_risk, outcomes, strict=True):
            added = added_to_schedule(
                outcome.off_middle, plan, stretches.skipped_s(outcome.windows)
            )
            score = outcome.mean_scores()[task.headline]
            found[task] = unfitted.model_copy(update={"score": score, "p_value": added.p_value})
        return found
