from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.errors import InputError
from processing.kinds import Kind
from processing.methods.context.design import Layout, channel_features, check_size
from processing.methods.context.loop import RATE_HZ, Loop, LoopSpans
from processing.methods.context.traces import BURSTS, STIRRINGS, SWELLS, TURNS, Readings
from processing.signals import Signal
from processing.simulation import simulate_study
from processing.study import Trial
from processing.windows import make_windows
from processing.workspace import Workspace

LAYOUT = Layout.choose(2, 128)


def curve(values, start_s=0.0):
    return Signal("curve", Kind.OTHER, "", RATE_HZ, np.asarray(values, float), start_s)


def traces(values):
    readings = Readings(Loop.join({0: [curve(values)]}))
    return np.vstack([view.traces(readings) for view in (BURSTS, STIRRINGS, SWELLS, TURNS)])


def features(study):
    windows = make_windows(study, 2)
    blocks, _ = channel_features(windows, "eda", Kind.EDA, LAYOUT, Workspace())
    return windows, np.hstack(list(blocks.values()))


@given(st.integers(-100, 100), st.integers(1, 150))
def test_a_span_is_the_mean_of_its_samples_round_the_loop(first, length):
    values = np.random.default_rng(0).normal(size=40)
    values -= values.mean(axis=0)
    expected = values.take(range(first, first + length), axis=0, mode="wrap").mean(axis=0)
    found = LoopSpans(np.array([[first, first + length]], float), 40).between(values)
    np.testing.assert_allclose(found[0, 0], expected, atol=1e-12)


@given(st.floats(1e-3, 1e3), st.floats(-100, 100), st.floats(-1, 1))
def test_traces_ignore_unit_offset_and_steady_drift(gain, offset, drift):
    values = np.random.default_rng(0).normal(size=800).cumsum()
    changed = gain * (values + offset + drift * np.arange(800))
    np.testing.assert_allclose(traces(changed), traces(values), atol=0.02)


@pytest.mark.parametrize("values", [np.zeros(100), np.full(100, 3.3), 0.1 * np.arange(100)])
def test_a_flat_or_straight_curve_says_nothing(values):
    assert not traces(values).any()


def test_no_trace_of_drifting_noise_shows_where_recordings_begin_or_end():
    rng = np.random.default_rng(0)
    separate_files = np.where(np.arange(1600) % 400 < 360, 1, np.nan)
    drifts = (rng.normal(size=1600).cumsum() * separate_files for _ in range(400))
    mean = np.mean([traces(drift) for drift in drifts], axis=0)
    assert np.abs(mean).max() < 0.3  # the standard error is 0.05, over 24,000 comparisons


def test_gaps_take_no_room_and_visits_follow_each_other():
    first = curve([*range(41), *[np.nan] * 400, *range(41)])
    loop = Loop.join({0: [first], 2: [curve(range(41), start_s=50)]})
    assert loop.steps.tolist() == [1] * 120
    places = loop.places(np.array([0, 0, 2, 1]), np.array([0.25, 110.5, 50.25, 3]))
    np.testing.assert_array_equal(places, [0, 40, 80, np.nan])


def test_features_do_not_depend_on_where_trials_begin_or_end():
    study = simulate_study(participants=1, channels=("eda",))
    visit = study.visits[0]
    windows, found = features(study)
    one_long_trial = replace(visit, trials=(Trial("all", 0.0, visit.trials[-1].end_s),))
    every_window, expected = features(replace(study, visits=(one_long_trial,)))
    shared = np.isin(every_window.start_s, windows.start_s)
    assert shared.sum() > 20
    np.testing.assert_array_equal(
        found[np.isin(windows.start_s, every_window.start_s)], expected[shared]
    )


def test_spans_double_outwards_and_skip_those_much_shorter_than_the_window():
    assert LAYOUT.distances_s == (2, 4, 8, 16, 32, 64, 128)
    assert Layout.choose(60, 256).distances_s == (16, 32, 64, 128, 256)
    assert Layout.choose(2, 0).offsets_s.tolist() == [0, 0]


def test_more_features_than_memory_holds_are_refused():
    windows = make_windows(simulate_study(participants=1, channels=("eda",)), 2, 0.01)
    with pytest.raises(InputError, match="longer step"):
        check_size(windows, {f"other:{n}": Kind.OTHER for n in range(500)}, LAYOUT)
