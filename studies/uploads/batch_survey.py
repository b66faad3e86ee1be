"""The jobs that work out what a batch holds. They change nothing in the study."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from processing.errors import InputError
from processing.layouts.sheets import read_stimuli
from processing.names import code_key
from processing.readers import FileGroup
from studies.access.models import Study
from studies.catalog.codes import Codes
from studies.catalog.codes_in_names import as_code, participant_in, places, stimulus_in, visit_in
from studies.files.disk import checksum
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Queue
from studies.recordings.models import RatingFile, Recording
from studies.uploads.answers import Answers, Preview
from studies.uploads.batch_jobs import batch_of
from studies.uploads.file_kinds import sort_files, unpack_archives
from studies.uploads.file_preview import Examination, widen
from studies.uploads.models import PERSONAL, Batch, Content, FileSet, Item


@task(Queue.PREPARE)
def survey(attempt: Attempt, batch_id: int) -> None:
    batch = batch_of(attempt, batch_id)
    attempt.advance(0, "Sorting the files")
    found = list(sort_files(batch.folder, unpack_archives(batch.folder, attempt.scratch)))
    if not found:
        raise InputError("The upload holds no files. Discard it, and check what was zipped.")
    sets: dict[object, tuple[FileSet, list[Preview]]] = {}
    items = []
    for number, one in enumerate(found):
        attempt.advance(0.9 * number / len(found), f"Reading file {number + 1} of {len(found)}")
        files = [path.relative_to(batch.folder).as_posix() for path in one.group.files]
        item = Item(name=one.group.name, files=files)
        examination = Examination(item, one.group, Answers.parse({}), attempt.study.time_zone)
        preview = examination.run(one.content, attempt.scratch)
        item.problem = one.problem or item.problem
        names = [channel.name for channel in preview.channels]
        likeness = (one.content, one.columns or (preview.format, *names))
        new = FileSet(batch=batch, content=one.content, columns=one.columns)
        item.file_set, previews = sets.setdefault(likeness, (new, []))
        _collect(previews, preview)
        items.append(item)
    _match(batch, items)
    _mark_repeats(attempt, items)
    with attempt.publishing(result_url=batch.get_absolute_url()):
        batch.file_sets.all().delete()
        for file_set, previews in sets.values():
            file_set.preview = previews[0].model_dump()
            file_set.save()
        Item.objects.bulk_create(items)


@task(Queue.PREPARE)
def examine_again(attempt: Attempt, batch_id: int, file_set_id: int) -> None:
    batch = batch_of(attempt, batch_id)
    file_set = batch.file_sets.get(pk=file_set_id)
    items, answers = list(file_set.items.all()), Answers.parse(file_set.answers)
    previews: list[Preview] = []
    for number, item in enumerate(items):
        attempt.advance(number / len(items), f"Reading file {number + 1} of {len(items)}")
        examination = Examination(item, group_of(item), answers, attempt.study.time_zone)
        _collect(previews, examination.run(file_set.content, attempt.scratch))
    _match(batch, items)
    with attempt.publishing(result_url=batch.get_absolute_url()):
        # If a correction makes every file unreadable, the form that can undo it must stay.
        if previews and (_shows_something(previews[0]) or not file_set.preview):
            file_set.preview = previews[0].model_dump()
            file_set.save()
        found = ["summary", "problem", "started_at", "people", "stimuli"]
        Item.objects.bulk_update(items, [*found, "participant", "visit", "stimulus"], 500)


def group_of(item: Item) -> FileGroup:
    entry, *companions = item.paths
    return FileGroup(entry, tuple(companions), item.name)


def _shows_something(preview: Preview) -> bool:
    return bool(preview.figure or preview.rows)


def _collect(previews: list[Preview], new: Preview) -> None:
    """Keeps one preview in the list: the first that shows something."""
    if previews and _shows_something(previews[0]):
        widen(previews[0].dimensions, new.dimensions)
    else:
        previews[:] = [new]


def _match(batch: Batch, items: Sequence[Item]) -> None:
    """Fills in what is still empty, from the codes in the study and in the batch's own sheets."""
    everything = [*items, *Item.objects.filter(file_set__batch=batch)]
    people = Codes.of(batch.study.participants)
    stimuli = Codes.of(batch.study.stimuli)
    for item in everything:
        for code in item.people:
            people.learn(code)
        for code in item.stimuli:
            stimuli.learn(code)
    listed = _listed_media(items)
    for item in sorted(items, key=lambda item: item.file_set.content != Content.MEDIA):
        name, content = item.files[0], item.file_set.content
        if content == Content.MEDIA:
            # Only a whole name counts: storm_2.mp4 is hardly the video of “storm”.
            code = item.stimulus or listed.get(item.paths[0]) or as_code(places(name)[0])
            item.stimulus = stimuli.learn(code)
        elif content in PERSONAL:
            if not item.people:
                item.participant = item.participant or participant_in(name, people)
            item.visit = item.visit or visit_in(name)
            if content == Content.RATINGS and not item.people:
                item.stimulus = item.stimulus or stimulus_in(name, stimuli, item.participant)


def _listed_media(items: Sequence[Item]) -> dict[Path | None, str]:
    """The files that a list of stimuli names."""
    media = [item.paths[0] for item in items if item.file_set.content == Content.MEDIA]
    return {
        stimulus.media: stimulus.code
        for item in items
        if item.file_set.content == Content.STIMULI and not item.problem
        for stimulus in read_stimuli(item.paths[0], media)
    }


def _mark_repeats(attempt: Attempt, items: Sequence[Item]) -> None:
    known = _known_files(attempt.study)
    for number, item in enumerate(items):
        if item.file_set.content == Content.NOTHING:
            continue
        attempt.advance(0.9 + 0.1 * number / len(items), "Looking for repeated files")
        twins = known[frozenset(map(checksum, item.paths))]
        owner = code_key(item.participant)
        # Two people can share a schedule or give the same answers, but never a recording.
        may_agree = item.file_set.content in (Content.EVENTS, Content.RATINGS) and owner
        if twin := twins.get(owner) or (not may_agree and next(iter(twins.values()), "")):
            item.repeats, item.wanted = twin, False
        twins.setdefault(owner, f"{item.files[0]} in this upload")


def _known_files(study: Study) -> dict[frozenset[str], dict[str, str]]:
    """By their checksums, then by the key of their participant's code: what they are called."""
    known: dict[frozenset[str], dict[str, str]] = defaultdict(dict)
    recordings = Recording.objects.of(study).select_related("visit__participant").defer("events")
    ratings = RatingFile.objects.of(study).select_related("visit__participant", "file")
    for row, files in [
        *((row, row.originals.all()) for row in recordings.prefetch_related("originals")),
        *((row, [row.file]) for row in ratings),
    ]:
        code = row.visit.participant.code
        known[frozenset(file.sha256 for file in files)][code_key(code)] = f"{row} of {code}"
    for code, sha256 in study.stimuli.values_list("code", "original__sha256"):
        known[frozenset([sha256])][""] = f"the media of {code}"
    return known
