"""The job that adds a reviewed batch to the study. Each file comes in whole or not at all."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db.models import F
from django.urls import reverse

from processing.errors import InputError
from processing.layouts.plan import PlacedRecording
from processing.layouts.sheets import read_participants, read_stimuli
from processing.layouts.upload import ONLY_VISIT
from processing.readers.ratings_trace import ReadRatings
from studies.access import audit
from studies.catalog.codes import Codes
from studies.catalog.models import Participant, Visit
from studies.catalog.register import Register
from studies.files.store import keep, stage_copy
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Queue
from studies.pages.wording import counted
from studies.recordings.models import RatingFile
from studies.recordings.saving import save_recording, stage_recording
from studies.stimuli.media import set_media
from studies.uploads import batch_files, transfers
from studies.uploads.answers import Answers
from studies.uploads.batch_jobs import batch_of
from studies.uploads.batch_survey import group_of
from studies.uploads.models import Batch, Content, Item
from studies.visits.clocks import doubt_about, place_newcomer, shared_start
from studies.visits.ratings import keep_ratings, record, recutting
from studies.visits.trials import merge_trials

_SAME_SITTING = timedelta(hours=6)


@task(Queue.PREPARE)
def add_batch(attempt: Attempt, batch_id: int) -> None:
    batch = batch_of(attempt, batch_id)
    wanted = Item.objects.filter(file_set__batch=batch, wanted=True)
    wanted = wanted.exclude(file_set__content=Content.NOTHING)
    by_time = wanted.order_by(F("started_at").asc(nulls_last=True), "pk")
    ready = [item for item in by_time.prefetch_related("file_set__batch") if not item.obstacle]
    ready.sort(key=lambda item: Content.values.index(item.file_set.content))
    added, visits = 0, set[Visit]()
    for number, item in enumerate(ready):
        attempt.advance(number / len(ready), f"Adding file {number + 1} of {len(ready)}")
        try:
            with TemporaryDirectory(dir=attempt.scratch) as scratch:
                visits |= _Addition(attempt, item, Path(scratch)).run()
            added += 1
        except InputError as error:
            with attempt.writing():
                wanted.filter(pk=item.pk).update(problem=str(error))
    _log_doubts(attempt, visits)

    left = wanted.count()
    message = f"Added {counted(added, 'file')}."
    if left:
        message += f" {counted(left, 'file')} could not be added yet."
    coverage = reverse("visits:coverage", args=[attempt.study.slug])
    with attempt.publishing(message, batch.get_absolute_url() if left else coverage):
        audit.record(attempt.study, attempt.job.created_by, "Added files", message)
        if left:
            _erase_added(batch)
        else:
            transfers.erase(batch)


def _erase_added(batch: Batch) -> None:
    batch.file_sets.filter(items=None).delete()
    remaining = Item.objects.filter(file_set__batch=batch).values_list("files", flat=True)
    needed = {batch.folder / name for files in remaining for name in files}
    for path in list(batch.folder.rglob("*")):
        if path.is_file() and path not in needed:
            path.unlink()


def _log_doubts(attempt: Attempt, visits: set[Visit]) -> None:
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


class _Addition:
    def __init__(self, attempt: Attempt, item: Item, scratch: Path) -> None:
        self.attempt, self.item, self.scratch = attempt, item, scratch
        self.study, self.user = attempt.study, attempt.job.created_by
        self.path, self.answers = item.paths[0], Answers.parse(item.file_set.answers)
        self.register = Register(self.study)
        self.visits: set[Visit] = set()

    def run(self) -> set[Visit]:
        """Returns the visits that it changed."""
        {
            Content.PARTICIPANTS: self._participants,
            Content.STIMULI: self._stimuli,
            Content.MEDIA: self._media,
            Content.TRIALS: self._trials,
            Content.RECORDING: self._recording,
            Content.EVENTS: self._recording,
            Content.RATINGS: self._ratings,
        }[Content(self.item.file_set.content)]()
        return self.visits

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """The item goes in the same transaction, so a second attempt cannot add it again."""
        with self.attempt.writing():
            yield
            self.item.delete()

    def _has_withdrawn(self, code: str) -> bool:
        if withdrawn := self.register.has_withdrawn(code):
            self.attempt.log("The rows of a participant who withdrew were left out.")
        return withdrawn

    def _visit(self, code: str, name: str) -> Visit:
        person = self.register.participant(code)
        names = list(person.visits.values_list("name", flat=True))
        name = name or self._visit_that_day(person)
        if not name and len(names) > 1:
            raise InputError(f"{person} has visits {', '.join(names)}. Say which this belongs to.")
        name = Codes(names).learn(name or next(iter(names), ONLY_VISIT))
        self.visits.add(visit := person.visits.get_or_create(name=name)[0])
        return visit

    def _visit_that_day(self, person: Participant) -> str:
        """The one visit that began within hours of a dated file."""
        if (start := self.item.started_at) is None:
            return ""
        near = person.visits.filter(
            started_at__range=(start - _SAME_SITTING, start + _SAME_SITTING)
        )
        return near[0].name if len(near) == 1 else ""

    def _participants(self) -> None:
        people = read_participants(self.path)
        with self._saving():
            for planned in people:
                if not self._has_withdrawn(planned.code):
                    self.register.enter_participant(planned)

    def _stimuli(self) -> None:
        stimuli = read_stimuli(self.path)
        with self._saving():
            for planned in stimuli:
                self.register.enter_stimulus(planned, correcting=True)

    def _media(self) -> None:
        staged = stage_copy(self.path, self.scratch)
        with self._saving():
            stimulus = self.register.stimulus(self.item.stimulus)
            if stimulus.original:
                raise InputError(
                    f"{stimulus} already has {stimulus.original}. Name another stimulus, or "
                    "replace the file under “Stimuli”."
                )
            set_media(self.study, {stimulus: keep(self.study, staged)}, self.user)

    def _trials(self) -> None:
        sheet = batch_files.trials_in(self.path, self.answers, self.study.time_zone)
        with self._saving():
            for part in (batch_files.restated_trials(part, self.answers) for part in sheet):
                if not self._has_withdrawn(part.participant):
                    visit = self._visit(part.participant, part.name)
                    merge_trials(visit, part.trials, part.started_at)

    def _recording(self) -> None:
        item, group = self.item, group_of(self.item)
        source = batch_files.recording_in(group, item.file_set.content, self.answers, self.scratch)
        offset_s = source.first_time_s if self.answers.zero == "time column" else 0.0
        placed = PlacedRecording(item.name, source, group.files, offset_s)
        staged = stage_recording(placed, self.scratch)
        with self._saving():
            visit = self._visit(item.participant, item.visit)
            with recutting(visit):
                place_newcomer(visit, staged.row)
            save_recording(visit, staged)
            record(visit, self.user, "Added a recording", item.name)

    def _ratings(self) -> None:
        item, file = self.item, batch_files.ratings_in(self.path, self.answers)
        file = replace(file, traces=self.answers.restated(file.traces))
        staged = None if file.holds_several_people else stage_copy(self.path, self.scratch)
        with self._saving():
            for code, theirs in self._shares(file).items():
                visit = self._visit(code, item.visit)
                # A shared file's name and folders say nothing about any one person's part.
                name = file.name if item.people else item.files[0]
                with recutting(visit):
                    kept = keep_ratings(visit, theirs, name, item.stimulus)
                    if kept and staged:
                        stored = keep(self.study, staged)
                        kept.original = RatingFile.objects.create(visit=visit, file=stored)
                        kept.save()
                record(visit, self.user, "Added ratings", item.name)

    def _shares(self, file: ReadRatings) -> dict[str, ReadRatings]:
        """Each participant's part."""
        if owner := self.item.participant:
            return {owner: file.about(owner)}
        if not all(entry.participant for entry in file.entries):
            raise InputError(f"{file.name}: some rows name no participant. Fill in every row.")
        return {
            code: file.part_of(code) for code in self.item.people if not self._has_withdrawn(code)
        }
