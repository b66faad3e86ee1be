"""Ratings, physiology and predictions, put on a video's time grid with a row for each person."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import TypeAdapter

from processing.evaluation.labels import rescale
from processing.evaluation.result import Predictions
from processing.names import natural_key
from processing.rating_traces import sampled
from processing.screening.curves import Grid, Measure, Source
from processing.signals import Floats
from processing.study import Rating, Scale
from processing.workspace import Arrays
from studies.recordings.models import OVERALL, Annotation
from studies.results.timeline import over_time
from studies.runs.models import Run
from studies.runs.results import Output, outputs
from studies.screening.body import read_body
from studies.screening.selection import ONE_RATER, OTHERS, OWN
from studies.screening.sources import (
    CACHE_VERSION,
    Showing,
    Sources,
)

_ABOUT = TypeAdapter(list[tuple[str, Source, Scale | None, str, str]])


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


def predicted_measures(sources: Sources, showings: str, run: Run) -> list[Measure]:
    key = ("predicted", sources.ratings_key, showings, run.pk, run.result_id)
    chosen = chosen_showings(sources, showings)
    return _cached(sources, key, lambda: _predicted(run, chosen, sources.grid))


def _cached(
    sources: Sources, key: tuple[object, ...], read: Callable[[], Iterable[Measure]]
) -> list[Measure]:
    def packed() -> Arrays:
        found = [measure for measure in read() if len(measure.people)]
        about = _ABOUT.dump_json([(m.name, m.source, m.scale, m.unit, m.dimension) for m in found])
        arrays: dict[str, np.ndarray] = {
            f"people{number}": m.people for number, m in enumerate(found)
        }
        arrays |= {f"values{number}": m.values for number, m in enumerate(found)}
        return arrays | {"about": np.array(about)}

    stored = sources.cache.arrays(("screening", CACHE_VERSION, *key), packed)
    about = _ABOUT.validate_json(stored["about"].item())
    return [
        Measure(name, source, stored[f"people{n}"], stored[f"values{n}"], scale, unit, rated)
        for n, (name, source, scale, unit, rated) in enumerate(about)
    ]


def _ratings(showings: list[Showing], grid: Grid, raters: str, apart: bool) -> Iterator[Measure]:
    people = {part.trial_id: one.person for one in showings for part in one.parts}
    rows = Annotation.objects.filter(trial__in=list(people))
    if raters == OTHERS:
        rows = rows.exclude(rater="")
    else:
        rows = rows.filter(rater="" if raters == OWN else raters.removeprefix(ONE_RATER))
    by_rater = apart and raters == OTHERS and len(set(people.values())) == 1
    found: dict[tuple[str, bool], list[tuple[str, Rating]]] = defaultdict(list)
    times_s, bases = grid.times_s, {}
    for row in rows.iterator(20):
        rating, bases[row.dimension] = row.rating(), row.base_dimension
        on_grid = replace(rating, values=sampled(rating, times_s), times_s=None)
        person = row.rater if by_rater else people[row.trial_id]
        found[row.dimension, rating.times_s is None].append((person, on_grid))

    for dimension, single in sorted(found, key=lambda k: (k[1], k[0] != "valence", k[0])):
        # Sorted here, as the database would move every trace to do it.
        own = sorted(found[dimension, single], key=lambda row: natural_key(row[0]))
        name = dimension + (OVERALL if single and (dimension, False) in found else "")
        source = Source.SINGLE_VALUE if single else Source.TRACE
        scales = Counter(rating.scale for _, rating in own if rating.scale)
        scale = scales.most_common(1)[0][0] if scales else None
        # Ratings without a scale cannot be mapped onto one, so they stand apart.
        alike = [(p, rescale(r.values, r.scale, scale)) for p, r in own if r.scale or not scale]
        yield replace(Measure.by_person(name, source, alike, scale), dimension=bases[dimension])
        unstated = [(person, r.values) for person, r in own if scale and not r.scale]
        yield Measure.by_person(f"{name} (no scale stated)", source, unstated)


def _predicted(run: Run, showings: list[Showing], grid: Grid) -> Iterator[Measure]:
    found = outputs(run)
    # Of a run made as published, the twin is the one that did not see its test data.
    for output in [one for one in found if one.strict_twin] or found:
        trials = list(_by_showing(output.predictions, showings))
        if not output.classes:
            rows = [(person, _over(grid, own, own.model)) for person, own in trials]
            yield Measure.by_person(
                output.target.name, Source.PREDICTED_RATING, rows, _scale(output)
            )
        for number, name in enumerate(output.classes):
            rows = [(who, _over(grid, own, 100.0 * (own.model == number))) for who, own in trials]
            yield Measure.by_person(name, Source.PREDICTED_CLASS, rows, unit=output.target.label)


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
