"""Synchrony over time and differences between videos, on simulated data."""

import numpy as np

from processing.screening.comparison import MeasurePair, video_differences
from processing.screening.curves import Grid
from processing.screening.moments import find_moments
from processing.screening.synchrony import moving_synchrony
from tests.processing.screening.test_moments import drifting, measure


def test_synchrony_rises_where_bodies_move_together():
    grid, random = Grid(180), np.random.default_rng(0)
    values = drifting(random, 12, grid.count)
    values[:, grid.columns((60, 100))] += 2 * drifting(random, 1, 400)
    curve, chance = moving_synchrony(values, grid, 5)
    assert (curve[grid.columns((70, 90))] > chance).all()
    assert np.isnan(moving_synchrony(values[:4], grid, 5)[0]).all()


def test_bodies_that_only_settle_alike_pass_chance_at_about_one_time_in_twenty():
    grid, random, shares = Grid(180), np.random.default_rng(0), []
    for _ in range(20):
        settling = drifting(random, 12, grid.count) - grid.times_s / 10
        curve, chance = moving_synchrony(settling, grid, 5)
        shares.append(np.mean(curve[np.isfinite(curve)] > chance))
    assert 0.02 < np.mean(shares) < 0.08


def test_videos_that_are_alike_are_seldom_said_to_differ():
    grid, random, false = Grid(20), np.random.default_rng(0), 0
    for _ in range(100):
        habits = random.normal(size=(10, 1))
        pair = (measure(5 + habits + drifting(random, 10, grid.count)) for _ in "ab")
        false += bool(video_differences([MeasurePair.of(*pair)], grid, ("a", "b")))
    assert false <= 10


def test_no_moment_is_listed_that_noise_would_usually_outdo():
    grid, random = Grid(60), np.random.default_rng(0)
    studies = ([measure(5 + drifting(random, people, grid.count))] for people in range(3, 12))
    assert all(one.p_value <= 0.5 for own in studies for one in find_moments(own, grid))
