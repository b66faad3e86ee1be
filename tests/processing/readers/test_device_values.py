"""Real files against values got another way: plain parsing, raw bytes or a second library."""

import csv
import gzip
from datetime import UTC, datetime

import mne
import numpy as np
import pytest

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers import read_recording


@pytest.fixture
def find(real_data):
    return lambda name: next(real_data("formats").rglob(name))


def channel(recording, name):
    return next(channel for channel in recording.channels if channel.name == name)


def cells(path, separator, skip, column):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        rows = list(csv.reader(file, delimiter=separator))[skip:]
    return np.array([float(row[column].replace(",", ".") or "nan") for row in rows])


@pytest.mark.parametrize(
    ("file", "place", "name", "kind", "rate_hz", "gain", "offset"),
    [
        ("EDA.csv", (",", 2, 0), "EDA", "eda", 4, 1, 0),
        ("BVP.csv", (",", 2, 0), "BVP", "ppg", 64, 1, 0),
        ("TEMP.csv", (",", 2, 0), "TEMP", "temperature", 4, 1, 0),
        ("HR.csv", (",", 2, 0), "HR", "heart_rate", 1, 1, 0),
        ("ACC.csv", (",", 2, 2), "ACC z", "acceleration", 32, 1 / 64, 0),
        ("IBI.csv", (",", 1, 1), "IBI", "beat_interval", None, 1000, 0),
        ("*rest*_physio.tsv.gz", ("\t", 0, 0), "cardiac", "ppg", 50, 1, 0),
        ("*eye1_physio.tsv.gz", ("\t", 0, 1), "x_coordinate", "gaze", 10, 1, 0),
        ("OpenBCI_GUI-*", (",", 5, 8), "EXG Channel 7", "eeg", 250, 1, 0),
        ("bvp_sample.txt", ("\t", 3, 2), "BVP", "ppg", 1000, 1, 0),
        ("ecg_sample.txt", ("\t", 3, 2), "ECG", "ecg", 200, 3 / 65536 / 1.019, -1.5 / 1.019),
        ("eda_slow_signal.txt", ("\t", 3, 2), "EDA", "eda", 100, 25 / 65536, 0),
        ("*_PPG.*", (";", 1, 3), "PPG channel 1", "ppg", 54.75, 1, 0),
        ("read_test_data.csv", (";", 3, 10), "GSR_Skin_Conductance", "eda", 51.2, 1, 0),
        ("read_test_data.csv", (";", 3, 2), "Accel_LN_Y", "acceleration", 51.2, 1 / 9.80665, 0),
        ("ecg_calibrated.csv.gz", ("\t", 3, 1), "EMG_CH1_24BIT", "emg", 512, 1000, 0),
        ("pair_consensys.csv", ("\t", 3, 1), "PPG_A13_UNCAL", "ppg", 504.1, 1, 0),
        ("Wildlife.csv", (",", 1, 8), "valence", "other", 1, 1, 0),
        ("*Data Export.tsv", ("\t", 1, 7), "Pupil diameter left", "pupil", 60, 1, 0),
    ],
)
def test_text_exports(find, file, place, name, kind, rate_hz, gain, offset):
    found = channel(read_recording(find(file)), name)
    assert (found.kind, found.rate_hz) == (kind, rate_hz and pytest.approx(rate_hz, rel=0.002))
    np.testing.assert_allclose(found.values, cells(find(file), *place) * gain + offset, atol=1e-9)


def test_an_e4_folder_is_one_recording_with_its_renamed_tags(real_data):
    recording = read_recording(next(real_data("stress-predict").rglob("S16")))
    assert recording.started_at == datetime.fromtimestamp(1645449146, UTC)
    assert (len(recording.channels), channel(recording, "HR").start_s) == (8, 10)
    assert channel(recording, "IBI").times_s[0] == 20.53125
    assert recording.events[0].time_s == 1645449931 - 1645449146


def test_an_e4_zip_is_one_recording(find):
    recording = read_recording(find("sample_e4_data.zip"))
    assert len(channel(recording, "BVP").values) == 503_943
    assert len(recording.channels) == 8


def test_embraceplus_sensors_keep_their_own_start_and_rate(find):
    recording = read_recording(find("test_file.avro"))
    eda = channel(recording, "EDA")
    assert (eda.start_s, eda.rate_hz) == pytest.approx((0.245728, 4.000411))
    gravity = np.linalg.norm([channel(recording, f"ACC {axis}").values for axis in "xyz"], axis=0)
    assert np.median(gravity) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    "file",
    [
        "short_psg.edf",
        "short_psg.bdf",
        "test.bdf",
        "test_bdf_stim_channel.bdf",
        "duplicate_channel_labels.edf",
    ],
)
def test_edf_agrees_with_mne(find, file):
    first = read_recording(find(file)).channels[0]
    raw = mne.io.read_raw(find(file), preload=True, verbose="error")
    assert (first.kind, first.rate_hz) == (Kind.EEG, raw.info["sfreq"])
    np.testing.assert_allclose(first.values, raw.get_data([0])[0] * 1e6, atol=1e-6)


def test_edf_rates_and_events(find):
    uneven = read_recording(find("test_uneven_samp.edf"))
    assert [channel.rate_hz for channel in uneven.channels] == [100, 12.8]
    stages = read_recording(find("SC4001EC-Hypnogram.edf"))
    assert (stages.channels, len(stages.events), stages.events[1].time_s) == ((), 154, 30630)
    raw = mne.io.read_raw(path := find("test_bdf_stim_channel.bdf"), verbose="error")
    codes = [(at / 500, str(code)) for at, _, code in mne.find_events(raw, verbose="error")]
    assert [(event.time_s, event.label) for event in read_recording(path).events] == codes


def test_biopac_versions_of_one_recording_agree(find):
    plain, packed, old = (
        read_recording(find(f"physio-{version}.acq")) for version in ("5.0.1", "5.0.1-c", "3.8.1-c")
    )
    assert [c.rate_hz for c in plain.channels] == [2000, 1000, 3.90625, 2000]
    assert [c.kind for c in old.channels] == ["ecg", "respiration", "eda"]
    assert "EDA filtered, differentiated” was left out" in old.notes[0]
    for other in (packed, old):
        assert [e.time_s for e in other.events] == [e.time_s for e in plain.events]
        # The oldest file was saved with junk after its last whole frame of 512 samples.
        eda, expected = (r.channels[-1].values[: 241 * 512] for r in (other, plain))
        np.testing.assert_allclose(eda, expected)


def test_brainvision_agrees_with_its_bytes(find):
    recording = read_recording(find("*.vhdr"))
    stored = np.fromfile(find("*.eeg"), "<f4").reshape(29, -1)
    np.testing.assert_allclose([c.values for c in recording.channels], stored * 0.1, rtol=1e-6)
    assert recording.started_at == datetime(2007, 7, 16, 12, 22, 40, 937454)


def test_wfdb_agrees_with_its_bytes(find):
    lead = channel(read_recording(find("a103l.hea")), "II")
    assert (lead.kind, lead.rate_hz) == (Kind.ECG, 250)
    np.testing.assert_allclose(lead.values, np.fromfile(find("a103l.mat"), "<i2")[12::3] / 7247)


def test_xdf_streams(find):
    minimal = read_recording(find("minimal.xdf"))
    assert [channel.values[0] for channel in minimal.channels] == [192, 255, 238]
    assert (minimal.events[1].label, minimal.events[1].time_s) == ("Hello", pytest.approx(0.2))
    resets = read_recording(find("clock_resets.xdf"))
    assert np.diff(resets.channels[0].times_s).max() == pytest.approx(273.6, abs=1)
    assert "declares 100 Hz" in resets.notes[0]
    assert sum("is empty" in note for note in read_recording(find("empty_streams.xdf")).notes) == 2


def test_pupil_takes_each_eyes_3d_rows_and_drops_blinks(find):
    with find("pupil_positions.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["eye_id"] == "1" and row["diameter_3d"]]
    sizes = [float(row["diameter_3d"]) for row in rows if float(row["confidence"]) >= 0.6]
    left = channel(read_recording(find("pupil_positions.csv")), "pupil left")
    assert (len(left.values), np.nanmean(left.values)) == (len(rows), pytest.approx(np.mean(sizes)))


def test_polar_has_a_wall_clock_and_no_heart_rate_of_zero(find):
    recording = read_recording(path := find("Polar_Sense_HR.txt"))
    stated = cells(path, ";", 1, 1)
    np.testing.assert_equal(recording.channels[0].values, np.where(stated, stated, np.nan))
    assert recording.started_at == datetime(2022, 4, 25, 11, 39, 2, 323000)
    markers = read_recording(find("MARKER.txt")).events
    assert (markers[1].label, markers[1].time_s) == ("MARKER_STOP", pytest.approx(481.015))


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ("flower.webm", "is a video"),
        ("*.vmrk", "header"),
        ("a103l.mat", "header"),
        ("tags.csv", "no events"),
    ],
)
def test_what_is_not_a_recording_is_named_for_what_it_is(find, file, reason):
    with pytest.raises(InputError, match=reason):
        read_recording(find(file))
