import hashlib
import io
import json
import shutil
import zipfile

import pytest
from django.core.management import call_command

from processing.errors import InputError
from studies.access.models import Study, User
from studies.access.studies import create_study
from studies.archives import inventory
from studies.archives.backups import verify_lab
from studies.archives.inventory import rows_of
from studies.archives.models import HeldModel
from studies.catalog.withdrawn_codes import WithdrawnCodes
from studies.files.folders import files_folder
from studies.jobs import lifecycle
from studies.quality.preprocessing import changed_since, start_preprocessing
from studies.runs.inputs import stale_reasons
from studies.runs.start_run import start_again
from tests import examples
from tests.archives.contents import CODE, fill, plain_values, quick_run
from tests.cast import work
from tests.uploads import steps

HISTORY = ("access.AuditEntry", "jobs.Job", "jobs.LogLine")


def valab(*arguments):
    return call_command(*map(str, arguments), stdout=io.StringIO())


def restored(path, slug="copy"):
    valab("import_study", path, "--study", slug)
    return Study.objects.get(slug=slug)


def members_of(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def rewrite(path, members, with_checksums=True):
    if with_checksums:
        manifest = json.loads(members["valab.json"])
        sums = {name: hashlib.sha256(members[name]).hexdigest() for name in manifest["checksums"]}
        members["valab.json"] = json.dumps(manifest | {"checksums": sums}).encode()
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            file.writestr(name, content)


def with_rows_changed(members, table, **changes):
    name = f"tables/{table}.jsonl"
    rows = (json.loads(line) | changes for line in members[name].splitlines())
    return members | {name: "\n".join(map(json.dumps, rows)).encode()}


@pytest.fixture
def archive(cast, tmp_path):
    fill(cast.study, cast.owner.user)
    WithdrawnCodes(cast.study).add(["P99"])
    valab("export_study", "films", path := tmp_path / "films.zip")
    return path


def test_every_model_is_archived_or_left_out_on_purpose():
    named = [*inventory.ARCHIVED.values(), *inventory.LAB_ONLY.values(), *inventory.PASSING]
    models = sorted(model._meta.label for model in inventory.own_models())
    assert sorted(named) == models, "Give each model one line in studies/archives/inventory.py."


def test_a_study_is_restored_whole_beside_its_original_and_reruns_alike(cast, archive):
    original, copy = cast.study, restored(archive)
    for model in set(inventory.archived_tables()) - {HeldModel}:
        count = rows_of(model, original).count()
        assert count, f"Add a {model._meta.label} to `fill` in tests/archives/contents.py."
        assert model._meta.label in HISTORY or rows_of(model, copy).count() == count
    adapted = (*HISTORY, "sharing.SeenMeans")  # whose arrays hold ids
    assert plain_values(copy, adapted) == plain_values(original, adapted)
    assert (copy.name, verify_lab().faults) == ("Films", {})
    person = copy.participants.get(code=CODE)
    assert person.rating_links.get().token_digest is None
    entry = copy.audit_entries.get(action="Edited a participant")
    assert (entry.participant_key, entry.actor) == (person.pk, None)
    assert entry.detail.endswith("(by Owner)")
    assert changed_since(copy) == []

    run = copy.runs.get()
    assert stale_reasons(copy, [run]) == {}
    assert cast.owner.get(run.get_absolute_url()).status_code == 200
    again = start_again(run, None)
    work()
    again.refresh_from_db()
    assert again.summary.scores == original.runs.get().summary.scores
    withdrawal = cast.owner.get(f"/s/copy/custody/withdraw/{person.pk}/")
    assert "The same recordings are also in" in withdrawal.text


def test_an_archive_holds_no_secret_and_nothing_of_another_study(cast, archive):
    quick_run(create_study(cast.outsider.user, "Unrelated"))
    link = cast.study.participants.get(code=CODE).rating_links.get()
    valab("export_study", "films", archive)
    members = members_of(archive)
    for secret in (link.token_digest, cast.owner.user.password, cast.owner.user.email, "Unrelated"):
        assert secret.encode() not in b"".join(members.values())
    assert sum(name.startswith("files/") for name in members) == cast.study.files.count()


def test_the_button_and_the_drop_zone(cast):
    quick_run(source := create_study(cast.owner.user, "Source"))
    cast.owner.post("/s/source/custody/archive/")
    work()
    content = b"".join(cast.owner.get("/s/source/custody/archive/").streaming_content)
    batch = steps.drop(cast, {"source.zip": content})
    steps.run(cast, f"{steps.ADD}{batch.pk}/import/")
    assert cast.study.runs.get().summary == source.runs.get().summary
    assert not cast.study.downloads.exists()


def test_an_unpacked_archive_restores_but_not_into_a_study_with_contents(cast, archive, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "folder" / "films")
    assert restored(tmp_path / "folder").participants.count() == 4
    with pytest.raises(InputError, match="is not empty"):
        restored(archive)


def test_no_restored_job_runs(cast, archive):
    start_preprocessing(cast.study)
    valab("export_study", "films", archive)
    cast.study.jobs.update(state="done")
    orders = {
        "task": "studies.uploads.import_study.import_path",
        "arguments": {"path": "elsewhere"},
    }
    rewrite(archive, with_rows_changed(members_of(archive), "jobs.job", **orders))
    job = restored(archive).jobs.get(state="cancelled")
    assert work() == []
    lifecycle.retry(job)
    assert "came with an archive" in work()[0].message


def test_another_labs_model_waits_for_an_administrator(cast, archive, settings):
    own_key, settings.SECRET_KEY = settings.SECRET_KEY, "the key of another lab"
    copy = restored(archive)
    settings.SECRET_KEY = own_key
    assert "came from another lab" in cast.owner.get("/s/copy/custody/").text
    cast.owner.post("/s/copy/custody/trust-models/")
    assert copy.runs.get().model is None
    User.objects.update(is_admin=True)
    cast.owner.post("/s/copy/custody/trust-models/")
    assert copy.runs.get().model.sha256 == cast.study.runs.get().model.sha256


def test_a_bad_archive_is_refused_with_its_cause_and_leaves_nothing(cast, archive):
    sound, target = members_of(archive), create_study(cast.owner.user, "Copy")
    outside = examples.stored_file(create_study(cast.outsider.user, "Unrelated"))
    file = next(name for name in sound if name.startswith("files/"))
    manifest = json.loads(sound["valab.json"])

    def refused(members, cause, with_checksums=True):
        rewrite(archive, dict(members), with_checksums)
        with pytest.raises(InputError, match=cause):
            restored(archive)
        assert not any(files_folder(target.pk).glob("*"))
        assert target.participants.count() == target.files.count() == 0

    refused(sound | {file: b"other"}, "does not match its checksum", False)
    refused(sound | {file: b"other"}, "not the file that its row describes")
    refused({name: sound[name] for name in sound if name != file}, "is missing", False)
    refused(sound | {"valab.json": b"[]"}, "cannot be read", False)
    refused(sound | {"valab.json": json.dumps({"format_version": 99})}, "newer VA Lab", False)
    refused(sound | {"valab.json": json.dumps(manifest | {"kind": "backup"})}, "valab restore")
    refused(sound | {"tables/catalog.visit.jsonl": b"{"}, "catalog.visit")
    for table, changes, cause in [
        ("recordings.channel", {"array_id": outside.pk}, "refers to a row that is not in it"),
        ("runs.run", {"source_id": cast.study.runs.get().pk}, "refers to a row that is not in it"),
        ("catalog.participant", {"code": "twin"}, "catalog.participant"),
        ("catalog.participant", {"is_admin": True}, "other columns"),
        ("catalog.participant", {"attributes": []}, "wrong shape"),
        ("catalog.trial", {"onset_s": float("inf")}, "not a number"),
        ("recordings.channel", {"kind": "aura"}, "unknown value"),
        ("recordings.channel", {"samples": 7}, "one channel"),
        ("catalog.stimulus", {"media_type": "text/html"}, "one stimulus"),
        ("runs.run", {"method": "unheard-of"}, "one run"),
    ]:
        refused(with_rows_changed(sound, table, **changes), cause)


def test_a_removed_runs_number_is_not_given_again_after_a_restore(cast, tmp_path):
    Study.objects.filter(pk=cast.study.pk).update(last_run_number=4, last_analysis_number=7)
    valab("export_study", "films", path := tmp_path / "films.zip")
    copy = restored(path)
    assert copy.take_number("last_run_number", copy.runs) == 5
    assert copy.take_number("last_analysis_number", copy.analyses) == 8
