"""How far a recording reaches, and which of its events may mark trials."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from processing.alignment.markers import MAX_MARKERS
from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts.answers import Answers, Content
from processing.layouts.file_contents import recordings_of
from processing.layouts.lab_file import Extent, LabFile
from processing.layouts.sittings import unix_span
from processing.layouts.upload import span_of, with_usable_channels
from processing.readers.recording import Channel, Recording
from processing.readers.regularise import regularise
from processing.readers.table import TableFile
from processing.readers.table_timing import find_time_column
from processing.signals import Event, Span
from processing.triggers import coded_events, has_two_levels, label_events, line_events

_EARLIEST_DATE_NUMBER = 30_000  # a spreadsheet's days; Unix times are larger still


def usable(
    file: LabFile, pieces: dict[str, Recording], with_events: bool, about_rates: str = ""
) -> list[Recording]:
    """The file's pieces without channels that cannot be timed. The file keeps their extents."""
    recordings, extents = [], []
    for stimulus, piece in pieces.items():
        piece = with_usable_channels(piece, about_rates)
        piece = _with_trigger_lines(piece) if file.answers.events else piece
        events = _events(piece, file.answers) if with_events or file.answers.events else ()
        recordings.append(piece)
        extents.append(
            Extent(
                stimulus=stimulus,
                started_at=piece.started_at,
                span=span_of(piece),
                first_time_s=piece.first_time_s,
                channels=[channel.name for channel in piece.channels],
                events=list(events) if len(events) <= MAX_MARKERS else [],
            )
        )
    file.extents = extents
    return recordings


def dates_of(file: LabFile, zone: str | None, scratch: Path) -> Span | None:
    """In Unix time. None too if it cannot be read, which reading its visit will report."""
    with suppress(InputError):
        if file.extents is None and not _is_an_undated_table(file):
            with TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
                usable(file, recordings_of(file, Path(folder)), with_events=False)
        for extent in file.extents or ():
            return unix_span(extent.started_at, extent.span, zone)
    return None


def _is_an_undated_table(file: LabFile) -> bool:
    """Told from its first rows, which saves reading a large file twice."""
    if not file.columns or file.answers.columns or file.content is not Content.RECORDING:
        return False
    head = TableFile(file.path).head()
    column = head.find(file.answers.time_column or find_time_column(head) or "\0")
    if column is None or column not in head.shape.numeric:
        return column is None
    return bool(np.nanmin(head.numbers(column), initial=np.inf) < _EARLIEST_DATE_NUMBER)


def may_be_a_line(channel: Channel) -> bool:
    return channel.kind is Kind.OTHER and has_two_levels(channel.values)


def _with_trigger_lines(recording: Recording) -> Recording:
    """Lines that the file does not call triggers are known by their two levels."""
    if any(channel.kind is Kind.TRIGGER for channel in recording.channels):
        return recording
    channels = (
        replace(c, kind=Kind.TRIGGER) if may_be_a_line(c) else c for c in recording.channels
    )
    return replace(recording, channels=tuple(channels))


def _events(recording: Recording, answers: Answers) -> Sequence[Event]:
    way = answers.events or ("markers" if recording.events else "code")
    if way == "markers":
        return recording.events
    lines = [regularise(c) for c in recording.channels if c.kind is Kind.TRIGGER]
    if answers.events and not lines:
        raise InputError("It has no trigger line. Set the kind of one of its channels to Trigger.")
    if way == "labels":
        return label_events(lines[0])
    return coded_events(lines) if way == "code" else line_events(lines)
