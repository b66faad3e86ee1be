"""WFDB records, as PhysioNet publishes them: a header (.hea) that names its signal files."""

from datetime import datetime
from pathlib import Path

import wfdb

from processing.errors import InputError
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import Listing, Source


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    """Signal files and segment headers. wfdb opens them by name, so each must be right here."""
    files = {file.name: file for file in listing(path.parent)}

    def beside(name: str) -> Path:
        if name not in files:
            raise InputError(f"{path.name} needs the file {name}. Put it in the same folder.")
        return files[name]

    header, segments = wfdb.read_header(_record_name(path)), []
    if isinstance(header, wfdb.MultiRecord):
        segments = [beside(f"{name}.hea") for name in dict.fromkeys(header.seg_name) if name != "~"]
    headers = [wfdb.read_header(_record_name(segment)) for segment in segments] or [header]
    names = dict.fromkeys(name for part in headers for name in part.file_name or ())
    return (*segments, *(beside(name) for name in names if name != "~"))


def read(source: Source) -> Recording:
    record = wfdb.read_record(_record_name(source.path), smooth_frames=False)
    channels = []
    for number, values in enumerate(record.e_p_signal or ()):
        name, unit = record.sig_name[number] or f"signal {number + 1}", record.units[number] or ""
        rate_hz = float(record.fs * record.samps_per_frame[number])
        channels.append(Channel(name, guess_kind(name, unit), unit, values, rate_hz))
    dated = record.base_date and record.base_time is not None
    started_at = datetime.combine(record.base_date, record.base_time) if dated else None
    return Recording("WFDB", tuple(channels), (), started_at)


def _record_name(header: Path) -> str:
    if "::" in str(header):  # wfdb opens files through fsspec, which reads this as a chain of URLs
        raise InputError(f"{header.name} has “::” in its name or folder. Rename it.")
    return str(header.absolute().with_suffix(""))
