import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.screening.agreement import lags_s
from processing.screening.curves import Grid, Measure, Source, smoothed
from processing.screening.moments import MomentKind, find_moments
from processing.screening.permutation import differs_from_zero, groups_differ
from processing.simulation import simulate
from processing.study import Scale

NULL_STUDIES = 200
MOST_FALSE = 18  # a true rate of 5% passes this in 99.4% of sets of studies


def measure(values, name="arousal"):
    people = np.array([str(number) for number in range(len(values))])
    return Measure(name, Source.TRACE, people, values, Scale(1, 9))


def drifting(random, people, steps):
    return 4 * smoothed(random.normal(size=(people, steps)), 10)


def test_the_demos_planted_events_are_found_at_their_true_times():
    """A simulated hand starts 0.5-1.3 s after an event, and moves again within 2 s."""
    demo, grid = simulate(8, 6, 60, ("eda",), conditions=3), Grid(60)
    for clip in demo.clips:
        trials = [t for visit in demo.study.visits for t in visit.trials if t.stimulus == clip.code]
        measures = [
            measure(np.array([np.interp(grid.times_s, r.times_s, r.values) for r in own]), name)
            for name, *own in zip(("valence", "arousal"), *(t.ratings for t in trials), strict=True)
        ]
        moments = find_moments(measures, grid)
        with_events = [m for m in moments if m.size * getattr(clip.mood, f"event_{m.measure}") > 0]
        turns_s = np.array([m.start_s for m in with_events if m.kind is MomentKind.TURN])
        peaks_s = np.array([m.start_s for m in with_events if m.kind is MomentKind.PEAK])
        for event_s in clip.events_s:
            assert ((turns_s > event_s) & (turns_s < event_s + 2)).any(), (clip.code, event_s)
        for peak_s in peaks_s:
            assert ((peak_s - clip.events_s > 2) & (peak_s - clip.events_s < 5)).any(), clip.code
        assert len(peaks_s) >= len(clip.events_s)
        assert max(map(abs, lags_s(measures, grid).values())) < 1.5


def test_on_null_data_each_kind_of_moment_errs_in_about_one_study_in_twenty():
    grid, random = Grid(20), np.random.default_rng(0)
    groups = {str(number): "ab"[number % 2] for number in range(14)}
    false = dict.fromkeys(MomentKind, 0)
    for _ in range(NULL_STUDIES):
        measures = [measure(5 + drifting(random, 14, grid.count), name) for name in "va"]
        for kind in {m.kind for m in find_moments(measures, grid, groups) if m.significant}:
            false[kind] += 1
    assert max(false.values()) <= MOST_FALSE


def test_the_corrections_hold_with_gaps_and_are_not_needlessly_strict():
    random, groups = np.random.default_rng(1), np.repeat([0, 1, 2], [5, 7, 8])
    false = np.zeros(2, int)
    for _ in range(NULL_STUDIES):
        values = drifting(random, 20, 100) * np.linspace(0.1, 2, 100)
        values[random.random(20) < 0.2, 60:] = np.nan
        false += [
            p.min() <= 0.05 for p in (differs_from_zero(values), groups_differ(values, groups))
        ]
    assert 3 <= false.min() <= false.max() <= MOST_FALSE


@pytest.mark.parametrize("spread", [2, 3])
def test_a_small_group_that_varies_more_is_not_said_to_differ(spread):
    random, groups = np.random.default_rng(spread), np.repeat([0, 1], [5, 25])
    spreads = np.where(groups, 1, spread)[:, None]
    studies = (spreads * drifting(random, 30, 100) for _ in range(NULL_STUDIES))
    assert sum(groups_differ(values, groups).min() <= 0.05 for values in studies) <= MOST_FALSE


def test_a_planted_difference_and_agreement_are_found_where_they_are():
    grid = Grid(150)
    values = 5 + 0.5 * drifting(np.random.default_rng(2), 24, grid.count)
    values[:12, grid.columns((30, 50))] += 2
    values[:, grid.columns((100, 120))] -= 2
    groups = {str(number): "young" if number < 12 else "old" for number in range(24)}
    moments = find_moments([measure(values)], grid, groups)
    (differ,) = (moment for moment in moments if moment.kind is MomentKind.DIFFERENCE)
    assert (differ.start_s, differ.end_s, differ.size) == pytest.approx((30, 50, 2), abs=1)
    assert differ.groups == ("young", "old")
    (agree,) = (
        moment for moment in moments if moment.kind is MomentKind.AGREEMENT and moment.size < 0
    )
    assert (agree.start_s, agree.end_s) == pytest.approx((100, 120), abs=1.2)


def test_a_slow_swell_is_one_peak():
    grid = Grid(200)
    swell = 3 * np.exp(-(((grid.times_s - 120) / 20) ** 2))
    values = 5 + swell + 0.2 * drifting(np.random.default_rng(3), 20, grid.count)
    peaks = [
        m for m in find_moments([measure(values)], grid) if m.kind is MomentKind.PEAK and m.size > 0
    ]
    assert [peak.start_s for peak in peaks] == pytest.approx([120], abs=3)


def test_a_climax_at_the_very_end_is_the_extreme():
    grid = Grid(60)
    values = 5 - grid.times_s / 20 + 0.05 * drifting(np.random.default_rng(4), 20, grid.count)
    (lowest,) = (m for m in find_moments([measure(values)], grid) if m.kind is MomentKind.EXTREME)
    assert (lowest.start_s, lowest.size) == pytest.approx((60, -1.5), abs=0.3)


@given(st.integers(0, 99), st.integers(1, 9), st.floats(0.05, 130), st.floats(0, 1), st.booleans())
def test_any_traces_give_moments_inside_the_video(seed, people, duration_s, missing, flat):
    grid, random = Grid(duration_s), np.random.default_rng(seed)
    values = 5 + (not flat) * (drifting(random, people, grid.count) + 3 * np.sin(grid.times_s))
    values[:, 1:][random.random((people, grid.count - 1)) < missing] = np.nan
    groups = {str(number): "ab"[number % 2] for number in range(people)}
    moments = find_moments([measure(values)], grid, groups)
    assert all(0 <= m.start_s <= m.end_s <= duration_s + 1e-9 for m in moments)
    assert all(0 < m.p_value <= 1 and np.isfinite(m.size) for m in moments)
    assert not (moments and (flat or people < 3))
    assert all(abs(lag_s) <= 5 for lag_s in lags_s([measure(values)], grid).values())
