"""BIDS physiological recordings: a table with no header, described by JSON sidecars."""

import json
from pathlib import Path
from typing import Any

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices.columns import first_lines, load_headerless
from processing.readers.devices.events import events_of
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import Listing, SourceFile
from processing.readers.text import read_text

# The standard's own column names. It defines `cardiac` as a continuous pulse measurement.
_KINDS = {"cardiac": Kind.PPG, "x_coordinate": Kind.GAZE, "y_coordinate": Kind.GAZE}
_DATA_TYPES = ("beh", "eeg", "func", "ieeg", "meg", "nirs", "physio")


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    """The sidecars that apply, the most general first, from as high as the data set's top."""
    *entities, suffix = path.name.partition(".")[0].split("_")
    folders = [path.parent]
    chain = path.absolute().parents
    # The top is the folder above `sub-…/[ses-…/]<type>/`. Nothing outside that tree is looked at.
    tops = (n + 1 for n, at in enumerate(list(chain)[:3]) if at.name.startswith("sub-"))
    depth = next(tops, int(chain[0].name in _DATA_TYPES))
    for level in range(1, depth + 1):
        folders.append(path.parents[level] if level < len(path.parents) else chain[level])
    sidecars = []
    for folder in reversed(folders):
        for file in sorted(listing(folder), key=lambda file: len(file.name)):
            *its_entities, its_suffix = file.name.split("_")
            if its_suffix == f"{suffix}.json" and set(its_entities) <= set(entities):
                sidecars.append(file)
    if not sidecars:
        raise InputError(
            f"{path.name} needs its sidecar, {path.name.partition('.')[0]}.json, for the sampling "
            "rate and the column names. Put it in the same folder."
        )
    return tuple(sidecars)


def read(source: SourceFile) -> Recording:
    path = source.path
    sidecar: dict[str, Any] = {}
    for file in source.companions:
        try:
            sidecar |= json.loads(read_text(file))
        except ValueError as error:
            raise InputError(f"{file.name} is not valid JSON ({error}). Correct it.") from None
    names, top = sidecar.get("Columns") or [], first_lines(path)[0].rstrip().split("\t")
    if len(names) != len(top):
        raise InputError(
            f"{path.name} has {len(top)} columns, but “Columns” in its sidecar names {len(names)}. "
            "Correct the sidecar."
        )
    if "_physioevents." in path.name:
        table = load_headerless(path, names, int(top == names), names, separator="\t")
        return events_of(table, "BIDS events")

    table = load_headerless(path, names, int(top == names), separator="\t")
    rate_hz = float(sidecar.get("SamplingFrequency") or 0) or None
    start_s = float(sidecar.get("StartTime") or 0)
    channels, notes = [], []
    if start_s:
        notes.append(f"The first sample is at {start_s:g} s on the clock of the run's events.")
    for name in names:
        if name == "timestamp":
            continue
        unit = str((sidecar.get(name) or {}).get("Units", ""))
        kind = _KINDS.get(name) or guess_kind(name, unit)
        if kind is Kind.PUPIL and unit != "mm":
            kind = Kind.OTHER
            notes.append(f"“{name}” is not in millimetres, so it is not taken as pupil size.")
        channels.append(Channel(name, kind, unit, table.numbers(name), rate_hz, start_s))
    return Recording("BIDS physio", tuple(channels), notes=tuple(notes), start_s=start_s)
