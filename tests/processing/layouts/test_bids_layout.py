"""Other labs' BIDS data sets: simulated sessions, and real runs from the standard's examples."""

import gzip
import json

import edfio
import numpy as np
import pytest

from processing.errors import InputError
from processing.layouts import load_study, read_study
from processing.study import Scale

EVENTS = (
    "onset\tduration\ttrial_type\tstim_file\tvalence\tresponse_time\n"
    "2\t5\tfear\tfilms/storm.mp4\t2\t0.4\n3\t0.5\tprobe\tn/a\tn/a\tn/a\n9\tn/a\tkey\tn/a\tn/a\t1\n"
)
PHYSIO = {"SamplingFrequency": 10, "StartTime": -1, "Columns": ["eda"]}
FILES = {
    "dataset_description.json": '{"Name": "Films"}',
    "participants.tsv": "participant_id\tage\tconsent\nsub-01\t30\tyes\n",
    "task-films_physio.json": json.dumps(PHYSIO),
    "task-films_events.json": '{"valence": {"Minimum": 1, "Maximum": 9}}',
    "task-films_events.tsv": EVENTS,
    "stimuli/films/storm.mp4": "",
    "sub-01/ses-a/beh/sub-01_ses-a_task-films_run-1_physio.tsv.gz": gzip.compress(b"1\n" * 200),
    "sub-01/ses-a/beh/sub-01_ses-a_task-films_run-2_physio.tsv.gz": gzip.compress(b"2\n" * 200),
    "sub-02/ses-a/beh/sub-02_ses-a_task-films_events.tsv": EVENTS,
    "derivatives/x/dataset_description.json": "{}",
    "derivatives/x/sub-09/beh/sub-09_task-films_events.tsv": EVENTS,
}
SCANS = (
    "filename\tacq_time\n"
    "beh/sub-01_ses-a_task-films_run-1_physio.tsv.gz\t1925-01-01T10:05:00\n"
    "beh/sub-01_ses-a_task-films_run-2_physio.tsv.gz\t1925-01-01T10:00:00\n"
)


def saved(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def test_people_stimuli_and_consent(tmp_path):
    plan = read_study(saved(tmp_path, FILES), tmp_path)
    people = [(p.code, p.attributes.get("age"), p.consented) for p in plan.participants]
    assert people == [("01", "30", True), ("02", None, False)]
    assert [(s.code, s.media.name) for s in plan.stimuli] == [("storm", "storm.mp4")]
    markers = plan.visits[1](tmp_path).recordings[0].recording.events
    assert [event.label for event in markers] == ["fear", "probe", "key"]


@pytest.mark.parametrize(
    ("more", "onsets_s", "levels"),
    [({}, [2, 82], [1, 2]), ({"sub-01/ses-a/sub-01_ses-a_scans.tsv": SCANS}, [2, 302], [2, 1])],
)
def test_each_runs_trials_stay_on_its_own_samples(tmp_path, more, onsets_s, levels):
    visit = load_study(saved(tmp_path, FILES | more)).visits[0]
    assert [trial.onset_s for trial in visit.trials] == onsets_s
    for trial, signal, level in zip(visit.trials, visit.signals, levels, strict=True):
        assert (trial.onset_s - signal.start_s, signal.values[0]) == (3, level)
        [rating] = trial.ratings
        assert (trial.condition, rating.values[0], rating.scale) == ("fear", 2, Scale(1, 9))


def test_events_that_jump_years_are_queried(tmp_path):
    files = FILES | {"task-films_events.tsv": EVENTS + "1700000000\t5\tjoy\tn/a\t8\t1\n"}
    with pytest.raises(InputError, match=r"line 5.*19,676 days after the one on line 4"):
        load_study(saved(tmp_path, files))


def test_eeg_takes_its_kinds_from_the_list_of_channels(tmp_path):
    signals = [
        edfio.EdfSignal(np.linspace(0, 1000, 100), 10, label=name, physical_dimension="uV")
        for name in ("Cz", "EXG1", "Pz")
    ]
    stem = "sub-01/eeg/sub-01_task-rest"
    files = {
        "dataset_description.json": "{}",
        f"{stem}_events.tsv": "onset\tduration\n",
        f"{stem}_eeg.edf": edfio.Edf(signals).to_bytes(),
        f"{stem}_channels.tsv": "name\ttype\tstatus\nCz\tEEG\t\nEXG1\tECG\tgood\nPz\tEEG\tbad\n",
    }
    [visit] = load_study(saved(tmp_path, files)).visits
    assert [(s.name, s.kind, s.values[-1]) for s in visit.signals] == [
        ("Cz", "eeg", 1000),
        ("EXG1", "ecg", 1),
    ]


def test_the_standards_own_examples(real_data):
    examples = real_data("formats") / "formats/bids/bids-examples"
    [rest] = load_study(examples / "ds210").visits
    assert [signal.kind for signal in rest.signals] == ["ppg", "respiration"]
    [balloons] = load_study(examples / "ds001").visits
    assert (balloons.trials[0].onset_s, balloons.trials[0].duration_s) == (0.061, 0.772)
    [eyes] = load_study(examples / "eyetracking_eeg_ds007338").visits
    assert (eyes.participant, eyes.name, len(eyes.signals)) == ("EP10", "01", 3)
