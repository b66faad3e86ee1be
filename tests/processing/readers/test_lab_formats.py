"""Simulated files of the formats that labs export, built from each one's description."""

import struct
import zipfile
from datetime import UTC, datetime

import mne
import numpy as np
import pytest
import scipy.io
import wfdb

from processing.errors import InputError
from processing.readers import group_files, read_group, read_recording, table_source
from processing.readers.regularise import regularise

RAMP = np.arange(200.0)


def kinds(recording):
    return [(channel.name, channel.kind, channel.unit) for channel in recording.channels]


def marks(recording):
    return [(pytest.approx(event.time_s), event.label) for event in recording.events]


def only_recording(folder):
    grouping = group_files(path for path in folder.rglob("*") if path.is_file())
    assert not grouping.others
    [group] = grouping.recordings
    return read_group(group)


def labchart_block(days, volts, rows):
    return (
        f"Interval=\t10 ms\r\nExcelDateTime=\t{days}\tx\r\nTimeFormat=\tStartOfBlock\r\n"
        f"ChannelTitle=\tECG\tSkin temp\r\nRange=\t2,000 {volts}\t10,000 V\r\n"
        "UnitName=\t*\t°C\r\n" + "".join(f"{row}\r\n" for row in rows)
    )


@pytest.mark.parametrize("block_bytes", [50, 1 << 20])
def test_labchart_with_commas_a_changed_range_and_a_slower_channel(write, monkeypatch, block_bytes):
    monkeypatch.setattr(table_source, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(table_source, "HEAD_BYTES", max(block_bytes, 300))
    rows = [f"0,{n:02}\t0,5\t{'NaN' if n % 10 else '33,5'}" for n in range(100)]
    rows[50] += "\t#* film, one #2 moved "
    text = labchart_block("45000,5", "mV", rows) + labchart_block("45000,500115741", "V", rows)
    recording = read_recording(write("a.txt", text.encode("cp1252")))
    ecg, skin = recording.channels
    assert (ecg.values[0], ecg.values[-1], ecg.times_s[100]) == pytest.approx((0.5, 500, 10), 1e-4)
    assert (skin.kind, skin.rate_hz, skin.values[0]) == ("temperature", pytest.approx(10), 33.5)
    assert marks(recording)[:2] == [(0.5, "film, one"), (0.5, "moved")]


def test_labchart_saved_again_by_a_spreadsheet(write):
    text = labchart_block("45000", "mV", [f"0,{n:02}\t0,5\t33" for n in range(50)] + ["\t\t"])
    ecg, _ = read_recording(write("a.csv", text.replace("\t", ";"))).channels
    assert (ecg.name, ecg.rate_hz, list(ecg.values)) == ("ECG", 100, [0.5] * 50)


def test_labchart_with_a_column_that_is_no_time_is_refused(write):
    with pytest.raises(InputError, match="3 columns for 2 channels"):
        read_recording(write("a.txt", labchart_block("45000", "mV", ["0,5\t33\t0"] * 50)))


def eyelink_block(start):
    samples = [f"{start + 2 * n}\t 960.0\t 540.0\t {800 + n}.0\t..." for n in range(50)]
    samples[10] = f"{start + 20}\t   .\t   .\t    0.0\t..."
    return [
        f"MSG\t{start - 10} TRIALID {start}",
        f"MSG\t{start - 1} !MODE RECORD CR 500 2 1 R",
        f"START\t{start} \tRIGHT\tSAMPLES\tEVENTS",
        "PUPIL\tAREA",
        "SAMPLES\tGAZE\tRIGHT\tRATE\t 500.00\tTRACKING\tCR\tFILTER\t2",
        *samples,
        f"MSG\t{start + 60} 10 picture on",
        f"END\t{start + 99} \tSAMPLES\tEVENTS\tRES\t 38.0\t 31.0",
    ]


def test_eyelink_keeps_blinks_pauses_and_messages_between_blocks(write):
    head = ["** CONVERTED FROM a.edf", "** DATE: Thu Mar 10 11:38:16 2022", "**"]
    lines = [*head, *eyelink_block(5000), *eyelink_block(6000)]
    recording = read_recording(write("a.asc", "\n".join(lines)))
    pupil = recording.channel("pupil right", "")
    assert (pupil.rate_hz, pupil.values[500]) == (500, 800)
    assert np.isnan(pupil.values[[10, 100]]).all()
    assert marks(recording)[1:3] == [(0.05, "picture on"), (0.99, "TRIALID 6000")]
    assert "cut short" in read_recording(write("b.asc", "\n".join(lines[:-9]))).notes[-1]


def eeglab_set(data, **fields):
    places = np.array([("Cz",), ("GSR",), ("ECG",)], [("labels", object)])
    events = np.array([("film", 51.0)], [("type", object), ("latency", object)])
    sizes = {"nbchan": 3, "pnts": 200, "trials": 1, "srate": 100.0, "xmin": 0.0, "xmax": 1.99}
    return {"EEG": sizes | {"data": data, "chanlocs": places, "event": events} | fields}


@pytest.mark.parametrize("apart", [False, True])
def test_eeglab_values_are_the_files_own(write, tmp_path, apart):
    data = np.array([RAMP, RAMP * 0 + 5, RAMP * 0 + 900], "<f4")
    if apart:
        write("old name.fdt", data.T.tobytes())
    scipy.io.savemat(tmp_path / "a.set", eeglab_set("old name.fdt" if apart else data))
    recording = only_recording(tmp_path)
    assert kinds(recording) == [("Cz", "eeg", "µV"), ("GSR", "eda", "µS"), ("ECG", "ecg", "mV")]
    assert [c.values[-1] for c in recording.channels] == pytest.approx([199, 5, 0.9])
    assert marks(recording) == [(0.5, "film")]


def test_eeglab_epochs_and_data_outside_the_upload_are_refused(write, tmp_path):
    write("other.fdt", bytes(2400))
    (folder := tmp_path / "upload").mkdir()
    scipy.io.savemat(folder / "a.set", eeglab_set("../other.fdt"))
    scipy.io.savemat(folder / "b.set", eeglab_set(np.zeros((3, 200, 2)), trials=2))
    for name, message in (("a.set", "needs other.fdt"), ("b.set", "cut into epochs")):
        with pytest.raises(InputError, match=message):
            read_recording(folder / name)


def test_fif_in_two_parts_with_a_late_first_sample(tmp_path):
    info = mne.create_info(["Cz", "skin", "STI 014", "MEG1"], 100, ["eeg", "gsr", "stim", "mag"])
    data = np.tile([[2e-5], [5e-6], [0], [0]], 150_000)
    data[2, 300:310] = 7
    raw = mne.io.RawArray(data, info, first_samp=1000, verbose="error")
    raw.set_meas_date(datetime(2024, 3, 1, tzinfo=UTC))
    raw.set_annotations(mne.Annotations([2], [1], ["film"]))
    raw.save(tmp_path / "a_raw.fif", split_size="3MB", verbose="error")
    assert len(list(tmp_path.iterdir())) == 2
    recording = only_recording(tmp_path)
    assert kinds(recording)[:2] == [("Cz", "eeg", "µV"), ("skin", "eda", "µS")]
    assert [c.values[149_999] for c in recording.channels] == pytest.approx([20, 5, 0])
    assert marks(recording) == [(2, "film"), (3, "7")]
    assert recording.started_at == datetime(2024, 3, 1, 0, 0, 10, tzinfo=UTC)
    assert recording.notes == ("1 MEG channels were left out.",)
    (tmp_path / "a_raw-1.fif").unlink()
    with pytest.raises(InputError, match="needs its next part"):
        read_recording(tmp_path / "a_raw.fif")
    (cut := tmp_path / "cut.fif").write_bytes((tmp_path / "a_raw.fif").read_bytes()[:500_000])
    with pytest.raises(InputError, match="cut short"):
        read_recording(cut)


def test_gdf_channels_keep_their_units(write):
    def each(layout, *values):
        return struct.pack("<" + layout * 3, *(values * 3)[:3])

    header = b"GDF 1.25" + b"P01 X".ljust(160) + b"2024030110000000" + struct.pack("<q", 1024)
    header += bytes(44) + struct.pack("<qIII", 2, 1, 1, 3)
    header += each("16s", b"Cz", b"ECG", b"GSR") + bytes(240) + each("8s", b"uV", b"mV", b"uS")
    header += each("d", -100) + each("d", 100) + each("q", -100) + each("q", 100)
    header += bytes(240) + each("i", 10) + each("i", 3) + bytes(96)
    record = np.repeat([20, 1, 5], 10).astype("<i2").tobytes()
    events = struct.pack("<B3sIIH", 1, b"\x0a\0\0", 1, 6, 769)
    recording = read_recording(write("a.gdf", header + record * 2 + events))
    assert kinds(recording) == [("Cz", "eeg", "µV"), ("ECG", "ecg", "mV"), ("GSR", "eda", "µS")]
    assert [c.values[0] for c in recording.channels] == pytest.approx([20, 1, 5])
    assert (marks(recording), recording.started_at) == ([(0.5, "769")], datetime(2024, 3, 1, 10))


def test_emotibit_streams_are_one_recording(write, tmp_path):
    def stream(tag, step_ms, value, first_ms=1000):
        header = "LocalTimestamp,EmotiBitTimestamp,PacketNumber,DataLength,TypeTag,"
        rows = (
            f"{1.7e9 + at / 1000:.6f},{at:.3f},1,3,{tag},1,100,{value}\n"
            for at in first_ms + step_ms * np.arange(60 if tag != "UN" else 1)
        )
        write(f"day_{tag}.csv", f"{header}ProtocolVersion,DataReliability,{tag}\n{''.join(rows)}")

    stream("EA", 1000 / 15, 5)
    stream("PG", 40, 9000, 1500)
    stream("BI", 800, 800)
    stream("B%", 1000, 80)
    stream("UN", 0, "2023-11-14_22-13-23-000000,film", 3000)
    write("day.csv", "1000,1,3,EA,1,100,5,5,5\n")
    write("day_info.json", "[]")
    recording = only_recording(tmp_path)
    eda, beats, pulse = recording.channels
    assert (eda.kind, beats.kind, pulse.kind) == ("eda", "beat_interval", "ppg")
    assert (pulse.rate_hz, pulse.start_s) == pytest.approx((25, 0.5))
    assert (marks(recording), recording.started_at.timestamp()) == ([(2, "film")], 1.7e9 + 1)


@pytest.mark.parametrize("stamp", [lambda n: 1737823380 + n / 200, lambda n: 90_000 + 5 * n])
def test_movesense_counts_become_millivolts(write, stamp):
    rows = "".join(f"{stamp(n)},2621\n" for n in range(400))
    [ecg] = read_recording(write("ECG.csv", f"   ECG   \nTimestamp,Sample\n{rows}")).channels
    assert (ecg.kind, ecg.rate_hz, ecg.values[0]) == ("ecg", 200, pytest.approx(1, abs=0.001))


def test_movesense_beats(write):
    text = "  HeartRate   25.01.2516.42.591 \nAverage,RRData\n75.0,800\n74.5,810\n"
    recording = read_recording(write("HR.csv", text))
    assert list(recording.channels[0].times_s) == [0.8, 1.61]
    assert recording.started_at == datetime(2025, 1, 25, 16, 42, 59)


def test_tobii_studio_drops_doubtful_eyes_and_rows_of_events(write):
    rows = [f"{20 * n}\t\t3.5\t{4 if n == 5 else 0}\t3.4\t0" for n in range(30)]
    rows.insert(9, "170\tLeft\t\t\t\t")
    header = "RecordingTimestamp\tMouseEvent\tPupilLeft\tValidityLeft\tPupilRight\tValidityRight"
    left, right = read_recording(write("a.tsv", "\n".join([header, *rows]))).channels
    assert (left.rate_hz, list(np.flatnonzero(np.isnan(left.values)))) == (50, [5])
    assert list(right.values) == [3.4] * 30


def test_wfdb_annotations_come_with_their_record_or_alone(write, tmp_path):
    write("a.hea", "a 1 100 200\na.dat 16 200/mV 16 0 0 0 0 MLII\n")
    write("a.dat", bytes(400))
    wfdb.wrann("a", "atr", np.array([10, 50]), ["+", "N"], aux_note=["(N", ""], write_dir=tmp_path)
    expected = [(0.1, "(N"), (0.5, "N")]
    assert marks(only_recording(tmp_path)) == expected
    assert marks(read_recording(tmp_path / "a.atr")) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.adicht", b"\0\1", "export it as LabChart Text"),
        ("a.edf", b"SR_RESEARCH_1000FILE\n", "EyeLink.*EDF2ASC"),
        ("a.csv", "531473,17305,3,AX,1,100,-0.4,-0.4,-0.4\n", "EmotiBit DataParser"),
        ("a.edat3", b"\xd0\xcf\x11\xe0", "E-DataAid"),
        ("a.txt", '{"ecg": [1, 2,\n3, 4,\n5, 6]}', "is JSON"),
        ("a.txt", "Titles=\tECG\tGSR\n" + "0.1\t5.0\n" * 20, "do not line up"),
        ("a.txt", "1,2\n1,2,3,4\n1,2,3\n" * 20, "do not line up"),
        ("a.csv", "time,sensor,value\n" + "0,eda,5\n0,temp,33\n" * 20, "several signals"),
    ],
)
def test_what_is_no_table_of_channels_is_refused_by_what_it_is(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_recording(write(name, content))


def test_a_zip_cut_short_is_broken_and_not_merely_unwanted(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "whole.zip", "w") as archive:
        archive.writestr("EDA.csv", "1600000000\n4\n" + "5.0\n" * 100)
    cut = write("cut.zip", (tmp_path / "whole.zip").read_bytes()[:-40])
    grouping = group_files([cut, write("notes.pdf", "")])
    assert (grouping.broken, len(grouping.others)) == ({cut}, 2)
    assert "cut short" in dict(grouping.others)[cut]


@pytest.mark.parametrize("seed", range(6))
def test_packets_are_spaced_evenly_and_a_real_gap_stays(write, seed):
    random = np.random.default_rng(seed)
    rate_hz, size = random.choice([64, 130, 256]), random.choice([8, 12, 20])
    taken_s = np.arange(size * (40 * rate_hz // size)) / rate_hz
    lost = size * random.integers(10, len(taken_s) // size - 10)
    taken_s[lost:] += 3
    sent_s = taken_s[size - 1 :: size]
    arrived_s = np.repeat(sent_s + random.uniform(0, 0.02, len(sent_s)), size)
    arrived_s += np.tile(np.arange(size), len(sent_s)) * 0.0005
    rows = "".join(f"{at:.4f},{taken:.4f}\n" for at, taken in zip(arrived_s, taken_s, strict=True))
    signal = regularise(read_recording(write("a.csv", "time (s),ramp\n" + rows)).channels[0])
    assert signal.rate_hz == pytest.approx(rate_hz, rel=0.005)
    assert np.isnan(signal.values).sum() / rate_hz == pytest.approx(3, abs=0.1)
    assert np.nanmax(np.abs(signal.values - signal.times_s)) < 0.06


def test_dropouts_are_not_taken_for_packets(write):
    random = np.random.default_rng(0)
    kept = np.repeat(np.arange(200) % 2 == 0, random.integers(3, 90, 200))
    rows = "".join(f"{n / 100},{n / 100}\n" for n in np.flatnonzero(kept))
    signal = regularise(read_recording(write("a.csv", "time (s),ramp\n" + rows)).channels[0])
    assert (signal.rate_hz, np.nanmax(np.abs(signal.values - signal.times_s)) < 1e-6) == (100, True)
