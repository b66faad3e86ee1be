import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.recording import Channel
from processing.readers.regularise import check_timing, regularise


def timed(times_s, values=None, kind=Kind.EDA):
    times_s = np.array(times_s, float)
    values = times_s if values is None else np.array(values, float)
    return Channel("skin", kind, "", values, None, times_s=times_s)


def test_an_even_channel_is_not_copied():
    channel = timed(5 + np.round(np.arange(2000) / 256, 3))
    signal = regularise(channel)
    assert signal.values is channel.values
    assert (signal.rate_hz, signal.start_s) == (256, 5)


def test_a_missing_row_is_bridged_and_a_long_gap_is_not():
    signal = regularise(timed(np.delete(np.arange(100) / 4, [10, *range(50, 60)])))
    expected = np.arange(100) / 4
    expected[50:60] = np.nan
    assert signal.rate_hz == 4
    np.testing.assert_allclose(signal.values, expected)


def test_an_empty_cell_is_bridged_and_a_run_of_them_is_not():
    values = np.array([np.nan, 1, np.nan, 3, np.nan, np.nan, np.nan, 7])
    signal = regularise(Channel("skin", Kind.EDA, "", values, 4))
    np.testing.assert_array_equal(signal.values, [np.nan, 1, 2, 3, np.nan, np.nan, np.nan, 7])


@given(seed=st.integers(0, 1000), rate_hz=st.floats(1, 2000), jitter=st.floats(0, 0.3))
def test_samples_stay_at_their_times_through_jitter_and_dropouts(seed, rate_hz, jitter):
    rng = np.random.default_rng(seed)
    times_s = (np.arange(500) + rng.uniform(-jitter, jitter, 500)) / rate_hz
    signal = regularise(timed(np.delete(times_s, rng.integers(0, 500, 10))))
    assert signal.rate_hz == pytest.approx(rate_hz, rel=0.05)
    assert np.nanmax(np.abs(signal.values - signal.times_s)) < 0.7 / rate_hz
    assert np.isnan(signal.values).mean() < 0.02


def test_samples_stamped_to_the_second_are_spread_over_it():
    signal = regularise(timed(np.arange(40) // 4, np.arange(40)))
    assert (signal.rate_hz, signal.values.tolist()) == (4, list(range(40)))


def test_trigger_codes_are_never_blended():
    signal = regularise(timed([0, 1, 2, 4, 5, 6], [0, 0, 0, 8, 8, 8], Kind.TRIGGER))
    assert signal.values.tolist() == [0, 0, 0, 0, 8, 8, 8]


def test_beat_intervals_are_held_over_their_own_span_and_skipped_beats_are_missing():
    signal = regularise(timed([1, 1.75, 4.5], [1000, 750, 500], Kind.BEAT_INTERVAL))
    held = signal.values[signal.index_at(np.array([0.5, 1.5, 3, 4.25]))]
    np.testing.assert_array_equal(held, [1000, 750, np.nan, 500])


@pytest.mark.parametrize("check", [regularise, check_timing])
@pytest.mark.parametrize(("jump_s", "way"), [(-5, "back"), (3600, "forward"), (1e9, "forward")])
def test_a_clock_that_jumps_is_refused(check, jump_s, way):
    times_s = np.arange(100) / 4 + jump_s * (np.arange(100) >= 60)
    with pytest.raises(InputError, match=f"jumps {way} .* after sample 60"):
        check(timed(times_s))


def test_there_is_no_default_rate():
    with pytest.raises(InputError, match="sampling rate of “skin” is not known"):
        regularise(Channel("skin", Kind.EDA, "", np.ones(9), None))
