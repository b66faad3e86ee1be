"""Audience curves. All data here is simulated, except CASE."""

from dataclasses import replace

import numpy as np
import pytest

from processing.evaluation.audience import audience_band
from processing.evaluation.result import Result
from processing.evaluation.settings import RunSpec
from processing.layouts import load_study
from processing.methods.running import apply_model, run
from processing.simulation import simulate_study
from processing.study import Scale, Study
from tests.processing.methods.registry import rerated, with_trials
from tests.requirements import real_file

NEW_CLIPS = "unseen-people-and-clips"


@pytest.fixture(scope="module")
def study():
    return simulate_study(8, 8, 30, ("eda",), baseline_s=20)


def arousal(study, method="context", protocol=NEW_CLIPS, **settings):
    return run(study, RunSpec(method, "arousal", protocol, {"groups": 2} | settings))


def group_curve(rows, values):
    moments = np.char.add(rows.stimulus, (rows.start_s - rows.onset_s).round(3).astype(str))
    return np.array([values[moments == moment].mean() for moment in np.unique(moments)])


def unrated(study, code):
    return with_trials(study, lambda _, t: replace(t, ratings=()) if t.stimulus == code else t)


@pytest.mark.parametrize(
    ("method", "protocol"), [("features", "unseen-people"), ("context", NEW_CLIPS)]
)
def test_the_score_is_that_of_the_mean_curves(study, method, protocol):
    result = arousal(study, method, protocol)
    rows, printed = result.predictions, result.to_json()["audience"]
    curve = group_curve(rows, rows.model if rows.audience is None else rows.audience[:, 0])
    curve, truth = curve.clip(1, 9), group_curve(rows, rows.truth)
    expected = np.corrcoef(curve, truth)[0, 1], np.sqrt(np.mean((curve - truth) ** 2)), truth.std()
    assert (printed["r"], printed["rmse"], printed["flat_rmse"]) == pytest.approx(expected)
    assert (printed["coverage"] is None) == (method == "features")
    one, *_, four = result.summary.audience.by_viewers
    assert (one.viewers, four.viewers) == (1, 4)
    assert four.rmse < one.rmse < one.flat_rmse


def test_a_clips_ratings_shape_neither_its_curve_nor_its_band(study):
    def flipped(_, trial):
        return rerated(trial, lambda values: 10 - values) if trial.stimulus == "scary-1" else trial

    before, after = (arousal(each).predictions for each in (study, with_trials(study, flipped)))
    own = before.stimulus == "scary-1"
    np.testing.assert_array_equal(before.audience[own], after.audience[own])
    assert (before.audience != after.audience)[~own].any(axis=0).all()


def test_a_video_that_nobody_rated_gets_a_curve_whose_band_holds_the_truth(study, tmp_path):
    result = arousal(unrated(study, "scary-1"), keep_model=True)
    result.save(tmp_path / "result")
    rows = Result.load(tmp_path / "result").unrated
    assert set(rows.stimulus) == {"scary-1"} - set(result.predictions.stimulus)
    whole = arousal(study).predictions
    truth = whole.truth[whole.stimulus == "scary-1"].reshape(8, -1).mean(axis=0)
    values, margins = rows.audience.T
    curve, low, high = audience_band(values.reshape(8, -1), margins.mean(), Scale(1, 9))
    assert np.mean((low <= truth) & (truth <= high)) >= 0.8
    assert curve.mean() > whole.truth.mean() + 0.5
    applied = apply_model(result.model, study)
    own = applied.predictions.stimulus == "scary-1"
    np.testing.assert_allclose(applied.predictions.audience[own], rows.audience, atol=1e-4)
    assert applied.card.audience_verdict == result.summary.audience_verdict
    assert arousal(unrated(study, "scary-1"), protocol="unseen-people").unrated is None


def test_noise_does_no_better_than_a_flat_line():
    """In one small study it may by chance, but not clearly, and not on average."""
    noises = (
        simulate_study(6, 8, 30, ("eda",), seed=seed, noise_only=True, baseline_s=20)
        for seed in range(6)
    )
    scores = [arousal(noise).summary.audience for noise in noises]
    assert not any(score.beats_flat for score in scores)
    assert np.mean([score.rmse / score.flat_rmse for score in scores]) >= 1
    assert np.mean([score.coverage for score in scores]) >= 0.9
    assert "no better than a flat line" in max(scores, key=lambda score: score.rmse).verdict


def test_one_person_and_classes_have_no_audience(study):
    assert arousal(Study(study.visits[:1]), protocol="personal").summary.audience is None
    assert run(study, RunSpec("context", "arousal-2", "", {"groups": 2})).summary.audience is None


def test_the_band_widens_for_a_small_audience_and_one_viewer_has_none():
    values = np.random.default_rng(0).normal(5, 1, (40, 50))
    many, few, one = (np.diff(audience_band(values[:n], 1, None)[1:], axis=0) for n in (40, 3, 1))
    assert 2 < many.mean() < 2.2 < few.mean()
    assert np.isnan(one).all()


def test_cases_audience_keeps_its_documented_scores():
    spec = RunSpec("context", "arousal", NEW_CLIPS, {"more_targets": "valence"})
    summary = run(load_study(real_file("case-eda.zip")), spec).summary
    aroused, pleased = summary.audience, summary.others[0].audience
    assert aroused.r == pytest.approx(0.84, abs=0.02)
    assert aroused.rmse <= 0.72
    assert pleased.rmse <= 1
    assert min(aroused.coverage, pleased.coverage) >= 0.9
