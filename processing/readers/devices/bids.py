"""BIDS physiological recordings: a table with no header, described by JSON sidecars."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices.columns import first_lines, load_headerless
from processing.readers.devices.events import events_of
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import Listing, SourceFile, named
from processing.readers.table import TextTable
from processing.readers.text import read_text
from processing.signals import Floats

# The standard's own column names. It defines `cardiac` as a continuous pulse measurement.
_KINDS = {"cardiac": Kind.PPG, "x_coordinate": Kind.GAZE, "y_coordinate": Kind.GAZE}
_BY_LABEL = {kind.label: kind for kind in Kind}
_DATA_TYPES = ("beh", "eeg", "emg", "func", "ieeg", "meg", "nirs", "physio")


def companions(path: Path, listing: Listing) -> tuple[Path, ...]:
    """Its sidecars and, with their own, the events of its samples or the samples of its events."""
    own = sidecars(path, listing)
    if not own:
        raise InputError(
            f"{path.name} needs its sidecar, {path.name.partition('.')[0]}.json, for the sampling "
            "rate and the column names. Put it in the same folder."
        )
    stem = path.name.partition(".")[0]
    other = stem.removesuffix("events") if _is_events(path) else f"{stem}events"
    partner = named(f"{other}.tsv.gz", listing(path.parent))
    if partner and (its_own := sidecars(partner, listing)):
        return (*own, partner, *its_own)
    return own


def sidecars(path: Path, listing: Listing, ending: str = "json") -> tuple[Path, ...]:
    """The sidecars that apply, the most general first, from as high as the data set's top."""
    *entities, suffix = path.name.partition(".")[0].split("_")
    folders = [path.parent]
    chain = path.absolute().parents
    # The top is the folder above `sub-…/[ses-…/]<type>/`. Nothing outside that tree is looked at.
    tops = (n + 1 for n, at in enumerate(list(chain)[:3]) if at.name.startswith("sub-"))
    depth = next(tops, int(chain[0].name in _DATA_TYPES))
    for level in range(1, depth + 1):
        folders.append(path.parents[level] if level < len(path.parents) else chain[level])
    found = []
    for folder in reversed(folders):
        for file in sorted(listing(folder), key=lambda file: len(file.name)):
            *its_entities, its_suffix = file.name.split("_")
            if its_suffix == f"{suffix}.{ending}" and set(its_entities) <= set(entities):
                found.append(file)
    return tuple(found)


def merged(files: Iterable[Path]) -> dict[str, Any]:
    sidecar: dict[str, Any] = {}
    for file in files:
        try:
            sidecar |= json.loads(read_text(file))
        except (ValueError, TypeError) as error:
            raise InputError(f"{file.name} is not valid JSON ({error}). Correct it.") from None
    return sidecar


def read(source: SourceFile) -> Recording:
    tables = [p for p in (source.path, *source.companions) if p.suffix.casefold() != ".json"]
    samples = next((_load(path, source) for path in tables if not _is_events(path)), None)
    marks = next((_load(path, source) for path in tables if _is_events(path)), None)
    events = _events(*marks, samples) if marks else Recording("", ())
    if samples is None or _is_events(source.path):
        return events

    table, sidecar = samples
    rate_hz, start_s = _clock(sidecar)
    channels, notes = [], list(events.notes)
    if start_s:
        notes.append(f"The first sample is at {start_s:g} s on the clock of the run's events.")
    for name in table.names:
        if name == "timestamp":
            continue
        about = sidecar.get(name) or {}
        unit = str(about.get("Units", ""))
        kind = _KINDS.get(name) or guess_kind(name, unit)
        if kind is Kind.PUPIL and unit != "mm":
            kind = Kind.OTHER
            notes.append(f"“{name}” is not in millimetres, so it is not taken as pupil size.")
        title = name
        if stated := _BY_LABEL.get(str(about.get("Description"))):  # as VA Lab exports them
            kind, title = stated, str(about.get("LongName") or name)
        channels.append(Channel(title, kind, unit, table.numbers(name), rate_hz, start_s))
    return Recording(
        "BIDS physio", tuple(channels), events.events, None, tuple(notes), start_s=start_s
    )


def _is_events(path: Path) -> bool:
    return "_physioevents." in path.name


def _load(path: Path, source: SourceFile) -> tuple[TextTable, dict[str, Any]]:
    ending = path.name.partition(".")[0].rpartition("_")[2] + ".json"
    sidecar = merged(f for f in source.companions if f.name.rpartition("_")[2] == ending)
    names, top = sidecar.get("Columns") or [], first_lines(path)[0].rstrip("\r").split("\t")
    if len(names) != len(top) and len(names) != len(top := [cell for cell in top if cell.strip()]):
        raise InputError(
            f"{path.name} has {len(top)} columns, but “Columns” in its sidecar names {len(names)}. "
            "Correct the sidecar."
        )
    texts = names if _is_events(path) else ()
    return load_headerless(path, names, int(top == names), texts, separator="\t"), sidecar


def _clock(sidecar: dict[str, Any]) -> tuple[float | None, float]:
    return float(sidecar.get("SamplingFrequency") or 0) or None, float(
        sidecar.get("StartTime") or 0
    )


def _events(
    table: TextTable, sidecar: dict[str, Any], samples: tuple[TextTable, dict[str, Any]] | None
) -> Recording:
    """`OnsetSource` names the samples' column that onsets refer to; with `n/a` they count rows."""
    if column := sidecar.get("OnsetSource"):
        rate_hz, start_s = _clock(samples[1]) if samples else (None, 0.0)
        if not samples or not rate_hz:
            raise InputError(
                f"{table.file_name} is timed by the samples of its _physio.tsv.gz file. Put that "
                "and its sidecar in the same folder."
            )
        rows = table.numbers(table.require("onset"))
        if column != "n/a":
            rows = _rows_at(rows, samples[0].numbers(samples[0].require(column)))
        onsets_s = pl.Series(table.require("onset"), start_s + rows / rate_hz)
        table = replace(table, frame=table.frame.with_columns(onsets_s))
    return events_of(table, "BIDS events")


def _rows_at(readings: Floats, stamps: Floats) -> Floats:
    """Before the first sample and after the last, the stamps are taken to go on at their pace."""
    rows = np.flatnonzero(~np.isnan(stamps))
    stamps = stamps[rows]
    beyond = readings - np.clip(readings, stamps[0], stamps[-1])
    return np.interp(readings, stamps, rows) + beyond / np.median(np.diff(stamps) / np.diff(rows))
