"""`valab inspect` and `valab beats`, whose output scripts depend on."""

import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile

import edfio
import numpy as np
import pytest

from processing.errors import InputError
from studies.recordings.management.commands import beats, inspect

PEAKS_S = np.arange(0.6, 20, 0.8)
ACQKNOWLEDGE = "P01.acq\n2 msec/sample\n2 channels\nECG100C\nVolts\nEDA100C\nmicrosiemens\n"


def run(module, *arguments):
    command = module.Command(stdout=io.StringIO())
    command.run_from_argv(["valab", "command", *map(str, arguments)])
    return command.stdout.getvalue()


def inspected(path):
    return json.loads(run(inspect, path, "--json"))


def simulated_ecg():
    times_s = np.arange(5000) / 250
    return np.exp(-(((times_s[:, None] - PEAKS_S) / 0.012) ** 2)).sum(1) + np.sin(times_s) / 20


def test_the_installed_command_prints_only_its_result_or_a_plain_error(tmp_path):
    def valab(*arguments):
        command = [sys.executable, "-m", "labsite", "inspect", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    (path := tmp_path / "skin.csv").write_text("GSR (kOhm)\n500\n300\n")
    (channel,) = json.loads(valab(path, "--json").stdout)["channels"]
    assert channel.pop("mean") == pytest.approx(8 / 3, rel=1e-12)
    expected = {"name": "GSR", "kind": "eda", "unit": "µS", "rate_hz": None, "samples": 2}
    assert expected.items() <= channel.items()

    failed = valab(tmp_path / "absent.edf")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr.startswith("Error: There is no file absent.edf")


@pytest.mark.parametrize("name", ["lead 2", "LEAD 2", "lead 2 (V)"])
def test_beats_in_a_channel_whose_name_says_nothing(tmp_path, name):
    rows = (f"{4 * n},0,{value:.5f}\n" for n, value in enumerate(simulated_ecg()))
    (path := tmp_path / "heart.csv").write_text("time,lead 1 (V),lead 2 (V)\n" + "".join(rows))
    found = run(beats, path, "--channel", name, "--kind", "ecg").split()
    np.testing.assert_allclose(np.array(found, float), PEAKS_S, atol=0.005)


def test_beats_count_from_the_file_whatever_its_runs_clock(tmp_path):
    path = tmp_path / "sub-1_task-rest_physio.tsv.gz"
    path.write_bytes(gzip.compress("\n".join(map(str, simulated_ecg())).encode()))
    sidecar = {"SamplingFrequency": 250, "StartTime": -22.3, "Columns": ["cardiac"]}
    (tmp_path / "sub-1_task-rest_physio.json").write_text(json.dumps(sidecar))
    found = run(beats, path, "--channel", "cardiac", "--kind", "ecg").split()
    np.testing.assert_allclose(np.array(found, float), PEAKS_S, atol=0.005)


def test_a_misspelt_channel_is_answered_with_the_nearest_and_with_repeats_numbered(tmp_path):
    (path := tmp_path / "heart.csv").write_text("time (s),ECG,ECG\n0,1,2\n0.01,1,2\n")
    with pytest.raises(InputError, match=r"Did you mean “ECG”\? Its channels: “ECG”, “ECG 2”"):
        run(beats, path, "--channel", "EKG", "--kind", "ecg")


@pytest.mark.parametrize(
    "table",
    [
        "CH1\tCH2\t\n3\t3\t\n" + "0.001\t2\t\n" * 3,
        "sec,CH1,CH2,\n,3 samples,3 samples,\n0,0.001,2,\n0.002,0.001,2,\n0.004,0.001,2,\n",
    ],
)
def test_an_acqknowledge_export_has_its_names_and_no_count_among_its_samples(tmp_path, table):
    (path := tmp_path / "P01.txt").write_text(ACQKNOWLEDGE + table)
    found = [
        (c["kind"], c["rate_hz"], c["samples"], c["mean"]) for c in inspected(path)["channels"]
    ]
    assert found == [("ecg", 500, 3, 1), ("eda", 500, 3, 2)]


@pytest.mark.parametrize("start", ["", "16000x0000.00", "\uff11\uff16" + "\uff10" * 8])
def test_an_e4_file_with_a_garbled_start_is_refused(tmp_path, start):
    (path := tmp_path / "EDA.csv").write_text(f"{start}\n4.000000\n0.1\n0.2\n", encoding="utf-8")
    with pytest.raises(InputError, match="does not begin with a Unix time"):
        inspected(path)


def test_rating_logs_show_their_own_rows(real_data):
    def real(pattern):
        return next(real_data("formats").rglob(pattern))

    (carma,) = inspected(real("20211213T073640.csv"))["channels"]
    assert (carma["samples"], carma["mean"]) == (26, pytest.approx(-0.5597))

    raw = np.loadtxt(real("sub1_joystick*"))[:, 1:]
    joystick = inspected(real("sub1_joystick*"))["channels"]
    assert [c["mean"] for c in joystick] == pytest.approx(5 + 4.5 * raw.mean(0) / 26_225)

    with real("Raw_Audio_Logs*").open() as file:
        rows = list(csv.DictReader(file))
    keys = ("Participant", "SessionID", "OriginalName")
    first = {
        row["VideoTime"]: float(row["Value"])
        for row in rows
        if all(row[key] == rows[0][key] for key in keys)
    }
    pagan = inspected(real("Raw_Audio_Logs*"))["channels"][0]
    assert (pagan["rate_hz"], pagan["samples"]) == (None, len(first))
    assert pagan["mean"] == pytest.approx(np.mean(list(first.values())))


def test_a_devices_channel_with_no_unit_is_checked_against_its_values(tmp_path):
    signals = [
        edfio.EdfSignal(np.array([0.9, 1.1]) * level, 1, label=label)
        for label, level in {"GSR": 200_000, "EDA": 5, "Pulse": 70, "C3-M2": 20}.items()
    ]
    edfio.Edf(signals).write(tmp_path / "night.edf")
    kinds = [channel["kind"] for channel in inspected(tmp_path / "night.edf")["channels"]]
    assert kinds == ["other", "eda", "heart_rate", "eeg"]


def test_tobii_pupil_sizes_with_three_decimals_after_a_comma(tmp_path):
    rows = "".join(f"{10 * n}\t3,125\n" for n in range(30))
    (path := tmp_path / "eyes.tsv").write_text(f"Recording timestamp\tPupil diameter left\n{rows}")
    assert inspected(path)["channels"][0]["mean"] == 3.125


@pytest.mark.parametrize("others", [["info.txt"], ["TEMP.csv", "notes.docx"]])
def test_an_e4_zip_with_fewer_or_other_files(tmp_path, others):
    with zipfile.ZipFile(tmp_path / "P01.zip", "w") as archive:
        for name in ["EDA.csv", *others]:
            archive.writestr(f"session/{name}", "1600000000.00\n4.00\n1\n3\n")
    assert inspected(tmp_path / "P01.zip")["channels"][0]["mean"] == 2


def test_a_sidecar_above_a_lone_data_folder(tmp_path):
    (path := tmp_path / "beh" / "sub-1_task-x_physio.tsv.gz").parent.mkdir()
    path.write_bytes(gzip.compress(b"1.5\n2.5\n"))
    (tmp_path / "task-x_physio.json").write_text('{"SamplingFrequency": 50, "Columns": ["eda"]}')
    assert inspected(path)["channels"][0]["rate_hz"] == 50
