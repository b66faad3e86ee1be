import random

import numpy as np
import pytest

from studies.catalog.models import Trial, Visit
from studies.recordings.models import Annotation, Channel, Recording
from studies.visits.models import KeptRatings, TrialTie
from tests.uploads.steps import PAGES, add, eda, ramp, table

ONSETS_S = np.array([20, 47, 101, 139])
FELT = [2, 8, 4, 6]
RULE = {"until": "fixed", "duration_s": 15, "orders": "all: a, b, c, d"}


def stamps(start, times_s, zone=""):
    moments = np.datetime64(f"2024-03-01T{start}") + (1000 * times_s).astype("timedelta64[ms]")
    return [f"{moment}{zone}" for moment in moments]


def device(name, length_s, late_s=0, start=None, zone=""):
    """Its trigger line marks the trials, `late_s` later than on the lab computer's clock."""
    times = np.arange(10 * length_s) / 10
    line = sum((times >= at) & (times < at + 1) for at in ONSETS_S + late_s)
    time = {"timestamp": stamps(start, times, zone)} if start else {"time_s": times}
    level = np.random.default_rng(length_s).normal(5, 0.1, len(times)).round(3)
    return table(**time, **{"eda": level, f"trigger {name}": line})


def joystick(length_s=180, start=None, zone="", felt=FELT):
    times = np.arange(2 * length_s) / 2
    during = [(times >= at) & (times < at + 15) for at in ONSETS_S]
    time = {"timestamp": stamps(start, times, zone)} if start else {"time_s": times}
    return table(**time, valence_1_9=np.select(during, felt, 5))


def recording(name):
    return Recording.objects.get(name__icontains=name)


def make_trials(cast, source="pulses:trigger lab", **rule):
    visit = Visit.objects.first()
    sent = RULE | {"source": source, "save": "", "visits": visit.pk, "replacing": "on"} | rule
    return cast.editor.post(f"{PAGES}visits/{visit.pk}/find-trials/", sent)


def align(cast, name, own, reference, **more):
    sent = {"way": "markers", "own": own, "reference": reference, "tolerance_s": 0.25} | more
    return cast.editor.post(f"{PAGES}recordings/{recording(name).pk}/align/", sent)


def by_hand(cast, name, offset_s, drift_ppm=0):
    sent = {"way": "hand", "offset_s": offset_s, "drift_ppm": drift_ppm}
    assert cast.editor.post(f"{PAGES}recordings/{recording(name).pk}/align/", sent).url


def set_zero(cast, start):
    sent = {"name": "1", "start": f"2024-03-01 {start}"}
    assert cast.editor.post(f"{PAGES}visits/{Visit.objects.get().pk}/edit/", sent).url


def set_zone(cast, zone):
    assert cast.owner.post("/s/films/settings/", {"name": "Films", "time_zone": zone}).url


def remove(cast, name):
    assert cast.editor.post(f"{PAGES}recordings/{recording(name).pk}/remove/").url


def felt():
    rows = Annotation.objects.order_by("trial__onset_s")
    return [round(float(row.rating().values.mean()), 2) for row in rows]


def onsets_in(name):
    return [recording(name).file_time(trial.onset_s) for trial in Trial.objects.all()]


def saved(real_data, folder):
    paths = (real_data("as-saved") / "clocks" / folder).iterdir()
    return {path.name: path.read_bytes() for path in paths}


@pytest.mark.parametrize("aligned_first", [True, False])
def test_ratings_share_the_clock_of_a_table_that_is_aligned_later(cast, real_data, aligned_first):
    add(cast, saved(real_data, "aligned-later"))
    steps = [
        lambda: make_trials(cast, "pulses:trigger", duration_s=20),
        lambda: align(cast, "lab", "pulses:trigger", "events:Empatica E4"),
    ]
    for step in reversed(steps) if aligned_first else steps:
        assert step().status_code == 302
    assert [trial.onset_s for trial in Trial.objects.all()] == pytest.approx([70, 111, 163, 230])
    assert felt() == [2, 8, 4, 6]


@pytest.mark.parametrize("order", [("first", "second"), ("second", "first")])
def test_an_earlier_device_leaves_no_ratings_behind(cast, real_data, order):
    for folder in order:
        add(cast, saved(real_data, f"earlier-device/{folder}"))
    make_trials(cast, "pulses:trigger", duration_s=20, orders="all: a, b")
    assert felt() == [8, 2]


@pytest.mark.parametrize("seed", range(10))
def test_any_order_of_steps_gives_each_trial_the_same_ratings(cast, seed):
    choose = random.Random(seed).choice
    lab_start = choose([None, "10:00:00"])
    rated_s = choose([180, 160])
    dated = choose([None, lab_start])
    wrist = device("wrist", 300, 70, "09:58:43", choose(["", "Z"]))
    # Each step, with those that must come before it.
    steps = {
        "lab": (lambda: add(cast, {"P01_lab.csv": device("lab", 180, 0, lab_start)}), []),
        "ratings": (lambda: add(cast, {"P01_ratings.csv": joystick(rated_s, dated)}), []),
        "trials": (lambda: make_trials(cast), ["lab"]),
        "wrist": (lambda: add(cast, {"P01_wrist.csv": wrist}), []),
        "align": (
            lambda: align(cast, "wrist", "pulses:trigger wrist", "pulses:trigger lab"),
            ["lab", "wrist"],
        ),
        "stray": (lambda: add(cast, {"P01_stray.csv": device("stray", 90, 0, "09:10:00")}), []),
        "remove stray": (lambda: remove(cast, "stray"), ["stray"]),
        "zero": (lambda: set_zero(cast, "09:55:00"), ["lab"]),
        "zone": (lambda: set_zone(cast, "Europe/Berlin"), []),
        "trials again": (lambda: make_trials(cast), ["trials"]),
    }
    if not dated or rated_s == 180:
        steps["move lab"] = (lambda: by_hand(cast, "lab", 33.3, 200), ["lab"])
    done = []
    while ready := [s for s in steps if s not in done and set(steps[s][1]) <= set(done)]:
        done.append(choose(ready))
        steps[done[-1]][0]()
    assert felt() == FELT, done
    assert onsets_in("lab") == pytest.approx(ONSETS_S, abs=1e-3)
    assert onsets_in("wrist") == pytest.approx(ONSETS_S + 70, abs=1e-3)
    cast.editor.post(f"{PAGES}rating-files/{KeptRatings.objects.get().pk}/", {"remove": ""})
    assert not Annotation.objects.exists()


def test_the_time_zone_brings_a_wall_clock_and_utc_together(cast):
    files = {"P01_lab.csv": device("lab", 200, 0, "10:00:00")}
    add(cast, files | {"P01_ratings.csv": joystick(start="09:00:00", zone="Z")})
    make_trials(cast)
    assert felt() == []
    set_zone(cast, "Europe/Berlin")
    assert (felt(), recording("lab").offset_s) == (FELT, 0)
    set_zone(cast, "UTC")
    assert felt() == []


def test_dated_trials_keep_their_dates_and_their_ratings_when_zero_is_edited(cast):
    starts, ends = (stamps("10:00:00", ONSETS_S + later_s) for later_s in (0, 15))
    sheet = table(participant=["P01"] * 4, stimulus=list("abcd"), start=starts, end=ends)
    files = {"trials.csv": sheet, "P01_lab.csv": device("lab", 180, 0, "10:00:00")}
    add(cast, files | {"P01_ratings.csv": joystick()})
    set_zero(cast, "09:59:00")
    assert [trial.onset_s for trial in Trial.objects.all()] == pytest.approx(ONSETS_S + 60)
    assert (felt(), recording("lab").offset_s) == (FELT, 60)


def test_trials_of_unknown_origin_never_part_from_their_signals_or_ratings(cast):
    add(cast, {"P01_lab.csv": device("lab", 200, 0, "10:00:00"), "P01_ratings.csv": joystick()})
    make_trials(cast)
    TrialTie.objects.all().delete()
    KeptRatings.objects.update(timebase="placed")
    set_zero(cast, "09:59:00")
    assert (felt(), onsets_in("lab")) == (FELT, pytest.approx(ONSETS_S))


def test_a_recording_aligned_with_listed_trials_moves_alone(cast):
    sheet = table(participant=["P01"] * 4, stimulus=list("abcd"), start=ONSETS_S, end=ONSETS_S + 15)
    files = {"trials.csv": sheet, "P01_lab.csv": device("lab", 200, 9)}
    add(cast, files | {"P01_ratings.csv": joystick()})
    align(cast, "lab", "pulses:trigger lab", "trials")
    assert (felt(), recording("lab").offset_s) == (FELT, pytest.approx(-9))


def test_trials_and_ratings_stay_when_their_recording_is_removed(cast):
    add(cast, {"P01_lab.csv": device("lab", 180), "P01_ratings.csv": joystick()})
    make_trials(cast)
    by_hand(cast, "lab", 40)
    remove(cast, "lab")
    assert (felt(), Trial.objects.first().onset_s) == (FELT, 60)


def test_a_researcher_can_say_whose_clock_ratings_are_on(cast):
    files = {"P01_lab.csv": device("lab", 200), "P01_wrist.csv": device("wrist", 300, 70)}
    add(cast, files | {"P01_ratings.csv": joystick()})
    align(cast, "lab", "pulses:trigger lab", "pulses:trigger wrist")
    make_trials(cast, "pulses:trigger wrist")
    page = f"{PAGES}visits/{Visit.objects.get().pk}/"
    assert "Automatic: P01_wrist.csv" in cast.editor.get(page).text
    sent = {"offset_s": 0, "clock": recording("lab").pk}
    cast.editor.post(f"{PAGES}rating-files/{KeptRatings.objects.get().pk}/", sent)
    by_hand(cast, "wrist", -500)
    assert felt() == FELT


def test_ratings_follow_a_time_column_that_does_not_start_at_zero(cast):
    def from_1000(text):
        head, *rows = text.splitlines()
        cells = (row.split(",", 1) for row in rows)
        return "\n".join([head, *(f"{float(time) + 1000},{rest}" for time, rest in cells)])

    files = {"P01_lab.csv": device("lab", 200), "P01_ratings.csv": joystick()}
    add(cast, {name: from_1000(text) for name, text in files.items()})
    make_trials(cast)
    assert felt() == FELT


def test_a_recording_moves_to_another_person_with_the_trials_made_from_it(cast):
    files = {"P01_lab.csv": device("lab", 180), "P01_ratings.csv": joystick()}
    add(cast, files | {"P02_ratings.csv": joystick(felt=FELT[::-1])})
    make_trials(cast)
    lab, second = recording("lab"), cast.study.participants.get(code="P02")
    sent = {f"channel_{one.pk}": one.name for one in lab.channels.all()}
    cast.editor.post(
        f"{PAGES}recordings/{lab.pk}/edit/", sent | {"participant": second.pk, "visit": "1"}
    )
    assert {str(trial.visit) for trial in Trial.objects.all()} == {"P02, visit 1"}
    assert felt() == FELT[::-1]
    assert second.misfilings.get().under.code == "P01"


def test_a_channel_is_renamed_in_every_like_recording(cast):
    add(cast, {"P01_eda.csv": eda(), "P02_eda.csv": eda(seed=1)})
    first = recording("P01")
    sent = {"participant": first.visit.participant_id, "visit": "1", "everywhere": "on"}
    sent[f"channel_{first.channels.get().pk}"] = "Left palm"
    cast.editor.post(f"{PAGES}recordings/{first.pk}/edit/", sent)
    assert [channel.name for channel in Channel.objects.all()] == ["Left palm"] * 2


def test_alignment_can_be_limited_to_chosen_codes(cast):
    times = np.arange(2000) / 10

    def coded(**onsets_s):
        pulses = [(int(code[1]), at) for code, each in onsets_s.items() for at in each]
        return sum(code * ((times >= at) & (times < at + 1)) for code, at in pulses)

    others = np.array([3, 9, 30, 61, 77, 120, 150, 171])
    lab = table(time_s=times, **{"trigger lab": coded(c1=ONSETS_S, c2=others)})
    wrist = table(time_s=times, **{"trigger wrist": coded(c1=ONSETS_S + 7, c2=others + 2)})
    add(cast, {"P01_lab.csv": lab, "P01_wrist.csv": wrist})
    sources = "wrist", "pulses:trigger wrist", "pulses:trigger lab"
    assert "No marker has the code 9. They have: 2, 1" in align(cast, *sources, own_codes="9").text
    align(cast, *sources, own_codes="1", reference_codes="1")
    assert recording("wrist").offset_s == pytest.approx(-7)


def test_a_corrected_rating_file_replaces_the_old_one(cast):
    add(cast, {"P01_lab.csv": device("lab", 180), "P01_ratings.csv": joystick()})
    add(cast, {"P01_ratings.csv": joystick(felt=[1, 2, 3, 4])})
    add(cast, {"P01_ratings_fixed.csv": joystick(felt=[9, 8, 7, 6])})
    make_trials(cast)
    assert (felt(), KeptRatings.objects.count()) == ([1, 2, 3, 4], 2)
    page = cast.editor.get(f"{PAGES}visits/{Visit.objects.get().pk}/").text
    assert "Use instead of P01_ratings.csv" in page
    cast.editor.post(f"{PAGES}rating-files/{KeptRatings.objects.latest('pk').pk}/", {"instead": ""})
    assert (felt(), KeptRatings.objects.count()) == ([9, 8, 7, 6], 1)


def test_a_typo_in_an_order_asks_first_and_the_rule_is_remembered(cast):
    add(cast, {"P01_lab.csv": device("lab", 180), "P01_ratings.csv": ramp()})
    orders = (
        "P01: strom, lake, dogs, fire\nP02: storm, lake, dogs, fire\nP03: fire, dogs, lake, storm"
    )
    page = make_trials(cast, orders=orders).text
    assert "did you mean “storm”" in page
    assert not cast.study.stimuli.exists()
    make_trials(cast, orders=orders, new_stimuli="strom")
    assert Trial.objects.count() == 4
    form = cast.editor.get(f"{PAGES}visits/{Visit.objects.get().pk}/find-trials/").context["form"]
    assert [form[name].value() for name in ("orders", "until", "replacing")] == [
        orders,
        "fixed",
        None,
    ]
