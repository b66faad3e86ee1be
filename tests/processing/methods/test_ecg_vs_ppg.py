from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from processing.cleaning.gaps import with_values, within
from processing.errors import InputError
from processing.evaluation.settings import RunSpec
from processing.layouts import load_study
from processing.methods.ecg_vs_ppg import CLASSIFIERS
from processing.methods.ecg_vs_ppg.agreement import agreement
from processing.methods.ecg_vs_ppg.classifiers import choose
from processing.methods.ecg_vs_ppg.importance import explain
from processing.methods.running import apply_model, run
from processing.simulation import simulate_study
from processing.simulation.body import Faults
from processing.study import Study
from tests.processing.methods.findings import block, column
from tests.requirements import real_file

MOVEMENT_S = (81, 89)


def compare(study, target="condition", protocol="", **settings):
    quick = {"classifiers": "logistic,tree", "shap_windows": 0}
    return run(study, RunSpec("ecg-vs-ppg", target, protocol, quick | settings))


def fold_of(labels, classes):
    return SimpleNamespace(labels=labels, seed=0, target=SimpleNamespace(classes=range(classes)))


@pytest.fixture(scope="module")
def study():
    return simulate_study(3, 4, 60, ("ecg", "ppg"), conditions=2, faults=Faults((MOVEMENT_S,)))


@pytest.fixture(scope="module")
def result(study):
    return compare(study, classifiers="tree,extra-trees", shap_windows=10, keep_model=True)


def test_a_simulated_movement_is_found_at_its_true_time(study, result):
    episodes = block(result, "Where the signals part")

    assert column(episodes, "Visit time (s)") == dict.fromkeys(study.participants, 80)
    assert [row[4] for row in episodes.rows] == [10] * 3
    assert [track.times_s for track in result.tracks] == [[85]] * 3
    for person in study.participants:
        marked = block(result, "Beats per minute", person).series[-1]
        moment = marked.moments[np.nanargmax(np.array(marked.y, float))]
        assert (moment.participant, moment.time_s) == (person, 85)


def with_noise_for_a_pulse(visit, spans):
    ecg, pulse = visit.signals
    noise = np.random.default_rng(0).normal(0, pulse.values.std(), len(pulse.values))
    spoiled = with_values(pulse, np.where(within(pulse, spans), noise, pulse.values))
    return replace(visit, signals=(ecg, spoiled))


@pytest.mark.parametrize("spoiled", [2, 3])
def test_a_pulse_of_noise_counts_against_the_pulse(study, spoiled):
    noisy = [with_noise_for_a_pulse(visit, [(0, 1e4)]) for visit in study.visits[:spoiled]]

    result = compare(Study((*noisy, *study.visits[spoiled:])), shap_windows=3)

    assert "can stand in" not in block(result, "Which measures agree").text
    coverage = column(block(result, "Agreement of each measure"), "Coverage")
    assert coverage["Beats per minute (bpm)"] == pytest.approx(1 - spoiled / 3, abs=0.05)
    parted = result.summary.figures["Share of windows where the signals part"]
    assert parted == pytest.approx(spoiled / 3, abs=0.05)
    assert result.summary.participants == 3


@pytest.mark.parametrize("conditions", [2, 3])
def test_a_pulse_that_is_unreadable_in_one_condition_gains_nothing(conditions):
    study = simulate_study(3, 2 * conditions, 60, ("ecg", "ppg"), conditions=conditions)

    def spoil(visit):
        spans = [(t.start_s - 5, t.end_s + 5) for t in visit.trials if t.condition == "scary"]
        return with_noise_for_a_pulse(visit, spans)

    result = compare(Study(tuple(map(spoil, study.visits))), classifiers="logistic")

    cost, sides = block(result, "What the pulse costs").text, result.summary.sides
    assert "100.0% of those of “scary”" in cost
    assert "can stand in" not in block(result, "Which measures agree").text
    if conditions == 2:
        assert "Too few states" in cost
        assert not sides
    else:
        pulse, ecg = (scores["balanced_accuracy"] for scores in sides.values())
        assert pulse == pytest.approx(ecg, abs=0.08)


def test_each_box_plot_comes_again_without_its_outliers(result):
    label, state, signal, *_ = max(block(result, "Spread and outliers").rows, key=lambda r: r[-1])
    title = label.partition(" (")[0]

    def drawn(title):
        (series,) = (s for s in block(result, title).series if s.name == signal)
        return [y for x, y in zip(series.x, series.y, strict=True) if x == state]

    whole, inner = drawn(title), drawn(f"{title}, without outliers")
    low, high = np.quantile(whole, [0.25, 0.75])
    assert np.quantile(inner, [0.25, 0.75]) == pytest.approx([low, high])
    assert np.ptp(inner) <= 4 * (high - low)
    assert np.ptp(inner) < np.ptp(whole)


def test_all_thirteen_measures_are_compared_and_heart_rate_agrees(result):
    verdicts = column(block(result, "Agreement of each measure"), "Verdict")

    assert len(verdicts) == 13
    assert verdicts["Beats per minute (bpm)"] == "Agrees"
    assert "can stand in for: Beats per minute" in block(result, "Which measures agree").text
    assert len(block(result, "Importance by state: Pulse").rows) == 13


def test_the_roc_area_is_the_chance_of_ranking_a_pair_rightly(result):
    scary, score = result.predictions.truth == 1, result.predictions.probabilities[:, 1]

    pairs = np.sign(score[scary][:, None] - score[~scary])

    assert result.summary.figures["ROC area, ECG"] == pytest.approx(
        (pairs.mean() + 1) / 2, abs=0.01
    )


def test_a_saved_model_is_applied(study, result):
    applied = apply_model(result.model, study).predictions

    assert np.array_equal(applied.model, result.predictions.truth)


def test_worked_example_of_agreement():
    ecg, pulse = np.array([60.0, 70, 80, 90]), np.array([62, 70, 84, np.nan])

    found = agreement(np.array(["P"] * 4), ecg, pulse)

    # Differences 2, 0, 4. Covariance 220/3; variances 200/3 and 248/3; the means differ by 2.
    assert (found.windows, found.bias, found.mean_absolute) == (3, 2, 2)
    assert (found.covered, found.verdict) == (0.75, "Too often unreadable")
    assert found.limits == pytest.approx((2 - 3.92, 2 + 3.92))
    assert found.concordance.mean == pytest.approx(440 / 460)


@pytest.mark.parametrize("seen", [(0, 2), (0, 1, 3)])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_shap_values_add_up_to_the_models_output(name, seen):
    labels = np.resize(seen, 60)
    values = np.random.default_rng(0).normal(size=(64, 5))
    values[:60, 2] += 4 * labels
    values[-1, 0] = np.nan
    winner = choose([name], values[:60], fold_of(labels, 4), [], "accuracy")

    contributions, base = explain(winner, values[:60], values[60:], seed=0)

    output = winner.probabilities(winner.scaler.transform(values[60:]))
    assert base + contributions.sum(axis=1) == pytest.approx(output, abs=1e-6)
    assert np.abs(contributions).sum(axis=(0, 2)).argmax() == 2


def test_the_winner_is_the_best_on_the_inner_splits():
    values = np.random.default_rng(0).normal(size=(200, 2))
    labels = (values.prod(axis=1) > 0).astype(int)
    splits = [(np.arange(150), np.arange(150, 200))]

    winner = choose(["logistic", "knn"], values, fold_of(labels, 2), splits, "accuracy")

    assert winner.name == "knn"
    assert winner.scores["knn"] > 0.85 > winner.scores["logistic"]


def test_every_classifier_copes_with_a_handful_of_windows():
    values, labels = np.random.default_rng(0).normal(size=(5, 13)), np.array([0, 0, 1, 1, 2])
    splits = [(np.array([0, 2, 4]), np.array([1, 3])), (np.array([0, 1]), np.array([2]))]

    winner = choose(list(CLASSIFIERS), values, fold_of(labels, 3), splits, "balanced_accuracy")

    assert winner.probabilities(values).sum(axis=1) == pytest.approx(1)


def test_with_one_signal_the_parts_that_need_one_still_run(study):
    result = compare(study, channels="ppg")

    assert [s.title for s in result.sections] == [
        "Telling the states apart",
        "Each measure by state",
    ]
    assert any("no ECG" in note for note in result.summary.notes)


def test_signals_that_never_overlap_are_refused(study):
    apart = [
        replace(visit, signals=(visit.signals[n % 2],)) for n, visit in enumerate(study.visits)
    ]

    with pytest.raises(InputError, match="never recorded at the same time"):
        compare(Study(tuple(apart)))


def test_as_published_holds_out_a_fifth_and_counts_five_as_low(study):
    def at_rest_when_scary(trial):
        level = 5.0 if trial.condition == "scary" else 7.0
        ratings = [replace(r, values=np.full(len(r.values), level)) for r in trial.ratings]
        return replace(trial, ratings=tuple(ratings))

    first, *others = study.visits
    changed = replace(first, trials=tuple(map(at_rest_when_scary, first.trials)))

    result = compare(Study((changed, *others)), "valence-2", "as-published")

    def scary(found):
        return found.truth[
            (found.participant == "P01") & np.char.startswith(found.stimulus, "scary")
        ]

    assert len(result.predictions) == -(-len(result.twin.predictions) // 5)
    assert set(scary(result.predictions)) == {0}
    assert set(scary(result.twin.predictions)) == {1}


def test_on_case_the_finger_pulse_gives_the_ecgs_heart_rate():
    result = compare(load_study(real_file("case-cardiac.zip")))

    table = block(result, "Agreement of each measure")
    assert column(table, "Concordance")["Beats per minute (bpm)"] > 0.95
    assert column(table, "Mean absolute difference")["Beats per minute (bpm)"] < 1
