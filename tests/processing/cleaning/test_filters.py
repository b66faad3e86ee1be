import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, resample_poly, sosfiltfilt

from processing.cleaning import filters, gaps
from processing.cleaning.beat_shapes import cut_around
from processing.cleaning.faults import drop_stuck, remove_hum
from processing.kinds import Kind
from processing.signals import Signal


def tones(rate_hz, *frequencies_hz, duration_s=60, offset=0.0):
    times = np.arange(round(duration_s * rate_hz)) / rate_hz
    values = offset + sum(np.sin(2 * np.pi * hz * times) for hz in frequencies_hz)
    return Signal("x", Kind.OTHER, "", rate_hz, values.astype(np.float32), checksum="stored")


def assert_is_tone(signal, frequency_hz, tolerance=0.02, offset=0.0):
    middle = (signal.times_s > 10) & (signal.times_s < 50)
    expected = offset + np.sin(2 * np.pi * frequency_hz * signal.times_s[middle])
    np.testing.assert_allclose(signal.values[middle], expected, atol=tolerance)


@pytest.mark.parametrize("rate_hz", [32, 250, 1000])
def test_filters_keep_their_band_without_delay(rate_hz):
    mixed = tones(rate_hz, 0.2, 2, 12)
    assert_is_tone(filters.low_pass(mixed, 0.6), 0.2)
    assert_is_tone(filters.high_pass(mixed, 6), 12)
    assert_is_tone(filters.band_pass(mixed, 1, 4), 2)
    assert_is_tone(filters.band_pass(mixed, 1, 4, design="ellip"), 2, tolerance=0.04)


def test_a_cut_off_past_the_rate_is_left_out():
    slow = tones(4, 1, offset=5)
    np.testing.assert_array_equal(filters.low_pass(slow, 3).values, slow.values)
    assert_is_tone(filters.band_pass(slow, 0.2, 40), 1)


def test_a_missing_sample_is_bridged_and_a_long_gap_splits():
    values = np.repeat([1.0, np.nan, 100.0], [1000, 200, 1000])
    values[500] = np.nan
    filtered = filters.low_pass(Signal("x", Kind.OTHER, "", 100, values), 1)
    np.testing.assert_allclose(filtered.values, np.repeat([1, np.nan, 100], [1000, 200, 1000]))


@pytest.mark.parametrize(("source_hz", "target_hz"), [(1000, 20), (256, 20), (50.3, 20), (8, 20)])
def test_resampling_keeps_timing_and_does_not_alias(source_hz, target_hz):
    frequencies = (1, 19) if source_hz > target_hz else (1,)
    resampled = filters.resample(tones(source_hz, *frequencies, offset=33), target_hz)
    assert resampled.rate_hz == target_hz
    assert len(resampled.values) == 60 * target_hz
    assert_is_tone(resampled, 1, offset=33)


@given(st.integers(2, 3000), st.integers(2, 70))
def test_decimation_equals_scipys(count, factor):
    values = np.random.default_rng(0).normal(size=count)
    slow = filters.decimate(Signal("x", Kind.OTHER, "", factor, values), 1)
    expected = resample_poly(values, 1, factor, padtype="edge")
    np.testing.assert_allclose(slow.values, expected, atol=1e-12)


@pytest.mark.parametrize("change", [filters.resample, filters.decimate])
def test_a_gap_stays_where_it_was_at_another_rate(change):
    signal = tones(256, 1)
    slow = change(gaps.blank(signal, gaps.within(signal, [(20, 25)])), 20)
    np.testing.assert_array_equal(np.isnan(slow.values), gaps.within(slow, [(20, 25)]))


def test_a_filtered_signal_is_not_mistaken_for_its_source_by_the_cache():
    signal = tones(100, 1, 20)
    assert filters.low_pass(signal, 5).fingerprint != signal.fingerprint


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_hum_is_removed_only_where_there_is_some(mains_hz):
    noise = np.random.default_rng(0).normal(0, 0.001, 30_000)
    humming = tones(500, 10, mains_hz)
    assert_is_tone(remove_hum(gaps.with_values(humming, humming.values + noise)), 10)
    quiet = gaps.with_values(humming, noise)
    assert remove_hum(quiet) is quiet


def test_a_huge_artefact_does_not_spoil_the_envelope_after_it():
    signal = tones(1000, 100)
    signal.values[5000:5100] = 1e9
    after = filters.envelope(signal, 0.1).values[200:-5]
    np.testing.assert_allclose(after, np.sqrt(0.5), rtol=0.01)


@given(st.lists(st.booleans(), max_size=40))
def test_runs_and_cover_are_inverses(flags):
    mask = np.array(flags, bool)
    np.testing.assert_array_equal(gaps.cover(*gaps.runs(mask), len(mask)), mask)


@pytest.mark.parametrize("count", [1, 2, 50, 100_000])
@pytest.mark.parametrize(
    ("low_hz", "dtype", "error"), [(1, float, 1e-9), (0.005, float, 1e-6), (10, np.float32, 1e-4)]
)
def test_filtering_by_products_equals_scipys(count, low_hz, dtype, error):
    values = np.random.default_rng(count).normal(5, 1, count)
    sections = butter(4, [low_hz, 20], "bandpass", fs=100, output="sos")
    padding = min(round(300 / low_hz), count - 1)
    expected = sosfiltfilt(sections, values, padtype="even", padlen=padding)
    found = filters.band_pass(Signal("x", Kind.OTHER, "", 100, values), low_hz, 20, dtype=dtype)
    assert np.abs(found.values - expected).max() < error


@given(st.integers(1, 12), st.integers(0, 8), st.integers(0, 8))
def test_rows_cut_past_the_ends_repeat_the_end_samples(count, before, after):
    places = np.arange(count)
    expected = (places[:, None] + np.arange(-before, after + 1)).clip(0, count - 1)
    assert (cut_around(places * 1.0, places, before, after) == expected).all()


@given(st.integers(0, 30), st.integers(1, 30), st.integers(1, 20))
def test_a_stuck_reading_is_found_wherever_it_begins(first, repeats, longest):
    values = np.arange(70.0)
    values[first : first + repeats + 1] = -1
    _, flags = drop_stuck(Signal("x", Kind.OTHER, "", 1, values), longest)
    assert [span[:2] for span in flags] == [(first + 1, first + repeats + 1)] * (repeats > longest)
