"""However a table is saved, it reads like the clean one; whatever is in it, it never crashes."""

import gzip
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from processing.errors import InputError
from processing.layouts.sheets import read_participants, read_stimuli
from processing.layouts.trial_sheet import read_trials
from processing.readers import table_recording
from processing.readers.ratings import read_ratings
from processing.readers.recording import ReadOptions
from processing.readers.regularise import regularise

START = datetime(2024, 3, 14, 23, 59, 59, tzinfo=UTC)
CLOCKS = {
    "s": lambda s: f"{s:.4f}",
    "ms": lambda s: f"{s * 1000:.1f}",
    "unix": lambda s: f"{(START.timestamp() + s) * 1000:.0f}",
    "iso": lambda s: (START + timedelta(seconds=s)).isoformat(),
    "day first": lambda s: f"{START + timedelta(seconds=s):%d/%m/%Y %H:%M:%S.%f}",
    "time of day": lambda s: f"{START + timedelta(seconds=s):%H:%M:%S.%f}",
}
habits = st.fixed_dictionaries(
    {
        "separator": st.sampled_from([",", ";", "\t", "|", ", "]),
        "decimal": st.sampled_from(".,"),
        "line end": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "clock": st.sampled_from(sorted(CLOCKS)),
        "title": st.sampled_from(
            [[], ["Pilot study", ""], ["# exported 2024-03-14", "Site: Köln"]]
        ),
        "units row": st.booleans(),
        "upper case": st.booleans(),
        "quoted": st.booleans(),
        "trailing separator": st.booleans(),
        "empty row": st.booleans(),
        "gzip": st.booleans(),
    }
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "table.csv"


def as_saved(samples, rate_hz, habit):
    clock = habit["clock"]
    names, units = ["time", "eda", "skin temp"], [clock if clock in ("s", "ms") else "", "µS", "°C"]
    names = [name.upper() if habit["upper case"] else name for name in names]
    rows = [[f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)]]
    if habit["units row"]:
        rows = [names, units]
    for number, values in enumerate(samples):
        cells = [CLOCKS[clock](number / rate_hz), *(f"{value:.2f}" for value in values)]
        rows.append([cell.replace(".", habit["decimal"]) for cell in cells])
    quoted = habit["quoted"] or habit["decimal"] in habit["separator"]
    lines = [
        habit["separator"].join(
            [f'"{cell}"' if quoted else cell for cell in row] + [""] * habit["trailing separator"]
        )
        for row in rows
    ]
    if habit["empty row"]:
        lines.insert(len(lines) - 2, "")
    data = habit["line end"].join([*habit["title"], *lines, ""]).encode(habit["encoding"])
    return gzip.compress(data) if habit["gzip"] else data


@settings(max_examples=150)
@given(
    hundredths=st.lists(st.tuples(*[st.integers(-200_000, 200_000)] * 2), min_size=4, max_size=12),
    rate_hz=st.sampled_from([1, 4, 20, 250]),
    habit=habits,
)
def test_every_way_of_saving_gives_the_same_recording(path, hundredths, rate_hz, habit):
    samples = np.array(hundredths) / 100
    path.write_bytes(as_saved(samples, rate_hz, habit))

    recording = table_recording.read(path, ReadOptions())

    facts = [(c.name.lower(), c.kind, c.unit, c.rate_hz, c.times_s) for c in recording.channels]
    assert facts == [
        ("eda", "eda", "µS", rate_hz, None),
        ("skin temp", "temperature", "°C", rate_hz, None),
    ]
    np.testing.assert_array_equal([c.values for c in recording.channels], samples.T)
    assert recording.notes == ()


def read_and_regularise(path):
    return [regularise(c) for c in table_recording.read(path, ReadOptions()).channels]


HEADERS = [
    *("time,eda,ibi", "participant,stimulus,start,end", "time (s);valence;rater", "eda", ""),
    *("stimulus,valence,emotion", "participant,age", "date,time,trigger"),
]
CELLS = [
    *(
        "",
        "0",
        "1",
        "2.5",
        "-3",
        "1,5",
        "1e308",
        "inf",
        "nan",
        "n/a",
        "x",
        '"',
        "%%%",
        "Total",
        " ",
    ),
    *("10:00:01", "2024-03-01", "2024-03-01T10:00:00Z", "01/02/2024 10:00", "1700000000", "\0"),
]


@settings(max_examples=150)
@given(
    header=st.sampled_from(HEADERS),
    rows=st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4), max_size=5),
)
def test_any_table_is_read_or_refused_with_a_message(path, header, rows):
    separator = ";" if ";" in header else ","
    path.write_text("\n".join([header, *map(separator.join, rows)]), encoding="utf-8")
    for read in (read_and_regularise, read_ratings, read_trials, read_participants, read_stimuli):
        with suppress(InputError):
            assert read(path)
