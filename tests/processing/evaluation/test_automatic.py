"""Each target and each fold gets the automatic settings that its own labels call for."""

from dataclasses import replace

import numpy as np
import pytest

from processing.evaluation.engine import prepare
from processing.evaluation.label_spread import LabelSpread
from processing.evaluation.labels import label_windows
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import Told
from processing.evaluation.settings import RunSettings, RunSpec
from processing.evaluation.spreading import pack_answers, unpack_answers
from processing.evaluation.targets import Target
from processing.kinds import Kind
from processing.methods.running import plan_run, run
from processing.study import Study
from processing.windows import make_windows
from processing.workspace import Workspace
from tests.processing.evaluation.studies import grid, trace

QUICK_CORRNET = {"autoencoder": False, "rate_hz": 4}


def with_arousal(study, level):
    def rated(trial, person, clip):
        arousal = trace([level(person, clip)] * int(trial.duration_s), "arousal")
        return replace(trial, ratings=(*trial.ratings, arousal))

    return Study(
        tuple(
            replace(visit, trials=tuple(rated(t, n, c) for c, t in enumerate(visit.trials)))
            for n, visit in enumerate(study.visits)
        )
    )


def with_two_signals(study):
    return Study(
        tuple(
            replace(v, signals=(*v.signals, replace(v.signals[0], kind=Kind.EDA, unit="µS")))
            for v in study.visits
        )
    )


@pytest.mark.parametrize(("within", "is_between"), [(0.99, True), (1.01, False)])
def test_a_label_lies_between_people_from_four_fifths_of_its_variance(within, is_between):
    study = grid(rating=lambda person, clip: 5 + 2 * (-1) ** person + within * (-1) ** clip)
    windows = make_windows(study, 2)
    spread = LabelSpread.of(windows, label_windows(windows, Target.parse("valence"), RunSettings()))
    assert spread.between_people == is_between
    assert (spread.fixed_by_trial, spread.fixed_by_clip) == (True, False)
    assert spread[spread.person % 2 == 0].fixed_by_clip


def test_the_signals_are_prepared_once_where_folds_agree():
    study = with_arousal(grid(), lambda person, clip: 2 + clip)
    spec = RunSpec("features", "valence", settings={"more_targets": "arousal,condition"})
    assert len(prepare(study, plan_run(spec, Outline.of(study)), Workspace()).arms) == 1


@pytest.mark.parametrize("method", ["features", "context"])
@pytest.mark.parametrize("targets", [("group", "valence", "arousal"), ("valence", "group")])
def test_targets_that_need_different_scaling_score_as_they_would_alone(method, targets):
    visits = with_arousal(grid(), lambda person, clip: 2 + 2 * person).visits
    study = Study(
        tuple(replace(v, attributes={"group": "ab"[n % 2]}) for n, v in enumerate(visits))
    )
    first = run(study, RunSpec(method, targets[0], settings={"more_targets": targets[1:]}))
    for target, result in zip(targets, (first, *first.others), strict=True):
        assert result.summary.settings["normalise"] == ("person" if target == "valence" else "none")
        alone = run(study, RunSpec(method, target))
        np.testing.assert_equal(result.predictions.model, alone.predictions.model)
    titles = [section.title for section in first.sections]
    assert len(set(titles)) == len(titles)


def test_a_further_target_that_the_clip_gives_away_is_not_told_it():
    study = grid(rating=lambda person, clip: 2 + 6 * ((person + clip) % 2))
    study = with_two_signals(with_arousal(study, lambda person, clip: 2 + clip))
    settings = QUICK_CORRNET | {"more_targets": "arousal,condition"}
    summary = run(study, RunSpec("corrnet", "valence", "", settings)).summary
    assert summary.told is Told.CLIP
    assert [other.told for other in summary.others] == [Told.NOTHING] * 2


def test_a_run_counts_as_told_the_clip_if_any_fold_was():
    """The clip explains under 95% only when the one typical person is held out."""
    study = grid(5, rating=lambda person, clip: 2 + 2 * clip + 0.54 * (-1) ** person * (person > 0))
    study = with_two_signals(study)
    spec = RunSpec("corrnet", "valence", "", QUICK_CORRNET)
    whole = run(study, spec)
    assert (whole.summary.told, whole.summary.participants) == (Told.CLIP, 5)
    assert any(note.startswith("In 4 of 5 folds") for note in whole.summary.notes)

    evaluation = prepare(study, plan_run(spec, Outline.of(study)), workspace := Workspace())
    elsewhere = evaluation.fit(range(len(evaluation.groups))[::-2], workspace)
    in_parts = evaluation.finish(unpack_answers(pack_answers(elsewhere)), workspace)
    np.testing.assert_equal(in_parts.predictions.model, whole.predictions.model)
