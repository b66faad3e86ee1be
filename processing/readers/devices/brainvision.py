"""BrainVision: a header (.vhdr) that names a data file and a marker file."""

import re
from datetime import datetime
from pathlib import Path

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices import mne_raw
from processing.readers.devices.pauses import restore_pauses
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import Listing, SourceFile, named
from processing.readers.text import read_text
from processing.signals import Event

_SEGMENT = re.compile(r"^Mk\d+=New Segment,[^,]*,(\d+),[^,]*,[^,]*,([12]\d{19})", re.MULTILINE)


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    """The data file and, if it is there, the marker file."""
    header, files = read_text(path), listing(path.parent)

    def find(key: str, suffix: str) -> tuple[str, Path | None]:
        stated = re.search(rf"^{key}\s*=(.+)", header, re.MULTILINE | re.IGNORECASE)
        name = stated[1].strip().replace("$b", path.stem) if stated else path.stem + suffix
        # People rename all three files without editing the header, so its own name comes first.
        return name, named(path.stem + Path(name).suffix, files) or named(name, files)

    (name, data), (_, markers) = find("DataFile", ".eeg"), find("MarkerFile", ".vmrk")
    if data is None:
        raise InputError(f"{path.name} needs its data file, {name}. Put it in the same folder.")
    return (data, markers) if markers else (data,)


def read(source: SourceFile) -> Recording:
    import mne  # slow to import, and grouping files does not need it

    data, *markers = (path.absolute() for path in source.companions)
    overrides = {"data_fname": str(data), "marker_fname": str(markers[0]) if markers else False}
    raw = mne.io.read_raw_brainvision(source.path, overrides=overrides, verbose="error")
    rate_hz, units = raw.info["sfreq"], _units(read_text(source.path))
    # Back from SI to the file's units.
    values = mne_raw.samples(raw, source, [info["range"] for info in raw.info["chs"]])
    channels = []
    for number, info in enumerate(raw.info["chs"], 1):
        name, unit = info["ch_name"], units.get(number) or "µV"
        unit = "°C" if unit == "C" else unit
        kind = guess_kind(name, unit)
        if kind is Kind.OTHER and unit in ("µV", "uV") and not name.casefold().startswith("aux"):
            kind = Kind.EEG
        channels.append(Channel(name, kind, unit, values[number - 1], rate_hz))
    events = tuple(
        Event(float(a["onset"]), _label(a["description"]), float(a["duration"]))
        for a in raw.annotations
    )
    segments = [
        ((int(position) - 1) / rate_hz, datetime.strptime(stamp, "%Y%m%d%H%M%S%f"))
        for position, stamp in _SEGMENT.findall(read_text(markers[0]) if markers else "")
    ]
    started_at = segments[0][1] if segments else None
    notes = () if markers else ("The marker file (.vmrk) is missing, so there are no events.",)
    return restore_pauses(
        Recording("BrainVision", tuple(channels), events, started_at, notes),
        [(time_s, (at - segments[0][1]).total_seconds()) for time_s, at in segments],
    )


def _units(header: str) -> dict[int, str]:
    section = re.split(r"^\[", header.partition("[Channel Infos]")[2], flags=re.MULTILINE)[0]
    entries = re.findall(r"^Ch(\d+)=(?:[^,\n]*,){3}([^,\n]*)", section, re.MULTILINE)
    return {int(number): unit.strip() for number, unit in entries}


def _label(description: str) -> str:
    category, _, text = description.partition("/")
    return text or category
