"""A real S3 server. The web server, each worker and the sweeper have a home of their own."""

import hashlib
import io
import shutil
import zipfile
from contextlib import ExitStack

import psutil
import psycopg
import pytest
import requests

from tests.faults.driving import NEW_OWNER, Researcher, answers, at_gate, study_zip
from tests.live import Lab, wait_until
from tests.services import Seaweed, lab_on_servers
from tests.uploads.steps import eda

WITHDRAW = """
from studies.withdrawal.withdraw import withdraw
withdraw(study.participants.first(), None)
"""
DELETE = "from studies.withdrawal.delete_study import delete_study; delete_study(study)"
VIDEO = """
from tests.cast import signed_in
stimulus = study.stimuli.exclude(playable=None).first()
browser = signed_in(study.memberships.get().user)
print(stimulus.pk, stimulus.playable.sha256, browser.cookies["sessionid"].value)
"""


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """The web server's lab, with `hosts` by name, the `bucket` and its `database`."""
    homes = tmp_path_factory.mktemp("hosts")
    with ExitStack() as running:
        bucket = running.enter_context(Seaweed(tmp_path_factory.mktemp("bucket")))
        lab = running.enter_context(lab_on_servers(homes / "web"))
        lab.environment |= bucket.variables | {"VALAB_SECRET_KEY": "s" * 50, "VALAB_LEASE_S": "5"}
        lab.bucket, lab.token, lab.hosts = bucket, lab.python(NEW_OWNER), {}
        lab.database = running.enter_context(psycopg.connect(lab.postgres.url, autocommit=True))
        commands = {
            "web": ["serve", "--port", lab.port],
            "prepare": ["worker", "--queue", "prepare"],
            "train": ["worker", "--queue", "train"],
            "sweeper": ["sweep"],
        }
        for name, command in commands.items():
            lab.hosts[name] = host = elsewhere(lab, homes / name)
            running.callback(running.enter_context(host.start(*command)).kill)
        wait_until(lambda: answers(lab), "the web server answers")
        yield lab


def elsewhere(lab, home, **variables):
    return Lab(home, **lab.environment | {"VALAB_HOME": str(home)} | variables)


def held(host, pattern="**/*"):
    """The names of a host's files that belong to any study."""
    return {path.name for path in (host.home / "studies").glob(pattern) if path.is_file()}


def rows(web):
    found = web.database.execute("SELECT study_id, key FROM files_storedfile")
    return {f"{study_id}/{key.hex}" for study_id, key in found}


def test_a_study_lives_and_is_erased_with_no_shared_disk(web, tmp_path):
    researcher, bucket, hosts = Researcher(web, "Films"), web.bucket, web.hosts.values()
    researcher.done(researcher.post(researcher.upload(study_zip(tmp_path)) + "/import"))
    researcher.post("/preprocess")
    run = researcher.post("/runs", target="arousal", settings={"keep_model": True})
    researcher.settled()
    assert researcher.get(f"/runs/{run['id']}/result")
    assert bucket.names("studies/") == rows(web)
    wait_until(lambda: not bucket.names("uploads/"), "the upload has left the bucket")
    wait_until(lambda: not held(web, "*/uploads/**/*"), "the upload has left the web server")

    stimulus, sha256, session = researcher.python(VIDEO).split()
    url = f"{web.url}/s/films/stimuli/{stimulus}/media/playable/"
    head, tail = (
        requests.get(url, cookies={"sessionid": session}, headers={"Range": f"bytes={span}"})
        for span in ("0-99", "100-")
    )
    assert (head.status_code, len(head.content)) == (206, 100)
    assert hashlib.sha256(head.content + tail.content).hexdigest() == sha256

    # A host that reads everything, and is then off during the withdrawal.
    spare = elsewhere(web, tmp_path / "spare")
    spare.valab("backup", tmp_path / "backup.zip")
    before, train = rows(web), web.hosts["train"]
    assert held(train, "*/cache/*.npz")
    researcher.python(WITHDRAW)
    erased = {f"{name.partition('/')[2]}.copy" for name in before - rows(web)}
    assert bucket.names("studies/") == rows(web)
    assert erased
    assert erased <= held(spare)
    with spare.start("serve", "--port", spare.port) as late:
        try:
            for host in (*hosts, spare):
                wait_until(lambda host=host: not erased & held(host), "its copies are gone")
                wait_until(lambda host=host: not held(host, "*/cache/*.npz"), "its cache is gone")
        finally:
            late.kill()

    changed, lost = (f"lab/studies/{name}" for name in sorted(rows(web))[:2])
    bucket.client.put_object(Bucket="files", Key=changed, Body=b"?")
    bucket.client.delete_object(Bucket="files", Key=lost)
    faults = spare.attempt("verify").stdout.splitlines()  # which has good copies of both
    assert sorted(line.partition(":")[0] for line in faults) == ["changed", "missing"]

    new = Lab(tmp_path / "new", **bucket.variables)
    assert "is not empty" in new.attempt("restore", tmp_path / "backup.zip").stderr
    new.environment["VALAB_STORAGE_URL"] += "-restored"
    new.valab("restore", tmp_path / "backup.zip")
    assert f"checked: {len(before)}, all whole. Orphans: 0" in new.valab("verify")

    researcher.python(DELETE)
    assert not bucket.names("studies/")
    wait_until(lambda: not any(map(held, hosts)), "no host has anything of the study")


def test_a_zip_that_one_host_surveyed_is_added_by_another(web, tmp_path):
    researcher = Researcher(web, "Loose files")
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("P01/eda.csv", eda())
    batch = researcher.upload(packed.getvalue(), "files.zip")
    researcher.done(researcher.post(f"{batch}/survey"))
    shutil.rmtree(web.hosts["prepare"].home / "studies")  # now it is as good as another host
    assert researcher.done(researcher.post(f"{batch}/add"))["message"] == "Added 1 file."


def test_a_killed_job_leaves_nothing_in_the_bucket(web, tmp_path):
    researcher = Researcher(web, "Killed")
    (job,) = researcher.enqueue(tmp_path, wait_in="transaction", megabytes=20)
    process = psutil.Process(at_gate(tmp_path))
    assert len(web.bucket.names("studies/") - rows(web)) == 1
    process.kill()
    (tmp_path / "open").touch()
    researcher.done(job)
    wait_until(lambda: web.bucket.names("studies/") == rows(web), "only committed files are left")
    wait_until(lambda: not web.bucket.names("unsettled/"), "no mark is left")


@pytest.mark.parametrize(
    ("variable", "message"),
    [("ACCESS_KEY", "with the keys in"), ("SECRET_KEY", "refused (SignatureDoesNotMatch)")],
)
def test_missing_or_wrong_keys_are_named(web, tmp_path, variable, message):
    wrong = {f"VALAB_STORAGE_{variable}": "" if variable == "ACCESS_KEY" else "wrong"}
    assert message in elsewhere(web, tmp_path, **wrong).attempt("verify").stderr


def test_a_bucket_that_is_down_is_named(web, tmp_path):
    """The last in this module, because starting the bucket again is slow."""
    researcher = Researcher(web, "Outage")
    _, file, _ = researcher.announce(b"time", "a.csv")
    (tmp_path / "open").touch()
    web.bucket.stop()
    assert "storage does not answer" in researcher.ask("PUT", file, data=b"time").text
    assert researcher.announce(b"time", "a.csv")[2] == 0
    ended = researcher.ended(*researcher.enqueue(tmp_path))
    assert (ended["state"], "storage does not answer" in ended["message"]) == ("failed", True)
