"""Erasing one person from a study, with everything that was made from their data."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from processing.errors import InputError
from studies.access import audit
from studies.access.models import Study, User
from studies.access.sent_once import forget_answers
from studies.analyses.models import Analysis, AnalysisInput
from studies.archives.models import HeldModel
from studies.catalog.models import Participant, Trial
from studies.catalog.withdrawn_codes import WithdrawnCodes, unmistakable
from studies.exports.prepared import discard_prepared
from studies.files.store import release_unused
from studies.jobs import lifecycle
from studies.jobs.models import ACTIVE, ERASED, Job, LogLine, State
from studies.quality.models import FeatureRows
from studies.recordings.models import Annotation, Channel, Recording
from studies.runs.consent import with_derived
from studies.runs.models import Run, RunInput
from studies.sharing.links import suspend_links
from studies.uploads import transfers
from studies.visits.models import KeptRatings
from studies.visits.trials_from_events import forget_orders
from studies.withdrawal import mentions
from studies.withdrawal.leftovers import erase_leftovers_on_commit


@dataclass(frozen=True)
class Reach:
    """What a person's withdrawal would take."""

    participant: Participant

    @property
    def study(self) -> Study:
        return self.participant.study

    @cached_property
    def codes(self) -> set[str]:
        return mentions.codes_of(self.participant)

    @cached_property
    def rater_names(self) -> set[str]:
        return unmistakable(self.study, self.codes)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Of the kinds of data that they have."""
        person = self.participant
        rows = {
            "Visits": person.visits.all(),
            "Recordings": Recording.objects.filter(visit__participant=person),
            "Trials": Trial.objects.filter(visit__participant=person),
            "Ratings": Annotation.objects.filter(trial__visit__participant=person),
            "Ratings of others": self.ratings_of_others,
            "Consent records": person.rating_links.exclude(consented_at=None),
        }
        return {name: count for name, found in rows.items() if (count := found.count())}

    @property
    def has_data(self) -> bool:
        return bool(self.counts or self.runs or self.analyses)

    @property
    def ratings_of_others(self) -> QuerySet[Annotation]:
        given = Annotation.objects.of(self.study).filter(rater__in=self.rater_names)
        return given.exclude(trial__visit__participant=self.participant)

    @property
    def runs_that_may_name_them(self) -> QuerySet[Run]:
        """Not those from when someone else had their code."""
        others = RunInput.objects.of(self.study).exclude(participant=self.participant)
        return self.study.runs.exclude(inputs__in=others.filter(code__in=self.codes))

    @property
    def filed_under(self) -> list[int]:
        """Those who had one of their recordings for a while."""
        return list(self.participant.misfilings.values_list("under", flat=True))

    @cached_property
    def holders(self) -> set[int]:
        """Everyone under whom a result may have read data of theirs."""
        rated = self.ratings_of_others.values_list("trial__visit__participant", flat=True)
        return {self.participant.pk, *rated, *self.filed_under}

    @cached_property
    def runs(self) -> list[Run]:
        """Those that read them, and all that built on these, in any study."""
        people = self.study.participants.filter(pk__in=self.holders)
        found = set(RunInput.objects.filter(participant__in=people).values_list("run", flat=True))
        readable = self.codes.union(people.values_list("code", flat=True))
        runs = self.runs_that_may_name_them.values_list("pk", "settings", "job__state")
        for pk, settings, state in runs:
            chosen = settings["participants"]
            # A run says what it read only when it ends.
            reading = state == State.RUNNING and self.counts
            if reading and not (chosen and readable.isdisjoint(chosen)):
                found.add(pk)
            if state in (State.RUNNING, State.DONE) and self.codes.intersection(chosen):
                found.add(pk)
        if self.counts:  # with an empty visit they were not read, but may be named as skipped
            unread = self.runs_that_may_name_them.exclude(pk__in=found)
            rest = unread.values_list("pk", "brief", "summary_data")
            texts = {
                pk: json.dumps(brief, ensure_ascii=False) + scores for pk, brief, scores in rest
            }
            found |= mentions.naming(self.study, self.codes, texts)
        reached = Run.objects.filter(pk__in=with_derived(found)).select_related("study", "job")
        return list(reached.defer("summary_data").order_by("pk"))

    @cached_property
    def analyses(self) -> list[Analysis]:
        """Those that read them, their ratings, or an attribute or a reason that names them."""
        everyone = self.study.participants.values_list("pk", "attributes", "excluded_reason")
        texts = {pk: json.dumps(rest, ensure_ascii=False) for pk, *rest in everyone}
        people = self.holders | mentions.naming(self.study, self.codes, texts)
        return list(self.study.analyses.filter(inputs__participant__in=people).distinct())

    @property
    def own_runs(self) -> list[Run]:
        return [run for run in self.runs if run.study_id == self.study.pk]

    @property
    def other_studies(self) -> set[Study]:
        return {run.study for run in self.runs} - {self.study}

    def copies_open_to(self, user: User) -> QuerySet[Participant]:
        """Themselves in other studies, as a restored archive makes. Each is withdrawn apart."""
        signals = Channel.objects.filter(recording__visit__participant=self.participant)
        same = Participant.objects.filter(
            code=self.participant.code,
            study__memberships__user=user,
            visits__recordings__channels__array__sha256__in=signals.values("array__sha256"),
        )
        return same.exclude(study=self.study).select_related("study").distinct()


@transaction.atomic
def withdraw(participant: Participant, user: User | None, as_editor: bool = False) -> None:
    """An editor may only remove someone who has no data, and that leaves uploads alone."""
    study = participant.study
    # With these held, no job can publish and no run can be queued while the reach is worked out.
    # Their keys stay free, or a part that is ending would deadlock on its reference to its whole.
    active = Job.objects.select_for_update(no_key=True).filter(state__in=ACTIVE)
    list(active.order_by("pk").values("pk"))
    Study.objects.select_for_update().get(pk=study.pk)
    reach = Reach(participant)
    if (has_data := reach.has_data) and as_editor:
        raise InputError(f"{participant} has data, so only an owner can withdraw them.")

    for reached in (study, *reach.other_studies):
        suspend_links(reached, participant)
    _erase_results(reach.runs, reach.analyses)
    # Unfinished runs keep answers too. One that is still running does not read this person.
    lifecycle.drop_parts(study.jobs.exclude(state=State.RUNNING))
    _strike_from_settings(reach)
    for batch in () if as_editor else study.batches.all():
        transfers.discard(batch)
    names = _erase_own_rows(reach)
    forget_answers(at_once=True)
    mentions.scrub(study, reach.codes, names)
    WithdrawnCodes(study).add(reach.codes)
    audit.record(study, user, mentions.WITHDRAWAL, participant.code)
    for other in reach.other_studies:
        discard_prepared(other)
        audit.record(other, None, "Erased runs", "Their model came from a person who withdrew.")
        erase_leftovers_on_commit(other)
    # The uploads' own jobs are cancelled by now. These others may hold the person in memory.
    for job in study.jobs.filter(state=State.RUNNING, run=None, whole=None) if has_data else ():
        lifecycle.requeue(job, "A participant withdrew.")
    erase_leftovers_on_commit(study)


def _erase_results(runs: list[Run], analyses: list[Analysis]) -> None:
    """The settings stay, so that each can be run again."""
    for run in runs:  # its inputs, which say whose codes these were, are about to go
        Run.objects.filter(pk=run.pk).update(settings=run.spec_today().settings)
    jobs = [run.job_id for run in runs] + [analysis.job_id for analysis in analyses]
    Job.objects.filter(pk__in=jobs).update(
        state=State.CANCELLED,
        message=f"Its results {ERASED}. Try again to rerun it.",
        progress=0,
        activity="",
        curves={},
        result_url="",
        started_at=None,
    )
    lifecycle.drop_parts(Job.objects.filter(pk__in=jobs))
    LogLine.objects.filter(job__in=jobs).delete()
    RunInput.objects.filter(run__in=runs).delete()
    HeldModel.objects.filter(run__in=runs).delete()
    AnalysisInput.objects.filter(analysis__in=analyses).delete()
    Analysis.objects.filter(job__in=jobs).update(was_erased=True, result=None, trials=None)
    emptied: dict[str, Any] = {"result": None, "model": None, "summary_data": ""}
    Run.objects.filter(job__in=jobs).update(was_erased=True, brief={}, versions={}, **emptied)


def _strike_from_settings(reach: Reach) -> None:
    study, codes = reach.study, reach.codes
    for run in reach.runs_that_may_name_them.defer("summary_data"):
        chosen = run.settings["participants"]
        if codes.isdisjoint(chosen):
            continue
        if left := [code for code in chosen if code not in codes]:
            run.settings["participants"] = left
            if run.series and run.series.varied == "participants":
                run.series_key = ",".join(left)
            run.save(update_fields=["settings", "series_key"])
        else:  # an empty list would mean everyone
            run.job.delete()
    study.series.filter(runs=None).delete()


def _erase_own_rows(reach: Reach) -> set[str]:
    """Returns the names of their files."""
    study, person = reach.study, reach.participant
    discard_prepared(study)
    names = mentions.file_names(study)
    reach.ratings_of_others.delete()
    _erase_kept_traces(study, reach.rater_names)
    forget_orders(study, reach.codes)
    FeatureRows.objects.filter(participant__in=reach.filed_under).delete()
    study.audit_entries.filter(participant_key=person.pk).update(detail="", participant_key=None)
    study.participants.filter(pk=person.pk).delete()
    release_unused(study)
    # A bare word, unlike a file's name, could be anything in someone else's sentence.
    return {name for name in names - mentions.file_names(study) if "." in name}


def _erase_kept_traces(study: Study, raters: set[str]) -> None:
    """A file about someone else may hold them as a rater. Its original cannot stay."""
    for pk, traces in KeptRatings.objects.of(study).values_list("pk", "traces"):
        if raters.isdisjoint(trace["rater"] for trace in traces):
            continue
        kept = KeptRatings.objects.get(pk=pk)
        file = kept.file(offset_s=0)
        others = tuple(trace for trace in file.traces if trace.rater not in raters)
        rest = KeptRatings.from_file(kept.visit, replace(file, traces=others))
        KeptRatings.objects.filter(pk=pk).update(traces=rest.traces, samples=rest.samples)
        if kept.original:
            kept.original.delete()


def erased_runs(study: Study) -> QuerySet[Run]:
    return study.runs.filter(was_erased=True, job__state=State.CANCELLED).order_by("number")


def erased_analyses(study: Study) -> QuerySet[Analysis]:
    return study.analyses.filter(was_erased=True, job__state=State.CANCELLED).order_by("number")


def rerunnable(study: Study) -> QuerySet[Run]:
    """A run that builds on another must wait until that one has results again."""
    return erased_runs(study).filter(Q(source=None) | Q(source__result__isnull=False))


@transaction.atomic
def rerun_erased(study: Study, user: User) -> int:
    erased: list[Analysis | Run] = [*erased_analyses(study), *rerunnable(study)]
    for each in erased:
        Job.objects.filter(pk=each.job_id).update(created_by=user)
        lifecycle.retry(each.job)
        action = "Started a run" if isinstance(each, Run) else "Started an analysis"
        audit.record(study, user, action, str(each))
    return len(erased)
