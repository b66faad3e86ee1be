import json
import shutil
from datetime import UTC, datetime

import pytest

from processing.errors import InputError
from processing.layouts import load_study, read_study
from processing.layouts.sheets import read_participants
from processing.layouts.trial_sheet import read_trials
from processing.study import Scale, TrialRole

TRIALS = "participant,stimulus,start,end\nP01,sea,2,6\nP01,storm,10,14\nP02,storm,2,6\n"
TEN_O_CLOCK = datetime(2024, 7, 1, 10, tzinfo=UTC)


def recording(first_s=0):
    return "time (s),eda\n" + "".join(f"{first_s + n / 4},{n}\n" for n in range(80))


@pytest.fixture
def study(tmp_path):
    def write(files):
        defaults = {"trials.csv": TRIALS, "recordings/P01/skin.csv": recording()}
        for name, text in (defaults | files).items():
            (tmp_path / "study" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "study" / name).write_text(text, encoding="utf-8")
        return tmp_path / "study"

    return write


def planned(folder):
    plan = read_study(folder, folder.parent)
    return plan, [read_visit(folder.parent) for read_visit in plan.visits]


def test_a_whole_study_comes_in_from_a_zip(study):
    description = {"name": "Pilot", "simulated": True, "scales": {"Valence": [1, 9]}}
    folder = study(
        {
            "study.json": json.dumps(description),
            "trials.csv": "Subject;Stimulus;Onset;Duration;Role;Emotion;Arousal (1-5)\n"
            "p1;rest;0;2;Baseline;;\np1;Sea;2;4,5;;joy;4\n",
            "participants.csv": "participant,Name,age\nP01,Someone,23.0\n",
            "stimuli.csv": "stimulus,title,video,valence\nsea,Calm sea,C:\\clips\\waves.mp4,7\n",
            "videos/waves.mp4": "",
            "videos/Rest.PNG": "",
            "annotations/P01/sea.csv": "time,valence\n0,5\n0.5,6\n",
        }
    )
    archive = shutil.make_archive(folder, "zip", folder.parent, "study")
    plan, (visit,) = planned(folder.with_name(archive.rpartition("/")[2]))

    assert (plan.name, plan.simulated, visit.notes) == ("Pilot", True, ())
    assert plan.notes == ("participants.csv: columns that identify people were left out: Name.",)
    assert [(p.code, p.attributes) for p in plan.participants] == [("P01", {"age": "23"})]
    assert [(s.code, s.media.name) for s in plan.stimuli] == [
        ("sea", "waves.mp4"),
        ("rest", "Rest.PNG"),
    ]
    rest, sea = visit.trials
    assert (rest.role, sea.stimulus, sea.end_s, sea.emotion) == (
        TrialRole.BASELINE,
        "sea",
        6.5,
        "joy",
    )
    assert [(r.dimension, r.scale, r.values.tolist()) for r in sea.ratings] == [
        ("arousal", Scale(1, 5), [4]),
        ("valence", Scale(1, 9), [5, 6]),
    ]


def test_bad_files_become_notes_and_the_rest_come_in(study):
    files = {
        "recordings/P01/empty.csv": "",
        "recordings/P01/no rate.csv": "ecg\n1\n2\n",
        "annotations/P01/sea.csv": "time,valence\n0,5\n0.5,6\n1,high\n",
    }
    plan, (first, second) = planned(study(files))
    assert [placed.name for placed in first.recordings] == ["skin.csv"]
    assert ["no rate.csv" in note for note in first.notes] == [True]
    assert "line 4" in plan.notes[0]
    assert "empty.csv was skipped" in plan.notes[1]
    assert second.notes == ("The visit has no recording.",)


def test_a_file_of_several_peoples_ratings_is_split_and_not_kept(study):
    text = "participant,stimulus,valence\nP01,sea,8\nP01,storm,2\nP02,storm,3\n"
    plan, visits = planned(study({"annotations/sam.csv": text}))
    values = [[t.ratings[0].values[0] for t in visit.trials] for visit in visits]
    assert (values, [visit.rating_files for visit in visits]) == ([[8, 2], [3]], [(), ()])
    assert visits[1].trials[0].ratings[0].scale == Scale(1, 9)
    assert "taken as the usual 1 to 9" in plan.notes[0]


def test_each_visit_gets_the_files_in_its_folder(study):
    files = {
        "trials.csv": "participant,visit,stimulus,start,end\nP02,1,sea,2,6\nP02,2,sea,2,6\n",
        "recordings/P02/visit 1/a.csv": recording(),
        "recordings/P02/2/b.csv": recording(),
        "recordings/P02/c.csv": recording(),
    }
    plan, visits = planned(study(files))
    assert [[placed.name for placed in visit.recordings] for visit in visits[1:]] == [
        ["a.csv"],
        ["b.csv"],
    ]
    assert any("c.csv: P02 has several visits" in note for note in plan.notes)


def dated(zone):
    return {
        "trials.csv": "participant,stimulus,start,end\n"
        "P01,sea,2024-07-01 11:00:05,2024-07-01 11:00:09\n",
        "recordings/P01/skin.csv": recording(TEN_O_CLOCK.timestamp()),
        "study.json": json.dumps({"time_zone": zone}),
    }


def test_wall_clock_trials_meet_a_device_in_utc_through_the_time_zone(study):
    (visit,) = load_study(study(dated("Europe/Dublin"))).visits
    (signal,) = visit.signals
    assert signal.values[signal.index_at(visit.trials[0].onset_s)] == 20


def test_a_wrong_time_zone_is_named_and_a_missing_one_is_asked_for(study):
    _, (visit,) = planned(study(dated("UTC")))
    assert "do not overlap" in visit.notes[0]
    with pytest.raises(InputError, match="times with no zone"):
        planned(study(dated(None)))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("P01,sea,5,5,", "line 2.*does not end after it starts"),
        ("P01,,0,5,", "line 2, column “stimulus”: the cell is empty"),
        ("P01,sea,10000,70000,", "lasts over 2 hours.*state their unit"),
        ("P01,sea,0,,", "there is no time"),
        ("P01,sea,0,5,warm-up", "is not a role"),
        ("P01,sea,0,9,\nP01,storm,5,12,", "overlaps the one on line 2 by 4 s"),
        ("P01,sea,01/02/2024 10:00,01/02/2024 10:05,", "day or the month first"),
        ("P01,sea,09:53,10:03,", "has no date"),
        ("P01,sea,2024-03-01T10:00Z,2024-03-01T10:05,", "not written like"),
    ],
)
def test_a_bad_trials_table_stops_the_import(study, row, message):
    with pytest.raises(InputError, match=message):
        planned(study({"trials.csv": f"participant,stimulus,start,end,role\n{row}\n"}))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("start,end", "0:01:30,0:02:00"),
        ("start,end", "1:30,2:00"),
        ("start (ms),end (ms)", "90000,120000"),
        ("start_min,duration_s", "1.5,30"),
    ],
)
def test_elapsed_times_in_any_spelling(study, header, cells):
    folder = study({"trials.csv": f"participant,stimulus,{header}\nP01,sea,{cells}\n"})
    (trial,) = read_trials(folder / "trials.csv")[0].trials
    assert (trial.onset_s, trial.duration_s, trial.ratings) == (90, 30, ())


def test_a_participant_listed_twice_is_refused(study):
    folder = study({"participants.csv": "participant,sex\nP01,f\nP02,m\np01,m\n"})
    with pytest.raises(InputError, match=r"line 4.*also on line 2"):
        read_participants(folder / "participants.csv")


def test_an_unknown_layout_says_what_is_needed(tmp_path):
    with pytest.raises(InputError, match=r"needs trials\.csv"):
        read_study(tmp_path, tmp_path)


def test_a_real_wide_log_is_refused_with_the_way_to_mend_it(real_data):
    with pytest.raises(InputError, match="one row for each person, with 10 pairs"):
        read_trials(next(real_data("formats").rglob("Time_logs.xlsx")))


@pytest.mark.parametrize("first", ["P01,m,n/a", "P01,-,-", 'P01,"two\nlines",'])
def test_a_first_row_is_not_mistaken_for_units(study, first):
    folder = study({"participants.csv": f"participant,sex,age\n{first}\nP02,f,30\n"})
    assert [p.code for p in read_participants(folder / "participants.csv")] == ["P01", "P02"]


def trace(value, step=0.5, first_s=0, header="time,valence"):
    return f"{header}\n" + "".join(f"{first_s + n * step},{value}\n" for n in range(8))


def held(visit):
    values = [rating.values[0] for trial in visit.trials for rating in trial.ratings]
    return [placed.name for placed in visit.recordings], values


def test_files_find_their_visit_by_name_or_by_stimulus(study):
    files = {
        "trials.csv": "participant,visit,stimulus,start,end\nP02,1,2,2,6\nP02,2,1,2,6\n",
        "recordings/P02/visit1.csv": recording(),
        "recordings/P02/P02_v2_skin.csv": recording(),
        "annotations/P02/1.csv": trace(7),
        "annotations/P02/2.csv": trace(3),
    }
    _, (_, first, second) = planned(study(files))
    assert (held(first), held(second)) == ((["visit1.csv"], [3]), (["P02_v2_skin.csv"], [7]))


def test_files_find_their_visit_by_date(study):
    monday_s, tuesday_s = TEN_O_CLOCK.timestamp(), TEN_O_CLOCK.timestamp() + 86_400
    files = {
        "trials.csv": "participant,visit,stimulus,start,end\n"
        "P01,pre,sea,2024-07-01T10:00:02Z,2024-07-01T10:00:06Z\n"
        "P01,post,sea,2024-07-02T10:00:02Z,2024-07-02T10:00:06Z\n",
        "recordings/P01/skin.csv": recording(monday_s),
        "recordings/P01/again.csv": recording(tuesday_s),
        "annotations/P01/a.csv": trace(7, first_s=tuesday_s + 2),
        "annotations/P01/b.csv": trace(3, first_s=monday_s + 2),
    }
    _, (pre, post) = planned(study(files))
    assert (held(pre), held(post)) == ((["skin.csv"], [3]), (["again.csv"], [7]))
    assert pre.notes == post.notes == ()


@pytest.mark.parametrize("name", ["4/5/valence.csv", "4/4_5.csv", "4/session 4/5.csv"])
def test_a_stimulus_is_named_by_a_folder_or_after_the_participant(study, name):
    trials = "participant,stimulus,start,end\n4,4,2,6\n4,5,10,14\n"
    _, (visit, _) = planned(study({"trials.csv": trials, f"annotations/{name}": trace(7)}))
    assert [len(trial.ratings) for trial in visit.trials] == [0, 1]


def test_a_wall_clock_is_read_at_the_offset_that_the_trials_state(study):
    files = {
        "trials.csv": "participant,stimulus,start,end\n"
        "P01,sea,2024-07-01T11:00:05+05:30,2024-07-01T11:00:09+05:30\n",
        "recordings/P01/skin.csv": "time,eda\n"
        + "".join(f"2024-07-01 11:00:{n:02},{n}\n" for n in range(20)),
    }
    (visit,) = load_study(study(files), "UTC").visits
    assert visit.signals[0].start_s == -5


def test_a_zone_is_never_assumed(study):
    with pytest.raises(InputError, match="state their zone and others do not"):
        load_study(study(dated(None)), "UTC")


def test_a_skipped_file_is_reported(study, caplog):
    load_study(study(dated(None) | {"recordings/P01/empty.csv": ""}), "Europe/London")
    assert "empty.csv was skipped" in caplog.text


def test_study_json_answers_what_the_files_leave_open(study):
    files = {"recordings/P01/Heart.csv": "lead\n1\n2\n", "annotations/P01/sea.csv": "x\n3\n4\n"}
    _, (visit, _) = planned(study(files))
    assert "A study.json can give a rate" in visit.notes[0]

    answers = {
        "recordings": {"heart*": {"rate_hz": 250, "kinds": {"lead": "ecg"}}},
        "annotations": {"*": {"rate_hz": 2, "dimensions": {"x": "valence"}}},
    }
    (visit, _) = load_study(study(files | {"study.json": json.dumps(answers)})).visits
    assert [(s.kind, s.rate_hz) for s in visit.signals] == [("ecg", 250), ("eda", 4)]
    (rating,) = visit.trials[0].ratings
    assert (rating.dimension, rating.times_s.tolist()) == ("valence", [0, 0.5])


@pytest.mark.parametrize("cell", ["", "#REF!"])
def test_a_row_without_its_visit_is_not_put_in_the_first(study, cell):
    rows = f"participant,visit,stimulus,start,end\nP01,2,sea,2,6\nP01,{cell},storm,10,14\n"
    with pytest.raises(InputError, match="line 3, column “visit”: it names no visit"):
        read_trials(study({"trials.csv": rows}) / "trials.csv")


def test_attributes_lose_what_spreadsheets_add(study):
    sheet = "participant,tested,height\nP01,2024-03-13 00:00:00,1.6500000000000001\n"
    (person,) = read_participants(study({"participants.csv": sheet}) / "participants.csv")
    assert person.attributes == {"tested": "2024-03-13", "height": "1.65"}
