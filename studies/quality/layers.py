"""A cleaned channel as files, and reading any stretch of them at a cost that ignores length."""

import math
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from processing.arrays import envelope, open_array, write_array
from processing.cleaning.cleaned import Cleaned
from processing.signals import Floats, Signal, Span
from studies.charts.lanes import POINTS
from studies.files.store import StagedFile, stage
from studies.quality.models import Layer
from studies.recordings.models import Channel, Recording

MOST_MARKS = 400  # more would be a smear
BEATS, DOUBTFUL_BEATS = "Beats", "Doubtful beats"
MARK_LABELS = {
    "beats": BEATS,
    "doubtful_beats": DOUBTFUL_BEATS,
    "extra_beats": "Ignored as spurious",
}


def stage_layers(
    cleaned: Cleaned, recording: Recording, scratch: Path
) -> Iterator[tuple[Layer, StagedFile]]:
    for form, name, signal in _signals(cleaned):
        write_array(signal.values, path := scratch / uuid.uuid4().hex)
        rate_hz, start_s = (
            signal.rate_hz * recording.placement.stretch,
            recording.file_time(signal.start_s),
        )
        layer = Layer(
            form=form,
            name=name,
            label=signal.name,
            unit=signal.unit,
            rate_hz=rate_hz,
            start_s=start_s,
        )
        yield layer, stage(path, f"{form}.array")
    for layer, times_s in _moments(cleaned):
        if times_s.size:
            path = scratch / f"{uuid.uuid4().hex}.npy"
            np.save(path, np.ascontiguousarray(recording.file_time(times_s), "<f8"))
            yield layer, stage(path, f"{layer.form}.npy")


def _signals(cleaned: Cleaned) -> Iterator[tuple[str, str, Signal]]:
    yield Layer.Form.CLEANED, "", cleaned.signal
    # "level" is the cleaned signal over again.
    yield from ((Layer.Form.CURVE, *one) for one in cleaned.curves.items() if one[0] != "level")
    yield Layer.Form.QUALITY, "", cleaned.quality


def _moments(cleaned: Cleaned) -> Iterator[tuple[Layer, Floats]]:
    def layer(form: str, name: str) -> Layer:
        return Layer(form=form, name=name, label=MARK_LABELS.get(name, name.capitalize()))

    for name, marks in cleaned.marks.items():
        if name == "beats":
            normal = marks.values.get("normal", np.zeros(len(marks), bool))
            yield layer(Layer.Form.BEATS, name), marks.times_s[normal]
            yield layer(Layer.Form.BEATS, "doubtful_beats"), marks.times_s[~normal]
        elif name != "deconvolved":  # these would hide the responses; the driver shows them
            yield layer(Layer.Form.MARKS, name), marks.times_s
    spans = defaultdict(list)
    for flag in cleaned.flags:
        if flag[:2] not in cleaned.signal.edits.artefacts:  # those are drawn from their own rows
            spans[flag.reason].append(flag[:2])
    for reason, found in spans.items():
        yield Layer(form=Layer.Form.FLAGS, label=reason), merged(found)


def merged(spans: Iterable[Span]) -> Floats:
    """A row of starts and a row of ends, both in order, with overlaps joined."""
    pairs = np.array([*spans], float).reshape(-1, 2)
    starts, ends = pairs[np.argsort(pairs[:, 0])].T
    ends = np.maximum.accumulate(ends)
    opens = starts > np.append(-np.inf, ends[:-1])
    return np.array([starts[opens], ends[np.roll(opens, -1)]])


def read_curve(source: Layer | Channel, recording: Recording, span: Span) -> tuple[Floats, Floats]:
    """Times on the visit clock and values, reaching just past both edges."""
    path = source.file.path if isinstance(source, Layer) else source.array.path
    first, last = ((recording.file_time(edge) - source.start_s) * source.rate_hz for edge in span)
    positions, values = envelope(path, math.floor(first), math.ceil(last) + 1, 2 * POINTS)
    return recording.visit_time(source.start_s + positions / source.rate_hz), values


def read_heights(layer: Layer, recording: Recording, times_s: Floats) -> Floats:
    """The curve's own nearest samples, since a thinned curve holds a peak only near its time."""
    samples = open_array(layer.file.path)
    places = np.round((recording.file_time(times_s) - layer.start_s) * layer.rate_hz)
    return np.nan_to_num(samples[places.astype(int).clip(0, len(samples) - 1)])


def read_marks(layer: Layer, recording: Recording, span: Span) -> Floats | None:
    """None when there are too many to draw."""
    times_s = np.load(layer.file.path, mmap_mode="r")
    first, stop = np.searchsorted(times_s, recording.file_time(np.array(span)))
    return (
        None if stop - first > MOST_MARKS else recording.visit_time(np.array(times_s[first:stop]))
    )


def read_flags(layer: Layer, recording: Recording, span: Span) -> Floats:
    """Starts and ends. When they crowd, each is widened to the slices of the view that it is in."""
    starts, ends = np.load(layer.file.path, mmap_mode="r")
    edges = recording.file_time(np.linspace(*span, MOST_MARKS + 1))
    over, begun = np.searchsorted(ends, edges, "right"), np.searchsorted(starts, edges)
    if begun[-1] - over[0] <= MOST_MARKS:
        shown = slice(over[0], begun[-1])
        return recording.visit_time(np.array([starts[shown], ends[shown]]))
    touched = begun[1:] > over[:-1]
    return recording.visit_time(merged(np.column_stack([edges[:-1], edges[1:]])[touched]))


def next_flag_s(layers: Iterable[Layer], recording: Recording, after_s: float) -> float | None:
    found = []
    for layer in layers:
        starts = np.load(layer.file.path, mmap_mode="r")[0]
        place = np.searchsorted(starts, recording.file_time(after_s))
        found += starts[place : place + 1].tolist()
    return recording.visit_time(min(found)) if found else None
