from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from processing.cleaning.beats import detect_beats
from processing.errors import InputError
from processing.features.clean import clean
from processing.kinds import Kind
from processing.signals import Signal
from tests.processing.heart.hearts import P, R, S, during, rhythm, wave

both_kinds = pytest.mark.parametrize("kind", [Kind.ECG, Kind.PPG])


def assert_finds(signal, beats, within=0.02):
    assert_allclose(detect_beats(signal), beats, atol=within)


@pytest.mark.parametrize("rate", [50, 100, 128, 256.03, 700, 1000, 4096])
def test_r_peaks_are_timed_between_samples_at_any_rate(rate):
    assert_finds(wave(rhythm(), rate=rate), rhythm(), within=0.006 if rate < 100 else 0.002)


@pytest.mark.parametrize("rate", [20, 25, 64, 135, 1000])
def test_systolic_peaks_at_any_rate(rate):
    assert_finds(wave(rhythm(), Kind.PPG, rate), rhythm(), within=0.01)


@both_kinds
@pytest.mark.parametrize("bpm", [32, 45, 100, 140, 190])
def test_slow_and_fast_hearts(kind, bpm):
    beats, scale = rhythm(bpm=bpm), min(1, (70 / bpm) ** 0.7)
    bumps = {
        Kind.ECG: ((0.15, -0.16 * scale, 0.02), R, S, (0.3, 0.26 * scale, 0.045 * scale)),
        Kind.PPG: ((1.0, 0, 0.07 * scale), (0.4, 0.26 * scale, 0.1 * scale)),
    }
    assert_finds(wave(beats, kind, bumps=bumps[kind]), beats)


@given(st.floats(-6, 6), st.floats(-1e3, 1e3), st.sampled_from([1, -1]), st.floats(-1e4, 1e4))
def test_gain_offset_polarity_and_clock_do_not_matter(exponent, offset, sign, start):
    ecg = wave(rhythm(15))
    changed = replace(ecg, values=sign * 10**exponent * (ecg.values + offset), start_s=start)
    assert_finds(changed, detect_beats(ecg) + start, within=1e-4)


def test_a_pulse_recorded_as_light_is_turned_over():
    bumps = ((-1.0, 0, 0.05), (-0.6, 0.12, 0.08), (-0.4, 0.3, 0.13))
    light = wave(rhythm(), Kind.PPG, bumps=bumps)
    assert_finds(light, rhythm(), within=0.03)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("t_wave", [(1.2, 0.3, 0.02), (3, 0.3, 0.03), (4, 0.3, 0.06)])
@pytest.mark.parametrize("rate", [100, 500])
def test_t_waves_taller_than_r(t_wave, sign, rate):
    ecg = wave(rhythm(), rate=rate, bumps=(P, R, S, t_wave))
    assert_finds(replace(ecg, values=sign * ecg.values), rhythm())


@pytest.mark.parametrize("bpm", [45, 60, 80])
@pytest.mark.parametrize("dicrotic", [(0.6, 0.3, 0.08), (0.7, 0.35, 0.08), (0.6, 0.4, 0.08)])
def test_a_large_dicrotic_wave_is_not_a_beat(dicrotic, bpm):
    beats = rhythm(bpm=bpm)
    assert_finds(wave(beats, Kind.PPG, 64, ((1, 0, 0.07), dicrotic)), beats)


def test_a_notched_complex_is_always_timed_at_the_same_top():
    ecg = wave(rhythm(), bumps=((1, 0, 0.01), (1, 0.04, 0.01)), noise=0.03)
    assert_allclose(np.diff(detect_beats(ecg)), np.diff(rhythm()), atol=0.005)


@both_kinds
def test_early_beats_and_pauses_are_reported_as_they_are(kind):
    beats = np.delete(rhythm(), [30, 50, 51])
    beats[15] -= 0.3
    assert_finds(wave(beats, kind), beats)


@both_kinds
@pytest.mark.parametrize("gain", [0.1, 10])
def test_a_sudden_change_of_size(kind, gain):
    signal = wave(rhythm(120), kind)
    signal.values[during(signal, rhythm(120)[50] - 0.3, rhythm(120)[90] - 0.3)] *= gain
    assert_finds(signal, rhythm(120))


@both_kinds
@pytest.mark.parametrize("filler", [np.nan, np.inf, 0.0, 50.0, "faint noise"])
def test_no_beats_where_the_signal_is_lost(kind, filler):
    beats = rhythm(120)
    signal = wave(beats, kind)
    lost = during(signal, beats[40] - 0.3, beats[70] - 0.3)
    faint = np.random.default_rng(1).normal(0, 0.005, lost.sum())
    signal.values[lost] = faint if filler == "faint noise" else filler
    assert_finds(signal, np.delete(beats, range(40, 70)))


@both_kinds
def test_lone_missing_samples_are_bridged(kind):
    signal = wave(rhythm(), kind)
    signal.values[::37] = np.nan
    assert_finds(signal, rhythm())


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_and_drift_larger_than_the_ecg(mains):
    ecg = wave(rhythm(), rate=1000)
    ecg.values[:] += 2 * np.sin(2 * np.pi * mains * ecg.times_s) + 5 * np.sin(ecg.times_s)
    assert_finds(ecg, rhythm())


def test_a_burst_of_noise_costs_no_beats_outside_it():
    ecg = wave(rhythm())
    burst = during(ecg, 20, 24)
    ecg.values[burst] += np.random.default_rng(1).normal(0, 5, burst.sum())
    found, true = (t[np.abs(t - 22) > 2.5] for t in (detect_beats(ecg), rhythm()))
    assert_allclose(found, true, atol=0.01)


@both_kinds
@pytest.mark.parametrize("seconds", [1.2, 2, 3, 5])
def test_short_recordings(kind, seconds):
    assert_finds(wave(rhythm(seconds), kind), rhythm(seconds))


@both_kinds
@pytest.mark.parametrize("values", [[], [1.0], [0.0] * 5000, [3.3] * 300, [np.nan] * 5000])
def test_nothing_in_an_empty_or_flat_channel(kind, values):
    assert not len(detect_beats(Signal("x", kind, "", 250, np.array(values))))


def test_no_r_peaks_in_noise():
    noise = np.random.default_rng(0).normal(size=30_000)
    assert not len(detect_beats(Signal("x", Kind.ECG, "", 250, noise)))


@pytest.mark.parametrize(
    ("kind", "rate", "cause"), [(Kind.EDA, 250, "kind eda"), (Kind.ECG, 4, "sampled at 4 Hz")]
)
def test_other_signals_are_refused(kind, rate, cause):
    with pytest.raises(InputError, match=cause):
        detect_beats(Signal("x", kind, "", rate, np.arange(1000.0)))


@both_kinds
@given(
    seed=st.integers(0, 10_000),
    seconds=st.floats(0.5, 12),
    rate=st.sampled_from([50, 64, 250, 1000]),
    holes=st.lists(st.tuples(st.floats(0, 12), st.floats(0, 4), st.sampled_from([np.nan, 0, 9]))),
)
def test_any_samples_give_ordered_beats_inside_the_recording(kind, seed, seconds, rate, holes):
    whole = wave(rhythm(13), kind, rate, noise=(0, 0.01, 0.3, 3)[seed % 4])
    signal = replace(whole, values=whole.values[seed % rate :][: int(seconds * rate)])
    for start, length, value in holes:
        signal.values[during(signal, start, start + length)] = value
    found = detect_beats(signal)
    assert (np.diff(found, prepend=-1e-9, append=signal.end_s) > 0).all()
    assert 0 <= clean(signal).score() <= 1
