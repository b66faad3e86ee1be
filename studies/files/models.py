import uuid
from pathlib import Path

from django.db import models

from studies.access.models import Study
from studies.files import bucket, copies
from studies.files.folders import bucket_folder, files_folder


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
        if bucket.in_use():
            return copies.fetched(self.study_id, self.key, self.sha256)
        return self.local_path

    @property
    def local_path(self) -> Path:
        if bucket.in_use():
            return copies.copy_path(self.study_id, self.key)
        return files_folder(self.study_id) / self.key.hex

    @property
    def object_name(self) -> str:
        return bucket_folder(self.study_id) + self.key.hex

    @property
    def address(self) -> str:
        """Where it is kept, for an administrator."""
        return bucket.address(self.object_name) if bucket.in_use() else str(self.local_path)

    def erase_bytes(self) -> None:
        self.local_path.unlink(missing_ok=True)
        if bucket.in_use():
            bucket.remove(self.object_name)
