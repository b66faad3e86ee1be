"""AcqKnowledge's text export: the sample interval and each channel's name and unit come first."""

import re
from datetime import datetime

from processing.errors import InputError
from processing.readers.devices.columns import first_lines, load_headerless
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile

_PREAMBLE = re.compile(r"^([\d.,]+) msec/sample.*\n(\d+) channels?.*\n", re.MULTILINE)
_DATED = re.compile(r"^Recording on: (\d{4}-\d\d-\d\d [\d:.]+)", re.MULTILINE)
_MOST_HEAD_LINES = 400


def read(source: SourceFile) -> Recording:
    lines = [line.rstrip("\r") for line in first_lines(source.path, _MOST_HEAD_LINES)]
    head = "\n".join(lines)
    if not (stated := _PREAMBLE.search(head)):
        raise InputError(f"{source.path.name} does not list its channels. Export it again.")
    rate_hz, count = 1000 / float(stated[1].replace(",", ".")), int(stated[2])
    first = head.count("\n", 0, stated.end())
    described = [line.strip(' \t,;"') for line in lines[first : first + 2 * count]]
    # Then a row of CH1, CH2 and so on, perhaps after a time column, and one of sample counts.
    at = first + 2 * count
    separator = next((mark for mark in "\t;" if mark in lines[at]), ",")
    columns = lines[at].rstrip(f"{separator} ").split(separator)
    table = load_headerless(source.path, columns, at + 2, separator=separator)
    lengths = [int(length) for length in re.findall(r"\d+", lines[at + 1])]
    if len(set(lengths)) > 1:
        raise InputError(
            f"{source.path.name} has channels at different rates, which a text export does not "
            "state. Use the .acq file."
        )
    channels = tuple(
        Channel(name, guess_kind(name, unit), unit, table.numbers(column), rate_hz)
        for name, unit, column in zip(
            described[0::2], described[1::2], columns[-count:], strict=True
        )
    )
    dated = _DATED.search(head)
    return Recording("BIOPAC text", channels, (), dated and datetime.fromisoformat(dated[1]))
