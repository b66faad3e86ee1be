from django.db import models

from studies.access.models import StudyRows
from studies.jobs.models import Job


class Notice(models.Model):
    """That whoever started a long job has been told of its end."""

    STUDY_PATH = "job__study"
    job = models.OneToOneField(Job, models.CASCADE, related_name="notice")
    attempt = models.PositiveIntegerField()  # a job that is tried again ends again
    seen = models.BooleanField(default=False)

    objects = StudyRows.as_manager()

    def __str__(self) -> str:
        return f"End of {self.job}"
