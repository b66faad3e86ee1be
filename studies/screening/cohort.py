"""One video's people as a selection and a reader leave them. Every limit on a guest is set here."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from processing.evaluation.labels import rescale
from processing.screening.agreement import lags_s, untouched
from processing.screening.curves import Measure, Source, advanced
from processing.screening.groups import split
from studies.catalog.models import Stimulus, natural_key
from studies.runs.models import Run
from studies.screening import reading
from studies.screening.selection import NO_RUN, OWN, Reader, Selection
from studies.screening.sources import Sources


@dataclass
class Cohort:
    """Nothing heavy is read until a measure is asked for."""

    sources: Sources
    reader: Reader
    selection: Selection

    def __post_init__(self) -> None:
        asked, offered = self.selection.allowed_to(self.reader), self.sources.raters
        raters = asked.raters if asked.raters in offered else next(iter(offered), OWN)
        self.selection = replace(asked, raters=raters)

    @classmethod
    def of(cls, stimulus: Stimulus, selection: Selection, reader: Reader) -> "Cohort":
        return cls(Sources.of(stimulus), reader, selection)

    @cached_property
    def people(self) -> list[str]:
        return list(dict.fromkeys(one.person for one in self.sources.showings))

    @cached_property
    def splits(self) -> dict[str, dict[str, str]]:
        """For each attribute that this reader may split by, each person's group."""
        offered, shown = {}, [set[str]()]
        for name, values in sorted(self.sources.attributes.items()):
            groups = split(values)
            members: dict[str | None, set[str]] = defaultdict(set)
            for person in self.people:
                members[groups.get(person)].add(person)
            # Subtraction would show those in no group, and those by whom two groups differ.
            gaps = (len(own ^ other) for own in members.values() for other in shown)
            safe = self.reader.fewest == 1 or not any(0 < gap < self.reader.fewest for gap in gaps)
            if safe and len(members.keys() - {None}) > 1:
                offered[name] = groups
                shown += members.values()
        return offered

    @property
    def groups(self) -> dict[str, str]:
        return self.splits.get(self.selection.split, {}) if self.selection.split else {}

    @cached_property
    def group_names(self) -> list[str]:
        return sorted(set(self.groups.values()), key=natural_key)

    @cached_property
    def runs(self) -> list[Run]:
        finished = self.sources.stimulus.study.runs.exclude(result=None)
        if self.reader.run_ids is not None:
            finished = finished.filter(pk__in=self.reader.run_ids)
        return list(finished.exclude(kind=Run.Kind.SELECTION).defer("summary_data"))

    @cached_property
    def run(self) -> Run | None:
        if self.selection.run == NO_RUN:
            return None
        asked = (run for run in self.runs if str(run.pk) == self.selection.run)
        return next(asked, None) or next((r for r in self.runs if not r.brief["classes"]), None)

    @property
    def key(self) -> tuple[object, ...]:
        """All that the measures and groups depend on."""
        run = self.run and (self.run.pk, self.run.result_id)
        rest = replace(self.selection, split="", run="")
        return self.sources.body_key, self.reader.limits, rest, self.groups, run

    @cached_property
    def _as_given(self) -> list[Measure]:
        chosen, apart = self.selection, self.reader.individuals
        return reading.rating_measures(self.sources, chosen.showings, chosen.raters, apart)

    @cached_property
    def untouched(self) -> set[str]:
        return untouched(traced(self._as_given))

    @cached_property
    def lags_s(self) -> dict[str, float]:
        return lags_s(traced(self._as_given), self.sources.grid)

    @cached_property
    def unaligned(self) -> list[Measure]:
        """The ratings for tests: lining raters up would make even noise agree."""
        return self._disclosed([self._corrected(measure, {}) for measure in self._as_given])

    @cached_property
    def ratings(self) -> list[Measure]:
        if not self.selection.align:
            return self.unaligned
        return self._disclosed([self._corrected(one, self.lags_s) for one in self._as_given])

    @cached_property
    def body(self) -> list[Measure]:
        return self._disclosed(reading.body_measures(self.sources, self.selection.showings))

    @cached_property
    def predicted(self) -> list[Measure]:
        """On the scale of the ratings that they are drawn over."""
        if self.run is None:
            return []
        scales = {measure.name: measure.scale for measure in self.ratings}
        found = []
        for one in reading.predicted_measures(self.sources, self.selection.showings, self.run):
            scale = scales.get(one.name) or one.scale
            found.append(replace(one, values=rescale(one.values, one.scale, scale), scale=scale))
        return self._disclosed(found)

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
        late_s = self.selection.delay_s + np.array([lags.get(who, 0) for who in measure.people])
        steps = np.round(late_s / self.sources.grid.step_s).astype(int)
        return replace(measure, values=advanced(measure.values, steps))

    def _disclosed(self, measures: list[Measure]) -> list[Measure]:
        """Without the times at which any group has too few people for this reader."""
        kept = []
        for measure in measures:
            member_of, present = self._member_of(measure), np.isfinite(measure.values)
            shown = np.ones(present.shape[1], bool)
            for name in np.unique(member_of):
                people = present[member_of == name].sum(axis=0)
                shown &= (people == 0) | (people >= self.reader.fewest)
            measure = replace(measure, values=np.where(shown, measure.values, np.nan))
            kept.append(measure.of(np.count_nonzero(present & shown, axis=1) > 0))
        return [measure for measure in kept if len(measure.people)]


def traced(measures: list[Measure]) -> list[Measure]:
    return [measure for measure in measures if measure.source is Source.TRACE]


def on_the_plane(measures: list[Measure]) -> tuple[Measure, Measure] | None:
    """Valence and arousal: the traces, or else the ratings given afterwards."""
    named = {measure.name: measure for measure in measures}
    for form in ("{}", "{} overall", "overall {}"):
        valence, arousal = (named.get(form.format(name)) for name in ("valence", "arousal"))
        if valence and arousal:
            return valence, arousal
    return None
