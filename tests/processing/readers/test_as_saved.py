"""The right value of each file in as-saved.zip that a reader decides."""

from datetime import UTC, datetime

import numpy as np
import pytest

from processing.errors import InputError
from processing.readers import group_files, read_group, read_recording
from processing.readers.regularise import regularise


@pytest.fixture
def read(real_data):
    return lambda name: read_recording(real_data("as-saved") / name)


def described(channel):
    return channel.name, channel.kind, channel.unit, channel.rate_hz, len(channel.values)


def marks(recording):
    return [(pytest.approx(event.time_s), event.label) for event in recording.events]


def test_labchart_blocks_are_placed_by_their_dates(read):
    recording = read("labchart/real.txt")
    emg, pressure = recording.channels[2:4]
    assert described(pressure) == ("Pressure", "other", "cmH2O", 100, 36_000)
    assert (emg.kind, emg.unit, emg.values[0]) == ("emg", "µV", pytest.approx(647.6563))
    assert recording.started_at == datetime(2025, 7, 17, 15, 34, 46, 191019)
    assert marks(recording)[:2] == [(1.93, "INSPI"), (2.19, "Dia1")]
    assert len(recording.events) == 312
    assert emg.times_s[6000] - emg.times_s[5999] == pytest.approx(1317.4, abs=1)


def test_labchart_blocks_of_one_date_follow_each_other(read):
    recording = read("labchart/two-blocks.txt")
    assert described(recording.channels[1]) == ("GSR", "eda", "µS", 200, 12_000)
    assert marks(recording) == [(5, "film one"), (35, "film one")]
    assert "Block 2" in recording.notes[0]


def test_labchart_without_a_time_column(read):
    ecg, eda = read("labchart/no-time-column.txt").channels
    assert described(ecg) == ("ECG", "ecg", "mV", 200, 6000)
    assert described(eda) == ("GSR", "eda", "µS", 200, 6000)
    assert [ecg.values.mean(), eda.values.mean()] == pytest.approx([0.059, 5.06], rel=0.002)


def test_mind_monitor_is_continuous_at_256_hz(read):
    recording = read("bursts/mind-monitor.csv")
    eeg = [channel for channel in recording.channels if channel.kind == "eeg"]
    assert [channel.name for channel in eeg] == ["TP9", "AF7", "AF8", "TP10"]
    signal = regularise(eeg[0])
    assert (signal.rate_hz, len(signal.values)) == (256, 418)
    assert not np.isnan(signal.values).any()
    assert [event.label for event in recording.events] == ["blink"]


def test_a_wave_named_hr_is_a_pulse(read):
    [pulse] = read("bursts/pulse-named-hr.csv").channels
    assert (pulse.kind, regularise(pulse).rate_hz) == ("ppg", pytest.approx(100.5, abs=0.2))


def test_a_rate_named_pulse_is_a_heart_rate(read):
    [rate] = read("tables/heart-rate-named-pulse.csv").channels
    assert described(rate) == ("pulse", "heart_rate", "bpm", 2, 600)


def test_a_cell_that_later_rows_add_is_an_unnamed_column(read):
    channels = read("tables/marker-on-later-rows.csv").channels
    assert described(channels[0]) == ("TP9", "eeg", "µV", 256, 2560)
    assert (channels[-1].name, channels[-2].values[12]) == ("column 7", 1.209)


def test_an_xdf_stream_that_drops_samples_keeps_its_gap(read):
    signal = regularise(read("xdf/can-drop-samples.xdf").channels[0])
    assert (signal.rate_hz, np.isnan(signal.values).sum()) == (60, 30 * 60)
    stepped = np.flatnonzero(signal.values > signal.values[0])[0]
    assert signal.times_s[stepped] == pytest.approx(60, abs=0.02)


@pytest.mark.parametrize("folder", ["bids-row-onsets", "bids-timestamp-onsets"])
def test_bids_events_follow_their_onset_source(real_data, read, folder):
    expected = [(-0.03, "wait"), (0.03, "film"), (0.06, "rest")]
    assert marks(read(f"{folder}/sub-01/func/sub-01_task-nback_physioevents.tsv.gz")) == expected
    [group] = group_files((real_data("as-saved") / folder).rglob("*.*")).recordings
    recording = read_group(group)
    assert (marks(recording), len(recording.channels[0].values)) == (expected, 50)


def test_bytes_after_an_edfs_end_are_ignored(read):
    recording = read("edf/bytes-after-the-end.edf")
    [channel] = recording.channels
    assert (len(channel.values) / channel.rate_hz, marks(recording)) == (60, [(5, "go")])


def test_openbci_with_a_placeholder_for_its_names(read):
    recording = read("openbci/v5.txt")
    assert [channel.kind for channel in recording.channels] == ["eeg"] * 8 + ["acceleration"] * 3
    assert described(recording.channels[0]) == ("EXG Channel 0", "eeg", "µV", 250, 2495)
    assert recording.channels[0].values[0] == 61379.36
    assert recording.started_at == datetime(2019, 5, 15, 16, 0, 53, 329000, UTC)


def test_tobii_studios_lost_eyes_are_missing(read):
    recording = read("tobii/studio2-All-Data.tsv")
    assert not recording.channels
    assert "“PupilLeft” was left out: it has no samples." in recording.notes
    assert marks(recording)[1] == (19.782, "LeftMouseClick")
    assert recording.started_at == datetime(2011, 9, 27, 17, 5, 34)


def test_emotibit_skin_conductance(read):
    [eda] = read("emotibit/2022-04-11_EA.csv").channels
    assert described(eda) == ("EDA", "eda", "µS", 15, 900)


def test_a_garmin_activity_gives_heart_rate_and_beats(read):
    rate, beats = read("garmin/run.fit").channels
    assert (rate.kind, rate.rate_hz, beats.kind) == ("heart_rate", 1, "beat_interval")
    assert list(beats.values[:2]) == [1093, 1165]
    assert rate.values.mean() == pytest.approx(60_000 / beats.values.mean(), rel=0.05)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("opensignals/ecg.h5", "If OpenSignals wrote it, use the .txt"),
        ("eprime/log.txt", "an E-Prime log"),
        ("psychopy/001_MusicAffectPsychophysiology2019_2019_May_07_0907.csv", "a PsychoPy log"),
    ],
)
def test_what_is_not_read_as_a_recording_is_named(read, name, message):
    with pytest.raises(InputError, match=message):
        read(name)
