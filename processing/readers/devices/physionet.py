"""WFDB records, as PhysioNet publishes them: a header (.hea) that names its signal files."""

from datetime import datetime
from pathlib import Path

import wfdb

from processing.errors import InputError
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import Listing, SourceFile

_GAP = "~"


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    """Signal files and segment headers. wfdb opens them by name, so each must be right here."""
    files = {file.name: file for file in listing(path.parent)}

    def beside(name: str) -> Path:
        if name not in files:
            raise InputError(f"{path.name} needs the file {name}. Put it in the same folder.")
        return files[name]

    header = wfdb.read_header(_local(path))
    names = dict.fromkeys(segment.name for segment in getattr(header, "segments", ()))
    segments = [beside(f"{name}.hea") for name in names if name != _GAP]
    headers = [wfdb.read_header(_local(segment)) for segment in segments] or [header]
    names = dict.fromkeys(signal.file_name for part in headers for signal in part.signals)
    return (*segments, *(beside(name) for name in names if name != _GAP))


def read(source: SourceFile) -> Recording:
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
    return Recording("WFDB", tuple(channels), (), started_at)


def _local(header: Path) -> str:
    if "::" in str(header):  # wfdb opens files through fsspec, which reads this as a chain of URLs
        raise InputError(f"{header.name} has “::” in its name or folder. Rename it.")
    return str(header.absolute())
