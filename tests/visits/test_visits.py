import numpy as np
import pytest

from studies.catalog.models import Trial, Visit
from studies.recordings.models import Annotation, Recording
from studies.visits.models import KeptRatings
from tests import examples
from tests.uploads.steps import PAGES, add, eda, ramp, table

PULSES_S = np.array([10, 47, 101, 139, 222, 290, 333, 420, 505, 570])


def triggered(column, pulses_s, rate_hz=100, seed=0):
    times = np.arange(600 * rate_hz) / rate_hz
    line = sum((times >= at) & (times < at + 0.5) for at in pulses_s) * 5
    noise = np.random.default_rng(seed).normal(5, 0.1, len(times)).round(2)
    return table(time_s=times, **{column: noise, f"trigger {column[0]}": line})


def save_trial(cast, url, **fields):
    given = {"code": "storm", "onset_s": 10, "duration_s": 20, "role": "stimulus"}
    return cast.editor.post(url, given | fields)


@pytest.fixture
def visit(cast):
    add(cast, {"P01_eda.csv": eda(), "P01_joystick.csv": ramp()})
    visit = Visit.objects.get()
    save_trial(cast, f"{PAGES}visits/{visit.pk}/new-trial/")
    return visit


def test_cut_ratings_follow_their_trial_and_typed_ones_stay(cast, visit):
    trial = Trial.objects.get()
    url = f"{PAGES}trials/{trial.pk}/edit/"
    assert trial.annotations.get().rating().values[[0, -1]].tolist() == [2, 3.95]
    assert "no scale for liking" in cast.editor.post(url, {"dimension": "liking", "value": 3}).text
    assert "outside 1 to 9" in cast.editor.post(url, {"dimension": "valence", "value": 30}).text
    cast.editor.post(url, {"dimension": "Valence", "value": 3})
    save_trial(cast, url, onset_s=50)
    assert trial.annotations.get(dimension="valence").rating().values[[0, -1]].tolist() == [6, 6.95]

    kept = f"{PAGES}rating-files/{KeptRatings.objects.get().pk}/"
    cast.editor.post(kept, {"offset_s": 40})
    assert trial.annotations.get(dimension="valence").rating().values[0] == 2
    cast.editor.post(kept, {"remove": ""})
    assert list(trial.annotations.values_list("dimension", "value")) == [("valence overall", 3)]
    assert [file.name for file in cast.study.files.filter(name__endswith=".csv")] == ["P01_eda.csv"]


def test_an_overlapping_trial_is_refused_and_the_form_keeps_what_was_typed(cast, visit):
    page = save_trial(cast, f"{PAGES}visits/{visit.pk}/new-trial/", code="calm", onset_s=20).text
    assert "calm at 20 s would overlap storm at 10 s by 10 s" in page
    assert 'value="calm"' in page
    assert cast.study.stimuli.count() == Trial.objects.count() == 1


def test_a_corrected_scale_outlives_the_next_cut(cast, visit):
    url = "/s/films/coverage/scales/"
    row = cast.editor.get(url).context["rows"][0][0]
    assert "outside 3 to 9" in cast.editor.post(url, {"row": row, "low": 3, "high": 9}).text
    cast.editor.post(url, {"row": row, "low": 0, "high": 10})
    save_trial(cast, f"{PAGES}trials/{Trial.objects.get().pk}/edit/", onset_s=11)
    assert list(Annotation.objects.values_list("scale_low", "scale_high")) == [(0, 10)]


def test_an_original_comes_back_as_it_was_and_goes_with_its_recording(cast, visit):
    recording = visit.recordings.get()
    url = f"{PAGES}visits/{visit.pk}/originals/{recording.originals.get().pk}/"
    assert url in cast.editor.get(f"{PAGES}visits/{visit.pk}/").text
    assert cast.editor.get(url).getvalue().decode() == eda()
    cast.editor.post(f"{PAGES}recordings/{recording.pk}/remove/")
    assert [file.name for file in cast.study.files.all()] == ["P01_joystick.csv"]


def test_a_recording_that_misses_the_trials_says_by_how_much(cast, visit):
    placing = {"way": "hand", "offset_s": 3600, "drift_ppm": 0}
    url = f"{PAGES}recordings/{visit.recordings.get().pk}/align/"
    assert "would fit if moved 1 h earlier" in cast.editor.post(url, placing, follow=True).text


def test_markers_place_every_visits_recording_and_then_make_its_trials(cast):
    files = {}
    for seed, (code, late_s) in enumerate({"P01": 3.0, "P02": 7.5}.items()):
        files[f"{code}_eda.csv"] = triggered("eda", PULSES_S, seed=seed)
        files[f"{code}_temp.csv"] = triggered("temp", (PULSES_S - late_s) / 1.0003, seed=seed)
    add(cast, files | {"P03_eda.csv": triggered("eda", PULSES_S[:-3])})
    moving = Recording.objects.filter(name__endswith="temp.csv")
    matching = {"own": "pulses:trigger t", "reference": "pulses:trigger e"}
    matching |= {"tolerance_s": 0.25, "everyone": "on"}
    url = f"{PAGES}recordings/{moving[0].pk}/align/"
    page = cast.editor.post(url, matching | {"way": "match"}).text
    assert (page.count("10 of 10"), moving[0].offset_s) == (2, 0)
    cast.editor.post(url, matching | {"way": "markers"})
    assert [one.offset_s for one in moving] == pytest.approx([3, 7.5], abs=0.01)
    assert [one.drift_ppm for one in moving] == pytest.approx([300, 300], abs=20)

    rule = {"source": matching["reference"], "until": "pair", "everyone": "on"}
    rule["orders"] = "p2\te\td\tc\tb\ta\nall: a, b, c, d, e"
    rule |= {"conditions": "scary: D, c", "roles": "Baseline: e"}
    url = f"{PAGES}visits/{moving[0].visit_id}/find-trials/"
    findings = cast.editor.post(url, rule).context["findings"]
    assert [(one.found.found, one.found.expected) for one in findings] == [(5, 5), (5, 5), (4, 5)]
    assert not Trial.objects.exists()
    cast.editor.post(url, rule | {"save": "", "visits": [one.visit.pk for one in findings]})
    second = Trial.objects.filter(visit__participant__code="P02")
    assert [str(trial) for trial in second[:2]] == ["e at 10 s", "d at 101 s"]
    assert [(t.role, t.condition) for t in second[:2]] == [("baseline", ""), ("stimulus", "scary")]
    assert Trial.objects.count() == 10


def test_the_grid_shows_what_is_short_or_missing(cast):
    rows = ["P01,a,0,20", "P01,b,20,40", "P01,c,40,60", "P02,a,0,20"]
    trials = "\n".join(["participant,stimulus,start,end", *rows])
    add(cast, {"P01_eda.csv": eda(30), "P01_joystick.csv": ramp(55), "log.csv": trials})
    (_, first), (_, second) = cast.viewer.get("/s/films/coverage/").context["coverage"].rows
    assert [cell.description for cell in first] == [
        "Signals: complete. Ratings: complete.",
        "Signals: Skin conductance 50%. Ratings: complete.",
        "Signals: Skin conductance missing. Ratings: valence 72%.",
    ]
    assert [cell.state for cell in second] == ["short", "missing", "missing"]

    def page(code, cell):
        person = cast.study.participants.get(code=code)
        return cast.editor.get(f"/s/films/coverage/{person.pk}/{cell.stimulus.pk}/").text

    assert "Nothing is missing" in page("P01", first[0])
    assert "P01_eda.csv runs from 0.0 s to 30.0 s" in page("P01", first[2])
    assert "It runs from 0.0 s to 14.5 s of the trial" in page("P01", first[2])
    assert "No file of this visit has it" in page("P02", second[0])
    assert "Add it to visit 1" in page("P02", second[1])


def test_a_large_pool_of_stimuli_is_shown_a_page_at_a_time(cast):
    rows = [f"P01,picture {n},{n},{n + 1}" for n in range(100)]
    add(cast, {"log.csv": "\n".join(["participant,stimulus,start,end", *rows])})
    ((_, cells),) = cast.viewer.get("/s/films/coverage/?stimuli=3").context["coverage"].rows
    assert [cell.stimulus.code for cell in cells] == [f"picture {n}" for n in range(80, 100)]


def test_the_grid_takes_a_fixed_number_of_queries(cast, django_assert_max_num_queries):
    examples.populate(cast.study)
    with django_assert_max_num_queries(14):
        cast.viewer.get("/s/films/coverage/")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("P01_storm_ratings.csv", ramp(20)),
        ("P01_take2storm.csv", ramp(20)),
        ("P01_sam.csv", table(stimulus=["calm", "storm"], valence_1_9=[7, 1])),
    ],
    ids=["in the name", "run together", "in the rows"],
)
def test_kept_ratings_follow_a_renamed_stimulus(cast, name, text):
    trials = "participant,stimulus,start,end\nP01,calm,0,20\nP01,storm,30,50"
    add(cast, {"trials.csv": trials, name: text})
    storm, kept = cast.study.stimuli.get(code="storm"), KeptRatings.objects.get()
    cast.editor.post(f"/s/films/stimuli/{storm.pk}/edit/", {"code": "gale"})
    cast.editor.post(f"{PAGES}trials/{storm.trials.get().pk}/remove/")
    save_trial(cast, f"{PAGES}visits/{kept.visit_id}/new-trial/", code="gale", onset_s=40)
    assert storm.trials.get().annotations.get().rating().values[0] == 1
    cast.editor.post(f"{PAGES}rating-files/{kept.pk}/", {"remove": ""})
    assert not Annotation.objects.exists()


@pytest.mark.parametrize("start", ["0001-01-01 00:00:00+05:00", "9999-12-31 23:59:59"])
def test_a_visits_date_must_be_a_likely_one(cast, visit, start):
    page = cast.editor.post(f"{PAGES}visits/{visit.pk}/edit/", {"name": "1", "start": start}).text
    assert "cannot be right" in page


def test_recordings_without_dates_are_remarked_on_once_until_one_is_placed(cast):
    add(cast, {f"P01_{site}.csv": eda().replace("eda", f"eda {site}") for site in "abc"})
    first = Recording.objects.first()
    url, each = f"{PAGES}visits/{first.visit_id}/", "It does not say when it started"
    page = cast.viewer.get(url).text
    assert (page.count("all start together"), page.count(each)) == (1, 0)
    Recording.objects.filter(pk=first.pk).update(offset_s=3)
    page = cast.viewer.get(url).text
    assert (page.count("all start together"), page.count(each)) == (0, 2)


def test_a_resumed_trial_is_complete_from_where_it_resumed(cast):
    trials = "participant,stimulus,start,end\nP01,a,0,20"
    add(cast, {"P01_eda.csv": eda(30), "log.csv": trials})
    Trial.objects.update(onset_s=-10, resumed_s=10)
    ((_, [cell]),) = cast.viewer.get("/s/films/coverage/").context["coverage"].rows
    assert cell.description == "Signals: complete."
    typed = {"code": "a", "onset_s": -10, "duration_s": 10, "role": "stimulus"}
    response = cast.editor.post(f"{PAGES}trials/{Trial.objects.get().pk}/edit/", typed)
    assert "resumed 10 s in" in response.text
