"""A cohort's figures: agreement, each rater's quality, and means over a span."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from processing.findings import Axis, Cell, Table
from processing.missing_values import mean
from processing.screening.agreement import concordance, icc, neutral_share, unmoved
from processing.screening.curves import Measure, Source, group_band
from processing.signals import Floats, Span
from studies.screening.cohort import Cohort, traced

_LEAST_RATED = 0.8
_TEXT = Axis(label="Rating", format="text")


def _cell(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


def agreement_table(cohort: Cohort) -> list[Table]:
    rows: list[list[Cell]] = []
    for measure in traced(cohort.ratings):
        for group, part in cohort.parts(measure):
            found = icc(part.once_each(cohort.sources.grid))
            if found and found.raters >= cohort.reader.fewest:
                figures = (found.single, found.average, found.consistency)
                means = (mean(concordance(part.values)), mean(neutral_share(part)))
                name = f"{measure.label}, {group}" if group else measure.label
                rows.append([name, found.raters, *map(_cell, (*figures, *means))])
    numbers = ("One rater, ICC(2,1)", "The mean, ICC(2,k)", "Shape alone, ICC(3,1)", "Concordance")
    columns = [
        _TEXT,
        Axis(label="Raters", format="integer"),
        *(Axis(label=label) for label in numbers),
        Axis(label="Time at neutral", format="percent"),
    ]
    note = (
        "1 is perfect agreement over time, 0 none. ICC(2,k) says how far the group’s curve can be "
        "trusted. Concordance is each rater’s with the mean of the rest, averaged."
    )
    table = Table(title="Agreement between raters", note=note, columns=columns, rows=rows)
    return [table] if rows else []


@dataclass(frozen=True)
class GroupMean:
    """The mean of people's own means, with its 95% confidence interval."""

    people: int
    mean: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, values: Floats) -> "GroupMean":
        found = group_band(mean(values, 1)[:, None])
        ends = (_cell(part[0]) for part in (found.mean, found.low, found.high))
        return cls(int(found.people[0]), *ends)


def single_values_table(cohort: Cohort) -> list[Table]:
    rows: list[list[Cell]] = []
    for measure in (one for one in cohort.ratings if one.source is Source.SINGLE_VALUE):
        for group, part in cohort.parts(measure):
            found = GroupMean.of(part.values)
            name = f"{measure.label}, {group}" if group else measure.label
            rows.append([name, found.people, found.mean, found.low, found.high])
    columns = [_TEXT, Axis(label="People", format="integer")]
    columns += [Axis(label=label) for label in ("Mean", "95% interval from", "to")]
    return [Table(title="Ratings given once", columns=columns, rows=rows)] if rows else []


@dataclass(frozen=True)
class SpanFigures:
    headings: list[str]
    rows: list[list[tuple[str, list[GroupMean]]]]  # by span, then group, then measure


_SPAN_FIGURES = TypeAdapter(SpanFigures)


def span_figures(cohort: Cohort, spans_s: list[Span]) -> SpanFigures:
    def make() -> SpanFigures:
        measures = traced(cohort.ratings) + cohort.body
        by_group = list(zip(*map(cohort.parts, measures), strict=True))
        rows = [
            [
                (parts[0][0], [GroupMean.of(part.values[:, columns]) for _, part in parts])
                for parts in by_group
            ]
            or [("", [])]
            for columns in map(cohort.sources.grid.columns, spans_s)
        ]
        return SpanFigures([measure.title for measure in measures], rows)

    return cohort.sources.remembered(_SPAN_FIGURES, ("spans", cohort.key, spans_s), make)


@dataclass(frozen=True)
class Rater:
    name: str
    lag_s: float | None
    rated: float  # the share of the video
    figures: list[tuple[float | None, float | None]]  # by dimension: concordance, time at neutral
    flags: list[str]


@dataclass(frozen=True)
class RatingQuality:
    tables: list[Table]
    dimensions: list[str]
    raters: list[Rater]  # the flagged first, then the least concordant


_RATING_QUALITY = TypeAdapter(RatingQuality)


def rating_quality(cohort: Cohort) -> RatingQuality:
    return cohort.sources.remembered(
        _RATING_QUALITY,
        ("raters", cohort.key),
        lambda: RatingQuality(agreement_table(cohort), *_raters(cohort)),
    )


def _raters(cohort: Cohort) -> tuple[list[str], list[Rater]]:
    cohort = replace(cohort, selection=replace(cohort.selection, moved_only=False))
    measures = traced(cohort.ratings)
    facts = [_by_person(measure) for measure in measures]
    raters = []
    for name in dict.fromkeys(name for found in facts for name in found):
        own = np.array([found.get(name, np.full(4, np.nan)) for found in facts])
        agreement, neutral, rated, still = own.T
        flags = [f"{m.label} never moved" for m, s in zip(measures, still, strict=True) if s == 1]
        flags = ["Untouched joystick"] if name in cohort.untouched else flags
        flags += ["Incomplete"] if mean(rated) < _LEAST_RATED else []
        figures = [(_cell(a), _cell(n)) for a, n in zip(agreement, neutral, strict=True)]
        rater = Rater(name, cohort.lags_s.get(name), float(mean(rated)), figures, flags)
        raters.append((not flags, float(np.nan_to_num(mean(agreement))), rater))
    raters.sort(key=lambda row: row[:2])
    return [measure.label for measure in measures], [rater for *_, rater in raters]


def _by_person(measure: Measure) -> dict[str, Floats]:
    rated = np.isfinite(measure.values).mean(axis=1)
    columns = (concordance(measure.values), neutral_share(measure), rated, unmoved(measure))
    return dict(zip(measure.people.tolist(), np.column_stack(columns), strict=True))
