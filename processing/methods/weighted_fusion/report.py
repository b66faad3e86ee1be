"""Which signal recognises which class, and what the weights add."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from processing.evaluation.contract import Report
from processing.evaluation.metrics import confusion, recalls
from processing.evaluation.outcome import Outcome
from processing.evaluation.overview import heading
from processing.evaluation.protocols import Protocol
from processing.evaluation.statistics import paired_test
from processing.features.table import FeatureTable
from processing.findings import (
    Axis,
    Block,
    Cell,
    Chart,
    ChartSeries,
    Colour,
    Heatmap,
    Section,
    Table,
    Text,
)
from processing.methods.reporting import (
    cap_notes,
    cells,
    share_bars,
    titled,
)
from processing.methods.weighted_fusion import FusionSettings
from processing.methods.weighted_fusion.voters import group_columns, is_present
from processing.missing_values import mean
from processing.signals import Floats

WEIGHTED, EQUAL, CONCATENATED = "Weighted fusion", "Equal weights", "Features concatenated"
_METRIC = "balanced_accuracy"


@dataclass(frozen=True, eq=False)
class Fitted:
    """One voter in one fold."""

    weights: Floats
    cost: float
    gamma: float


def alone(voter: str) -> str:
    return f"{voter} alone"


def findings(
    table: FeatureTable, outcomes: Sequence[Outcome], settings: FusionSettings, protocol: Protocol
) -> Report:
    sections, figures = [], {}
    for outcome in outcomes:
        voters = [name for name in group_columns(table.columns) if alone(name) in outcome.predicted]
        fusions = {WEIGHTED: "model"} | {
            name: name for name in (EQUAL, CONCATENATED) if name in outcome.predicted
        }
        predictors = fusions | {name: alone(name) for name in voters}
        rates = {name: _rates(outcome, key) for name, key in predictors.items()}
        for name, found in rates.items():
            label = titled(f"Mean recognition rate, {name}", outcome, outcomes)
            figures[label] = float(mean(found))
        comparison: list[Block] = [_verdict(outcome, voters), _comparison(outcome, fusions, voters)]
        by_signal: list[Block] = [
            _recognition(outcome, rates),
            _weights(outcome, voters, settings.recall, protocol),
            _ranking(outcome, {name: rates[name] for name in voters}),
            _voters(table, outcome, voters),
        ]
        sections += [
            Section(title=titled("What fusion adds", outcome, outcomes), blocks=comparison),
            Section(title=titled("Which signal knows what", outcome, outcomes), blocks=by_signal),
        ]
    return Report(
        sections, notes=cap_notes(outcomes, settings.max_training_windows), figures=figures
    )


def _rates(outcome: Outcome, predictor: str) -> Floats:
    predicted = outcome.predicted[predictor]
    rows = outcome.rows[np.isfinite(predicted[outcome.rows])]
    return recalls(confusion(outcome.truth[rows], predicted[rows], len(outcome.target.classes)))


def _fitted(outcome: Outcome, voter: str) -> list[Fitted]:
    return [found.details[voter] for _, found in outcome.folds if voter in found.details]


def _verdict(outcome: Outcome, voters: list[str]) -> Text:
    if len(voters) == 1:
        text = f"{voters[0]} is the only voter, so there is nothing to fuse. The weights only tilt "
        return Text(title="In short", text=text + "its answers towards the classes it knows best.")

    def standing(key: str) -> tuple[bool, float]:
        """A signal that is mostly absent can top the scores by luck on its few windows."""
        is_usual = np.isfinite(outcome.predicted[key][outcome.rows]).mean() >= 0.5
        return bool(is_usual), outcome.mean_scores(key).get(_METRIC) or 0

    best = max(map(alone, voters), key=standing)
    rivals = {
        EQUAL: "equal weights",
        CONCATENATED: "one machine on all features",
        best: f"the best single signal ({best.removesuffix(' alone')})",
    }
    gaps: dict[str, list[str]] = defaultdict(list)
    for key, words in rivals.items():
        if key in outcome.predicted and (
            test := paired_test(outcome.scores(), outcome.scores(key), _METRIC)
        ):
            side = "below" if test.gain.mean < 0 else "above"
            heard = "Clear differences" if test.is_clear else "Differences that may be chance"
            gaps[heard].append(f"{abs(test.gain.mean) * 100:.1f} points {side} {words}")
    sentences = [
        f"Weighted fusion reaches {outcome.mean_scores()[_METRIC]:.1%} balanced accuracy.",
        *(f"{heard}: {'; '.join(each)}." for heard, each in gaps.items()),
    ]
    return Text(title="In short", text=" ".join(sentences))


def _comparison(outcome: Outcome, fusions: dict[str, str], voters: list[str]) -> Chart:
    def bars(name: str, predictors: dict[str, str], colour: Colour) -> ChartSeries:
        shares = {
            label: [scores[_METRIC] for scores in outcome.scores(key).values()]
            for label, key in predictors.items()
        }
        return share_bars(name, shares).model_copy(update={"colour": colour})

    return Chart(
        title="Fusion beside each signal alone",
        note="Means over participants, with 95% intervals. A signal is scored where it is present.",
        x=Axis(format="text"),
        y=Axis(label="Balanced accuracy", format="percent", limits=(0, 1)),
        series=[
            bars("Together", fusions, "model"),
            bars("Alone", {name: alone(name) for name in voters}, "muted"),
        ],
        bars="overlay",
        horizontal=True,
        size="full",
    )


def _by_class(
    title: str, note: str, what: str, outcome: Outcome, rows: dict[str, Floats]
) -> Heatmap:
    return Heatmap(
        title=title,
        note=note,
        x=heading("Class"),
        y=Axis(format="text"),
        z=Axis(label=what, format="percent", limits=(0, 1)),
        columns=list(outcome.target.classes),
        rows=list(rows),
        values=[cells(values) for values in rows.values()],
    )


def _recognition(outcome: Outcome, rates: dict[str, Floats]) -> Heatmap:
    note = "The share of each class's test windows that were recognised, over all participants."
    return _by_class("Recognition rate by signal and class", note, "Recognised", outcome, rates)


def _weights(outcome: Outcome, voters: list[str], recall: str, protocol: Protocol) -> Heatmap:
    note = f"A signal's vote for a class counts by its {recall} recall of that class, " + (
        "here taken from the test results, as in the paper."
        if protocol is Protocol.AS_PUBLISHED
        else "measured on held-out parts of the training data. Means over the folds."
    )
    means = {v: np.mean([each.weights for each in _fitted(outcome, v)], axis=0) for v in voters}
    return _by_class("Fusion weights", note, "Weight", outcome, means)


def _ranking(outcome: Outcome, rates: dict[str, Floats]) -> Table:
    rows: list[list[Cell]] = []
    for place, name in enumerate(outcome.target.classes):
        known = {voter: found[place] for voter, found in rates.items() if np.isfinite(found[place])}
        ranked = sorted(known, key=lambda voter: -known[voter])
        best_first = ", ".join(f"{voter} ({known[voter]:.0%})" for voter in ranked)
        rows.append([name, best_first or "No test window has this class."])
    return Table(
        title="The signals' ranking for each class",
        columns=[heading("Class"), heading("Best first")],
        rows=rows,
    )


def _voters(table: FeatureTable, outcome: Outcome, voters: list[str]) -> Table:
    columns = group_columns(table.columns)
    rows: list[list[Cell]] = []
    for name in voters:
        choices = Counter((each.cost, each.gamma) for each in _fitted(outcome, name))
        present = is_present(table.values[np.ix_(outcome.rows, columns[name])]).mean()
        cost, gamma = choices.most_common(1)[0][0]
        rows.append([name, len(columns[name]), float(present), cost, gamma])
    return Table(
        title="The voters",
        note="Where a signal is absent, the others decide. C and γ are the search's usual choice.",
        columns=[
            heading("Signal"),
            Axis(label="Features", format="integer"),
            Axis(label="Present in", format="percent"),
            Axis(label="C"),
            Axis(label="γ"),
        ],
        rows=rows,
    )
