"""Reading a bundle's rows and files into the lab. Nothing in it is taken on trust."""

import json
import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, models

from processing.errors import InputError
from processing.readers.limits import GIGABYTE
from processing.workspace import Progress
from studies.archives.bundles import Bundle, file_member, table_member
from studies.archives.inventory import Row, Table, columns
from studies.archives.upgrades import upgraded
from studies.files.models import StoredFile
from studies.files.store import place

_BATCH_ROWS = 200
_MAX_ROW_BYTES = 2**29
_ROW_FAULTS = (
    ValidationError,
    IntegrityError,
    DataError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
)


class Loader:
    """`unpack` first, which is slow. Then `load` each table, in one transaction."""

    def __init__(
        self, bundle: Bundle, tables: dict[Table, str], scratch: Path, as_it_was: bool
    ) -> None:
        """`as_it_was` is for a backup, whose rows keep their ids."""
        self.bundle, self._tables = bundle, tables
        self.ids: dict[Table, dict[int, int]] = defaultdict(dict)  # the bundle's, to the lab's
        self._scratch, self._as_it_was = scratch, as_it_was
        self._unpacked: dict[str, Path] = {}
        self._placed: list[StoredFile] = []

    def unpack(self, progress: Progress) -> None:
        members = self.bundle.manifest.checksums
        expected = set(map(table_member, self._tables.values()))
        if odd := {name for name in members if not name.startswith("files/")} - expected:
            raise self.bundle.damaged(f"its tables are not this version's ({min(odd)[:200]})")
        if (total := self.bundle.unpacked_size) > shutil.disk_usage(self._scratch).free:
            raise InputError(
                f"{self.bundle.name} needs {total / GIGABYTE:,.1f} GB, more than the disk has "
                "free. Free some space and try again."
            )
        self._unpacked = {name: self._scratch / f"member-{n}" for n, name in enumerate(members)}
        self.bundle.check(progress, self._unpacked)

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        """Around the transaction, whose rollback would leave the files."""
        try:
            yield
        except BaseException:
            for stored in self._placed:
                stored.erase_bytes()
            raise

    def load(self, model: Table, adjust: Callable[[Table, Row], Row] | None = None) -> None:
        """`adjust` sees each row as the bundle has it, with the bundle's ids."""
        # A row may refer to an earlier one of its own table, which must have its id by then.
        own = any(field.related_model is model for field in columns(model))
        rows = self._rows(model, adjust)
        try:
            while batch := list(islice(rows, 1 if own else _BATCH_ROWS)):
                self._insert(model, batch)
        except _ROW_FAULTS as error:
            cause = " ".join(getattr(error, "messages", [str(error)]))[:300].rstrip(".")
            raise self.bundle.damaged(f"{table_member(self._tables[model])}: {cause}") from None

    def _rows(self, model: Table, adjust: Callable[[Table, Row], Row] | None) -> Iterator[Row]:
        fields = {field.attname: field for field in columns(model)}
        for row in upgraded(self._tables[model], self.bundle.manifest.format_version, self._read):
            if odd := row.keys() - fields.keys():
                raise ValueError(f"a row has other columns than this version's ({min(odd)})")
            # A column that was added later starts as it does in a new row.
            row |= {name: fields[name].get_default() for name in fields.keys() - row.keys()}
            row = adjust(model, row) if adjust else row
            yield {name: self._value(field, row[name]) for name, field in fields.items()}

    def _read(self, table: str) -> Iterator[Row]:
        """A table that was added later is empty."""
        if path := self._unpacked.get(table_member(table)):
            with path.open("rb") as file:
                yield from map(json.loads, iter(lambda: file.readline(_MAX_ROW_BYTES), b""))

    def _value(self, field: Any, value: Any) -> Any:
        if value is None:
            if not field.null:
                raise ValueError(f"{field.name} is empty")
            return None
        if field.is_relation:
            if value not in self.ids[field.related_model]:
                raise ValueError(f"{field.name} refers to a row that is not in it")
            return self.ids[field.related_model][value]
        if isinstance(field, models.BinaryField) and not isinstance(value, str | bytes):
            raise ValueError(f"{field.name} is not in Base64")
        value = field.to_python(value)
        if not self._as_it_was:  # a backup must restore whatever its lab had accepted
            _check(field, value)
        return value

    def _insert(self, model: Table, rows: list[Row]) -> None:
        made: list[Any] = [model(**row if self._as_it_was else row | {"id": None}) for row in rows]
        model._base_manager.bulk_create(made)
        # Saving stamps these with the present.
        stamped = [f.name for f in columns(model) if getattr(f, "auto_now_add", False)]
        for row, instance in zip(rows, made, strict=True):
            if self.ids[model].setdefault(row["id"], instance.pk) != instance.pk:
                raise ValueError("two rows have one id")
            for name in stamped:
                setattr(instance, name, row[name])
            if model is StoredFile:
                self._place(file_member(row["id"]), instance)
        if stamped:
            model._base_manager.bulk_update(made, stamped)

    def _place(self, member: str, stored: StoredFile) -> None:
        source = self._unpacked.pop(member, None)
        checksum = self.bundle.manifest.checksums.get(member)
        if source is None or (checksum, source.stat().st_size) != (stored.sha256, stored.size):
            raise ValueError(f"{member} is not the file that its row describes")
        self._placed.append(stored)
        place(source, stored)


def _check(field: Any, value: Any) -> None:
    if isinstance(field, models.JSONField):
        if field.has_default() and type(value) is not type(field.get_default()):
            raise ValueError(f"{field.name} has the wrong shape")
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{field.name} is not a number")
    elif field.choices and value not in (field.default, *dict(field.flatchoices)):
        raise ValueError(f"{field.name} has an unknown value")
