"""The S3-compatible bucket that VALAB_STORAGE_URL names. Without one, nothing here is called."""

import errno
import functools
import io
from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager
from typing import IO, Any
from urllib.parse import urlsplit

from django.conf import settings

_BLOCK_BYTES = 2**20
_IN_PARTS_BYTES = 2**24
_TRIES = 3
_FIRST_REGION = "us-east-1"  # a server in another one says which, and boto3 then keeps to that


class BucketError(OSError):
    pass


def address(name: str) -> str:
    return f"{settings.VALAB_STORAGE_URL}/{name}"


def put(name: str, file: IO[bytes] | None = None) -> None:
    """Stores a whole file, or an empty object."""
    size = (source := file or io.BytesIO()).seek(0, io.SEEK_END)
    source.seek(0)
    with _talking() as (client, bucket, prefix):
        from boto3.s3.transfer import TransferConfig

        if size < _IN_PARTS_BYTES:  # `upload_fileobj` would close such a file
            client.put_object(Bucket=bucket, Key=prefix + name, Body=source)
        else:
            in_parts = TransferConfig(use_threads=False, preferred_transfer_client="classic")
            client.upload_fileobj(source, bucket, prefix + name, Config=in_parts)


def abort_unfinished(start: str, wanted: Callable[[], Container[str]] = tuple) -> None:
    """Erases the parts of large files that were never joined, which no listing shows.

    It spares those whose names go on from `start` with a `wanted` name, asked for after listing.
    """
    with _talking() as (client, bucket, prefix):
        lister = client.get_paginator("list_multipart_uploads")
        for page in lister.paginate(Bucket=bucket, Prefix=prefix + start):
            spared = wanted() if (uploads := page.get("Uploads", ())) else ()
            for key, upload_id in ((upload["Key"], upload["UploadId"]) for upload in uploads):
                if key.removeprefix(prefix + start).partition("/")[0] not in spared:
                    client.abort_multipart_upload(Bucket=bucket, Key=key, UploadId=upload_id)


def blocks(name: str) -> Iterator[bytes]:
    with (
        _talking() as (client, bucket, prefix),
        closing(client.get_object(Bucket=bucket, Key=prefix + name)["Body"]) as body,
    ):
        yield from body.iter_chunks(_BLOCK_BYTES)


def listing(folder: str, deep: bool = False) -> dict[str, dict[str, Any]]:
    """What S3 says of objects, by their names within `folder`. Folders end in a slash."""
    found: dict[str, Any] = {}
    shallow = {} if deep else {"Delimiter": "/"}
    with _talking() as (client, bucket, prefix):
        lister = client.get_paginator("list_objects_v2")
        for page in lister.paginate(Bucket=bucket, Prefix=prefix + folder, **shallow):
            found |= {each["Key"]: each for each in page.get("Contents", ())}
            found |= {each["Prefix"]: each for each in page.get("CommonPrefixes", ())}
    return {
        name: each for key, each in found.items() if (name := key.removeprefix(prefix + folder))
    }


def remove(name: str) -> None:
    with _talking() as (client, bucket, prefix):
        client.delete_object(Bucket=bucket, Key=prefix + name)


def remove_folder(folder: str) -> None:
    for name in listing(folder, deep=True):
        remove(folder + name)


@contextmanager
def _talking() -> Iterator[tuple[Any, str, str]]:
    url = urlsplit(settings.VALAB_STORAGE_URL)
    bucket, _, folder = url.path.strip("/").partition("/")
    keys = settings.VALAB_STORAGE_ACCESS_KEY, settings.VALAB_STORAGE_SECRET_KEY
    if url.scheme not in ("http", "https") or "@" in url.netloc or not (bucket and all(keys)):
        raise BucketError(
            "VALAB_STORAGE_URL must look like https://host/bucket, with the keys in "
            "VALAB_STORAGE_ACCESS_KEY and VALAB_STORAGE_SECRET_KEY."
        )
    try:
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise BucketError("VALAB_STORAGE_URL needs VA Lab installed with its `s3` extra.") from None
    try:
        region = settings.VALAB_STORAGE_REGION or _FIRST_REGION
        yield (
            _client(f"{url.scheme}://{url.netloc}", *keys, region),
            bucket,
            folder and f"{folder}/",
        )
    except ClientError as error:
        if (code := error.response["Error"].get("Code")) == "NoSuchKey":
            raise FileNotFoundError(errno.ENOENT, "A stored file is not in the bucket") from error
        raise BucketError(
            f"The file storage refused ({code}). Check it, then try again."
        ) from error
    except BotoCoreError as error:
        raise BucketError("The file storage does not answer. Check it, then try again.") from error


@functools.cache
def _client(server: str, access_key: str, secret_key: str, region: str) -> Any:
    """Given keys, it looks for no others: not in files, the environment or a metadata service."""
    import boto3
    from botocore.config import Config

    config = Config(
        connect_timeout=5,
        max_pool_connections=16,
        retries={"mode": "standard", "total_max_attempts": _TRIES},
        defaults_mode="legacy",  # “auto”, if the host's settings chose it, asks a metadata service
        proxies={},
        # Many S3-compatible servers refuse Amazon's newer checksums. Stored files have their own.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    session = boto3.Session(access_key, secret_key, region_name=region)
    return session.client("s3", endpoint_url=server, config=config)
