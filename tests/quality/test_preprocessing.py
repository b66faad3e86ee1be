import csv
import io

import numpy as np
import polars as pl
import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from processing.errors import InputError
from processing.evaluation.settings import RunSpec
from processing.features.clean import Cleaning
from processing.features.extract import preprocess
from processing.features.measure import Measurer
from processing.features.settings import PreprocessSettings
from studies.catalog.models import Trial
from studies.files.store import release_unused
from studies.quality.models import FeatureRows, Layer
from studies.quality.preprocessing import changed_since, finished
from studies.quality.saved_settings import saved_settings
from studies.recordings.loading import included, load_study
from studies.recordings.models import Channel
from studies.runs.start_run import start_run
from tests.cast import work
from tests.quality.pages import downloaded, forbid, url


def test_one_click_gives_the_librarys_table(cast, study):
    assert "Not preprocessed yet" in cast.editor.get(url("features")).text
    cast.editor.post(url("preprocess"))
    cast.editor.post(url("preprocess"))
    assert [job.state for job in work()] == ["done"]

    windows, expected = preprocess(load_study(included(study)), PreprocessSettings())
    for found in (
        pl.read_parquet(downloaded(cast.viewer, "parquet")),
        pl.read_csv(downloaded(cast.viewer, "csv")),
    ):
        assert found["participant"].to_list() == windows.participant.tolist()
        assert found["stimulus"].to_list() == windows.stimulus.tolist()
        np.testing.assert_allclose(found["clip_time_s"], windows.clip_time_s)
        features = found.select(pl.col(column.key).cast(float) for column in expected.columns)
        np.testing.assert_allclose(features.to_numpy(), expected.values)


def test_a_second_run_repeats_nothing(cast, preprocessed, monkeypatch):
    layers, files = list(Layer.objects.all()), preprocessed.files.count()
    forbid(monkeypatch, Cleaning, Measurer)
    cast.editor.post(url("preprocess"))
    assert [job.state for job in work()] == ["done"]
    assert (list(Layer.objects.all()), preprocessed.files.count()) == (layers, files)


def test_runs_use_its_cleaning(preprocessed, monkeypatch):
    forbid(monkeypatch, Cleaning)
    start_run(preprocessed, None, RunSpec("features", "arousal", "", {}))
    assert [(job.state, job.message) for job in work()] == [("done", "")]


def test_runs_start_from_the_cleaning_that_was_reviewed(cast, study, monkeypatch):
    call_command("preprocess", "films", "--set=smallest_response_us=0.3", "--set=window_s=20")
    form = "/s/films/runs/new/?method=features"
    plain, table = (cast.editor.get(form + more).context["form"].spec for more in ("", "&table"))
    assert plain.settings["smallest_response_us"] == 0.3
    assert table.settings.items() >= saved_settings(study).items()

    forbid(monkeypatch, Cleaning)  # so the run can only be reading what the viewer shows
    asked = RunSpec("features", "arousal", "", {"features": "standard", "window_s": 20})
    assert start_run(study, None, asked).settings["smallest_response_us"] == 0.3
    assert [(job.state, job.message) for job in work()] == [("done", "")]
    own = RunSpec("features", "arousal", "", {"smallest_response_us": 0.05})
    assert start_run(study, None, own).settings["smallest_response_us"] == 0.05


def test_settings_are_saved_and_outdate_the_table(cast, preprocessed):
    typed = {"window_s": "", "features": "tonic_mean", "normalise": "none"}
    cast.editor.post(url("settings"), typed)
    preprocessed.jobs.filter(state="queued").update(state="cancelled")
    assert "made with earlier settings" in cast.viewer.get(url("features")).text

    cast.editor.post(url("preprocess"))
    work()
    page = cast.viewer.get(url("features")).text
    assert "out of date" not in page
    assert "whole trials" in page
    assert pl.read_parquet(downloaded(cast.viewer, "parquet")).shape == (9, 9)


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [({"features": "tonik_mean"}, "Did you mean tonic_mean"), ({"window_s": "0"}, "0.1")],
)
def test_bad_settings_are_explained_and_not_saved(cast, study, typed, complaint):
    valid = {"features": "standard", "normalise": "none"}
    assert complaint in cast.editor.post(url("settings"), valid | typed).text
    assert saved_settings(study) == PreprocessSettings().model_dump(mode="json")


def test_a_study_without_signals_says_what_to_do(cast):
    assert "no signals" in cast.editor.post(url("preprocess"), follow=True).text
    assert not cast.study.jobs.exists()


def test_it_is_out_of_date_for_just_those_who_changed(preprocessed):
    made = finished(preprocessed)
    assert changed_since(made.study) == []
    trial = Trial.objects.order_by("pk").last()
    trial.annotations.all().delete()
    assert changed_since(made.study) == []
    Trial.objects.filter(pk=trial.pk).update(condition="another")
    assert changed_since(made.study) == [trial.visit.participant.code]


def test_a_table_made_before_an_upgrade_is_out_of_date(cast, preprocessed):
    assert "out of date" not in cast.viewer.get(url("features")).text
    made = finished(preprocessed)
    for column in made.columns:
        del column["version"]
    made.save()
    assert "An earlier version" in cast.viewer.get(url("features")).text


def test_exploring_gives_each_groups_mean_of_trials(cast, preprocessed):
    rows = pl.read_parquet(downloaded(cast.viewer, "parquet"))
    stimulus = rows["stimulus"][0]
    query = {"feature": "eda.tonic_mean", "by": "participant", "stimulus": stimulus}
    response = cast.viewer.get(url("features"), query)
    summary = next(block for block in response.context["blocks"] if block.title == "Summary")
    means = rows.filter(stimulus=stimulus).group_by("participant").agg(pl.mean("eda.tonic_mean"))
    assert {row[0]: row[4] for row in summary.rows} == pytest.approx(dict(means.rows()))
    assert "It needs a window of at least 120 s." in response.text


def test_missing_values_are_explained(cast, study):
    channel = Channel.objects.filter(kind="eda").first()
    channel.edits.create(action="artefact", from_s=0, to_s=channel.span_s[1])
    call_command("preprocess", "films")
    page = cast.viewer.get(url("features"), {"feature": "eda.tonic_mean"}).text
    assert "almost no usable samples" in page
    assert f"{channel.recording.visit.participant.code} (6)" in page


def test_users_text_stays_text_in_a_spreadsheet(cast, study):
    Trial.objects.update(condition='=HYPERLINK("a"),\nb')
    call_command("preprocess", "films")
    rows = list(csv.DictReader(io.StringIO(downloaded(cast.viewer, "csv").decode("utf-8-sig"))))
    assert {row["condition"] for row in rows} == {'\'=HYPERLINK("a"),\nb'}
    assert pl.read_parquet(downloaded(cast.viewer, "parquet"))["condition"][0][0] == "="


def test_one_person_can_be_erased(cast, preprocessed, django_capture_on_commit_callbacks):
    person = preprocessed.participants.first()
    theirs = [
        *Layer.objects.filter(review__channel__recording__visit__participant=person),
        FeatureRows.objects.get(participant=person),
    ]
    paths = [row.file.path for row in theirs]
    with django_capture_on_commit_callbacks(execute=True):
        person.delete()
        release_unused(preprocessed)
    assert not any(path.exists() for path in paths)
    left = pl.read_parquet(downloaded(cast.viewer, "parquet"))["participant"].unique()
    assert sorted(left) == [other.code for other in preprocessed.participants.all()]


def test_the_command_saves_settings_and_writes_the_table(study, tmp_path):
    path = tmp_path / "table.CSV"
    call_command("preprocess", "films", "--set=window_s=5", "--set=channels=eda", output=path)
    table = pl.read_csv(path)
    assert table.height == 3 * 3 * 4
    assert not [name for name in table.columns if name.startswith("ecg.")]
    with pytest.raises(InputError, match="no channel “eeg”"):
        call_command("preprocess", "films", "--set=channels=eeg")
    assert saved_settings(study)["channels"] == ["eda"]


def test_windows_longer_than_every_trial_are_refused(study):
    with pytest.raises(InputError, match="the longest lasts 20 s"):
        call_command("preprocess", "films", "--set=window_s=500")


def test_the_default_window_fits_short_trials(cast, study):
    Trial.objects.update(duration_s=6)
    assert "Windows: 9." in call_command("preprocess", "films")
    assert saved_settings(study)["window_s"] == 6


def test_a_study_without_trials_gives_an_empty_table(cast, study):
    Trial.objects.all().delete()
    call_command("preprocess", "films")
    assert "The table has no rows" in cast.viewer.get(url("features")).text
    assert pl.read_parquet(downloaded(cast.viewer, "parquet")).height == 0


@pytest.mark.parametrize("page", ["overview", "features"])
def test_queries_do_not_grow_with_the_study(cast, preprocessed, page):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            cast.viewer.get(url(page))
        return len(captured)

    before = queries()
    preprocessed.participants.first().delete()
    assert queries() == before


def test_the_reference_lists_the_codes_features(cast):
    assert "rmssd" in cast.viewer.get(url("reference")).text


def test_too_large_a_table_is_refused_before_any_cleaning(study, monkeypatch):
    Trial.objects.update(duration_s=5000)
    forbid(monkeypatch, Cleaning)
    with pytest.raises(InputError, match="Choose a longer step"):
        call_command("preprocess", "films", "--set=step_s=0.01", "--set=features=all")
