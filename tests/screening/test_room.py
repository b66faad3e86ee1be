import json
import re

import numpy as np
import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from processing.simulation import simulate
from processing.study import Rating, Scale, Trial
from studies.catalog.models import Trial as TrialRow
from studies.quality.preprocessing import start_preprocessing
from studies.recordings.models import Channel
from studies.recordings.saving import save_trials
from studies.screening.cohort import Cohort
from studies.screening.content import video_content
from studies.screening.gallery import gallery_content
from studies.screening.selection import MEMBER, Reader, Selection
from tests import examples
from tests.cast import work

NINE = Scale(1, 9)


def trace(level, dimension="valence", until_s=20, scale=NINE, rater=""):
    times_s = np.arange(0, until_s, 0.1)
    values = level(times_s) if callable(level) else np.full(len(times_s), float(level))
    return Rating(dimension, values, times_s, scale, rater)


def watch(study, code, *ratings, film="film", duration_s=20, **attributes):
    person, _ = study.participants.get_or_create(code=code, defaults={"attributes": attributes})
    visit, _ = person.visits.get_or_create(name="1")
    onset_s = visit.trials.count() * 10_000
    save_trials(visit, [Trial(film, onset_s, duration_s, ratings=ratings)])
    return study.stimuli.get(code=film)


def content(stimulus, reader=MEMBER, **selection):
    return video_content(stimulus, Selection(**selection), reader, lambda _, part: f"/{part}")


def lanes(found):
    """By title, each lane's named curves."""
    figure = found.analysis.figure
    return {
        title["text"]: {
            line["name"]: line["y"]
            for line in figure["data"]
            if line["yaxis"] == f"y{number if number > 1 else ''}" and "name" in line
        }
        for number, title in enumerate(figure["layout"]["annotations"], 1)
    }


def levels(stimulus, lane="Valence", **choices):
    return {name: y[10] for name, y in lanes(content(stimulus, **choices))[lane].items()}


def address(route, stimulus):
    return reverse(f"screening:{route}", args=[stimulus.study.slug, stimulus.pk])


def test_exclusions_and_new_ratings_show_at_once_despite_the_cache(cast):
    for code, level in zip("ABCD", (2, 4, 6, 8), strict=True):
        film = watch(cast.study, code, trace(level))
    watch(cast.study, "unrated")
    assert levels(film) == {"Mean (4)": 5}
    cast.study.participants.filter(code="D").update(excluded_reason="Asleep")
    assert levels(film) == {"Mean (3)": 4}
    TrialRow.objects.filter(visit__participant__code="C").update(excluded_reason="Noise")
    cast.study.participants.filter(code="B").update(consent="pending")
    assert levels(film) == {"Mean (1)": 2}
    watch(cast.study, "E", trace(9))
    assert levels(film) == {"Mean (2)": 5.5}


def test_scales_are_mapped_and_unstated_ones_stand_apart(cast):
    watch(cast.study, "A", trace(7))
    watch(cast.study, "B", trace(7))
    watch(cast.study, "C", trace(50, scale=Scale(-100, 100)))
    film = watch(cast.study, "D", trace(300, scale=None))
    assert levels(film) == {"Mean (3)": 7}
    assert levels(film, "Valence (no scale stated)") == {"Mean (1)": 300}


def test_a_person_counts_once_however_often_they_watched(cast):
    for code, level in (("A", 2), ("A", 4), ("B", 7)):
        film = watch(cast.study, code, trace(level))
    found = [levels(film, showings=which)["Mean (2)"] for which in ("", "first", "last")]
    assert found == [5, 4.5, 5.5]


def test_observers_are_kept_apart_from_participants(cast):
    film = watch(cast.study, "A", trace(2), trace(6, rater="x"), trace(8, rater="y"))
    assert levels(film) == {"Mean (1)": 2}
    assert levels(film, raters="others") == {"Mean (2)": 7}
    assert levels(film, raters="rater:y") == {"Mean (1)": 8}


def test_single_values_get_a_table_and_a_place_on_the_plane(cast):
    for code, level in zip("ABC", (6.0, 7.0, 8.0), strict=True):
        once = (
            Rating(f"overall {d}", np.array([level]), None, NINE) for d in ("valence", "arousal")
        )
        film = watch(cast.study, code, trace(level, "intensity"), *once)
    found = content(film)
    assert next(iter(lanes(found))) == "Intensity"
    (table,) = found.analysis.tables
    assert table.rows[0][1:] == pytest.approx([3, 7, 4.516, 9.484], abs=1e-3)
    plane = cast.viewer.get("/s/films/screening/").context["gallery"].plane
    assert (plane["data"][-1]["x"], plane["data"][-1]["y"]) == ([7], [7])


def test_a_single_value_beside_a_trace_is_known_whatever_it_is_called(cast):
    once = [Rating(name, np.array([8.0]), None, NINE) for name in ("valence", "arousal")]
    film = watch(cast.study, "A", trace(3), trace(3, "arousal"), *once)
    rows = film.trials.get().annotations
    rows.filter(value=None).delete()
    for name in ("valence", "arousal"):
        assert rows.filter(dimension=f"{name} overall").update(dimension=f"final {name}") == 1
    plane = cast.viewer.get("/s/films/screening/").context["gallery"].plane
    assert (plane["data"][-1]["x"], plane["data"][-1]["y"]) == ([8], [8])


def test_an_interrupted_rating_runs_on_past_its_trial(cast):
    film = watch(cast.study, "A", trace(3), duration_s=8)
    assert lanes(content(film))["Valence"]["Mean (1)"][-1] == 3


def test_lag_correction_is_a_choice_and_an_untouched_joystick_is_flagged(cast):
    def bump(at_s):
        return trace(lambda times_s: 5 + 3 * np.exp(-((times_s - at_s) ** 2)), until_s=40)

    for code, at_s in zip("ABCDE", (10, 10, 10, 10, 13), strict=True):
        watch(cast.study, code, bump(at_s), duration_s=40)
    film = watch(cast.study, "F", trace(5, until_s=40), duration_s=40)

    def peak(**choices):
        (values,) = lanes(content(film, **choices))["Valence"].values()
        values = np.array(values, float)
        return np.nanargmax(values) / 10, np.nanmax(values)

    assert peak() == pytest.approx((10, 7), abs=0.11)
    assert peak(align=True) == pytest.approx((10, 7.5), abs=0.11)
    assert peak(align=True, moved_only=True, delay_s=2) == pytest.approx((8, 8), abs=0.11)
    assert content(film, align=True).analysis.moments == content(film).analysis.moments
    idle, late, *_ = cast.viewer.get(address("raters", film)).context["page"]
    assert (idle.name, idle.flags, idle.lag_s) == ("F", ["Untouched joystick"], None)
    assert (late.name, late.lag_s) == ("E", pytest.approx(3))


def test_a_guest_gets_no_code_trace_media_or_small_group(cast):
    for n in range(11):
        ratings = (trace(2 + n / 2, d, 20 if n < 4 else 10) for d in ("valence", "arousal"))
        attributes = {"hand": "LR"[n < 2], "sex": "FM"[n < 5], "site": "XY"[n < 6]}
        film = watch(cast.study, f"SECRET{n}", *ratings, **attributes)
    film.playable = film.thumbnails = film.poster = examples.stored_file(cast.study)
    film.form = "video"
    asked = {"traces": True, "person": "SECRET1", "split": "hand"}
    assert "SECRET1" in json.dumps(content(film, **asked).analysis.figure)

    guest = content(film, Reader(), **asked)
    gallery = gallery_content(cast.study, [film], Reader(), lambda *_: "/poster", lambda _: "/")
    context = {"content": guest, "gallery": gallery}
    parts = ("video", "controls", "gallery")
    page = "".join(render_to_string(f"screening/_{part}.html", context) for part in parts)
    assert not re.search("SECRET|heatmap|/playable|/thumbnails|/poster", page)
    # "hand" has a group of two, and "site" differs from "sex" by one person.
    assert list(guest.cohort.splits) == ["sex"]
    assert len(guest.analysis.figure["data"]) == 4  # two bands and two means
    values = lanes(guest)["Valence"]["Mean (11)"]
    assert (values[50], values[150]) == (4.5, None)
    assert guest.analysis.paths[0]["valence"][150] is None
    assert levels(film, reader=Reader(), split="sex") == {"F (6)": 5.75, "M (5)": 3}
    assert 'src="/playable"' in render_to_string(
        "screening/_video.html", {"content": content(film, Reader(media=True))}
    )


def test_four_people_show_a_guest_nothing(cast):
    for code in "ABCD":
        film = watch(cast.study, code, trace(np.sin), trace(np.cos, "arousal"))
    assert len(content(film).analysis.figure["data"]) == 5
    assert len(content(film, Reader(small_groups=True)).analysis.figure["data"]) == 4  # no heat map
    found = content(film, Reader()).analysis
    assert [found.figure["data"], found.paths, found.moments, found.tables] == [[]] * 4


def test_the_pages_size_does_not_grow_with_the_videos_length(cast):
    random, sizes = np.random.default_rng(0), []
    for duration_s in (120, 7200):
        for code in "ABCDEF":
            ratings = [
                trace(lambda t: 5 + np.sin(t / t[-1] * 40 + random.random()), d, duration_s)
                for d in ("valence", "arousal")
            ]
            film = watch(cast.study, code, *ratings, film=str(duration_s), duration_s=duration_s)
        sizes.append(len(cast.viewer.get(address("video", film), {"traces": "on"}).content))
    assert sizes[1] < 1.1 * sizes[0]
    zoomed = cast.viewer.get(address("lanes", film), {"from": 100, "to": 200}).json()
    assert np.diff(zoomed["data"][1]["x"]) == pytest.approx(1)


def test_queries_do_not_grow_with_the_people(cast):
    counts = []
    for codes in ("AB", "CDEFGH"):
        for code in codes:
            film = watch(cast.study, code, trace(np.sin), sex=code)
        with CaptureQueriesContext(connection) as queries:
            cast.viewer.get(address("video", film))
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_physiology_waits_for_the_job_and_then_follows_the_planted_events(cast):
    simulation = simulate(5, 2, 30, ("ecg", "eda"), baseline_s=10)
    examples.populate(cast.study, simulation.study)
    film, offer = cast.study.stimuli.get(code="scary-1"), "/s/films/screening/physiology/"
    assert not content(film).analysis.has_body
    assert "Preprocess the signals" in cast.editor.get(offer).text
    cast.editor.post(reverse("quality:preprocess", args=["films"]))
    work()
    assert not cast.editor.get(offer).text.strip()

    heart, skin = Cohort.of(film, Selection(), MEMBER).body
    assert (heart.values.shape, heart.unit) == ((5, 300), "bpm from own mean")
    busiest_s = skin.values.mean(axis=0).argmax() / 10
    assert any(1 < busiest_s - event_s < 5 for event_s in simulation.clips[1].events_s)
    Channel.objects.filter(kind="ecg").update(excluded_reason="Loose")
    assert not any(title.startswith("Heart") for title in lanes(content(film)))
    assert "out of date" in cast.editor.get(offer).text


def test_a_runs_mean_prediction_lies_over_the_ratings(cast):
    run = examples.finished_run(cast.study)
    film = cast.study.stimuli.get(code="scary-1")
    cast.study.participants.filter(code="P01").update(code="renamed")
    rows = run.loaded.predictions
    middle = rows[(rows.stimulus == "scary-1") & (np.abs(rows.start_s - rows.onset_s - 10) < 0.01)]
    shown = lanes(content(film))["Valence"]["Predicted"]
    centre = round(10 * (middle.start_s + middle.end_s - 2 * middle.onset_s)[0] / 2)
    assert (len(middle), shown[centre]) == (4, pytest.approx(middle.model.mean(), abs=0.05))
    assert "Predicted" not in lanes(content(film, run="none"))["Valence"]

    classes = examples.finished_run(cast.study, "condition")
    data = content(film, run=str(classes.pk)).analysis.figure["data"]
    (shares,) = (trace["z"] for trace in data if trace.get("zmax") == 100)
    assert sum(row[100] for row in shares) == pytest.approx(100, abs=1)
    limited = content(film, Reader(small_groups=True, run_ids=[run.pk]), run=str(classes.pk))
    assert (limited.cohort.runs, limited.cohort.run) == ([run], run)


def test_empty_studies_and_odd_addresses_still_give_pages(cast):
    assert "Nothing to screen yet" in cast.viewer.get("/s/films/screening/").text
    unseen = cast.study.stimuli.create(code="unseen")
    rated = watch(cast.study, "<b>A", trace(4, "<i>joy", scale=None), trace(np.nan), duration_s=0.1)
    junk = dict.fromkeys([*vars(Selection()), "from", "to", "page"], "\0nan")
    for stimulus in (unseen, rated):
        for route in ("video", "raters", "lanes", "notes"):
            for query in ({}, junk, {"from": 900, "to": 5, "traces": "on", "align": "on"}):
                response = cast.viewer.get(address(route, stimulus), query)
                assert response.status_code == 200
                assert not re.search("<b>A|<i>joy", response.text)
    assert "No ratings to show" in cast.viewer.get("/s/films/screening/").text


def test_a_scene_gets_statistics_for_each_group(cast):
    for n in range(4):
        step = trace(lambda times_s, n=n: 2.0 + n + 3 * (times_s >= 10))
        film = watch(cast.study, f"P{n}", step, sex="FM"[n > 1])
    scene = {"add": "scene", "scene-name": "End", "scene-start_s": "0:10", "scene-end_s": "20,5"}
    ((saved, groups),) = cast.viewer.post(address("notes", film) + "?split=sex", scene).context[
        "rows"
    ]
    assert (saved.start_s, saved.end_s) == (10, 20)
    assert [(name, found.mean) for name, (found,) in groups] == [("F", 5.5), ("M", 7.5)]


@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        ("9", "3", "must end after"),
        ("1:00", "1:10", "ends at 20.0 s"),
        *((bad, "5", "Write a time as") for bad in ("soon", "-0:01", "nan", "1:")),
    ],
)
def test_a_bad_scene_is_refused_and_keeps_what_was_typed(cast, start, end, message):
    film = watch(cast.study, "A")
    scene = {"add": "scene", "scene-name": "Chase", "scene-start_s": start, "scene-end_s": end}
    page = cast.editor.post(address("notes", film), scene).text
    assert message in page
    assert 'value="Chase"' in page
    assert not film.scenes.exists()


def test_a_comment_stays_text_and_is_removed_by_its_author_or_an_editor(cast):
    film = watch(cast.study, "A")
    comment = {"add": "comment", "comment-text": "<b>Look", "comment-start_s": "4"}
    assert "&lt;b&gt;Look" in cast.owner.post(address("notes", film), comment).text
    remove = reverse("screening:remove_comment", args=["films", film.comments.get().pk])
    assert cast.viewer.post(remove).status_code == 403
    assert "Look" not in cast.editor.post(remove).text


def test_a_guest_cannot_single_someone_out_by_combining_three_groups(cast):
    """Group c less groups a and b is person 30, though any two differ by 15 people or more."""
    members = {"a": range(15), "b": range(15, 30), "c": range(31), "d": range(0, 46, 2)}
    for n in range(46):
        attributes = {name: "ny"[n in own] for name, own in members.items()}
        film = watch(cast.study, f"P{n}", trace(1 + n / 10), **attributes)
    assert list(content(film, Reader()).cohort.splits) == ["a", "b", "d"]
    assert list(content(film, Reader(small_groups=True)).cohort.splits) == list(members)


def test_the_parts_of_an_interrupted_showing_are_one_showing(cast):
    """Its physiology equals the whole showing's, when the break cost no time."""
    examples.populate(cast.study, participants=1, clips=1, channels=("heart_rate", "eda"))
    start_preprocessing(cast.study)
    work()
    first = TrialRow.objects.get(role="stimulus")
    whole = Cohort.of(first.stimulus, Selection(), MEMBER).body
    TrialRow.objects.filter(pk=first.pk).update(duration_s=8)
    rest = first.visit.trials.create(
        stimulus=first.stimulus, onset_s=first.onset_s, resumed_s=8, duration_s=20
    )
    joined = Cohort.of(first.stimulus, Selection(showings="last"), MEMBER)
    assert not joined.sources.repeated
    for one, other in zip(whole, joined.body, strict=True):
        np.testing.assert_allclose(other.values, one.values)

    rest.onset_s += 2
    rest.save()
    (late,) = Cohort.of(first.stimulus, Selection(), MEMBER).body[0].values
    (heart,) = whole[0].values
    np.testing.assert_allclose(np.diff(late[:80]), np.diff(heart[:80]), atol=1e-9)
    np.testing.assert_allclose(np.diff(late[80:-20]), np.diff(heart[100:]), atol=1e-9)
