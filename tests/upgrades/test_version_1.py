"""What version 1 stored opens whole today. write_version_1.py says what that is.

When one of these fails after a change to a model:

- a new model needs a line in studies/archives/inventory.py;
- a new column needs nothing, if its field has a default or may be null;
- a column that is dropped, renamed or filled by a migration needs a step in
  studies/archives/upgrades.py that does the same to a bundle's rows.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.live import CHECKOUT, Lab
from tests.services import Postgres

WITHDRAW = """
from studies.catalog.models import Participant
from studies.withdrawal.withdraw import withdraw
withdraw(Participant.objects.get(study__slug='films', code='P02'), None)
"""


@pytest.fixture(scope="session")
def frozen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("version-1")
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as file:
        file.extractall(folder, filter="data")
    return folder


def old_home(frozen, tmp_path, **variables):
    return Lab(shutil.copytree(frozen / "home", tmp_path / "old"), **variables)


def visit(lab, frozen, *checks):
    calls = "".join(f"; visitor.{check}()" for check in checks)
    return lab.python(
        f"from tests.upgrades.in_the_lab import Visitor; visitor = Visitor({str(frozen)!r}){calls}"
    )


def tables_of(lab):
    """As a new backup holds them, but for the log's entries on backups and a pin's time."""
    lab.valab("backup", path := lab.home.with_suffix(".zip"))
    with zipfile.ZipFile(path) as file:
        names = [name for name in file.namelist() if name.startswith("tables/")]
        tables = {name: map(json.loads, file.read(name).splitlines()) for name in names}
    return {
        name: [row | {"as_of": None} for row in rows if " the lab" not in row.get("action", "")]
        for name, rows in tables.items()
    }


def home_and_backup_agree(home, restored, frozen):
    restored.valab("restore", frozen / "backup.zip")
    migrated, upgraded = tables_of(home), tables_of(restored)
    for name, rows in migrated.items():
        assert upgraded[name] == rows, f"{name} needs a step in studies/archives/upgrades.py"
    return upgraded


def test_home_backup_and_archive_open_on_sqlite(frozen, tmp_path, lab):
    home = old_home(frozen, tmp_path)
    home_and_backup_agree(home, lab, frozen)
    checks = ("finds_it_whole", "imports_the_archive", "reads_every_page", "finishes_waiting_work")
    visit(home, frozen, *checks, "finishes_the_upload", "applies_every_model")


def test_home_backup_and_archive_open_on_postgresql(frozen, tmp_path):
    with Postgres() as server:
        load = [server.programs / "psql", "--quiet", "--set=ON_ERROR_STOP=1", server.url]
        subprocess.run(
            [*load, "--file", frozen / "postgresql.sql"], check=True, stdout=subprocess.DEVNULL
        )
        with psycopg.connect(server.url, autocommit=True) as database:
            database.execute("CREATE DATABASE postgres2")
        home = old_home(frozen, tmp_path, VALAB_DATABASE_URL=server.url)
        restored = Lab(tmp_path / "restored", VALAB_DATABASE_URL=f"{server.url}2")
        home_and_backup_agree(home, restored, frozen)
        visit(restored, frozen, "finds_it_whole", "imports_the_archive", "finishes_waiting_work")
        with psycopg.connect(server.url) as database:
            left = "SELECT 1 FROM pg_trigger WHERE NOT tgisinternal"
            left += " UNION SELECT 2 FROM pg_class WHERE relname ~ '^changes_'"
            assert database.execute(left).fetchall() == []


def test_they_open_after_a_migration_that_adds_a_column(frozen, tmp_path):
    models = shutil.copytree(Path(CHECKOUT, "studies"), tmp_path / "later/studies") / "catalog"
    source, line = (models / "models.py").read_text(), "class Participant(StudyData):\n"
    added = "    cohort = models.CharField(max_length=9, default='first')\n"
    (models / "models.py").write_text(source.replace(line, line + added))
    later = {"PYTHONPATH": f"{tmp_path}/later{os.pathsep}{CHECKOUT}", "PYTHONSAFEPATH": "1"}
    home, restored = old_home(frozen, tmp_path, **later), Lab(tmp_path / "restored", **later)
    assert "Add field cohort" in restored.valab("makemigrations", "catalog")

    people = home_and_backup_agree(home, restored, frozen)["tables/catalog.participant.jsonl"]
    assert {person["cohort"] for person in people} == {"first"}
    visit(restored, frozen, "finds_it_whole", "imports_the_archive")

    before = (home.home / "lab.sqlite3").read_bytes()
    refusal = Lab(home.home).attempt("verify")  # by today's code, which is now the older
    assert (refusal.returncode, "upgraded by a newer VA Lab" in refusal.stderr) == (1, True)
    assert (home.home / "lab.sqlite3").read_bytes() == before


def test_an_upgrade_keeps_the_old_database_until_someone_withdraws(frozen, tmp_path):
    def contents(path):
        with closing(sqlite3.connect(path)) as database:
            return list(database.iterdump())

    home = old_home(frozen, tmp_path)
    before, said = contents(home.home / "lab.sqlite3"), home.attempt("migrate").stderr
    (copy,) = (home.home / "before-upgrade").iterdir()
    assert str(copy) in said
    assert contents(copy) == before
    assert not any("changes_token" in line for line in contents(home.home / "lab.sqlite3"))
    home.python(WITHDRAW)
    assert not copy.exists()
