"""The jobs that work out what a batch holds, and rehearse adding it. They change no study."""

from collections.abc import Sequence
from dataclasses import replace

from processing.errors import InputError
from processing.layouts.answers import Content
from processing.layouts.description import read_description
from processing.layouts.file_kinds import sort_files
from processing.layouts.plan import StudyPlan
from processing.layouts.planner import plan_files
from processing.layouts.upload import open_upload
from processing.names import code_key
from studies.files.disk import checksum
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Queue
from studies.pages.wording import counted
from studies.uploads.batch_jobs import batch_of
from studies.uploads.file_preview import Examination
from studies.uploads.known_study import known_files, known_study
from studies.uploads.models import Batch, FileSet, Item
from studies.uploads.preview import Preview
from studies.uploads.withdrawn import Withdrawn
from studies.uploads.zips import unpack_archives

_FOUND = ["summary", "problem", "question", "extents", "people", "stimuli"]


@task(Queue.PREPARE)
def survey(attempt: Attempt, batch_id: int) -> None:
    batch = batch_of(attempt, batch_id)
    attempt.advance(0, "Sorting the files")
    refused = unpack_archives(batch.folder, attempt.scratch)
    upload = replace(open_upload(batch.folder, attempt.scratch, None), name="")
    kept = known_study(attempt.study).answers
    files = sort_files(upload, read_description(upload.files), kept, reviewed=True)
    if not files:
        raise InputError("The upload holds no files. Discard it, and check what was zipped.")
    sets: dict[object, tuple[FileSet, list[Item]]] = {}
    for file in files:
        new = FileSet(batch=batch, content=file.content, likeness=file.likeness)
        new.columns, new.answers = list(file.columns), file.answers.given
        file_set, items = sets.setdefault((file.likeness, repr(new.answers)), (new, []))
        places = list(map(upload.place_of, file.group.files))
        item = Item(file_set=file_set, name=file.group.name, files=places)
        item.participant, item.problem = file.participant, refused.get(file.path, file.problem)
        items.append(item)
    everything = [item for _, items in sets.values() for item in items]
    _examine(attempt, everything)
    _rehearse(attempt, batch, everything)
    if _mark_repeats(attempt, everything):
        _rehearse(attempt, batch, everything)
    with attempt.publishing(result_url=batch.get_absolute_url()):
        batch.file_sets.all().delete()
        FileSet.objects.bulk_create(file_set for file_set, _ in sets.values())
        Item.objects.bulk_create(everything)
        batch.save(update_fields=["notes"])


@task(Queue.PREPARE)
def examine_again(attempt: Attempt, batch_id: int, file_set_id: int) -> None:
    batch = batch_of(attempt, batch_id)
    items = list(Item.objects.filter(file_set__batch=batch).prefetch_related("file_set__batch"))
    own = [item for item in items if item.file_set_id == file_set_id]
    _examine(attempt, own)
    _rehearse(attempt, batch, items)
    with attempt.publishing(result_url=batch.get_absolute_url()):
        FileSet.objects.bulk_update({item.file_set for item in items}, ["preview"])
        Item.objects.bulk_update(items, [*_FOUND, "participant", "visit", "stimulus"], 500)
        batch.save(update_fields=["notes"])


def plan_items(attempt: Attempt, batch: Batch, items: Sequence[Item]) -> StudyPlan:
    # The page says in which zone times are read, so going on from it confirms that.
    description = read_description(batch.folder.rglob("*"))
    zone = description.time_zone or attempt.study.time_zone
    description = description.model_copy(update={"time_zone": zone})
    files = [item.lab_file() for item in items]
    return plan_files(files, known_study(attempt.study), description, zone, attempt.scratch)


def _examine(attempt: Attempt, items: Sequence[Item]) -> None:
    """Each set's preview is of its first file that shows something."""
    previews: dict[int, Preview] = {}
    for number, item in enumerate(items):
        attempt.advance(0.9 * number / len(items), f"Reading file {number + 1} of {len(items)}")
        if item.file_set.content != Content.NOTHING:
            seen = Examination(item, attempt.study.time_zone).run(attempt.scratch)
            first = previews.setdefault(id(item.file_set), seen)
            if not first.shows_something:
                previews[id(item.file_set)] = seen
            elif first is not seen:
                first.widen(seen)
    for file_set in {id(item.file_set): item.file_set for item in items}.values():
        preview = previews.get(id(file_set), Preview())
        # If a correction makes every file unreadable, the form that can undo it must stay.
        if preview.figure or preview.rows or not file_set.preview.get("name"):
            file_set.preview = preview.model_dump()
        elif preview.columns:
            file_set.preview |= preview.model_dump(include={"columns", "lists", "row_kinds"})


def _rehearse(attempt: Attempt, batch: Batch, items: Sequence[Item]) -> None:
    """Leaves on the items where they would go and what is still asked, and on the batch why."""
    wanted = [item for item in items if item.wanted and item.file_set.content != Content.NOTHING]
    plan = plan_items(attempt, batch, wanted)
    visits = [rehearse() for rehearse in plan.rehearsals]
    questions = [*plan.questions, *(question for visit in visits for question in visit.questions)]
    asked = {question.file: question.text for question in reversed(questions)}
    asked |= Withdrawn(attempt.study, plan).questions
    for item, file in zip(wanted, plan.files, strict=True):
        item.participant, item.visit, item.stimulus = file.participant, file.visit, file.stimulus
        item.question = asked.get(file.place, "")
        for name, seen in item.file_set.preview.get("dimensions", {}).items():
            scale = file.assumed_scales.get(file.answers.dimensions.get(name, name))
            seen["assumed"] = scale and (scale.low, scale.high)
    notes = (f"{visit.participant}: {note}" for visit in visits for note in visit.notes)
    trials = [trial for visit in visits for trial in visit.trials]
    count = f"{counted(len(trials), 'trial')} in "
    count += f"{counted(sum(bool(visit.trials) for visit in visits), 'visit')}."
    batch.notes = [*[count] * bool(trials), *plan.notes, *notes]


def _mark_repeats(attempt: Attempt, items: Sequence[Item]) -> bool:
    known = known_files(attempt.study)
    for number, item in enumerate(items):
        if item.file_set.content == Content.NOTHING:
            continue
        attempt.advance(0.9 + 0.1 * number / len(items), "Looking for repeated files")
        twins = known[frozenset(map(checksum, item.lab_file().group.files))]
        owner = code_key(item.participant)
        # Two people can share a schedule or give the same answers, but never a recording.
        may_agree = (
            item.file_set.content in (Content.EVENTS, Content.RATINGS, Content.TRIALS) and owner
        )
        if twin := twins.get(owner) or (not may_agree and next(iter(twins.values()), "")):
            item.repeats, item.wanted, item.question = twin, False, ""
        twins.setdefault(owner, f"{item.files[0]} in this upload")
    return any(item.repeats for item in items)
