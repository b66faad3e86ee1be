import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from processing.screening import agreement
from processing.screening.curves import Grid, Measure, Source, advanced, group_band, smoothed
from processing.screening.groups import split
from processing.study import Scale

# Shrout and Fleiss 1979, Psychological Bulletin 86:420, table 2: four judges of six targets.
JUDGES = np.array(
    [[9, 6, 8, 7, 10, 6], [2, 1, 4, 1, 5, 2], [5, 3, 6, 2, 6, 4], [8, 2, 8, 6, 9, 7]], float
)
tables = st.builds(
    lambda seed, raters, times: (
        (random := np.random.default_rng(seed)).normal(size=(raters, times))
        + 2 * np.arange(times)
        + random.normal(size=(raters, 1))
    ),
    st.integers(0, 999),
    st.integers(2, 7),
    st.integers(6, 20),
)


def measure(values, name="valence"):
    people = np.array([f"P{number:02}" for number in range(len(values))])
    return Measure(name, Source.TRACE, people, np.array(values, float), Scale(1, 9))


def test_icc_gives_the_published_figures():
    found = agreement.icc(JUDGES)
    figures = (found.single, found.average, found.consistency)
    assert figures == pytest.approx((0.29, 0.62, 0.71), abs=0.005)


@given(tables)
def test_icc_matches_variance_components_from_a_regression(table):
    k, n = table.shape
    raters, times = np.repeat(np.eye(k), n, 0), np.tile(np.eye(n), (k, 1))

    def left_over(*factors):
        design = np.hstack(factors)
        return ((table.ravel() - design @ np.linalg.lstsq(design, table.ravel())[0]) ** 2).sum()

    both = left_over(raters, times)
    noise = both / ((n - 1) * (k - 1))
    of_time = ((left_over(raters) - both) / (n - 1) - noise) / k
    of_rater = ((left_over(times) - both) / (k - 1) - noise) / n
    found = agreement.icc(table)
    assert found.single == pytest.approx(of_time / (of_time + of_rater + noise))
    assert found.average == pytest.approx(of_time / (of_time + (of_rater + noise) / k))
    assert found.consistency == pytest.approx(of_time / (of_time + noise))


def test_icc_drops_a_rater_who_stopped_early_and_needs_something_to_agree_on():
    early = [3, 1, np.nan, np.nan, np.nan, np.nan]
    assert agreement.icc(np.vstack([early, JUDGES])) == agreement.icc(JUDGES)
    assert agreement.icc(JUDGES[:1]) is None
    assert agreement.icc(np.full((5, 9), 5.0)) is None
    assert agreement.icc(np.array([[1, 2, np.nan], [np.nan, np.nan, 3]])) is None


@given(tables)
def test_concordance_follows_lins_definition_over_shared_times(table):
    table[0, :2] = table[-1, -1] = np.nan
    for rater, found in enumerate(agreement.concordance(table)):
        pairs = []
        for column in table.T:
            others = [value for value in np.delete(column, rater) if not np.isnan(value)]
            if others and not np.isnan(column[rater]):
                pairs.append((column[rater], statistics.fmean(others)))
        observed = statistics.fmean((x - y) ** 2 for x, y in pairs)
        by_chance = statistics.fmean((x - y) ** 2 for x, _ in pairs for _, y in pairs)
        assert found == pytest.approx(1 - observed / by_chance)


def test_the_band_is_students_interval_of_those_present():
    values = JUDGES.copy()
    values[0, 0] = np.nan
    values[1:, 1] = np.nan
    band, present = group_band(values), JUDGES[1:, 0]
    expected = stats.ttest_1samp(present, 0).confidence_interval()
    assert (band.low[0], band.high[0]) == pytest.approx(expected)
    assert band.mean[1] == 6
    assert np.isnan(band.low[1])


def test_planted_lags_are_recovered_and_a_stranger_has_none():
    grid, random = Grid(120), np.random.default_rng(0)
    felt, other = 5 + 6 * smoothed(random.normal(size=(2, grid.count)), 15)
    late = np.array([0, 0, 0, 0, 0, 0, 0, 0, 20, -12])
    values = advanced(np.tile(felt, (10, 1)), -late) + random.normal(0, 0.1, (10, grid.count))
    lags = agreement.lags_s([measure([*values, other, np.full(grid.count, 5)])], grid)
    assert list(lags.values()) == pytest.approx(late * grid.step_s, abs=0.15)


def test_a_joystick_is_untouched_only_if_it_moved_on_no_dimension():
    valence = measure([[5, 5.05, 5, 5], [5, 5, 5, 5], [5, 7, 8, np.nan]])
    arousal = measure([[5, 5, 5, 5], [5, 5, 2, 2], [5, 7, 8, 8]], "arousal")
    assert agreement.untouched([valence, arousal]) == {"P00"}
    assert agreement.neutral_share(valence) == pytest.approx([1, 1, 1 / 3])


def test_intensity_rests_at_the_foot_of_its_scale():
    assert agreement.neutral_share(measure([[1, 1, 1, 5]], "intensity")) == [0.75]


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        (["F", "f ", "M", "", "n/a"], ["F", "F", "M"]),
        (["19", "25,5", 31, "44"], ["28.25 or less"] * 2 + ["over 28.25"] * 2),
        (["19", "25", "31", "44", "unknown"], ["28 or less"] * 2 + ["over 28"] * 2),
        (["1", "2", "3"] * 2, ["1", "2", "3"] * 2),
        (["1", "2", "9", "9", "9"], ["2 or less"] * 2 + ["over 2"] * 3),
        (list("aabcdefg"), [*"aabcde", "Other", "Other"]),
    ],
)
def test_attributes_become_a_few_groups(values, groups):
    assert list(split(dict(enumerate(values))).values()) == groups
