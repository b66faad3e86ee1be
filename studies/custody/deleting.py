"""Deleting a whole study."""

import shutil

from django.db import transaction

from studies.access.models import Study
from studies.files.folders import study_folder


@transaction.atomic
def delete_study(study: Study) -> None:
    """A running job stops by itself once its row is gone."""
    folder = study_folder(study.pk)
    study.delete()
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))
