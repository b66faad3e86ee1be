"""The main path on PostgreSQL. VALAB_TEST_DATABASE_URL puts any other web test on it too."""

import os
import subprocess
import sys
from pathlib import Path

from django.db import connection

from studies.quality.preprocessing import start_preprocessing
from tests import examples
from tests.api.clients import with_token
from tests.cast import work
from tests.routes.addresses import readable_addresses
from tests.services import Postgres
from tests.uploads.steps import eda, import_study, ramp

PEOPLE = ("P01", "P02", "P03")


def test_a_study_is_imported_preprocessed_run_and_shown(cast):
    if os.environ.get("VALAB_TEST_DATABASE_URL"):
        assert connection.vendor == "postgresql"
    trials = [f"{code},calm,0,25\n{code},storm,30,55" for code in PEOPLE]
    files = {"trials.csv": "\n".join(["participant,stimulus,start,end", *trials])}
    for seed, code in enumerate(PEOPLE):
        files[f"recordings/{code}/eda.csv"] = eda(seed=seed)
        files[f"annotations/{code}/ratings.csv"] = ramp()
    assert import_study(cast, files).state == "done"
    start_preprocessing(cast.study)
    assert [job.state for job in work()] == ["done"]
    summary = examples.finished_run(cast.study).summary
    assert summary.participants == len(PEOPLE)
    assert list(summary.intervals["model"]) == ["rmse", "ccc", "r"]

    script = with_token(cast.owner.user)
    for route, url in readable_addresses(cast.study).items():
        response = (script if route.startswith("v1:") else cast.owner).get(url)
        response.getvalue()
        assert response.status_code in (200, 302, 409), route


def test_the_same_on_postgresql():
    test = f"{__file__}::{test_a_study_is_imported_preprocessed_run_and_shown.__name__}"
    races = [
        "tests/routes/test_sent_twice.py",
        "tests/access/test_revisions.py",
        "tests/access/test_edit_forms.py::test_what_happens_while_a_form_is_being_checked",
        "tests/withdrawal/test_returning.py::test_a_form_that_is_saved_during_the_withdrawal",
        "tests/withdrawal/test_returning.py::test_a_part_that_ends_during_the_withdrawal",
    ]
    with Postgres() as server:
        ended = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test, *races],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"VALAB_TEST_DATABASE_URL": server.url},
            capture_output=True,
            text=True,
        )
    assert ended.returncode == 0, ended.stdout + ended.stderr
