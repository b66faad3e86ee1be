"""Runs side by side, and the curve of a sweep, on the windows that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from processing.errors import InputError
from processing.evaluation import overview
from processing.evaluation.baselines import BASELINES
from processing.evaluation.metrics import METRICS
from processing.evaluation.protocols import Told
from processing.evaluation.result import Predictions, Result
from processing.evaluation.statistics import Scores, estimates, holm, paired_test, scores_by_person
from processing.findings import Axis, Block, Cell, Chart, ChartSeries, Section, Table, Text


@dataclass(frozen=True)
class _Common:
    """Several runs on a common footing."""

    metric: str
    scores: list[dict[str, dict[str, Scores]]]  # by run, predictor, then participant
    windows: list[int]
    note: str
    warnings: list[Block]


def compare(results: Mapping[str, Result]) -> list[Section]:
    """`results` by the name to show. Each is tested against the first."""
    if len(results) < 2:
        raise InputError("Choose at least two runs to compare.")
    names, common = list(results), _common(list(results.values()))
    axis = overview.heading("Run")
    people = Chart(
        title="Each participant",
        x=overview.heading("Participant"),
        y=overview.metric_axis(common.metric),
        series=[
            ChartSeries(
                name=name,
                mark="points",
                x=list(run["model"]),
                y=[scores[common.metric] for scores in run["model"].values()],
            )
            for name, run in zip(names, common.scores, strict=True)
        ],
        size="full",
        individual=True,
    )
    table = _table(axis, names, names[0], common)
    chart = _chart(axis, names, common, joined=False)
    return [Section(title="Comparison", blocks=[*common.warnings, table, chart, people])]


def sweep_curve(setting: str, points: Sequence[tuple[Cell, Result]]) -> list[Section]:
    """`setting` is the label of what was varied, and `points` each value with its run."""
    if not points:
        raise InputError("A sweep needs at least one finished run.")
    numeric = all(isinstance(value, int | float) for value, _ in points)
    if numeric:
        points = sorted(points, key=lambda point: point[0] or 0)
    values: list[Cell] = [value if numeric else str(value) for value, _ in points]
    results = [result for _, result in points]
    common = _common(results)
    axis = Axis(label=setting, format="number" if numeric else "text")
    blocks: list[Block] = [_chart(axis, values, common, joined=numeric)]
    for name in dict.fromkeys(name for result in results for name in result.summary.figures):
        figures = [result.summary.figures.get(name) for result in results]
        if len(set(figures)) > 1:
            line = ChartSeries(
                name=name, mark="line+points" if numeric else "bars", x=values, y=figures
            )
            blocks.append(Chart(title=name, x=axis, y=Axis(label=name), series=[line]))
    choosing = Text(
        title="Choosing from this curve",
        text="Every point was scored on the same people, so the best of them is flattered. "
        "Report the whole curve, or confirm the choice on other participants.",
    )
    names = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
    blocks += [
        _table(overview.heading(setting), names, f"{setting} = {names[0]}", common),
        choosing,
    ]
    return [Section(title=f"Sweep: {setting}", blocks=[*common.warnings, *blocks])]


def _shared_rows(predictions: Sequence[Predictions]) -> list[np.ndarray]:
    """For each, its rows for the windows that all have, in one order."""
    names = ("participant", "visit", "stimulus", "start_s", "end_s")
    keys = np.zeros(sum(map(len, predictions)), int)
    for name in names:
        column = np.concatenate([getattr(each, name) for each in predictions])
        distinct, codes = np.unique(
            column.round(4) if name.endswith("_s") else column, return_inverse=True
        )
        keys = np.unique(keys * len(distinct) + codes, return_inverse=True)[1]
    each_run = np.split(keys, np.cumsum([len(each) for each in predictions[:-1]]))
    shared = reduce(np.intersect1d, each_run)
    return [np.intersect1d(own, shared, return_indices=True)[1] for own in each_run]


def _common(results: Sequence[Result]) -> _Common:
    summaries = [result.summary for result in results]
    if len(targets := {summary.target for summary in summaries}) > 1:
        raise InputError(
            f"These runs predict different things: {', '.join(sorted(targets))}. "
            "Choose runs with one target."
        )
    tables = [result.predictions for result in results]
    rows, cautions = _shared_rows(tables), []
    if len(rows[0]):
        tables = [table[own] for table, own in zip(tables, rows, strict=True)]
        note = f"On the {len(rows[0]):,} windows that the runs share."
        truths = [_truth(table, s.classes) for table, s in zip(tables, summaries, strict=True)]
        if (
            any(truth != truths[0] for truth in truths)
            or len({len(s.classes) for s in summaries}) > 1
        ):
            cautions.append(
                "The runs do not have the same labels or classes, so one may have an easier task. "
                "Judge each against its own baselines."
            )
    else:
        note = "Each on its own windows."
        cautions.append(
            "The runs share no window, so each is scored on its own, and one may have an easier "
            "task. Judge each against its own baselines."
        )
    if len({summary.protocol for summary in summaries}) > 1:
        cautions.append("The runs follow different protocols, and so answer different questions.")
    if len({summary.told is Told.NOTHING for summary in summaries}) > 1:
        cautions.append("Only some of the models were told the clip, which alone is worth a lot.")

    headlines = {summary.headline for summary in summaries}
    return _Common(
        "balanced_accuracy" if len(headlines) > 1 else headlines.pop(),
        [_scores(table, len(s.classes)) for table, s in zip(tables, summaries, strict=True)],
        [len(table) for table in tables],
        note,
        [Text(title="Compare with care", text=" ".join(cautions), warning=True)]
        if cautions
        else [],
    )


def _truth(table: Predictions, classes: Sequence[str]) -> list[object]:
    truth = table.columns()["truth"]
    return (np.array(classes)[truth.astype(int)] if classes else truth).tolist()


def _scores(table: Predictions, classes: int) -> dict[str, dict[str, Scores]]:
    columns = table.columns()
    return {
        name: scores_by_person(table.participant, columns["truth"], columns[name], classes)
        for name in ("model", *BASELINES)
        if name in columns
    }


def _table(varied: Axis, names: Sequence[str], first: str, common: _Common) -> Table:
    models, metric = [run["model"] for run in common.scores], common.metric
    tests = [None, *holm([paired_test(model, models[0], metric) for model in models[1:]])]
    fewer = [
        f"The gain of {name} is over the {test.participants} people who are in both, so it is not "
        "the difference of the two means."
        for name, model, test in zip(names, models, tests, strict=True)
        if test and model.keys() != models[0].keys()
    ]
    footing = " ".join([common.note, *fewer])
    return Table(
        title=f"Each against {first}",
        note=f"{footing} {overview.TEST_NOTE} It is adjusted for the number of runs (Holm).",
        columns=[
            varied,
            Axis(label="Windows", format="integer"),
            *map(overview.metric_axis, estimates(models[0])),
            *overview.paired_columns(metric, f"Gain ({METRICS[metric].label})"),
        ],
        rows=[
            [name, windows, *overview.means(estimates(model)), *overview.paired_cells(test, metric)]
            for name, windows, model, test in zip(names, common.windows, models, tests, strict=True)
        ],
    )


def _chart(varied: Axis, names: Sequence[Cell], common: _Common, joined: bool) -> Chart:
    series = []
    for predictor, label in {"model": "Model", **BASELINES}.items():
        found = [estimates(run.get(predictor, {})).get(common.metric) for run in common.scores]
        if not any(found):
            continue
        line = ChartSeries(
            name=label,
            mark="line+points" if joined else "points",
            x=list(names),
            y=[each.mean if each else None for each in found],
            colour=overview.PREDICTOR_COLOURS[predictor],
            dashed=predictor != "model",
        )
        if predictor == "model":
            low, high = ([getattr(each, end, None) for each in found] for end in ("low", "high"))
            line = line.model_copy(update={"low": low, "high": high})
        series.append(line)
    return Chart(
        title=f"{METRICS[common.metric].label}, with its 95% interval over participants",
        note=common.note,
        x=varied,
        y=overview.metric_axis(common.metric),
        series=series,
        size="full",
    )
