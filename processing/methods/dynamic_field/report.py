"""The field's parameters, its accuracy against the error margin, and its layers over time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from processing.evaluation.baselines import BASELINES
from processing.evaluation.contract import Report
from processing.evaluation.outcome import Outcome
from processing.findings import Axis, Cell, Chart, ChartSeries, Heatmap, Section, Table, Track
from processing.methods.dynamic_field.drives import Drives
from processing.methods.dynamic_field.dynamics import (
    SHORTEST_TIME_CONSTANT_S,
    STEP_S,
    Layers,
    simulate,
)
from processing.methods.dynamic_field.model import FieldModel
from processing.signals import Floats, Ints
from processing.study import Visit

_MARGINS = np.linspace(0, 0.5, 26)  # of the scale
_TRACK_STEPS = round(1 / STEP_S)
_HEATMAP_COLUMNS = 300
_NAMES = {"model": "Dynamic field", **BASELINES}


def findings(data: Drives, outcomes: Sequence[Outcome]) -> Report:
    sections, tracks = [], []
    figures: dict[str, float] = {}
    for outcome in outcomes:
        suffix = f": {outcome.target.label}" if len(outcomes) > 1 else ""
        models: list[FieldModel] = [prediction.details for _, prediction in outcome.folds]
        parameters = [_parameters(model, data) for model in models]
        by_name = {name: np.array([each[name] for each in parameters]) for name in parameters[0]}
        figures |= {
            name + suffix: float(np.median(values))
            for name, values in by_name.items()
            if name.endswith("(s)")
        }
        people = outcome.windows.participant
        personal = any(len(set(people[fold.train])) == 1 for fold, _ in outcome.folds)
        table = _parameter_table(by_name, models[0].shape.longest_s, personal)
        sections.append(
            Section(title=f"The fitted field{suffix}", blocks=[_margins(outcome, models[0]), table])
        )
        maps = defaultdict(list)
        for visit, times_s, sites, layers in _held_out_layers(data, outcome):
            tracks += _tracks(data, visit, times_s, sites, layers, suffix)
            maps[visit.participant].append(_heatmap(data, visit, times_s, layers))
        sections += [
            Section(title=f"The field over time{suffix}", blocks=[*blocks], participant=person)
            for person, blocks in maps.items()
        ]
    return Report(sections, tracks, figures=figures)


def _parameters(model: FieldModel, data: Drives) -> dict[str, float]:
    field, several = model.field(data.qualities), len(data.qualities) > 1
    found = {
        "Input time constant (s)": field.input_s,
        "Intensity time constant (s)": field.intensity_s,
        "Memory time constant (s)": field.memory_s,
        "Self-excitation": field.excitation,
        "Weight of memory": field.memory_weight,
    }
    if several:
        found["Inhibition between qualities"] = field.inhibition
    for site, quality in enumerate(data.qualities):
        where = f", {quality}" if several else ""
        found[f"Resting level{where}"] = field.resting[site]
        for source, weights in zip(data.inputs, field.weights, strict=True):
            found[f"Weight of {source.label.lower()}{where}"] = weights[site]
    return found


def _parameter_table(by_name: dict[str, Floats], longest_s: float, personal: bool) -> Table:
    rows: list[list[Cell]] = [
        [name, *np.quantile(values, [0.5, 0, 1]).tolist()] for name, values in by_name.items()
    ]
    return Table(
        title="Parameters",
        note=f"Over the folds. Time constants are bounded by {SHORTEST_TIME_CONSTANT_S:g} and "
        f"{longest_s:g} s; one at a bound is not settled by the ratings. Feedback makes the "
        "intensity fade more slowly than its own time constant.",
        columns=[
            Axis(label="Parameter", format="text"),
            *(Axis(label=label) for label in ("Median", "Lowest", "Highest")),
        ],
        rows=rows,
        individual=personal,  # the lowest and highest are then single people's own parameters
    )


def accuracy_by_margin(errors: Floats, people: Ints, margins: Floats) -> Floats:
    """The share of windows within each margin, as a mean over people."""
    counts = np.bincount(people)
    weights = 1 / (counts[people] * np.count_nonzero(counts))
    return np.array([weights[np.abs(errors) <= margin].sum() for margin in margins]).clip(max=1)


def _margins(outcome: Outcome, model: FieldModel) -> Chart:
    margins = _MARGINS * (model.high - model.low)
    _, people = np.unique(outcome.windows.participant, return_inverse=True)
    series = []
    for key, predicted in outcome.predicted.items():
        errors = predicted - outcome.truth
        scored = np.isfinite(errors)
        series.append(
            ChartSeries(
                name=_NAMES.get(key, key),
                mark="line",
                x=margins.tolist(),
                y=accuracy_by_margin(errors[scored], people[scored], margins).tolist(),
                colour="model" if key == "model" else None,
                dashed=key in _NAMES and key != "model",
            )
        )
    return Chart(
        title="Accuracy against error margin",
        note="The share of held-out time within each distance of the rating, as a mean over "
        "participants. Dashed lines use no sensor.",
        x=Axis(label="Error margin (rating units)"),
        y=Axis(label="Time within the margin", format="percent", limits=(0, 1)),
        series=series,
        size="full",
    )


def _held_out_layers(
    data: Drives, outcome: Outcome
) -> Iterator[tuple[Visit, Floats, Ints, Layers]]:
    """Each moment comes from the fold that tested the nearest window."""
    fold_of = np.full(len(data.windows), -1)
    for number, (fold, _) in enumerate(outcome.folds):
        fold_of[fold.test] = number
    tested = np.flatnonzero(fold_of >= 0)
    middle_s = (data.windows.start_s + data.windows.end_s) / 2
    parts = defaultdict(list)
    for number in np.unique(data.stretch[tested]):
        stretch, rows = data.stretches[number], tested[data.stretch[tested] == number]
        rows = rows[np.argsort(middle_s[rows])]
        halfway_s = (middle_s[rows[1:]] + middle_s[rows[:-1]]) / 2
        nearest = fold_of[rows[np.searchsorted(halfway_s, stretch.times_s)]]
        for fold_number in np.unique(nearest):
            model = outcome.folds[fold_number][1].details
            field, drive = model.field(data.qualities), stretch.scaled(model.scaling).drive
            columns = (stretch.times_s, drive.sites, *simulate(field, drive))
            parts[stretch.visit].append([column[nearest == fold_number] for column in columns])
    for visit, pieces in parts.items():
        joined = [np.concatenate(column) for column in zip(*pieces, strict=True)]
        _, order = np.unique(joined[0], return_index=True)
        times_s, sites, *layers = (column[order[::_TRACK_STEPS]] for column in joined)
        # An empty sample after each stretch keeps a line from being drawn to the next.
        gaps = np.flatnonzero(np.diff(times_s) > 2 * _TRACK_STEPS * STEP_S) + 1
        yield (
            visit,
            np.insert(times_s, gaps, times_s[gaps - 1] + STEP_S),
            np.insert(sites, gaps, 0),
            Layers(*(np.insert(layer, gaps, np.nan, axis=0) for layer in layers)),
        )


def _tracks(
    data: Drives, visit: Visit, times_s: Floats, sites: Ints, layers: Layers, suffix: str
) -> list[Track]:
    steps = np.arange(len(sites))
    curves = {
        f"Input: {source.label.lower()} (SD)": layers.inputs[steps, layer, sites]
        for layer, source in enumerate(data.inputs)
    }
    curves["Intensity (0–1)"] = layers.intensity[steps, sites]
    curves["Memory (0–1)"] = layers.memory[steps, sites]
    return [
        Track(
            participant=visit.participant,
            visit=visit.name,
            name=name + suffix,
            times_s=times_s.tolist(),
            values=_cells(values),
        )
        for name, values in curves.items()
    ]


def _heatmap(data: Drives, visit: Visit, times_s: Floats, layers: Layers) -> Heatmap:
    shown = slice(None, None, -(-len(times_s) // _HEATMAP_COLUMNS))
    several = len(data.qualities) > 1
    values = layers.intensity if several else np.hstack([layers.intensity, layers.memory])
    return Heatmap(
        title=f"Field activation, visit {visit.name}",
        note="From fits that had not seen these ratings.",
        individual=True,
        x=Axis(label="Time in the visit (s)"),
        y=Axis(label="Emotion quality" if several else "Layer", format="text"),
        z=Axis(label="Activation", limits=(0, 1)),
        columns=times_s[shown].tolist(),
        rows=[*data.qualities] if several else ["Intensity", "Memory"],
        values=[_cells(row) for row in values[shown].T],
        size="full",
    )


def _cells(values: Floats) -> list[float | None]:
    return list(np.where(np.isnan(values), None, values.round(4)))  # type: ignore[call-overload]
