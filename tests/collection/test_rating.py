"""What the server makes of a browser's reports."""

import time
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.evaluation.labels import label_windows
from processing.evaluation.settings import RunSettings
from processing.evaluation.targets import Target
from processing.windows import make_windows
from studies.catalog.models import Trial
from studies.collection import timing
from studies.collection.counterbalance import balanced_order, order_count
from studies.recordings.loading import included, load_study
from tests.collection.rater import VIDEO_S, Rater, ended, make_task


@pytest.fixture
def rater(cast):
    return Rater(make_task(cast.study))


def ratings(trial):
    return {row.dimension: row.rating() for row in trial.annotations.all()}


@pytest.mark.parametrize("videos", range(1, 10))
def test_orders_balance_places_and_neighbours(videos):
    orders = [balanced_order(videos, number) for number in range(order_count(videos))]
    assert all(sorted(order) == list(range(videos)) for order in orders)
    places = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert len(places) == videos**2
    assert len(neighbours) == videos * (videos - 1)
    assert {*places.values(), *neighbours.values()} == {len(orders) // videos}


def test_unused_links_leave_no_hole_in_the_square(cast):
    task = make_task(cast.study, videos=4)
    raters = [Rater(task, f"P{number}", agree=number % 2) for number in range(8)]
    assert len({rater.viewing().stimulus for rater in raters[1::2]}) == 4


def test_a_whole_video_becomes_an_ordinary_trial(rater):
    assert rater.send(rater.samples(0, 5), rater.samples(5, 9.9), ended()) == 204
    viewing = rater.viewing()
    trial = viewing.trial
    began_s = trial.visit.started_at.timestamp() + trial.onset_s
    assert began_s == pytest.approx(rater.began_s, abs=0.001)
    assert (trial.duration_s, viewing.stalls, viewing.clock_offset_s) == (VIDEO_S, [], -42.5)
    valence, arousal = ratings(trial)["valence"], ratings(trial)["arousal"]
    np.testing.assert_allclose(valence.values, 1 + np.arange(1, 100) / 20)
    assert set(arousal.values) == {7}
    assert [left["number"] for left in rater.get("progress/").json()["left"]] == [2]


def test_what_has_arrived_is_stored_at_once_and_repeats_change_nothing(rater):
    rater.send(rater.samples(0, 3))
    assert ratings(rater.viewing().trial)["valence"].times_s[-1] == 3
    assert rater.get("progress/").json()["left"][0]["last_rating"] == [2.5, 7]
    for _ in range(2):
        rater.send(rater.samples(0, 3), rater.samples(2, 6))
    np.testing.assert_allclose(rater.viewing().samples[:, 0], np.arange(1, 61) / 10)
    assert Trial.objects.count() == 1


@pytest.mark.parametrize("late_s", [0.4, 30])
def test_after_a_break_the_rest_is_paired_with_the_signals_of_its_own_time(cast, rater, late_s):
    rater.send(rater.samples(0, 4), rater.samples(4, 4.5, late_s, after="reload"))
    rater.send(rater.samples(4.5, 10, late_s), ended())
    viewing = rater.viewing()
    assert viewing.stalls == [{"at_s": 4, "length_s": late_s, "cause": "page reloaded"}]
    valence = np.concatenate([ratings(trial)["valence"].values for trial in Trial.objects.all()])
    np.testing.assert_allclose(valence, 1 + np.arange(1, 101) / 20)

    windows = make_windows(load_study(included(cast.study)), 1)
    clip_s = np.array([0, 1, 2, 3, 5, 6, 7, 8, 9])
    assert windows.clip_time_s.tolist() == clip_s.tolist()
    wall_s = viewing.trial.visit.started_at.timestamp() + windows.start_s
    np.testing.assert_allclose(wall_s - rater.began_s, clip_s + late_s * (clip_s > 4), atol=0.001)
    labels = label_windows(windows, Target.parse("valence"), RunSettings())
    np.testing.assert_allclose(labels.values, 1 + (clip_s + 0.45) / 2, atol=0.03)
    assert set(windows.showing_index) == {0}

    for trial in Trial.objects.all():
        assert cast.viewer.get(f"/s/films/participants/trials/{trial.pk}/").status_code == 200
    assert "0:04–0:10" in cast.editor.get(f"/s/films/collect/links/{rater.link.pk}/").text
    assert "1 interrupted" in cast.editor.get(rater.task.get_absolute_url()).text


def test_a_stutter_on_the_first_frames_costs_no_trial(rater):
    rater.send(rater.samples(0, 0.2), rater.samples(0.2, 10, late_s=0.6), ended())
    viewing = rater.viewing()
    assert viewing.started_at.timestamp() == pytest.approx(rater.began_s + 0.6, abs=0.001)
    assert (viewing.trial.duration_s, len(viewing.stalls)) == (VIDEO_S, 1)


def test_small_stalls_count_once_they_add_up(rater):
    rater.send(rater.samples(0, 3), rater.samples(3, 6, 0.15), rater.samples(6, 10, 0.3), ended())
    assert [stall["at_s"] for stall in rater.viewing().stalls] == [3, 6]
    assert list(Trial.objects.values_list("resumed_s", "duration_s")) == [(0, 6), (6.1, 10)]


def test_a_stretch_too_short_to_pair_keeps_its_ratings_and_makes_no_trial(rater):
    rater.send(rater.samples(0, 3), rater.samples(3, 3.5, 1), rater.samples(3.5, 10, 2), ended())
    first, second = Trial.objects.all()
    assert (first.duration_s, ratings(first)["valence"].times_s[-1]) == (3, 3.5)
    assert second.resumed_s == ratings(second)["valence"].times_s[0] == 3.6


@given(st.lists(st.sampled_from([0, 0, 0, 0.01, -0.02, 0.1, 0.24, 5, -3]), min_size=1))
def test_no_paired_sample_is_further_out_than_the_tolerance(slips_s):
    video_s = timing.TOLERANCE_S + np.arange(len(slips_s)) / 2
    wall_s = 1e9 + video_s + np.cumsum(slips_s)
    for onset_s, first, stop in timing.stretches(video_s, wall_s):
        assert np.abs(wall_s - onset_s - video_s)[first:stop].max() <= timing.TOLERANCE_S + 1e-6


@given(st.lists(st.floats(0, 1), min_size=1, max_size=200))
def test_a_trace_only_goes_forward_at_a_bounded_rate(times_s):
    samples = np.array(times_s)[:, None]
    kept = timing.unseen(samples, 0)[:, 0]
    assert (np.diff(kept) > 0).all()
    assert len(kept) <= timing.HIGHEST_RATE_HZ
    assert not len(timing.unseen(samples, kept.max(initial=0)))


def test_slider_with_a_rating_afterwards(cast):
    rater = Rater(make_task(cast.study, control="slider", dimension="fear", rate_after=True))
    overall = {"kind": "overall", "video": 1, "values": [8]}
    assert rater.send(overall) == 400
    rater.send(rater.samples(0, 10), ended())
    assert rater.get("progress/").json()["left"][0]["ended"]
    assert rater.send(overall, overall | {"values": [2]}) == 204
    stored = ratings(rater.viewing().trial)
    assert sorted(stored) == ["fear", "fear overall"]
    assert stored["fear overall"].values.tolist() == [8]
    assert rater.viewing().finished


def test_an_earlier_visit_and_a_researchers_exclusion_are_left_alone(cast):
    earlier = cast.study.participants.create(code="P01").visits.create(name="1")
    rater = Rater(make_task(cast.study))
    rater.send(rater.samples(0, 3))
    Trial.objects.update(excluded_reason="Sneezed")
    rater.send(rater.samples(3, 6))
    trial = rater.viewing().trial
    assert (trial.visit.name, trial.excluded_reason, earlier.trials.count()) == ("2", "Sneezed", 0)
    rater.send(rater.samples(6, 9, late_s=1))
    assert [trial.excluded_reason for trial in Trial.objects.all()] == ["Sneezed"] * 2


@pytest.mark.parametrize(
    "changes",
    [
        {"rows": [[4, "now", 5, 9.5]]},
        {"rows": [[4, "now", 5]]},
        {"rows": [[4, "now", float("nan"), 5]]},
        {"rows": [[-1, "now", 5, 5]]},
        {"rows": [[4, 1e300, 5, 5]]},
        {"rows": [[4, 0, 5, 5]]},
        {"rows": [[4, "now", 5, 5]] * 201},
        {"rows": []},
        {"video": 3},
        {"video": 10**30},
        {"after": "x" * 600_000},
        {"devices": ["<b>"]},
        {"clock_error_s": 3},
        {"kind": "overall"},
        {"trial": 1},
    ],
    ids=lambda changes: str(changes)[:40],
)
def test_a_bad_report_refuses_its_whole_delivery(rater, changes):
    bad = rater.samples(3, 4, **changes)
    bad["rows"] = [[time.time() if cell == "now" else cell for cell in row] for row in bad["rows"]]
    assert rater.send(rater.samples(0, 3, video=2), bad) == 400
    assert not Trial.objects.exists()


def test_the_visits_chart_stops_a_rating_where_its_time_is_no_longer_known(cast, rater):
    rater.send(rater.samples(0, 4), rater.samples(4, 4.5, late_s=30, after="reload"), ended())
    trial = rater.viewing().trial
    figure = cast.viewer.get(f"/s/films/participants/visits/{trial.visit_id}/figure/").json()
    [valence] = [trace for trace in figure["data"] if trace.get("name") == "valence"]
    assert max(filter(None, valence["x"])) == pytest.approx(trial.end_s)


def test_a_sound_that_outlasts_the_picture_loses_no_rating(rater):
    assert rater.send(rater.samples(0, VIDEO_S + 2), ended()) == 204
    viewing = rater.viewing()
    assert (viewing.finished, viewing.rated_s, viewing.trial.duration_s) == (True, VIDEO_S, VIDEO_S)


def test_the_researcher_is_told_of_a_stop_until_they_get_further(cast, rater):
    rater.send({"kind": "stopped", "cause": "decoding"})
    assert "Stopped: their browser" in cast.editor.get(rater.task.get_absolute_url()).text
    rater.send(rater.samples(0, 1))
    assert "Stopped" not in cast.editor.get(rater.task.get_absolute_url()).text
