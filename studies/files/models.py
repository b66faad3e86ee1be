import uuid
from pathlib import Path

from django.db import models

from studies.access.models import Study
from studies.files.storage import storage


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
        """Where to read it. From a bucket, it is fetched first."""
        return storage().fetched(self.study_id, self.key, self.sha256)

    @property
    def address(self) -> str:
        """Where it is kept, for an administrator."""
        return storage().address(self.study_id, self.key)

    def present_checksum(self) -> str:
        return storage().checksum(self.study_id, self.key)

    def erase_bytes(self) -> None:
        storage().erase(self.study_id, self.key)
