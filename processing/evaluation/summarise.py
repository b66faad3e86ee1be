"""From an outcome to its scores, statistics and a verdict in plain words."""

from collections.abc import Mapping, Sequence

import numpy as np

from processing.evaluation.audience import score_audience
from processing.evaluation.length_control import LengthControl
from processing.evaluation.metrics import confusion
from processing.evaluation.outcome import Outcome
from processing.evaluation.planning import Plan
from processing.evaluation.statistics import (
    estimates,
    mean_scores,
    paired_test,
)
from processing.evaluation.summary import PREDICTORS, PersonSummary, Summary
from processing.evaluation.task import Task
from processing.evaluation.verdict import Verdict
from processing.signals import Ints


def summarise(
    task: Task,
    outcome: Outcome,
    notes: Sequence[str],
    figures: Mapping[str, float],
    length_control: LengthControl | None,
) -> Summary:
    scores = {name: found for name in outcome.predicted if (found := outcome.scores(name))}
    means = {name: mean_scores(each) for name, each in scores.items()}
    tests = {
        name: {metric: paired_test(scores["model"], each, metric) for metric in means["model"]}
        for name, each in scores.items()
        if name != "model"
    }
    plan, labels, rows = task.plan, outcome.labels, outcome.rows
    verdict = Verdict(task, outcome, scores, length_control)
    partly = {
        name: f"Some windows were not scored. {why}" for name, why in outcome.partly_skipped.items()
    }
    people = outcome.windows.participant[rows]
    return Summary(
        method=plan.description.name,
        target=outcome.target.name,
        protocol=plan.protocol,
        settings=dict(plan.spec.settings),
        told=plan.told,
        channels=list(plan.outline.channels),
        classes=list(outcome.target.classes),
        cuts=list(labels.cuts),
        scale=(labels.scale.low, labels.scale.high) if labels.scale else None,
        windows=len(rows),
        participants=len(scores["model"]),
        headline=task.headline,
        scores={name: means.get(name) for name in PREDICTORS},
        sides={name: each for name, each in means.items() if name not in PREDICTORS},
        intervals={name: estimates(each) for name, each in scores.items()},
        tests=tests,
        per_participant=[
            PersonSummary(
                participant=person,
                windows=int((people == person).sum()),
                scores={name: scores.get(name, {}).get(person) for name in PREDICTORS},
                confusion=_confusion(outcome, rows[people == person]),
            )
            for person in scores["model"]
        ],
        confusion=_confusion(outcome, rows),
        coverage=_coverage(outcome),
        figures={name: value for name, value in figures.items() if np.isfinite(value)},
        meaningless=dict(outcome.meaningless),
        skipped={**outcome.skipped, **partly},
        notes=list(dict.fromkeys([*labels.notes, *notes, *_cautions(plan, outcome)])),
        verdict=" ".join(verdict.sentences()),
        beats={name: t.is_win and verdict.above_chance for name, t in verdict.tests.items()},
        at_middle=0 if labels.at_middle is None else int(labels.at_middle[rows].sum()),
        conclusion=verdict.conclusion,
        controls=verdict.controls,
        audience=score_audience(outcome),
    )


def _confusion(outcome: Outcome, rows: Ints) -> list[list[int]] | None:
    if outcome.target.is_continuous:
        return None
    predicted = outcome.predicted["model"][rows]
    return confusion(outcome.truth[rows], predicted, len(outcome.target.classes)).tolist()


def _coverage(outcome: Outcome) -> float | None:
    if outcome.interval is None:
        return None
    truth, (low, high) = outcome.truth[outcome.rows], outcome.interval[outcome.rows].T
    return float(np.mean((low <= truth) & (truth <= high)))


def _cautions(plan: Plan, outcome: Outcome) -> list[str]:
    notes, labels = [], outcome.labels
    if outcome.skipped:
        total = len(plan.outline.participants)
        notes.append(f"{len(outcome.skipped)} of {total} participants could not be scored.")
    if left_out := len(outcome.windows) - len(outcome.rows):
        notes.append(f"{left_out:,} of {len(outcome.windows):,} windows were not scored.")
    if plan.settings.dead_zone and labels.target.dimensions:
        share = labels.resting[outcome.rows].mean()
        notes.append(f"{share:.0%} of windows lie in the dead zone: tested, but not trained on.")
    return notes
