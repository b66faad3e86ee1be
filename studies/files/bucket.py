"""The S3-compatible bucket that VALAB_STORAGE_URL names. Without one, nothing here is called."""

import errno
import functools
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.conf import settings

if TYPE_CHECKING:
    from minio import Minio

_BLOCK_BYTES = 2**20
_PART_BYTES = 2**24


class BucketError(OSError):
    pass


def address(name: str) -> str:
    return f"{settings.VALAB_STORAGE_URL}/{name}"


def put(name: str, file: IO[bytes] | None = None) -> None:
    """Stores a whole file, or an empty object."""
    source: Any = file or io.BytesIO()
    size = source.seek(0, io.SEEK_END)
    source.seek(0)
    with _talking() as (client, bucket, prefix):
        client.put_object(bucket, prefix + name, source, size, part_size=_PART_BYTES)


def blocks(name: str) -> Iterator[bytes]:
    with _talking() as (client, bucket, prefix), client.get_object(bucket, prefix + name) as answer:
        yield from answer.stream(_BLOCK_BYTES)


def listing(folder: str, deep: bool = False) -> dict[str, Any]:
    """Objects by their names within `folder`, which ends in a slash. So do its subfolders."""
    with _talking() as (client, bucket, prefix):
        found = client.list_objects(bucket, prefix + folder, recursive=deep)
        named = {str(each.object_name).removeprefix(prefix + folder): each for each in found}
    return {name: each for name, each in named.items() if name}


def remove(name: str) -> None:
    with _talking() as (client, bucket, prefix):
        client.remove_object(bucket, prefix + name)


def remove_folder(folder: str) -> None:
    for name in listing(folder, deep=True):
        remove(folder + name)


@contextmanager
def _talking() -> Iterator[tuple["Minio", str, str]]:
    url = urlsplit(settings.VALAB_STORAGE_URL)
    bucket, _, folder = url.path.strip("/").partition("/")
    keys = settings.VALAB_STORAGE_ACCESS_KEY, settings.VALAB_STORAGE_SECRET_KEY
    if url.scheme not in ("http", "https") or "@" in url.netloc or not (bucket and all(keys)):
        raise BucketError(
            "VALAB_STORAGE_URL must look like https://host/bucket, with the keys in "
            "VALAB_STORAGE_ACCESS_KEY and VALAB_STORAGE_SECRET_KEY."
        )
    try:
        from minio.error import MinioException
        from urllib3.exceptions import HTTPError
    except ImportError:
        raise BucketError("VALAB_STORAGE_URL needs VA Lab installed with its `s3` extra.") from None
    try:
        client = _client(url.netloc, url.scheme == "https", *keys, settings.VALAB_STORAGE_REGION)
        yield client, bucket, folder and f"{folder}/"
    except (MinioException, HTTPError) as error:
        code = getattr(error, "code", None)
        if code == "NoSuchKey":
            raise FileNotFoundError(errno.ENOENT, "A stored file is not in the bucket") from error
        fault = f"refused ({code})" if code else "does not answer"
        raise BucketError(f"The file storage {fault}. Check it, then try again.") from error


@functools.cache
def _client(host: str, secure: bool, access_key: str, secret_key: str, region: str) -> "Minio":
    """Given keys, it looks for no others: not in files, the environment or a metadata service."""
    from minio import Minio
    from urllib3 import PoolManager, Retry, Timeout

    # Its own pool waits five minutes, six times over, for a server that is silent.
    pool = PoolManager(
        maxsize=16,
        timeout=Timeout(connect=5, read=60),
        retries=Retry(3, backoff_factor=0.3, status_forcelist=[500, 502, 503, 504]),
    )
    return Minio(
        host, access_key, secret_key, secure=secure, region=region or None, http_client=pool
    )
