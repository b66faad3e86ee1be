"""The quick part of `benchmarks/conclusions.py`, and each conclusion, on simulated data."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.conclusions import summaries
from benchmarks.designs import NULL, REAL
from processing.errors import InputError
from processing.evaluation.attributes import attribute_classes
from processing.evaluation.controls.spliced_visit import spliced
from processing.evaluation.settings import RunSpec
from processing.evaluation.summary import Summary
from processing.methods.running import apply_model, run
from processing.signals import Edits
from processing.study import Rating, Scale, Study


def concluded(design, method="features", target="condition", **settings):
    return run(design.study(0), RunSpec(method, target, design.protocol, settings)).summary


@pytest.mark.parametrize("name", NULL)
def test_signals_with_no_emotion_are_not_credited(name):
    found = summaries(NULL[name], "features", [0]) + summaries(NULL[name], "context", [2])
    assert len(found) == 4
    assert [each.verdict for each in found if each.conclusion == "body"] == []


def test_the_wait_before_the_first_trial_counts_as_its_pause():
    found = summaries(NULL["Unequal pauses"], "dynamic-field", range(16, 20))
    assert [each.conclusion for each in found] == ["design"] * 4


@pytest.mark.parametrize("name", REAL)
def test_planted_effects_are_found(name):
    assert {each.conclusion for each in summaries(REAL[name], "context", [0])} == {"body"}


@pytest.mark.parametrize(
    ("name", "method", "cause", "remedy"),
    [
        ("Blocks, warm-up", "features", "order", "random order"),
        ("A visit for each condition", "features", "visit", "which visit comes first"),
        ("Self-paced halves, warm-up", "features", "time", "over the whole visit"),
        ("Unequal lengths, onset response", "features", "length", "one length"),
        ("Unequal lengths, random walk", "weighted-fusion", "length", "one length"),
        ("Slightly unequal lengths", "context", "length", "one length"),
        ("Two orders, unequal lengths", "context", "length", "one length"),
        ("Unequal pauses", "context", "pause", "same pauses"),
        ("Two films a person", "features", "blocks", "interleave"),
    ],
)
def test_a_design_conclusion_names_the_fault_and_the_remedy(name, method, cause, remedy):
    summary = concluded(NULL[name], method)
    assert (summary.conclusion, summary.controls.cause) == ("design", cause)
    assert remedy in summary.verdict
    assert "beats" not in summary.verdict


def test_being_told_the_clip_is_not_the_body():
    quick = {"autoencoder": False, "rate_hz": 4, "enhancement_nodes": 30, "groups": 3}
    summary = concluded(
        NULL["Random order, random walk"], "corrnet", correlation="per-stimulus", **quick
    )
    assert summary.beats["constant"]
    assert (summary.conclusion, summary.controls.cause) == ("design", "clip")
    assert "rival" not in summary.verdict


def test_the_length_control_runs_only_where_a_telling_length_can_be_read():
    assert concluded(REAL["Film lengths"], "context").controls.equal_lengths.holds
    assert concluded(REAL["Film lengths"]).controls.equal_lengths is None
    assert (
        concluded(REAL["Random order, warm-up and jitter"], "context").controls.equal_lengths
        is None
    )


def test_a_late_effect_gets_a_second_try_and_a_decided_run_gets_none():
    summary = concluded(REAL["Film lengths, last quarter only"], "context")
    cut = summary.controls.equal_lengths
    assert (cut.first_try_s, cut.length_s, cut.until_s, cut.holds) == (13, 31, 43, True)
    assert "On 31 s of every trial (up to 43 s into the longer ones)" in summary.verdict
    one_order = replace(NULL["Blocks, warm-up"], lengths_s=((20,), (60,)))
    assert concluded(one_order, "context").controls.equal_lengths is None


@pytest.mark.parametrize("repeats", [1, 2000], ids=["joined", "in pieces"])
def test_spliced_trials_keep_their_samples_and_marks(repeats):
    visit = REAL["Film lengths"].study(0).visits[0]
    first, second = visit.trials[:2]
    marked = Edits(artefacts=((first.onset_s - 5, first.onset_s + 2),))
    skin = visit.signals[0]
    skin = replace(skin, values=skin.values.repeat(repeats), rate_hz=4 * repeats, edits=marked)
    cut = spliced(replace(visit, signals=(skin,)), [second, first], 10)
    last, moved = cut.signals[-1], cut.trials[1]
    np.testing.assert_equal(
        last.values[last.index_at(moved.onset_s) :],
        skin.values[skin.index_at(first.onset_s) : skin.index_at(first.onset_s + 10)],
    )
    assert last.edits.artefacts == ((moved.onset_s, moved.onset_s + 2),)


def test_a_run_from_before_the_controls_keeps_its_numbers_and_is_unchecked():
    stored = concluded(NULL["Blocks, warm-up"]).model_dump(exclude={"conclusion", "controls"})
    del stored["scores"]["timing"]
    old = Summary.model_validate(stored | {"verdict": "The model beats it."})
    assert old.to_json()["conclusion"] is old.scores["timing"] is None
    assert f"{old.headline_score:.1%}. This run has not yet been checked" in old.verdict_today


def grouped():
    """Everyone sees the same clips; only the attribute tells the groups apart."""
    return Study(
        tuple(
            replace(
                visit,
                attributes={"Group": "patient" if n % 2 else "control", "note": f"n{n}"},
                trials=tuple(
                    replace(t, stimulus=t.stimulus[-1], condition="") for t in visit.trials
                ),
            )
            for n, visit in enumerate(REAL["Two groups"].study(0).visits)
        )
    )


@pytest.mark.parametrize("method", ["features", "context", "weighted-fusion"])
def test_an_attribute_is_a_target_and_is_not_scaled_away(method):
    result = run(grouped(), RunSpec(method, "group", settings={"keep_model": True, "groups": 3}))
    summary = result.summary
    assert (summary.target, summary.classes) == ("attribute:Group", ["control", "patient"])
    assert (summary.conclusion, summary.settings["normalise"]) == ("body", "none")
    applied = apply_model(result.model, grouped()).predictions
    assert np.mean(applied.model == result.predictions.truth) > 0.9


def test_scaling_is_by_the_person_otherwise_or_on_request():
    assert concluded(REAL["Random order"]).settings["normalise"] == "person"
    assert concluded(REAL["Two groups"], normalise="person").settings["normalise"] == "person"


def test_an_attribute_that_cannot_be_predicted_is_refused():
    with pytest.raises(InputError, match="does not make two groups"):
        run(grouped(), RunSpec("features", "note"))
    with pytest.raises(InputError, match="never changes within a person"):
        run(grouped(), RunSpec("features", "group", "personal"))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["Drug", "drug ", "placebo", "placebo", "", "?"], ["drug"] * 2 + ["placebo"] * 2),
        (["a", "a", "b", "b", "n/a", "n/a", "NA", "NA"], ["a", "a", "b", "b"]),
        (["1", "2", "1", "2"], ["1", "2", "1", "2"]),
        (["19", "20", "22,5", "30", "41", "n/a"], ["22.5 or less"] * 3 + ["over 22.5"] * 2),
    ],
)
def test_attributes_become_classes(values, expected):
    people = {f"P{n}": {"x": value} for n, value in enumerate(values)}
    assert list(attribute_classes(people, "x").values()) == expected


def rated(study, rating_of):
    """With the arousal that `rating_of` gives for whether the body moved, and a random share."""
    random = np.random.default_rng(0)

    def again(trial):
        value = rating_of(trial.condition == "negative", random.random())
        return replace(trial, ratings=(Rating("arousal", np.array([value]), None, Scale(1, 9)),))

    return Study(tuple(replace(v, trials=tuple(map(again, v.trials))) for v in study.visits))


@pytest.mark.parametrize(
    ("rating_of", "conclusion", "high"),
    [
        (lambda moved, luck: (7 if luck < 0.2 else 3) if moved else 5, "none", "middle or high"),
        (lambda moved, luck: 5 if luck < 0.2 else 7 if moved else 3, "body", "middle or high"),
        (lambda moved, luck: 7 if moved else 3, "body", "high"),
    ],
)
def test_a_joystick_at_rest_is_neither_high_nor_low(rating_of, conclusion, high):
    study = rated(REAL["Random order"].study(0), rating_of)
    summary = run(study, RunSpec("features", "arousal-2")).summary
    assert summary.tests["constant"]["accuracy"].is_win
    assert (summary.conclusion, summary.classes) == (conclusion, ["low", "high"])
    assert summary.class_labels == ["low", high]
    assert ("very middle" in summary.verdict) == (high != "high")
