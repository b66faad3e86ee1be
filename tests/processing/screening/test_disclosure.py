from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from processing.screening.disclosure import GroupMeans, hides_everyone, safe_times


def groups_of(*members, people):
    return np.array([np.isin(range(people), own) for own in members]).T


def test_separate_groups_need_five_people_each():
    assert hides_everyone(groups_of(range(5), range(5, 10), people=10), 5)
    assert not hides_everyone(groups_of(range(4), range(4, 10), people=10), 5)


def test_three_large_groups_can_single_out_one_person():
    """Any two of them differ by ten people or more, but the third less the others is one."""
    first, second, third = range(10), range(10, 20), range(21)
    assert hides_everyone(groups_of(first, third, people=40), 5)
    assert not hides_everyone(groups_of(first, second, third, people=40), 5)


def test_people_without_a_value_do_not_count():
    groups = groups_of(range(20), range(10), range(5, 15), people=20)
    present = np.ones((20, 3), bool)
    present[[0, 1, 2, 3, 4, 10, 11, 12, 13], 1] = False  # the two groups now differ by one
    present[:, 2] = False
    assert safe_times([(groups, present)], 5).tolist() == [True, False, True]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 3))
def test_no_allowed_groups_combine_into_fewer_people(seed, count):
    groups = np.random.default_rng(seed).random((12, count)) < 0.6
    rank = np.linalg.matrix_rank(groups)
    # A sum is confined to some people exactly when the others' rows alone have a lower rank.
    confined = any(
        np.linalg.matrix_rank(np.delete(groups, few, axis=0)) < rank
        for few in combinations(range(12), 2)
    )
    assert not (confined and hides_everyone(groups, 3))


def means_of(values, step_s=1):
    people = np.flatnonzero(np.isfinite(values).any(axis=1))
    everyone = np.ones((len(people), 1), bool)
    return GroupMeans(people, everyone, GroupMeans.marks_of(values[people]), step_s)


def test_later_means_are_checked_at_each_time():
    values = np.random.default_rng(0).normal(size=(15, 4))
    before = np.where(np.arange(15)[:, None] < 10, values, np.nan)
    values[11:, 1] = np.nan  # of the five who were added, one has a value then
    values[0, 2] += 1
    values[:5, 3] += 1
    assert means_of(values).safe_beside([means_of(before)], 5).tolist() == [1, 0, 0, 1]
    assert means_of(before).safe_beside([means_of(values)], 5).tolist() == [1, 0, 0, 1]
    finer = means_of(values.repeat(2, axis=1), 0.5)
    assert finer.safe_beside([means_of(before)], 5).tolist() == [1, 1, 0, 0, 0, 0, 1, 1]


def test_changed_data_may_be_shown_only_for_groups_that_no_earlier_ones_add_up_to():
    def seen(version, *spans):
        people = np.unique(np.concatenate([np.arange(*span) for span in spans]))
        groups = np.column_stack([(low <= people) & (people < high) for low, high in spans])
        return GroupMeans(people, groups, np.full((len(people), 1), version))

    assert not seen(1, (0, 10)).revises([seen(1, (0, 10))])
    assert seen(2, (0, 10)).revises([seen(1, (0, 10))])
    assert seen(2, (0, 5), (5, 10)).revises([seen(1, (0, 10))])
    assert seen(2, (0, 10)).revises([seen(1, (0, 5)), seen(2, (5, 10))])
    assert not seen(2, (0, 15)).revises([seen(1, (0, 10)), seen(2, (0, 15))])
