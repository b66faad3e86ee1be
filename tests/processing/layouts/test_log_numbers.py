"""Simulated logs in milliseconds, as a spreadsheet saves them again."""

import pytest

from processing.errors import InputError
from processing.layouts import load_study
from processing.layouts.answers import Content
from processing.layouts.logs import read_log
from processing.layouts.meanings import guess_meanings
from processing.readers.devices.events import read_events
from processing.readers.ratings import read_ratings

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


def twelve_trials(folder, header, row, **answers):
    (folder / "P01.csv").write_text("\n".join([header, *map(row, range(1, 13))]))
    [visit] = load_study(folder, answers={"*.csv": answers}).visits
    return [(trial.onset_s, trial.duration_s) for trial in visit.trials[:2]]


def screen(number):
    return f"image,s{number}.jpg,{9000 * number},5"


def ending_at(column):
    columns = {"stimulus": "stimulus", column: "end"}
    return {"content": "trials", "columns": columns, "duration_s": 6}


@pytest.mark.parametrize(
    "header",
    [
        "Trial type,stimulus,Time elapsed,response",
        "trial_index,stimulus,time_elapsed,response",
        "plugin_version,stimulus,ended,response",
        "canvas_backend,stimulus,ended,response",
        "DataFile.Basename,stimulus,ended,response",
    ],
)
def test_a_log_is_known_by_the_columns_that_it_has_left(tmp_path, header):
    answers = ending_at(header.split(",")[2])
    assert twelve_trials(tmp_path, header, screen, **answers) == [(3, 6), (12, 6)]


def test_with_none_left_the_unit_is_asked_for(tmp_path):
    header, answers = "kind,stimulus,elapsed,response", ending_at("elapsed")
    with pytest.raises(InputError, match="has no “start” column"):  # and is no recording
        twelve_trials(tmp_path, header, screen)
    with pytest.raises(InputError, match=r"“elapsed” states no unit.* 28 hours"):
        twelve_trials(tmp_path, header, screen, **answers)
    assert twelve_trials(tmp_path, header, screen, **answers, time_unit="ms") == [(3, 6), (12, 6)]


def test_a_log_that_looks_like_a_sheet_of_trials_is_asked_too(tmp_path):
    log = "subject,stimulus,onset,duration", lambda n: f"1,s{n},{9000 * n},6000"
    with pytest.raises(InputError, match="“duration” states no unit"):
        twelve_trials(tmp_path, *log)
    assert twelve_trials(tmp_path, *log, time_unit="ms") == [(9, 6), (18, 6)]
    assert twelve_trials(tmp_path, *log, time_unit="s") == [(9000, 6000), (18000, 6000)]


@pytest.mark.parametrize("anchor", ["onset", "end"])
def test_the_unit_of_the_lengths_puts_bare_onsets_in_doubt(tmp_path, anchor):
    header, early = f"subject,stimulus,{anchor},duration (ms)", 6 * (anchor == "end")
    answers = {
        "content": "trials",
        "columns": {"stimulus": "stimulus", anchor: anchor, "duration (ms)": "duration"},
    }
    spans = [(9 - early, 6), (18 - early, 6)]
    in_ms, in_s = (lambda n: f"1,s{n},{900 * n},600"), (lambda n: f"1,s{n},{9 * n},6000")
    with pytest.raises(InputError, match=f"“{anchor}” states no unit"):
        twelve_trials(tmp_path, header, in_ms, **answers)
    told = twelve_trials(tmp_path, header, in_ms, **answers, time_unit="ms")
    assert [(round(10 * onset), 10 * length) for onset, length in told] == spans
    assert twelve_trials(tmp_path, header, in_s, **answers) == spans


@pytest.mark.parametrize(
    ("header", "onset", "answers"),
    [
        ("start (ms);duration (ms)", "{}.000", {}),
        ("start (s);duration (ms)", "{}", {}),
        ("start;duration", "{}.000", {"time_unit": "ms"}),
    ],
)
def test_a_sheets_thousands_points_are_no_fractions_of_a_ms(tmp_path, header, onset, answers):
    sheet = f"subject;stimulus;{header}", lambda n: f"1;s{n};{onset.format(9 * n)};6.000"
    with pytest.raises(InputError, match="could set off decimals or thousands"):
        twelve_trials(tmp_path, *sheet, **answers)


@pytest.mark.parametrize(("read", "column"), [(read_events, "marker"), (read_ratings, "valence")])
def test_nor_are_those_of_events_or_ratings(tmp_path, read, column):
    (path := tmp_path / "P01.csv").write_text(f"time (ms);{column}\n0;5\n1.000;6\n2.000;7")
    with pytest.raises(InputError, match=r"line 3.*“1.000” could set off decimals or thousands"):
        read(path)


def test_a_sheets_onsets_show_that_its_lengths_have_decimals(tmp_path):
    sheet = "subject,stimulus,start (ms),duration (ms)", lambda n: f"1,s{n},{9000 * n}.000,500.125"
    assert twelve_trials(tmp_path, *sheet) == [(9, 0.500125), (18, 0.500125)]


def test_a_programs_times_that_were_made_seconds_are_not_read_as_milliseconds(tmp_path):
    log = "ExperimentName,stimulus,ended", lambda n: f"films,s{n},{9 * n}"
    with pytest.raises(InputError, match="“ended” states no unit, and read as milliseconds"):
        twelve_trials(tmp_path, *log, **ending_at("ended"))
    assert twelve_trials(tmp_path, *log, **ending_at("ended"), time_unit="s") == [(3, 6), (12, 6)]
