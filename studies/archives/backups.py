"""Backing up a whole lab, restoring it, and checking its files."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction

from processing.errors import InputError
from processing.readers.archive import FILES_AT_ONCE
from processing.workspace import Progress
from studies.access import audit
from studies.access.models import Invitation, Study, User
from studies.archives import bundles
from studies.archives.inventory import backed_up_tables
from studies.archives.read_rows import Loader
from studies.archives.write_rows import dump
from studies.files import bucket
from studies.files.destination import whole_or_not_at_all
from studies.files.folders import studies_folder
from studies.files.models import StoredFile
from studies.files.orphans import orphans, orphans_in_bucket
from studies.files.storage import storage

KIND = "backup"


def back_up(path: Path) -> None:
    tables = {model: model._base_manager.all() for model in backed_up_tables()}
    # Beside the backup, so that a crash leaves no copy of the rows where a withdrawal misses it.
    with (
        whole_or_not_at_all(path) as partial,
        TemporaryDirectory(dir=path.parent) as scratch,
    ):
        bundles.write(partial, dump(tables, Path(scratch), Progress()), KIND)
    # An owner must be able to tell which backups hold a person who withdraws.
    for study in Study.objects.all():
        audit.record(study, None, "Backed up the lab")


def restore_backup(path: Path) -> None:
    if User.objects.exists() or Study.objects.exists():
        raise InputError(
            "This lab is not empty. Point VALAB_HOME at a new folder "
            "(and VALAB_DATABASE_URL, if you set it, at a new database)."
        )
    if storage().held_elsewhere(""):
        raise InputError("The bucket is not empty. End VALAB_STORAGE_URL with a new folder's name.")
    tables = backed_up_tables()
    with bundles.reading(path) as bundle, TemporaryDirectory(dir=settings.VALAB_HOME) as scratch:
        if bundle.manifest.kind != KIND:
            raise InputError(f"{path.name} is one study's archive. Use `valab import_study`.")
        loader = Loader(bundle, tables, Path(scratch), as_it_was=True)
        loader.unpack(Progress())
        with loader.undone_on_failure(), transaction.atomic(), connection.cursor() as cursor:
            Invitation.objects.all().delete()  # a link to make the empty lab's first account
            for model in tables:
                loader.load(model)
            for statement in connection.ops.sequence_reset_sql(no_style(), list(tables)):
                cursor.execute(statement)
            for study in Study.objects.all():
                made = f"Made on {bundle.manifest.written_at:%d %B %Y at %H:%M} UTC."
                audit.record(study, None, "Restored the lab from a backup", made)


@dataclass(frozen=True)
class FileCheck:
    checked: int
    faults: dict[StoredFile, str]
    orphans: list[Path | str]


def verify_lab() -> FileCheck:
    # First, so that a bucket out of reach is one error and not one a file.
    in_bucket = storage().held_elsewhere("studies/")
    files = list(StoredFile.objects.prefetch_related("study"))
    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        found = list(pool.map(_fault, files))
    faults = {
        stored: fault
        for stored, fault in zip(files, found, strict=True)
        # The lab may be running, and may have let go of it meanwhile.
        if fault and StoredFile.objects.filter(pk=stored.pk).exists()
    }
    folders = sorted(studies_folder().glob("*"))
    known = {str(pk) for pk in Study.objects.values_list("pk", flat=True)}
    strays: list[Path | str] = [
        path
        for folder in folders
        for path in (orphans(int(folder.name)) if folder.name in known else [folder])
    ]
    for name in in_bucket:
        strays += map(bucket.address, orphans_in_bucket(int(name.rstrip("/"))))
    return FileCheck(len(files), faults, strays)


def verify_bundle(path: Path) -> bundles.Manifest:
    with bundles.reading(path) as bundle:
        bundle.check(Progress())
        return bundle.manifest


def _fault(stored: StoredFile) -> str:
    try:
        return "" if stored.present_checksum() == stored.sha256 else "changed"
    except FileNotFoundError:
        return "missing"
    except OSError:
        return "unreadable"
