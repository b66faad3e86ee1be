from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.alignment.absolute import explain_overlap, localise, offset_by_clock
from processing.errors import InputError

BERLIN = "Europe/Berlin"


def test_elapsed_time_is_true_across_a_change_of_the_clocks():
    assert offset_by_clock(datetime(2024, 3, 31, 3, 5), datetime(2024, 3, 31, 1, 55), BERLIN) == 600


def test_a_repeated_hour_is_settled_by_the_visit_or_refused():
    twice = datetime(2024, 10, 27, 2, 30)
    assert offset_by_clock(twice, datetime(2024, 10, 27, 1, 25, tzinfo=UTC), BERLIN) == 300
    with pytest.raises(InputError, match="came twice"):
        localise(twice, BERLIN)


@pytest.mark.parametrize(
    ("zone", "cause"), [(BERLIN, "did not occur"), (None, "no time zone"), ("Mars", "not a time")]
)
def test_a_time_that_cannot_be_placed_is_refused(zone, cause):
    with pytest.raises(InputError, match=cause):
        localise(datetime(2024, 3, 31, 2, 30), zone)


@given(st.datetimes(datetime(1990, 1, 1), datetime(2035, 1, 1)), st.timezones())
def test_any_wall_clock_reading_returns_to_its_instant(moment, zone):
    instant = moment.replace(tzinfo=UTC, fold=0)
    wall = instant.astimezone(zone).replace(tzinfo=None, fold=0)
    assert offset_by_clock(wall, instant, zone.key) == 0


@pytest.mark.parametrize(
    ("start_s", "words"),
    [
        (43_100, "11 h 28 min after the last trial ends. It would fit if moved 12 h earlier: a.m."),
        (-7_300, "moved 2 h later: one clock may be in UTC and one in Europe/Berlin"),
        (19_700, "moved 5 h 30 min earlier: one clock may be in another time zone"),
        (-900_000, "10 d 9 h before the first trial starts. Check that it belongs"),
    ],
)
def test_a_recording_that_misses_its_trials_is_explained(start_s, words):
    summer = datetime(2024, 7, 1, tzinfo=UTC)
    assert words in explain_overlap((start_s, start_s + 2000), (0, 1800), BERLIN, summer)


def test_an_overlap_needs_no_explanation():
    assert explain_overlap((-10, 100), (0, 1800)) is None
