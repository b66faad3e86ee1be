import json
from dataclasses import replace

import numpy as np
import pytest

from processing.errors import InputError
from processing.evaluation.contract import Description, Method, Prepared
from processing.evaluation.engine import evaluate
from processing.evaluation.folds import CannotFit, Prediction
from processing.evaluation.outline import Outline
from processing.evaluation.planning import make_plan
from processing.evaluation.result import Predictions, Result
from processing.evaluation.settings import RunSettings, RunSpec
from processing.evaluation.splits import shuffled_splits
from processing.layouts import load_study
from processing.methods.running import run
from processing.study import Study
from processing.workspace import Workspace
from tests.processing.evaluation.studies import grid
from tests.processing.methods.registry import rerated, with_trials
from tests.requirements import real_file


def features(study, target, protocol="", **settings):
    return run(study, RunSpec("features", target, protocol, settings))


def spy(study, target, protocol="", refuse="", **settings):
    """Runs a method that answers with the nearest training window in time, and shows its inputs."""
    seen = {"folds": []}

    class Nearest(Method):
        def prepare(self, windows):
            seen["windows"] = windows
            return Prepared(
                1000 * windows.visit_index + windows.start_s, np.ones(len(windows), bool)
            )

        def fit(self, data, fold):
            seen["folds"].append(fold)
            if fold.name == refuse:
                raise CannotFit("Not this one.")
            return data[fold.train], fold.labels

        def predict(self, model, data, rows):
            values = model[1][np.abs(data[rows, None] - model[0]).argmin(axis=1)]
            return Prediction(values, sides={"Zero": 0 * values})

        @staticmethod
        def published_splits(labels, windows, rows, settings):
            return shuffled_splits(rows, 10, 0)

    class Described(Description):
        name = title = paper = "nearest"
        published_difference = "It shuffles windows."
        settings = RunSettings

        def load(self):
            return Nearest

    plan = make_plan(Described(), RunSpec("nearest", target, protocol, settings), Outline.of(study))
    return evaluate(study, plan, Workspace()), seen


def test_baselines_on_case_match_the_reference_figures():
    reference = {
        "valence": (1.568, 1.251, 1.141),
        "arousal": (1.503, 1.077, 0.897),
        "valence-2": (0.681, 0.811, 0.810),
        "arousal-2": (0.646, 0.779, 0.786),
        "valence-3": (0.617, 0.662, 0.696),
        "arousal-3": (0.695, 0.793, 0.833),
    }
    study = load_study(real_file("case-eda.zip"))
    result = features(study, "valence", more_targets=list(reference), max_training_windows=200)
    for summary in (result.summary, *result.summary.others):
        assert (summary.participants, summary.windows) == (30, 18_930)
        found = [summary.scores[b][summary.headline] for b in ("constant", "clip", "clip_time")]
        assert found == pytest.approx(reference.pop(summary.target), abs=0.005)
    assert not reference


def test_baselines_are_fitted_on_the_other_people():
    found = features(grid(3, 2, rating=lambda person, clip: 1 + person + 4 * clip), "valence")
    own = found.predictions.for_trial("p0", "1", 20)
    assert (set(own.truth), set(own.constant), set(own.clip)) == ({5}, {4.5}, {6.5})


def test_a_method_is_shown_no_answers():
    _, seen = spy(grid(), "condition")
    trials = [trial for visit in seen["windows"].study.visits for trial in visit.trials]
    assert not any(trial.ratings or trial.condition for trial in trials)
    assert set(seen["windows"].condition) == {""}
    assert all(fold.test_labels is None for fold in seen["folds"])


@pytest.mark.parametrize(
    ("target", "protocol", "settings", "null"),
    [
        ("valence", "unseen-people", {}, set()),
        ("valence", "unseen-people-and-clips", {}, {"clip", "clip_time"}),
        ("valence", "personal", {}, {"clip", "clip_time"}),
        ("valence", "personal", {"personal_split": "block"}, {"clip_time"}),
        ("condition", "unseen-people", {}, {"clip", "clip_time"}),
    ],
)
def test_a_baseline_without_meaning_is_null_with_a_reason(target, protocol, settings, null):
    printed = features(grid(), target, protocol, **settings).to_json()
    json.dumps(printed, allow_nan=False)
    assert {name for name, scores in printed["scores"].items() if scores is None} == null
    assert set(printed["notes"]) == null
    assert printed["windows"] == 160


def test_dead_zone_and_balancing_change_training_only():
    study = grid(clips=5, rating=lambda person, clip: (2, 8, 8, 8, 5)[clip])
    for balance, each in (("undersample", 30), ("oversample", 90)):
        result, seen = spy(study, "valence-2", dead_zone=0.5, balance=balance)
        assert result.summary.windows == 200
        for fold in seen["folds"]:
            assert np.bincount(fold.labels).tolist() == [each, each]
            assert "clip4" not in seen["windows"].stimulus[fold.train]


def test_people_are_skipped_with_a_reason_and_the_rest_go_on():
    study = grid(5, rating=lambda person, clip: 8 if person == 0 else 2 + 6 * (clip % 2))
    study = with_trials(study, lambda v, t: replace(t, ratings=()) if v.participant == "p1" else t)
    study = Study(
        tuple(replace(v, signals=()) if v.participant == "p2" else v for v in study.visits)
    )
    summary = features(study, "valence-2", "personal").summary
    assert [person.participant for person in summary.per_participant] == ["p3", "p4"]
    assert "one class" in summary.skipped["p0"]
    assert "value for valence-2" in summary.skipped["p1"]
    assert summary.skipped["p2"] == "No window has a usable signal."

    result, _ = spy(grid(), "valence", refuse="p1")
    assert (result.summary.participants, result.summary.skipped) == (3, {"p1": "Not this one."})


def test_a_study_with_one_class_is_refused():
    study = with_trials(grid(), lambda _, trial: rerated(trial, lambda values: 0 * values + 7))
    with pytest.raises(InputError, match="Every window's valence-2 is “high”"):
        features(study, "valence-2")


def test_as_published_shows_what_shuffling_is_worth(tmp_path):
    tosses = np.random.default_rng(0).choice([2, 8], (6, 6))
    study = grid(6, 6, rating=lambda person, clip: tosses[person, clip])
    result, _ = spy(study, "valence-2", "as-published", more_targets="valence")
    assert result.summary.headline_score > 0.9
    assert result.twin.summary.headline_score < 0.7
    assert "It shuffles windows." in result.summary.verdict
    assert result.summary.conclusion == "design"
    assert result.summary.sides["Zero"]["balanced_accuracy"] <= 0.6

    result.save(tmp_path / "result")
    loaded = Result.load(tmp_path / "result")
    assert loaded.others[0].twin.summary == result.others[0].twin.summary
    np.testing.assert_equal(Predictions.load(tmp_path / "result").model, result.predictions.model)
    strict = Predictions.load(tmp_path / "result", target=1, twin=True)
    np.testing.assert_equal(strict.columns(), result.others[0].twin.predictions.columns())


def test_a_further_target_scores_as_it_does_alone():
    together = features(grid(), "valence", more_targets="valence-2")
    alone = features(grid(), "valence-2")
    np.testing.assert_equal(together.others[0].predictions.columns(), alone.predictions.columns())


def test_the_verdict_is_plain():
    summary = features(grid(8), "valence-2").summary
    assert "Accuracy is 100.0%. The model scores better than always giving" in summary.verdict
    assert summary.beats == {"constant": True, "clip": False, "clip_time": False, "timing": False}
    assert "too few" in features(grid(1), "valence-2", "personal").summary.verdict


def test_predicted_classes_can_be_looked_up_by_time():
    classes = features(grid(), "condition").classes_at("p1", "1", np.array([-1, 0, 25, 80]))
    assert classes.tolist() == ["", "calm", "tense", ""]


def test_a_damaged_result_is_refused(tmp_path):
    (tmp_path / "result").write_bytes(b"not a result")
    with pytest.raises(InputError, match="damaged"):
        Result.load(tmp_path / "result")


@pytest.mark.parametrize("protocol", ["personal", "unseen-people-and-clips"])
def test_holding_out_trials_does_not_turn_the_constant_against_their_class(protocol):
    assert features(grid(), "condition", protocol).summary.scores["constant"]["accuracy"] == 0.5


def test_beating_only_a_handicapped_constant_is_not_a_win():
    # The nearest trial in time is right once in four; the training majority never is.
    study = grid(8, rating=lambda person, clip: (2, 8, 8, 2)[clip])
    summary = spy(study, "valence-2", "personal", window_s="trial")[0].summary
    assert summary.scores["constant"]["accuracy"] == 0
    assert summary.scores["model"]["accuracy"] == 0.25
    assert not any(summary.beats.values())
    assert "beats" not in summary.verdict


def test_a_real_win_over_a_handicapped_constant_gives_the_fair_figure_too():
    study = grid(8, rating=lambda person, clip: (2, 8, 8, 2)[clip])
    summary = features(study, "valence-2", "personal", personal_split="trial").summary
    assert summary.scores["constant"]["accuracy"] == 0
    assert summary.beats["constant"]
    assert "commonest class scores 50.0%, and the model is better than that" in summary.verdict


def test_someone_for_whom_no_fold_can_be_fitted_is_skipped():
    study = Study((replace(grid(clips=2).visits[0], participant="brief"), *grid(2).visits))
    summary = spy(study, "condition", "personal", window_s="trial")[0].summary
    assert summary.participants == 2
    assert "too few windows of each class" in summary.skipped["brief"]
