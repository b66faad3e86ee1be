"""The zip that archives and backups share: tables of rows, stored files, and their checksums.

valab.json                what it is, its format version, and each other member's SHA-256
tables/<name>.jsonl       a row a line
files/<id>                a stored file
"""

import hashlib
import os
import stat
import zipfile
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.utils import timezone
from isal import isal_zlib
from pydantic import BaseModel, PositiveInt, ValidationError
from stream_zip import ZIP_64, ZIP_AUTO, MemberFile, stream_zip

from processing.errors import InputError
from processing.readers.archive import FILES_AT_ONCE, ZIP_FAULTS, open_entry, why_unreadable
from processing.workspace import Progress
from studies.archives.upgrades import FORMAT_VERSION
from studies.files.disk import make_durable

MANIFEST = "valab.json"
_MAX_MANIFEST_BYTES = 2**29
_BLOCK_BYTES = 2**21
_MODE = stat.S_IFREG | 0o600
# Deflating arrays and video would take most of the time and save little.
_TEXT = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".xml"}


class _Versioned(BaseModel):
    format_version: PositiveInt


class Manifest(_Versioned):
    kind: str  # "archive" or "backup"
    written_by: str
    written_at: datetime
    about: dict[str, Any]
    checksums: dict[str, str]


def table_member(name: str) -> str:
    return f"tables/{name}.jsonl"


def file_member(stored_id: int) -> str:
    return f"files/{stored_id}"


@dataclass
class NewMember:
    name: str
    file: IO[bytes]
    known_as: str
    checksum: str = ""  # once it is written

    def blocks(self) -> Iterator[bytes]:
        digest = hashlib.sha256()
        yield from _hashed(self.file, digest)
        self.checksum = digest.hexdigest()


def write(
    path: Path,
    members: Generator[NewMember, None, None],
    kind: str,
    about: Callable[[], Mapping[str, Any]] = dict,
) -> None:
    """`about` is asked last."""

    def entries() -> Iterator[MemberFile]:
        checksums, now = {}, timezone.now()
        for member in members:
            is_text = PurePosixPath(member.known_as).suffix.lower() in _TEXT
            size = os.fstat(member.file.fileno()).st_size
            method = ZIP_64 if is_text else ZIP_AUTO(size, level=0)
            yield member.name, now, _MODE, method, member.blocks()
            checksums[member.name] = member.checksum
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            kind=kind,
            written_by=f"VA Lab {version('valab')}",
            written_at=timezone.now(),
            about=dict(about()),
            checksums=checksums,
        )
        yield MANIFEST, now, _MODE, ZIP_64, [manifest.model_dump_json(indent=1).encode()]

    # Unlike zipfile, this takes ISA-L's deflater, which is several times as fast as zlib's.
    deflater: Any = partial(isal_zlib.compressobj, 1, wbits=-isal_zlib.MAX_WBITS)
    with closing(members), path.open("wb") as file:
        file.writelines(stream_zip(entries(), _BLOCK_BYTES, deflater))


def is_manifest(name: str) -> bool:
    """It may lie in one folder, as when an archive was unpacked and zipped again."""
    *folders, last = name.split("/")
    return last == MANIFEST and len(folders) <= 1


class Bundle:
    """A zip or an unpacked folder. Its members' names are looked up, and never written to."""

    def __init__(self, name: str, members: Mapping[str, Any], file: zipfile.ZipFile | None) -> None:
        self.name, self._members, self._zip = name, members, file
        found = sorted(filter(is_manifest, members))
        if len(found) != 1:
            raise InputError(f"{name} is not one VA Lab archive or backup: {MANIFEST} says which.")
        self._top = found[0].removesuffix(MANIFEST)
        if self.size(MANIFEST) > _MAX_MANIFEST_BYTES:
            raise self.damaged(f"{MANIFEST} is too large")
        with self._open(MANIFEST) as source:
            text = source.read()
        try:
            if _Versioned.model_validate_json(text).format_version > FORMAT_VERSION:
                raise InputError(f"{name} was written by a newer VA Lab. Upgrade to restore it.")
            self.manifest = Manifest.model_validate_json(text)
        except ValidationError:
            raise self.damaged(f"{MANIFEST} cannot be read") from None

    def damaged(self, cause: str) -> InputError:
        return InputError(
            f"{self.name} is damaged or was altered: {cause}. Use another copy, or make it again."
        )

    def size(self, member: str) -> int:
        if (entry := self._members.get(self._top + member)) is None:
            raise self.damaged(f"{member[:200]} is missing")
        return entry.file_size if self._zip else entry.stat().st_size

    @property
    def unpacked_size(self) -> int:
        return sum(map(self.size, self.manifest.checksums))

    def check(self, progress: Progress, copies: Mapping[str, Path] | None = None) -> None:
        """Reads each member through, into its path in `copies` if they are given."""

        def check_one(member: str) -> int:
            with copies[member].open("wb") if copies else nullcontext() as copy:
                self._check(member, copy)
            if copies:  # now, so that the restoring transaction need not wait for the disk
                make_durable(copies[member])
            return self.size(member)

        total, pool = self.unpacked_size or 1, ThreadPoolExecutor(FILES_AT_ONCE)
        try:
            for done in accumulate(pool.map(check_one, self.manifest.checksums)):
                progress.advance(done / total, "Checking files against their checksums")
        finally:
            pool.shutdown(cancel_futures=True)

    def _check(self, member: str, copy: IO[bytes] | None) -> None:
        digest = hashlib.sha256()
        with self._open(member) as source:
            for block in _hashed(source, digest):
                if copy:
                    copy.write(block)
        if digest.hexdigest() != self.manifest.checksums[member]:
            raise self.damaged(f"{member[:200]} does not match its checksum")

    @contextmanager
    def _open(self, member: str) -> Iterator[IO[bytes]]:
        entry = self._members[self._top + member]
        if self._zip and (problem := why_unreadable(entry)):
            raise self.damaged(f"{member[:200]} {problem}")
        try:
            with open_entry(self._zip, entry) if self._zip else entry.open("rb") as source:
                yield source
        except ZIP_FAULTS as error:
            raise self.damaged(f"{member[:200]} cannot be read ({error})") from None


@contextmanager
def reading(source: Path) -> Iterator[Bundle]:
    if source.is_dir():
        paths = (path for path in source.rglob("*") if path.is_file())
        yield Bundle(source.name, {p.relative_to(source).as_posix(): p for p in paths}, None)
        return
    with ExitStack() as stack:
        try:
            file = stack.enter_context(zipfile.ZipFile(source))
        except ZIP_FAULTS as error:
            raise InputError(f"{source.name} is not a zip, or is cut short ({error}).") from None
        entries = {entry.filename.replace("\\", "/"): entry for entry in file.infolist()}
        yield Bundle(source.name, entries, file)


def _hashed(source: IO[bytes], digest: Any) -> Iterator[bytes]:
    """Each block is hashed on another core while the caller writes it."""
    with ThreadPoolExecutor(1) as hasher:
        while block := source.read(_BLOCK_BYTES):
            hashed = hasher.submit(digest.update, block)
            yield block
            hashed.result()
