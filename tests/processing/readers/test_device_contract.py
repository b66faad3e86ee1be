"""What every format must do, tried on real files."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers import group_files, read_group, read_recording
from processing.readers.recording import ReadOptions
from processing.readers.registry import FORMATS, identify
from processing.readers.regularise import regularise
from processing.readers.summary import summarise

EXAMPLES = {
    "bids": "sub-01_task-rest_run-01_physio.tsv.gz",
    "biopac": "r42_test.acq",
    "brainvision": "test_old_layout_latin1_software_filter.vhdr",
    "edf": "short_psg.edf",
    "embraceplus": "test_file.avro",
    "empatica_e4": "EDA.csv",
    "events": "sub-001_task-faceFO_events.tsv",
    "emotibit": "2022-04-11_EA.csv",
    "garmin": "run.fit",
    "labchart": "real.txt",
    "mind_monitor": "mind-monitor.csv",
    "openbci": "OpenBCI_GUI-v6-blinks-jawClench-alpha.first3000lines.txt",
    "opensignals": "ecg_sample.txt",
    "physionet": "a103l.hea",
    "polar": "Polar_Sense_PPI.txt",
    "pupil_labs": "pupil_positions.csv",
    "rating_tools": "Wildlife.csv",
    "shimmer": "read_test_data.csv",
    "tobii": "transition test Data Export.tsv",
    "xdf": "clock_resets.xdf",
}


SIMULATED_ONLY = {
    f"devices.{name}"
    for name in ("biopac_text", "eeglab", "eyelink", "fif", "gdf", "matlab", "movesense")
} | {"devices.numpy_files", "devices.sample_rows"}


@pytest.fixture(params=sorted({entry.module for entry in FORMATS} - SIMULATED_ONLY))
def example(request, real_data):
    name = EXAMPLES[request.param.removeprefix("devices.")]
    path = next(path for data in ("formats", "as-saved") for path in real_data(data).rglob(name))
    assert identify(path).module == request.param
    return path


def test_a_recording_is_whole_and_in_its_kinds_units(example):
    recording = read_recording(example)
    assert recording.channels or recording.events
    assert len({channel.name for channel in recording.channels}) == len(recording.channels)
    assert list(recording.events) == sorted(recording.events, key=lambda event: event.time_s)
    for channel in recording.channels:
        assert channel.kind.unit in (None, channel.unit)
        assert channel.times_s is None or len(channel.times_s) == len(channel.values)
        assert np.isfinite(regularise(channel).values).any()
    json.dumps(summarise(recording), allow_nan=False)


def test_corrections_apply_once(example):
    before = read_recording(example).channels[::-1]
    for last in before[:1]:
        others = tuple(channel.name for channel in before[1:])
        kinds = {last.name: Kind.ECG}
        [stated], [channel] = (
            read_recording(
                example, ReadOptions(kinds=kinds, units={last.name: unit}, skip=others)
            ).channels
            for unit in ("mV", "V")
        )
        assert (channel.kind, channel.unit) == (Kind.ECG, "mV")
        np.testing.assert_allclose(channel.values, stated.values * 1000, rtol=1e-6)


@pytest.mark.parametrize("kept", [0, 0.001, 0.02, 0.6])
def test_a_file_cut_short_is_read_in_part_or_refused_by_name(example, tmp_path, kept):
    groups = group_files(example.parents[1].rglob("*.*")).recordings
    for file in next((group.files for group in groups if example in group.files), ()):
        shutil.copyfile(file, tmp_path / file.name)
    data = example.read_bytes()
    (cut := tmp_path / example.name).write_bytes(data[: int(len(data) * kept)])
    try:
        outcome = summarise(read_recording(cut))
    except InputError as error:
        outcome = str(error)
    if isinstance(outcome, str):
        assert example.name in outcome
        assert str(tmp_path) not in outcome
    else:
        whole = summarise(read_recording(example))
        assert outcome["events"] <= whole["events"]
        assert sum(c["samples"] for c in outcome["channels"]) <= sum(
            c["samples"] for c in whole["channels"]
        )


def test_every_real_file_is_in_a_readable_group_or_set_aside_with_a_reason(real_data):
    paths = {path for path in real_data("formats").rglob("*") if path.is_file()}
    grouping = group_files(paths)
    grouped = {file for group in grouping.recordings for file in group.files}
    assert grouped | set(dict(grouping.others)) == paths
    assert all(path.name in reason and path not in grouped for path, reason in grouping.others)
    refused = set()
    for group in grouping.recordings:
        try:
            read_group(group)
        except InputError:
            refused.add(group.name)
    assert refused <= {"SOURCES.tsv", "Time_logs.xlsx"}


def test_importing_the_registry_loads_no_reader():
    heavy = "{'polars', 'scipy', 'mne', 'wfdb', 'pyxdf', 'av', 'edfio', 'bioread'}"
    script = f"import sys, processing.readers; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
