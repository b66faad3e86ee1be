"""Checks that run inside a lab which was made from the frozen files in `frozen`."""

import io
import json
import re
from pathlib import Path

import numpy as np
import polars as pl
from django.core.management import call_command
from django.test import Client
from django.test.utils import setup_test_environment

from studies.access.models import Study
from studies.archives.backups import verify_lab
from studies.jobs.models import Job
from studies.runs.start_run import start_again
from tests.archives.contents import plain_values
from tests.cast import work

API = "/api/v1/studies/films/"


class Visitor:
    def __init__(self, frozen):
        setup_test_environment()
        self.frozen, self.study = Path(frozen), Study.objects.get(slug="films")
        self.facts = json.loads((self.frozen / "facts.json").read_text())
        self.script = Client(headers={"Authorization": f"Bearer {self.facts['token']}"})
        self.owner = Client()
        account = {"username": "owner@example.org", "password": self.facts["password"]}
        assert self.owner.post("/sign-in/", account).status_code == 302

    def finds_it_whole(self):
        verdict = verify_lab()
        assert (verdict.faults, verdict.orphans) == ({}, [])
        for path, then in self.facts["answers"].items():
            response = self.script.get(API + path)
            assert response.status_code == 200, path
            if path.endswith(".csv"):
                assert np.array_equal(*_numbers(then, response), equal_nan=True), path
            else:
                assert "P04" not in response.text, path  # renamed Z04 after the runs
                _holds(then, response.json(), path, with_text=not path.startswith("runs/"))
        self._links_work()
        withdrawn = self.owner.post("/s/films/participants/new/", {"code": "P07"})
        assert "Use this code again" in withdrawn.text

    def _links_work(self):
        guest, shared = Client(), self.facts["share_links"]
        assert Study.objects.get(slug="films").share_links.filter(videos__isnull=False).exists()
        statuses = {name: guest.get(url).status_code for name, url in shared.items()}
        assert statuses == {"open": 200, "locked": 403, "revoked": 404, "suspended": 404}
        guest.post(shared["locked"] + "unlock/", {"password": self.facts["password"]})
        assert guest.get(shared["locked"], follow=True).status_code == 200
        for page in (f"runs/{self.facts['kept']['context']}/", "series/1/", "videos/1/"):
            assert guest.get(shared["open"] + page).status_code == 200, page
        assert guest.get(self.facts["invitation"]).status_code == 200
        rating = self.facts["rating_links"]
        assert all(guest.get(url).status_code == 200 for url in rating.values())
        assert guest.get(rating["done"] + "progress/").json()["left"] == []
        assert guest.get(rating["halfway"] + "progress/").json()["left"][0]["rated_s"] == 8

    def imports_the_archive(self):
        """The release restored the same archive as “copy”, which has been upgraded since."""
        arguments = [self.frozen / "archive.zip", "--study", "again"]
        call_command("import_study", *arguments, stdout=io.StringIO())
        differing = ("access.AuditEntry", "jobs.Job", "jobs.LogLine", "archives.HeldModel")
        copy, again = (
            plain_values(Study.objects.get(slug=s), differing) for s in ("copy", "again")
        )
        for model, rows in copy.items():
            assert again[model] == rows, f"{model._meta.label} needs a step in archives/upgrades.py"

    def reads_every_page(self):
        for page in self.facts["pages"]:
            assert self.owner.get(page, follow=True).status_code == 200, page
        assert "Rerun" in self.owner.get("/s/films/custody/").text
        self.study.participants.filter(code="Z04").update(code="P04")  # as the runs knew them
        for path in filter(re.compile(r"runs/\d+").fullmatch, self.facts["answers"]):
            run = self.script.get(API + path).json()
            assert bool(run["stale"]) == (run["id"] == self.facts["stale"]), (path, run["stale"])

    def finishes_waiting_work(self):
        assert len(_all_done(work())) == 2
        self.owner.post("/s/films/custody/rerun/")
        assert [job.run.pk for job in _all_done(work())] == [self.facts["erased"]]
        assert Job.objects.filter(study=self.study, state="failed").count() == 1

    def finishes_the_upload(self):
        self.owner.post(f"/s/films/add/{self.facts['batch']}/confirm/")
        _all_done(work())
        assert self.study.participants.get(code="P08").visits.get().recordings.count() == 1

    def applies_every_model(self):
        """Cleaning and features may improve, so predictions need only stay close."""
        for method, run_id in self.facts["applied"].items():
            run = start_again(self.study.runs.get(pk=run_id), None)
            _all_done(work())
            response = self.script.get(f"{API}runs/{run.pk}/predictions.csv")
            then = self.facts["answers"][f"runs/{run_id}/predictions.csv"]
            then, now = _numbers(then, response, "^(model_rating|probability_.*)$")
            assert np.abs(now - then).mean() <= then.std() / 4, method


def _all_done(jobs):
    assert {job.state for job in jobs} == {"done"}, [(job.title, job.message) for job in jobs]
    return jobs


def _numbers(text, response, columns=pl.Float64):
    then = pl.read_csv(text.encode()).select(pl.col(columns))
    return then.to_numpy(), pl.read_csv(response.getvalue()).select(then.columns).to_numpy()


def _holds(then, now, place, with_text):
    """Every key and number is still there. A run's sentences may be reworded."""
    if isinstance(then, dict):
        for key in then.keys() - {"stale"}:
            _holds(then[key], now[key], f"{place} {key}", with_text)
    elif isinstance(then, list):
        assert len(then) == len(now), place
        for one, other in zip(then, now, strict=True):
            _holds(one, other, place, with_text)
    elif with_text or isinstance(then, int | float):
        assert then == now, (place, then, now)
