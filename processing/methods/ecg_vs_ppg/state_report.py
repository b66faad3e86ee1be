"""The findings that need labels: spread by state, the classifiers, SHAP and ROC curves."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from sklearn.metrics import auc, roc_curve

from processing.evaluation.metrics import METRICS
from processing.evaluation.outcome import Outcome
from processing.evaluation.overview import heading
from processing.evaluation.protocols import Protocol
from processing.findings import Axis, Block, Cell, Chart, ChartSeries, Heatmap, Table
from processing.methods.ecg_vs_ppg import CLASSIFIERS
from processing.methods.ecg_vs_ppg.classifiers import answered
from processing.methods.ecg_vs_ppg.measures import ECG_ALIKE, Measures, with_unit
from processing.methods.reporting import cells
from processing.signals import Floats, Mask

_BOX_POINTS = 201
_ROC_POINTS = 200
_TUKEY = 1.5


def spread(data: Measures, outcome: Outcome) -> list[Block]:
    charts: list[Block] = []
    rows: list[list[Cell]] = []
    for place, feature in enumerate(data.features):
        whole: dict[str, dict[str, Floats]] = {signal: {} for signal in data.raw}
        for signal, values in data.raw.items():
            for number, state in enumerate(outcome.target.classes):
                own = values[data.recorded & (outcome.truth == number), place]
                if len(own := own[np.isfinite(own)]):
                    rows.append([with_unit(feature), state, signal, *_described(own)])
                    whole[signal][state] = own
        inner = {
            signal: {state: _within_whiskers(own) for state, own in states.items()}
            for signal, states in whole.items()
        }
        charts += [
            _boxes(feature.label, feature.unit, whole),
            _boxes(f"{feature.label}, without outliers", feature.unit, inner),
        ]
    table = Table(
        title="Spread and outliers",
        note=f"An outlier lies over {_TUKEY} interquartile ranges outside the quartiles.",
        columns=[
            *(heading(label) for label in ("Measure", "State", "Signal")),
            *(Axis(label=label) for label in ("Mean", "SD", "Lowest", "Highest")),
            *(Axis(label=label, format="integer") for label in ("Windows", "Outliers")),
        ],
        rows=rows,
        individual=True,
    )
    return [*charts, table]


def _boxes(title: str, unit: str, by_signal: Mapping[str, Mapping[str, Floats]]) -> Chart:
    series = []
    for signal, by_state in by_signal.items():
        # Evenly spaced quantiles draw the same box as all the windows would.
        drawn = [
            (state, value)
            for state, own in by_state.items()
            for value in np.quantile(own, np.linspace(0, 1, min(len(own), _BOX_POINTS)))
        ]
        x: list[Cell] = [state for state, _ in drawn]
        series.append(ChartSeries(name=signal, mark="box", x=x, y=cells(y for _, y in drawn)))
    # Whiskers, outliers and extremes are single people's own measurements.
    return Chart(
        title=title,
        x=Axis(format="text"),
        y=Axis(label=unit),
        series=series,
        size="small",
        individual=True,
    )


def _within_whiskers(values: Floats) -> Floats:
    """The same box with nothing beyond it. Dropping the outliers would make new ones."""
    inner = values[~_outlying(values)]
    return values.clip(inner.min(), inner.max())


def _outlying(values: Floats) -> Mask:
    low, high = np.quantile(values, [0.25, 0.75])
    return np.asarray(
        (values < low - _TUKEY * (high - low)) | (values > high + _TUKEY * (high - low))
    )


def _described(values: Floats) -> list[Cell]:
    sd = values.std(ddof=1) if len(values) > 1 else np.nan
    return [
        *cells([values.mean(), sd, values.min(), values.max()]),
        len(values),
        int(_outlying(values).sum()),
    ]


def comparison(data: Measures, outcome: Outcome, protocol: Protocol) -> list[Block]:
    series = []
    rows: list[list[Cell]] = []
    for signal in (*data.raw, ECG_ALIKE):
        if not (winners := [winner for _, winner, _, _ in answered(outcome, signal)]):
            continue
        means = {
            label: float(np.mean(scores))
            for name, label in CLASSIFIERS.items()
            if (scores := [each.scores[name] for each in winners if name in each.scores])
        }
        series.append(ChartSeries(name=signal, mark="bars", x=list(means), y=cells(means.values())))
        wins = Counter(CLASSIFIERS[each.name] for each in winners).most_common()
        scored = outcome.mean_scores(signal if signal in outcome.predicted else "model")
        chosen = ", ".join(f"{label} ({count})" for label, count in wins)
        rows.append([signal, chosen, scored["accuracy"], scored["balanced_accuracy"]])
    metric = METRICS["accuracy" if protocol is Protocol.AS_PUBLISHED else "balanced_accuracy"]
    chart = Chart(
        title="The classifiers, within the training data",
        note="Cross-validated inside each fold's training windows; means over the folds.",
        x=Axis(format="text"),
        y=Axis(label=metric.label, format="percent"),
        series=series,
        horizontal=True,
        size="full",
    )
    table = Table(
        title="The winners, on the test windows",
        note="Each fold picks its own winner without seeing its test windows.",
        columns=[
            *(heading(label) for label in ("Signal", "Winner (folds)")),
            *(Axis(label=label, format="percent") for label in ("Accuracy", "Balanced accuracy")),
        ],
        rows=rows,
    )
    return [chart, table]


def roc_chart(outcome: Outcome, signal: str) -> tuple[Chart, list[float]]:
    """The chart, and the area under each state's curve."""
    folds = answered(outcome, signal)
    truth = np.concatenate([outcome.truth[rows] for _, _, rows, _ in folds])
    probabilities = np.vstack([found for *_, found in folds])
    series, areas = [], []
    for number, state in enumerate(outcome.target.classes):
        if 0 < (truth == number).sum() < len(truth):
            false, true, _ = roc_curve(truth == number, probabilities[:, number])
            areas.append(float(auc(false, true)))
            shown = np.unique(np.linspace(0, len(false) - 1, _ROC_POINTS).round().astype(int))
            name, x = f"{state}: area {areas[-1]:.2f}", cells(false[shown])
            series.append(ChartSeries(name=name, mark="line", x=list(x), y=cells(true[shown])))
    guess = ChartSeries(
        name="A guess", mark="line", x=[0, 1], y=[0, 1], colour="muted", dashed=True
    )
    chart = Chart(
        title=f"ROC curves: {signal}",
        note="Each state against the rest, over the test windows with clear beats.",
        x=Axis(label="False positive rate", format="percent", limits=(0, 1)),
        y=Axis(label="True positive rate", format="percent", limits=(0, 1)),
        series=[*series, guess],
    )
    return chart, areas


def importance(data: Measures, outcome: Outcome, found: Mapping[str, Floats]) -> list[Block]:
    order = np.argsort(-np.sum([values.mean(axis=1) for values in found.values()], axis=0))
    names: list[Cell] = [data.features[place].label for place in order]
    largest = max(float(values.max()) for values in found.values())
    size = Axis(label="Mean absolute SHAP value", limits=(0, largest or 1))
    chart = Chart(
        title="Importance by signal",
        note="How far each measure moves a state's probability, on a seeded sample of test "
        "windows. It shows what the classifier leans on, even where the classifier is wrong.",
        x=Axis(format="text"),
        y=Axis(label=size.label),
        series=[
            ChartSeries(name=signal, mark="bars", x=names, y=cells(values[order].mean(axis=1)))
            for signal, values in found.items()
        ],
        horizontal=True,
        size="full",
    )
    by_state = [
        Heatmap(
            title=f"Importance by state: {signal}",
            x=heading("State"),
            y=Axis(format="text"),
            z=size,
            columns=list(outcome.target.classes),
            rows=names,
            values=[cells(row) for row in values[order]],
        )
        for signal, values in found.items()
    ]
    return [chart, *by_state]
