"""One trial's lanes: its ratings, a run's predictions and inner states, and the signals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from processing.arrays import envelope
from processing.evaluation.result import Predictions
from processing.findings import Track
from processing.rating_traces import sampled
from processing.signals import Floats, Span
from processing.study import Rating
from studies.catalog.models import Trial
from studies.charts.lanes import POINTS, Lane, curve, scale_axis
from studies.charts.parts import Trace, band, colour, numbers, plain
from studies.recordings.models import Channel
from studies.results.player import PATH_POINTS, plane_path
from studies.runs.results import Output, outputs, run_tracks

_RATING_LANE_HEIGHT = 110


@dataclass(frozen=True)
class Predicted:
    """What a run says of one trial."""

    rows: dict[Output, Predictions] = field(default_factory=dict)
    tracks: list[Track] = field(default_factory=list)
    chosen: Output | None = None

    @classmethod
    def of(cls, chosen: Output, trial: Trial) -> "Predicted":
        """The chosen output, and the run's other ratings, which have lanes already."""
        run = chosen.run
        code, visit = trial.visit.participant.code, trial.visit.name
        rows = {
            output: output.predictions_of(code).for_trial(code, visit, trial.onset_s)
            for output in outputs(run)
            if output == chosen or (output.strict_twin == chosen.strict_twin and not output.classes)
        }
        return cls(
            {output: found for output, found in rows.items() if len(found)},
            [track for track in run_tracks(run, code) if track.visit == visit],
            chosen,
        )


def over_time(rows: Predictions, column: Floats) -> tuple[Floats, Floats]:
    """A column of one trial's rows as a curve from its onset, broken where windows are missing."""
    middles_s = (rows.start_s + rows.end_s) / 2 - rows.onset_s
    steps_s = np.diff(middles_s)
    gaps = np.flatnonzero(steps_s > 1.5 * steps_s.min(initial=np.inf)) + 1
    # Each unbroken stretch holds its end values for half a step, out to its windows' edges.
    reach_s = steps_s.min(initial=rows.end_s[0] - rows.start_s[0]) / 2
    times_s: list[ArrayLike] = []
    values: list[ArrayLike] = []
    for at_s, own in zip(np.split(middles_s, gaps), np.split(column, gaps), strict=True):
        times_s += [[at_s[0] - reach_s], at_s, [at_s[-1] + reach_s] * 2]
        values += [own[:1], own, [own[-1], np.nan]]
    return np.concatenate(times_s)[:-1], np.concatenate(values)[:-1]


def prediction_traces(output: Output, rows: Predictions) -> list[Trace]:
    """For the rows of one trial."""
    shade, traces = colour("model"), []
    if rows.interval is not None:
        (times_s, low), (_, high) = (over_time(rows, edge) for edge in rows.interval.T)
        traces.append(band(numbers(times_s), numbers(low), numbers(high), shade))
    if output.classes and rows.truth is not None:
        truth = over_time(rows, rows.truth)
        traces.append(curve("True", *truth, "@line-strong/0.45", shape="hvh", width=7))
    style = {"shape": "hvh"} if output.classes else {"dash": "dot"}
    times_s, values = over_time(rows, rows.model)
    return [*traces, curve("Predicted", times_s, values, shade, **style)]


def class_axis(classes: Sequence[str]) -> dict[str, Any]:
    return {
        "tickvals": list(range(len(classes))),
        "ticktext": [plain(name) for name in classes],
        "range": [-0.5, len(classes) - 0.5],
        "ticklabelposition": "inside top",
    }


def rating_lanes(trial: Trial, ratings: Iterable[Rating], predicted: Predicted) -> list[Lane]:
    by_dimension: dict[str, list[Rating]] = defaultdict(list)
    for rating in sorted(ratings, key=lambda r: (r.dimension != "valence", r.dimension, r.rater)):
        by_dimension[rating.dimension].append(rating)
    overlays, extra = {}, []
    for output, rows in predicted.rows.items():
        traces = prediction_traces(output, rows)
        if output.target.is_continuous:
            overlays[output.target.name] = traces
            by_dimension.setdefault(output.target.name, [])
        else:
            height = 24 * len(output.classes) + 16
            extra = [Lane(output.target.label, traces, height, class_axis(output.class_labels))]

    lanes = []
    for dimension, own in by_dimension.items():
        traces = [_rating_trace(trial, rating) for rating in own] + overlays.get(dimension, [])
        scale = next((rating.scale for rating in own if rating.scale), None)
        lanes.append(Lane(dimension.capitalize(), traces, _RATING_LANE_HEIGHT, scale_axis(scale)))
    return lanes + extra


def _rating_trace(trial: Trial, rating: Rating) -> Trace:
    times_s = np.linspace(0, trial.duration_s, PATH_POINTS)
    name, shade = rating.rater or "Rated", colour(rating.dimension, 1)
    if rating.rater:
        return curve(name, times_s, sampled(rating, times_s), f"{shade}/0.5", width=1)
    return curve(name, times_s, sampled(rating, times_s), shade)


def own_path(trial: Trial, ratings: Iterable[Rating]) -> list[dict[str, Any]]:
    own = {rating.dimension: rating for rating in ratings if not rating.rater}
    if not {"valence", "arousal"} <= own.keys():
        return []
    times_s = np.linspace(0, trial.duration_s, PATH_POINTS)
    valence, arousal = ((sampled(own[d], times_s), own[d].scale) for d in ("valence", "arousal"))
    return [plane_path(times_s, valence, arousal, "@ink")]


def track_lanes(trial: Trial, tracks: Iterable[Track]) -> list[Lane]:
    lanes = []
    for number, track in enumerate(tracks):
        times_s = np.array(track.times_s) - trial.onset_s
        inside = (times_s >= trial.resumed_s) & (times_s <= trial.duration_s)
        values = np.array(track.values, float)[inside]
        trace = curve(track.name, times_s[inside], values, colour(None, number))
        if track.mark == "points":
            trace |= {"mode": "markers", "marker": {"color": colour("warning")}}
        lanes.append(Lane(track.name, [trace]))
    return lanes


def signal_lanes(trial: Trial, labels: Mapping[Channel, str], span_s: Span) -> list[Lane]:
    """Raw signals, in as much detail as the span in view can show. Pieces share a lane."""
    traces = defaultdict(list)
    for channel, label in labels.items():
        signal = channel.signal()
        first, stop = signal.index_at(trial.onset_s + np.maximum(span_s, trial.resumed_s))
        positions, values = envelope(channel.array.path, int(first) - 1, int(stop) + 1, POINTS)
        times_s = signal.start_s + positions / signal.rate_hz - trial.onset_s
        trace = curve(label, times_s, values, "@ink/0.7", width=1)
        title = f"{label} ({channel.unit})" if channel.unit else label
        traces[title].append(trace | {"showlegend": False})
    return [Lane(title, pieces, 54) for title, pieces in traces.items()]
