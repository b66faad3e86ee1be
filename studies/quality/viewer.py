"""One stretch of one channel, as the viewer draws it. Nothing here reads a whole recording."""

from typing import Any, NamedTuple

import numpy as np

from processing.signals import Floats, Span, Texts
from processing.study import TrialRole
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Trial
from studies.charts.lanes import Lane, curve, lanes_figure
from studies.charts.parts import Figure, Trace, colour, numbers, plain
from studies.quality.edits import KINDS_WITH_BEATS, PLACED_BEATS, beats_shown
from studies.quality.layers import (
    BEATS,
    DOUBTFUL_BEATS,
    merged,
    next_flag_s,
    read_curve,
    read_flags,
    read_heights,
    read_marks,
)
from studies.quality.models import Layer
from studies.recordings.models import Channel

_TIME_DIGITS = 11  # tells samples apart a day into a recording
_MOST_DOTTED_SAMPLES = 150
_NAMED_TRIALS_ACROSS = 14
_MOST_TOLD_APART = 150  # trials in view; with more, their ticks would be a smear
_TRIAL_SHADES = {
    "Stimulus": "@accent/0.25",
    "Baseline or filler": "@line-strong/0.25",
    "Excluded": "@bad/0.3",
}
_MARKERS: dict[str, dict[str, Any]] = {
    BEATS: {"symbol": "circle", "color": "@good"},
    DOUBTFUL_BEATS: {"symbol": "triangle-up", "color": "@warn", "size": 10},
    PLACED_BEATS: {"symbol": "diamond", "color": "@ink", "size": 10},
    "Ignored as spurious": {"symbol": "x", "color": "@bad"},
}


def whole_span(study: Study, channel: Channel) -> Span:
    """With the trials, so that one which the recording missed can be seen."""
    edges = np.append(channel.span_s, _trials(study, channel.recording.visit_id).edges)
    return float(edges.min()), float(edges.max())


class _Trials(NamedTuple):
    edges: Floats  # a row a trial
    codes: Texts
    styles: Texts


@until_changed
def _trials(study: Study, visit_id: int) -> _Trials:
    rows = list(Trial.objects.filter(visit=visit_id).select_related("stimulus"))
    return _Trials(
        np.array([(row.start_s, row.end_s) for row in rows]).reshape(-1, 2),
        np.array([plain(row.stimulus.code) for row in rows], str),
        np.array([_trial_style(row) for row in rows], str),
    )


def stretch_figure(study: Study, channel: Channel, span: Span, whole: Span) -> Figure:
    """A figure of lanes, with what the page's script needs under further keys."""
    recording = channel.recording
    layers = list(Layer.objects.filter(review__channel=channel).select_related("file"))
    of = {form: [layer for layer in layers if layer.form == form] for form in Layer.Form}
    beats = beats_shown(channel, layers, span)
    marks: dict[str, Floats | None] = dict(beats) if beats is not None else {BEATS: None}
    marks |= {layer.label: read_marks(layer, recording, span) for layer in of[Layer.Form.MARKS]}
    flags = {layer.label: read_flags(layer, recording, span) for layer in of[Layer.Form.FLAGS]}
    marked = merged(channel.signal().edits.artefacts)
    marked = marked[:, (marked[1] > span[0]) & (marked[0] < span[1])]

    raw = _line("Raw", *read_curve(channel, recording, span), "@muted")
    lanes = [_trial_lane(study, channel, span), Lane(_titled("Raw", channel.unit), [raw], 120)]
    for layer in of[Layer.Form.CLEANED]:
        times_s, values = read_curve(layer, recording, span)
        traces = [_line("Cleaned", times_s, values, "@accent") | {"showlegend": False}]
        for label, at_s in marks.items():
            if at_s is not None and len(at_s):
                traces.append(_marks(label, at_s, read_heights(layer, recording, at_s)))
        lanes.append(Lane(_titled("Cleaned", layer.unit), traces, 170))
    for number, layer in enumerate(of[Layer.Form.CURVE], 1):
        line = _line(layer.label, *read_curve(layer, recording, span), colour(None, number))
        title = _titled(layer.label, layer.unit)
        lanes.append(Lane(title, [line | {"mode": "lines"}], 60, {"nticks": 4}))
    for layer in of[Layer.Form.QUALITY]:
        traces = [curve("Quality", *read_curve(layer, recording, span), "@muted", width=1)]
        traces[0]["showlegend"] = False
        named = [*flags.items(), ("Marked as artefact", marked)]
        for number, (reason, spans) in enumerate(named):
            shade = "@bad" if spans is marked else colour(None, number + 2)
            traces += [_bar(reason, spans, -0.25, shade)] if spans.size else []
        lanes.append(Lane("Quality", traces, 56, {"range": [-0.45, 1.1], "tickvals": [0, 1]}))

    figure = lanes_figure(lanes, "Time in the visit (s)")
    figure["layout"]["xaxis"] |= {"exponentformat": "none", "hoverformat": ".3f"}
    flagged = merged(np.hstack([np.empty((2, 0)), *flags.values()]).T)
    figure["layout"]["shapes"] = [*_shading(flagged, "@warn/0.12"), *_shading(marked, "@bad/0.16")]
    # With everything in view, the next flag is the first.
    after_s = span[0] if span == whole else span[1]
    editable = beats is not None and channel.kind in KINDS_WITH_BEATS
    return figure | {
        "beats": np.sort(np.concatenate([*beats.values()])).tolist()
        if beats and editable
        else None,
        "crowded": [label.lower() for label, at_s in marks.items() if at_s is None],
        "next_flag_s": next_flag_s(of[Layer.Form.FLAGS], recording, after_s),
    }


def _titled(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def _line(name: str, times_s: Floats, values: Floats, shade: str) -> Trace:
    dots = {"mode": "lines+markers", "marker": {"size": 4, "color": shade}}
    trace = curve(name, times_s, values, shade, width=1.3) | {"x": numbers(times_s, _TIME_DIGITS)}
    return trace | dots if len(times_s) <= _MOST_DOTTED_SAMPLES else trace


def _marks(label: str, times_s: Floats, heights: Floats) -> Trace:
    return {
        "name": label,
        "x": numbers(times_s, _TIME_DIGITS),
        "y": numbers(heights),
        "mode": "markers",
        "marker": {"size": 7 if len(times_s) < 100 else 4} | _MARKERS.get(label, _MARKERS[BEATS]),
        "hoverinfo": "skip",
        "showlegend": True,
        "cliponaxis": False,
    }


def _bar(name: str, spans: Floats, height: float, shade: str, width: int = 7) -> Trace:
    times_s = np.vstack([spans, np.full(spans.shape[1], np.nan)]).T.ravel()
    trace = curve(name, times_s, np.full(len(times_s), height), shade, width=width)
    return trace | {"hoverinfo": "skip", "showlegend": True}


def _shading(spans: Floats, shade: str) -> list[dict[str, Any]]:
    path = "".join(f"M{start:.4f},0V1H{end:.4f}V0Z" for start, end in spans.T.tolist())
    shape = {"type": "path", "path": path, "yref": "paper", "line": {"width": 0}, "layer": "below"}
    return [shape | {"fillcolor": shade}] if path else []


def _trial_lane(study: Study, channel: Channel, span: Span) -> Lane:
    trials = _trials(study, channel.recording.visit_id)
    in_view = (trials.edges[:, 1] > span[0]) & (trials.edges[:, 0] < span[1])
    starts_s, edges = trials.edges[in_view, 0], trials.edges[in_view].clip(*span)
    codes, styles = trials.codes[in_view], trials.styles[in_view]
    traces = [
        _bar(name, edges[styles == name].T, 0, shade, 20)
        for name, shade in _TRIAL_SHADES.items()
        if name in styles
    ]
    if len(codes) <= _MOST_TOLD_APART:
        # A code is written only where there is room for it.
        roomy = np.diff(edges).ravel() * _NAMED_TRIALS_ACROSS >= span[1] - span[0]
        level = {"y": [0] * len(codes), "showlegend": False}
        onsets = {
            "x": numbers(starts_s, _TIME_DIGITS),
            "mode": "markers",
            "marker": {"symbol": "line-ns", "size": 14, "line": {"color": "@muted", "width": 1}},
            "hoverinfo": "skip",
        }
        names = {
            "x": numbers(edges.mean(axis=1), _TIME_DIGITS),
            "mode": "text",
            "text": np.where(roomy, codes, "").tolist(),
            "hovertext": codes.tolist(),
            "hoverinfo": "text",
            "textfont": {"size": 11, "color": "@ink"},
        }
        traces += [level | onsets, level | names]
    return Lane("Trials", traces, 22, {"range": [-1, 1], "visible": False})


def _trial_style(trial: Trial) -> str:
    if trial.excluded_reason:
        return "Excluded"
    return "Stimulus" if trial.role == TrialRole.STIMULUS else "Baseline or filler"
