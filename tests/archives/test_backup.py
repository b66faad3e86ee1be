"""Whole labs, driven by their commands."""

import io
import json
import threading
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from processing.errors import InputError
from studies.archives import backups, bundles, write_rows
from studies.files.folders import files_folder
from studies.files.store import release_unused
from tests import examples
from tests.archives.contents import CODE
from tests.live import Lab
from tests.services import Postgres

RUN = ("--method", "features", "--target", "valence", "--set", "features=statistics", "--json")
FILL = """
from studies.access.studies import create_study
from tests.cast import make_user
from tests.archives.contents import fill
user = make_user('owner')
study = create_study(user, 'Films')
fill(study, user)
print(study.runs.get().summary.headline_score)
"""
DESCRIBE = """
from studies.access.models import Study
from studies.runs.inputs import stale_reasons
from tests.cast import PASSWORD
study = Study.objects.get()
user = study.memberships.get().user
print(user.check_password(PASSWORD), stale_reasons(study, study.runs.all()))
"""
WITHDRAW = f"""
from datetime import timedelta
import psycopg
from django.db import connection
from studies.catalog.models import Participant
from studies.withdrawal import database_files, leftovers
from studies.withdrawal.models import Erasure
from studies.withdrawal.withdraw import withdraw

def rewritten():
    with connection.cursor() as cursor:
        cursor.execute("SELECT relname, relfilenode FROM pg_class WHERE relkind = 'r'")
        return set(cursor.fetchall()) - before

def still_to_do():
    leftovers.finish_erasures()
    return watched - dict(rewritten()).keys(), Erasure.objects.count()

before, watched = set(), {{'access_user', 'catalog_participant', 'recordings_annotation'}}
before = rewritten()
connection.cursor().execute('ANALYZE')
withdraw(Participant.objects.get(code='{CODE}'), None)
assert not rewritten()
leftovers.SETTLES_IN, database_files._LARGE_BYTES = timedelta(0), 0
assert still_to_do() == (watched, 1)  # large tables wait for a quiet lab
database_files._QUIET_FOR = timedelta(0)
with psycopg.connect(**connection.get_connection_params()) as reader:
    reader.execute('LOCK catalog_participant IN ACCESS SHARE MODE')
    usual, database_files._OLD_AFTER = database_files._OLD_AFTER, timedelta(0)
    assert still_to_do() == (watched, 1)  # an old transaction holds up all of it
    database_files._OLD_AFTER = usual
    assert still_to_do() == ({{'access_user', 'catalog_participant'}}, 1)
assert still_to_do() == ({{'access_user'}}, 0)
connection.cursor().execute('CHECKPOINT')
"""


def rerun(lab):
    return json.loads(lab.valab("run", "films", *RUN))["scores"]["model"]["rmse"]


def test_scores_survive_a_backup_into_postgresql_and_an_archive_out_of_it(lab, tmp_path):
    score = float(lab.python(FILL))
    lab.valab("backup", backup := tmp_path / "backup.zip")
    assert "is whole" in lab.valab("verify", backup)
    assert "not empty" in lab.attempt("restore", backup).stderr

    with Postgres() as postgres:
        server = Lab(tmp_path / "server", VALAB_DATABASE_URL=postgres.url)
        server.valab("restore", backup)
        assert rerun(server) == score
        server.valab("export_study", "films", archive := tmp_path / "films.zip")
        server.valab("backup", backup)
        server.python(WITHDRAW)
        tables = [path for path in Path(postgres.folder, "base").rglob("*") if path.is_file()]
        # The audit entry, and its sample among the planner's statistics.
        assert 1 <= sum(path.read_bytes().count(CODE.encode()) for path in tables) <= 2

    (back := Lab(tmp_path / "back")).valab("restore", backup)
    assert back.python(DESCRIBE) == "True {}"
    assert "all whole. Orphans: 0" in back.valab("verify")
    (empty := Lab(tmp_path / "empty")).valab("import_study", archive, "--study", "films")
    assert rerun(empty) == score


def test_a_backup_holds_one_moment_and_holds_up_no_writer(committed, tmp_path, monkeypatch):
    study = examples.populate(committed.study)
    write_tables = write_rows._write_tables

    def remove_someone():
        study.participants.first().delete()
        release_unused(study)
        connection.close()

    def disturbed(tables, folder, adjust):
        def meanwhile(model, row):
            if not writer.ident:
                writer.start()
                writer.join()
            return adjust(model, row)

        files = write_tables(tables, folder, meanwhile)
        seen.append(len(files))
        return files

    writer, seen = threading.Thread(target=remove_someone), []
    monkeypatch.setattr(write_rows, "_write_tables", disturbed)
    backups.back_up(path := tmp_path / "backup.zip")
    assert seen == [8, 6]  # the first moment's files were gone, so it took another
    with bundles.reading(path) as bundle:
        assert sum(name.startswith("files/") for name in bundle.manifest.checksums) == 6


def test_verify_names_changed_missing_and_orphaned_files(cast, tmp_path):
    changed, missing, *_ = examples.populate(cast.study).files.all()
    changed.path.write_bytes(b"rot")
    with pytest.raises(InputError, match="no longer matches its checksum"):
        backups.back_up(tmp_path / "backup.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    missing.path.unlink()
    (orphan := files_folder(cast.study.pk) / "stray").touch()
    with pytest.raises(CommandError, match="not whole: 2"):
        call_command("verify", stdout=(out := io.StringIO()))
    for line in (f"changed: {changed.path}", f"missing: {missing.path}", f"orphan: {orphan}"):
        assert line in out.getvalue()
