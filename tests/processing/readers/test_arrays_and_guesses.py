"""Files that say little about themselves: nothing is assumed, and a name is checked by values."""

import h5py
import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from processing.errors import InputError
from processing.readers import read_recording
from processing.readers.recording import ReadOptions

WAVE = np.sin(np.arange(500) / 10).round(4)


def described(path, **options):
    channels = read_recording(path, ReadOptions(**options)).channels
    return [(c.name, c.kind, c.rate_hz, len(c.values)) for c in channels]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"ecg": WAVE}, [("ecg", "ecg", None, 500)]),
        ({"ecg": WAVE, "Fs": 250, "onsets": [1, 9]}, [("ecg", "ecg", 250, 500)]),
        ({"t": np.arange(500) / 50 + 7, "eda": WAVE + 5}, [("eda", "eda", 50, 500)]),
        (
            {"ecg": WAVE, "ecg_fs": 250, "eda": {"data": WAVE[:8] + 5, "srate": 4}},
            [("ecg", "ecg", 250, 500), ("eda", "eda", 4, 8)],
        ),
        (
            {"data": np.c_[WAVE, WAVE + 5], "labels": ["ECG100C", "GSR"], "isi": 2}
            | {"units": ["mV", "microsiemens"], "isi_units": "ms"},
            [("ECG100C", "ecg", 500, 500), ("GSR", "eda", 500, 500)],
        ),
    ],
)
def test_matlab_variables(tmp_path, variables, expected):
    scipy.io.savemat(tmp_path / "a.mat", variables)
    assert described(tmp_path / "a.mat") == expected


def test_one_answer_about_the_rate_is_not_used_for_arrays_of_two_lengths(tmp_path):
    np.savez(path := tmp_path / "a.npz", ecg=WAVE, eda=WAVE[:8] + 5)
    assert described(path, rate_hz=250) == [("ecg", "ecg", 250, 500)]
    assert "“eda” was left out" in read_recording(path).notes[0]
    assert described(path, rate_hz=4, skip=["ecg"]) == [("eda", "eda", 4, 8)]


def test_matlab_7_3_is_read_unless_it_points_to_other_files(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.create_dataset("ecg", data=WAVE[None]).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert described(path) == [("ecg", "ecg", None, 500)]
    with h5py.File(path, "r+") as file:
        file["more"] = h5py.ExternalLink(tmp_path / "other.mat", "/ecg")
    with pytest.raises(InputError, match="other files"):
        read_recording(path)


@pytest.mark.parametrize("turned", [False, True])
def test_a_numpy_matrix_lies_either_way(tmp_path, turned):
    matrix = np.c_[WAVE, -WAVE]
    np.save(tmp_path / "a.npy", matrix.T if turned else matrix)
    first, second = read_recording(tmp_path / "a.npy").channels
    assert (first.rate_hz, list(second.values)) == (None, list(-WAVE))


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.zeros((4, 3, 50)), "4 × 3 × 50"), (np.array([{"a": 1}]), "Python objects")],
)
def test_arrays_that_are_no_recording(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        read_recording(tmp_path / "a.npy")


@given(st.sampled_from([",", ";", "\t", " ", ", "]), st.booleans(), st.sampled_from([60, 200_000]))
def test_samples_in_one_row(tmp_path_factory, separator, numbered, count):
    values = np.resize(WAVE, 60 if numbered else count)
    row = separator.join(map(str, values.tolist()))
    row = row.replace(".", ",") if separator == ";" else row
    path = tmp_path_factory.mktemp("row") / "P01_ecg.csv"
    path.write_text((separator.join(map(str, range(60))) + "\n") * numbered + row + "\n")
    [ecg] = read_recording(path).channels
    assert (ecg.kind, ecg.rate_hz) == ("ecg", None)
    np.testing.assert_array_equal(ecg.values, values)


def test_named_rows_are_channels_but_a_wide_table_is_a_table(write):
    rows = {"time (s)": np.arange(500) / 50, "EDA (nS)": WAVE + 5000}
    text = "".join(f"{name},{','.join(map(str, row))}\n" for name, row in rows.items())
    [eda] = read_recording(write("a.csv", text)).channels
    assert (eda.rate_hz, eda.values[0]) == (50, 5)
    wide = read_recording(write("b.csv", (",".join(["1.5"] * 128) + "\n") * 300))
    assert (len(wide.channels), len(wide.channels[0].values)) == (128, 300)


@pytest.mark.parametrize(
    ("columns", "kind", "first"),
    [
        ({"acc": WAVE + 70}, "other", 70),
        ({"acc": (WAVE > 0) * 1}, "other", 0),
        ({"acc": WAVE}, "acceleration", 0),
        ({"acc_z": WAVE * 0 + 9.80665, "acc_x": WAVE, "acc_y": WAVE}, "acceleration", 1),
        ({"acc_z": WAVE * 0 + 64, "acc_x": WAVE, "acc_y": WAVE}, "other", 64),
        ({"hr": WAVE * 3 + 70}, "heart_rate", 70),
        ({"hr": WAVE * 60 + 128}, "ppg", 128),
        ({"hr": WAVE * 0 + 800}, "other", 800),
        ({"pupil": np.where(WAVE > 0, 3.5, -1)}, "pupil", np.nan),
        ({"temp": WAVE * 0 + 1.2}, "other", 1.2),
        ({"sample": WAVE + 2}, "other", 2),
    ],
)
def test_a_guess_from_a_name_must_fit_the_values(write, columns, kind, first):
    table = np.column_stack([np.arange(500) / 64, *columns.values()])
    text = "\n".join(
        [",".join(["time (s)", *columns]), *(",".join(map(str, row)) for row in table)]
    )
    channel = read_recording(write("a.csv", text)).channels[0]
    assert (channel.kind, channel.values[0]) == (kind, pytest.approx(first, nan_ok=True))


@pytest.mark.parametrize("extra", ["5.5,7", "5.5,film"])
def test_a_cell_that_only_a_late_row_adds(write, extra):
    rows = [f"{n / 10},{extra if n == 900 else 5.5}" for n in range(1000)]
    assert described(write("a.csv", "\n".join(["time,eda", *rows])))[0] == ("eda", "eda", 10, 1000)


@pytest.mark.parametrize("shifted", ["90.0,1,234.5", "90.0,5,5"])
def test_a_comma_within_a_number_adds_no_column(write, shifted):
    rows = [shifted if n == 900 else f"{n / 10},5.5" for n in range(1000)]
    with pytest.raises(InputError, match="line 902: 3 cells"):
        read_recording(write("a.csv", "\n".join(["time,eda", *rows])))
