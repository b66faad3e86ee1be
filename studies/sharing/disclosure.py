"""What someone outside the study is given of runs. Guests' pages and the report draw only this."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Self

import numpy as np
from django.db.models import QuerySet

from processing.evaluation.summary import Summary
from processing.findings import Block, Section
from studies.access.models import Study
from studies.analyses.models import Analysis
from studies.results.scores import person_blocks, score_blocks
from studies.runs.consent import lost_consent
from studies.runs.inputs import parts_read
from studies.runs.models import Run, Series
from studies.runs.results import outputs, run_sections
from studies.runs.series import series_sections
from studies.screening.selection import Reader
from studies.sharing.guest_memory import GuestMemory, Subjects, Topic, means_of, recipe
from studies.sharing.models import ShareLink

OVERLAPPING = (
    "This is withheld, because it has also been shared with nearly the same people and values, "
    "and the difference could give someone away."
)
REDONE = (
    "This is withheld, because it was redone when a participant left, and the difference could "
    "give them away."
)
_VALUES = ("trials", "signal:", "ratings:", "attribute:")  # among the parts that a run reads


@dataclass(frozen=True)
class Disclosure:
    """What is added to the results of groups of five people or more."""

    individuals: bool = False
    small_groups: bool = False
    since: datetime | None = None  # when its reader may first have looked
    memory: GuestMemory | None = None

    @classmethod
    def of(cls, link: ShareLink) -> Self:
        return cls(link.with_individuals, link.with_small_groups, link.created_at)

    def recalling(self, study: Study, for_real: bool = False) -> Self:
        """Held to the subtraction rule, unless it allows small groups anyway."""
        return (
            self if self.allows_group_of(1) else replace(self, memory=GuestMemory(study, for_real))
        )

    def __str__(self) -> str:
        if self.individuals:
            return "group results and single participants"
        return "group results, small groups too" if self.small_groups else "group results only"

    def may_have_seen_erased(self, result: Run | Analysis) -> bool:
        """Whether its reader could set it beside what it was before a withdrawal."""
        ended_at = result.job.ended_at if result.was_erased else None
        return bool(self.since and ended_at and self.since < ended_at)

    def allows_group_of(self, people: int) -> bool:
        return people >= self.reader().fewest

    def admits(self, source: object, means: Callable[[GuestMemory], Subjects]) -> bool:
        return self.memory is None or self.memory.admits(source, partial(means, self.memory))

    def reader(self, media: bool = False, run_ids: Collection[int] = ()) -> Reader:
        """For video pages, which draw predictions from `run_ids` alone."""
        return Reader(
            individuals=self.individuals,
            media=media,
            small_groups=self.small_groups,
            run_ids=run_ids,
            memory=self.memory,
        )

    def allowed(self, blocks: list[Block]) -> list[Block]:
        return [block for block in blocks if self.individuals or not block.individual]

    def allowed_sections(self, sections: Iterable[Section]) -> list[Section]:
        return [
            section.model_copy(update={"blocks": blocks})
            for section in sections
            if (blocks := self.allowed(section.blocks))
        ]


@dataclass(frozen=True)
class Scored:
    """One target under one protocol. Templates take only the verdict from `summary`."""

    label: str
    summary: Summary
    blocks: list[Block]


def shareable_runs(study: Study) -> QuerySet[Run]:
    """Finished evaluations. An applied model has nothing but single people's curves."""
    return study.runs.exclude(summary_data="")


def shareable_series(study: Study) -> QuerySet[Series]:
    return study.series.filter(pk__in=shareable_runs(study).values("series"))


class DisclosedRun:
    """Nothing but `withheld` may be shown unless that is empty."""

    def __init__(self, run: Run, disclosure: Disclosure) -> None:
        self.run, self.disclosure = run, disclosure
        self._outputs = outputs(run)

    def __str__(self) -> str:
        return str(self.run)

    @cached_property
    def withheld(self) -> str:
        if not self._outputs or self.run.inputs.filter(participant=None).exists():
            return "This run is withheld, because one of its participants has left the study."
        if self.disclosure.may_have_seen_erased(self.run):
            return REDONE
        if lost_consent(self.run):
            return "This run is withheld, because one of its participants has taken back consent."
        # One output's verdict and tables quote the others, so the smallest decides for all.
        if not self.disclosure.allows_group_of(min(o.summary.participants for o in self._outputs)):
            return "This run is withheld, because it scored fewer than five people."
        return ""

    @cached_property
    def with_breakdowns(self) -> bool:
        """A method's findings may split by any class or signal, so all must be large enough."""
        return self.disclosure.allows_group_of(min(smallest_part(o.summary) for o in self._outputs))

    @cached_property
    def scores(self) -> list[Scored]:
        hidden = {} if self.with_breakdowns else {"confusion": None}
        fewest = self.disclosure.reader().fewest
        return [
            Scored(output.label, summary, self.disclosure.allowed(score_blocks(summary, fewest)))
            for output in self._outputs
            for summary in [output.summary.model_copy(update=hidden)]
        ]

    @cached_property
    def sections(self) -> list[Section]:
        """The method's own findings for the whole study."""
        return self.disclosure.allowed_sections(
            run_sections(self.run) if self.with_breakdowns else []
        )

    @cached_property
    def scored_people(self) -> set[str]:
        """To compare with another run's. Not for showing."""
        return {person.participant for person in self.run.summary.per_participant}

    @property
    def groups(self) -> list[tuple[Run, set[str]]]:
        return [(self.run, self.scored_people)]

    @cached_property
    def people(self) -> list[str]:
        scored = (p.participant for o in self._outputs for p in o.summary.per_participant)
        return list(dict.fromkeys(scored)) if self.disclosure.individuals else []

    def sections_of(self, code: str) -> list[Section]:
        """For one of `people`."""
        scores = [
            Section(title=output.label, blocks=person_blocks(output.summary, person))
            for output in self._outputs
            for person in output.summary.per_participant
            if person.participant == code
        ]
        return scores + run_sections(self.run, code)


class DisclosedSeries:
    """A sweep or an experiment, so far. `sections` may be shown only if `withheld` is empty."""

    def __init__(self, series: Series, disclosure: Disclosure) -> None:
        self.series, self.disclosure = series, disclosure
        self.runs = list(series.runs.exclude(result=None).order_by("number"))
        self._each = [DisclosedRun(run, disclosure) for run in self.runs]

    def __str__(self) -> str:
        return str(self.series)

    @cached_property
    def withheld(self) -> str:
        if not self.runs:
            return "These results are withheld, because a participant has left the study."
        if first := next((shown for shown in self._each if shown.withheld), None):
            return f"These results include run {first.run.number}. {first.withheld}"
        if self.series.varied == "participants" and not self.disclosure.individuals:
            return "These results are withheld, because they compare single participants."
        # Their charts also give each run's own figures, which may be of one class or signal.
        fewest = min(len(people) for _, people in self.groups)
        if not self.disclosure.allows_group_of(fewest) or not all(
            shown.with_breakdowns for shown in self._each
        ):
            return "These results are withheld, because some rest on fewer than five people."
        return ""

    @cached_property
    def groups(self) -> list[tuple[Run, set[str]]]:
        """Runs are compared on the people that they share, if there are any."""
        shared = set.intersection(*(shown.scored_people for shown in self._each))
        return [(shown.run, shared or shown.scored_people) for shown in self._each]

    @cached_property
    def sections(self) -> list[Section]:
        return self.disclosure.allowed_sections(series_sections(self.series))


def disclosed_runs(runs: Iterable[Run], disclosure: Disclosure) -> list[DisclosedRun]:
    """Of two that give someone away and that nobody has seen, the older goes."""
    disclosed = [DisclosedRun(run, disclosure) for run in runs]
    for shown in sorted(disclosed, key=lambda shown: -shown.run.number):
        _withhold_overlap(shown, [shown.run])
    return disclosed


def disclosed_series(series: Iterable[Series], disclosure: Disclosure) -> list[DisclosedSeries]:
    disclosed = [DisclosedSeries(each, disclosure) for each in series]
    for shown in sorted(disclosed, key=lambda shown: -shown.series.pk):
        _withhold_overlap(shown, shown.runs)
    return disclosed


def _withhold_overlap(shown: DisclosedRun | DisclosedSeries, runs: list[Run]) -> None:
    def means(memory: GuestMemory) -> Subjects:
        for run, codes in shown.groups:
            inputs = dict(run.inputs.values_list("participant", "checksums"))
            parts = sorted(p for p in parts_read(run, inputs.values()) if p.startswith(_VALUES))
            facts = {person: [*map(own.get, parts)] for person, own in inputs.items()}
            yield Topic.of(recipe(run)), means_of([{memory.ids[code] for code in codes}], facts)

    source = "runs", [(run.pk, run.result_id) for run in runs]
    if not (shown.withheld or shown.disclosure.admits(source, means)):
        shown.withheld = OVERLAPPING


def smallest_part(summary: Summary) -> int:
    """The fewest people behind any one class, or any predictor that was scored beside the model."""
    tests = (each.get(summary.headline) for each in summary.tests.values())
    sizes = [summary.participants, *(test.participants for test in tests if test)]
    if summary.confusion:
        has_class = np.array([person.confusion for person in summary.per_participant]).any(axis=2)
        sizes += [int(people) for people in has_class.sum(axis=0) if people]
    return min(sizes)
