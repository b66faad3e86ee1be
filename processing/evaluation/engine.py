"""Runs a plan in three steps: prepare, fit groups of folds, gather.

Preparing the same plan on the same study always gives the same numbered groups. So each of several
processes can prepare for itself and fit some, and any of them can gather the answers.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from processing.evaluation import overview
from processing.evaluation.arms import (
    Arm,
    FoldAnswers,
    chosen_windows,
    gather,
    prepare_tasks,
    visible_windows,
)
from processing.evaluation.automatic import Automatic, settled
from processing.evaluation.baselines import BASELINES
from processing.evaluation.blinding import in_order
from processing.evaluation.contract import EarlierClasses, Method, Prepared, Report
from processing.evaluation.folds import CannotFit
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
    plans, automatic = _plans(plan), Automatic(plan, chosen_windows(study, plan))
    workspace.progress.advance(0, "Preparing the signals")
    with threadpool_limits(1):
        for asked, share in zip(plans, workspace.shares(len(plans)), strict=True):
            choices = [automatic.likeliest]
            for choice in choices:  # it grows only if a target or a fold needs another
                method = _method(own := settled(asked, choice), share, earlier)
                prepared, tasks = prepare_tasks(study, own, method, labels=automatic.labels)
                arms.append(arm := Arm(method, prepared, tasks, automatic.for_split))
                for wanted in arm.choices.values():
                    if wanted not in choices:
                        choices.append(wanted)
            windows, folds = len(arm.tasks[0].rows), len(arm.splits[0])
            workspace.progress.log(f"{own.protocol.label}: {windows:,} windows in {folds:,} folds.")
    return Evaluation(plan, arms)


def prepare_people(study: Study, plan: Plan, people: Collection[str], workspace: Workspace) -> None:
    """For what it leaves in the cache, which `prepare` then need not compute."""
    chosen = chosen_windows(in_order(study), plan)
    windows = visible_windows(chosen, plan)
    choice = Automatic(replace(plan, targets=plan.targets[:1]), chosen).likeliest
    for own in _plans(settled(plan, choice)):
        # Only what is wrong with the whole study counts, and `prepare` reports that.
        with threadpool_limits(1), suppress(Exception):
            _method(own, workspace).prepare(windows[np.isin(windows.participant, list(people))])


@dataclass(frozen=True, eq=False)
class Evaluation:
    plan: Plan
    arms: Sequence[Arm]  # under `as-published`, the paper's and then its strict twin's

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
        answers: dict[Arm, FoldAnswers] = {arm: {} for arm in self.arms}
        for number, (arm, _) in enumerate(self.groups):
            answers[arm] |= fitted[number]
        with threadpool_limits(1):
            return self._gather(answers, workspace.part(*GATHERING))

    def _gather(self, answers: Mapping[Arm, FoldAnswers], workspace: Workspace) -> Result:
        protocols = dict.fromkeys(arm.method.protocol for arm in self.arms)
        results = [
            _by_target({a: answers[a] for a in answers if a.method.protocol is protocol}, share)
            for protocol, share in zip(protocols, workspace.shares(len(protocols)), strict=True)
        ]
        workspace.progress.advance(1, "Done")
        if self.plan.protocol is Protocol.AS_PUBLISHED:
            return _joined([_with_twin(self.plan, *pair) for pair in zip(*results, strict=True)])
        return _joined(results[0])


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


def _by_target(answers: Mapping[Arm, FoldAnswers], workspace: Workspace) -> list[Result]:
    """From the arms of one protocol."""
    led: dict[Arm, dict[int, Outcome]] = {}
    for number in range(len(next(iter(answers)).tasks)):
        arm, outcome = gather(answers, number)
        led.setdefault(arm, {})[number] = outcome
    results: dict[int, Result] = {}
    for (arm, outcomes), share in zip(led.items(), workspace.shares(len(led)), strict=True):
        results |= zip(outcomes, _results(arm, outcomes, share), strict=True)
    return [results[number] for number in sorted(results)]


def _results(arm: Arm, outcomes: Mapping[int, Outcome], workspace: Workspace) -> list[Result]:
    """One for each of these targets, which are given by number."""
    method, prepared = arm.method, arm.prepared
    workspace.progress.advance(0, "Writing the report")
    method.workspace = workspace.part(0, 0.5)
    own = [outcome.within(arm.own) for outcome in outcomes.values()]
    report = method.report(prepared.data, own) if all(each.folds for each in own) else Report()
    if len(own) == 1 < len(arm.tasks):
        report = report.about(own[0].target)
    method.workspace = workspace.part(0.5, 1)
    strict = method.protocol is not Protocol.AS_PUBLISHED
    control, results = LengthControl(arm, workspace.part(0.5, 0.5)) if strict else None, []
    for number, outcome in outcomes.items():
        model, notes = _final_model(method, prepared, task := arm.tasks[number])
        notes = [*prepared.notes, *report.notes, *notes, *arm.notes_on_choices(number)]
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
    tracks = tuple(track for result in results for track in result.tracks)
    return replace(first, summary=summary, sections=sections, tracks=tracks, others=tuple(others))
