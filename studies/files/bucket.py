"""The S3-compatible bucket that VALAB_STORAGE_URL names. Without one, nothing here is called."""

import errno
import functools
import io
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import urlsplit
from xml.etree.ElementTree import ParseError

from django.conf import settings

if TYPE_CHECKING:
    from minio import Minio

_BLOCK_BYTES = 2**20
_PART_BYTES = 2**24
_TRIES = 3


class BucketError(OSError):
    pass


def address(name: str) -> str:
    return f"{settings.VALAB_STORAGE_URL}/{name}"


def put(name: str, file: IO[bytes] | None = None) -> None:
    """Stores a whole file, or an empty object."""
    source: Any = file or io.BytesIO()
    size = source.seek(0, io.SEEK_END)
    for _ in range(_TRIES):
        source.seek(0)
        # S3 says 200 before it joins a large file's parts, and any error after that in the body.
        # minio reads such a body as a result with no ETag.
        with _talking() as (client, bucket, prefix), suppress(ParseError):
            if client.put_object(bucket, prefix + name, source, size, part_size=_PART_BYTES).etag:
                return
        abort_unfinished(name)
    raise BucketError("The file storage could not finish a file. Check it, then try again.")


def abort_unfinished(start: str, wanted: Callable[[], Container[str]] = tuple) -> None:
    """Erases the parts of large files that were never joined, which no listing shows.

    It spares those whose names go on from `start` with a `wanted` name, asked for after listing.
    """
    with _talking() as (client, bucket, prefix):
        after = None
        while after != "":
            # minio has no public call for either step.
            page = client._list_multipart_uploads(bucket, prefix=prefix + start, key_marker=after)
            spared = wanted() if page.uploads else ()
            for upload in page.uploads:
                name = upload.object_name
                if name.removeprefix(prefix + start).partition("/")[0] not in spared:
                    client._abort_multipart_upload(bucket, name, str(upload.upload_id))
            after = page.next_key_marker if page.is_truncated else ""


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

    # Of any method, since a large file begins and ends with a POST.
    busy = [500, 502, 503, 504]
    retries = Retry(_TRIES, allowed_methods=None, status_forcelist=busy, backoff_factor=0.3)
    # Its own pool waits five minutes, six times over, for a server that is silent.
    pool = PoolManager(
        maxsize=16,
        timeout=Timeout(connect=5, read=60),
        retries=retries,
    )
    return Minio(
        host, access_key, secret_key, secure=secure, region=region or None, http_client=pool
    )
