"""Ratings, physiology and predictions, put on a video's time grid with a row for each person."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from processing.evaluation.audience import audience_columns
from processing.evaluation.labels import rescale
from processing.evaluation.result import Predictions
from processing.names import natural_key
from processing.rating_traces import sampled, usual_interval_s
from processing.screening.curves import Grid, Measure, Source
from processing.signals import Floats
from processing.study import Rating, Scale
from processing.workspace import Arrays
from studies.recordings.models import OVERALL, Annotation
from studies.results.timeline import over_time
from studies.runs.models import Run
from studies.runs.results import Output, outputs
from studies.screening.body import read_body, read_curve
from studies.screening.body_curves import BodyCurve
from studies.screening.selection import ONE_RATER, OTHERS, OWN
from studies.screening.sources import (
    CACHE_VERSION,
    Showing,
    Sources,
)

_FACTS = ("name", "source", "scale", "unit", "dimension", "interval_s", "margin")
_ABOUT = TypeAdapter(list[tuple[str, Source, Scale | None, str, str, float, float | None]])


def chosen_showings(sources: Sources, which: str) -> list[Showing]:
    if not which:
        return sources.showings
    ordered = sources.showings if which == "last" else reversed(sources.showings)
    kept = {one.person_id: one for one in ordered}
    return [one for one in sources.showings if one is kept[one.person_id]]


def rating_measures(sources: Sources, showings: str, raters: str, apart: bool) -> list[Measure]:
    """With `apart`, several raters of a lone participant each keep a row of their own."""
    return _cached(
        sources,
        ("ratings", sources.ratings_key, showings, raters, apart),
        lambda: _ratings(chosen_showings(sources, showings), sources.grid, raters, apart),
    )


def body_measures(sources: Sources, showings: str) -> list[Measure]:
    key = ("body", sources.body_key, showings)
    return _cached(sources, key, lambda: read_body(sources, chosen_showings(sources, showings)))


def curve_measures(sources: Sources, showings: str, name: str, curve: BodyCurve) -> list[Measure]:
    key = ("curve", sources.body_key, showings, name)
    chosen = chosen_showings(sources, showings)
    return _cached(sources, key, lambda: read_curve(sources, chosen, name, curve))


def predicted_measures(sources: Sources, showings: str, run: Run) -> list[Measure]:
    key = ("predicted", sources.ratings_key, showings, run.pk, run.result_id)
    chosen = chosen_showings(sources, showings)
    return _cached(sources, key, lambda: _predicted(run, chosen, sources.grid))


def _cached(
    sources: Sources, key: tuple[object, ...], read: Callable[[], Iterable[Measure]]
) -> list[Measure]:
    def packed() -> Arrays:
        found = [measure for measure in read() if len(measure.people)]
        about = _ABOUT.dump_json([*map(attrgetter(*_FACTS), found)])
        arrays: dict[str, np.ndarray] = {
            f"people{number}": m.people for number, m in enumerate(found)
        }
        arrays |= {f"values{number}": m.values for number, m in enumerate(found)}
        return arrays | {"about": np.array(about)}

    stored = sources.cache.arrays(("screening", CACHE_VERSION, *key), packed)
    about: list[dict[str, Any]] = [
        dict(zip(_FACTS, row, strict=True)) for row in _ABOUT.validate_json(stored["about"].item())
    ]
    return [
        Measure(people=stored[f"people{n}"], values=stored[f"values{n}"], **facts)
        for n, facts in enumerate(about)
    ]


def _ratings(showings: list[Showing], grid: Grid, raters: str, apart: bool) -> Iterator[Measure]:
    places = {
        part.trial_id: (number, part.resumed_s)
        for number, one in enumerate(showings)
        for part in one.parts
    }
    rows = Annotation.objects.filter(trial__in=list(places))
    if raters == OTHERS:
        rows = rows.exclude(rater="")
    else:
        rows = rows.filter(rater="" if raters == OWN else raters.removeprefix(ONE_RATER))
    by_rater = apart and raters == OTHERS and len({one.person for one in showings}) == 1
    found: dict[tuple[str, bool], list[tuple[str, Rating]]] = defaultdict(list)
    parts: dict[tuple[str, bool, int, str], dict[float, Rating]] = defaultdict(dict)
    times_s, bases, intervals_s = grid.times_s, {}, defaultdict(list)
    for row in rows.iterator(20):
        rating, bases[row.dimension] = row.rating(), row.base_dimension
        (showing, resumed_s), single = places[row.trial_id], rating.times_s is None
        on_grid = replace(rating, values=sampled(rating, times_s), times_s=None)
        parts[row.dimension, single, showing, row.rater][resumed_s] = on_grid
        interval_s = 0 if rating.times_s is None else usual_interval_s(rating.times_s)
        intervals_s[row.dimension, single].append(interval_s)
    for (dimension, single, showing, rater), pieces in parts.items():
        person = rater if by_rater else showings[showing].person
        found[dimension, single].append((person, _in_one_piece(pieces)))

    for dimension, single in sorted(found, key=lambda k: (k[1], k[0] != "valence", k[0])):
        # Sorted here, as the database would move every trace to do it.
        own = sorted(found[dimension, single], key=lambda row: natural_key(row[0]))
        name = dimension + (OVERALL if single and (dimension, False) in found else "")
        source = Source.SINGLE_VALUE if single else Source.TRACE
        scales = Counter(rating.scale for _, rating in own if rating.scale)
        scale = scales.most_common(1)[0][0] if scales else None
        # Ratings without a scale cannot be mapped onto one, so they stand apart.
        alike = [(p, rescale(r.values, r.scale, scale)) for p, r in own if r.scale or not scale]
        interval_s = float(np.median(intervals_s[dimension, single]))
        stated = Measure.by_person(name, source, alike, scale)
        yield replace(stated, dimension=bases[dimension], interval_s=interval_s)
        unstated = [(person, r.values) for person, r in own if scale and not r.scale]
        loose = Measure.by_person(f"{name} (no scale stated)", source, unstated)
        yield replace(loose, interval_s=interval_s)


def _in_one_piece(parts: dict[float, Rating]) -> Rating:
    """Of an interrupted showing: each part takes over wherever it has a value."""
    whole, *later = (parts[resumed_s] for resumed_s in sorted(parts))
    for part in later:
        values = rescale(part.values, part.scale, whole.scale)
        whole = replace(whole, values=np.where(np.isnan(values), whole.values, values))
    return whole


def _predicted(run: Run, showings: list[Showing], grid: Grid) -> Iterator[Measure]:
    found = outputs(run)
    # Of a run made as published, the twin is the one that did not see its test data.
    for output in [one for one in found if one.strict_twin] or found:
        trials = list(_by_showing(output.predictions, showings))
        if not trials and output.has_unrated:
            trials = list(_by_showing(output.predictions_of(None, unrated=True), showings))
        if trials and not output.classes:
            yield _audience(output, trials, grid)
        for number, name in enumerate(output.class_labels):
            rows = [(who, _over(grid, own, 100.0 * (own.model == number))) for who, own in trials]
            yield Measure.by_person(name, Source.PREDICTED_CLASS, rows, unit=output.target.label)


def _audience(output: Output, trials: list[tuple[str, Predictions]], grid: Grid) -> Measure:
    columns = [audience_columns(own.model, own.audience) for _, own in trials]
    rows = [
        (person, _over(grid, own, values))
        for (person, own), (values, _) in zip(trials, columns, strict=True)
    ]
    margin = float(np.concatenate([margins for _, margins in columns]).mean())
    found = Measure.by_person(output.target.name, Source.PREDICTED_RATING, rows, _scale(output))
    return replace(found, margin=None if np.isnan(margin) else margin)


def _by_showing(
    predictions: Predictions, showings: Sequence[Showing]
) -> Iterator[tuple[str, Predictions]]:
    order = np.argsort(predictions.participant, kind="stable")
    ordered = predictions.participant[order]
    for one in showings:
        code = one.person
        rows = order[np.searchsorted(ordered, code) : np.searchsorted(ordered, code, "right")]
        for part in one.parts:
            if len(own := predictions[rows].for_trial(code, one.visit, part.onset_s)):
                yield code, own


def _over(grid: Grid, rows: Predictions, column: Floats) -> Floats:
    return np.interp(grid.times_s, *over_time(rows, column), np.nan, np.nan)


def _scale(output: Output) -> Scale | None:
    return Scale(*output.scale) if output.scale else None
