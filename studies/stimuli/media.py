"""Saving and removing stimuli, and making their media playable."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from processing.errors import InputError
from processing.readers.subtitle_file import read_subtitles
from studies.access import audit
from studies.access.models import Study, User
from studies.catalog.models import Stimulus
from studies.files.models import StoredFile
from studies.files.store import keep, release_unused, stage, stage_upload, temporary_folder
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Queue
from studies.stimuli.contents import read_unread, set_subtitles
from studies.stimuli.models import MediaContent
from studies.visits.renamed_stimulus import follow_stimulus

_PREPARING = 0.6  # of the job; the rest is reading what is in the files
_CONVERTED_TYPES = {
    Stimulus.Form.VIDEO: "video/mp4",
    Stimulus.Form.SOUND: "audio/mp4",
    Stimulus.Form.PICTURE: "image/jpeg",
}
_NO_MEDIA: dict[str, Any] = {
    "form": "",
    "playable": None,
    "media_type": "",
    "poster": None,
    "thumbnails": None,
    "duration_s": None,
    "frame_rate_hz": None,
}


def save_stimulus(
    stimulus: Stimulus,
    user: User,
    upload: UploadedFile | None,
    remove_media: bool = False,
    saving: AbstractContextManager[None] | None = None,
    subtitles: UploadedFile | None = None,
    remove_subtitles: bool = False,
) -> None:
    """`saving` is its form's transaction, which must not begin before the upload is copied."""
    study = stimulus.study
    with temporary_folder(study) as scratch:
        staged = upload and stage_upload(upload, scratch)
        if staged:
            _probe(staged.path, staged.name)
        lines = read_subtitles(subtitles, subtitles.name or "") if subtitles else []
        with saving or transaction.atomic():
            _save_description(stimulus)
            if staged or remove_media:
                _refuse_while_rated(stimulus)
            if staged:
                set_media(study, {stimulus: keep(study, staged)}, user)
            elif remove_media:
                set_media(study, {stimulus: None}, user)
            if subtitles or remove_subtitles:
                set_subtitles(stimulus, getattr(subtitles, "name", ""), lines)
            audit.record(study, user, "Saved a stimulus", stimulus.code)


def _save_description(stimulus: Stimulus) -> None:
    stored = Stimulus.objects.select_for_update().filter(pk=stimulus.pk).first()
    if stored:  # its job may have ended since the form read it
        for name in ("original", *_NO_MEDIA):
            setattr(stimulus, name, getattr(stored, name))
    stimulus.save()
    if stored and stored.code != stimulus.code:
        follow_stimulus(stimulus, stored.code)


def _refuse_while_rated(stimulus: Stimulus) -> None:
    unfinished = stimulus.viewings.filter(finished=False, link__expires_at__gt=timezone.now())
    if unfinished.exclude(link__token_digest=None).exists():
        raise InputError(
            f"People are rating {stimulus} through their links. Change its video when they have "
            "finished, or revoke their links first."
        )


def set_media(
    study: Study, originals: dict[Stimulus, StoredFile | None], user: User | None
) -> None:
    """Replaces the stimuli's media, and queues one job to prepare the new files."""
    rows = study.stimuli.filter(pk__in=[stimulus.pk for stimulus in originals])
    replacing = rows.exclude(original=None).exists()
    for stimulus, original in originals.items():
        rows.filter(pk=stimulus.pk).update(original=original, **_NO_MEDIA)
    if replacing:
        MediaContent.objects.filter(stimulus__in=rows).delete()
        release_unused(study)
    if waiting := [stimulus for stimulus, original in originals.items() if original]:
        title = f"Prepare {waiting[0] if len(waiting) == 1 else 'stimuli'} for playing"
        prepare_media.enqueue(study, user, title, stimulus_ids=[row.pk for row in waiting])


@transaction.atomic
def remove_stimulus(stimulus: Stimulus, user: User) -> None:
    if count := stimulus.trials.count():
        raise InputError(f"{stimulus} is shown in {count:,} trials. Remove or change them first.")
    if stimulus.viewings.exists():
        raise InputError(f"{stimulus} is in a rating task that people have begun, so it is kept.")
    stimulus.delete()
    release_unused(stimulus.study)
    audit.record(stimulus.study, user, "Removed a stimulus", stimulus.code)


@task(Queue.PREPARE)
def prepare_media(attempt: Attempt, stimulus_ids: list[int]) -> None:
    waiting = attempt.study.stimuli.filter(playable=None).select_related("original")
    refusals = []
    for number, stimulus_id in enumerate(stimulus_ids):
        stimulus = waiting.filter(pk=stimulus_id).first()
        if stimulus is None or stimulus.original is None:
            continue
        try:
            _prepare(attempt, stimulus, stimulus.original, number, len(stimulus_ids))
        except (InputError, FileNotFoundError) as error:
            # A file that was replaced or removed meanwhile is erased, and that is no fault.
            if waiting.filter(pk=stimulus_id, original=stimulus.original).exists():
                refusals.append(f"{stimulus}: {error}")
    # Second, so that everything can be watched as soon as possible.
    playable = attempt.study.stimuli.filter(pk__in=stimulus_ids).exclude(playable=None)
    refusals += read_unread(attempt, playable, _PREPARING)
    if refusals:
        raise InputError("\n".join(refusals))
    with attempt.publishing(result_url=reverse("stimuli:list", args=[attempt.study.slug])):
        pass


def _prepare(
    attempt: Attempt, stimulus: Stimulus, original: StoredFile, number: int, total: int
) -> None:
    from processing import video

    def report(fraction: float) -> None:
        attempt.advance(_PREPARING * (number + fraction) / total, f"Preparing {stimulus}")

    report(0)
    media = _probe(original.path, original.name)
    form = Stimulus.Form.SOUND if media.is_sound else Stimulus.Form.VIDEO
    form, made = Stimulus.Form.PICTURE if media.still else form, {}
    if not media.is_sound:
        made["poster"] = attempt.scratch / "poster.jpg"
        video.poster(original.path, made["poster"])
    if form == Stimulus.Form.VIDEO:
        made["thumbnails"] = attempt.scratch / "thumbnails.jpg"
        video.thumbnail_strip(original.path, made["thumbnails"])
    if not (media.still or media.playable):
        made["playable"] = attempt.scratch / f"{form}.mp4"
        video.transcode(original.path, made["playable"], report)
    staged = {part: stage(path) for part, path in made.items()}

    with attempt.writing():
        files = {part: keep(attempt.study, file) for part, file in staged.items()}
        files.setdefault("playable", original if media.playable else files.get("poster", original))
        # The filter leaves alone a stimulus whose media was replaced or prepared meanwhile.
        saved = Stimulus.objects.filter(pk=stimulus.pk, original=original, playable=None).update(
            form=form,
            media_type=media.content_type or _CONVERTED_TYPES[form],
            duration_s=media.duration_s,
            frame_rate_hz=media.frame_rate_hz,
            **files,
        )
        if not saved:
            release_unused(attempt.study)


def _probe(path: Path, name: str) -> Any:
    from processing import video

    try:
        return video.probe(path)
    except InputError as error:  # stored files have no name that the researcher would know
        raise InputError(str(error).replace(path.name, name)) from None
