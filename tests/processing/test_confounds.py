"""The check of a design that needs no signals."""

import numpy as np
import pytest

from processing.confounds import Cause, find_confounds
from processing.schedule import Slot, TrialSchedule


def causes(orders, lengths_s=None, pauses_s=None, **options):
    """A string of conditions for each person; a space starts another visit."""
    slots, labels = [], []
    for person, order in enumerate(orders):
        for visit, own in enumerate(order.split()):
            now_s = 0
            for label in own:
                now_s += (pauses_s or {}).get(label, 10)
                slots.append(
                    Slot(f"P{person}", str(visit), now_s, (lengths_s or {}).get(label, 60))
                )
                now_s += slots[-1].duration_s
                labels.append(label)
    return [found.cause for found in find_confounds(slots, labels, **options)]


def shuffled(people, seed=0, order="AAAABBBB"):
    random = np.random.default_rng(seed)
    return ["".join(random.permutation(list(order))) for _ in range(people)]


@pytest.mark.parametrize("order", ["AAAABBBB", "ABABABAB", "ABCDDCBA"])
def test_a_shared_order_shows_after_three_people(order):
    assert causes([order] * 3) == [Cause.ORDER]


def test_each_feature_of_a_design_is_named():
    assert causes(["AAA BBB"] * 4) == [Cause.VISIT]
    assert causes(shuffled(4), lengths_s={"A": 40, "B": 120}) == [Cause.LENGTH]
    assert causes(shuffled(6), pauses_s={"A": 5, "B": 40}) == [Cause.PAUSE]


def test_sound_designs_pass():
    assert causes(shuffled(30), lengths_s={"A": 60, "B": 63}) == []
    assert causes(["AAAA", "BBBB"] * 6) == []
    assert causes(["AAAA"] * 6) == causes([]) == []
    warned = [bool(causes(shuffled(people, seed))) for people in (3, 6, 20) for seed in range(30)]
    assert np.mean(warned) < 0.05


def test_counterbalanced_blocks_matter_only_within_a_person():
    orders = ["AAAABBBB", "BBBBAAAA"] * 4
    assert causes(orders) == []
    assert causes(orders, within_people=True) == [Cause.BLOCKS]
    assert causes(shuffled(8), within_people=True) == []


def test_a_schedule_keeps_the_given_order_and_an_interrupted_showing_its_place():
    slots = [Slot("P", "1", 100, 30), Slot("P", "1", 25, 40, 10), Slot("P", "1", 5, 10)]
    schedule = TrialSchedule.of([*slots, Slot("P", "2", 0, 30)])
    assert schedule.place.tolist() == [1, 0, 0, 0]
    assert schedule.visit.tolist() == [0, 0, 0, 1]
    assert schedule.pause_before_s.tolist() == [35, 20, 5, 0]
    assert schedule.pause_after_s.tolist() == [0, 35, 20, 0]
