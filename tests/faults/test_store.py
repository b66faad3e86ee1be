"""The order of the store's writes, on which surviving a crash rests."""

import os

from django.db import connection

from studies.files import unsettled
from studies.files.folders import files_folder
from studies.jobs import lifecycle, sweeper
from studies.jobs.perform import perform
from tests.examples import stored_file
from tests.faults.driving import save_file


def save(study, gate):
    (gate / "open").touch()
    job = save_file.create(study, None, "Save", gate=str(gate))
    perform(lifecycle.claim(job.pk))


def test_a_file_is_flushed_before_its_transaction_and_its_name_within(cast, tmp_path, monkeypatch):
    outside, flushed, fsync = len(connection.atomic_blocks), {}, os.fsync

    def watch(descriptor):
        flushed[os.fstat(descriptor).st_ino] = len(connection.atomic_blocks) > outside
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watch)
    save(cast.study, tmp_path)
    path = cast.study.files.get().path
    assert (flushed[path.stat().st_ino], flushed[path.parent.stat().st_ino]) == (False, True)


def test_only_the_files_of_a_rolled_back_job_are_erased(cast, tmp_path):
    kept = stored_file(cast.study).path
    (unknown := kept.with_name("from-another-database")).touch()
    save(cast.study, tmp_path)
    before = set(files_folder(cast.study.pk).iterdir())
    # The next job's own participant clashes with this one, after it has kept its file.
    cast.study.participants.create(code=f"job {cast.study.jobs.get().pk + 1}")
    save(cast.study, tmp_path)
    assert len(set(files_folder(cast.study.pk).iterdir()) - before) == 1

    sweeper.settle_files()

    assert set(files_folder(cast.study.pk).iterdir()) == before >= {kept, unknown}
    assert not [mark for mark in unsettled.marks() if mark.maker.startswith("job-")]
