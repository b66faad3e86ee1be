from django.db import models

from studies.access.models import StudyRows
from studies.files.models import StoredFile
from studies.runs.models import Run


class HeldModel(models.Model):
    """A saved model that another lab wrote. Nothing loads it until an administrator trusts it."""

    STUDY_PATH = "run__study"
    run = models.OneToOneField(Run, models.CASCADE, related_name="+")
    file = models.ForeignKey(StoredFile, models.RESTRICT, related_name="+")

    objects = StudyRows.as_manager()

    def __str__(self) -> str:
        return f"Model of {self.run}"
