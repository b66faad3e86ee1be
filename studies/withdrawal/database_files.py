"""Rewriting the database's files, in whose free space and log deleted rows stay."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.backends.utils import CursorWrapper
from django.db.models.functions import Now

from studies.access.models import AuditEntry
from studies.archives.inventory import Table, columns, personal_tables

logger = logging.getLogger(__name__)

_SQLITE_WAIT_MS = 5000
_POSTGRESQL_WAIT_MS = 100  # everyone else queues behind a waiting lock
_LARGE_BYTES = 64 * 2**20
_QUIET_FOR = timedelta(minutes=15)
_OLD_AFTER = timedelta(minutes=1)  # less than `erasing.SETTLES_IN`
_NOT_YET = "Erased rows are still in the database's files, for now: %s"


def before_upgrade_folder() -> Path:
    """Holds copies of the SQLite file from before each upgrade, until someone is erased."""
    return settings.VALAB_HOME / "before-upgrade"


def rewrite_sqlite() -> bool:
    """Readers carry on meanwhile. False if one, such as a backup, held on to the log."""
    shutil.rmtree(before_upgrade_folder(), ignore_errors=True)
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
            (patience_ms,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout = {_SQLITE_WAIT_MS}")
            try:
                busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {patience_ms}")
    except DatabaseError as error:
        logger.warning(_NOT_YET, error)
        return False
    return not busy


def rewrite_postgresql(done: set[str]) -> bool:
    """Adds to `done` the tables that it rewrites, and says whether none is left.

    A table is locked while it is rewritten. So one that is in use is passed over, and a large one
    waits for a pause in the audit log.
    """
    if _has_old_transaction():
        return False
    quiet = not AuditEntry.objects.filter(created_at__gt=Now() - _QUIET_FOR).exists()
    tables = {model._meta.db_table: model for model in personal_tables()}
    for name in sorted(tables.keys() - done):
        if quiet or _size(name) < _LARGE_BYTES:
            with _unless_in_use() as cursor:
                _rewrite_table(cursor, tables[name])
                done.add(name)
    if done.issuperset(tables):
        with _unless_in_use() as cursor:
            cursor.execute("VACUUM FULL pg_statistic")  # the planner's earlier samples of rows
            return True
    return False


def _has_old_transaction() -> bool:
    """A rewrite keeps the rows that one from before the erasure, such as a backup, can see."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
            "AND backend_type = 'client backend' "
            "AND xact_start < now() - make_interval(secs => %s)",
            [_OLD_AFTER.total_seconds()],
        )
        return bool(cursor.fetchone())


def _size(table: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_total_relation_size(%s)", [table])
        return cursor.fetchone()[0]


@contextmanager
def _unless_in_use() -> Iterator[CursorWrapper]:
    with connection.cursor() as cursor:
        cursor.execute(f"SET lock_timeout = {_POSTGRESQL_WAIT_MS}")
        try:
            yield cursor
        except DatabaseError as error:
            logger.warning(_NOT_YET, error)
        finally:
            cursor.execute("RESET lock_timeout")


def _rewrite_table(cursor: CursorWrapper, model: Table) -> None:
    quoted = connection.ops.quote_name
    table = quoted(model._meta.db_table)
    cursor.execute(f"VACUUM (FULL, ANALYZE) {table}")
    # ANALYZE keeps an empty table's old samples. Restating a column's type drops them.
    restated = [
        f"ALTER COLUMN {quoted(field.column)} TYPE {field.db_type(connection)}"
        for field in columns(model)
        if not (field.primary_key or field.is_relation)
    ]
    if restated and not model._base_manager.exists():
        cursor.execute(f"ALTER TABLE {table} {', '.join(restated)}")
