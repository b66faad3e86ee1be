"""The curves of a video's page: slow and broken ratings, further lanes, rivals and audiences."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from django.core.management import call_command
from django.template.loader import render_to_string
from scipy import stats

from processing.simulation import simulate
from processing.study import Rating, Trial
from studies.quality.preprocessing import start_preprocessing
from studies.recordings.saving import save_trials
from studies.results.audience import audience_blocks
from studies.screening.selection import Reader
from tests import examples
from tests.cast import work
from tests.processing.methods.registry import with_trials
from tests.requirements import real_file
from tests.screening.test_room import NINE, address, content, lanes, trace, watch


def test_slow_ratings_count_once_and_a_rater_who_stopped_is_gone(cast, tmp_path):
    with zipfile.ZipFile(real_file("as-saved.zip")) as saved:
        (name,) = (name for name in saved.namelist() if name.endswith("slow-ratings.zip"))
        arguments = (saved.extract(name, tmp_path), "--study=slow", "--owner=owner@example.org")
    call_command("import_study", *arguments, stdout=io.StringIO(), stderr=io.StringIO())
    stimuli = type(cast.study).objects.get(slug="slow").stimuli
    ((_, _, single, average, *_),) = content(stimuli.get(code="six")).analysis.tables[0].rows
    assert (single, average) == pytest.approx((0.290, 0.620), abs=5e-4)
    (coarse,) = lanes(content(stimuli.get(code="coarse")))["Valence"].values()
    assert coarse[len(coarse) * 2 // 3 + 1] == pytest.approx(4.33, abs=0.01)


@pytest.mark.parametrize("interval_s", [0.05, 1])
def test_a_step_at_a_break_is_never_averaged(cast, interval_s):
    def part(level, from_s, until_s):
        times_s = np.arange(from_s, until_s, interval_s)
        return (Rating("valence", np.full(len(times_s), level), times_s, NINE),)

    visit = cast.study.participants.create(code="A").visits.create(name="1")
    first = Trial("film", 0, 10.3, ratings=part(2.0, 0, 10.3))
    save_trials(visit, [first, Trial("film", 60, 20, resumed_s=10.3, ratings=part(8.0, 10.3, 20))])
    values = lanes(content(cast.study.stimuli.get()))["Valence"]["Mean (1)"]
    assert values == [2] * 103 + [8] * 97


def test_too_few_people_are_not_said_to_show_nothing(cast):
    def remarks(codes):
        for n in codes:
            ratings = (trace(4.9 + n % 3 / 10, name) for name in ("valence", "arousal"))
            film = watch(cast.study, f"P{n}", *ratings, sex="FM"[n % 2])
        return content(film, split="sex").analysis.remarks

    assert remarks(range(6)) == [
        "Too few people for a clear finding: 6 rated this, and it takes 7.",
        "The groups have too few people for any difference to be found.",
    ]
    assert remarks(range(6, 14)) == [
        "Nothing stands out from the differences between people.",
        "The groups differ significantly in no span.",
    ]


def test_a_split_names_its_groups_in_full_and_who_is_in_none(cast):
    for n in range(5):
        attributes = {"arm": ("antidepressant", "placebo")[n % 2]} if n else {}
        film = watch(cast.study, f"Participant{n}", trace(np.sin), **attributes)
    page = cast.viewer.get(address("video", film), {"split": "arm"})
    assert "1 person has no “arm”, and is in no group: Participant0." in page.text
    layout = page.context["content"].analysis.figure["layout"]
    assert layout["yaxis2"]["ticktext"] == ["antidepressant", "placebo"]
    assert layout["margin"]["l"] > 90
    guest = content(film, Reader(small_groups=True), split="arm")
    shown = render_to_string("screening/_video.html", {"content": guest})
    assert "is in no group." in shown
    assert "Participant0" not in shown


def test_any_signal_and_its_synchrony_can_be_a_lane(cast):
    channels = ("eda", "emg:zygo", "pupil", "respiration")
    examples.populate(cast.study, participants=5, clips=2, clip_s=40, channels=channels)
    for person in cast.study.participants.all():
        person.attributes = {"sex": "FM"[person.code < "P03"]}
        person.save()
    start_preprocessing(cast.study)
    work()
    film = cast.study.stimuli.get(code="scary-1")
    together = "synchrony in skin conductance"
    asked = ("EMG zygo, muscle activity", "pupil size", "breathing rate", together)
    assert set(asked) <= set(content(film).further_lanes)
    for reader in (Reader(individuals=True), Reader()):
        found = lanes(content(film, reader, lane=(*asked, "nonsense")))
        pupil = np.array(found["Pupil size (mm from own mean)"]["Mean (5)"], float)
        assert np.nanmean(pupil) == pytest.approx(0, abs=0.02)
        assert np.nanstd(pupil) > 0.02
        assert "EMG zygo, muscle activity (µV from own mean)" in found
        synchrony = found["Synchrony in skin conductance (r)"]
        assert synchrony["Viewers"][200] > synchrony["Chance"][200] > 0

    figure = content(film, lane=asked[:3], split="sex").analysis.figure
    named = {trace["yaxis"] for trace in figure["data"] if trace["showlegend"]}
    assert len(named) == len(figure["layout"]["annotations"]) - 1  # all but the heat map

    cast.study.participants.filter(code="P01").update(excluded_reason="Asleep")
    guest = content(film, Reader(), lane=asked).analysis
    assert (guest.figure["data"], guest.empty_lanes) == ([], list(asked))


@pytest.mark.parametrize("paired", [True, False])
def test_two_cuts_are_compared_where_they_line_up(cast, paired):
    """The short cut lacks the first 5 s, and is 2 points higher from 10 to 15 s of the long."""
    random, means = np.random.default_rng(0), []
    for n in range(10):
        own = 4 + 0.2 * random.normal(size=2)
        long = watch(cast.study, f"P{n}", trace(own[0]), film="long")
        rating = trace(lambda t, own=own: own[1] + 2.0 * ((t >= 5) & (t < 10)), until_s=15)
        short = watch(cast.study, f"{'QP'[paired]}{n}", rating, film="short", duration_s=15)
        means.append(own + np.array([0, 2 / 3]))
    found = content(long, versus=str(short.pk), shift_s=5)
    other = lanes(found)["Valence"]["short (10)"]
    assert (other[40], other[120] - other[170]) == (None, pytest.approx(2, abs=0.01))
    (differ,) = (one for one in found.analysis.moments if one.title == "Videos differ in valence")
    assert (differ.moment.start_s, differ.moment.end_s) == pytest.approx((10, 15), abs=1.1)
    assert differ.moment.groups == ("short", "long")
    first, second = np.transpose(means)
    test = (
        stats.ttest_rel(first, second)
        if paired
        else stats.ttest_ind(first, second, equal_var=False)
    )
    (row,) = found.analysis.tables[0].rows
    assert row[3] == pytest.approx(first.mean() - second.mean(), abs=0.01)
    assert row[4] == "{:.2f} to {:.2f}".format(*test.confidence_interval())
    assert (
        "Watch short instead" in cast.viewer.get(address("video", long), {"versus": short.pk}).text
    )
    for guest in (Reader(), Reader(individuals=True)):
        shown = content(long, guest, versus=str(short.pk))
        assert (list(lanes(shown)["Valence"]), shown.other_videos) == (["Mean (10)"], [])


def test_one_click_predicts_the_audience_of_a_video_that_nobody_rated(cast):
    def unrated(_, trial):
        return replace(trial, ratings=()) if trial.stimulus == "scary-1" else trial

    examples.populate(cast.study, with_trials(simulate(5, 6, 20, ("eda",)).study, unrated))
    film = cast.study.stimuli.get(code="scary-1")
    assert content(film).lacks_audience
    assert "An editor can start it" in cast.viewer.get(address("audience", film)).text
    assert "A model is learning" in cast.editor.post(address("audience", film)).text
    work()
    run = cast.study.runs.get()
    assert cast.editor.get(address("audience", film), {"run": run.pk})["HX-Refresh"] == "true"
    examples.finished_run(cast.study)  # newer, but with nothing to say of this video

    page = cast.viewer.get(address("video", film))
    found = page.context["content"]
    assert not found.lacks_audience
    assert run.summary.audience_verdict in page.text
    assert np.mean(lanes(found)["Arousal"]["Predicted"]) > 5.5
    assert [bool(trace.get("fill")) for trace in found.analysis.figure["data"]] == [True, False] * 2
    assert "How many viewers it takes" in cast.viewer.get(run.get_absolute_url()).text
    guest = Reader(run_ids=[run.pk])
    assert list(content(film, guest).analysis.audience_verdicts) == ["Valence", "Arousal"]
    assert [bool(audience_blocks(run.summary, fewest)) for fewest in (5, 6)] == [True, False]
    cast.study.participants.filter(code="P01").update(excluded_reason="Asleep")
    assert not content(film, guest).analysis.figure["data"]
