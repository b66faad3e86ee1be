"""WFDB records, as PhysioNet publishes them: a header (.hea) that names its signal files."""

import os
import re
from datetime import datetime
from pathlib import Path

import wfdb

from processing.errors import InputError
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.registry import WFDB_ANNOTATORS
from processing.readers.source import Listing, SourceFile, blaming
from processing.readers.text import read_text
from processing.signals import Event

_GAP = "~"


def accepts(path: Path) -> bool:
    """An annotation file is pairs of bytes that end in a pair of zeros."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 2, 0))
        return size % 2 == 0 and file.read() == b"\0\0"


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    """Signals, segment headers and annotations. wfdb opens them by name, so each must be here."""
    files = {file.name: file for file in listing(path.parent)}
    if not _is_header(path):  # annotations count samples, so they need the record's rate
        return tuple(filter(None, [files.get(f"{path.stem}.hea")]))

    def beside(name: str) -> Path:
        if name not in files:
            raise InputError(f"{path.name} needs the file {name}. Put it in the same folder.")
        return files[name]

    header = wfdb.read_header(_local(path))
    names = dict.fromkeys(segment.name for segment in getattr(header, "segments", ()))
    segments = [beside(f"{name}.hea") for name in names if name != _GAP]
    headers = [wfdb.read_header(_local(segment)) for segment in segments] or [header]
    names = dict.fromkeys(signal.file_name for part in headers for signal in part.signals)
    annotator = re.compile(rf"{re.escape(path.stem)}\.({WFDB_ANNOTATORS})")
    marks = (f for name, f in files.items() if annotator.fullmatch(name) and name not in names)
    return (*segments, *(beside(name) for name in names if name != _GAP), *filter(accepts, marks))


def read(source: SourceFile) -> Recording:
    if not _is_header(source.path):
        return Recording("WFDB annotations", (), _annotations([source.path], None))
    record = wfdb.read_record(_local(source.path), layout="expanded")
    header, samples, channels = record.metadata, record.signals, []
    for signal, values, per_frame in zip(
        header.signals, samples.values, samples.samples_per_frame, strict=True
    ):
        name, unit = signal.name or "", signal.units or ""
        rate_hz = float(header.fs * per_frame)
        channels.append(Channel(name, guess_kind(name, unit), unit, values, rate_hz))
    dated = header.base_date and header.base_time is not None
    started_at = datetime.combine(header.base_date, header.base_time) if dated else None
    stated = read_text(source.path).split()  # a signal file may have an annotator's ending
    marks = [
        file
        for file in source.companions
        if re.fullmatch(WFDB_ANNOTATORS, file.suffix[1:]) and file.name not in stated
    ]
    notes: list[str] = []
    try:
        with blaming(source.path):
            events = _annotations(marks, float(header.fs))
    except InputError:
        events = ()
        notes.append("The annotations are damaged and were skipped.")
    return Recording("WFDB", tuple(channels), events, started_at, tuple(notes))


def _annotations(files: list[Path], rate_hz: float | None) -> tuple[Event, ...]:
    """Each is labelled by its note, such as a rhythm, or else its symbol, such as N for a beat."""
    events = []
    for file in files:
        marks = wfdb.read_annotations(_local(file))
        if not (per_s := marks.fs or rate_hz):
            raise InputError(f"{file.name} needs its record's header, {file.stem}.hea, beside it.")
        annotator = f"{file.suffix[1:]}: " if len(files) > 1 else ""
        events += [
            Event(int(sample) / per_s, annotator + ((note or "").strip("\0 ") or str(symbol)))
            for sample, symbol, note in zip(marks.sample, marks.symbol, marks.aux_note, strict=True)
        ]
    return tuple(events)


def _is_header(path: Path) -> bool:
    return path.suffix.casefold() == ".hea"


def _local(header: Path) -> str:
    if "::" in str(header):  # wfdb opens files through fsspec, which reads this as a chain of URLs
        raise InputError(f"{header.name} has “::” in its name or folder. Rename it.")
    return str(header.absolute())
