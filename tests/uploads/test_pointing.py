"""Logs, JSON, trigger lines and files of single trials, answered as on the page."""

import csv
import io
import json

import numpy as np
import pytest
from django.urls import reverse

from studies.catalog.models import Trial, Visit
from studies.quality.preprocessing import start_preprocessing
from studies.recordings.models import Annotation, Channel
from studies.uploads.models import Item
from tests.cast import work
from tests.uploads.steps import PAGES, add, confirm, correct, eda, import_study, review, table

ONSETS = {"storm": 6.0, "lake": 31.5, "pups": 52.25}
VALENCE = {"storm": 1, "lake": 7, "pups": 9}


def shown(person=None):
    trials = Trial.objects.order_by("visit__participant__sort_key", "onset_s")
    trials = trials.filter(visit__participant__code=person) if person else trials
    return [(t.stimulus.code, round(t.onset_s, 2), round(t.duration_s, 2)) for t in trials]


def rated(dimension="valence"):
    rows = Annotation.objects.filter(dimension=dimension).order_by("trial__onset_s")
    return {row.trial.stimulus.code: row.value for row in rows}


def triggered(lead_s, codes=(1, 1, 1), seed=0):
    """A recording that began `lead_s` before the program did."""
    times, line = np.arange(2400) / 20, np.zeros(2400, int)
    for onset_s, code in zip(ONSETS.values(), codes, strict=True):
        line[round(20 * (onset_s + lead_s)) :][:4] = code
    level = np.random.default_rng(seed).normal(5, 0.1, len(times)).round(3)
    return table(time_s=times, eda=level, trigger=line)


def psychopy(timed=True):
    rows = [
        "movie,valence,mark,film.started,film.stopped,valence_key.keys,participant,psychopyVersion"
    ]
    rows.append(",,,,,5,P01,2024")  # practice
    for mark, (name, onset) in enumerate(ONSETS.items(), 3):
        times = f"{onset},{onset + 10}" if timed else ","
        rows.append(f"stim/{name}.mp4,2,{mark},{times},{VALENCE[name]},P01,2024")
    return "\n".join(rows)


def opensesame():
    rows = [f"1,{n}.mp4,{int(1000 * s)},{VALENCE[n]},4.0" for n, s in ONSETS.items()]
    return "\n".join(["subject_nr,video,time_play,response_valence,opensesame_version", *rows])


def eprime():
    lines = ["*** Header Start ***", "Subject: 1", "Display.RefreshRate: 60", "*** Header End ***"]
    for name, onset in ONSETS.items():
        lines += ["\t\tLevel: 3", "*** LogFrame Start ***", f"Film.OnsetTime: {int(1000 * onset)}"]
        lines += [f"Valence.RESP: {VALENCE[name]}", "*** LogFrame End ***"]
        lines += ["\tLevel: 2", "*** LogFrame Start ***", f"Clip: {name}", "*** LogFrame End ***"]
    return "\r\n".join(lines).encode("utf-16")


def jspsych():
    rows = []
    for name, onset in ONSETS.items():
        at = int(1000 * onset)
        rows += [
            ("html-keyboard-response", "<p>+</p>", " ", at),
            ("video-keyboard-response", [f"video/{name}.mp4"], None, at + 10_000),
            ("html-slider-response", "<p>How pleasant was it?</p>", VALENCE[name], at + 12_000),
        ]
    keys = ("trial_type", "stimulus", "response", "time_elapsed")
    return json.dumps([dict(zip(keys, row, strict=True)) for row in rows])


def in_capitals(log):
    header, rows = log.split("\n", 1)
    return f"{header.upper()}\n{rows}"


def saved_as_table(log):
    rows, file = json.loads(log), io.StringIO()
    cells = ([json.dumps(v) if isinstance(v, list) else v for v in row.values()] for row in rows)
    csv.writer(file).writerows([rows[0], *cells])
    return file.getvalue()


SCALE = {"low0": 1, "high0": 9}


@pytest.mark.parametrize(
    ("name", "log", "said"),
    [
        ("log.csv", psychopy(), {}),
        ("subject-1.csv", opensesame(), {"time_play": "onset", "duration_s": 10}),
        ("log.txt", eprime(), {"Film.OnsetTime": "onset", "duration_s": 10}),
        ("1.json", jspsych(), {"participant_in_name": "word 1"}),
        ("log.csv", in_capitals(psychopy()), {}),
        ("subject-1.csv", in_capitals(opensesame()), {"TIME_PLAY": "onset", "duration_s": 10}),
        ("1.csv", in_capitals(saved_as_table(jspsych())), {"participant_in_name": "word 1"}),
    ],
    ids=["PsychoPy", "OpenSesame", "E-Prime", "jsPsych", "PSYCHOPY", "OPENSESAME", "JSPSYCH"],
)
def test_a_log_gives_trials_and_ratings_on_the_triggers_clock(cast, name, log, said):
    person = "P01" if name == "log.csv" else "1"
    batch = review(cast, {name: log, f"sub-{person}_eda.csv": triggered(20)})
    assert "what the columns" in Item.objects.get(name=name).obstacle
    correct(cast, batch, "trials", **said)
    correct(cast, batch, "trials", **SCALE)
    assert confirm(cast, batch).message == "Added 2 files."
    assert shown() == [(code, onset + 20, 10) for code, onset in ONSETS.items()]
    assert rated() == VALENCE


@pytest.mark.parametrize("timed", [True, False], ids=["timed", "untimed"])
@pytest.mark.parametrize("first", ["log", "recording"])
def test_a_log_and_its_recording_meet_in_either_order(cast, timed, first):
    def bring_the_log():
        batch = review(cast, {"log.csv": psychopy(timed)})
        correct(cast, batch, "trials", duration_s=10)
        correct(cast, batch, "trials", **SCALE)
        confirm(cast, batch)

    def bring_the_recording():
        batch = review(cast, {"P01.csv": triggered(20)})
        if first == "log" and not timed:
            correct(cast, batch, "recording", events="code")
        confirm(cast, batch)

    for step in [bring_the_log, bring_the_recording][:: 1 if first == "log" else -1]:
        step()
    start_s = Channel.objects.get(kind="eda").span_s[0]
    in_the_recording = [(code, round(onset - start_s, 2)) for code, onset, _ in shown()]
    assert in_the_recording == [(code, onset + 20) for code, onset in ONSETS.items()]
    assert rated() == VALENCE


def test_trials_without_times_meet_no_signal(cast):
    batch = review(cast, {"log.csv": psychopy(timed=False), "P01.csv": eda()})
    correct(cast, batch, "trials")
    correct(cast, batch, "trials", **SCALE)
    assert "Give the length" in Item.objects.get(name="log.csv").obstacle
    correct(cast, batch, "trials", duration_s=10, **SCALE)
    confirm(cast, batch)
    assert [code for code, *_ in shown()] == list(ONSETS)
    assert all(onset + length < -86_400 for _, onset, length in shown())
    page = cast.viewer.get(f"{PAGES}visits/{Trial.objects.first().visit_id}/").text
    assert (page.count("Untimed"), "have no times yet" in page) == (3, True)

    trial = Trial.objects.first()
    cell = f"/s/films/coverage/{trial.visit.participant_id}/{trial.stimulus_id}/"
    assert "The trial has no times" in cast.viewer.get(cell).text
    editing = reverse("visits:edit_trial", args=["films", trial.pk])
    assert cast.editor.get(editing).context["form"]["onset_s"].value() is None
    cast.editor.post(editing, {"code": "storm", "duration_s": 10, "role": "filler"})
    assert Trial.objects.get(role="filler").onset_s == trial.onset_s
    start_preprocessing(cast.study, None)
    work()
    sent = cast.viewer.get(reverse("quality:download", args=["films", "csv"]))
    rows = list(csv.DictReader(b"".join(sent.streaming_content).decode("utf-8-sig").splitlines()))
    times = {(row["trial_onset_s"], row["start_s"], row["end_s"]) for row in rows}
    assert times == {("", "", "")}


def test_ratings_alone_are_complete_in_a_study_without_signals(cast):
    add(cast, {"trials.csv": "participant,stimulus,start,end,valence (1-9)\nP01,storm,0,9,2"})
    page = cast.viewer.get("/s/films/coverage/")
    assert page.context["coverage"].counts == {"there": 1, "short": 0, "missing": 0}


@pytest.mark.parametrize(
    ("source", "edge", "expected"),
    [
        ("lines:trigger a", "end", [("trigger a", 2.5), ("trigger b", 12.5)]),
        ("code:trigger a", "start", [("1", 2), ("2", 12)]),
        ("lines:face a", "end", [("face a", 2.5), ("face b", 12.5)]),
    ],
)
def test_stored_lines_make_every_visits_trials_at_once(cast, source, edge, expected):
    times = np.arange(400) / 20
    called = source.partition(":")[2].split()[0]
    lines = {
        f"{called} {n}": 5 * ((at <= times) & (times < at + 0.5)) for n, at in [("a", 2), ("b", 12)]
    }
    add(cast, {f"P0{n}.csv": table(time_s=times, eda=n + times / 9, **lines) for n in (1, 2)})
    visits = list(Visit.objects.values_list("pk", flat=True))
    rule = {"source": source, "edge": edge, "until": "fixed", "duration_s": 5, "everyone": "on"}
    cast.editor.post(
        f"{PAGES}visits/{visits[0]}/find-trials/", rule | {"save": "", "visits": visits}
    )
    assert [trial[:2] for trial in shown()] == 2 * expected
    assert Trial.objects.exclude(condition="").count() == 4 * source.startswith("lines")


def test_a_programs_clock_is_never_taken_for_the_recordings(cast):
    batch = review(cast, {"log.csv": psychopy(), "P01.csv": eda()})
    correct(cast, batch, "trials")
    correct(cast, batch, "trials", **SCALE)
    assert "no triggers to match" in Item.objects.get(name="log.csv").obstacle
    correct(cast, batch, "trials", clock="recording")
    confirm(cast, batch)
    assert shown()[0] == ("storm", 6, 10)


def test_triggers_in_another_order_than_the_logs_codes_are_refused(cast):
    batch = review(cast, {"log.csv": psychopy(timed=False), "P01.csv": triggered(0, (3, 5, 4))})
    correct(cast, batch, "trials", mark="code", duration_s=10)
    correct(cast, batch, "trials", **SCALE)
    assert "codes come in another order" in Item.objects.get(name="log.csv").obstacle


def test_named_codes_make_trials_and_the_next_person_needs_no_answers(cast):
    batch = review(cast, {"01_body.csv": triggered(0, (3, 9, 4))})
    correct(cast, batch, "recording", participant_in_name="word 1", events="code", duration_s=8)
    correct(cast, batch, "recording", stimulus0="storm", stimulus2="pups", called0="palm")
    confirm(cast, batch)
    assert add(cast, {"02_body.csv": triggered(1, (4, 9, 3), 1)}).message == "Added 1 file."
    assert import_study(cast, {"03_body.csv": triggered(2, (3, 9, 4), 2)}).state == "done"
    assert shown("02") == [("pups", 7, 8), ("storm", 53.25, 8)]
    assert shown("03") == [("storm", 8, 8), ("pups", 54.25, 8)]
    assert Channel.objects.filter(name="palm", kind="eda").count() == 3


def test_one_file_for_each_trial_is_asked_about_and_then_laid_end_to_end(cast):
    def files(*videos):
        return {f"s1p7v{v}.csv": eda(10 * v, seed=v) for v in videos}

    batch = review(cast, files(1, 2))
    correct(cast, batch, "recording", participant_in_name="word 2")
    assert all("would overlap" in item.obstacle for item in Item.objects.all())
    correct(cast, batch, "recording", stimulus_in_name="word 3")
    confirm(cast, batch)
    add(cast, files(3))
    assert shown("p7") == [("v1", 0, 10), ("v2", 70, 20), ("v3", 150, 30)]
    assert [c.span_s for c in Channel.objects.all()] == [(0, 10), (70, 90), (150, 180)]


def test_files_named_for_stimuli_go_to_their_trials(cast):
    trials = "participant,stimulus,start,end\nP01,storm,10,30\nP01,lake,100,120"
    add(cast, {"log.csv": trials, "P01_lake.csv": eda(20), "P01_storm.csv": eda(20, seed=1)})
    assert sorted(c.span_s for c in Channel.objects.all()) == [(10, 30), (100, 120)]


def test_nested_json_gives_each_trials_sensors_at_their_own_rates(cast):
    def sensor(name, rate_hz, level):
        return [{"TimeStamp": n / rate_hz, name: level + n % 3} for n in range(30 * rate_hz)]

    videos = [
        {"VideoID": f"V{n}", "EDA_Data": sensor("EDA", 4, n), "BVP_Data": sensor("BVP", 64, 0)}
        for n in (1, 2)
    ]
    batch = review(
        cast, {"body.json": json.dumps({"Data": [{"ParticipantID": "P4", "Videos": videos}]})}
    )
    correct(cast, batch, "recording")
    confirm(cast, batch)
    assert shown("P4") == [("V1", 0, 30), ("V2", 90, 30)]
    found = [(c.kind, c.rate_hz, c.span_s, c.signal().values[0]) for c in Channel.objects.all()]
    assert sorted(found)[:2] == [("eda", 4, (0, 30), 1), ("eda", 4, (90, 120), 2)]


def test_the_researcher_chooses_the_attributes(cast):
    batch = review(cast, {"participants.csv": "participant,email,age,hand\nP01,a@example.org,31,l"})
    assert "May identify people" in cast.editor.get(batch.get_absolute_url()).text
    correct(cast, batch, "participants", hand=False)
    confirm(cast, batch)
    add(cast, {"more.csv": "participant,email,age,hand\nP02,b@example.org,40,r"})
    assert [p.attributes for p in cast.study.participants.all()] == [{"age": "31"}, {"age": "40"}]


def test_a_labs_own_table_can_be_called_trials_and_pointed_at(cast):
    log = "Film;t0 (ms);Dauer;Urteil\nsturm;2000;5,5;3\nsee;9000;4;8"
    batch = review(cast, {"P01_log.csv": log})
    correct(cast, batch, Item.objects.get().file_set.content, content="trials")
    said = {"Film": "stimulus", "t0 (ms)": "onset", "Dauer": "duration", "Urteil": "rating"}
    correct(cast, batch, "trials", **said)
    correct(cast, batch, "trials", name0="Valence", **SCALE)
    confirm(cast, batch)
    add(cast, {"P02_log.csv": log.replace("2000", "1000")})
    assert shown() == [("sturm", 2, 5.5), ("see", 9, 4), ("sturm", 1, 5.5), ("see", 9, 4)]
    assert rated() == {"sturm": 3, "see": 8}


def test_json_with_a_trace_inside_each_trial(cast):
    clips = {
        f"clip{n}": {"onset": 30 * n, "t": [0, 1, 2], "valence": [n, n + 1, n + 2]} for n in (1, 2)
    }
    batch = review(cast, {"P05.json": json.dumps({"clips": clips})})
    correct(cast, batch, "trials", **{"clips key": "stimulus"}, t="time", duration_s=3)
    correct(cast, batch, "trials", **SCALE)
    confirm(cast, batch)
    assert shown("P05") == [("clip1", 30, 3), ("clip2", 60, 3)]
    assert Trial.objects.last().annotations.get().rating().values.tolist() == [2, 3, 4]


def test_an_array_for_each_trial(cast):
    def saved(level):
        np.save(buffer := io.BytesIO(), level + np.random.default_rng(0).normal(0, 0.1, (200, 2)))
        return buffer.getvalue()

    batch = review(cast, {f"s1p3v{n}.npy": saved(n) for n in (4, 5)})
    parts = {
        f"{code}_in_name": f"word {n}"
        for n, code in enumerate(["visit", "participant", "stimulus"], 1)
    }
    correct(cast, batch, "recording", **parts, rate_hz=10, called0="skin conductance")
    confirm(cast, batch)
    assert (shown("p3"), Visit.objects.get().name) == ([("v4", 0, 20), ("v5", 80, 20)], "s1")
    assert Channel.objects.filter(kind="eda").count() == 2
