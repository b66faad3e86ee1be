"""A run's cost follows its data: not the span between files, nor the square of the people."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.evaluation.outline import Outline
from processing.evaluation.settings import RunSpec
from processing.features.curves import stretch_numbers
from processing.kinds import Kind
from processing.methods.context.design import Layout, check_size
from processing.methods.running import plan_run, run
from processing.simulation import simulate_study
from processing.study import Study
from processing.windows import make_windows, window_that_fits
from tests.processing.methods.registry import every_method, quick_spec, small_study, with_trials


def with_second_half_at(later_s):
    """The first person's last trials, and the files that hold them, are dated so much later."""
    first, *others = small_study().visits
    cut_s = first.trials[9].onset_s - 10
    signals = []
    for signal in first.signals:
        cut = int(signal.index_at(cut_s))
        late = replace(signal, values=signal.values[cut:], start_s=cut_s + later_s)
        signals += [replace(signal, values=signal.values[:cut]), late]
    trials = (replace(t, onset_s=t.onset_s + later_s * (t.onset_s > cut_s)) for t in first.trials)
    return Study((replace(first, signals=tuple(signals), trials=tuple(trials)), *others))


@every_method
def test_files_years_apart_cost_no_more_memory(name):
    study = with_second_half_at(200 * 365 * 86_400)  # filled at 4 Hz, 200 GB
    assert run(study, quick_spec(name)).summary.participants == 4


def test_the_default_run_gives_the_same_however_far_apart_files_are():
    near = run(with_second_half_at(1800), quick_spec("context"))
    tracemalloc.start()
    try:
        far = run(with_second_half_at(90 * 86_400), quick_spec("context"))
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    assert far.summary.headline_score == pytest.approx(near.summary.headline_score, abs=1e-3)


def test_stretches_break_only_where_nothing_covers_an_hour():
    start_s = np.array([1e9, 0, 9000, 100, 20_000])
    assert stretch_numbers(start_s, np.add(start_s, [5, 8000, 5, 5, 5])).tolist() == [2, 0, 0, 0, 1]


def test_a_study_of_deaps_size_is_not_refused():
    one = make_windows(simulate_study(1, 40, 60, ("eda",), 4), 2)
    windows = one[np.tile(np.arange(len(one)), 45)]
    check_size(windows, {f"eeg:{n}": Kind.EEG for n in range(64)}, Layout.choose(2, 128))


@pytest.mark.parametrize(
    ("people", "asked", "groups"), [(50, {}, 0), (51, {}, 10), (51, {"groups": 0}, 0)]
)
def test_a_crowd_is_held_out_in_groups_unless_asked(people, asked, groups):
    visit = small_study().visits[0]
    study = Study(tuple(replace(visit, participant=f"P{n}") for n in range(people)))
    plan = plan_run(RunSpec("context", settings=asked), Outline.of(study))
    assert plan.groups == plan_run(plan.spec, Outline.of(study)).groups == groups


@given(st.lists(st.floats(0.1, 100), min_size=1))
def test_most_trials_hold_the_default_window(durations_s):
    window_s = window_that_fits(durations_s, 10)
    assert 0.1 <= window_s <= 10
    assert np.mean(np.array(durations_s) + 1e-5 >= window_s) >= 0.5


@pytest.mark.parametrize("name", ["context", "features", "corrnet"])
def test_a_run_on_short_trials_needs_no_setting(name):
    study = with_trials(small_study(), lambda _, trial: replace(trial, duration_s=1.5))
    assert plan_run(RunSpec(name), Outline.of(study)).settings.window_s == 1.5
