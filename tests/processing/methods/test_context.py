from dataclasses import replace

import numpy as np
import pytest

from processing.cleaning.gaps import with_values
from processing.errors import InputError
from processing.evaluation.settings import RunSpec
from processing.kinds import Kind
from processing.layouts import load_study
from processing.methods.context import method
from processing.methods.running import apply_model, run
from processing.signals import Signal
from processing.simulation import simulate_study
from processing.simulation.study import ALL_CHANNELS
from processing.study import Rating, Scale, Study, Trial, Visit
from processing.workspace import Cache, Workspace
from tests.requirements import real_file


@pytest.fixture(scope="module")
def study():
    return simulate_study(participants=10, clips=8, channels=("eda", "other:humidity"))


def context(study, target="arousal", protocol="", workspace=None, **settings):
    return run(study, RunSpec("context", target, protocol, settings), workspace)


def rmse(result, predictor="model"):
    return result.summary.scores[predictor]["rmse"]


def block(result, title):
    return next(b for section in result.sections for b in section.blocks if b.title == title)


def test_finds_the_planted_signal_names_it_and_knows_its_errors(study):
    result = context(study)
    assert rmse(result) < 0.85 * rmse(result, "constant")
    assert result.summary.coverage == pytest.approx(0.9, abs=0.04)
    (losses,) = block(result, "Which signals mattered").series
    assert losses.x == ["Skin conductance", "Humidity"]
    assert losses.low[0] > 10 * abs(losses.y[1])


@pytest.mark.parametrize("target", ["arousal-2", "arousal-3", "quadrant", "condition"])
def test_probabilities_are_calibrated(study, target):
    result = context(study, target, groups=5)
    np.testing.assert_allclose(result.predictions.probabilities.sum(axis=1), 1)
    assert result.summary.figures["Calibration error"] < 0.06
    assert result.summary.beats["constant"]


@pytest.mark.parametrize("with_a_rare_class", [False, True])
def test_a_sample_of_many_windows_gives_the_answers_that_all_do(
    study, with_a_rare_class, monkeypatch
):
    first, *others = study.visits
    glimpse = Trial("glimpse", 0, 2, "rare")
    trials = (glimpse, *first.trials) if with_a_rare_class else first.trials
    study = Study((replace(first, trials=trials), *others))
    sampled = context(study, "condition", groups=2, step_s=0.25).predictions
    monkeypatch.setattr(method, "_SCORED_WINDOWS", 10**9)
    every = context(study, "condition", groups=2, step_s=0.25).predictions
    assert len(every.model) > 2 * 8000
    assert np.mean(sampled.model == every.model) > 0.95


def test_a_person_who_lacks_a_channel_is_still_predicted(study):
    first, *others = study.visits
    result = context(Study((replace(first, signals=first.signals[:1]), *others)), groups=5)
    scores = result.summary.per_participant[0].scores
    assert result.summary.participants == 10
    assert scores["model"]["rmse"] < scores["constant"]["rmse"]


def test_windows_without_any_signal_are_left_out(study):
    first, *others = study.visits
    cut = tuple(with_values(s, s.values[: round(180 * s.rate_hz)]) for s in first.signals)
    predictions = context(Study((replace(first, signals=cut), *others)), groups=2).predictions
    assert predictions.end_s[predictions.participant == first.participant].max() == 180


@pytest.mark.parametrize("window_s", [0.1, 0.5, 30, None])
def test_any_window_length(window_s):
    study = simulate_study(participants=6, channels=("eda",))
    result = context(study, window_s=window_s, step_s=window_s and 5, groups=3)
    assert result.summary.windows >= 6 * 4
    assert rmse(result) < rmse(result, "constant")


@pytest.mark.parametrize("target", ["arousal", "condition"])
def test_two_people_with_every_kind_of_channel(target):
    study = simulate_study(participants=2, clips=2, clip_s=30, channels=ALL_CHANNELS)
    result = context(study, target, context_s=8)
    assert result.summary.participants == 2
    assert np.isfinite(result.predictions.model).all()


def test_little_is_learned_from_three_peoples_noise():
    channels = ("ecg", "ppg", "eda")
    studies = (simulate_study(3, 4, 60, channels, seed=n, noise_only=True) for n in range(8))
    results = list(map(context, studies))
    assert np.mean([rmse(each) / rmse(each, "constant") for each in results]) < 1.1
    assert np.mean([each.summary.coverage for each in results]) > 0.85


def test_one_long_film_is_more_evidence_than_one_short_clip():
    result = context(simulate_study(4, 1, 1200, ("eda", "pupil")))
    assert rmse(result) < 0.8 * rmse(result, "constant")  # counted as four trials, it is 0.88


def test_an_accelerometer_is_read_once():
    study = simulate_study(2, channels=("acceleration:x", "acceleration:y", "acceleration:z"))
    (losses,) = block(context(study), "Which signals mattered").series
    assert len(losses.x) == 1

    first, second = study.visits
    without_x = replace(first, signals=first.signals[1:])
    assert context(Study((without_x, second))).summary.participants == 2


def test_a_persons_visits_must_share_a_unit_but_people_need_not(study):
    first, *others = study.visits[:3]
    skin, humidity = first.signals
    scaled = replace(with_values(humidity, humidity.values * 10), unit="‰")
    changed = replace(first, signals=(skin, scaled))
    before, after = (context(Study((visit, *others))).predictions for visit in (first, changed))
    np.testing.assert_allclose(after.model, before.model, atol=0.01)
    with pytest.raises(InputError, match="in ‰ for"):
        context(Study((first, replace(changed, name="later"), *others)))


def test_a_second_target_computes_no_features_and_the_cache_changes_nothing(study, tmp_path):
    workspace = Workspace(Cache(tmp_path), threads=2)
    context(study, "valence", workspace=workspace, groups=2)
    entries = set(tmp_path.iterdir())
    cached = context(study, workspace=workspace, groups=2)
    assert set(tmp_path.iterdir()) == entries
    fresh = context(study, groups=2)
    np.testing.assert_array_equal(cached.predictions.model, fresh.predictions.model)


@pytest.mark.parametrize("target", ["arousal", "arousal-2"])
def test_a_saved_model_predicts_what_its_fold_did(study, target):
    few = Study(study.visits[:4])
    held_out = context(few, target).predictions
    held_out = held_out[held_out.participant == few.participants[0]]
    model = context(Study(few.visits[1:]), target, keep_model=True).model
    applied = apply_model(model, Study(few.visits[:1])).predictions
    for name, column in applied.columns().items():
        if column.dtype.kind == "f":
            np.testing.assert_allclose(column, held_out.columns()[name], atol=1e-4)


@pytest.mark.parametrize("file_a_trial", [False, True])
def test_drifting_noise_gives_away_neither_the_protocol_nor_the_time_in_a_clip(file_a_trial):
    """Ratings depend only on the distance to a recording's edge, and are the same for everyone."""
    rng, times_s = np.random.default_rng(0), np.arange(100.0)
    files = [(150 * n, 100) for n in range(6)] if file_a_trial else [(0, 600)]
    trials = tuple(
        Trial(f"clip {start}-{offset}", start + offset, 100.0, ratings=(rating,))
        for start, length in files
        for offset in range(0, length, 100)
        for edge_s in [np.minimum(offset + times_s, length - offset - times_s)]
        for rating in [Rating("arousal", 2 + 6 * np.exp(-edge_s / 20), times_s, Scale(1, 9))]
    )

    def drift(start_s, length_s):
        walk = rng.normal(0, 3) + rng.normal(size=4 * length_s).cumsum()
        return Signal("drift", Kind.OTHER, "", 4.0, walk, start_s)

    visits = (Visit(f"P{n}", "1", tuple(drift(*f) for f in files), trials) for n in range(24))
    result = context(Study(tuple(visits)), groups=4)
    assert rmse(result) > 0.99 * rmse(result, "constant")


def test_case_floors():
    result = context(
        load_study(real_file("case-eda.zip")), "valence", more_targets="arousal,valence-2"
    )
    arousal, classes = result.others
    assert rmse(result) < 1.42
    assert rmse(arousal) < 1.21
    assert classes.summary.scores["model"]["accuracy"] > 0.765
    assert result.summary.coverage == pytest.approx(0.9, abs=0.02)


def test_intervals_are_withheld_from_two_people_and_hold_for_three():
    visits = load_study(real_file("case-eda.zip")).visits
    pair = context(Study(visits[:2])).summary
    assert pair.coverage is None
    assert any("no intervals" in note for note in pair.notes)

    trios = [context(Study(visits[n : n + 3]), "valence").summary for n in range(0, 18, 3)]
    assert np.mean([each.coverage for each in trios]) == pytest.approx(0.9, abs=0.03)


def test_intervals_hold_within_a_person_on_case():
    study = load_study(real_file("case-eda.zip"))
    result = context(Study(study.visits[2::3]), "valence", "personal", more_targets="arousal")
    for each in (result, *result.others):
        assert each.summary.coverage == pytest.approx(0.9, abs=0.03)


def test_stress_predict_floor():
    study = load_study(real_file("stress-predict.zip"))
    result = context(study, "condition", window_s=60, step_s=10, groups=5)
    assert result.summary.scores["model"]["balanced_accuracy"] > 0.76
