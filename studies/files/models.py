import uuid
from pathlib import Path

from django.db import models

from studies.access.models import Study
from studies.files.folders import files_folder


class StoredFile(models.Model):
    """Bytes that never change. A row is made with its first referrer and goes with its last."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="files")
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    name = models.TextField()  # as the researcher knows it; never part of a path
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64, db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return files_folder(self.study_id) / self.key.hex
