"""The one writer: a plan is read and staged in scratch space, then saved in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from django.db import transaction

from processing.codes import check_codes
from processing.errors import InputError
from processing.layouts.answers import Content
from processing.layouts.plan import (
    PlannedStimulus,
    PlannedTrials,
    PlannedVisit,
    Question,
    StudyPlan,
)
from processing.readers.clocks import Clock
from studies.catalog.codes import Codes
from studies.catalog.models import Visit
from studies.catalog.register import Register
from studies.files.store import StagedFile, keep, stage_copy
from studies.jobs.attempt import Attempt
from studies.recordings.models import RatingFile, Recording
from studies.recordings.saving import StagedRecording, save_recording, stage_recording
from studies.stimuli.contents import set_subtitles
from studies.stimuli.media import set_media
from studies.uploads.withdrawn import Withdrawn
from studies.visits.clocks import (
    doubt_about,
    move_zero,
    place_newcomer,
    set_time_zone,
    shared_start,
)
from studies.visits.models import Timebase
from studies.visits.ratings import keep_ratings, record, recutting
from studies.visits.trials import merge_trials

_TIMEBASES = {Clock.UTC: Timebase.DATES, Clock.WALL: Timebase.WALL}


@dataclass(eq=False)
class StagedVisit:
    planned: PlannedVisit  # without its recordings, whose samples are on disk by now
    schedules: list[PlannedTrials]
    recordings: list[tuple[StagedRecording, str, bool]]  # each with its source and `by_date`
    rating_files: dict[Path | None, StagedFile]

    @property
    def is_empty(self) -> bool:
        return not (self.schedules or self.recordings or self.planned.ratings)


class PlanWriter:
    """`questions` holds, by their places, the files that did not come in or not for certain.

    With `reviewed`, someone is there to answer. So such a file waits whole, and a list of stimuli
    corrects the study's. Otherwise what can be used comes in, unless a question stops it all.
    """

    def __init__(self, attempt: Attempt, plan: StudyPlan, reviewed: bool) -> None:
        self.withdrawn = Withdrawn(attempt.study, plan)
        self.attempt, self.plan, self.reviewed = attempt, self.withdrawn.left_out(), reviewed
        plan = self.plan
        self.study, self.user = attempt.study, attempt.job.created_by
        self.questions: dict[str, str] = {}
        self.visits: list[StagedVisit] = []
        self.rows: dict[StagedVisit, Visit] = {}
        self._ask(plan.questions)
        for note in plan.notes:
            attempt.log(note)
        with ThreadPoolExecutor(2) as pool:  # one visit is stored while polars parses the next
            for visit in pool.map(self._stage, range(len(plan.visits))):
                if (who := visit.planned.participant) in self.withdrawn.codes:
                    continue
                self.visits.append(visit)
                attempt.advance(
                    0.95 * len(self.visits) / len(plan.visits), f"Read participant {who}"
                )
                self._ask(visit.planned.questions)
                for note in visit.planned.notes:
                    attempt.log(f"Participant {who}: {note}")
        self._media = {
            s.code: stage_copy(s.media, attempt.scratch) for s in plan.stimuli if s.media
        }
        check_codes(plan.name or "The study", *self._codes())

    def _ask(self, questions: Iterable[Question]) -> None:
        for question in questions:
            if question.stops and not self.reviewed:
                raise question.error()
            self.questions.setdefault(question.file, question.text)

    def _stage(self, number: int) -> StagedVisit:
        scratch = self.attempt.scratch
        (folder := scratch / f"visit-{number}").mkdir()
        planned = self.plan.visits[number](folder)
        recordings, questions = [], list(planned.questions)
        for placed in planned.recordings:
            try:
                recordings.append((stage_recording(placed, scratch), placed.source, placed.by_date))
            except InputError as error:
                questions.append(Question(placed.source or placed.name, str(error)))
        return StagedVisit(
            replace(planned, recordings=(), questions=tuple(questions)),
            list(planned.schedules or [PlannedTrials(planned.trials)] * bool(planned.trials)),
            recordings,
            {path: stage_copy(path, scratch) for path in planned.rating_files},
        )

    def _codes(self) -> Iterator[str]:
        yield from (person.code for person in self.plan.participants)
        for stimulus in self.plan.stimuli:
            yield from (stimulus.code, stimulus.intended_emotion)
        for visit in self.visits:
            yield visit.planned.name
            for trial in visit.planned.trials:
                yield from (trial.stimulus, trial.condition, trial.emotion)
                yield from (code for one in trial.ratings for code in (one.dimension, one.rater))

    def save(self) -> None:
        """Within the job's last transaction."""
        self._register, zone_at_start = Register(self.study), self.study.time_zone
        self.study.refresh_from_db()
        self.study.simulated |= self.plan.simulated
        self.study.save(update_fields=["simulated"])
        if self.plan.time_zone not in (None, zone_at_start):
            set_time_zone(self.study, self.plan.time_zone)
        self._hold_back()
        self._save_people()
        self._save_stimuli()
        # A sheet that is refused for one visit is refused for all, so sheets go first.
        self._save_trials(lambda schedule: schedule.clock is not Clock.ELAPSED)
        for visit in self.visits:
            for recording in sorted(visit.recordings, key=lambda one: one[0].row.offset_s):
                self._save_recording(visit, *recording)
        self._save_trials(lambda schedule: schedule.clock is Clock.ELAPSED)
        for visit in self.visits:
            if visit.planned.ratings or visit.rating_files:
                self._save_ratings(visit)
        self._keep_answers()
        _log_doubts(self.attempt, self.rows.values())

    def _hold_back(self) -> None:
        held = self.questions.keys() if self.reviewed else ()
        for visit in self.visits:
            visit.schedules = [one for one in visit.schedules if one.source not in held]
            visit.recordings = [one for one in visit.recordings if one[1] not in held]
            ratings = tuple(one for one in visit.planned.ratings if one.source not in held)
            visit.planned = replace(visit.planned, ratings=ratings)

    def _save_people(self) -> None:
        waiting = {visit.planned.participant for visit in self.visits}
        waiting -= {visit.planned.participant for visit in self.visits if not visit.is_empty}
        for person in self.plan.participants:
            listed = person.attributes or person.consented is not None
            if listed or person.code not in waiting:
                self._register.enter_participant(person)

    def _save_stimuli(self) -> None:
        """Earlier participants saw what a stimulus already has, so that is never replaced."""
        places = {file.path: file.place for file in self.plan.files}
        listed = not places or any(file.content is Content.STIMULI for file in self.plan.files)
        media = {}
        for planned in self.plan.stimuli:
            if listed or planned != PlannedStimulus(planned.code):  # others come with their trials
                row = self._register.enter_stimulus(planned, correcting=self.reviewed)
                if planned.lines and (self.reviewed or not hasattr(row, "subtitles")):
                    set_subtitles(row, planned.subtitles_name, planned.lines)
                file = self._media.get(planned.code)
                if file and row.original is None:
                    media[row] = keep(self.study, file)
                elif file and planned.media and row.original and row.original.sha256 != file.sha256:
                    self.questions[places.get(planned.media, file.name)] = (
                        f"{row} keeps its own media, {row.original}. Name another stimulus, or "
                        "replace the file under “Stimuli”."
                    )
        set_media(self.study, dict(media), self.user)

    def _row(self, visit: StagedVisit) -> Visit:
        if visit not in self.rows:
            person = self._register.participant(visit.planned.participant)
            name = Codes.of(person.visits, "name").learn(visit.planned.name)
            self.rows[visit] = row = person.visits.get_or_create(name=name)[0]
            if visit.planned.started_at and not row.started_at:
                move_zero(row, visit.planned.started_at)
        return self.rows[visit]

    @contextmanager
    def _whole(self, source: str) -> Iterator[None]:
        """All of a file's trials or none."""
        rows = dict(self.rows)
        try:
            with transaction.atomic():
                yield
        except InputError as error:
            self.rows, self._register = rows, Register(self.study)
            self._ask([Question(source, str(error), stops=True)])

    def _save_trials(self, now: Callable[[PlannedTrials], bool]) -> None:
        by_source = defaultdict(list)
        for visit in self.visits:
            for schedule in filter(now, visit.schedules):
                by_source[schedule.source].append((visit, schedule))
        for source, parts in by_source.items():
            with self._whole(source):
                for visit, schedule in parts:
                    self._merge(visit, schedule)

    def _merge(self, visit: StagedVisit, schedule: PlannedTrials) -> None:
        row, trials = self._row(visit), schedule.trials
        on: Recording | Timebase | None = _TIMEBASES.get(schedule.clock)
        started_at = visit.planned.started_at if on else None
        if schedule.follows:
            name, offset_s = schedule.follows
            if (on := row.recordings.filter(name=name).order_by("pk").last()) is None:
                raise InputError(f"Its trials are timed by {name}, which could not be added.")
            trials = tuple(replace(t, onset_s=t.onset_s + on.offset_s - offset_s) for t in trials)
        merge_trials(row, trials, started_at, schedule.replacing, on)

    def _save_recording(
        self, visit: StagedVisit, staged: StagedRecording, source: str, by_date: bool
    ) -> None:
        with recutting(row := self._row(visit)):
            if by_date:
                place_newcomer(row, staged.row)
            save_recording(row, staged)
        if self.reviewed:
            record(row, self.user, "Added a recording", staged.row.name)

    def _save_ratings(self, visit: StagedVisit) -> None:
        originals = dict(visit.rating_files)
        with recutting(row := self._row(visit)):
            for file, path, source, stimulus, replaces in visit.planned.ratings:
                staged = originals.pop(path, None)
                old = row.kept_ratings.filter(name=replaces).first() if replaces else None
                try:
                    kept = keep_ratings(row, file, file.name, stimulus, old)
                except InputError as error:
                    self.questions[source or file.name] = str(error)
                    continue
                if kept and staged:
                    kept.original = RatingFile.objects.create(
                        visit=row, file=keep(self.study, staged)
                    )
                    kept.save()
                if kept and self.reviewed:
                    record(row, self.user, "Added ratings", Path(file.name).name)
        for staged in () if self.plan.files else originals.values():  # such as a questionnaire
            RatingFile.objects.create(visit=row, file=keep(self.study, staged))

    def _keep_answers(self) -> None:
        """Like files that a study.json answers differently leave nothing to go by."""
        said: dict[str, dict[str, object]] = defaultdict(dict)
        for file in self.plan.files:
            if file.place not in self.questions:
                said[file.likeness][repr(file.answers.lasting)] = file.answers.lasting
        self.study.kept_answers.filter(likeness__in=said).delete()
        for likeness, (answers, *others) in ((k, v.values()) for k, v in said.items()):
            if answers and not others:
                self.study.kept_answers.create(likeness=likeness, answers=answers)


def _log_doubts(attempt: Attempt, visits: Iterable[Visit]) -> None:
    """Of the visits as they now stand."""
    rows = Visit.objects.filter(pk__in=[visit.pk for visit in visits])
    rows = rows.select_related("participant__study").order_by("participant__sort_key", "name")
    doubted = defaultdict(list)
    for visit in rows.prefetch_related("trials", "recordings__channels"):
        doubted[shared_start(visit)].append(str(visit))
        for recording in visit.recordings.all():
            doubted[doubt_about(recording, visit)].append(f"{visit}, {recording}")
        for name, notes in visit.kept_ratings.values_list("name", "notes"):
            for note in notes:
                doubted[note].append(f"{visit}, {name}")
    for doubt, (first, *others) in doubted.items():
        if doubt:
            attempt.log(f"{first}{f' and {len(others):,} more' if others else ''}: {doubt}")
