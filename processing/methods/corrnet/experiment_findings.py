"""The experiment's results, laid out as the paper's tables and figures, with what it lacks."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from processing.evaluation.baselines import BASELINES
from processing.evaluation.comparison import compare, sweep_curve
from processing.evaluation.overview import heading
from processing.evaluation.result import Result
from processing.evaluation.statistics import Scores
from processing.evaluation.summary import Summary
from processing.evaluation.targets import Target
from processing.findings import Axis, Block, Cell, Chart, ChartSeries, Colour, Section, Table, Text
from processing.methods.corrnet.experiment import DEPENDENT, INDEPENDENT, ExperimentPart, all_steps
from processing.methods.corrnet.figures import (
    CLIP_CHANCE,
    CLIP_READ,
    INSTANCE_MS,
    PRINTED,
    PRINTED_GAPS,
    PRINTED_INSTANCE_MS,
    TASKS,
)
from processing.methods.corrnet.report import confusion_heatmap
from processing.methods.instances import overfitting

Rows = Mapping[str | float, Mapping[str, Result]]  # by row, then target

_CELLS = "Accuracy (weighted F1), as means over participants."
_PAPER = "The paper's figures are for CASE with eight channels, whatever this study holds."
_COLOURS: dict[str, Colour] = {"valence-2": "valence", "arousal-2": "arousal"}


def experiment_findings(results: Mapping[str, Result]) -> list[Section]:
    """`results` by step name. Steps that are missing, unfinished or failed are left out."""
    parts: dict[ExperimentPart, dict[str | float, Mapping[str, Result]]] = {}
    for step in all_steps():
        if result := results.get(step.name):
            by_target = {each.summary.target: each for each in (result, *result.others)}
            parts.setdefault(step.part, {})[step.row] = by_target
    sections = []
    for part, rows in parts.items():
        if part is ExperimentPart.RESULTS:
            sections += [_results(rows), _confusions(rows)]
        else:
            sections.append(
                _sweep(part, rows)
                if part in (ExperimentPart.LENGTH, ExperimentPart.RATE)
                else _contest(part, rows)
            )
    return sections


def _results(rows: Rows) -> Section:
    blocks: list[Block] = []
    for row, published in rows.items():
        strict = {
            target: result.twin.summary for target, result in published.items() if result.twin
        }
        first = next(iter(strict.values()))
        blocks.append(
            Table(
                title=str(row),
                note=f"{_CELLS} The baselines are on the strict folds. {_PAPER}",
                columns=[
                    *map(heading, ("Task", first.protocol.label, "As published", "Paper")),
                    *map(heading, BASELINES.values()),
                ],
                rows=[
                    [
                        Target.parse(target).label,
                        _cell(summary.scores["model"]),
                        _cell(published[target].summary.scores["model"]),
                        _printed(str(row), target),
                        *(_cell(summary.scores[name]) for name in BASELINES),
                    ]
                    for target, summary in strict.items()
                ],
            )
        )
        if row == INDEPENDENT:
            blocks.append(_verdict(first))
    return Section(title=ExperimentPart.RESULTS, blocks=blocks)


def _verdict(summary: Summary) -> Text:
    figures, sentences = summary.figures, [summary.verdict_today]
    if CLIP_READ in figures:
        sentences.append(
            f"The clip can be read from its features in {figures[CLIP_READ]:.0%} of windows, "
            f"against {figures[CLIP_CHANCE]:.0%} by chance."
        )
    if INSTANCE_MS in figures:
        sentences.append(
            f"One instance takes {figures[INSTANCE_MS]:.2f} ms to predict; the paper reports "
            f"{PRINTED_INSTANCE_MS:.0f} ms."
        )
    return Text(title=Target.parse(summary.target).label, text=" ".join(sentences))


def _confusions(rows: Rows) -> Section:
    blocks: list[Block] = []
    for target, result in next(iter(rows.values())).items():
        counts = np.sum(result.summary.confusion or [], axis=1)
        shares = ChartSeries(
            name="Windows",
            mark="bars",
            x=list(result.summary.classes),
            y=(counts / counts.sum()).tolist(),
            colour=_COLOURS.get(target.replace("3", "2"), "model"),
        )
        blocks.append(
            Chart(
                title=f"{Target.parse(target).label}: class balance",
                x=heading("Class"),
                y=Axis(label="Share of windows", format="percent", limits=(0, 1)),
                series=[shares],
                size="third",
            )
        )
        for row in (DEPENDENT, INDEPENDENT):
            if (run := rows.get(row, {}).get(target)) and run.twin:
                strict = run.twin.summary
                title = f"{Target.parse(target).label}: {strict.protocol.label.lower()}"
                counts = np.array(strict.confusion)
                blocks.append(confusion_heatmap(title, strict.classes, counts, "third"))
    return Section(title="Class balance and confusion", blocks=blocks)


def _contest(part: ExperimentPart, rows: Rows) -> Section:
    targets = _targets(rows)
    first = next(iter(rows.values()))
    lines: list[list[Cell]] = [
        [
            row,
            *(
                cell
                for target in targets
                for cell in (_cell(_scores(runs, target)), _printed(str(row), target))
            ),
            next(iter(runs.values())).summary.figures.get(CLIP_READ),
        ]
        for row, runs in rows.items()
    ]
    for name, label in BASELINES.items():
        cells = (cell for target in targets for cell in (_cell(_scores(first, target, name)), None))
        lines.append([f"No sensor: {label.lower()}", *cells, None])
    labels = (label for target in targets for label in (Target.parse(target).label, "Paper"))
    held_out = "one at a time" if part is ExperimentPart.ABLATION else "in five groups"
    table = Table(
        title=f"{part}, on unseen people",
        note=f"{_CELLS} People are held out {held_out}. Only a CCA for each clip tells a model "
        f"the clip. {_PAPER}",
        columns=[*map(heading, ("Model", *labels)), Axis(label=CLIP_READ, format="percent")],
        rows=lines,
    )
    tests = [
        (target, compare({str(row): runs[target] for row, runs in rows.items() if target in runs}))
        for target in targets
        if target in _COLOURS and sum(target in runs for runs in rows.values()) > 1
    ]
    return Section(title=part, blocks=[table, *_overfitting(rows), *_merged(tests)])


def _overfitting(rows: Rows) -> list[Table]:
    lines: list[list[Cell]] = []
    for row, runs in rows.items():
        pairs = [
            (summary.figures[name], scores["accuracy"])
            for target, summary in ((target, result.summary) for target, result in runs.items())
            if target.endswith("-3")
            and (name := overfitting.figure_name(Target.parse(target))) in summary.figures
            and (scores := summary.scores["model"])
        ]
        if pairs:
            training, test = np.mean(np.array(pairs), axis=0).tolist()
            lines.append([row, training, test, training - test, PRINTED_GAPS.get(str(row))])
    numbers = ("Training", "Test", "Difference", "Paper's difference")
    table = Table(
        title=overfitting.TITLE,
        note=f"Accuracy, as a mean over the three-class tasks. {_PAPER}",
        columns=[heading("Model"), *(Axis(label=label, format="percent") for label in numbers)],
        rows=lines,
    )
    return [table] if lines else []


def _sweep(part: ExperimentPart, rows: Rows) -> Section:
    targets = _targets(rows)
    chart = Chart(
        title="Weighted F1",
        note="On unseen people, in five groups. Channels recorded more slowly are interpolated.",
        x=Axis(label=part, log=True),
        y=Axis(label="Weighted F1", format="percent"),
        series=[
            ChartSeries(
                name=f"{Target.parse(target).label}{suffix}",
                mark="line+points",
                x=list(rows),
                y=[
                    (_scores(runs, target, name) or {}).get("weighted_f1") for runs in rows.values()
                ],
                colour=_COLOURS.get(target),
                dashed=bool(suffix),
            )
            for target in targets
            for name, suffix in (("model", ""), ("clip", ", from the clip alone"))
        ],
        size="full",
    )
    curves = [
        (t, sweep_curve(part, [(row, runs[t]) for row, runs in rows.items() if t in runs]))
        for t in targets
    ]
    return Section(title=part, blocks=[chart, *_merged(curves)])


def _merged(by_target: Iterable[tuple[str, list[Section]]]) -> Iterator[Block]:
    """Each target's blocks under its name. What all targets share, such as timing, comes once."""
    found = [
        (target, block)
        for target, sections in by_target
        for section in sections
        for block in section.blocks
        if not block.individual
    ]
    blocks = [block for _, block in found]
    for place, (target, block) in enumerate(found):
        if blocks.count(block) == 1:
            yield block.model_copy(update={"title": f"{Target.parse(target).label}: {block.title}"})
        elif blocks.index(block) == place:
            yield block


def _targets(rows: Rows) -> list[str]:
    return [target for target in TASKS if any(target in runs for runs in rows.values())]


def _scores(runs: Mapping[str, Result], target: str, predictor: str = "model") -> Scores | None:
    return runs[target].summary.scores[predictor] if target in runs else None


def _cell(scores: Scores | None) -> str | None:
    return f"{scores['accuracy']:.1%} ({scores['weighted_f1']:.2f})" if scores else None


def _printed(row: str, target: str) -> str | None:
    pair = dict(zip(TASKS, PRINTED.get(row, ()), strict=False)).get(target)
    return _cell({"accuracy": pair[0], "weighted_f1": pair[1]}) if pair else None
