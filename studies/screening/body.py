"""The body's curves on a video's time grid, from preprocessing's layers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from processing.alignment.placement import Placement
from processing.arrays import open_array
from processing.cleaning.light_reflex import Watching, light_parts
from processing.kinds import Kind
from processing.missing_values import mean, ratio
from processing.screening.curves import Grid, Measure, Source, smoothed
from processing.signals import Floats
from studies.files.models import StoredFile
from studies.quality.models import Layer
from studies.screening.body_curves import HEART_LANE, BodyCurve
from studies.screening.sources import HEART_RATE, PHASIC, PLACED, RESPONSES, Showing, Sources

_RESPONSE_REACH_S = 1.0
_CENTRED = "from own mean"
_PREFERRED = {Kind.ECG.value: 0, Kind.PPG.value: 1}


class _Layer(NamedTuple):
    review_id: int
    file: StoredFile
    placement: Placement
    start_s: float
    rate_hz: float


def read_body(sources: Sources, showings: list[Showing]) -> Iterator[Measure]:
    if not showings:
        return
    layers, grid, rates, counts = _layers(sources, sources.layers), sources.grid, [], []
    for one in showings:
        times_s = _visit_times(one, grid)
        rates.append(
            _joined((_curve(own, times_s) for own in layers[one.visit_id, HEART_RATE]), grid)
        )
        marks = {layer.review_id: layer for layer in layers[one.visit_id, RESPONSES]}
        # Responses are counted only where the phasic part has a value.
        pieces = (
            _counts(marks.get(own.review_id), times_s, grid) + 0 * _curve(own, times_s)
            for own in layers[one.visit_id, PHASIC]
        )
        counts.append(_joined(pieces, grid))

    people, reach = [one.person for one in showings], grid.steps(_RESPONSE_REACH_S)
    change = np.array(rates) - mean(np.array(rates), 1)[:, None]
    a_minute = smoothed(smoothed(np.array(counts) * 60 / grid.step_s, reach), reach).round(6)
    for name, values, unit in (
        (HEART_LANE, change, f"bpm {_CENTRED}"),
        ("skin conductance responses", a_minute, "a minute"),
    ):
        yield Measure.by_person(name, Source.BODY, zip(people, values, strict=True), unit=unit)


def read_curve(
    sources: Sources, showings: list[Showing], name: str, curve: BodyCurve
) -> Iterator[Measure]:
    """As each person's change from their own mean: in their own SDs, if units differ."""
    pieces, grid, rows = defaultdict[int, list[_Layer]](list), sources.grid, []
    wanted = Layer.objects.filter(pk__in=curve.layer_ids)
    for (visit_id, _), own in _layers(sources, wanted).items():
        pieces[visit_id] += own
    for one in showings:
        times_s = _visit_times(one, grid)
        values = _joined((_curve(own, times_s) for own in pieces[one.visit_id]), grid)
        change = values - mean(values)
        rows.append((one.person, change if curve.unit else ratio(change, mean(change**2) ** 0.5)))
    measure = Measure.by_person(name, Source.BODY, rows, unit=f"{curve.unit or 'SD'} {_CENTRED}")
    yield measure
    if name.startswith("pupil") and "brightness" in sources.content.curves:
        yield from _without_light(measure, sources)


def _without_light(pupil: Measure, sources: Sources) -> Iterator[Measure]:
    """A second lane, where the light explains some of the first."""
    grid = sources.grid
    light = sources.content.means("brightness", np.arange(grid.count + 1) * grid.step_s)
    people = [Watching(size, light, np.zeros(grid.count, int)) for size in pupil.values]
    if parts := light_parts(people, grid.step_s):
        rest = pupil.values - parts
        name = f"{pupil.name}, corrected for brightness"
        yield replace(pupil, name=name, values=rest - mean(rest, 1)[:, None])


def is_centred(measure: Measure) -> bool:
    return measure.unit.endswith(_CENTRED)


def _layers(sources: Sources, wanted: QuerySet[Layer]) -> dict[tuple[int, str], list[_Layer]]:
    """By visit and name, the best source first."""
    own = ("review__channel__kind", "name", "review", "file", "start_s", "rate_hz")
    rows = sorted(wanted.values_list(*own, *PLACED), key=lambda r: _PREFERRED.get(r[0], 2))
    files = sources.stimulus.study.files.in_bulk([row[3] for row in rows])
    layers = defaultdict(list)
    for _, name, review_id, file_id, start_s, rate_hz, visit_id, *placement in rows:
        layer = _Layer(review_id, files[file_id], Placement(*placement), start_s, rate_hz)
        layers[visit_id, name].append(layer)
    return layers


def _visit_times(showing: Showing, grid: Grid) -> Floats:
    """When each of the grid's times was on the screen, if it was."""
    video_s, times_s = grid.times_s, np.full(grid.count, np.nan)
    for part in showing.parts:
        shown = (video_s >= part.resumed_s) & (video_s <= part.duration_s)
        times_s[shown] = part.onset_s + video_s[shown]
    return times_s


def _joined(pieces: Iterable[Floats], grid: Grid) -> Floats:
    """Each piece fills what those before it lack, and is read only if there is such a time."""
    whole = np.full(grid.count, np.nan)
    for piece in pieces:
        if not np.isnan(whole := np.where(np.isnan(whole), piece, whole)).any():
            break
    return whole


def _curve(layer: _Layer, times_s: Floats) -> Floats:
    samples = open_array(layer.file.path)
    own_s = layer.placement.to_file(times_s)
    places = np.round((own_s - layer.start_s) * layer.rate_hz)
    inside, values = (places >= 0) & (places < len(samples)), np.full(len(times_s), np.nan)
    values[inside] = samples[places[inside].astype(int)]
    return values


def _counts(layer: _Layer | None, times_s: Floats, grid: Grid) -> Floats:
    if layer is None:  # a channel without responses has no such layer
        return np.zeros(grid.count)
    peaks_s = layer.placement.to_visit(np.load(layer.file.path))
    before, by_end = np.searchsorted(
        peaks_s, [times_s - grid.step_s / 2, times_s + grid.step_s / 2]
    )
    return (by_end - before).astype(float)
