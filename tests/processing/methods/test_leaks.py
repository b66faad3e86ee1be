"""No registered method may learn from what it is tested on. All data here is simulated."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from processing.evaluation.blinding import in_order
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import STRICT, Told
from processing.evaluation.splits import Splitter
from processing.methods import describe
from processing.methods.running import plan_run, run
from processing.windows import make_windows
from processing.workspace import Cache, Workspace
from tests.processing.methods.registry import (
    every_method,
    every_strict_protocol,
    quick_spec,
    rerated,
    small_study,
    with_trials,
)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Each signal is cleaned once for all of these tests."""
    return Workspace(Cache(tmp_path_factory.mktemp("cache")))


def assert_no_better(summary, baseline):
    test = summary.tests[baseline][summary.headline]
    assert not (test.gain.mean > 0 and test.p_value < 0.01), summary.verdict


def with_one_fold_rerated(study, spec, change, workspace):
    """Checks that the fold's predictions stay as they were. Gives both runs' summaries."""
    plan, trials = plan_run(spec, Outline.of(study)), make_windows(in_order(study), None)
    splitter = Splitter.for_settings(trials, plan.protocol, plan.settings, plan.groups)
    tested = trials[splitter.split(np.arange(len(trials)))[0].test]
    held_out = set(zip(tested.participant, tested.start_s, strict=True))

    def changed(visit, trial):
        is_tested = (visit.participant, trial.onset_s) in held_out
        return rerated(trial, change) if is_tested else trial

    results = [run(each, spec, workspace) for each in (study, with_trials(study, changed))]
    before, after = (result.predictions for result in results)
    fold = np.array(
        [key in held_out for key in zip(before.participant, before.onset_s, strict=True)]
    )
    assert (before.truth != after.truth)[fold].any()
    assert (before.model != after.model)[~fold].any(), "Other folds do learn from these labels."
    np.testing.assert_equal(*(replace(p[fold], truth=None).columns() for p in (before, after)))
    return [result.summary for result in results]


@every_strict_protocol
def test_changing_a_folds_test_labels_changes_none_of_its_predictions(name, protocol, workspace):
    spec = quick_spec(name, protocol, personal_split="trial")
    with_one_fold_rerated(small_study(), spec, lambda values: 10 - values, workspace)


@pytest.mark.parametrize("protocol", STRICT)
@pytest.mark.parametrize("name", ["features", "context", "corrnet", "dynamic-field"])
def test_a_folds_test_ratings_do_not_choose_its_scaling(name, protocol, workspace):
    def mostly_by_person(visit, trial):
        return rerated(trial, lambda values: 4 + int(visit.participant[1:]) / 3 + values / 50)

    def swinging(values):
        return np.where(np.arange(len(values)) < len(values) / 2, 1.0, 9.0)

    study = with_trials(small_study(), mostly_by_person)
    spec = quick_spec(name, protocol, "valence", personal_split="trial", groups=0)
    before, after = with_one_fold_rerated(study, spec, swinging, workspace)
    assert before.settings["normalise"] == "none"
    assert not any("called for" in note for note in before.notes)
    assert any("called for normalise" in note for note in after.notes)


@every_method
def test_drifting_noise_does_not_beat_what_the_method_is_told(name, workspace):
    spec = quick_spec(name, "unseen-people")
    summary = run(small_study(8, noise_only=True), spec, workspace).summary
    assert_no_better(summary, "constant" if summary.told is Told.NOTHING else "clip_time")


@every_method
def test_reading_or_scaling_by_whole_trials_counts_as_being_told(name):
    """Both show a clip's length: scaled by the trial, a random walk moves slower in a long one."""
    description = describe(name)
    usual = description.settings()
    assert description.told(usual.model_copy(update={"window_s": None})) is not Told.NOTHING
    field = description.settings.model_fields.get("normalise")
    if field and "trial" in get_args(field.annotation):
        scaled = description.settings(window_s=10, normalise="trial")
        assert description.told(scaled) is not Told.NOTHING


@every_strict_protocol
def test_random_trial_labels_stay_at_chance_with_overlapping_windows(name, protocol, workspace):
    random = np.random.default_rng(0)
    study = small_study(6)

    def at_random(_, trial):
        rating = random.choice([2.0, 8.0])
        return rerated(trial, lambda values: np.full(len(values), rating))

    window_s = plan_run(quick_spec(name), Outline.of(study)).settings.window_s
    spec = quick_spec(name, protocol, step_s=window_s / 2, personal_split="trial")
    summary = run(with_trials(study, at_random), spec, workspace).summary
    # With 48 coin tosses, chance is 50% with a standard error of 7 points; a leak gives over 90%.
    if summary.classes:
        assert summary.scores["model"]["accuracy"] < 0.7
    else:
        assert summary.scores["model"]["rmse"] > 2.6


@pytest.mark.parametrize("name", ["corrnet", "deep"])
def test_instances_scaled_by_the_trial_count_as_being_told(name):
    description = describe(name)
    pooled = description.settings().model_copy(update={"correlation": "pooled"})
    assert description.told(pooled) is Told.ONSET
