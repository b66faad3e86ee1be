"""Where things live under VALAB_HOME. All that belongs to a study is under one folder."""

from pathlib import Path

from django.conf import settings


def studies_folder() -> Path:
    return settings.VALAB_HOME / "studies"


def study_folder(study_id: int) -> Path:
    return studies_folder() / str(study_id)


def files_folder(study_id: int) -> Path:
    return study_folder(study_id) / "files"


def cache_folder(study_id: int) -> Path:
    return study_folder(study_id) / "cache"


def scratch_folder(study_id: int) -> Path:
    return study_folder(study_id) / "scratch"


def unsettled_folder() -> Path:
    return settings.VALAB_HOME / "unsettled"


def bucket_folder(study_id: int) -> str:
    """Takes the place of `files_folder` in a lab that has a bucket."""
    return f"studies/{study_id}/"
