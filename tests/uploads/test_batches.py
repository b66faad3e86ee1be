import re
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.layouts.codes_in_names import participant_in, stimulus_in, visit_in
from studies.catalog.codes import Codes
from studies.catalog.models import Trial
from studies.recordings.models import Annotation, Channel, RatingFile, Recording
from studies.uploads.models import Batch, Item
from tests.cast import work
from tests.uploads.steps import ADD, add, confirm, contents, correct, drop, eda, ramp, review, table
from tests.uploads.test_uploads import zipped

TRIALS = "participant,stimulus,start,end,valence (1-9)\nP01,storm,10,30,2\nP01,puppies,35,55,8"
DATED = (
    "participant,stimulus,start,end,valence (1-9)\n"
    "P01,storm,2024-07-01T09:00:10Z,2024-07-01T09:00:30Z,2\n"
    "P01,puppies,2024-07-01T09:00:35Z,2024-07-01T09:00:55Z,8"
)


@pytest.mark.parametrize(
    ("name", "known", "participant", "visit"),
    [
        ("ecg/P07_ecg.csv", [], "P07", ""),
        ("p7/session_2/ecg.csv", ["P07"], "P07", "2"),
        ("sub-EP10/ses-01/sub-EP10_ses-01_run-01_physio.tsv.gz", [], "EP10", "1"),
        ("sub_12_run_1.csv", ["1", "12"], "12", ""),
        ("12/run_1.csv", ["1", "12"], "12", ""),
        ("P12_clip_1.csv", ["1", "12"], "12", ""),
        ("P10.csv", ["P1"], "P10", ""),
        ("owl-3 eda.csv", ["owl-3", "owl"], "owl-3", ""),
        ("12_run_1.csv", ["1", "12"], "12", ""),
        ("export_1.csv", ["1"], "", ""),
        ("export.csv", ["P01"], "", ""),
    ],
)
def test_names_are_matched(name, known, participant, visit):
    assert (participant_in(name, Codes(known)), visit_in(name)) == (participant, visit)


@given(st.integers(1, 120), st.integers(1, 12), st.sampled_from(["_", "-", " ", "/"]))
def test_no_code_is_taken_for_a_longer_or_shorter_one(person, clip, between):
    name = f"p{person}{between}clip-{clip}.csv"
    people, clips = Codes(f"P{n:03}" for n in range(121)), Codes(f"clip{n}" for n in range(13))
    assert participant_in(name, people) == f"P{person:03}"
    assert stimulus_in(name, clips) == f"clip{clip}"


@pytest.mark.parametrize(("trials", "start"), [(TRIALS, 0), (DATED, 1719824400)], ids=["s", "date"])
def test_any_order_gives_the_same_study(cast, trials, start):
    files = {"P01_eda.csv": eda(start=start), "P01_joystick.csv": ramp(), "log.csv": trials}
    add(cast, files)
    together = contents(cast.study)
    assert [dimension for dimension, *_ in together[0][0][4]] == ["valence", "valence overall"]
    for order in permutations(files):
        cast.study.participants.all().delete()
        for name in order:
            add(cast, {name: files[name]})
        assert contents(cast.study) == together, order


def test_each_kind_of_file_is_told_apart(cast):
    batch = review(
        cast,
        {
            "people.csv": "participant,age\nP01,31\nP02,25",
            "stimuli.csv": "stimulus,title,valence\nstorm,A storm,2\npuppies,Puppies,8",
            "log.csv": TRIALS,
            "P01_sam.csv": "stimulus,arousal (1-9),emotion\nstorm,7,fear\npuppies,4,joy",
            "P01_log.csv": "onset,duration,label\n1,2,go\n4,2,stop",
            "device.zip": zipped({"P01.csv": eda()}),
            "notes.pdf": "%PDF",
        },
    )
    assert dict(Item.objects.values_list("name", "file_set__content")) == {
        "people.csv": "participants",
        "stimuli.csv": "stimuli",
        "log.csv": "trials",
        "P01_sam.csv": "ratings",
        "P01_log.csv": "events",
        "P01.csv": "recording",
        "notes.pdf": "nothing",
    }
    assert (
        "Registers 2 new participants: P01, P02" in cast.editor.get(batch.get_absolute_url()).text
    )
    assert not cast.study.participants.exists()
    assert confirm(cast, batch).message == "Added 6 files."
    assert [trial.emotion for trial in Trial.objects.all()] == ["fear", "joy"]
    assert cast.study.participants.get(code="P01").attributes == {"age": "31"}


def test_a_rate_is_asked_for_and_one_correction_holds_for_all_like_files(cast):
    files = {f"{code}_a.csv": table(ch1=range(n, n + 100)) for n, code in enumerate(["owl", "elk"])}
    batch = review(cast, files)
    assert "do not say how fast they were sampled" in cast.editor.get(batch.get_absolute_url()).text
    assert confirm(cast, batch).message == "Added 0 files. 2 files could not be added yet."
    correct(
        cast, batch, "recording", rate_hz=50, kind0="ecg", unit0="µV", participant_in_name="word 1"
    )
    confirm(cast, batch)
    channel = Channel.objects.get(recording__visit__participant__code="elk")
    assert (channel.kind, channel.unit, channel.rate_hz) == ("ecg", "mV", 50)
    assert channel.signal().values[-1] == pytest.approx(0.1)


def test_an_older_tab_neither_undoes_answers_nor_adds_what_it_has_not_shown(cast):
    batch = review(cast, {"P01.csv": table(ch1=range(100))})
    [old] = cast.editor.get(batch.get_absolute_url()).context["sets"]
    marks = re.search('value="(.*)"', old["form"].shown)[1]
    reviewed = Batch.objects.get().job_id
    correct(cast, batch, "recording", rate_hz=50, called0="ecg (mV)")

    sent = {"content": "recording", "kind0": "other", "rate_hz": 1000, "shown": marks}
    assert "Nothing was saved" in cast.editor.post(f"{ADD}sets/{old['set'].pk}/correct/", sent).text
    page = cast.editor.post(f"{ADD}{batch.pk}/confirm/", {"reviewed": reviewed}, follow=True)
    assert "Nothing was added" in page.text
    confirm(cast, batch)
    assert list(Channel.objects.values_list("kind", "rate_hz")) == [("ecg", 50)]
    gone = cast.editor.get(batch.get_absolute_url())
    assert (gone.status_code, "Go to the study" in gone.text) == (404, True)


def test_a_damaged_zip_gets_its_reason_and_no_questions(cast):
    page = cast.editor.get(review(cast, {"lab.zip": b"PK\x03\x04cut"}).get_absolute_url()).text
    assert "damaged or cut short" in page
    assert "Samples a second" not in page


def test_a_scale_is_asked_for_and_a_shared_file_is_split_and_not_kept(cast):
    add(cast, {"log.csv": "participant,stimulus,start,end\nP01,storm,0,9\nP02,storm,0,9"})
    batch = review(cast, {"sam.csv": "participant,stimulus,pleasure\np1,Storm,2\np2,storm,6"})
    assert Item.objects.get().obstacle == "It does not state the scale of pleasure."
    correct(cast, batch, "ratings", name0="Valence", low0=1, high0=7)
    confirm(cast, batch)
    found = Annotation.objects.values_list("trial__visit__participant__code", "dimension", "value")
    assert sorted(found.filter(scale_high=7)) == [("P01", "valence", 2), ("P02", "valence", 6)]
    assert not cast.study.files.exists()


def test_other_raters_and_ratings_of_one_trial(cast):
    add(cast, {"P01/storm/coder.csv": ramp(20), "P01/puppies.csv": ramp(10)})
    batch = review(cast, {"P01/second/storm.csv": ramp(15)})
    correct(cast, batch, "ratings", rater="coder B")
    confirm(cast, batch)
    add(cast, {"log.csv": "participant,stimulus,start,end\nP01,storm,10,30\nP01,puppies,35,55"})
    assert sorted(Annotation.objects.values_list("trial__stimulus__code", "rater", "last_s")) == [
        ("puppies", "", 9.5),
        ("storm", "", 19.5),
        ("storm", "coder B", 14.5),
    ]
    assert RatingFile.objects.count() == 3


def test_one_bad_file_waits_with_its_reason_and_the_rest_come_in(
    cast, django_capture_on_commit_callbacks
):
    bad = ramp().replace("1.5,1.15", "1.5,oops")
    batch = review(cast, {"P01_r.csv": ramp(), "P02_r.csv": bad, "x.zip": "no", "who.csv": eda()})
    with django_capture_on_commit_callbacks(execute=True):
        assert confirm(cast, batch).message == "Added 1 file. 3 files could not be added yet."
    page = cast.editor.get(batch.get_absolute_url()).text
    assert "P02_r.csv, line 5, column “valence (1-9)”: “oops” is not a number" in page
    assert "x.zip is not a zip archive" in page
    assert not (batch.folder / "P01_r.csv").exists()

    for name, answer in [
        ("who.csv", {"wanted": "on", "participant": "p1"}),
        ("P02_r.csv", {}),
        ("x.zip", {}),
    ]:
        cast.editor.post(f"{ADD}items/{Item.objects.get(name=name).pk}/", answer)
    confirm(cast, batch)
    assert Recording.objects.get().visit.participant.code == "P01"
    assert not Batch.objects.exists()


def test_a_repeated_file_is_recognised_by_its_bytes(cast):
    add(cast, {"P01.csv": eda(), "P01_r.csv": ramp()})
    files = {"P02.csv": eda(), "P03.csv": eda(seed=3), "P03 (1).csv": eda(seed=3)}
    review(cast, files | {"P01_again.csv": ramp(), "P02_r.csv": ramp()})
    assert dict(Item.objects.filter(wanted=False).values_list("name", "repeats")) == {
        "P02.csv": "P01.csv of P01",
        "P03.csv": "P03 (1).csv in this upload",
        "P01_again.csv": "P01_r.csv of P01",
    }


def test_a_dated_recording_finds_its_visit(cast):
    rows = [f"P01,{day},storm,2024-07-0{day}T09:00:10Z,2024-07-0{day}T09:00:30Z" for day in (1, 2)]
    add(cast, {"log.csv": "\n".join(["participant,visit,stimulus,start,end", *rows])})
    job = add(cast, {"P01_a.csv": eda(start=1719824400 + 86400), "P01_b.csv": eda(seed=1)})
    assert "1 file could not" in job.message
    assert "Say which visit this belongs to" in Item.objects.get().obstacle
    assert list(Recording.objects.values_list("visit__name", "offset_s")) == [("2", -10)]


def test_ratings_on_one_running_clock_need_not_name_the_stimuli_as_the_trials_do(cast):
    times = range(60)
    ratings = table(
        time_s=times, valence_1_9=[1 + t / 10 for t in times], video=[7] * 30 + [8] * 30
    )
    add(cast, {"P01.csv": ratings, "log.csv": TRIALS})
    traces = Annotation.objects.filter(dimension="valence").order_by("trial__onset_s")
    assert [row.rating().values[0] for row in traces] == [2, 4.5]


def test_a_participants_number_is_not_taken_for_a_stimulus(cast):
    trials = "participant,stimulus,start,end\n1,2,10,30\n1,1,35,55"
    add(cast, {"sub_1.csv": ramp(), "log.csv": trials})
    assert [trial.annotations.get().rating().values[0] for trial in Trial.objects.all()] == [2, 4.5]


def test_files_that_were_never_reviewed_are_not_erased_as_added(cast):
    batch = drop(cast, {"P01_eda.csv": eda()})
    page = cast.editor.post(f"{ADD}{batch.pk}/confirm/", follow=True)
    assert ("Survey the files first" in page.text, work()) == (True, [])
    assert (batch.folder / "P01_eda.csv").exists()


def test_a_file_cannot_be_ticked_while_its_batch_is_being_added(cast):
    batch = review(cast, {"P01_eda.csv": eda(), "P02_eda.csv": eda(seed=1)})
    item = Item.objects.get(participant="P02")
    cast.editor.post(f"{ADD}items/{item.pk}/", {"participant": "P02"})
    cast.editor.post(f"{ADD}{batch.pk}/confirm/")
    answer = cast.editor.post(f"{ADD}items/{item.pk}/", {"participant": "P02", "wanted": "on"})
    item.refresh_from_db()
    assert ("being worked on" in answer.text, item.wanted) == (True, False)


@pytest.mark.parametrize("newer", [{"wanted": "on", "participant": "P07"}, {"participant": "P01"}])
def test_a_row_of_an_older_tab_undoes_no_newer_answer(cast, newer):
    def marks_in(page):
        return {"shown": re.search(r'name="shown" value="(wanted[^"]*)"', page.text)[1]}

    def stored():
        return Item.objects.values_list("wanted", "participant", "visit").get()

    batch = review(cast, {"P01_eda.csv": eda()})
    row, opened = f"{ADD}items/{Item.objects.get().pk}/", cast.editor.get(batch.get_absolute_url())
    saved = cast.editor.post(row, marks_in(opened) | newer)
    answer = ("wanted" in newer, newer["participant"])
    older = {"wanted": "on", "participant": "P01", "visit": "late"}
    refused = cast.editor.post(row, marks_in(opened) | older)
    assert stored() == (*answer, "")
    assert "Not saved. Someone has just changed this" in refused.text
    assert (" checked" in refused.text, re.search(r'value="(P0.)"', refused.text)[1]) == answer
    assert marks_in(refused) == marks_in(saved)
    cast.editor.post(row, marks_in(saved) | older)
    assert stored() == (True, "P01", "late")
