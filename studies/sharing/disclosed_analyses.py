"""What someone outside the study is given of analyses. They never get a trial table."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from django.db.models import QuerySet

from processing.findings import Section
from processing.study import TrialRole
from studies.access.models import Study
from studies.analyses.inputs import stale_reasons, withheld_analyses
from studies.analyses.models import Analysis
from studies.catalog.models import Trial
from studies.recordings.checksums import Checksums, signal_checksums
from studies.sharing.disclosure import (
    OVERLAPPING,
    REDONE,
    DisclosedRun,
    DisclosedSeries,
    Disclosure,
)
from studies.sharing.guest_memory import GuestMemory, Subjects, Topic, choices, means_of, viewers_of

_NOT_IN_THE_VALUES = {"measure", "by", "covariates", "single_people", "against"}


@dataclass(frozen=True)
class DisclosedAnalysis:
    """Unless `withheld` is empty, nothing else may be shown, not even the report's words."""

    analysis: Analysis
    disclosure: Disclosure
    withheld: str
    stale: bool  # the reasons name people

    def __str__(self) -> str:
        return str(self.analysis)

    @property
    def sections(self) -> list[Section]:
        return self.disclosure.allowed_sections(self.analysis.report.sections)


def shareable_analyses(study: Study) -> QuerySet[Analysis]:
    return study.analyses.exclude(result=None).exclude(question="table")


def disclosed_analyses(
    study: Study, analyses: Iterable[Analysis], disclosure: Disclosure
) -> list[DisclosedAnalysis]:
    """Of two that give someone away and that nobody has seen, the older goes."""
    newest_first = sorted(analyses, key=lambda each: -each.number)
    if not newest_first:
        return []
    stale, unconsented = stale_reasons(study, newest_first), withheld_analyses(study)
    disclosed = []
    for each in newest_first:
        because = ""
        if each.result_id is None:
            because = (
                "This analysis is withheld, because one of its participants has left the study."
            )
        elif disclosure.may_have_seen_erased(each):
            because = REDONE
        elif each.pk in unconsented:
            because = "This analysis is withheld, because a participant has taken back consent."
        elif not disclosure.allows_group_of(each.report.fewest_people):
            because = "This analysis is withheld, because a part of it has fewer than five people."
        elif not disclosure.admits(("analysis", each.pk, each.result_id), partial(_means, each)):
            because = OVERLAPPING
        disclosed.append(DisclosedAnalysis(each, disclosure, because, each in stale))
    return disclosed


def _means(analysis: Analysis, memory: GuestMemory) -> Subjects:
    how = choices(analysis.parsed_settings, _NOT_IN_THE_VALUES)
    inputs = dict(analysis.inputs.exclude(checksums={}).values_list("participant", "checksums"))
    for key, groups in analysis.report.groups.items():
        parts = ("trials", f"ratings:{key}", f"signal:{re.split('[:. ]', key)[0]}")
        facts = {person: [*map(checksums.get, parts)] for person, checksums in inputs.items()}
        if groups:
            members = [{memory.ids[code] for code in own} for own in groups]
            yield Topic.of(key + how), means_of(members, facts)
    for stimulus_id, people in _viewers(analysis.study, inputs).items():
        yield from viewers_of(stimulus_id, people)


def _viewers(study: Study, read: dict[int, Checksums]) -> dict[int, set[int]]:
    """By stimulus. Where a person's trials have changed since, an excluded one was likely read."""
    today, viewers = signal_checksums(study), defaultdict(set)
    changed = {
        person
        for person in read.keys() & today.keys()
        if read[person].get("trials") != today[person].get("trials")
    }
    trials = Trial.objects.of(study).filter(role=TrialRole.STIMULUS).order_by()
    for stimulus_id, person, excluded in trials.values_list(
        "stimulus", "visit__participant", "excluded_reason"
    ):
        if person in read and (not excluded or person in changed):
            viewers[stimulus_id].add(person)
    return viewers


def reasons_withheld(
    together: Iterable[DisclosedAnalysis | DisclosedRun | DisclosedSeries],
) -> list[str]:
    return [f"{shown}. {shown.withheld}" for shown in together if shown.withheld]
