"""Windows, baselines and responses, on signals whose right values are known."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.analysis import analyse
from processing.analysis.background import Background
from processing.analysis.settings import ComparisonSettings, SynchronySettings, TrialTableSettings
from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts import load_study
from processing.signals import Event, Signal
from processing.study import Study, Trial, TrialRole, Visit
from tests.processing.analysis.designs import compare, rated_study, responding_study
from tests.requirements import real_file

RAMP = Signal("ramp", Kind.OTHER, "V", 10, np.arange(2000, dtype="f4") / 10 + 0.05)
REST = Trial("rest", 0, 21, role=TrialRole.BASELINE)


def means(trials, background=None, **settings):
    """The signal is the time itself, so a window's mean is its middle."""
    study = Study((Visit("P1", "1", (RAMP,), tuple(trials)),))
    return analyse(study, TrialTableSettings.parse(settings), background).trials["other:ramp.mean"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 45),
        ({"from_s": 2, "to_s": 4}, 43),
        ({"from_s": -3, "to_s": 21}, 49),
        ({"baseline": "before", "baseline_s": 4}, 45 - 38),
        ({"baseline": "rest"}, 45 - 10.5),
        ({"baseline": "before", "change": "ratio"}, 45 / 39),
        ({"baseline": "before", "change": "log-ratio"}, np.log(45 / 39)),
        ({"baseline": "before", "change": "percent"}, 600 / 39),
        ({"moments": "x=Film@0:03", "to_s": 2, "baseline": "before"}, 44 - 42),
    ],
)
def test_windows_and_baselines(settings, expected):
    assert means([REST, Trial("film", 40, 10)], **settings) == pytest.approx([expected], abs=1e-3)


@given(st.integers(1, 19), st.integers(0, 10), st.integers(11, 20))
def test_an_interrupted_showing_is_one_row_in_video_time(stopped_s, from_s, to_s):
    pieces = [Trial("film", 10, stopped_s), Trial("film", 110, 20, resumed_s=stopped_s)]
    video_s = np.arange(from_s, to_s) + 0.5
    expected = np.mean(video_s + np.where(video_s < stopped_s, 10, 110))
    assert means(pieces, from_s=from_s, to_s=to_s) == pytest.approx([expected], abs=1e-3)


def test_a_marker_that_two_devices_heard_counts_once():
    heard = [Event(42, "Bang"), Event(42.01, "Bang"), Event(70, "Bang"), Event(80, "other")]
    found = means([Trial("film", 40, 10)], Background({("P1", "1"): heard}), markers="bang")
    assert found == pytest.approx([45, 73], abs=1e-3)


def test_a_planted_response_is_found_where_it_is():
    report = compare(responding_study(0, 1.5), "other:level.mean", baseline="before").report
    spans = [(s["higher"], s["lower"], s["from_s"], s["to_s"]) for s in report.numbers["spans"]]
    # The step from 1.9 to 2 s lies between the last low sample and the first high one.
    assert spans == [("b", "a", 1.9, 4), ("b", "c", 1.9, 4)]
    assert report.warnings == []


def test_a_fixed_order_is_pointed_out():
    report = compare(responding_study(0, shuffled=False), "other:level.mean").report
    assert "goes with the order" in report.warnings[0]


def test_intervals_leave_out_each_persons_level():
    def table(spread):
        study = rated_study(spreads=(spread, 0.5, 0.4))
        chart = compare(study).report.sections[0].blocks[0].series[0]
        return np.subtract(chart.high, chart.low)

    assert table(50) == pytest.approx(table(0.1), abs=1e-3)


def test_it_says_who_was_left_out_and_why():
    first, second, third, *rest = responding_study(0).visits
    lacking = replace(second, trials=tuple(t for t in second.trials if t.condition != "c"))
    visits = (replace(first, signals=()), lacking, replace(third, attributes={}), *rest)
    numbers = compare(Study(visits), "other:level.mean", by="condition,group").report.numbers
    assert {row["participant"]: row["reason"] for row in numbers["left_out"]} == {
        "P0": "The channel was not recorded then.",
        "P1": "No trial with a value in “c”.",
        "P2": "The group is not given.",
    }
    assert (numbers["participants"], numbers["mixed"]["participants"]) == (9, 10)


@pytest.mark.parametrize(
    ("design", "settings", "message"),
    [
        ({}, {"by": "sex"}, "no factor or attribute “sex”"),
        ({}, {"by": "condition,stimulus"}, "cannot be told apart"),
        ({}, {"by": "visit"}, "nothing to compare"),
        ({}, {"covariates": "group"}, "must be a number"),
        ({}, {"baseline": "before"}, "one value for the whole trial"),
        ({}, {"baseline": "rest"}, "No trial has the role"),
        ({}, {"change": "ratio"}, "needs a baseline"),
        ({}, {"from_s": 9}, "No trial lasts beyond 9 s"),
        ({}, {"moments": "a0 at 3"}, "as a stimulus and a time"),
        ({"people": 1}, {}, "Fewer than two"),
        ({"conditions": "a", "stimuli": 1}, {}, "same condition and stimulus"),
    ],
)
def test_refusals_name_the_cause(design, settings, message):
    with pytest.raises(InputError, match=message):
        compare(rated_study(**design), **settings)


@given(
    st.integers(0, 99),
    st.integers(2, 7),
    st.sampled_from([0, 0.3, 0.7]),
    st.sampled_from(["condition", "group", "stimulus", "condition,group", "visit,condition"]),
    st.sampled_from(["", "age"]),
)
def test_any_small_design_is_answered_or_refused(seed, people, lost, by, covariates):
    study = rated_study(seed, people, stimuli=2, visits=2, lost=lost)
    try:
        report = compare(study, by=by, covariates=covariates).report
    except InputError:
        return
    assert "nan" not in report.sentences[0]
    assert type(report).model_validate_json(report.model_dump_json()) == report


def test_mimicry_scores_follow_the_authors():
    study = load_study(real_file("mimicry.zip"))
    asked = {"from_s": 2, "to_s": 4, "baseline": "before", "change": "log-ratio"}
    table = analyse(study, TrialTableSettings.parse(asked | {"features": "envelope_mean"})).trials
    with real_file("mimicry-authors-scores.csv").open() as file:
        theirs = list(csv.DictReader(file))
    for muscle in ("zygomaticus", "corrugator"):
        ours = table[f"emg:emg {muscle}.envelope_mean"]
        pairs = [
            (ours[own][int(row["showing"]) - 1], float(row[muscle]))
            for row in theirs
            for own in [
                (table["participant"] == row["participant"])
                & (table["condition"] == row["condition"])
            ]
        ]
        assert np.corrcoef(np.transpose(pairs))[0, 1] >= 0.97


def test_case_gives_the_reference_figures():
    study = load_study(real_file("case-eda.zip"))
    numbers = analyse(study, ComparisonSettings(measure="arousal")).report.numbers
    for effect, expected in (
        (numbers["effects"][0], (152.42, 2.168, 62.88)),
        (numbers["mixed"]["effects"][0], (24.52, 3, 4.673)),
    ):
        assert (effect["f"], effect["df1"], effect["df2"]) == pytest.approx(expected, rel=1e-3)
    asked = SynchronySettings(stimuli=("scary-1", "amusing-2"))
    amusing, scary = analyse(study, asked).report.numbers["stimuli"]
    assert (amusing["r"], scary["r"]) == pytest.approx((0.03, 0.66), abs=0.02)
    assert scary["q"] < 0.05 < amusing["q"]


def test_a_response_is_scored_in_its_latency_window():
    times_s = np.arange(0, 120, 0.05)
    since_s = (times_s - 45).clip(min=0)
    shape = np.exp(-since_s / 3) - np.exp(-since_s / 0.7)
    signal = Signal("eda", Kind.EDA, "µS", 20, 5 + 0.5 * shape / shape.max())
    trials = (Trial("a", 40, 8, "a"), Trial("b", 80, 8, "b"))
    study = Study(
        tuple(
            Visit(f"P{n}", "1", (replace(signal, values=signal.values * (1 + n / 9)),), trials)
            for n in range(3)
        )
    )

    def first_trial(*names, **settings):
        table = analyse(study, TrialTableSettings.parse(settings)).trials
        return [table[f"eda.scr_{name}"][0] for name in names]

    assert first_trial("magnitude", "frequency") == [0, 0]
    assert first_trial("magnitude", "latency", "frequency", latency_to_s=7) == pytest.approx(
        [0.5, 5, 1], rel=0.1
    )
    assert (
        compare(study, "eda.scr_magnitude", from_s=1, to_s=7).trials["eda.scr_magnitude"][0] > 0.4
    )


def test_a_channel_in_mixed_units_is_refused_alone():
    first, *rest = responding_study(0, people=3).visits
    odd = replace(first, signals=(replace(first.signals[0], unit="mV"), RAMP))
    study = Study((odd, *rest))
    columns = analyse(study, TrialTableSettings()).trials
    assert ("other:ramp.mean" in columns, "other:level.mean" in columns) == (True, False)
    with pytest.raises(InputError, match="in V and mV"):
        compare(study, "other:level.mean")


def noise_after_rest(rest_s, conditions="ab"):
    random = np.random.default_rng(0)
    trials = [Trial(c, 150 + 50 * n, 40, condition=c) for n, c in enumerate(conditions)]
    trials.insert(0, Trial("rest", 5, rest_s, role=TrialRole.BASELINE))
    noises = (Signal("x", Kind.OTHER, "V", 4, row) for row in random.normal(9, 1, (12, 1000)))
    return Study(tuple(Visit(f"P{n}", "1", (s,), tuple(trials)) for n, s in enumerate(noises)))


@pytest.mark.parametrize(("rest_s", "tested"), [(10, False), (75, False), (40, True), (122, True)])
def test_a_peak_is_tested_against_rest_only_in_pieces_of_its_own_length(rest_s, tested):
    report = compare(noise_after_rest(rest_s), "other:x.max", baseline="rest").report
    assert bool(report.numbers["against_baseline"]) == tested
    assert any("another length" in warning for warning in report.warnings) != tested


def test_a_lone_condition_with_too_short_a_rest_is_told_why():
    with pytest.raises(InputError, match="as long as the baseline"):
        compare(noise_after_rest(10, "a"), "other:x.max", baseline="rest")


def test_a_difference_is_not_passed_off_as_a_percentage():
    study = noise_after_rest(40, "a")
    report = compare(study, "other:x.mean", baseline="rest", change="percent").report
    assert "untransformed difference =" in report.sentences[0]
