"""Signals whose faults or habits could pass for values, each with the value that is right."""

from dataclasses import replace

import numpy as np
import pytest

from processing.cleaning.gaps import with_values, within
from processing.evaluation.settings import RunSpec
from processing.features.clean import clean
from processing.features.curves import slow_curves
from processing.features.extract import extract
from processing.kinds import Kind
from processing.layouts import load_study
from processing.methods.running import run
from processing.signals import Signal
from processing.simulation import simulate_study
from processing.simulation.overlaps import SHAPES, plant_overlaps
from processing.study import Study, Trial, Visit
from processing.windows import make_windows
from tests.processing.heart.hearts import P, R, S, T, rhythm, wave
from tests.requirements import real_file


def noise(kind, rate_hz, mean, sd):
    values = np.random.default_rng(0).normal(mean, sd, 60 * rate_hz)
    return Signal("x", kind, kind.unit, rate_hz, values)


def study_of(signal):
    return Study((Visit("P", "", (signal,), (Trial("clip", 0, signal.end_s),)),))


def value(signal, name):
    return extract(make_windows(study_of(signal), None), name).values.item()


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (noise(Kind.EDA, 20, 5, 0.002), noise(Kind.EDA, 20, 0.01, 0.002)),
        (noise(Kind.TEMPERATURE, 4, 32, 0.01), noise(Kind.TEMPERATURE, 4, 19, 0.01)),
        (noise(Kind.EMG, 1000, 0, 10), noise(Kind.EMG, 1000, 0, 20_000)),
    ],
    ids=lambda signal: signal.kind,
)
def test_a_stretch_without_quality_is_missing_from_features_and_curves(good, bad):
    assert clean(bad).score() == 0
    assert np.isnan(extract(make_windows(study_of(bad), 10), "all").values).all()

    half = with_values(good, np.where(within(good, [(30, 60)]), bad.values, good.values))
    study = study_of(half)
    (has_signal,) = extract(make_windows(study, 10)).has_signal.values()
    assert has_signal.tolist() == [True] * 3 + [False] * 3
    for [found] in slow_curves(study, study.visits[0], *study.channels).values():
        assert np.isnan(found.values[within(found, [(33, 60)])]).all()


def test_a_repaired_spike_costs_no_window_but_a_long_repair_does():
    skin = noise(Kind.EDA, 20, 5, 0.002)
    skin.values[220] = 12
    skin.values[within(skin, [(30, 50)])] += 200

    level = extract(make_windows(study_of(skin), 2), ["tonic_mean", "mean"]).values

    assert level[:14] == pytest.approx(5, abs=0.01)
    assert np.isnan(level[16:24]).all()


def test_a_stretch_without_beats_gives_no_statistics_of_the_wave():
    pulse = wave(rhythm(), Kind.PPG)
    lost = within(pulse, [(18, 42)])
    pulse.values[lost] = np.random.default_rng(1).normal(0, 1, lost.sum())

    table = extract(make_windows(study_of(pulse), 10), "all")

    assert np.isnan(table.values).all(axis=1).tolist() == [False, False, True, True, False]


@pytest.mark.parametrize("offset_uv", [0, 30, 40, 70, 100, 120, -60, 5000])
@pytest.mark.parametrize("rate_hz", [500, 2000])
def test_raw_muscle_activity_is_the_same_on_any_offset(offset_uv, rate_hz):
    raw = noise(Kind.EMG, rate_hz, offset_uv, 10)
    drifting = with_values(raw, raw.values + 8 * np.sin(raw.times_s))
    expected = value(noise(Kind.EMG, rate_hz, 0, 10), "envelope_mean")

    assert value(raw, "envelope_mean") == pytest.approx(expected, rel=0.01)
    assert value(drifting, "envelope_mean") == pytest.approx(expected, rel=0.01)


def test_a_noisy_envelope_and_a_rectified_signal_keep_their_level():
    raw = noise(Kind.EMG, 1000, 0, 10)

    assert value(noise(Kind.EMG, 1000, 7, 0.3), "envelope_mean") == pytest.approx(7, rel=0.01)
    assert value(with_values(raw, abs(raw.values)), "envelope_mean") == pytest.approx(8, rel=0.03)


@pytest.mark.parametrize("normalise", ["none", "person"])
@pytest.mark.parametrize("loss", ["absent", "empty", "flat"])
@pytest.mark.parametrize("sensor", ["acceleration", "gaze"])
def test_a_sensor_without_its_first_axis_is_read_from_the_others(sensor, loss, normalise):
    whole, other = simulate_study(2, 1, channels=[f"{sensor}:x", f"{sensor}:y"]).visits
    x, y = other.signals
    lost = {"absent": [], "empty": [x.values * np.nan], "flat": [x.values * 0]}[loss]
    partial = replace(other, signals=(*(with_values(x, values) for values in lost), y))

    def table(*visits):
        return extract(make_windows(Study(visits), 10), normalise=normalise)

    found, alone = table(whole, partial).values, table(replace(other, signals=(y,))).values

    assert np.isfinite(alone).any(axis=1).all()
    np.testing.assert_allclose(found[-len(alone) :], alone)


@pytest.mark.parametrize("loss", ["whole", "half", "two"])
def test_a_missing_axis_does_not_shrink_movement(loss):
    rng = np.random.default_rng(0)
    x, y, z = (Signal(n, Kind.ACCELERATION, "g", 32, rng.normal(0.5, 0.1, 1920)) for n in "xyz")
    half = with_values(z, np.where(within(z, [(30, 60)]), np.nan, z.values))
    others = {"whole": [y], "half": [y, half], "two": []}[loss]

    def late(axes):
        return clean(x, axes).curves["movement"].values[-100:].mean()

    assert late(others) == pytest.approx(late([y, z]), rel=0.05)


def test_one_axis_of_gaze_counts_saccades_but_gives_no_sizes():
    study = simulate_study(1, 1, channels=["gaze:x", "gaze:y"])
    x = study.visits[0].signals[0]

    both = extract(make_windows(study, None), "saccade_rate").values.item()

    assert value(x, "saccade_rate") == pytest.approx(both, rel=0.2)
    assert np.isnan([value(x, n) for n in ("gaze_speed", "saccade_amplitude")]).all()
    assert "other axis is missing" in clean(x).reason()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("share", [0.3, 0.42])
def test_a_belt_gives_the_same_breaths_either_way_up(sign, share):
    cycle = np.interp(np.arange(120 * 25) / 25 % 4, [0, 4 * share, 4], [0, 0.5, 1])
    belt = Signal("belt", Kind.RESPIRATION, "", 25, 40 - sign * np.cos(2 * np.pi * cycle))

    assert value(belt, "inhale_share") == pytest.approx(share, abs=0.04)
    assert value(belt, "breath_depth") == pytest.approx(2, abs=0.1)
    assert np.median(clean(belt).marks["breaths"].times_s % 4) == pytest.approx(4 * share, abs=0.15)


def test_a_real_breathing_signal_is_turned_back(real_data):
    [path] = real_data("formats").rglob("bidmc_01_Signals.csv")
    values = np.loadtxt(path, delimiter=",", skiprows=1, usecols=1)

    for sign in (1, -1):
        belt = Signal("belt", Kind.RESPIRATION, "", 125, sign * values)
        assert value(belt, "inhale_share") == pytest.approx(0.415, abs=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_overlapping_responses_add_up_to_what_was_planted(shape):
    planted = plant_overlaps(SHAPES[shape], seed=3)
    a_minute = planted.amplitudes_us.sum() * 60 / planted.signal.duration_s

    assert value(planted.signal, "response_total") == pytest.approx(a_minute, rel=0.12)


@pytest.mark.parametrize("rate_hz", [4, 100])
def test_the_steps_of_a_coarse_device_are_not_responses(rate_hz):
    times_s = np.arange(600 * rate_hz) / rate_hz
    after_s = (times_s - 300).clip(min=0)
    level = 5 + 0.0005 * times_s + 0.4 * (np.exp(-after_s / 3) - np.exp(-after_s / 0.75))
    level += np.random.default_rng(0).normal(0, 0.002, len(level))

    marks = clean(Signal("x", Kind.EDA, "µS", rate_hz, np.round(level / 0.025) * 0.025)).marks

    assert (len(marks["responses"]), len(marks["deconvolved"])) == (1, 1)


def test_breathing_from_beats_needs_half_a_minute_unless_it_is_named():
    study = study_of(wave(rhythm()))

    def columns(window_s, names):
        table = extract(make_windows(study, window_s), names)
        return [column.feature.name for column in table.columns].count("hrv_breathing_rate")

    assert (columns(10, "standard"), columns(30, "standard")) == (0, 1)
    assert columns(10, "ecg-vs-ppg") == columns(10, ["standard", "hrv_breathing_rate"]) == 1


@pytest.mark.parametrize("rate_hz", [360, 1000])
@pytest.mark.parametrize("width_s", [0.005, 0.008, 0.015])
def test_a_narrow_r_keeps_its_height_in_noise_and_hum(width_s, rate_hz):
    ecg = wave(rhythm(), rate=rate_hz, bumps=(P, (1, 0, width_s), T))
    humming = with_values(ecg, ecg.values + 0.05 * np.sin(2 * np.pi * 50 * ecg.times_s))

    assert value(humming, "r_amplitude_mean") == pytest.approx(1, abs=0.06)


def test_choosing_only_a_later_axis_gives_the_sensors_features():
    study = simulate_study(1, 1, channels=["gaze:x", "gaze:y"])

    assert np.isfinite(
        extract(make_windows(study, 10), {"gaze:y": "standard"})["gaze:y.gaze_speed"]
    ).all()


def test_the_r_amplitude_is_the_crest_even_beside_a_deeper_s():
    deep = wave(rhythm(), bumps=(P, (0.3, 0, 0.01), (-0.8, 0.04, 0.012), T))
    reversed_lead = wave(rhythm(), bumps=[(-height, *rest) for height, *rest in (P, R, S, T)])

    assert value(deep, "r_amplitude_mean") == pytest.approx(0.3, abs=0.06)
    assert value(deep, "p_amplitude_mean") == pytest.approx(P[0], abs=0.03)
    assert value(reversed_lead, "r_amplitude_mean") == pytest.approx(-1, abs=0.1)


def test_the_r_amplitude_of_cases_first_participant():
    study = load_study(real_file("case-cardiac.zip"))

    assert value(study.pieces(study.visits[0], "ecg")[0], "r_amplitude_mean") == pytest.approx(
        0.3, abs=0.05
    )


@pytest.mark.parametrize("kind", [Kind.ECG, Kind.PPG])
@pytest.mark.parametrize(("factor", "words"), [(0.5, "under 45 bpm"), (2, "over 130 bpm")])
def test_a_wrong_sampling_rate_is_questioned(kind, factor, words):
    signal = wave(rhythm(bpm=75), kind)
    wrong = clean(replace(signal, rate_hz=signal.rate_hz * factor))

    assert words in wrong.reason()
    assert wrong.score() < 0.9 < clean(signal).score()


def test_a_run_raises_the_question_too():
    def halved(visit):
        signals = (replace(signal, rate_hz=signal.rate_hz / 2) for signal in visit.signals)
        return replace(visit, signals=tuple(signals))

    study = simulate_study(3, 2, channels=["ecg"])
    notes = [
        " ".join(run(each, RunSpec("context", "arousal")).summary.notes)
        for each in (study, Study(tuple(map(halved, study.visits))))
    ]

    assert "sampling rate" not in notes[0]
    assert "ECG, in 3 of 3 recordings: The heart rate is mostly under 45 bpm" in notes[1]
