"""One video's people as a selection and a reader leave them. Every limit on a guest is set here."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from processing.evaluation.labels import rescale
from processing.names import natural_key
from processing.screening.agreement import lags_s, untouched
from processing.screening.comparison import placed
from processing.screening.curves import Measure, Source, advanced
from processing.screening.disclosure import hides_everyone, safe_times
from processing.screening.synchrony import WINDOW_S, moving_synchrony
from processing.signals import Floats
from processing.study import Scale
from studies.catalog.models import Stimulus
from studies.runs.consent import withheld_runs
from studies.runs.models import Run
from studies.screening import reading
from studies.screening.body_curves import HEART_LANE, SYNCHRONY, BodyCurve, body_curves
from studies.screening.selection import MOST_LANES, NO_RUN, OWN, Reader, Selection
from studies.screening.sources import Sources, sources_of


@dataclass
class Cohort:
    """Nothing heavy is read until a measure is asked for."""

    sources: Sources
    reader: Reader
    selection: Selection
    blanked: set[str] = field(default_factory=set)  # so far, for what the reader has seen before

    def __post_init__(self) -> None:
        asked, offered = self.selection.allowed_to(self.reader), self.sources.raters
        raters = asked.raters if asked.raters in offered else next(iter(offered), OWN)
        lanes = [name for name in asked.lane if name in self.offered_lanes][:MOST_LANES]
        self.selection = replace(asked, raters=raters, lane=tuple(lanes))
        if self.rival:
            self.selection = replace(self.selection, split="")
        else:
            self.selection = replace(self.selection, versus="", shift_s=0)

    @classmethod
    def of(cls, stimulus: Stimulus, selection: Selection, reader: Reader) -> "Cohort":
        return cls(sources_of(stimulus.study, stimulus.pk), reader, selection)

    @cached_property
    def _curves(self) -> dict[str, BodyCurve]:
        return body_curves(self.sources.stimulus.study, self.sources.channel_ids)

    @cached_property
    def offered_lanes(self) -> list[str]:
        further = [name for name in self._curves if name != HEART_LANE]
        long_enough = self.sources.grid.duration_s >= WINDOW_S
        return further + [SYNCHRONY + name for name in self._curves if long_enough]

    @cached_property
    def rival(self) -> "Cohort | None":
        """The other video's people, under the same choices."""
        own, asked = self.sources.stimulus, self.selection.versus
        others = own.study.stimuli.exclude(pk=own.pk).values_list("pk", flat=True) if asked else ()
        if (found := next((pk for pk in others if str(pk) == asked), None)) is None:
            return None
        run = str(self.run.pk) if self.run else NO_RUN
        alike = replace(self.selection, versus="", split="", run=run)
        return Cohort(sources_of(own.study, found), self.reader, alike)

    def on_scales(self, measures: list[Measure], own: list[Measure]) -> dict[str, Measure]:
        """By name, each on the scale of its namesake in `own`."""
        scales = {measure.name: measure.scale for measure in own}
        return {one.name: _rescaled(one, scales.get(one.name)) for one in measures}

    def laid_over(self, rivals: list[Measure], own: list[Measure]) -> dict[str, Measure]:
        """The same, of the rival's measures, and on this video's grid."""
        assert self.rival is not None
        grids = self.rival.sources.grid, self.sources.grid
        moved = [placed(one, *grids, self.selection.shift_s) for one in rivals]
        return self.on_scales(moved, own)

    @cached_property
    def splits(self) -> dict[str, dict[str, str]]:
        """For each attribute that this reader may split by, each person's group."""
        offered: dict[str, dict[str, str]] = {}
        for name, groups in self.sources.splits.items():
            if self._may_show([*offered.values(), groups]):
                offered[name] = groups
        return offered

    def _may_show(self, splits: list[dict[str, str]]) -> bool:
        fewest = self.reader.fewest
        return fewest == 1 or hides_everyone(_memberships(self.sources.people, splits), fewest)

    @property
    def _splits_so_far(self) -> list[dict[str, str]]:
        """The chosen split and those offered before it. Later ones answer for it in their turn."""
        if not self.groups:
            return []
        return list(self.splits.values())[: list(self.splits).index(self.selection.split) + 1]

    @property
    def groups(self) -> dict[str, str]:
        return self.splits.get(self.selection.split, {}) if self.selection.split else {}

    @cached_property
    def group_names(self) -> list[str]:
        return sorted(set(self.groups.values()), key=natural_key)

    @property
    def ungrouped(self) -> list[str]:
        """Who lacks the attribute of the split."""
        groups = self.groups
        return [person for person in self.sources.people if groups and person not in groups]

    @cached_property
    def runs(self) -> list[Run]:
        finished = self.sources.stimulus.study.runs.exclude(result=None).exclude(
            pk__in=withheld_runs()
        )
        if self.reader.run_ids is not None:
            finished = finished.filter(pk__in=self.reader.run_ids)
        return list(finished.exclude(kind=Run.Kind.SELECTION).defer("summary_data"))

    @cached_property
    def run(self) -> Run | None:
        if self.selection.run == NO_RUN:
            return None
        asked = (run for run in self.runs if str(run.pk) == self.selection.run)
        usual = [run for run in self.runs if not run.brief["classes"]]
        if not self.sources.rated:
            usual.sort(
                key=lambda run: not run.brief.get("unrated", run.kind == Run.Kind.APPLICATION)
            )
        return next(asked, None) or next(iter(usual), None)

    @property
    def key(self) -> tuple[object, ...]:
        """All that the measures and groups depend on."""
        run = self.run and (self.run.pk, self.run.result_id)
        rest = replace(self.selection, split="", run="")
        rival = self.rival and (
            self.rival.key,
            self.sources.stimulus.code,
            self.rival.sources.stimulus.code,
        )
        return (
            self.sources.body_key,
            self.reader.limits,
            rest,
            self._splits_so_far,
            run,
            rival,
        )

    @cached_property
    def _as_given(self) -> list[Measure]:
        chosen, apart = self.selection, self.reader.individuals
        given = reading.rating_measures(self.sources, chosen.showings, chosen.raters, apart)
        return self._disclosed(given)

    @cached_property
    def untouched(self) -> set[str]:
        return untouched(traced(self._as_given))

    @cached_property
    def lags_s(self) -> dict[str, float]:
        return lags_s(traced(self._as_given), self.sources.grid)

    @cached_property
    def unaligned(self) -> list[Measure]:
        """The ratings for tests: lining raters up would make even noise agree."""
        return _with_values(self._corrected(measure, {}) for measure in self._as_given)

    @cached_property
    def ratings(self) -> list[Measure]:
        if not self.selection.align:
            return self.unaligned
        return _with_values(self._corrected(one, self.lags_s) for one in self._as_given)

    @cached_property
    def body(self) -> list[Measure]:
        further = (name for name in self.selection.lane if name in self._curves)
        return self._usual_body + [one for name in further for one in self._curve(name)]

    @cached_property
    def synchronies(self) -> dict[str, list[tuple[Floats, float]]]:
        """By lane, the curve and the level of chance within each group, or among everyone."""
        found = {}
        for name in (name for name in self.selection.lane if name not in self._curves):
            for measure in self._curve(name.removeprefix(SYNCHRONY)):
                values = (part.values for _, part in self.parts(measure))
                found[name] = [
                    moving_synchrony(own, self.sources.grid, self.reader.fewest) for own in values
                ]
        return {
            name: own
            for name, own in found.items()
            if any(np.isfinite(curve).any() for curve, _ in own)
        }

    @cached_property
    def _usual_body(self) -> list[Measure]:
        return self._disclosed(reading.body_measures(self.sources, self.selection.showings))

    def _curve(self, name: str) -> list[Measure]:
        if name == HEART_LANE:
            return [one for one in self._usual_body if one.name == name]
        showings, curve = self.selection.showings, self._curves[name]
        return self._disclosed(reading.curve_measures(self.sources, showings, name, curve))

    @cached_property
    def predicted(self) -> list[Measure]:
        """On the scale of the ratings that they are drawn over."""
        if self.run is None:
            return []
        found = reading.predicted_measures(self.sources, self.selection.showings, self.run)
        scales = {measure.name: measure.scale for measure in self.ratings}
        return [_rescaled(one, scales.get(one.name)) for one in self._disclosed(found, self.run)]

    def parts(self, measure: Measure) -> list[tuple[str, Measure]]:
        """Each group's share of a measure or, with no split, all of it under no name."""
        if not self.groups:
            return [("", measure)]
        member_of = self._member_of(measure)
        return [(name, measure.of(member_of == name)) for name in self.group_names]

    def _member_of(self, measure: Measure) -> np.ndarray:
        groups = self.groups
        return np.array([groups.get(person, "") for person in measure.people.tolist()], str)

    def _corrected(self, measure: Measure, lags: dict[str, float]) -> Measure:
        if measure.source is not Source.TRACE:
            return measure
        if self.selection.moved_only:
            measure = measure.of(~np.isin(measure.people, list(self.untouched)))
        if not (lags or self.selection.delay_s):
            return measure
        late_s = self.selection.delay_s + np.array([lags.get(who, 0) for who in measure.people])
        steps = np.round(late_s / self.sources.grid.step_s).astype(int)
        return replace(measure, values=advanced(measure.values, steps))

    def _disclosed(self, measures: list[Measure], run: Run | None = None) -> list[Measure]:
        """Without the times at which this reader could work out too few people's values."""
        if self.reader.fewest > 1:
            measures = [self._hiding_everyone(one, run) for one in measures]
        return _with_values(measures)

    def _hiding_everyone(self, measure: Measure, run: Run | None) -> Measure:
        groups = _memberships(measure.people.tolist(), self._splits_so_far)
        safe = safe_times([(groups, np.isfinite(measure.values))], self.reader.fewest)
        measure = replace(measure, values=np.where(safe, measure.values, np.nan))
        if self.reader.memory is None:
            return measure
        video = self.sources.stimulus.pk, self.sources.grid.step_s
        admitted = self.reader.memory.admitted_times(*video, measure, groups, run)
        if np.isfinite(measure.values[:, ~admitted]).any():
            self.blanked.add(measure.name)
        return replace(measure, values=np.where(admitted, measure.values, np.nan))


def _with_values(measures: Iterable[Measure]) -> list[Measure]:
    kept = (measure.of(np.isfinite(measure.values).sum(axis=1) > 0) for measure in measures)
    return [measure for measure in kept if len(measure.people)]


def _rescaled(measure: Measure, scale: Scale | None) -> Measure:
    if scale is None or measure.scale is None:
        return measure
    stretch = (scale.high - scale.low) / (measure.scale.high - measure.scale.low)
    values = rescale(measure.values, measure.scale, scale)
    return replace(
        measure, values=values, scale=scale, margin=measure.margin and measure.margin * stretch
    )


def _memberships(people: list[str], splits: Iterable[dict[str, str]]) -> np.ndarray:
    """A row a person, and a column for everyone together and for each group."""
    columns = [np.ones(len(people), bool)]
    for groups in splits:
        member_of = np.array([groups.get(person, "") for person in people], str)
        columns += [member_of == name for name in sorted(set(groups.values()))]
    return np.column_stack(columns)


def traced(measures: list[Measure]) -> list[Measure]:
    return [measure for measure in measures if measure.source is Source.TRACE]


def on_the_plane(measures: list[Measure]) -> tuple[Measure, Measure] | None:
    """Valence and arousal: the traces, or else the ratings given afterwards."""
    named = {one.dimension or one.name: one for one in [*measures, *traced(measures)]}
    for form in ("{}", "overall {}"):  # as a researcher may have headed the columns
        valence, arousal = (named.get(form.format(name)) for name in ("valence", "arousal"))
        if valence and arousal:
            return valence, arousal
    return None
