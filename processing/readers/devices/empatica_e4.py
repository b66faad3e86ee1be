"""Empatica E4 sessions: a file for each sensor, in a folder or a zip."""

import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from processing.errors import InputError
from processing.kinds import Kind
from processing.names import words
from processing.readers.archive import ZIP_FAULTS, list_files, unpack
from processing.readers.devices.columns import first_lines, load_headerless
from processing.readers.file_names import refusal
from processing.readers.recording import Channel, Recording
from processing.readers.source import FileGroup, SourceFile
from processing.readers.text import read_text
from processing.signals import Event

_SENSORS = {
    "eda": (Kind.EDA, "µS"),
    "bvp": (Kind.PPG, ""),
    "temp": (Kind.TEMPERATURE, "°C"),
    "acc": (Kind.ACCELERATION, "g"),
    "hr": (Kind.HEART_RATE, "bpm"),
    "ibi": (Kind.BEAT_INTERVAL, "s"),
}
_PARTS = [*_SENSORS, "tags"]
_SENSOR_AT_HZ = {64.0: "bvp", 32.0: "acc", 1.0: "hr"}  # for renamed files; two sensors have 4 Hz
_STEPS_PER_G = 64
_MOMENT = re.compile(
    r"\W*(?:(\d{10}(?!\w)(?:\.\d+|,\d{1,6}\b)?)|(\d{4}-\d\d-\d\d [\d:.]+))", re.ASCII
)


def is_e4_zip(path: Path) -> bool:
    """True for one session's zip, which is a recording and needs no unpacking."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in map(_member_name, archive.infolist()) if name]
    except (*ZIP_FAULTS, OSError):
        return False
    parts = [_part(name) for name in names if not refusal(Path(name))]
    described = "info.txt" in map(str.casefold, names)
    return None not in parts and len(set(parts)) == len(parts) > (0 if described else 1)


def gather(paths: Sequence[Path], strays: Sequence[Path]) -> list[FileGroup]:
    """Files in one folder whose names differ only in the sensor."""
    groups = [FileGroup(path) for path in paths if _is_zip(path) and is_e4_zip(path)]
    folders: dict[Path, dict[tuple[str, ...], list[Path]]] = defaultdict(dict)
    for path in paths:
        if not _is_zip(path):
            rest = tuple(word for word in words(path.stem) if word != _part(path.name))
            folders[path.parent].setdefault(rest, []).append(path)
    for folder, by_name in folders.items():
        sessions = list(by_name.values())
        parts = [_part(path.name) for session in sessions for path in session]
        if len(set(parts)) == len(parts) and _start_together(sessions):
            info = [p for p in strays if p.parent == folder and p.name.casefold() == "info.txt"]
            sessions = [[path for session in sessions for path in session] + info]
        for session in sessions:
            entry, *others = sorted(session, key=_rank)
            title = f"Empatica E4 ({folder.name if len(sessions) == 1 else entry.stem})"
            groups.append(FileGroup(entry, tuple(others), title if others else ""))
    return groups


def read(source: SourceFile) -> Recording:
    if not _is_zip(source.path):
        return _read_session([source.path, *source.companions])
    if not is_e4_zip(source.path):
        raise InputError(
            f"{source.path.name} is an archive, but not of one Empatica E4 session. Import it as "
            "a study, or unpack it and add its files."
        )
    with tempfile.TemporaryDirectory() as folder:
        unpack(source.path, unpacked := Path(folder, "unpacked"))
        parts = ((file, _part(file.name)) for file in list_files(unpacked))
        files = [file.rename(Path(folder, f"{part.upper()}.csv")) for file, part in parts if part]
        return _read_session(sorted(files, key=_rank))


def _read_session(files: list[Path]) -> Recording:
    sensors, tags_s, faults = [], [], []
    for path in files:
        try:
            if _part(path.name) == "tags":
                tags_s += [s for s in map(_unix_s, read_text(path).splitlines()) if s]
            elif path.name.casefold() != "info.txt" and path.stat().st_size:
                sensors.append(_read_sensor(path))
        except InputError as error:
            faults.append(error)
    if faults and not sensors:
        raise faults[0]
    notes = tuple(f"A file was skipped. {fault}" for fault in faults)
    origin_s = min([start_s for start_s, _ in sensors] or tags_s, default=0.0)
    channels = tuple(
        replace(c, start_s=start_s - origin_s)
        if c.times_s is None
        else replace(c, times_s=c.times_s + (start_s - origin_s))
        for start_s, found in sensors
        for c in found
    )
    events = tuple(Event(tag_s - origin_s, "tag") for tag_s in tags_s)
    return Recording("Empatica E4", channels, events, datetime.fromtimestamp(origin_s, UTC), notes)


def _read_sensor(path: Path) -> tuple[float, list[Channel]]:
    """The Unix start, from the first row, and the channels. The second row is the rate."""
    lines = first_lines(path)
    filled = [number for number, line in enumerate(lines) if re.search(r"\w", line)]
    at = next((n for n, number in enumerate(filled) if _unix_s(lines[number])), None)
    if at is None:
        raise InputError(
            f"{path.name} does not begin with a Unix time of ten digits; spreadsheets rewrite it "
            "when they save. Use the file as Empatica exported it."
        )
    top = lines[filled[at]]
    start_s, body = _unix_s(top), "\n".join(lines[filled[at] + 1 :])
    separator = next((mark for mark in ";\t" if mark in top), ",")
    if "IBI" in top.upper():
        table = load_headerless(path, ["time", "IBI"], filled[at] + 1, separator=separator)
        values, times_s = table.numbers("IBI"), table.numbers("time")
        return start_s, [Channel("IBI", *_SENSORS["ibi"], values, None, times_s=times_s)]

    stated = re.search(r"\d+(\.\d+)?", lines[filled[at + 1]]) if filled[at + 1 :] else None
    if not stated or not (rate_hz := float(stated[0])):
        raise InputError(f"{path.name} has no sampling rate in its second row. Export it again.")
    part, skip = _part(path.name) or _SENSOR_AT_HZ.get(rate_hz), filled[at + 1] + 1
    if part == "acc":
        table = load_headerless(path, ["ACC x", "ACC y", "ACC z"], skip, separator=separator)
        return start_s, [
            Channel(name, *_SENSORS[part], table.numbers(name) / _STEPS_PER_G, rate_hz)
            for name in table.names
        ]
    name = part.upper() if part else path.stem
    mark = "," if re.search(r"\d,\d", body) else "."
    separator = ";" if mark == "," else separator
    table = load_headerless(path, [name], skip, separator=separator, decimal_mark=mark)
    kind, unit = _SENSORS.get(part or "", (Kind.OTHER, ""))
    return start_s, [Channel(name, kind, unit, table.numbers(name), rate_hz)]


def _unix_s(line: str) -> float:
    """Zero for a line that does not start with a moment."""
    if not (found := _MOMENT.match(line)):
        return 0.0
    if found[1]:
        return float(found[1].replace(",", "."))
    return datetime.fromisoformat(found[2]).replace(tzinfo=UTC).timestamp()


def _start_together(sessions: list[list[Path]]) -> bool:
    firsts = [files[0] for files in sessions if _part(files[0].name) != "tags"]
    starts_s = [next(filter(None, map(_unix_s, first_lines(path))), 0.0) for path in firsts]
    return max(starts_s, default=0) - min(starts_s, default=0) <= 11  # HR starts 10 s late


def _part(name: str) -> str | None:
    stem, _, suffix = name.rpartition(".")
    found = [word for word in words(stem) if word in _PARTS and suffix.casefold() == "csv"]
    return found[-1] if found else None


def _rank(path: Path) -> tuple[bool, int]:
    part = _part(path.name)
    return path.name.casefold() == "info.txt", _PARTS.index(part) if part else len(_SENSORS) - 1


def _member_name(member: zipfile.ZipInfo) -> str:
    name = PureWindowsPath(member.filename).name
    return "" if member.is_dir() or name.startswith(".") else name


def _is_zip(path: Path) -> bool:
    return path.suffix.casefold() == ".zip"
