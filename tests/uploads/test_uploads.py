import io
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from processing.readers.limits import MAX_FILE_BYTES
from studies.catalog.models import Trial, Visit
from studies.uploads import transfers
from studies.uploads.models import Batch, Upload
from tests.cast import work
from tests.uploads.steps import ADD, PAGES, announce, drop, eda, put, ramp, run

FILE = {"name": "P01/eda.csv", "size": 10, "modified": 1}


def test_a_file_carries_on_where_it_stopped_and_a_repeated_piece_is_harmless(cast):
    (reply,) = announce(cast, FILE)
    put(cast, reply, 0, b"0123")
    assert put(cast, reply, 6, b"6789").json() == {"received": 4}
    assert announce(cast, FILE) == [reply | {"received": 4}]
    assert "did not fully arrive" in cast.editor.get(ADD).text
    put(cast, reply, 4, b"456789")
    assert put(cast, reply, 0, b"0123").json() == {"received": 10}
    assert Upload.objects.get().path.read_bytes() == b"0123456789"


def test_a_changed_file_starts_again_but_never_replaces_a_whole_one(cast):
    put(cast, announce(cast, FILE)[0], 0, b"0123")
    (again,) = announce(cast, FILE | {"modified": 2})
    assert again["received"] == 0
    put(cast, again, 0, b"abcdefghij")
    assert "differs from a file of that name" in announce(cast, FILE)[0]["refusal"]


@pytest.mark.parametrize(
    "name", ["../x.csv", "/x.csv", "a/../../x", "C:x.csv", "a\\..\\..\\x", "", "a\0b", "x" * 300]
)
def test_a_name_that_cannot_be_stored_is_refused(cast, home, name):
    assert "Rename it" in announce(cast, {"name": name, "size": 1})[0]["refusal"]
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_a_file_over_the_limit_is_refused_before_it_is_sent(cast):
    large, small = announce(cast, {"name": "big.edf", "size": MAX_FILE_BYTES + 1}, FILE)
    assert (large["id"], small["refusal"]) == (None, "")
    assert "the limit is 100 GB" in large["refusal"]
    assert put(cast, small, 0, b"x" * 11).status_code == 409


def test_a_cut_file_never_passes_for_a_whole_one(cast):
    put(cast, announce(cast, FILE)[0], 0, b"0123")
    batch = Batch.objects.get()
    assert "has not fully arrived" in cast.editor.post(f"{ADD}{batch.pk}/survey/", follow=True).text
    assert work() == []


def test_an_abandoned_upload_is_cleared(cast, django_capture_on_commit_callbacks):
    folder = drop(cast, {"P01.csv": eda()}).folder
    transfers.clear_abandoned()
    Batch.objects.update(touched_at=timezone.now() - transfers.KEPT_FOR - timedelta(minutes=1))
    assert folder.exists()
    with django_capture_on_commit_callbacks(execute=True):
        transfers.clear_abandoned()
    assert not folder.exists()


STUDY = {
    "trials.csv": "participant,stimulus,start,end\n"
    "P01,storm,2024-07-01 10:00:00,2024-07-01 10:00:20",
    "annotations/P01/ratings.csv": ramp(),
    "recordings/P01/eda.csv": eda(start=1719824400),
}


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.mark.parametrize("files", [STUDY, {"study.zip": zipped(STUDY)}], ids=["folder", "zip"])
def test_a_whole_study_is_read_in_the_studys_zone_and_not_kept(
    cast, files, django_capture_on_commit_callbacks
):
    cast.study.time_zone = "Europe/Dublin"
    cast.study.save()
    batch = drop(cast, files)
    assert "This looks like a study in the plain layout" in cast.editor.get(ADD).text
    with django_capture_on_commit_callbacks(execute=True):
        run(cast, f"{ADD}{batch.pk}/import/")
    assert not batch.folder.exists()
    assert Visit.objects.get().recordings.get().offset_s == 0

    trial = Trial.objects.get()
    moved = {"code": "storm", "onset_s": 30, "duration_s": 20, "role": "stimulus"}
    cast.editor.post(f"{PAGES}trials/{trial.pk}/edit/", moved)
    assert trial.annotations.get().rating().values[0] == 4
