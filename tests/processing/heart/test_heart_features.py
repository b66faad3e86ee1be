from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from processing.features.clean import clean
from processing.features.extract import extract
from processing.kinds import Kind
from processing.readers.recording import Channel
from processing.readers.regularise import regularise
from processing.signals import Edits, Signal
from processing.study import Study, Trial, Visit
from processing.windows import make_windows
from tests.processing.heart.hearts import P, R, S, during, rhythm, wave


def table_of(signal, names="standard", window=None):
    study = Study((Visit("1", "1", (signal,), (Trial("clip", 0, signal.end_s),)),))
    return extract(make_windows(study, window), names)


def features(signal, names="standard"):
    table = table_of(signal, names)
    return {c.feature.name: value for c, value in zip(table.columns, table.values[0], strict=True)}


def reported(beats, kept=slice(None)):
    intervals, times = 1000 * np.diff(beats)[kept], beats[1:][kept]
    return regularise(Channel("rr", Kind.BEAT_INTERVAL, "ms", intervals, None, times_s=times))


def rmssd(beats):
    return 1000 * np.sqrt(np.mean(np.diff(beats, 2) ** 2))


@given(st.lists(st.integers(780, 850), min_size=20, max_size=60))
def test_measures_follow_their_definitions(milliseconds):
    intervals = np.array(milliseconds, float)
    signal = reported(np.cumsum([500, *intervals]) / 1000)
    study = Study((Visit("1", "1", (signal,), (Trial("clip", 0, signal.end_s + 0.5),)),))
    table = extract(make_windows(study, None), ("hrv_time", "hrv_poincare"))
    steps, sums = np.diff(intervals), intervals[1:] + intervals[:-1]
    expected = {
        "mean_nn": intervals.mean(),
        "bpm": 60_000 / intervals.mean(),
        "sdnn": intervals.std(ddof=1),
        "mad_nn": np.median(np.abs(intervals - np.median(intervals))),
        "rmssd": np.sqrt(np.mean(steps**2)),
        "sdsd": steps.std(ddof=1),
        "sdsd_abs": np.abs(steps).std(ddof=1),
        "nn50": np.sum(np.abs(steps) > 50),
        "pnn20": 100 * np.mean(np.abs(steps) > 20),
        "sd2": np.std(sums / np.sqrt(2), ddof=1),
        "poincare_area": np.pi / 2 * steps.std(ddof=1) * sums.std(ddof=1),
    }
    for name, value in expected.items():
        assert table[f"beat_interval.{name}"][0] == pytest.approx(value, abs=1e-3), name


@pytest.mark.parametrize("kind", [Kind.ECG, Kind.PPG])
def test_planted_rhythms_are_recovered(kind):
    beats = [0.5]
    while (time := beats[-1]) < 300:
        slow, breath = np.sin(2 * np.pi * time * np.array([0.09, 0.25]))
        beats.append(time + 0.8 + 0.04 * slow + 0.03 * breath)
    found = features(wave(np.array(beats), kind))
    assert found["lf"] == pytest.approx(40**2 / 2, rel=0.05)
    assert found["hf"] == pytest.approx(30**2 / 2, rel=0.05)
    assert found["lf_nu"] == pytest.approx(64, abs=1.5)
    assert found["total_power"] == pytest.approx(found["sdnn"] ** 2, rel=0.05)
    assert found["heart_rate"] == pytest.approx(75, abs=0.5)
    assert found["rmssd"] == pytest.approx(rmssd(beats), rel=0.03)


@pytest.mark.parametrize("window", [10, 60])
def test_breathing_shows_in_the_intervals(window):
    beats = rhythm(125, bpm=70)
    rates = table_of(wave(beats), "hrv_breathing_rate", window).values
    assert_allclose(rates, 70 * 1.3 / (2 * np.pi), atol=1)


@pytest.mark.parametrize("sign", [1, -1])
def test_wave_heights_keep_their_signs(sign):
    ecg = wave(rhythm(), rate=1000, bumps=(P, R, S, (-0.4, 0.26, 0.045)))
    found = features(replace(ecg, values=sign * ecg.values + 3))
    heights = [sign * found[f"{name}_amplitude_mean"] for name in "prt"]
    assert_allclose(heights, [0.15, 1.0, -0.4], rtol=0.1)


def test_pulse_amplitude_follows_the_wave():
    pulse = wave(rhythm(), Kind.PPG)
    pulse.values[during(pulse, 30, 60)] *= 0.5
    sizes = table_of(pulse, "pulse_amplitude_mean", 10).values[:, 0]
    assert_allclose(sizes[[1, 4]], [1, 0.5], rtol=0.1)


@pytest.mark.parametrize("fault", ["early", "two early", "missed", "extra"])
@pytest.mark.parametrize("record", [wave, reported])
def test_one_odd_beat_does_not_inflate_variability(fault, record):
    beats = rhythm()
    faulty = {
        "early": beats - 0.25 * (np.arange(len(beats)) == 30),
        "two early": np.concatenate([beats[:30], beats[29] + [0.55, 1.1], beats[32:]]),
        "missed": np.delete(beats, 30),
        "extra": np.insert(beats, 31, beats[30] + 0.42),
    }[fault]
    found = features(record(faulty))
    assert found["rmssd"] == pytest.approx(rmssd(beats), rel=0.05)
    assert found["heart_rate"] == pytest.approx(70, abs=0.5)


def test_early_and_missed_beats_get_estimates():
    beats = np.delete(rhythm(swing=0), 40)
    beats[20] -= 0.25
    found = clean(wave(beats)).marks["beats"].values
    assert np.flatnonzero(np.isnan(found["interval_ms"])).tolist() == [0, 20, 21, 40]
    assert np.flatnonzero(~found["normal"]).tolist() == [20]
    assert_allclose(found["corrected_ms"][1:], 60_000 / 70, atol=3)


@pytest.mark.parametrize("swing", [0.1, 0.2])
def test_deep_breathing_is_not_mistaken_for_ectopy(swing):
    beats = rhythm(120, bpm=60, swing=swing)
    assert features(wave(beats))["rmssd"] == pytest.approx(rmssd(beats), rel=0.01)


def test_a_sudden_slowing_is_kept():
    intervals = np.full(80, 0.8)
    intervals[40:46] = [0.88, 1.0, 1.05, 1.0, 0.92, 0.85]
    assert clean(wave(np.cumsum(intervals))).marks["beats"].values["normal"].all()


def test_differences_never_span_a_gap():
    beats = np.cumsum([0.5] + [0.7] * 60 + [1.0] * 60)
    ecg = wave(beats, noise=0.001)
    ecg.values[during(ecg, 41, 45)] = np.nan
    for signal in (ecg, reported(beats, np.r_[:58, 62:120])):
        assert features(signal)["rmssd"] < 0.5


def test_a_reviewers_edits_change_the_beats():
    beats = rhythm()
    ecg = wave(np.delete(beats, 30))
    edits = Edits(added_beats_s=(beats[30], beats[10] + 0.02), removed_beats_s=(beats[50],))
    marks = clean(replace(ecg, edits=edits)).marks["beats"]
    expected = np.delete(beats, 50)
    expected[10] += 0.02
    assert_allclose(marks.times_s, expected, atol=0.002)
    assert marks.values["normal"][[10, 30]].all()


@pytest.mark.parametrize(
    ("name", "start", "distrusted"), [("acc x", 0, True), ("chest acc", 0, False), ("x", -5, False)]
)
def test_movement_of_the_same_device_distrusts_the_pulse(name, start, distrusted):
    times = start + np.arange(60 * 32) / 32
    shaking = 1 + 0.3 * np.sin(12 * times) * ((times > 20) & (times < 30))
    axis = Signal(name, Kind.ACCELERATION, "g", 32, shaking, start)
    cleaned = clean(wave(rhythm(), Kind.PPG), [axis])
    assert cleaned.reason(21, 29) == ("Movement" if distrusted else "")
    assert np.isnan(cleaned.curves["heart_rate"].values[25 * 4]) == distrusted
    assert cleaned.score(0, 15) > 0.95


@pytest.mark.parametrize("kind", [Kind.ECG, Kind.PPG, Kind.BEAT_INTERVAL, Kind.HEART_RATE])
def test_noise_gives_missing_values_with_a_reason(kind):
    table = table_of(Signal("x", kind, "", 250, np.random.default_rng(0).normal(size=30_000)))
    assert np.isnan(table.values).all()
    assert "Check" in table.missing[0].reason


def test_slow_rhythms_are_withheld_from_short_windows():
    table = table_of(wave(rhythm()), "personal-kld", 10)
    assert len(table.withheld) == 4
    assert np.isfinite(table.values).all()


@pytest.mark.parametrize(
    ("name", "count"), [("personal-kld", 9), ("weighted-fusion", 11), ("ecg-vs-ppg", 13)]
)
def test_every_measure_in_the_papers(name, count):
    assert np.isfinite(table_of(wave(rhythm(125)), name).values).sum() == count


def test_a_reported_heart_rate_loses_its_dropouts():
    rate = Signal("hr", Kind.HEART_RATE, "bpm", 1, np.array([60.0] * 20 + [0] * 3 + [80] * 20))
    assert features(rate)["heart_rate"] == 70
    assert table_of(rate, "heart_rate", 0.5).values[0, 0] == 60
