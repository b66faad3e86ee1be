import io
import json
import os
import re
import subprocess
import zipfile
from importlib.resources import files

import numpy as np
import polars as pl
import pytest
from deno import find_deno_bin
from django.core.management import CommandError, call_command
from django.urls import reverse
from hypothesis import given, settings
from hypothesis import strategies as st

from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts import load_study
from processing.readers import read_recording
from processing.signals import Signal
from processing.simulation import ALL_CHANNELS
from processing.study import UNTIMED_BEFORE_S, Rating, Scale, Study, Trial, Visit
from studies.catalog import models as catalog
from studies.exports.bids.files import column_names, labels
from studies.exports.prepared import discard_prepared
from studies.jobs import lifecycle
from studies.recordings.models import Channel, Recording
from tests import examples
from tests.cast import work

URL = "/s/films/export/bids/"
SKIN = np.array([1.5, np.nan, np.nan, np.nan, 2.123456789, 1e-9, 3], np.float32)


def awkward_study(study):
    """Codes, attributes and text that BIDS does not allow as they are."""
    ratings = (
        Rating("valence", np.array([4.0, 5, 6]), np.array([0.0, 1.5, 12]), Scale(1, 9)),
        Rating("liking", np.array([-3.0]), rater='the "other"\tone'),
    )
    trials = (Trial("=clip\n1", 2, 10, "a\tb", ratings=ratings), Trial("rest", 20, 5))
    signals = (
        Signal("Skin µ", Kind.EDA, "µS", 4, SKIN, -1),
        Signal("timestamp", Kind.OTHER, "", 4, np.arange(7.0), -1),
        Signal("zygo", Kind.EMG, "µV", 100, np.zeros(50)),
        Signal("TTL", Kind.TRIGGER, "", 100, np.zeros(50)),
    )
    visits = [Visit(code, "day 1", signals, trials) for code in ("P-1", "p1", "被验者")]
    visits += [Visit("p1", "2", signals, ()), Visit("gone", "1", signals, trials)]
    examples.populate(study, Study(tuple(visits)))
    attributes = {
        "age": "25-29",
        "Sex": "rather not say",
        "handedness": "?",
        "code": "",
        "HED": "x",
    }
    study.participants.filter(code="p1").update(attributes=attributes)
    study.participants.filter(code="gone").update(consent="pending")
    study.participants.create(code="no data")
    events = [{"time_s": 1.0, "label": "start\there", "duration_s": 0.0}]
    Recording.objects.of(study).update(events=events, offset_s=0.5, drift_ppm=100)


def exported(tmp_path):
    call_command("export_bids", "films", tmp_path / "bids.zip", stdout=io.StringIO())
    with zipfile.ZipFile(tmp_path / "bids.zip") as archive:
        archive.extractall(tmp_path / "bids")
    return next((tmp_path / "bids").iterdir())


def validator_issues(folder, tmp_path):
    """The official validator, run without the permission to use the network."""
    script = files("bids_validator_deno") / "bids-validator.js"
    permissions = ["--allow-read", "--allow-env", "--deny-net", "--no-prompt", "--cached-only"]
    result = subprocess.run(
        [find_deno_bin(), "run", *permissions, script, "--json", "--max-rows", "-1", folder],
        env=os.environ | {"DENO_DIR": str(tmp_path / "deno"), "DENO_NO_UPDATE_CHECK": "1"},
        capture_output=True,
    )
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert report["summary"]["totalFiles"] == sum(path.is_file() for path in folder.rglob("*"))
    return report["issues"]["issues"]


def test_the_official_validator_accepts_it(cast, tmp_path):
    examples.populate(cast.study, participants=1, clips=1, clip_s=5, channels=ALL_CHANNELS)
    awkward_study(cast.study)
    issues = validator_issues(exported(tmp_path), tmp_path)
    # What is left asks for facts that only the authors know, such as their names.
    advice = {"JSON_KEY_RECOMMENDED", "SIDECAR_KEY_RECOMMENDED", "NO_AUTHORS", "TOO_FEW_AUTHORS"}
    assert [i for i in issues if i["severity"] == "error" or i["code"] not in advice] == []


def test_samples_times_and_ratings_come_back_as_they_were(cast, tmp_path):
    awkward_study(cast.study)
    folder = exported(tmp_path)

    def table(path):
        return pl.read_csv(folder / path, separator="\t", null_values="n/a")

    people = table("participants.tsv")
    assert dict(people.select("code", "participant_id").rows()) == {
        "P-1": "sub-P1x2",
        "p1": "sub-p1",
        "被验者": "sub-x",
    }
    stem = "sub-p1/ses-day1/beh/sub-p1_ses-day1_task-emotion"
    recording = read_recording(folder / f"{stem}_recording-edaOther_physio.tsv.gz")
    skin = next(channel for channel in recording.channels if channel.kind == Kind.EDA)
    stored = Channel.objects.filter(kind="eda").first().signal()
    assert (skin.rate_hz, skin.start_s) == (stored.rate_hz, stored.start_s)
    np.testing.assert_array_equal(np.float32(skin.values), SKIN)

    events = table(f"{stem}_events.tsv")
    assert events["onset"].to_list() == pytest.approx([1.5001, 2, 20])
    assert events["stimulus"].to_list() == [None, "'=clip 1", "rest"]
    assert table(f"{stem}_beh.tsv").select("rater", "clip_time", "visit_time", "rating").rows() == [
        ('the "other" one', None, None, -3),
        (None, 0, 2, 4),
        (None, 1.5, 3.5, 5),
        (None, 12, None, 6),
    ]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("aA1-_ x2é:", max_size=4), max_size=8))
def test_names_are_always_allowed_and_distinct(names):
    for spelt, pattern in ((labels(names), "[A-Za-z0-9]+"), (column_names(names), "[a-z0-9_]+")):
        assert len({name.casefold() for name in spelt}) == len(names)
        assert all(re.fullmatch(pattern, name) for name in spelt)


def test_the_command_overwrites_nothing_and_leaves_no_half_file(cast, tmp_path):
    with pytest.raises(InputError, match="Add data first"):
        call_command("export_bids", "films", path := tmp_path / "bids.zip")
    assert not path.exists()
    path.write_text("mine")
    with pytest.raises(CommandError, match="already exists"):
        call_command("export_bids", "films", path)
    assert path.read_text() == "mine"


def test_the_button_keeps_one_zip_until_it_is_discarded(cast, django_capture_on_commit_callbacks):
    examples.populate(cast.study, participants=2)
    cast.study.simulated = True
    cast.study.save()
    for _ in range(2):
        cast.editor.post(URL)
        cast.editor.post(URL)
        assert [job.state for job in work()] == ["done"]
    assert "Prepare again" in cast.editor.get(reverse("sharing:overview", args=["films"])).text
    with zipfile.ZipFile(io.BytesIO(cast.editor.get(URL).getvalue())) as archive:
        assert b"simulated" in archive.read("films-simulated-bids/README")
    assert cast.study.audit_entries.filter(action="Downloaded the study").count() == 1

    path = cast.study.files.get(name__endswith="bids.zip").path
    with django_capture_on_commit_callbacks(execute=True):
        discard_prepared(cast.study)
    assert not path.exists()
    assert cast.editor.get(URL).status_code == 302

    cast.editor.post(URL)
    discard_prepared(cast.study)
    lifecycle.retry(cast.study.jobs.latest("pk"))
    assert "Prepare it again" in work()[0].message


def test_a_zip_is_not_served_once_anything_in_it_is_left_out(cast):
    examples.populate(cast.study, participants=2)
    cast.editor.post(URL)
    work()
    for model, name, left_out, kept in [
        (catalog.Participant, "consent", "pending", "given"),
        *(
            (model, "excluded_reason", "Noisy", "")
            for model in (catalog.Participant, catalog.Trial, Channel)
        ),
    ]:
        row = model.objects.filter(pk=model.objects.first().pk)
        for value, status in ((left_out, 302), (kept, 200)):
            row.update(**{name: value})
            response = cast.editor.get(URL)
            assert (response.status_code, response.getvalue()[:2] == b"PK") == (
                status,
                status == 200,
            )


def test_untimed_trials_have_no_onset_and_come_back_untimed(cast, tmp_path):
    trace = (Rating("valence", np.array([4.0, 5]), np.array([0.0, 1.5]), Scale(1, 9)),)
    trials = tuple(
        Trial(name, 2 * UNTIMED_BEFORE_S + 20 * place, 10, ratings=trace)
        for place, name in enumerate(("sad", "glad"))
    )
    examples.populate(cast.study, Study((Visit("P1", "1", (), trials),)))
    folder = exported(tmp_path)
    for suffix, column in (("events", "onset"), ("beh", "visit_time")):
        table = pl.read_csv(next(folder.rglob(f"sub-*_{suffix}.tsv")), separator="\t")
        assert set(table[column]) == {"n/a"}
    assert [i for i in validator_issues(folder, tmp_path) if i["severity"] == "error"] == []
    [visit] = load_study(tmp_path / "bids.zip").visits
    back = [(t.stimulus, t.timed, t.duration_s, len(t.ratings)) for t in visit.trials]
    assert back == [("sad", False, 10, 1), ("glad", False, 10, 1)]


def test_the_export_comes_back_as_a_study(cast, tmp_path):
    awkward_study(cast.study)
    cast.study.participants.filter(code="P-1").update(code="Q-1")
    exported(tmp_path)
    visits = load_study(tmp_path / "bids.zip").visits
    assert sorted(visit.participant for visit in visits) == ["Q-1", "p1", "p1", "被验者"]
    visit = next(visit for visit in visits if visit.participant == "p1" and visit.trials)
    assert visit.attributes["Sex"] == "rather not say"
    film, rest = visit.trials
    assert (film.stimulus, film.onset_s, film.duration_s) == ("=clip 1", 2, 10)
    assert (film.condition, rest.ratings) == ("a b", ())
    single, trace = sorted(film.ratings, key=lambda rating: rating.dimension)
    assert (list(single.values), single.times_s, single.rater) == ([-3], None, 'the "other" one')
    assert (list(trace.times_s), list(trace.values)) == ([0, 1.5, 12], [4, 5, 6])
    assert (single.scale, trace.scale) == (None, Scale(1, 9))
    signals = {signal.name: signal for signal in visit.signals}
    kinds = {"Skin µ": "eda", "timestamp": "other", "zygo": "emg", "TTL": "trigger"}
    assert {name: signal.kind for name, signal in signals.items()} == kinds
    np.testing.assert_array_equal(signals["Skin µ"].values, SKIN)
    assert signals["Skin µ"].start_s == pytest.approx(-0.5, abs=0.001)

    call_command("import_study", tmp_path / "bids.zip", study="again", stdout=io.StringIO())
    assert catalog.Trial.objects.filter(stimulus__study__slug="again").count() >= 4
