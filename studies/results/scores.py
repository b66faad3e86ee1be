"""A run's scores as findings: the same blocks for its page, a shared link and the report."""

import numpy as np

from processing.evaluation.metrics import METRICS
from processing.evaluation.overview import (
    PREDICTOR_COLOURS,
    heading,
    metric_axis,
    paired_cells,
    paired_columns,
)
from processing.evaluation.statistics import Estimate
from processing.evaluation.summary import PREDICTORS, PersonSummary, Summary
from processing.findings import Axis, Block, Cell, Chart, ChartSeries, Colour, Heatmap, Table
from studies.results.audience import audience_blocks

BASELINES_NOTE = (
    "The baselines use no sensor. Constant always gives the same answer; Clip gives what was "
    "felt in that clip; Clip and moment, what was felt at that second of it; Order and time, what "
    "was felt at that point of a visit."
)


def score_blocks(summary: Summary, fewest: int = 1) -> list[Block]:
    blocks: list[Block] = [_against_baselines(summary), _by_participant(summary)]
    if summary.confusion:
        blocks += [
            confusion_matrix(summary.confusion, summary.class_labels),
            _class_balance(summary),
        ]
    return [*blocks, _score_table(summary), *audience_blocks(summary, fewest)]


def _metric_axis(summary: Summary) -> Axis:
    metric = METRICS[summary.headline]
    better = "" if metric.higher_is_better else " (rating units; lower is better)"
    return metric_axis(summary.headline, metric.label + better)


def _against_baselines(summary: Summary) -> Chart:
    def bars(name: str, predictors: list[str], colour: Colour) -> ChartSeries:
        found = {
            PREDICTORS[p]: summary.intervals.get(p, {}).get(summary.headline) for p in predictors
        }
        known = {label: estimate for label, estimate in found.items() if estimate}
        return ChartSeries(
            name=name,
            mark="bars",
            colour=colour,
            x=list(known),
            y=[estimate.mean for estimate in known.values()],
            low=[estimate.low for estimate in known.values()],
            high=[estimate.high for estimate in known.values()],
        )

    model, *baselines = PREDICTORS
    return Chart(
        title="Against the sensor-free baselines",
        note="Means over participants, with 95% intervals.",
        x=heading(""),
        y=_metric_axis(summary),
        bars="stack",
        series=[bars("With sensors", [model], "model"), bars("Without", baselines, "muted")],
    )


def _by_participant(summary: Summary) -> Chart:
    def score(person: PersonSummary, predictor: str) -> float | None:
        return (person.scores[predictor] or {}).get(summary.headline)

    best_first = METRICS[summary.headline].higher_is_better
    people = sorted(
        summary.per_participant, key=lambda p: score(p, "model") or 0, reverse=best_first
    )
    rival = next(
        name for name in ("clip_time", "clip", "timing", "constant") if summary.scores[name]
    )
    return Chart(
        title="Each participant",
        note="In order of the model's score, best first.",
        individual=True,
        x=heading("Participant"),
        y=_metric_axis(summary),
        series=[
            ChartSeries(
                name=PREDICTORS[predictor],
                mark="points",
                colour=PREDICTOR_COLOURS[predictor],
                x=[person.participant for person in people],
                y=[score(person, predictor) for person in people],
            )
            for predictor in dict.fromkeys([rival, "constant", "model"])  # the model goes on top
        ],
    )


def confusion_matrix(counts: list[list[int]], classes: list[str]) -> Heatmap:
    totals = np.sum(counts, axis=1)
    return Heatmap(
        title="Confusion matrix",
        note="Each row shows where the windows of one true class went.",
        x=heading("Predicted"),
        y=heading("True"),
        z=Axis(label="Share of the true class", format="percent", limits=(0, 1)),
        columns=list(classes),
        rows=list(classes),
        values=[
            [count / total if total else None for count in row]
            for row, total in zip(counts, totals, strict=True)
        ],
    )


def _class_balance(summary: Summary) -> Chart:
    counts = np.array(summary.confusion)
    classes: list[Cell] = list(summary.class_labels)
    return Chart(
        title="Class balance",
        note="How often each class occurs, and how often the model answers it.",
        x=heading(""),
        y=Axis(label="Windows", format="integer"),
        series=[
            ChartSeries(
                name="True", mark="bars", x=classes, y=counts.sum(1).tolist(), colour="muted"
            ),
            ChartSeries(
                name="Predicted", mark="bars", x=classes, y=counts.sum(0).tolist(), colour="model"
            ),
        ],
    )


def _score_table(summary: Summary) -> Table:
    def cell(estimate: Estimate | None) -> Cell:
        return estimate.mean if estimate else None

    metrics, headline = list(summary.intervals["model"]), summary.headline
    reasons = " ".join(dict.fromkeys(summary.meaningless.values()))
    return Table(
        title="Scores",
        note=f"Means over participants. {BASELINES_NOTE} A positive gain favours the model; "
        f"p is from a paired t-test over participants. {reasons}",
        columns=[
            heading("Predictor"),
            *map(metric_axis, metrics),
            *paired_columns(headline, f"Model's gain ({METRICS[headline].label})"),
        ],
        rows=[
            [
                label,
                *(cell(summary.intervals.get(name, {}).get(metric)) for metric in metrics),
                *paired_cells(summary.tests.get(name, {}).get(headline), headline),
            ]
            for name, label in PREDICTORS.items()
        ],
    )


def person_blocks(summary: Summary, person: PersonSummary) -> list[Block]:
    metrics = list(summary.intervals["model"])
    table = Table(
        title="Scores",
        note=f"On this participant's {person.windows:,} windows.",
        individual=True,
        columns=[heading("Predictor"), *map(metric_axis, metrics)],
        rows=[
            [label, *(scores.get(metric) for metric in metrics)]
            for name, label in PREDICTORS.items()
            if (scores := person.scores[name])
        ],
    )
    if person.confusion is None:
        return [table]
    matrix = confusion_matrix(person.confusion, summary.class_labels)
    return [table, matrix.model_copy(update={"individual": True})]
