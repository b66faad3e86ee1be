"""Simulated logs in milliseconds, as a spreadsheet saves them again."""

import pytest

from processing.errors import InputError
from processing.layouts import load_study
from processing.layouts.answers import Content
from processing.layouts.logs import read_log
from processing.layouts.meanings import guess_meanings

HEADERS = {
    "OpenSesame": ("subject_parity", "film_onset", "film_offset"),
    "E-Prime": ("ExperimentName", "Film.OnsetTime", "Film.OffsetTime"),
}
every_program = pytest.mark.parametrize("program", HEADERS)


def spans_in(folder, program, *times):
    """By the columns that are guessed."""
    rows = [";".join(("stimulus", *HEADERS[program]))]
    rows += [f"clip{n};odd;{start};{end}" for n, (start, end) in enumerate(times)]
    (path := folder / "P01.csv").write_text("\n".join(rows))
    columns = guess_meanings(read_log(path), Content.TRIALS)
    answers = {"content": "trials", "columns": columns, "clock": "recording"}
    [visit] = load_study(folder, answers={"*.csv": answers}).visits
    return [(trial.onset_s, trial.duration_s) for trial in visit.trials]


@every_program
@pytest.mark.parametrize("mark", ["", " ", "\xa0", "\u202f", "'", "."])
def test_thousands_marks_that_leave_no_doubt_change_nothing(tmp_path, program, mark):
    times = [("6_000", "12_000"), ("1_200_000", "1_206_000")]
    saved = [[cell.replace("_", mark) for cell in row] for row in times]
    assert spans_in(tmp_path, program, *saved) == [(6, 6), (1200, 6)]


@every_program
@pytest.mark.parametrize("mark", ".,")
def test_a_mark_that_may_set_off_thousands_is_refused(tmp_path, program, mark):
    times = [(f"6{mark}000", f"12{mark}000"), (f"20{mark}000", f"26{mark}000")]
    with pytest.raises(InputError, match=f"“6{mark}000” could set off decimals or thousands"):
        spans_in(tmp_path, program, *times)


@pytest.mark.parametrize(
    "times",
    [
        [("500.125", "6500.125"), ("20000.000", "26000.000")],
        [("500,125", "6.500,125"), ("20.000,0", "26.000")],
    ],
)
def test_fractions_of_a_millisecond_are_read(tmp_path, times):
    first, second = spans_in(tmp_path, "OpenSesame", *times)
    assert (*first, *second) == pytest.approx((0.500125, 6, 20, 6))
