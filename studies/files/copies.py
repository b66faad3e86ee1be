"""This host's copies of files in the bucket. They lie in the study's cache, under its limit."""

import hashlib
import os
import threading
import uuid
from pathlib import Path
from tempfile import NamedTemporaryFile

from studies.files import bucket
from studies.files.disk import make_durable
from studies.files.folders import bucket_folder, cache_folder

SUFFIX = ".copy"
# A player asks for several ranges at once, and one download serves them all.
_LOCKS = [threading.Lock() for _ in range(64)]


def copy_path(study_id: int, key: uuid.UUID) -> Path:
    return cache_folder(study_id) / f"{key.hex}{SUFFIX}"


def fetched(study_id: int, key: uuid.UUID, sha256: str) -> Path:
    path = copy_path(study_id, key)
    try:
        os.utime(path)  # eviction goes by last use
    except FileNotFoundError:
        with _LOCKS[key.int % len(_LOCKS)]:
            if not path.exists():
                _download(bucket_folder(study_id) + key.hex, path, sha256)
    return path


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
