from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.errors import InputError
from processing.evaluation.protocols import Protocol
from processing.kinds import Kind
from processing.methods.corrnet.method import CorrNetMethod
from processing.methods.corrnet.modalities import group_channels
from processing.methods.corrnet.settings import CorrNetSettings
from processing.signals import Edits, Signal
from processing.study import Study, Trial, Visit
from processing.windows import make_windows


def signal(kind, shape, rate_hz=200.0, **facts):
    times_s = np.arange(int(100 * rate_hz)) / rate_hz
    return Signal(kind, Kind(kind), "", rate_hz, shape(times_s), **facts)


def wave(frequency_hz):
    return lambda times_s: np.sin(2 * np.pi * frequency_hz * times_s)


def prepare(*signals, protocol=Protocol.UNSEEN_PEOPLE, **choices):
    study = Study((Visit("P1", "1", signals, (Trial("a", 20, 20), Trial("b", 50, 21))),))
    settings = CorrNetSettings.parse(choices)
    method = CorrNetMethod(settings, protocol, study.channels)
    return method.prepare(make_windows(study, settings.window_s, settings.step_s))


def test_gaze_is_read_as_the_size_and_speed_of_the_latest_saccade():
    def axis(name, share):
        def shape(times_s):
            jumps = np.where(np.arange(100) < 30, 2, 10) * (-1) ** np.arange(100)
            return share * (((times_s[:, None] - np.arange(100) - 0.5) / 0.04).clip(0, 1) @ jumps)

        return replace(signal("gaze", shape), name=name, unit="°")

    eyes = axis("x", 0.6), axis("y", 0.8)
    values = prepare(signal("eda", wave(0.1)), *eyes).data.values

    assert values[:5, :, 1:] == pytest.approx(0, abs=0.03)
    assert values[6:10, :, 1:] == pytest.approx(1, abs=0.03)
    assert prepare(*eyes).data.values == pytest.approx(values[..., 1:])
    assert np.ptp(prepare(*eyes, gaze="position").data.values[7]) > 0.9


def test_raw_emg_keeps_its_bursts_at_a_slower_rate():
    def shape(times_s):
        return np.where(times_s % 20 < 10, 5, 50) * wave(90)(times_s) + 20 * wave(0.3)(times_s)

    signals = signal("eda", wave(0.1)), replace(signal("emg", shape, 1000.0), unit="µV")
    prepared = prepare(*signals)
    activity = prepared.data.values[:10, :, 1].mean(axis=1)

    assert activity == pytest.approx([0] * 5 + [1] * 5, abs=0.1)
    assert prepared.notes == ["EMG emg was read as its envelope."]
    assert not prepare(*signals, downsample="low-pass").notes
    assert not prepare(*signals, protocol=Protocol.AS_PUBLISHED).notes


def test_skin_conductance_without_contact_is_a_gap():
    def shape(times_s):
        return np.where(times_s < 45, 5, 0.01) + 0.005 * np.sin(times_s)

    prepared = prepare(replace(signal("eda", shape), unit="µS"))

    assert prepared.usable.tolist() == [True] * 10 + [False] * 10


def amplitude(instances, column, frequency_hz):
    spectrum = np.abs(np.fft.rfft(instances.values[:10, :, column].ravel())) / 500
    return spectrum[round(frequency_hz * 20)]


@pytest.mark.parametrize(
    ("channels", "first"),
    [
        ("ecg eda emg:a emg:b ppg respiration temperature", "ecg eda ppg respiration temperature"),
        ("eda gaze:x heart_rate pupil", "eda heart_rate"),
        ("ecg eda ppg temperature", "ecg ppg"),
        ("eda temperature", "eda"),
        ("eeg:a eeg:b pupil", "pupil"),
        ("eeg:a eeg:b eeg:c eeg:d", "eeg:a eeg:b"),
    ],
)
def test_channels_are_grouped_by_body_system(channels, first):
    kinds = {key: Kind(key.partition(":")[0]) for key in channels.split()}

    one, other = ([stream.channel for stream in streams] for streams in group_channels(kinds))

    assert one == first.split()
    assert sorted(one + other) == list(kinds)


def test_the_researcher_can_regroup():
    kinds = {key: Kind(key) for key in ("ecg", "eda", "ppg")}

    def names(*choice):
        return [[s.channel for s in streams] for streams in group_channels(kinds, *choice)]

    assert names(["EDA"]) == [["eda"], ["ecg", "ppg"]]
    assert names([], ["ppg"]) == [["ecg", "eda"], ["ppg"]]
    assert names(["ecg"], ["ppg"]) == [["ecg"], ["ppg"]]
    for choice, problem in [
        ([["gsr"]], "Choose from: ecg, eda, ppg"),
        ([list(kinds)], "Move at least one"),
        ([["eda"], ["eda"]], "both modalities"),
    ]:
        with pytest.raises(InputError, match=problem):
            names(*choice)


def test_one_channel_becomes_its_slow_and_fast_parts():
    instances = prepare(signal("eda", lambda t: t / 5 + wave(1)(t))).data

    assert amplitude(instances, 0, 1) < 0.02
    assert amplitude(instances, 1, 1) == pytest.approx(0.5, abs=0.01)


@given(
    rate_hz=st.sampled_from([4.0, 20.0, 50.0, 64.0, 200.0]),
    start_s=st.floats(-5, 5),
    step_s=st.sampled_from([0.5, 2.0]),
)
def test_instances_are_on_the_visit_clock_and_scaled_in_each_trial(rate_hz, start_s, step_s):
    ramp = signal("ecg", lambda t: t, rate_hz, start_s=start_s)

    instances = prepare(ramp, signal("respiration", wave(1)), step_s=step_s).data

    windows = instances.windows
    durations_s = np.where(windows.stimulus == "a", 20, 21) - 0.02
    expected = (windows.clip_time_s[:, None] + np.arange(100) / 50) / durations_s[:, None]
    np.testing.assert_allclose(instances.values[..., 0], expected, atol=2e-3)


def test_the_papers_filters_pass_the_body_and_stop_the_rest():
    instances = prepare(
        signal("ppg", lambda t: wave(1.2)(t) + wave(0.1)(t) + wave(10)(t)),
        signal("eda", lambda t: wave(0.5)(t) + wave(6)(t)),
        signal("temperature", lambda t: 33 + wave(0.05)(t) + wave(1)(t)),
    ).data

    for column, (passed_hz, stopped_hz) in enumerate([(1.2, [0.1, 10]), (0.5, [6]), (0.05, [1])]):
        assert amplitude(instances, column, passed_hz) > 0.4
        assert max(amplitude(instances, column, hz) for hz in stopped_hz) < 0.01


@pytest.mark.parametrize(
    ("protocol", "downsample", "aliased"),
    [("unseen-people", "auto", False), ("as-published", "auto", True), ("personal", "drop", True)],
)
def test_dropping_samples_lets_fast_noise_fold_down(protocol, downsample, aliased):
    ecg = signal("ecg", lambda t: wave(1)(t) + wave(60)(t))

    prepared = prepare(
        ecg, signal("eda", wave(0.5)), protocol=Protocol(protocol), downsample=downsample
    )

    assert (amplitude(prepared.data, 0, 10) > 0.01) == aliased


def test_gaps_and_marked_artefacts_cost_only_their_windows():
    eda = signal("eda", wave(0.5), edits=Edits(artefacts=((52.5, 53.5),)))
    eda.values[200 * 23 : 200 * 23 + 40] = np.nan  # short enough to bridge
    ecg = signal("ecg", wave(1))
    early = replace(ecg, values=ecg.values[: 200 * 31])
    late = replace(ecg, values=ecg.values[200 * 33 :], start_s=33)

    prepared = prepare(eda, early, late)

    assert prepared.data.windows.start_s[~prepared.usable].tolist() == [30, 32, 52]
    assert np.isfinite(prepared.data.values[prepared.usable]).all()
    assert "ECG has a gap or was not recorded in 2 of 20 windows" in prepared.notes[0]


def test_a_flat_channel_is_a_constant_and_a_flat_modality_is_refused():
    flat = signal("temperature", lambda t: np.full(len(t), 33.1, np.float32))
    ecg = signal("ecg", wave(1))

    prepared = prepare(ecg, signal("eda", wave(0.5)), flat)

    assert prepared.usable.all()
    assert (prepared.data.values[..., 2] == 0.5).all()
    assert "Temperature is flat" in prepared.notes[0]
    with pytest.raises(InputError, match=r"modality \(Temperature\) is flat"):
        prepare(ecg, flat)


def test_sizes_follow_the_papers_table():
    sizes = [CorrNetSettings(rate_hz=rate_hz) for rate_hz in (50, 32)]

    assert [(s.length, s.latent, s.kernel, s.cca_components) for s in sizes] == [
        (100, 200, 25, 50),
        (64, 128, 16, 32),
    ]
    with pytest.raises(InputError, match=r"0\.25 s at 4 Hz is 1\. Change"):
        CorrNetSettings.parse({"window_s": 0.25, "rate_hz": 4})


def test_scaling_by_the_person_keeps_levels_and_a_dead_sensor_flat():
    warmer = signal("temperature", lambda times_s: np.where(times_s < 45, 30, 34) + times_s / 1e3)
    dead = signal("ppg", lambda times_s: np.full(len(times_s), 512.3))

    values = prepare(dead, warmer, signal("ecg", wave(1)), normalise="person").data.values

    assert np.ptp(values[..., 1]) == 0
    assert values[..., 2].mean(axis=1) == pytest.approx([0] * 10 + [1] * 10, abs=0.15)
