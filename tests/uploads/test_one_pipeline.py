"""The page, an import and the library make the same study of the same files."""

import io

import numpy as np
import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts import load_study
from processing.signals import Signal
from processing.triggers import coded_events
from studies.access.models import Study
from studies.recordings.loading import included
from studies.recordings.loading import load_study as load_stored
from studies.recordings.models import Annotation, RatingFile
from studies.uploads import import_study as importing
from studies.uploads.models import Item
from tests.uploads.steps import add, confirm, correct, eda, import_study, ramp, review, table
from tests.uploads.test_uploads import zipped

DAY_S, MONDAY_S = 86_400, 1719824400
SHEET = "participant,visit,stimulus,start,end\nP01,{},storm,10,30\nP01,{},storm,20,40"
ONE = "participant,stimulus,start,end\nP01,storm,{},{}"
UNSTATED = table(time_s=np.arange(60), valence=1 + np.arange(60) % 9)
CASES = {
    "a time column from 1000 s": (
        {"trials.csv": ONE.format(1010, 1030), "P01_eda.csv": eda(start=1000)},
        {"1": [1000]},
    ),
    "folders named for visits": (
        {
            "trials.csv": SHEET.format("pre", "post"),
            "P01/pre/eda.csv": eda(),
            "P01/post/eda.csv": eda(seed=1),
        },
        {"pre": [0], "post": [0]},
    ),
    "such folders and no sheet": (
        {"P01/pre/eda.csv": eda(), "P01/post/eda.csv": eda(seed=1)},
        {"pre": [0], "post": [0]},
    ),
    "days in names": (
        {
            "trials.csv": SHEET.format(1, 2),
            "P01/day1_eda.csv": eda(),
            "P01/day2_eda.csv": eda(seed=1),
        },
        {"1": [0], "2": [0]},
    ),
    "an unstated scale": (
        {"trials.csv": ONE.format(10, 30), "P01_eda.csv": eda(), "P01_ratings.csv": UNSTATED},
        {"1": [0]},
    ),
    "ratings that do not fit the others' scale": (
        {
            "trials.csv": ONE.format(10, 30) + "\nP01,lake,35,55",
            "P01_eda.csv": eda(),
            "P01_storm.csv": ramp(20),
            "P01_lake.csv": table(time_s=np.arange(20), valence=20 + np.arange(20)),
        },
        {"1": [0]},
    ),
    "a document beside the study's folder": (
        {
            "study/trials.csv": ONE.format(10, 30),
            "study/recordings/P01/eda.csv": eda(),
            "ethics.pdf": "%PDF",
        },
        {"1": [0]},
    ),
    "sittings a week apart": (
        {
            "P01_a.csv": eda(start=MONDAY_S + 7 * DAY_S),
            "P01_b.csv": eda(start=MONDAY_S),
            "P01_c.csv": eda(start=MONDAY_S + 100),
        },
        {"1": [0, 100], "2": [0]},
    ),
    "a wristband worn through two sittings": (
        {
            "trials.csv": "participant,visit,stimulus,start,end\n"
            "P01,am,storm,2024-07-01T09:00:05Z,2024-07-01T09:00:10Z\n"
            "P01,pm,storm,2024-07-01T09:00:45Z,2024-07-01T09:00:50Z",
            "P01.csv": eda(start=MONDAY_S),
        },
        {"am": [-5], "pm": [-45]},
    ),
    "a zip and a stray log in a folder": (
        {
            "trials.csv": ONE.format(10, 30),
            "recordings/P01/device.zip": zipped({"eda.csv": eda()}),
            "recordings/P01/log.csv": "movie,psychopyVersion\nstorm.mp4,2024",
        },
        {"1": [0]},
    ),
    "one recording in two parts": (
        {"P01_part1.csv": eda(start=500), "P01_part2.csv": eda(start=600)},
        {"1": [0, 100]},
    ),
}


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def described(study):
    return {
        visit.name: (
            sorted((signal.start_s, float(signal.values[0])) for signal in visit.signals),
            [
                (
                    t.stimulus,
                    t.onset_s,
                    [(r.dimension, r.scale, r.values.tolist()) for r in t.ratings],
                )
                for t in visit.trials
            ],
        )
        for visit in study.visits
    }


@pytest.mark.parametrize("case", CASES)
def test_every_way_in_gives_the_same_study(cast, tmp_path, case):
    files, starts = CASES[case]
    in_memory = described(load_study(written(tmp_path / "lab", files)))
    assert {name: [start for start, _ in held[0]] for name, held in in_memory.items()} == starts
    for bring_in in (add, import_study):
        bring_in(cast, files)
        assert described(load_stored(included(cast.study))) == in_memory, bring_in
        cast.study.participants.all().delete()


def test_a_later_sitting_is_a_new_visit_and_one_in_doubt_is_asked_about(cast):
    add(cast, {"P01_a.csv": eda(start=MONDAY_S)})
    add(
        cast,
        {"P01_b.csv": eda(start=MONDAY_S + DAY_S), "P01_c.csv": eda(start=MONDAY_S + 12 * 3600)},
    )
    assert [v.recordings.get().name for v in cast.study.participants.get().visits.all()] == [
        "P01_a.csv",
        "P01_b.csv",
    ]
    assert "Say which visit" in Item.objects.get().obstacle


def test_a_corrected_rating_file_replaces_the_old_one(cast):
    def first_value():
        return Annotation.objects.get().rating().values[0]

    add(cast, {"log.csv": ONE.format(10, 30), "data/P01_ratings.csv": ramp()})
    batch = review(cast, {"P01_ratings.csv": ramp().replace("10.0,2.0", "10.0,8")})
    assert "replaces data/P01_ratings.csv" in cast.editor.get(batch.get_absolute_url()).text
    confirm(cast, batch)
    assert first_value() == 8

    batch = review(cast, {"P01_final.csv": ramp().replace("10.0,2.0", "10.0,6")})
    assert "already has such ratings" in Item.objects.get().obstacle
    correct(cast, batch, "ratings", replaces="on")
    confirm(cast, batch)
    assert (first_value(), RatingFile.objects.get().file.name) == (6, "P01_final.csv")
    assert not cast.study.kept_answers.filter(answers__has_key="replaces").exists()


def command(path):
    return call_command("import_study", path, "--study=new", stdout=io.StringIO())


def test_a_failed_import_removes_only_its_own_work(db, tmp_path, monkeypatch):
    files = {"trials.csv": ONE.format(10, 30), "recordings/P01/eda.csv": eda()}
    with pytest.raises(InputError):
        command(written(tmp_path / "bad", files | {"trials.csv": ONE.format(9, 1)}))
    assert not Study.objects.exists()

    def overtaken(*arguments, **options):
        monkeypatch.undo()
        writer = importing.PlanWriter(*arguments, **options)
        command(written(tmp_path / "second", files))
        return writer

    monkeypatch.setattr(importing, "PlanWriter", overtaken)
    with pytest.raises(InputError, match="already has visit 1"):
        command(written(tmp_path / "first", files))
    assert Study.objects.get().participants.get().visits.get().recordings.count() == 1


def test_a_folder_that_has_grown_adds_only_what_is_new(db, tmp_path):
    command(written(tmp_path / "lab", {"P01.csv": eda()}))
    summary = command(written(tmp_path / "lab", {"P02.csv": eda(seed=1), "who.csv": eda(seed=2)}))
    assert summary.startswith(
        "Imported 1 participant, 1 recording and 0 trials. The log has a question"
    )


@given(
    st.lists(st.integers(1, 15), min_size=1, max_size=8),
    st.lists(st.integers(0, 1), min_size=4, max_size=4),
)
def test_lines_spell_their_codes_even_if_some_switch_a_sample_late(codes, lags):
    sent = np.repeat([0, *(level for code in codes for level in (code, 0, 0))], 20)
    lines = [
        Signal(f"line {bit}", Kind.TRIGGER, "", 100, np.roll(5.0 * (sent >> bit & 1), lag))
        for bit, lag in enumerate(lags)
    ]
    events = coded_events(lines)
    assert [int(event.label) for event in events] == codes
    assert [e.time_s for e in events] == pytest.approx(0.2 + 0.6 * np.arange(len(codes)), abs=0.011)


def test_tasks_with_other_scales_do_not_share_one(cast):
    songs = table(stimulus=[f"song{n}" for n in range(20)], valence=1 + np.arange(20) % 5)
    films = table(film=["a", "b", "c"], valence=[2, 7, 6])
    batch = review(cast, {"P01_songs.csv": songs, "P02_sam.csv": films})
    assert "taken as the usual 1 to 5" in cast.editor.get(batch.get_absolute_url()).text
    assert [bool(item.obstacle) for item in Item.objects.all()] == [False, True]
