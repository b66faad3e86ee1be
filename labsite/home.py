"""The folder that holds a lab's state, made ready on first use."""

import os
import secrets
import sys
from pathlib import Path

from filelock import FileLock

from processing.errors import InputError

# Released migrations of apps that are gone. Any other that the code lacks is a later version's.
_RETIRED = {("changes", "0001_initial")}


def home_folder() -> Path:
    home = Path(os.environ.get("VALAB_HOME") or "~/.valab").expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def generated_secret(home: Path) -> str:
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.stat().st_size:
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def migrate(home: Path, only_prepare: bool = False) -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from studies.sharing.models import ShareLink
    from studies.withdrawal.database_files import before_upgrade_folder

    with FileLock(home / "migrate.lock"):
        executor = MigrationExecutor(connection)
        applied, graph = executor.loader.applied_migrations, executor.loader.graph
        if newer := applied.keys() - executor.loader.disk_migrations.keys() - _RETIRED:
            raise InputError(
                f"This lab was upgraded by a newer VA Lab (migration {'.'.join(min(newer))}), "
                "and this one could damage it. Install the newer version again."
            )
        pending = executor.migration_plan(graph.leaf_nodes())
        if pending and applied and connection.vendor == "sqlite":
            # Named for its state, so that a second try at a failed upgrade spares the first copy.
            copy = before_upgrade_folder() / f"lab-{len(applied)}.sqlite3"
            copy.parent.mkdir(exist_ok=True)
            copy.unlink(missing_ok=True)
            connection.cursor().execute("VACUUM INTO %s", [str(copy)])
            print(f"Upgrading the lab. Its database as it was: {copy}", file=sys.stderr)
        if only_prepare:
            return
        if pending:
            call_command("migrate", verbosity=0, interactive=False)
        if ShareLink.objects.filter(is_remembered=False).exists():  # after a restore too
            from studies.sharing.released_links import remember_released_links

            remember_released_links()
