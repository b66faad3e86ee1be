"""Simulated files in other versions, sensor sets and locales than the real examples."""

import json
import zipfile
from datetime import UTC, datetime

import edfio
import fastavro
import numpy as np
import pytest

from processing.errors import InputError
from processing.readers import group_files, read_group, read_recording
from processing.readers.regularise import regularise


def described(recording):
    return [(c.name, c.kind, c.values.tolist()) for c in recording.channels]


@pytest.mark.parametrize(
    "text",
    [
        "1560279825.000000\r\n4.000000\r\n0.125\r\n2.5\r\n",
        "1560279825,000000\n4,000000\n0,125\n2,5\n",
        "\ufeff1560279825\n4\n0.125\n2.5",
        "2019-06-11 19:03:45\n4.0\n0.125\n2.5\n",
    ],
)
def test_e4_as_it_gets_saved(write, text):
    recording = read_recording(write("P01_eda.csv", text))
    assert described(recording) == [("EDA", "eda", [0.125, 2.5])]
    assert recording.started_at == datetime(2019, 6, 11, 19, 3, 45, tzinfo=UTC)


def test_an_e4_start_that_a_spreadsheet_rounded_is_refused(write):
    with pytest.raises(InputError, match="spreadsheets rewrite it"):
        read_recording(write("EDA.csv", "1.56E+09\n4\n0.125\n2.5\n"))


def test_e4_sessions_in_one_folder_stay_apart_and_a_bad_sensor_is_skipped(write):
    paths = [write(f"{p}_{s}.csv", "1560279825\n4\n1\n2\n") for p in "AB" for s in ("EDA", "TEMP")]
    paths.append(write("B_BVP.csv", "1560279825\n64\n1\noops\n"))
    first, second = group_files(paths).recordings
    assert [file.name for file in first.files] == ["A_EDA.csv", "A_TEMP.csv"]
    recording = read_group(second)
    assert [channel.name for channel in recording.channels] == ["EDA", "TEMP"]
    assert "B_BVP.csv, line 4" in recording.notes[0]


def test_a_zip_of_something_else_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        archive.writestr("trials.csv", "participant\n")
    with pytest.raises(InputError, match="not of one Empatica E4 session"):
        read_recording(tmp_path / "study.zip")
    [(_, reason)] = group_files([tmp_path / "study.zip"]).others
    assert "unpack it" in reason


def test_embraceplus_chunks_are_joined_round_a_gap(real_data, tmp_path):
    with next(real_data("formats").rglob("*.avro")).open("rb") as file:
        reader = fastavro.reader(file)
        schema, session = reader.writer_schema, next(reader)
    for name in ("1-1-A_1694798477", "1-1-A_1694800277", "1-1-B_1694800277"):
        with (tmp_path / f"{name}.avro").open("wb") as file:
            fastavro.writer(file, schema, [session])
        session["rawData"]["eda"]["timestampStart"] += 1800 * 10**6
    joined, _ = group_files(tmp_path.iterdir()).recordings
    eda = read_group(joined).channels[0]
    assert (len(eda.values), eda.times_s[1380] - eda.times_s[0]) == (2760, pytest.approx(1800))
    assert np.isnan(regularise(eda).values[1400:7000]).all()


def test_a_discontinuous_edf_keeps_its_gap(write):
    signal = edfio.EdfSignal(np.arange(30.0), 10, label="GSR", physical_dimension="nS")
    data = edfio.Edf([signal], annotations=[edfio.EdfAnnotation(0.5, None, "go")]).to_bytes()
    data = data.replace(b"EDF+C", b"EDF+D").replace(b"+2\x14\x14", b"+7\x14\x14")
    recording = read_recording(write("a.edf", data))
    [eda] = recording.channels
    assert eda.times_s[19:21] == pytest.approx([1.9, 7])
    assert eda.values[-1] == pytest.approx(0.029)
    assert (recording.events[0].time_s, recording.started_at) == (0.5, None)


def vhdr(data_file):
    return (
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nCodepage=UTF-8\n"
        f"DataFile={data_file}\nMarkerFile=old.vmrk\nDataFormat=BINARY\nNumberOfChannels=3\n"
        "DataOrientation=MULTIPLEXED\nSamplingInterval=100000\n[Binary Infos]\n"
        "BinaryFormat=INT_16\n[Channel Infos]\nCh1=ECG,,0.5,µV\nCh2=GSR,,0.25,µS\nCh3=Temp,,1,C\n"
    )


def test_a_renamed_and_paused_brainvision_recording(write):
    write("new.eeg", np.full((4, 3), 32, "<i2").tobytes())
    write(
        "new.vmrk",
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Marker Infos]\n"
        "Mk1=New Segment,,1,1,0,20240101100000000000\n"
        "Mk2=New Segment,,3,1,0,20240101100100000000\nMk3=Stimulus,S  1,4,1,0\n",
    )
    recording = read_recording(write("new.vhdr", vhdr("old.eeg")))
    assert [c.kind for c in recording.channels] == ["ecg", "eda", "temperature"]
    assert [c.values[0] for c in recording.channels] == pytest.approx([0.016, 8, 32])
    assert recording.channels[0].times_s == pytest.approx([0, 0.1, 60, 60.1])
    assert (recording.events[-1].label, recording.events[-1].time_s) == (
        "S  1",
        pytest.approx(60.1),
    )


def test_no_header_reaches_outside_its_upload(write):
    outside = write("other.dat", bytes(60))
    for name in ("../other.dat", str(outside)):
        for header in (write("up/a.vhdr", vhdr(name)), write("up/a.hea", f"a 1 10 5\n{name} 16\n")):
            with pytest.raises(InputError, match=header.name):
                read_recording(header)
    write("task-a_physio.json", '{"Columns": ["cardiac"], "SamplingFrequency": 1}')
    with pytest.raises(InputError, match="needs its sidecar"):
        read_recording(write("up/sub-1_task-a_physio.tsv.gz", "1\n"))
    write("up/other.dat", bytes(60))
    assert group_files([write("up/b.vhdr", vhdr("other.dat"))]).recordings == ()


def test_wfdb_segments_with_mixed_rates_are_one_recording(write, tmp_path):
    for name in ("s1", "s2"):
        write(f"{name}.dat", np.array([200, 400, 7] * 2, "<i2").tobytes())
        signals = f"{name}.dat 16x2 200/mV 16 0 0 0 0 ECG\n{name}.dat 16 1/uS 16 0 0 0 0 EDA\n"
        write(f"{name}.hea", f"{name} 2 10 2\n{signals}")
    write("all.hea", "all/2 2 10 4 09:30:00 02/03/2024\ns1 2\ns2 2\n")
    [group] = group_files(tmp_path.iterdir()).recordings
    recording = read_group(group)
    assert described(recording) == [("ECG", "ecg", [1, 2] * 4), ("EDA", "eda", [7] * 4)]
    assert [channel.rate_hz for channel in recording.channels] == [20, 10]
    assert recording.started_at == datetime(2024, 3, 2, 9, 30)


def test_bids_sidecars_are_inherited_and_the_start_may_be_negative(write):
    general = {"Columns": ["eda"], "SamplingFrequency": 1, "eda": {"Units": "mS"}}
    write("set/task-a_physio.json", json.dumps(general))
    write("set/task-b_physio.json", '{"Columns": []}')
    run = "set/sub-1/ses-1/beh/sub-1_ses-1_task-a_physio"
    write(f"{run}.json", '{"SamplingFrequency": 8, "StartTime": -2.5}')
    [eda] = read_recording(write(f"{run}.tsv.gz", "n/a\n0.002\n")).channels
    assert (eda.rate_hz, eda.start_s) == (8, -2.5)
    np.testing.assert_equal(eda.values, [np.nan, 2])


def test_bitalino_with_a_lost_sample_and_a_button(write):
    device = {
        "device": "bitalino_rev",
        "sampling rate": 100,
        "resolution": [4, 1, 10, 6],
        "sensor": ["EDABITREV", "ECGBIT"],
        "column": ["nSeq", "I1", "A1", "A5"],
    }
    rows = "".join(f"{n % 16}\t{int(n == 20)}\t512\t48\t\n" for n in range(40) if n != 5)
    head = f"# OpenSignals Text File Format. Version 1\n# {json.dumps({'a': device})}\n"
    recording = read_recording(write("a.txt", f"{head}# EndOfHeader\n{rows}"))
    _, eda, ecg = recording.channels
    assert (eda.values[0], ecg.values[0], eda.times_s[-1]) == pytest.approx((12.5, 0.75, 0.39))
    assert [event.time_s for event in recording.events] == [0.2]


def test_openbci_without_column_names(write):
    head = "%OpenBCI Raw EEG Data\n%Number of channels = 4\n%Sample Rate = 200.0 Hz\n%Accel Data\n"
    row = "{}, 1.5, 2.5, 3.5, 4.5, 0.0, 0.0, 1.0, 12:00:53.329, 1557936053329\n"
    recording = read_recording(write("a.txt", head + "".join(map(row.format, range(9)))))
    assert [c.kind for c in recording.channels] == ["eeg"] * 4 + ["acceleration"]
    assert (recording.channels[3].values[0], recording.channels[3].rate_hz) == (4.5, 200)


def test_polar_h10_ecg_follows_the_sensors_clock(write):
    head = "Phone timestamp;sensor timestamp [ns];timestamp [ms];ecg [uV]\n"
    rows = (
        f"2024-01-01T10:00:00.000;{6 * 10**17 + n * 8_000_000};{n * 8};-250\n" for n in range(9)
    )
    [ecg] = read_recording(write("a.txt", head + "".join(rows))).channels
    assert (ecg.kind, ecg.rate_hz, ecg.values[0]) == ("ecg", 125, -0.25)


def test_shimmer_resistance_alone_becomes_conductance(write):
    head = "sep=;\nECG1_TimestampSync_Unix_CAL;ECG1_GSR_Skin_Resistance_CAL;\nms;kOhms;\n"
    rows = "".join(f"15959338100{n}0,5;250,0;\n" for n in range(3))
    assert described(read_recording(write("a.csv", head + rows))) == [
        ("GSR_Skin_Resistance", "eda", [4, 4, 4])
    ]


def test_pupil_in_2d_only_stays_in_pixels_and_is_dated_by_its_info_file(write):
    rows = "".join(f"{100 + n / 100},0,0.9,30,\n" for n in range(5))
    head = "pupil_timestamp,eye_id,confidence,diameter,diameter_3d\n"
    info = '{"start_time_system_s": 1700000000, "start_time_synced_s": 99}'
    paths = [write("exports/000/a.csv", head + rows), write("info.player.json", info)]
    recording = read_group(*group_files(paths).recordings)
    assert [(c.kind, c.unit) for c in recording.channels] == [("other", "px")]
    assert recording.started_at.timestamp() == 1700000001


def test_tobii_in_microseconds_with_events_and_other_sensors(write):
    head = (
        "Recording timestamp\tSensor\tParticipant name\tRecording date UTC\t"
        "Recording start time UTC\tEvent\tEvent value\tPupil diameter left [mm]\n"
    )

    def row(at, sensor, event="\t", size="", who="A"):
        return f"{at}\t{sensor}\t{who}\t25.03.2024\t10:00:00.500\t{event}\t{size}\n"

    rows = row(0, "", "VideoStimulusStart\tcats") + "".join(
        row(n * 10_000 + 2000, "Eye Tracker", size="3,25") + row(n * 10_000 + 2500, "Mouse")
        for n in range(9)
    )
    recording = read_recording(write("a.tsv", head + rows))
    [pupil] = recording.channels
    assert (pupil.values.tolist(), pupil.rate_hz, pupil.start_s) == ([3.25] * 9, 100, 0.002)
    assert recording.events[0].label == "VideoStimulusStart cats"
    assert recording.started_at == datetime(2024, 3, 25, 10, 0, 0, 500_000, UTC)
    with pytest.raises(InputError, match="several recordings"):
        read_recording(write("b.tsv", head + rows + row(0, "Mouse", who="B")))
