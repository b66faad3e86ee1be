"""Files that parse as a table, but whose columns are not channels."""

import re
from collections import Counter
from itertools import combinations

from processing.errors import InputError
from processing.names import words
from processing.readers.table import TableFile, TextTable
from processing.readers.table_names import rating_tool
from processing.readers.table_timing import find_time_column
from processing.readers.times import is_time_name
from processing.readers.units import split_unit

_AS_TRIALS = "not a recording. Add it to the study as trials"
_OTHER_TEXT = {
    r"\A\W*Header Start|^\W*ExperimentName\t.*\bSubject\b": f"an E-Prime log, {_AS_TRIALS}",
    r"(?i)\bpsychopyVersion\b|\w\.thisRepN\b": f"a PsychoPy log, {_AS_TRIALS}",
    r"(?i)\bopensesame_version\b": f"an OpenSesame log, {_AS_TRIALS}",
    r"(?i)^(?=.*\btrial_index\b).*\btime_elapsed\b": f"a jsPsych log, {_AS_TRIALS}",
    r"^[\d.]+ \t(EXP|DATA) \t": "PsychoPy's running log. Add the .csv file beside it as trials",
    r"\AScenario -.*\nLogfile written": f"a Presentation log, {_AS_TRIALS}",
    r'\A(\{\s*"|\[\s*[\[{])': "JSON, not a table. Give it the ending .json",
    r"\A<[?!]?\w": "XML or a web page, not a table. Export its data as CSV",
}
_SIGNAL_NAMES = ("type", "sensor", "channel", "signal", "variable", "stream", "measure", "tag")


def refuse_other_text(file: TableFile) -> None:
    text = "\n".join(file.first_lines[:20]).strip()
    for pattern, what in _OTHER_TEXT.items():
        if re.search(pattern, text, re.MULTILINE):
            raise InputError(f"{file.path.name} is {what}.")
    shape = file.shape
    body = filter(str.strip, file.first_lines[shape.skipped_lines : -1])
    separator = shape.separator.strip(" ") or None
    widths = Counter(len(line.split(separator)) for line in body if '"' not in line)
    usual, count = widths.most_common(1)[0] if widths else (0, 0)
    # Under a header, a short row only lacks its last cells. Without one, nothing says which.
    ragged = not shape.has_header and len(widths) > 2 and count < 0.8 * widths.total()
    keyed = shape.names[0].endswith("=") or (shape.names[0][-1] == ":" and usual < len(shape.names))
    if ragged or keyed:
        raise InputError(
            f"{file.path.name} is not a table: its rows do not line up under one header. Export "
            "it with one row for each sample and one named column for each channel."
        )


def refuse_other_tables(head: TextTable) -> None:
    if tool := rating_tool(head):
        raise InputError(f"{head.file_name} is a {tool} rating log. Add it as ratings.")
    spans = {name for name in head.names if words(name)[:1] in (["start"], ["end"])}
    if len(spans) > 1 and find_time_column(head) in (None, *spans):
        raise InputError(
            f"{head.file_name} lists start and end times, so it is a log of trials and not a "
            "recording. Add it as trials."
        )
    for name in head.shape.textual:
        cells = head.frame[name].drop_nulls()
        taking_turns = len(cells) > 0.9 * len(head) and len(cells.rle()) > max(len(head) / 20, 5)
        if taking_turns and set(words(name)) & set(_SIGNAL_NAMES) and _one_value_a_row(head):
            raise InputError(
                f"{head.file_name} has several signals in one column, named row by row in "
                f"“{name}”. Give each signal a column or a file of its own."
            )


def _one_value_a_row(head: TextTable) -> bool:
    return bool(head.find("value", "values", "data", "reading", "sample", "measurement"))


def refuse_several_clocks(head: TextTable) -> None:
    """Sensors pasted side by side each bring a time column, and one must not time the others."""
    clocks = [name for name in head.shape.numeric if is_time_name(split_unit(name)[0])]
    for first, second in combinations(clocks, 2):
        repeats_its_name = re.fullmatch(rf"{re.escape(first)}[ ._]\d+", second)
        if repeats_its_name and not head.frame[first].equals(head.frame[second]):
            raise InputError(
                f"{head.file_name} has two time columns that differ, “{first}” and “{second}”. "
                "Save each with its channels in a file of its own, or say which to follow."
            )
