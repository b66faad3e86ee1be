"""Where the bytes of stored files are kept: on the lab's disk, or in a bucket."""

import hashlib
import os
import threading
import uuid
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.conf import settings

from studies.files import bucket
from studies.files.disk import checksum, make_durable
from studies.files.folders import bucket_folder, cache_folder, files_folder, unsettled_folder

COPY_SUFFIX = ".copy"
_MARKS = "unsettled/"
# A player asks for several ranges at once, and one download serves them all.
_LOCKS = [threading.Lock() for _ in range(64)]


def storage() -> "DiskStorage | BucketStorage":
    return BucketStorage() if settings.VALAB_STORAGE_URL else DiskStorage()


class DiskStorage:
    hosts_share_disk = True

    def local_path(self, study_id: int, key: uuid.UUID) -> Path:
        return files_folder(study_id) / key.hex

    def fetched(self, study_id: int, key: uuid.UUID, sha256: str) -> Path:
        return self.local_path(study_id, key)

    def address(self, study_id: int, key: uuid.UUID) -> str:
        return str(self.local_path(study_id, key))

    def checksum(self, study_id: int, key: uuid.UUID) -> str:
        return checksum(self.local_path(study_id, key))

    def send(self, source: Path, study_id: int, key: uuid.UUID) -> None:
        """Nothing: moving it to `local_path` stores it."""

    def erase(self, study_id: int, key: uuid.UUID) -> None:
        self.local_path(study_id, key).unlink(missing_ok=True)

    def abandon(self, study_id: int, key: uuid.UUID) -> None:
        """Erases a file whose row never came, even if it was only half sent."""
        self.erase(study_id, key)

    def held_elsewhere(self, folder: str) -> dict[str, Any]:
        return {}

    def set_mark(self, name: str) -> None:
        unsettled_folder().mkdir(exist_ok=True)
        (unsettled_folder() / name).touch()

    def lift_mark(self, name: str) -> None:
        (unsettled_folder() / name).unlink()

    def mark_times(self) -> dict[str, float]:
        times = {}
        for path in unsettled_folder().glob("[0-9]*"):
            with suppress(FileNotFoundError):
                times[path.name] = path.stat().st_mtime
        return times


class BucketStorage:
    """Each host keeps copies of what it reads in the study's cache, under the cache's limit."""

    hosts_share_disk = False

    def local_path(self, study_id: int, key: uuid.UUID) -> Path:
        return cache_folder(study_id) / f"{key.hex}{COPY_SUFFIX}"

    def fetched(self, study_id: int, key: uuid.UUID, sha256: str) -> Path:
        path = self.local_path(study_id, key)
        try:
            os.utime(path)  # eviction goes by last use
        except FileNotFoundError:
            with _LOCKS[key.int % len(_LOCKS)]:
                if not path.exists():
                    _download(_object(study_id, key), path, sha256)
        return path

    def address(self, study_id: int, key: uuid.UUID) -> str:
        return bucket.address(_object(study_id, key))

    def checksum(self, study_id: int, key: uuid.UUID) -> str:
        """Of the object, never of a copy."""
        digest = hashlib.sha256()
        for block in bucket.blocks(_object(study_id, key)):
            digest.update(block)
        return digest.hexdigest()

    def send(self, source: Path, study_id: int, key: uuid.UUID) -> None:
        with source.open("rb") as file:
            bucket.put(_object(study_id, key), file)

    def erase(self, study_id: int, key: uuid.UUID) -> None:
        self.local_path(study_id, key).unlink(missing_ok=True)
        bucket.remove(_object(study_id, key))

    def abandon(self, study_id: int, key: uuid.UUID) -> None:
        self.erase(study_id, key)
        bucket.abort_unfinished(_object(study_id, key))

    def held_elsewhere(self, folder: str) -> dict[str, Any]:
        return bucket.listing(folder)

    def set_mark(self, name: str) -> None:
        bucket.put(_MARKS + name)

    def lift_mark(self, name: str) -> None:
        bucket.remove(_MARKS + name)

    def mark_times(self) -> dict[str, float]:
        return {
            name: one["LastModified"].timestamp() for name, one in bucket.listing(_MARKS).items()
        }


def _object(study_id: int, key: uuid.UUID) -> str:
    return bucket_folder(study_id) + key.hex


def _download(name: str, path: Path, sha256: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with NamedTemporaryFile(suffix=".partial", dir=path.parent, delete=False) as file:
        partial = Path(file.name)
        try:
            for block in bucket.blocks(name):
                digest.update(block)
                file.write(block)
            file.close()
            if digest.hexdigest() != sha256:
                raise bucket.BucketError("A file in the bucket was changed. Run `valab verify`.")
            make_durable(partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
