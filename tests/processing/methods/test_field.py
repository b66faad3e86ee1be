from dataclasses import replace

import numpy as np
import pytest

from processing.errors import InputError
from processing.evaluation.arms import prepare_tasks
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import Told
from processing.evaluation.settings import RunSpec
from processing.kinds import Kind
from processing.layouts import load_study
from processing.methods.dynamic_field.method import LINEAR, NO_INPUT
from processing.methods.dynamic_field.report import accuracy_by_margin
from processing.methods.running import apply_model, plan_run, run
from processing.signals import Signal
from processing.simulation import simulate_study
from processing.study import Rating, Scale, Study, Trial, Visit
from tests.requirements import real_file


@pytest.fixture(scope="module")
def study():
    return simulate_study(participants=4, channels=("eda", "heart_rate", "respiration"))


@pytest.fixture(scope="module")
def result(study):
    return field(study)


def field(study, protocol="", earlier=None, **settings):
    return run(study, RunSpec("dynamic-field", "arousal", protocol, settings), earlier=earlier)


def rmse(result):
    summary = result.summary
    return {key: own["rmse"] for key, own in (summary.scores | summary.sides).items() if own}


def blocks(result, kind):
    return [b for section in result.sections for b in section.blocks if b.type == kind]


def planted(rate_hz, scale=Scale(0, 10)):  # noqa: B008
    """Ratings follow skin conductance responses through a 15 s decay."""
    visits = []
    for seed in range(3):
        onsets_s = np.random.default_rng(seed).uniform(0, 600, 20)
        skin_s, rated_s = np.arange(0, 600, 1 / rate_hz), np.arange(600.0)
        since_s = (skin_s[:, None] - onsets_s).clip(min=0)
        level = 5 + (np.exp(-since_s / 8) - np.exp(-since_s / 1.5)).sum(axis=1) / 2
        since_s = rated_s[:, None] - onsets_s - 1
        felt = 4 + np.where(since_s > 0, np.exp(-np.abs(since_s) / 15), 0).sum(axis=1)
        trial = Trial("film", 0.0, 600.0, ratings=(Rating("arousal", felt, rated_s, scale),))
        skin = Signal("eda", Kind.EDA, "µS", rate_hz, level)
        visits.append(Visit(f"P{seed}", "1", (skin,), (trial,)))
    return Study(tuple(visits))


def test_does_not_depend_on_the_sampling_rate():
    first, *others = (field(planted(rate_hz)) for rate_hz in (8, 25.6, 200))
    assert rmse(first)["model"] < 0.4 * rmse(first)["constant"]
    for other in others:
        np.testing.assert_allclose(other.predictions.model, first.predictions.model, atol=0.06)
        seconds = "Intensity time constant (s)"
        assert other.summary.figures[seconds] == pytest.approx(first.summary.figures[seconds], 0.05)


def test_an_unbounded_rating_is_fitted_in_its_own_units():
    scores = rmse(field(planted(8, scale=None)))
    assert scores["model"] < 0.4 * scores["constant"]


def test_beats_its_rivals_and_without_input_is_the_mean(result):
    scores = rmse(result)
    assert scores.pop("model") < min(scores[LINEAR], scores["constant"])
    assert scores[NO_INPUT] == pytest.approx(scores["constant"], rel=1e-3)
    assert result.summary.told is Told.NOTHING


def test_the_intensity_track_is_the_held_out_prediction(result):
    track = next(t for t in result.tracks if t.participant == "P02" and "Intensity" in t.name)
    own = result.predictions[result.predictions.participant == "P02"]
    low, high = result.summary.scale
    shown = low + (high - low) * np.interp(own.start_s + 1, track.times_s, track.values)
    np.testing.assert_allclose(shown, own.model, atol=0.15)


def test_accuracy_by_margin_counts_each_person_once(result):
    errors, people = np.array([0.1, -0.1, 0.1, 2.0]), np.array([0, 0, 0, 2])
    assert accuracy_by_margin(errors, people, np.array([0, 0.1, 2])) == pytest.approx([0, 0.5, 1])
    chart = next(b for b in blocks(result, "chart") if "margin" in b.title)
    assert {"Dynamic field", LINEAR, NO_INPUT, "Constant"} < {s.name for s in chart.series}


def test_restarts_are_declared_and_break_the_tracks_between_trials(study):
    result = field(study, restart=True, groups=2)
    assert result.summary.told is Told.ONSET
    assert result.tracks[0].values.count(None) == 3


def test_further_input_layers(study):
    result = field(study, heart_rate=True, respiration=True, groups=2)
    assert sum(t.name.startswith("Input") for t in result.tracks) == 3 * 4
    with pytest.raises(InputError, match=r"Heart rate.*turn it off"):
        field(study, heart_rate=True, channels="eda")


def test_quality_from_the_condition_lets_the_same_response_mean_opposite_things():
    def halves(visit):
        (rating,) = visit.trials[0].ratings
        up, down = (
            replace(rating, values=values, times_s=rating.times_s[:300])
            for values in (rating.values[:300], 8 - rating.values[300:])
        )
        trials = (
            Trial("a", 0, 300, "fear", ratings=(up,)),
            Trial("b", 300, 300, "joy", ratings=(down,)),
        )
        return replace(visit, trials=trials)

    study = Study(tuple(map(halves, planted(8).visits)))
    told = field(study, quality="condition")
    assert blocks(told, "heatmap")[0].rows == ["fear", "joy"]
    assert told.summary.told is Told.CONDITION
    assert rmse(told)["model"] < 0.5 * rmse(told)["clip"] < 0.5 * rmse(field(study))["model"]
    with pytest.raises(InputError, match="No chosen trial has a condition"):
        field(planted(8), quality="condition")


def test_quality_from_a_classifier(study):
    earlier = run(study, RunSpec("context", "arousal-2"))
    result = field(study, earlier=earlier, quality="classifier", groups=2)
    assert blocks(result, "heatmap")[0].rows == ["high", "low"]
    with pytest.raises(InputError, match="earlier run"):
        field(study, quality="classifier")


def test_one_person_as_published_and_strictly(study):
    result = field(Study(study.visits[:1]), "as-published")
    assert result.twin.summary.protocol == "personal"
    assert result.twin.summary.figures["Memory time constant (s)"] <= 20
    assert result.summary.windows == result.twin.summary.windows


def test_a_saved_model_predicts_what_its_fold_did(study, result):
    first, *others = study.visits
    model = field(Study(tuple(others)), keep_model=True).model
    unrated = replace(first, trials=tuple(replace(t, ratings=()) for t in first.trials))
    expected = result.predictions.model[result.predictions.participant == first.participant]
    np.testing.assert_allclose(apply_model(model, Study((unrated,))).predictions.model, expected)


def test_case_floor():
    study = load_study(real_file("case-eda.zip"))
    scores = rmse(field(study, stimuli="scary-1,scary-2", groups=5))
    assert scores["model"] < 0.9 * min(scores[LINEAR], scores["constant"])


def test_under_personal_no_signal_reaches_both_training_and_the_test():
    study = Study(planted(8).visits[:1])
    plan = plan_run(RunSpec("dynamic-field", "arousal", "personal"), Outline.of(study))
    method = plan.description.load()(plan.settings, plan.protocol, plan.outline.channels)
    prepared, (task,) = prepare_tasks(study, plan, method)
    data, fold = prepared.data, task.fold(task.splits()[2])  # it tests 240 to 360 s
    [stretch] = data.stretches
    tested = (stretch.times_s > 240) & (stretch.times_s <= 360)
    louder = stretch.with_signals(stretch.drive.signals + 50 * tested[:, None])

    (usual,), (loud,) = (
        method.run_folds(replace(data, stretches=[each]), [fold]) for each in (stretch, louder)
    )

    np.testing.assert_array_equal(usual.details.free, loud.details.free)
    assert (loud.values > usual.values).all()
    sides = data.apart(fold.train, fold.test, method.reach_s)
    training, testing = (np.isfinite(side.stretches[0].drive.signals) for side in sides)
    assert not (training & testing).any()
