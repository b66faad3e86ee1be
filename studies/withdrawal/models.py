from django.db import models


class Erasure(models.Model):
    """A reminder to clear up after a withdrawal or a deletion once more, when its jobs are dead."""

    study_key = models.BigIntegerField()  # the study may be gone
    created_at = models.DateTimeField(auto_now_add=True)
    rewritten = models.JSONField(default=list)  # so far: “files”, and PostgreSQL's tables

    def __str__(self) -> str:
        return f"Erasure in study {self.study_key}"
