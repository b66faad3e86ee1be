"""Each non-cardiac family recovers what was planted in a simulated signal."""

from dataclasses import replace

import numpy as np
import pytest

from processing.cleaning.gaps import with_values, within
from processing.features.clean import clean
from processing.features.extract import extract
from processing.kinds import Kind
from processing.signals import Signal
from processing.simulation import simulate
from processing.simulation.body import Faults
from processing.simulation.sensors import BLINK_S, SACCADE_S
from processing.study import Study, Trial, Visit
from processing.windows import make_windows


def record(*channels, **choices):
    simulation = simulate(1, 3, channels=channels, **choices)
    return simulation.study.visits[0].signals, simulation.truth["P01"]


def measure(signals, features="standard"):
    """The features of seconds 10 to 50, by key."""
    study = Study((Visit("P", "", tuple(signals), (Trial("clip", 10, 40),)),))
    table = extract(make_windows(study, None), features)
    return {column.key: table[column.key][0] for column in table.columns}


def made(kind, rate_hz, wave, name="x"):
    times = np.arange(60 * rate_hz) / rate_hz
    return Signal(name, kind, kind.unit or "", rate_hz, wave(times))


def sine(hz, size=1.0):
    return lambda times: size * np.sin(2 * np.pi * hz * times)


def share_near(times_s, others_s, tolerance_s):
    return (np.abs(times_s[:, None] - others_s).min(axis=1) < tolerance_s).mean()


@pytest.mark.parametrize("rate_hz", [4, 25, 700])
def test_planted_breaths_are_recovered(rate_hz):
    (signal,), truth = record("respiration", rate_hz=rate_hz)
    found = clean(signal).marks["breaths"].times_s
    assert share_near(truth.breaths_s, found, 0.2) > 0.97
    assert share_near(found, truth.breaths_s, 0.2) == 1


@pytest.mark.parametrize("per_minute", [5, 15, 40])
def test_breathing_rate_and_depth(per_minute):
    found = measure([made(Kind.RESPIRATION, 50, sine(per_minute / 60, 3))])
    assert found["respiration.breathing_rate"] == pytest.approx(per_minute, rel=0.02)
    assert found["respiration.breath_depth"] == pytest.approx(6, rel=0.03)
    assert found["respiration.inhale_share"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("fault", [np.nan, 900.0])
def test_no_breath_is_measured_across_a_gap_or_a_jolt(fault):
    (signal,), truth = record("respiration")
    cleaned = clean(
        with_values(signal, np.where(within(signal, [(100, 106)]), fault, signal.values))
    )
    breaths = cleaned.marks["breaths"]
    assert np.nanmax(breaths.values["interval_s"]) < np.diff(truth.breaths_s).max() + 0.7
    assert (
        share_near(truth.breaths_s[np.abs(truth.breaths_s - 103) > 15], breaths.times_s, 0.3) > 0.95
    )
    assert cleaned.score(100, 106) == 0


def test_a_sigh_is_a_breath():
    def wave(times):
        return (1 - np.cos(np.pi * times / 2)) * np.where((times > 28) & (times < 32), 5, 1)

    cleaned = clean(made(Kind.RESPIRATION, 25, wave))
    assert not cleaned.flags
    assert np.nanmax(cleaned.marks["breaths"].values["depth"]) == pytest.approx(10, rel=0.05)


def test_an_unplugged_belt_gives_no_breaths():
    noise = made(Kind.RESPIRATION, 100, lambda t: np.random.default_rng(0).normal(size=len(t)))
    assert "No breaths" in clean(noise).problem


def test_temperature_ignores_an_impossible_reading():
    signal = made(Kind.TEMPERATURE, 4, lambda times: 32 + times / 100)
    signal.values[100] = 382.18
    found = measure([signal])
    assert found["temperature.mean"] == pytest.approx(32.3, abs=0.002)
    assert found["temperature.temperature_slope"] == pytest.approx(0.6, rel=0.001)


def test_muscle_activity_leaves_out_offset_drift_and_hum():
    def wave(times):
        muscle = np.random.default_rng(0).normal(0, 20, len(times))
        return muscle + 9000 + sine(0.5, 300)(times) + sine(50, 100)(times)

    assert measure([made(Kind.EMG, 1000, wave)])["emg:x.envelope_mean"] == pytest.approx(
        20, rel=0.06
    )


@pytest.mark.parametrize("rate_hz", [20, 1000])
def test_a_sensor_that_gives_an_envelope_keeps_its_level(rate_hz):
    signal = made(Kind.EMG, rate_hz, lambda times: 8 + sine(0.25, 2)(times))
    found = measure([signal])
    assert found["emg:x.envelope_mean"] == pytest.approx(8, rel=0.01)
    assert found["emg:x.envelope_max"] == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("rate_hz", [128, 500])
@pytest.mark.parametrize(
    ("band", "hz"), [("delta", 2.5), ("theta", 6), ("alpha", 10), ("beta", 20), ("gamma", 33)]
)
def test_a_planted_rhythm_has_its_power_in_its_band(band, hz, rate_hz):
    found = measure([made(Kind.EEG, rate_hz, sine(hz, 20))])
    assert 10 ** found[f"eeg:x.{band}_power"] == pytest.approx(200, rel=0.1)
    assert found[f"eeg:x.{band}_share"] > 0.95


def test_blinks_do_not_count_as_brain_power():
    calm = made(Kind.EEG, 256, lambda times: sine(10, 10)(times) + sine(2.5, 5)(times))
    blinks = 400 * np.exp(-(((calm.times_s % 8 - 4) / 0.1) ** 2))
    blinking = measure([with_values(calm, calm.values + blinks)])
    assert blinking["eeg:x.delta_power"] == pytest.approx(
        measure([calm])["eeg:x.delta_power"], abs=0.1
    )


@pytest.mark.parametrize(("left", "right"), [("F3", "F4"), ("EEG Fp1-A2", "EEG Fp2-A1")])
def test_frontal_asymmetry_is_given_once_for_a_pair(left, right):
    sizes = {left: 10, right: 20, "F8": 5, "AF3": 5}
    found = measure([made(Kind.EEG, 128, sine(10, v), k) for k, v in sizes.items()], "asymmetry")
    assert found == {f"eeg:{right.lower()}.frontal_asymmetry": pytest.approx(np.log(4), rel=0.01)}


def test_beta_density_adds_up_to_the_power_in_the_band():
    found = measure([made(Kind.EEG, 256, sine(20, 10))], "weighted-fusion")
    assert found["eeg:x.beta_density_mean"] * 15 == pytest.approx(50, rel=0.02)


@pytest.mark.parametrize("rate_hz", [60, 500])
def test_blinks_are_found_and_repaired_in_the_pupil(rate_hz):
    (signal,), truth = record("pupil", rate_hz=rate_hz)
    cleaned = clean(signal)
    np.testing.assert_allclose(cleaned.marks["blinks"].times_s, truth.blinks_s, atol=0.03)
    np.testing.assert_allclose(cleaned.marks["blinks"].values["duration_s"], BLINK_S, atol=0.02)
    assert cleaned.signal.values.min() > signal.values[signal.values > 0].min()


@pytest.mark.parametrize("polarity", [1, -1])
def test_blinks_are_found_in_the_eog(polarity):
    (signal,), truth = record("eog")
    found = clean(with_values(signal, polarity * signal.values)).marks["blinks"].times_s
    assert share_near(truth.blinks_s + BLINK_S / 2, found, 0.06) > 0.97
    assert share_near(found, truth.blinks_s + BLINK_S / 2, 0.06) > 0.95


def test_electrodes_beside_the_eyes_count_no_blinks():
    signals, _ = record("eog:HEOG", "eog:EOG horizontal", "eog:VEOG")
    assert list(measure(signals, "blink_rate")) == ["eog:veog.blink_rate"]


@pytest.mark.parametrize("rate_hz", [60, 500])
def test_saccades_join_both_axes(rate_hz):
    signals, truth = record("gaze:x", "gaze:y", rate_hz=rate_hz)
    found = clean(signals[0], signals).marks["saccades"]
    assert share_near(truth.saccades_s, found.times_s, 0.04) > 0.85  # some fall in blinks
    nearest = np.abs(found.times_s[:, None] - truth.saccades_s).argmin(axis=1)
    planted = np.linalg.norm(np.diff(truth.fixations_deg, axis=0), axis=1)[nearest]
    assert np.median(found.values["amplitude"] / planted) == pytest.approx(1, abs=0.03)
    speeds = found.values["peak_velocity"] / (planted / SACCADE_S)
    assert np.median(speeds) == pytest.approx(1, abs=0.1)


def test_movement_shows_without_gravity_once_for_each_sensor():
    axes = [f"acceleration:{name}" for name in ("wrist x", "wrist y", "wrist z")]
    signals, _ = record(*axes, faults=Faults(movements=((10, 50),)))
    still = replace(made(Kind.ACCELERATION, 32, lambda t: 1 + sine(3, 0.001)(t)), name="chest x")
    assert measure([*signals, still], "movement_mean") == {
        "acceleration:chest x.movement_mean": pytest.approx(0, abs=0.002),
        "acceleration:wrist x.movement_mean": pytest.approx(0.35 * np.sqrt(3), rel=0.12),
    }
