"""`valab up`, with its database, broker and files all on one small disk of the test's own."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from studies.files.disk import DISK_FULL
from tests.faults.driving import NEW_OWNER, Researcher, at_gate
from tests.live import Lab, wait_until
from tests.requirements import missing, program


class LabOnSmallDisk(Lab):
    """The disk is mounted only for `holder`'s namespace, and goes when its last process does."""

    def __init__(self, home, holder):
        super().__init__(home, VALAB_LEASE_S="5")
        self.enter = [
            "nsenter",
            f"--target={holder}",
            "--user",
            "--mount",
            "--preserve-credentials",
        ]
        self.ballast = Path(f"/proc/{holder}/root{home}/ballast")

    def start(self, *arguments, **options):
        command = [*self.enter, sys.executable, "-m", "labsite", *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def fill(self, leaving=0):
        room = shutil.disk_usage(self.ballast.parent).free - leaving
        with suppress(OSError), self.ballast.open("ab") as file:
            file.write(bytes(room if leaving else room + 2**20))


@pytest.fixture(scope="module")
def small_lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("small-disk")
    script = 'mount -t tmpfs -o size=48m small "$0" && echo mounted && exec cat'
    command = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, home]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            missing("this system gives no private mount namespaces")
        lab = LabOnSmallDisk(home, holder.pid)
        lab.token = lab.python(NEW_OWNER)
        with lab.up():
            yield lab


@pytest.fixture
def lab(small_lab):
    yield small_lab
    small_lab.ballast.unlink(missing_ok=True)


@pytest.mark.parametrize("leaving", [2**21, 0])
def test_an_upload_says_that_the_disk_is_full_and_carries_on_later(lab, leaving):
    researcher = Researcher(lab, f"Upload {leaving}")
    content = bytes(range(256)) * 2**15  # a whole piece, as a browser sends
    _, file, _ = researcher.announce(content, "clip.bin")
    lab.fill(leaving)
    assert DISK_FULL in researcher.ask("PUT", file, data=content).text
    lab.ballast.unlink()
    researcher.upload(content, "clip.bin")
    (arrived,) = lab.ballast.parent.glob("studies/*/uploads/*/upload/clip.bin")
    assert arrived.read_bytes() == content
    arrived.unlink()


def test_a_job_says_that_the_disk_is_full_and_leaves_nothing(lab, tmp_path):
    researcher = Researcher(lab, "Large job")
    (tmp_path / "open").touch()
    ended = researcher.ended(*researcher.enqueue(tmp_path, megabytes=60))
    assert (ended["state"], ended["message"]) == ("failed", DISK_FULL)
    assert researcher.count("participants") == 0
    assert not list(lab.ballast.parent.glob("studies/*/scratch/*"))


def test_a_job_ends_even_if_the_database_had_no_room_to_say_so(lab, tmp_path):
    researcher = Researcher(lab, "No room at all")
    (job,) = researcher.enqueue(tmp_path)
    process = Path(f"/proc/{at_gate(tmp_path)}")
    lab.fill()
    (tmp_path / "open").touch()
    wait_until(lambda: not process.exists(), "the attempt ends")
    lab.ballast.unlink()
    ended = researcher.ended(job)
    outcome = ended["state"], ended["message"], researcher.count("participants")
    assert outcome in [("failed", DISK_FULL, 0), ("done", "", 1)]
    researcher.done(*researcher.enqueue(tmp_path))
