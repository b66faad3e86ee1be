"""What someone outside the study is given of analyses. They never get a trial table."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from processing.findings import Section
from studies.access.models import Study
from studies.analyses.inputs import stale_reasons, withheld_analyses
from studies.analyses.models import Analysis
from studies.sharing.disclosure import (
    OVERLAPPING,
    REDONE,
    DisclosedRun,
    DisclosedSeries,
    Disclosure,
)

_NOT_IN_THE_VALUES = ("measure", "by", "covariates", "single_people", "against")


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
    """For analyses that one reader gets together. Of two that give someone away, the older goes."""
    newest_first = sorted(analyses, key=lambda each: -each.number)
    if not newest_first:
        return []
    stale, unconsented = stale_reasons(study, newest_first), withheld_analyses(study)
    given: dict[str, list[set[str]]] = {}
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
        else:
            how = json.dumps(each.settings | dict.fromkeys(_NOT_IN_THE_VALUES), sort_keys=True)
            alike = {
                key + how: [*given.get(key + how, ()), *map(set, groups)]
                for key, groups in each.report.groups.items()
            }
            if all(map(disclosure.allows_together, alike.values())):
                given |= alike
            else:
                because = OVERLAPPING
        disclosed.append(DisclosedAnalysis(each, disclosure, because, each in stale))
    return disclosed


def reasons_withheld(
    together: Iterable[DisclosedAnalysis | DisclosedRun | DisclosedSeries],
) -> list[str]:
    return [f"{shown}. {shown.withheld}" for shown in together if shown.withheld]
