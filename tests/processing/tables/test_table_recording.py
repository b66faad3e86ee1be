from datetime import UTC, datetime

import numpy as np
import pytest
import xlsxwriter

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers import limits, table_columns, table_recording, table_source
from processing.readers.guess import guess_kind
from processing.readers.recording import ReadOptions
from processing.readers.table import load_table
from processing.readers.text import decode
from processing.readers.units import convert
from processing.signals import Event


def read(path, scratch=None, **options):
    return table_recording.read(path, ReadOptions(**options), scratch)


def rows(header, row, count=20):
    return "\n".join([header, *(row(n) for n in range(count))]) + "\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["°C", "time,EDA (µS)\n0,1\n", "“a”,€\n", "ÄÖÜ;ß"])
def test_short_text_keeps_its_symbols(text, encoding):
    assert decode(text.encode(encoding), "a.csv") == text


@pytest.mark.parametrize("text", ["−2,3\n", "id,ok\n1,✓\n2,✗\n", "P\u200b01,a\u202fb"])
def test_symbols_in_utf_8_are_not_taken_for_windows_1252(text):
    assert decode(text.encode(), "a.csv") == text


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\ntime;eda\n0;1.234,5\n0,5;-2\n1;3\n",
        'time,eda\n0,"1,234.5"\n0.5,−2\n1,3\n,\nTotal,1235.5\n',
        "```\ntime  eda\n 0.0  1234.5\n 0.5  -2\n 1.0  3\n```\n",
        "# time,eda\n0,1.2345e3\n# paused, briefly\n0.5,(2)\ntime,eda\n1,3",
        "Study,pilot\nRate,2\n\nClock,Skin\ntime,eda\n0,1234.5\n0.5,-2\n1,3\n",
        ",time,eda\n0,0,1234.5\n1,0.5,-2\n2,1,3\n",
        "time\teda\n0,0\t1 234,5\n0,5\t-2,0\n1,0\t3,0\n",
    ],
)
def test_untidy_tables_read_like_the_clean_one(saved, text):
    (channel,) = read(saved(text)).channels
    assert (channel.name, channel.rate_hz, list(channel.values)) == ("eda", 2, [1234.5, -2, 3])


def test_one_column_with_decimal_commas_is_one_channel(saved):
    (channel,) = read(saved("EDA\n1,5\n2,25\n3\n"), rate_hz=4).channels
    assert list(channel.values) == [1.5, 2.25, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("time,eda\n", "header but no rows"),
        ("time,eda\n0,1\n1,2\nsoon,3\n4,5\n", "line 4, column “time”: “soon” is not a number"),
        ("time,eda\n0,1\n1,2\n2,2,5\n4,5\n", "line 4: 3 cells"),
        ('time,eda\n0,"1,234"\n1,"2,345"\n', "decimals or thousands"),
        ("time;ppi\n0;1.117\n1;882\n2;1.020\n", "decimals or thousands"),
        ('time,eda,note\n0,1,"a\n1,2,b\n2,3,c\n', "line 2: a quotation mark is never closed"),
        ("time (s),eda\n3,1\n2,1\n1,1\n", "run backwards"),
        ("subject,time,eda\n1,0,1\n1,0.5,1\n2,0,1\n", "several people"),
        ("a," * (limits.MAX_COLUMNS + 1) + "\n" + "1," * (limits.MAX_COLUMNS + 1), "4,096 columns"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


def test_lines_are_counted_through_titles_gaps_and_quoted_breaks(saved):
    table = load_table(saved('Title\n\nid,note,age\n007,"two\nlines",30\n\n008,x,41\n'))
    assert (table.texts("id"), list(table.lines)) == (["007", "008"], [4, 7])
    assert table.shape.preamble == (("Title",),)


@pytest.mark.parametrize(
    ("header", "step", "options", "rate_hz"),
    [
        ("time,eda", 0.25, {}, 4),
        ("time,eda", 250, {}, 4),
        ("time,ecg", 4, {}, 250),
        ("time,ecg", 4000, {}, 250),
        ("time,hr", 1, {}, 1),
        ("time_ms,eda", 1, {}, 1000),
        ("time,eda", 1, {}, None),
        ("time,ecg", 1, {}, None),
        ("time,eda", 1, {"time_unit": "s"}, 1),
        ("time,ecg", 1, {"rate_hz": 256}, 256),
        ("sample,eda", 1, {}, None),
        ("Sampling rate: 32 Hz\nsample,eda", 1, {}, 32),
    ],
)
def test_a_rate_is_found_only_where_there_is_one_reading(saved, header, step, options, rate_hz):
    (channel,) = read(saved(rows(header, lambda n: f"{n * step},5.5")), **options).channels
    assert channel.rate_hz == rate_hz


def test_timestamps_win_over_the_stated_rate_and_the_drift_is_reported(saved):
    recording = read(saved(rows("time,ecg", lambda n: f"{n / 250.025:.9f},1", 5000)), rate_hz=250)
    assert recording.channels[0].rate_hz == pytest.approx(250.025)
    assert "+100 ppm" in recording.notes[0]


@pytest.mark.parametrize(
    ("header", "cell", "started_at"),
    [
        ("time", "2024-03-14T15:30:0{}+05:30", datetime(2024, 3, 14, 10, tzinfo=UTC)),
        ("time", "171041040{}", datetime(2024, 3, 14, 10, tzinfo=UTC)),
        ("time", "3/14/2024 10:00:0{} PM", datetime(2024, 3, 14, 22)),
        ("time", "14 Mar 2024 10:00:0{}", datetime(2024, 3, 14, 10)),
        ("date,time", "14.03.2024,10:00:0{}", datetime(2024, 3, 14, 10)),
        ("time", "01/02/2024 10:00:0{}", None),
    ],
)
def test_the_start_is_read_unless_its_date_is_ambiguous(saved, header, cell, started_at):
    recording = read(saved(rows(f"{header},eda", lambda n: f"{cell.format(n)},5", 5)))
    assert (recording.started_at, recording.channels[0].rate_hz) == (started_at, 1)
    assert bool(recording.notes) == (started_at is None)


def test_one_unusable_column_or_cell_does_not_lose_the_rest(saved):
    text = rows("time,eda,ecg,resp", lambda n: f"{n / 100},{'err' if n == 7 else 5},,{n}")
    recording = read(saved(text))
    assert [c.name for c in recording.channels] == ["eda", "resp"]
    assert np.flatnonzero(np.isnan(recording.channels[0].values)).tolist() == [7]
    assert "line 9" in recording.notes[0]
    assert "“ecg” was left out" in recording.notes[1]


def test_a_slower_sensor_in_the_same_table_keeps_its_own_rate(saved):
    text = rows("time,ecg,eda", lambda n: f"{n / 100},1,{'' if n % 25 else n}", 200)
    eda = read(saved(text)).channels[1]
    assert (eda.rate_hz, len(eda.values)) == (4, 8)


def test_labels_become_events_even_in_a_column_that_starts_empty(saved):
    text = rows("time,eda,marker", lambda n: f"{n / 4},5,{'go' if 900 <= n < 908 else ''}", 1000)
    recording = read(saved(text))
    assert (recording.events, recording.notes) == ((Event(225, "go", 2),), ())


def test_corrections_set_kind_and_unit_and_leave_channels_out(saved):
    path = saved(rows("time,A,B", lambda n: f"{n / 4},200,1"))
    (channel,) = read(path, kinds={"A": "eda"}, units={"A": "kOhm"}, skip=["B"]).channels
    assert (channel.kind, channel.unit, channel.values[0]) == (Kind.EDA, "µS", 5)


def test_a_workbook_is_read_from_the_sheet_that_holds_the_data(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write(0, 0, "Notes")
        sheet = book.add_worksheet()
        for row, cells in enumerate([["time", "ECG (V)"], [0, 1.25e-4], [0.01, 2e-4], [0.02, 0]]):
            sheet.write_row(row + 2, 1, cells)
    (channel,) = read(tmp_path / "a.xlsx").channels
    assert (channel.rate_hz, list(channel.values)) == (100, pytest.approx([0.125, 0.2, 0]))


def test_a_workbook_with_a_far_off_cell_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "eda")
        sheet.write("CV400000", 1)
    with pytest.raises(InputError, match="reaches to column CV and row 400,000"):
        read(tmp_path / "a.xlsx")


def test_a_long_table_streams_through_scratch_files(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(table_source, "HEAD_BYTES", 500)
    monkeypatch.setattr(table_source, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(table_columns, "HELD_BYTES", 10_000)
    cells = {2000: "2000.5", 2500: "oops"}
    path = saved(rows("time_ms,bvp", lambda n: f"{n},{cells.get(n, n)}", 3000))

    recording = read(path, tmp_path)

    expected = np.arange(3000.0)
    expected[[2000, 2500]] = 2000.5, np.nan
    np.testing.assert_array_equal(recording.channels[0].values, expected)
    assert not recording.channels[0].values.flags.writeable
    assert "line 2502" in recording.notes[0]


@pytest.mark.parametrize(
    ("name", "unit", "kind"),
    [
        ("Chest_ECG2", "", "ecg"),
        ("ECG rate", "", "heart_rate"),
        ("Pulse", "bpm", "heart_rate"),
        ("RR", "ms", "beat_interval"),
        ("channel 3", "uS", "eda"),
        ("GSR", "kOhms", "eda"),
        ("GSR", "V", "other"),
        ("Pupil left", "px", "other"),
        ("Fp1", "uV", "eeg"),
        ("attempt", "", "other"),
    ],
)
def test_kinds_are_guessed_from_name_and_unit(name, unit, kind):
    assert guess_kind(name, unit) == kind


@pytest.mark.parametrize(
    ("value", "unit", "kind", "expected"),
    [
        (98.6, "°F", Kind.TEMPERATURE, 37),
        (300, "K", Kind.TEMPERATURE, 26.85),
        (500, "μV", Kind.ECG, 0.5),
        (2, "MOhm", Kind.EDA, 0.5),
        (0, "Ohm", Kind.EDA, np.nan),
        (0.8, "s", Kind.BEAT_INTERVAL, 800),
        (9.80665, "m/s^2", Kind.ACCELERATION, 1),
    ],
)
def test_units_are_converted_to_the_kinds_own(value, unit, kind, expected):
    values, held_unit = convert(np.array([value], float), unit, kind)
    assert (values[0], held_unit) == (pytest.approx(expected, nan_ok=True), kind.unit)


@pytest.mark.parametrize(
    ("name", "value", "kind", "held"),
    [
        ("pulse", 72, "heart_rate", 72),
        ("ibi", 0.8, "beat_interval", 800),
        ("gsr", 250_000, "other", 250_000),
        ("temp", 92, "other", 92),
        ("rr", 14, "other", 14),
    ],
)
def test_a_name_is_not_believed_against_its_values(saved, name, value, kind, held):
    recording = read(saved(rows(f"time (s),{name}", lambda n: f"{n},{value}")))
    assert (recording.channels[0].kind, recording.channels[0].values[0]) == (kind, held)
    assert "has no unit" in recording.notes[0]


def test_a_rate_is_not_accepted_as_a_waveform():
    with pytest.raises(InputError, match="“bpm” cannot be converted"):
        convert(np.ones(2), "bpm", Kind.ECG)


def test_a_real_bedside_monitor_export(real_data):
    recording = read(next(real_data("formats").rglob("bidmc_01_Signals.csv")))
    assert [c.kind for c in recording.channels] == ["respiration", "ppg", "ecg", "ecg", "ecg"]
    assert {(c.rate_hz, len(c.values)) for c in recording.channels} == {(125, 60_001)}
    assert recording.channels[1].values[:2].tolist() == [0.43597, 0.43206]


@pytest.mark.parametrize("gap", ["NA", "NaN", '""'])
def test_a_row_of_missing_values_keeps_its_place(saved, gap):
    (channel,) = read(saved(rows("ecg", lambda n: gap if n == 5 else f"{n}.5"))).channels
    assert (len(channel.values), np.isnan(channel.values[5]), channel.values[6]) == (20, True, 6.5)


def test_empty_rows_among_untimed_samples_are_reported(saved):
    recording = read(saved(rows("ecg,eda", lambda n: "," if n in (5, 6) else f"{n}.5,1")))
    assert recording.notes[0].startswith("2 empty rows")


@pytest.mark.parametrize(
    "line",
    ["Sampling rate: 1,000 Hz", "Sample rate,1e3", "Sampling rate (samples/s): 1000", "fs=1 kHz"],
)
def test_a_stated_rate_in_any_spelling(saved, line):
    assert read(saved(rows(f"{line}\necg,eda", lambda n: f"{n}.5,1"))).channels[0].rate_hz == 1000


@pytest.mark.parametrize(
    ("header", "time"),
    [
        (",ECG", "{:.2f}"),
        (",ECG", "0 days 00:00:{:09.6f}"),
        ("time,ECG", "00:{:05.2f}"),
        ("'Elapsed time','ECG'\n'hh:mm:ss.mmm','mV'", "'0:{:06.3f}'"),
    ],
)
def test_times_as_pandas_and_physionet_write_them(saved, header, time):
    (channel,) = read(saved(rows(header, lambda n: f"{time.format(n / 100)},{n % 3}"))).channels
    assert (channel.name, channel.kind, channel.rate_hz) == ("ECG", Kind.ECG, 100)


def test_one_sensors_time_column_never_times_another(saved):
    path = saved(rows("time,eda,time,ecg", lambda n: f"{n / 4},1,{n / 100},2"))
    with pytest.raises(InputError, match="two time columns that differ"):
        read(path)
    assert (
        len(read(saved(rows("time,eda,time,ecg", lambda n: f"{n / 4},1,{n / 4},2"))).channels) == 2
    )


def test_a_letter_is_a_unit_only_if_the_values_agree(saved):
    text = rows("time_s,ecg_V,ECG V,temp_F,skt_F", lambda n: f"{n / 100},0.001,0.5,91.4,33")
    assert [c.values[0] for c in read(saved(text)).channels] == pytest.approx([1, 0.5, 33, 33])


def test_flags_for_start_and_end_do_not_make_a_log_of_trials(saved):
    text = rows("time,eda,start_flag,end_flag", lambda n: f"{n / 4},1,0,0")
    assert read(saved(text)).channels[0].rate_hz == 4


def test_a_label_in_another_letter_case_does_not_split_its_event(saved):
    path = saved("time (s),eda,phase\n0,1,rest\n1,2,Film\n2,3,film\n3,4,film\n")
    events = table_recording.read(path, ReadOptions()).events
    assert [(event.label, event.duration_s) for event in events] == [("rest", 1), ("Film", 3)]
