from dataclasses import replace

import numpy as np
import pytest

from processing.analysis import analyse
from processing.analysis.background import Background
from processing.analysis.settings import ComparisonSettings
from processing.cleaning.light_reflex import Watching, followed, light_parts
from processing.features.pupil_light import without_light
from processing.kinds import Kind
from processing.screening.curves import Grid
from processing.screening.explained_share import explain
from processing.screening.happenings import find_happenings
from processing.signals import Signal
from processing.stimulus_content import StimulusContent
from processing.study import Study, Trial, Visit
from processing.workspace import Workspace


def steps(rng, count, low, high):
    return np.repeat(rng.uniform(low, high, count // 30), 30)


def simulated_content(rng, count=1200):
    ranges = {"brightness": (0.2, 0.7), "motion": (0, 0.5), "loudness": (-40, -15)}
    return StimulusContent(count / 10, curves={k: steps(rng, count, *v) for k, v in ranges.items()})


def test_a_curve_that_follows_loudness_is_explained_by_it_alone():
    content = simulated_content(rng := np.random.default_rng(0))
    curve = followed(followed(content.curves["loudness"], 1, 0.1), 1.5, 0.1)
    curve += rng.normal(0, curve.std() / 2, 1200)
    curve[:100] = np.nan
    found = explain(curve, Grid(120), content)
    assert 0.75 < found.together < 0.92
    assert found.alone["loudness"] > 0.75 > 0.1 > found.alone["motion"] + found.alone["brightness"]
    assert found.p_value <= 0.02


def test_unrelated_drift_is_not_explained():
    rng = np.random.default_rng(1)
    found = [
        explain(rng.normal(size=600).cumsum(), Grid(60), simulated_content(rng, 600))
        for _ in range(100)
    ]
    assert np.mean([one.p_value <= 0.05 for one in found]) <= 0.08
    assert np.median([one.together for one in found]) == 0


def test_happenings_are_named_once_and_ordinary_speech_is_not_loud():
    light, speech = np.full(400, 0.3), np.where(np.arange(400) % 20 < 14, -25.0, -55)
    light[50], light[100:], light[200:], speech[300:305] = 0.6, 0.6, 0.2, -10
    curves = {"brightness": light, "motion": np.zeros(400), "loudness": speech}
    found = find_happenings(StimulusContent(40, [10.0], curves))
    assert [one[:2] for one in found] == [
        (5, "flash"),
        (10, "cut"),
        (20, "darkening"),
        (30, "loud sound"),
    ]


def watched(reflex, emotion, still=False):
    """Simulated: the scary stimuli are the darker."""
    rng, contents, visits = np.random.default_rng(2), {}, []
    for number in range(8):
        light = steps(rng, 150, 0.1, 0.4) + 0.4 * (number % 2)
        curves = {"brightness": light[:1] if still else light}
        contents[f"s{number}"] = StimulusContent(0 if still else 15, curves=curves)
    for person in range(8):
        order = rng.permutation(8)
        trials = [
            Trial(f"s{n}", 15 * at, 15, ("scary", "calm")[n % 2]) for at, n in enumerate(order)
        ]
        light = np.hstack(
            [np.resize(contents[t.stimulus].curves["brightness"], 150) for t in trials]
        )
        size = 5 + emotion * np.repeat(1 - order % 2, 150) + rng.normal(0, 0.03, 1200)
        size -= reflex * rng.uniform(0.7, 1.3) * followed(np.roll(light, 3), 0.6, 0.1)
        size[200:202] = 0
        signal = Signal("pupil", Kind.PUPIL, "mm", 30, np.repeat(size, 3))
        visits.append(Visit(f"P{person}", "1", (signal,), tuple(trials)))
    return visits, contents


def pupil_contrast(reflex, emotion, still=False, **settings):
    """Scary minus calm, and the methods."""
    visits, contents = watched(reflex, emotion, still)
    asked = ComparisonSettings(measure="pupil.pupil_mean", by=("condition",), **settings)
    report = analyse(Study(tuple(visits)), asked, replace(Background(), contents=contents)).report
    [contrast] = report.numbers["contrasts"]
    return contrast["estimate"] * (1 if contrast["a"] == "scary" else -1), report.methods["Signals"]


@pytest.mark.parametrize("still", [False, True])
@pytest.mark.parametrize("emotion", [0, 0.3])
def test_pupil_size_keeps_the_emotion_and_loses_the_light(emotion, still):
    assert pupil_contrast(2, emotion, still, correct_pupil=False)[0] > emotion + 0.6
    estimate, methods = pupil_contrast(2, emotion, still)
    assert estimate == pytest.approx(emotion, abs=0.08)
    assert "was corrected for brightness" in methods


def test_pupils_that_do_not_follow_the_light_are_left_alone():
    estimate, methods = pupil_contrast(0, 0.3)
    assert estimate == pupil_contrast(0, 0.3, correct_pupil=False)[0]
    assert "was not corrected" in methods


def for_a_model(visits, contents):
    study, _ = without_light(Study(tuple(visits)), contents, Workspace(), by_condition=False)
    return study.visits[0].signals[0].values


@pytest.mark.parametrize("still", [False, True])
def test_the_correction_for_a_model_reads_no_other_person_and_no_condition(still):
    visits, contents = watched(2, 0.3, still)
    first = visits[0]
    blind = replace(first, trials=tuple(replace(t, condition="") for t in first.trials))

    corrected = for_a_model(visits, contents)

    assert (corrected == for_a_model([blind], contents)).all()
    assert corrected[corrected > 0].std() < 0.4 * first.signals[0].values[corrected > 0].std()


def test_one_pupil_without_a_reflex_is_almost_never_corrected():
    rng = np.random.default_rng(0)
    drifts = rng.normal(0, 0.02, (200, 900)).cumsum(axis=1)
    alone = (Watching(4 + size, steps(rng, 900, 0.1, 0.8), np.zeros(900, int)) for size in drifts)

    assert sum(light_parts([one], 0.1) is not None for one in alone) <= 2
