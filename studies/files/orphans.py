"""Stored files without a row, such as a crash leaves."""

from pathlib import Path

from studies.files import bucket, unsettled
from studies.files.folders import (
    bucket_folder,
    files_folder,
)
from studies.files.models import StoredFile


def orphans(study_id: int) -> list[Path]:
    paths = sorted(files_folder(study_id).glob("*"))
    known = stored_keys(study_id)
    return [path for path in paths if path.name not in known]


def orphans_in_bucket(study_id: int) -> list[str]:
    # A file is marked, sent, committed and unmarked, so in this order none on its way is taken.
    names = bucket.listing(bucket_folder(study_id))
    known = _marked_keys() | stored_keys(study_id)
    return [bucket_folder(study_id) + name for name in names if name not in known]


def abort_abandoned(study_id: int) -> None:
    """Half-sent files of the study that nobody is sending any more."""
    bucket.abort_unfinished(bucket_folder(study_id), _marked_keys)


def _marked_keys() -> set[str]:
    return {mark.key.hex for mark in unsettled.marks()}


def stored_keys(study_id: int) -> set[str]:
    keys = StoredFile.objects.filter(study=study_id).values_list("key", flat=True)
    return {key.hex for key in keys}
