"""How version-1.tar.xz was written. It runs only on that release, and its output never changes.

    git worktree add ../released 768e26d
    PYTHONPATH=../released python tests/upgrades/write_version_1.py OUT.tar.xz

All of its people and signals are simulated.
"""

# ruff: noqa: E402, I001
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import django
import numpy as np

OUT = Path(tempfile.mkdtemp())
HOME = OUT / "home"
HOME.mkdir()
(HOME / "secret-key").write_text("the key of a simulated lab, which guards nothing at all")
os.environ |= {"VALAB_HOME": str(HOME), "DJANGO_SETTINGS_MODULE": "labsite.settings"}
django.setup()

from types import SimpleNamespace

from django.core.management import call_command
from django.db import connection
from django.test import Client, override_settings
from django.test.utils import setup_test_environment
from django.utils import timezone

from processing.evaluation.settings import RunSpec
from processing.methods import method_names
from processing.simulation import simulate
from processing.simulation.demo import write_layout
from processing.simulation.videos import write_video
from studies.access.invitations import invite
from studies.access.models import Invitation, Role, User
from studies.access.studies import create_study
from studies.api.tokens import issue
from studies.catalog.models import Trial
from studies.collection.models import RatingLink
from studies.custody.withdrawing import withdraw
from studies.jobs import lifecycle
from studies.jobs.models import Job
from studies.quality.editing import make_edit, set_exclusion
from studies.quality.preprocessing import start_preprocessing
from studies.recordings.models import Channel
from studies.runs.series import start_sweep
from studies.runs.starting import start_application, start_run
from tests.cast import PASSWORD, make_user, signed_in, work
from tests.collection.rater import Rater, ended
from tests.intake import steps
from tests.live import Lab
from tests.processing.methods.registry import quick_spec
from tests.services import Postgres
from tests.sharing.links import make_link

FAR_OFF = datetime(2200, 1, 1, tzinfo=UTC)
setup_test_environment()
call_command("migrate", verbosity=0)


def finish():
    for job in work():
        assert job.state == "done", (job.title, job.message)


def run(spec, **fields):
    started = start_run(study, owner, spec, **fields)
    finish()
    return study.runs.get(pk=started.pk)


def quick(target="valence", **settings):
    return RunSpec("features", target, "", {"features": ["statistics"]} | settings)


# Accounts, and a study that arrives through the browser.
owner, editor, viewer, former = map(make_user, ("owner", "editor", "viewer", "former"))
User.objects.filter(pk=owner.pk).update(is_admin=True)
User.objects.filter(pk=former.pk).update(is_active=False)
study = create_study(owner, "Films", "films")
study.memberships.create(user=editor, role=Role.EDITOR)
study.memberships.create(user=viewer, role=Role.VIEWER)
cast = SimpleNamespace(study=study, editor=signed_in(editor))
with tempfile.TemporaryDirectory() as name:
    (folder := Path(name, "films") / "videos").mkdir(parents=True)
    channels = ("ecg", "ppg", "eda")
    simulation = simulate(7, 4, 24, channels, 100, baseline_s=16, filler_s=4)
    write_layout(folder.parent, simulation)
    write_video(simulation.clips[0], folder / f"{simulation.clips[0].code}.mp4")
    packed = Path(shutil.make_archive(f"{name}/films", "zip", folder.parent)).read_bytes()
assert steps.import_study(cast, {"films.zip": packed}).state == "done"
finish()
study.refresh_from_db()
video = study.stimuli.get(form="video")
sam = f"stimulus,arousal (1-9),emotion\n{video.code},7,fear"
steps.add(cast, {"P01_sam.csv": sam})
people = {person.code: person for person in study.participants.all()}

# A withdrawal erases a run and suspends its link.
erased = run(quick(keep_model=True))
suspended = make_link(study, [erased], label="Suspended", expires_at=FAR_OFF)
withdraw(people.pop("P07"), owner)

# Review: corrections and exclusions.
start_preprocessing(study, editor)
finish()
ecg = Channel.objects.get(recording__visit__participant=people["P01"], kind="ecg")
make_edit(ecg, editor, "artefact", 2, 4)
beats = ecg.review.layers.filter(form="beats").first()
beat_s = float(np.load(beats.file.path)[20])
make_edit(ecg, editor, "delete_beat", beat_s, beat_s)
make_edit(ecg, editor, "add_beat", beat_s + 0.05, beat_s + 0.05)
set_exclusion(study, editor, people["P06"], "Fell asleep")
stale = run(quick("arousal"))
shown = Trial.objects.filter(visit__participant=people["P02"], role="stimulus")
set_exclusion(study, editor, shown.last(), "Sneezed")
pulse = Channel.objects.get(recording__visit__participant=people["P06"], kind="ppg")
set_exclusion(study, editor, pulse, "Loose strap")
video.scenes.create(name="Opening", start_s=0, end_s=4, author=editor)
video.comments.create(start_s=2, text="P03 jumps here", author=viewer)

# Ratings in the browser: one person has finished, one is halfway, one has not agreed yet.
task = study.rating_tasks.create(rate_after=True)
task.videos.add(video)
done, halfway, invited = Rater(task, "R01"), Rater(task, "R02"), Rater(task, "R03", agree=False)
overall = {"kind": "overall", "video": 1, "values": [3, 8]}
for rater, until_s, rest in ((done, 24, [ended(), overall]), (halfway, 8, [])):
    report = rater.samples(0, until_s)
    report["rows"] = [[t, clock, 1 + t / 4, 7.0] for t, clock, *_ in report["rows"][1::2]]
    assert rater.send(report, *rest) == 204
start_preprocessing(study, editor)
finish()

# A run and a saved model of each method, and each other kind of run.
trained = {"keep_model": True, "participants": ["P01", "P02", "P03", "P04"]}
special = {"personal-kld": {"protocol": "unseen-people", "step_s": 2}}
kept = {n: run(quick_spec(n, **trained, **special.get(n, {}))) for n in method_names()}
applied = {}
for name, source in kept.items():
    applied[name] = start_application(source, study, owner, ["P05"])
    finish()
trained["more_targets"] = ["arousal"]
classifier = run(quick("valence-2", **trained))
run(quick_spec("ecg-vs-ppg", "as-published"))
run(
    quick_spec("dynamic-field", participants=trained["participants"]),
    source=run(quick("arousal-2")),
)
run(quick(max_features=2), kind="selection")
sweep = start_sweep(study, owner, quick(), "window_s", ["4", "8"], None)
finish()
lifecycle.cancel(start_run(study, owner, quick("quadrant")).job)
people["P04"].code = "Z04"
people["P04"].save()

links = {
    "open": make_link(
        study, kept.values(), [video], expires_at=FAR_OFF, with_media=True, with_individuals=True
    ),
    "locked": make_link(study, [classifier], password=PASSWORD, expires_at=FAR_OFF),
    "revoked": make_link(study, [classifier], expires_at=FAR_OFF, revoked_at=timezone.now()),
    "suspended": suspended,
}
links["open"].series.add(sweep)
Client().get(links["open"].url)
invitation = invite(study, owner, Role.VIEWER, "A colleague")
for model in (Invitation, RatingLink):
    model.objects.update(expires_at=FAR_OFF)
token = issue(owner, "Laptop")

# What the release answered, for later ones to be held to.
browser, script = signed_in(owner), Client(headers={"Authorization": f"Bearer {token}"})
api = ["participants", "stimuli", "trials?limit=1000"]
for each in study.runs.exclude(result=None).order_by("pk"):
    api += [f"runs/{each.pk}", f"runs/{each.pk}/result", f"runs/{each.pk}/predictions.csv"]
answers = {}
for path in api:
    response = script.get(f"/api/v1/studies/films/{path}")
    if response.status_code == 200:
        text = response.getvalue().decode()
        answers[path] = text if path.endswith(".csv") else json.loads(text)
for name, source in kept.items():
    (OUT / "models").mkdir(exist_ok=True)
    shutil.copyfile(source.model.path, OUT / "models" / f"{name}.zip")

# A second study from an archive, whose models count as another lab's.
call_command("export_study", "films", OUT / "archive.zip", stdout=io.StringIO())
with override_settings(SECRET_KEY="the key of another simulated lab"):
    os.chdir(OUT)
    call_command("import_study", "archive.zip", "--study", "copy", stdout=io.StringIO())
Job.objects.filter(task__endswith="import_path").update(arguments={"path": "archive.zip"})

# Unfinished work: an upload that is half reviewed, a failed job and two queued ones.
steps.import_study(cast, {"nothing.zip": b"not a zip"})
cast.editor.post(f"{steps.ADD}{study.batches.get().pk}/discard/")
batch = steps.review(cast, {"P08_eda.csv": steps.eda(), "export.csv": steps.eda(seed=1)})
queued = start_run(study, owner, quick("condition"))
start_preprocessing(study, editor)

trial = Trial.objects.filter(visit__participant=people["P01"], stimulus=video).get()
pages = ["", "participants/", "stimuli/", "runs/", "quality/", "features/", "features/table.csv"]
pages += ["screening/", f"screening/{video.pk}/", "share/", "custody/"]
pages += [f"quality/channels/{ecg.pk}/", f"participants/trials/{trial.pk}/"]
pages = [f"/s/films/{page}" for page in pages]
pages += [row.get_absolute_url() for row in (people["P01"], task, sweep, links["open"], batch)]
pages += [row.get_absolute_url() for row in study.runs.order_by("pk")]
for page in pages:
    assert browser.get(page, follow=True).status_code == 200, page
facts = {
    "password": PASSWORD,
    "token": token,
    "invitation": invitation,
    "share_links": {name: link.url for name, link in links.items()},
    "rating_links": {"done": done.url, "halfway": halfway.url, "invited": invited.url},
    "kept": {name: source.pk for name, source in kept.items()},
    "applied": {name: each.pk for name, each in applied.items()},
    "erased": erased.pk,
    "stale": stale.pk,
    "queued": queued.pk,
    "batch": batch.pk,
    "pages": pages,
    "answers": answers,
}
(OUT / "facts.json").write_text(json.dumps(facts, indent=1))
call_command("backup", OUT / "backup.zip", stdout=io.StringIO())
connection.close()

with Postgres() as postgres, tempfile.TemporaryDirectory() as name:
    Lab(Path(name), VALAB_DATABASE_URL=postgres.url).valab("restore", OUT / "backup.zip")
    dump = [postgres.programs / "pg_dump", "--no-owner", "--file", OUT / "postgresql.sql"]
    subprocess.run([*dump, postgres.url], check=True)


def portable(member):
    """Without caches, locks, the broker's messages and this machine's accounts."""
    name = Path(member.name).name
    if name in ("cache", "scratch") or name.endswith(".lock") or name.startswith("broker"):
        return None
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


with tarfile.open(sys.argv[1], "w:xz", preset=9) as file:
    for path in sorted(OUT.iterdir()):
        file.add(path, path.name, filter=portable)
shutil.rmtree(OUT)
