"""The scripts under docs/examples, run as a reader would run them."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tests.api.plain_study import zipped_study
from tests.live import CHECKOUT


def example(name, *arguments, **variables):
    command = [sys.executable, Path(CHECKOUT, "docs", "examples", name), *arguments]
    environment = os.environ | {"PYTHONPATH": CHECKOUT, "no_proxy": "127.0.0.1"} | variables
    result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def study_zip(tmp_path):
    (path := tmp_path / "pilot.zip").write_bytes(zipped_study())
    return path


def test_a_token_from_the_page_drives_the_reference_and_the_script(lab, page, study_zip, tmp_path):
    lab.python("from tests.cast import make_user; make_user('owner')")
    with lab.up():
        lab.sign_in(page)
        page.goto(f"{lab.url}/account/tokens/")
        page.get_by_label("What is it for?").fill("Laptop")
        page.get_by_role("button", name="Make a token").click()
        token = page.locator("#secret").input_value()

        options = ["--url", lab.url, "--target", "condition", "--out", tmp_path]
        printed = example("run_through_api.py", study_zip, *options, VALAB_TOKEN=token)

        page.get_by_role("link", name="API reference").click()
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".auth-container input").fill(token)
        page.get_by_role("button", name="Apply credentials").click()
        page.locator(".close-modal").click()
        page.get_by_text("List Studies").click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        assert '"pilot"' in page.locator(".live-responses-table .highlight-code").inner_text()

    assert "Simulated data" in printed
    predictions = pl.read_csv(tmp_path / "predictions.csv")
    assert len(predictions) == 3 * 4 * 5
    right = predictions.group_by("participant").agg(pl.col("true_class") == pl.col("model_class"))
    reported = pl.read_csv(tmp_path / "scores.csv").filter(predictor="model", metric="accuracy")
    assert reported["mean"].item() == pytest.approx(right["true_class"].list.mean().mean())


def test_the_notebook_simulates_a_study():
    printed = example("notebook.py")
    assert printed.startswith("Simulated data: 6 people")
    assert "rmse" in printed


def test_the_notebook_reads_a_study(study_zip):
    printed = example("notebook.py", study_zip, "condition")
    assert "pilot.zip: 3 people" in printed
    assert "balanced_accuracy" in printed
