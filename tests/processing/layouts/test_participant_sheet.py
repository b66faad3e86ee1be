import csv
import io
from datetime import date

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from processing.errors import InputError
from processing.layouts.sheets import attribute_columns, lists_participants, read_participants
from processing.readers.table import TableFile, load_table


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    def write(*rows, separator=",", name="participants.csv"):
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows(rows)
        path = tmp_path_factory.mktemp("sheet") / name
        path.write_bytes(text.getvalue().encode())
        return path

    return write


def consent(sheet, **cells):
    [person] = read_participants(sheet(["participant", *cells], ["P01", *cells.values()]), keep=())
    return person.consented


@pytest.mark.parametrize(
    "column", ["consent", "Informed consent", "Consent given (yes/no)", "Einwilligung"]
)
def test_only_a_clear_yes_is_consent(sheet, column):
    yes = ["yes", "Y", "TRUE", "1", "1.0", "Given", "ja", "✓", "2024-03-01", "Yes, I agree"]
    no = ["no", "", "Not yet given", "withdrew", "0", "2", "-1", "x", "yes?", "yes, but withdrew"]
    no += ["pending", "n/a", "I do not consent", "Informed consent: no", "not signed", "maybe"]
    rows = [[f"P{n}", cell] for n, cell in enumerate(yes + no)]
    people = read_participants(sheet(["participant", column], *rows), notes := [])
    assert [person.consented for person in people] == [True] * len(yes) + [False] * len(no)
    assert f"for {len(no)} of {len(rows)}" in notes[0]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"age": "20"}, None),
        ({"notes": "Informed consent: no"}, False),
        ({"consent": "yes", "status": "Withdrew after film 2"}, False),
        ({"consent": "yes", "withdrawn": "yes"}, False),
        ({"consent": "yes", "Consent withdrawn": ""}, True),
        ({"consent": "yes", "Consent version": "B", "Consent to recontact": "no"}, True),
        ({"Consent to video recording": "no"}, False),
        ({"No consent": "x"}, False),
    ],
)
def test_other_columns_can_take_consent_away(sheet, cells, expected):
    assert consent(sheet, **cells) is expected


def test_columns_that_identify_people_are_kept_only_by_choice(sheet):
    personal = ["Name of participant", "Vorname", "participantname", "E-Mail", "Prénom", "D.O.B."]
    personal += ["Geburtsdatum", "Student ID", "Phone no.", "IPAddress", "Postal code"]
    harmless = ["age", "Group name", "Sex at birth", "handedness", "Phone use (h)", "tested"]
    header = ["participant", *personal, "reach at", *harmless]
    path = sheet(header, ["P01", *"x" * len(personal), "a@example.org", *"x" * 5, "01.03.2024"])
    assert list(read_participants(path)[0].attributes) == harmless
    assert [c.name for c in attribute_columns(path) if not c.identifying] == harmless
    assert list(read_participants(path, keep=["vorname", "age"])[0].attributes) == [
        "Vorname",
        "age",
    ]


def test_a_workbook_of_people_with_dates_and_measures_is_no_recording(tmp_path, sheet):
    with xlsxwriter.Workbook(path := tmp_path / "participants.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["ID", "date", "resting HR"])
        for row in (1, 2, 3):
            page.write_row(row, 0, [row, None, 60 + row])
            page.write_datetime(row, 1, date(2024, 3, row), book.add_format({"num_format": 14}))
    assert lists_participants(TableFile(path, ["id"]).head(), path)
    assert read_participants(path)[0].attributes == {"date": "2024-03-01", "resting HR": "61"}
    samples = sheet(["participant", "time", "eda"], *(["P1", n, 5] for n in range(9)), name="a.csv")
    assert not lists_participants(TableFile(samples).head(), samples)


@given(
    st.lists(st.text('ab,;"\n', max_size=12).map("x{}x".format), min_size=2, max_size=5),
    st.sampled_from(",;\t"),
)
def test_a_quoted_cell_holds_anything(sheet, remarks, separator):
    rows = ([f"P{n}", 20 + n, remark] for n, remark in enumerate(remarks))
    path = sheet(["participant", "age", "notes"], *rows, separator=separator)
    assert load_table(path, ["participant"]).texts("notes") == remarks


def test_two_stray_quotation_marks_swallow_no_rows(tmp_path):
    (path := tmp_path / "p.csv").write_text('participant,notes\nP1,"a\nP2,b\nP3,"c\n')
    with pytest.raises(InputError, match="line 2: a quotation mark is never closed"):
        read_participants(path)
