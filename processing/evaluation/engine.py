"""Runs a plan in three steps: prepare, fit groups of folds, gather.

Preparing the same plan on the same study always gives the same numbered groups. So each of several
processes can prepare for itself and fit some, and any of them can gather the answers.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from processing.errors import InputError
from processing.evaluation import overview
from processing.evaluation.arms import (
    Arm,
    FoldAnswers,
    chosen_windows,
    prepare_tasks,
    visible_windows,
)
from processing.evaluation.baselines import BASELINES
from processing.evaluation.blinding import in_order
from processing.evaluation.contract import EarlierClasses, Method, Prepared, Report
from processing.evaluation.folds import CannotFit
from processing.evaluation.label_spread import LabelSpread
from processing.evaluation.length_control import LengthControl
from processing.evaluation.outcome import Outcome
from processing.evaluation.planning import Plan
from processing.evaluation.protocols import Protocol
from processing.evaluation.result import Predictions, Result
from processing.evaluation.saved_models import pack_model
from processing.evaluation.summarise import summarise
from processing.evaluation.summary import Summary
from processing.evaluation.task import Task
from processing.evaluation.verdict import as_published
from processing.study import Study
from processing.workspace import Workspace

# The stretches of a run's progress that its steps fill.
PREPARING, FITTING, GATHERING = (0, 0.25), (0.25, 0.9), (0.9, 1)


def evaluate(
    study: Study, plan: Plan, workspace: Workspace, earlier: EarlierClasses | None = None
) -> Result:
    return prepare(study, plan, workspace.part(*PREPARING), earlier).finish({}, workspace)


def prepare(
    study: Study, plan: Plan, workspace: Workspace, earlier: EarlierClasses | None = None
) -> "Evaluation":
    study, arms = in_order(study), []
    plans = _plans(plan := settled(study, plan))
    workspace.progress.advance(0, "Preparing the signals")
    with threadpool_limits(1):
        for own, share in zip(plans, workspace.shares(len(plans)), strict=True):
            method = _method(own, share, earlier)
            arms.append(arm := Arm(method, *prepare_tasks(study, own, method)))
            windows, folds = len(arm.tasks[0].rows), len(arm.splits[0])
            workspace.progress.log(f"{own.protocol.label}: {windows:,} windows in {folds:,} folds.")
    return Evaluation(plan, arms)


def prepare_people(study: Study, plan: Plan, people: Collection[str], workspace: Workspace) -> None:
    """For what it leaves in the cache, which `prepare` then need not compute."""
    study = in_order(study)
    windows = visible_windows(chosen_windows(study, plan), plan)
    for own in _plans(settled(study, replace(plan, targets=plan.targets[:1]))):
        # Only what is wrong with the whole study counts, and `prepare` reports that.
        with threadpool_limits(1), suppress(Exception):
            _method(own, workspace).prepare(windows[np.isin(windows.participant, list(people))])


@dataclass(frozen=True, eq=False)
class Evaluation:
    plan: Plan
    arms: Sequence[Arm]  # under `as-published`, the paper's and then its strict twin

    @property
    def groups(self) -> list[tuple[Arm, list[int]]]:
        """Folds that must be fitted together. A group's number is its place here."""
        return [(arm, places) for arm in self.arms for places in arm.groups]

    def fit(self, numbers: Iterable[int], workspace: Workspace) -> dict[int, FoldAnswers]:
        groups, found = self.groups, dict[int, FoldAnswers]()
        wanted = {number: groups[number] for number in numbers}
        arms = dict.fromkeys(arm for arm, _ in wanted.values())
        with threadpool_limits(1):
            for arm, share in zip(arms, workspace.shares(len(arms)), strict=True):
                own = {n: places for n, (owner, places) in wanted.items() if owner is arm}
                answers = arm.fit(sorted(p for places in own.values() for p in places), share)
                found |= {n: {p: answers[p] for p in places} for n, places in own.items()}
        return found

    def finish(self, fitted: Mapping[int, FoldAnswers], workspace: Workspace) -> Result:
        """Fits whichever groups are not in `fitted`, and gathers them all."""
        missing = [number for number in range(len(self.groups)) if number not in fitted]
        fitted = {**fitted, **self.fit(missing, workspace.part(*FITTING))}
        answers: dict[Arm, FoldAnswers] = defaultdict(dict)
        for number, (arm, _) in enumerate(self.groups):
            answers[arm] |= fitted[number]
        with threadpool_limits(1):
            return self._gather(answers, workspace.part(*GATHERING))

    def _gather(self, answers: Mapping[Arm, FoldAnswers], workspace: Workspace) -> Result:
        results = [
            _results(arm, arm.outcomes(answers[arm]), share)
            for arm, share in zip(self.arms, workspace.shares(len(self.arms)), strict=True)
        ]
        workspace.progress.advance(1, "Done")
        if self.plan.protocol is Protocol.AS_PUBLISHED:
            return _joined([_with_twin(self.plan, *pair) for pair in zip(*results, strict=True)])
        return _joined(results[0])


def settled(study: Study, plan: Plan) -> Plan:
    """With a choice in place of each automatic setting, which all its targets have to share."""
    windows, first, misfits = chosen_windows(study, plan), plan.targets[0], {}
    labels = (LabelSpread(windows, target, plan.settings) for target in plan.targets)
    chosen, *others = (plan.description.settle(plan.settings, plan.protocol, one) for one in labels)
    for target, own in zip(plan.targets[1:], others, strict=True):
        if differing := [name for name in sorted(own) if own[name] != chosen[name]]:
            needs, has = (" and ".join(f"{n}={of[n]}" for n in differing) for of in (own, chosen))
            clash = f"needs {needs}, but “{first.name}” needs {has}"
            # Ratings are run together as a matter of course, by the papers' experiments too.
            if not (first.dimensions and target.dimensions):
                raise InputError(f"The target “{target.name}” {clash}. Run them apart.")
            misfits[target.name] = f"Run this target alone: it {clash}, so this may be wrong. "
    return replace(plan, settings=plan.settings.model_copy(update=chosen), misfits=misfits)


def _plans(plan: Plan) -> list[Plan]:
    if plan.protocol is not Protocol.AS_PUBLISHED:
        return [plan]
    # A paper's preparation may be fitted on everyone, so the final model comes from the twin.
    without_model = plan.settings.model_copy(update={"keep_model": False})
    return [replace(plan, settings=without_model), replace(plan, protocol=plan.strict_protocol)]


def _method(
    plan: Plan, workspace: Workspace, earlier: EarlierClasses | None = None
) -> Method[Any, Any, Any]:
    kind = plan.description.load()
    return kind(plan.settings, plan.protocol, plan.outline.channels, workspace, earlier)


def _results(arm: Arm, outcomes: Sequence[Outcome], workspace: Workspace) -> list[Result]:
    """One for each target."""
    method, prepared = arm.method, arm.prepared
    workspace.progress.advance(0, "Writing the report")
    method.workspace = workspace.part(0, 0.5)
    fitted = all(outcome.folds for outcome in outcomes)
    report = method.report(prepared.data, outcomes) if fitted else Report()
    method.workspace = workspace.part(0.5, 1)
    strict = method.protocol is not Protocol.AS_PUBLISHED
    control, results = LengthControl(arm, workspace.part(0.5, 0.5)) if strict else None, []
    for task, outcome in zip(arm.tasks, outcomes, strict=True):
        model, notes = _final_model(method, prepared, task)
        notes = [*prepared.notes, *report.notes, *notes]
        summary = summarise(task, outcome, notes, report.figures, control)
        features = [key for key in prepared.units if key not in summary.channels]
        summary = summary.model_copy(update={"features": features})
        result, unrated = _result(summary, outcome), task.unrated_rows
        if model is not None and task.plan.settings.keep_model:
            packed = pack_model(task, model, prepared.units, summary.audience_verdict)
            result = replace(result, model=packed)
        if model is not None and len(unrated):
            answer = method.predict(model, prepared.data, unrated)
            result = replace(result, unrated=Predictions.unscored(task.windows[unrated], answer))
        results.append(result)
    first = results[0]
    sections = (*first.sections, *report.sections)
    return [replace(first, sections=sections, tracks=tuple(report.tracks)), *results[1:]]


def _final_model(
    method: Method[Any, Any, Any], prepared: Prepared[Any], task: Task
) -> tuple[Any, list[str]]:
    """To keep, or for the clips that nobody rated. None: there is no need, or no way."""
    if not task.plan.settings.keep_model and not len(task.unrated_rows):
        return None, []
    method.workspace.progress.advance(0, "Fitting the final model")
    try:
        return method.fit(prepared.data, task.final_fold()), []
    except CannotFit as reason:
        return None, [f"No final model was kept. {reason}"]


def _result(summary: Summary, outcome: Outcome) -> Result:
    predictions = Predictions.of(
        outcome.windows,
        truth=outcome.truth,
        probabilities=outcome.probabilities,
        interval=outcome.interval,
        audience=outcome.audience,
        **{name: outcome.predicted.get(name) for name in ("model", *BASELINES)},
    )
    sections = (overview.sides_section(summary),) if summary.sides else ()
    return Result(summary, predictions[outcome.rows], sections)


def _with_twin(plan: Plan, published: Result, strict: Result) -> Result:
    twin, difference = strict.summary, plan.description.published_difference
    summary = as_published(published.summary, twin, difference)
    sections = (overview.twin_section(summary, twin, difference), *published.sections)
    return replace(published, summary=summary, sections=sections, model=strict.model, twin=strict)


def _joined(results: Sequence[Result]) -> Result:
    first, *others = results
    if not others:
        return first
    summary = first.summary.model_copy(update={"others": [other.summary for other in others]})
    sections = (
        overview.targets_section([result.summary for result in results]),
        *first.sections,
        *(section for other in others for section in other.sections),
    )
    return replace(first, summary=summary, sections=sections, others=tuple(others))
