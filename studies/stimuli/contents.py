"""Reading what is in each stimulus's file, once, and giving it to pages and analyses."""

import io
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
from django.db.models import QuerySet
from django.urls import reverse
from pydantic import TypeAdapter

from processing.errors import InputError
from processing.stimulus_content import SpokenLine, StimulusContent
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Stimulus
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import ACTIVE, Job, Queue
from studies.stimuli.models import MediaContent, Subtitles

_LINES = TypeAdapter(list[SpokenLine])


@until_changed
def content_of(study: Study, stimulus_id: int) -> StimulusContent:
    """Empty until its job has run."""
    rows = study.stimuli.filter(pk=stimulus_id).select_related("media_content", "subtitles")
    return next(map(stored_content, rows), StimulusContent(0))


def contents_by_code(study: Study) -> dict[str, StimulusContent]:
    return {
        row.code: stored_content(row)
        for row in study.stimuli.select_related("media_content", "subtitles")
    }


def stored_content(stimulus: Stimulus) -> StimulusContent:
    found, given = (getattr(stimulus, name, None) for name in ("media_content", "subtitles"))
    lines = _LINES.validate_python(getattr(given or found, "lines", []))
    if found is None:
        return StimulusContent(stimulus.duration_s or 0, lines=lines)
    with np.load(io.BytesIO(found.packed_curves)) as packed:
        curves = {name: values.astype(float) for name, values in packed.items()}
    cuts_s, brightest = [*map(float, found.cuts_s)], curves.pop("brightest", None)
    return StimulusContent(stimulus.duration_s or 0, cuts_s, curves, lines, brightest)


def unread(stimuli: QuerySet[Stimulus]) -> QuerySet[Stimulus]:
    return stimuli.filter(media_content=None).exclude(original=None)


def read_unread(attempt: Attempt, stimuli: QuerySet[Stimulus], done: float = 0) -> list[str]:
    """Returns why any could not be read. `done` is the share of the job that came before."""
    from processing import video

    waiting, refusals = list(unread(stimuli).select_related("original")), []

    def report(number: int, fraction: float) -> None:
        share = done + (1 - done) * (number + fraction) / len(waiting)
        attempt.advance(share, f"Reading what is in {waiting[number]}")

    for number, stimulus in enumerate(waiting):
        assert stimulus.original is not None
        unchanged = unread(stimuli).filter(pk=stimulus.pk, original=stimulus.original)
        try:
            path, threads = stimulus.original.path, attempt.workspace.threads
            content = video.read_content(path, partial(report, number), threads)
        except (InputError, FileNotFoundError) as error:
            # A file that was replaced or removed meanwhile is erased, and that is no fault.
            refusals += [f"{stimulus}: {error}"] * unchanged.exists()
            continue
        with attempt.writing():
            # The lock keeps its file from being replaced, or read by another job, until this ends.
            list(Stimulus.objects.select_for_update().filter(pk=stimulus.pk))
            # A job that needs the content may come before the one that makes the file playable.
            if unchanged.update(duration_s=stimulus.duration_s or content.duration_s or None):
                _row(stimulus, content).save()
    return refusals


def _row(stimulus: Stimulus, content: StimulusContent) -> MediaContent:
    kept = {**content.curves, "brightest": content.brightest}
    curves = {name: one.astype(np.float32) for name, one in kept.items() if one is not None}
    np.savez(packed := io.BytesIO(), allow_pickle=False, **curves)
    return MediaContent(
        stimulus=stimulus,
        cuts_s=content.cuts_s,
        packed_curves=packed.getvalue(),
        lines=content.lines,
    )


@task(Queue.PREPARE)
def read_contents(attempt: Attempt, file_ids: list[int]) -> None:
    if refusals := read_unread(attempt, attempt.study.stimuli.filter(original__in=file_ids)):
        raise InputError("\n".join(refusals))
    with attempt.publishing(result_url=reverse("stimuli:list", args=[attempt.study.slug])):
        pass


def queue_unread() -> None:
    """For media from an earlier version, an archive or a cancelled job. Each gets one try."""
    file_ids = defaultdict(set)
    playable = Stimulus.objects.exclude(playable=None)
    for study_id, file_id in unread(playable).values_list("study", "original"):
        file_ids[study_id].add(file_id)
    busy = Job.objects.filter(state__in=ACTIVE, queue=Queue.PREPARE).values("study")
    for study in Study.objects.filter(pk__in=file_ids).exclude(pk__in=busy):
        tried = read_contents.jobs(study).values_list("arguments", flat=True)
        if new := file_ids[study.pk].difference(*(one["file_ids"] for one in tried)):
            read_contents.enqueue(study, None, "Read what is in the stimuli", file_ids=sorted(new))


def set_subtitles(stimulus: Stimulus, name: str, lines: Sequence[SpokenLine]) -> None:
    """No lines removes them."""
    Subtitles.objects.filter(stimulus=stimulus).delete()
    if lines:
        Subtitles.objects.create(stimulus=stimulus, name=name, lines=lines)
