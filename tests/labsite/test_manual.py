"""The manual's examples run, on simulated files, and every name that it shows exists."""

import io
import pkgutil
import re
import shlex
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
import wfdb
from django.core.management import call_command, get_commands, load_command_class

from processing.simulation import simulate
from processing.simulation.demo import write_layout
from processing.simulation.videos import write_video
from studies.access.models import Study
from tests.live import CHECKOUT
from tests.requirements import real_file

ROOT = Path(CHECKOUT)
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
# Programs were written from version 1's manual, so these stay whatever today's shows.
RELEASED_NAMES = """
cleaning.beats.detect_beats errors.InputError evaluation.outline.Outline.of
evaluation.result.Result.load evaluation.result.Result.save evaluation.settings.RunSpec
features.clean.clean features.extract.extract layouts.LAYOUTS layouts.load_study
methods.corrnet.experiment.plan_experiment methods.corrnet.experiment_findings.experiment_findings
methods.describe methods.method_names methods.running.apply_model methods.running.run
readers.group_files readers.ratings.read_ratings readers.read_group readers.read_recording
readers.regularise.regularise screening.agreement.icc screening.curves.Grid screening.curves.Measure
screening.curves.Source.TRACE screening.moments.find_moments simulation.demo.write_demo
simulation.simulate simulation.simulate_study study.Scale windows.make_windows
""".split()  # noqa: SIM905
# Only parsed: they serve for ever, need a lab of their own, or train networks for minutes.
NOT_RUN = re.compile(r"^valab (up|serve|worker|sweep|restore)\b|--method (corrnet|deep)|/backups/")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(text):
    lines = "".join(blocks(text, "sh")).replace("\\\n", "")
    return re.findall(r"(?:^| )(valab \w.*)", lines, re.MULTILINE)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """A study, and a folder that has its files under the names which the examples use."""
    simulation = simulate(4, 4, 20, ("ecg", "eda"), baseline_s=20)
    (layout := tmp_path_factory.mktemp("layout")).joinpath("videos").mkdir()
    write_layout(layout, simulation)
    folder = tmp_path_factory.mktemp("examples")
    # Two flashes of lightning, so that there is a cut between them.
    storm = replace(simulation.clips[1], events_s=np.array([5.0, 14.0]), strengths=np.ones(2))
    write_video(storm, folder / "storm.mp4")
    shutil.copy(folder / "storm.mp4", layout / f"videos/{storm.code}.mp4")
    for name in ("study", "case", "case-eda", "CASE"):
        shutil.make_archive(folder / name, "zip", layout)
    shutil.copytree(layout / "recordings/P01", folder / "upload")
    shutil.copy(layout / "recordings/P01/skin-and-belt.csv", folder / "skin.csv")
    shutil.copy(layout / "annotations/P01/ratings.csv", folder / "joystick.csv")
    (folder / "films-run-3-predictions.csv").write_text("participant,model_rating\n01,5\n")
    ecg = simulation.study.visits[0].signals[0]
    samples = ecg.values[:, None].astype(float)
    wfdb.wrsamp("record", ecg.rate_hz, ["mV"], ["MLII"], samples, fmt=["16"], write_dir=folder)
    return simulation.study, folder


@pytest.fixture
def study(simulated, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(simulated[1], tmp_path / "examples"))
    return simulated[0]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(PAGES[page], "python")])
def test_python_examples_run(page, study):
    if ".acq" in "".join(blocks(PAGES[page], "python")):  # only its maker's program writes one
        with zipfile.ZipFile(real_file("formats.zip")) as file:
            name = min(name for name in file.namelist() if name.endswith(".acq"))
            Path("P01.acq").write_bytes(file.read(name))
    visit, values = study.visits[0], np.random.default_rng(0).uniform(1, 9, (4, 240))
    given = {"study": study, "visit": visit, "signal": visit.signals[0], "values": values}
    given |= {"people": np.array(study.participants), "pandas": pandas}
    for code in blocks(PAGES[page], "python"):
        # CorrNet's experiments train dozens of networks, so they are planned and none is run.
        exec(code.replace("for step in steps}", "for step in steps[:0]}"), given)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(PAGES[page])])
def test_commands_run(page, study, cast):
    cast.study.delete()
    for line in commands(PAGES[page]):
        _, name, *arguments = shlex.split(line, comments=True)
        parser = load_command_class(get_commands()[name], name).create_parser("valab", name)
        slug = getattr(parser.parse_args(arguments), "slug", "")
        if NOT_RUN.search(line):
            continue
        if slug and not Study.objects.filter(slug=slug).exists():
            call_command("import_study", "study.zip", "--study", slug, stdout=io.StringIO())
        if name != "first_account":  # the cast has accounts
            call_command(name, *arguments, stdout=io.StringIO())


def test_every_name_and_path_that_is_shown_exists():
    text = "\n".join(PAGES.values())
    parts = "|".join(part.name for part in pkgutil.iter_modules([ROOT / "processing"]))
    names = re.findall(r"`processing\.([\w.]+\w)", text) + re.findall(
        rf"`((?:{parts})\.[\w.]+)\(", text
    )
    assert names
    for name in (*names, *RELEASED_NAMES):
        pkgutil.resolve_name(f"processing.{name}")
    paths = re.findall(r"`((?:labsite|studies|processing|tests|benchmarks)/[\w./]*)`", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []
