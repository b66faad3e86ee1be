"""CASE and Stress-Predict are real. The WESAD and MAHNOB-HCI files are built from their layouts."""

import os
import pickle

import edfio
import numpy as np
import pytest

from processing.errors import InputError
from processing.layouts import load_study, read_study
from processing.layouts.array_pickle import load_arrays
from processing.study import Scale, TrialRole
from processing.windows import make_windows
from tests.requirements import real_file


def test_case_gives_its_published_windows():
    study = load_study(real_file("case-eda.zip"))
    windows = make_windows(study, 2)
    assert (len(study.participants), len(windows)) == (30, 18_930)
    assert set(windows.condition) == {"amusing", "boring", "relaxed", "scary"}
    clip = next(trial for trial in study.visits[0].trials if trial.role is TrialRole.STIMULUS)
    assert (clip.stimulus, clip.onset_s, clip.ratings[0].scale) == (
        "boring-1",
        221.55,
        Scale(0.5, 9.5),
    )


def test_case_signals_may_stop_before_the_ratings():
    visit = load_study(real_file("case-cardiac.zip")).visits[0]
    found = [(signal.kind, signal.rate_hz, int(signal.end_s)) for signal in visit.signals]
    assert found == [("ecg", 100, 1048), ("ppg", 100, 1048), ("eda", 100, 1048)]
    assert visit.trials[-1].ratings[0].times_s[-1] > 100


def test_case_with_all_eight_channels(real_data):
    signals = load_study(real_data("formats") / "formats" / "case").visits[0].signals
    assert [signal.unit for signal in signals] == ["mV", "%", "µS", "%", "°C", "µV", "µV", "µV"]
    assert (signals[2].rate_hz, signals[2].values[0]) == (1000, pytest.approx(11.749))


def test_stress_predict():
    study = load_study(real_file("stress-predict.zip"))
    assert (len(study.participants), sum(len(v.trials) for v in study.visits)) == (34, 238)
    assert study.pieces(study.visits[0], "eda")[0].start_s == -9


def wesad_content():
    labels = np.repeat([0, 1, 5, 2, 4, 0, 3, 4], 1400)
    chest = {name: np.full((len(labels), 1), 0.5) for name in ("ECG", "EDA", "EMG", "Resp", "Temp")}
    wrist = {"ACC": np.full((512, 3), 32.0), "BVP": np.ones((1024, 1)), "EDA": np.ones((64, 1))}
    return {"subject": "S2", "label": labels, "signal": {"chest": chest, "wrist": wrist}}


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_wesad(tmp_path, protocol):
    (tmp_path / "S2").mkdir()
    (tmp_path / "S2/S2.pkl").write_bytes(pickle.dumps(wesad_content(), protocol))
    (tmp_path / "S2/S2_quest.csv").write_text(
        "# Subj;S2;;\n# ORDER;Base;TSST;Medi 1;Fun;Medi 2;sRead\n# START;7.08;39.55\n"
        + "".join(f"# DIM;{n};{9 - n};;\n" for n in range(1, 6))
    )
    (visit,) = load_study(tmp_path).visits
    assert [(t.condition, t.onset_s, t.ratings[0].values[0]) for t in visit.trials] == [
        ("baseline", 2, 1),
        ("stress", 6, 2),
        ("meditation", 8, 3),
        ("amusement", 12, 4),
        ("meditation", 14, 5),
    ]
    found = {signal.name: (signal.rate_hz, signal.values[0]) for signal in visit.signals}
    assert (found["chest EMG"], found["wrist ACC z"]) == ((700, 500), (32, 0.5))


def test_a_pickle_as_python_2_wrote_it(tmp_path):
    (tmp_path / "S2.pkl").write_bytes(
        b"\x80\x02}U\x05labelcnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b"
        b"\x87R(K\x01K\x02\x85cnumpy\ndtype\nU\x02i2K\x00K\x01\x87R(K\x03U\x01<NNNJ\xff\xff\xff\xff"
        b"J\xff\xff\xff\xffK\x00tb\x89U\x04\x01\x00\xc8\x00tbs."
    )
    assert load_arrays(tmp_path / "S2.pkl")["label"].tolist() == [1, 200]


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_pickle_of_anything_but_numeric_arrays_is_refused_unrun(tmp_path):
    for content in (MakesFolder(tmp_path / "ran"), np.array([{}], object), np.sum, range(3)):
        (tmp_path / "S2.pkl").write_bytes(pickle.dumps({"label": content}))
        with pytest.raises(InputError, match="not a pickle of plain arrays"):
            load_arrays(tmp_path / "S2.pkl")
    assert not (tmp_path / "ran").exists()


def write_session(folder, clip, marks_s, answers='feltEmo="11" feltArsl="7" feltVlnc="8"'):
    folder.mkdir(parents=True)
    (folder / "session.xml").write_text(
        f'<session {answers} mediaFile="{clip}"><subject id="3"/></session>'
    )
    status = np.zeros(256 * 12, np.int32)
    for mark_s in marks_s:
        status[mark_s * 256 : mark_s * 256 + 20] = 16
    units = {"Fp1": "uV", "EXG1": "uV", "EXG8": "uV", "GSR1": "Ohm", "Temp": "Celsius"}
    signals = [
        edfio.BdfSignal(
            np.full(len(status), 200_000.0 if unit == "Ohm" else 30.0),
            256,
            label=label,
            physical_dimension=unit,
            physical_range=(0, 250_000 if unit == "Ohm" else 100),
        )
        for label, unit in units.items()
    ]
    whole = (-(2**23), 2**23 - 1)
    signals.append(edfio.BdfSignal(status.astype(float), 256, label="Status", physical_range=whole))
    edfio.Bdf(signals).write(folder / "Part_3_S_Trial1_emotion.bdf")


def test_mahnob_hci(tmp_path):
    write_session(tmp_path / "Sessions/2", "69.avi", [3, 9])
    write_session(tmp_path / "Sessions/3", "colorbars.avi", [], answers="")
    write_session(tmp_path / "Sessions/4", "55.avi", [3])
    write_session(tmp_path / "Sessions/10", "funny_f.avi", [2, 7])

    study = load_study(tmp_path)

    (visit,) = study.visits
    assert [(t.stimulus, t.duration_s, t.emotion) for t in visit.trials] == [
        ("69", 6, "amusement"),
        ("funny_f", 5, "amusement"),
    ]
    assert {r.dimension: r.values[0] for r in visit.trials[0].ratings} == {
        "valence": 8,
        "arousal": 7,
    }
    assert list(study.channels) == ["ecg", "eda", "eeg:fp1", "temperature"]
    second = study.pieces(visit, "eda")[1]
    assert (visit.trials[1].onset_s - second.start_s, second.values[0]) == (2, pytest.approx(5))
    assert study.pieces(visit, "ecg")[0].values[0] == pytest.approx(0.03, abs=1e-5)
    assert "Session 4 was skipped" in read_study(tmp_path, tmp_path).visits[0](tmp_path).notes[0]
