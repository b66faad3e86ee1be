import csv
import io

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from studies.pages.downloads import table_bytes

texts = st.text('=+-@ \t\r\n,"µa1', min_size=1)


@given(texts, st.lists(texts, min_size=1), st.floats(allow_nan=False, allow_infinity=False))
def test_text_and_numbers_survive_and_nothing_is_a_formula(heading, cells, number):
    parts = [{heading: cells, "value": [number] * len(cells)}] * 2
    text = b"".join(table_bytes("csv", parts)).decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(text, newline="")))
    assert [row[0].removeprefix("'") for row in rows] == [heading, *cells, *cells]
    assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in rows)
    assert {float(row[1]) for row in rows[1:]} == {number}
    assert pl.read_parquet(b"".join(table_bytes("parquet", parts)))[heading].to_list() == cells * 2
