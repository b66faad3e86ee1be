"""A visit on one time axis: its trials, markers, signals and ratings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from processing.arrays import envelope
from processing.kinds import Kind
from processing.signals import Span
from processing.study import UNTIMED_BEFORE_S, TrialRole
from studies.catalog.models import Trial, Visit
from studies.charts.lanes import POINTS, Lane, curve, lanes_figure
from studies.charts.parts import Trace, colour, numbers, plain
from studies.pages.spans import SpanForm
from studies.recordings.models import Annotation, Channel, Recording
from studies.visits.clocks import span_of

_LANES_A_RECORDING = 4
_MOST_MARKS = 2000
_NO_AXIS = {"visible": False, "range": [-1, 1]}
_FIRST = [Kind.TRIGGER, Kind.EDA, Kind.ECG, Kind.PPG]


def visit_timeline(
    visit: Visit, asked: SpanForm | None = None, moving: Recording | None = None
) -> dict[str, Any]:
    """For static/js/visits/visit.js. `moving` is drawn first and in its own colour."""
    trials, recordings = [t for t in visit.trials.all() if t.timed], list(visit.recordings.all())
    if moving:
        recordings = [moving, *(one for one in recordings if one != moving)]
    edges = [edge for trial in trials for edge in (trial.onset_s, trial.end_s)]
    edges += [edge for recording in recordings for edge in span_of(recording) or ()]
    whole = min(edges, default=0.0), max(max(edges, default=0.0), min(edges, default=0.0) + 1)
    span = whole if asked is None else asked.span(whole)
    lanes = [_trial_lane(trials, span)] if trials else []
    for number, recording in enumerate(recordings):
        shade = colour("muted" if moving and number else None, number)
        lanes += _recording_lanes(recording, span, shade)
    lanes += _rating_lanes(visit, span)
    return {"whole": whole, "figure": lanes_figure(lanes, "Visit time (s)")}


def _trial_lane(trials: Sequence[Trial], span: Span) -> Lane:
    wide_s = (span[1] - span[0]) / 130  # about a letter
    bars: Trace = {
        "type": "bar",
        "orientation": "h",
        "base": [trial.start_s for trial in trials],
        "x": [trial.end_s - trial.start_s for trial in trials],
        "y": [0] * len(trials),
        "width": 2,
        "text": [
            plain(t.stimulus.code) if t.duration_s > wide_s * len(t.stimulus.code) * 0.75 else ""
            for t in trials
        ],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"color": "@ink", "size": 11},
        "hovertext": [plain(str(trial)) for trial in trials],
        "hoverinfo": "text",
        "marker": {
            "color": [
                "@accent/0.25" if t.role == TrialRole.STIMULUS else "@line/1" for t in trials
            ],
            "line": {"color": "@surface", "width": 1},
        },
    }
    return Lane("Trials", [bars], 28, _NO_AXIS)


def _recording_lanes(recording: Recording, span: Span, shade: str) -> Iterator[Lane]:
    events = [(recording.visit_time(event["time_s"]), event["label"]) for event in recording.events]
    if events:
        events = [event for event in events if span[0] <= event[0] <= span[1]]
        events = events[:: len(events) // _MOST_MARKS + 1]
        marks = {
            "x": numbers([time_s for time_s, _ in events], 9),
            "y": [0] * len(events),
            "text": [plain(label) for _, label in events],
            "mode": "markers",
            "marker": {"symbol": "line-ns-open", "size": 16, "color": shade, "line": {"width": 2}},
            "hoverinfo": "text",
        }
        yield Lane(f"{recording} · markers", [marks], 20, _NO_AXIS)
    for channel in _telling(list(recording.channels.all())):
        first, stop = ((recording.file_time(t) - channel.start_s) * channel.rate_hz for t in span)
        at, values = envelope(channel.array.path, int(first) - 1, int(stop) + 2, POINTS)
        file_s = channel.start_s + at / channel.rate_hz
        times_s = recording.visit_time(file_s)
        title = f"{recording} · {channel}" + f" ({channel.unit})" * bool(channel.unit)
        yield Lane(title, [curve(channel.name, times_s, values, shade, width=1)], 44)


def _telling(channels: list[Channel]) -> list[Channel]:
    """One of each kind before a second of any, and first those in which events show."""
    ranked = sorted(channels, key=lambda one: [*_FIRST, one.kind].index(one.kind))
    kinds = [channel.kind for channel in ranked]
    order = sorted(range(len(ranked)), key=lambda n: kinds.index(kinds[n]) != n)
    return [ranked[n] for n in order[:_LANES_A_RECORDING]]


def _rating_lanes(visit: Visit, span: Span) -> list[Lane]:
    rows = Annotation.objects.filter(trial__visit=visit, rater="").select_related("trial")
    pieces: dict[str, list[Any]] = {}
    for row in rows.filter(trial__onset_s__gt=UNTIMED_BEFORE_S).order_by(
        "-dimension", "trial__onset_s"
    ):
        rating, trial = row.rating(), row.trial
        single = rating.times_s is None
        times_s = trial.onset_s + np.asarray(
            [trial.resumed_s, trial.duration_s] if single else rating.times_s
        )
        points = np.array([times_s, np.resize(rating.values, len(times_s))])
        if not single:
            # An interrupted rating goes on after its trial's end, at a time that is not known.
            end_s = min(span[1] + 1, trial.end_s)
            points = points[:, (times_s >= span[0] - 1) & (times_s <= end_s)]
            share = min(1, trial.duration_s / (span[1] - span[0]))
            points = points[:, :: int(points.shape[1] / (2 * POINTS * share + 1)) + 1]
        pieces.setdefault(row.dimension, []).extend([points, np.full((2, 1), np.nan)])
    joined = {name: np.hstack(parts) for name, parts in pieces.items()}
    return [
        Lane(name.capitalize(), [curve(name, times_s, values, colour(name), width=1.5)], 44)
        for name, (times_s, values) in joined.items()
    ]
