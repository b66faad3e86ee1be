"""Reads any device's file into one type. `registry` lists the formats."""

from pathlib import Path

from processing.errors import InputError
from processing.readers import limits
from processing.readers.corrections import correct
from processing.readers.file_names import refusal
from processing.readers.grouping import group_files
from processing.readers.recording import ReadOptions, Recording
from processing.readers.registry import TABLE, identify
from processing.readers.source import FileGroup, SourceFile, blaming, files_in

__all__ = ["FileGroup", "group_files", "read_group", "read_recording"]

_AS_WRITTEN = ReadOptions.parse({})


def read_recording(
    path: Path, options: ReadOptions = _AS_WRITTEN, scratch: Path | None = None
) -> Recording:
    """Reads a file and only the companions that its format requires, or a folder of one recording.

    With `scratch`, large channels may be maps of files in it: keep it until they are stored.
    """
    if path.is_dir():
        return read_group(_only_group(path), options, scratch)
    _check(path)
    with blaming(path):
        find = getattr(identify(path).reader, "companions", None)
        group = FileGroup(path, find(path, files_in) if find else ())
    return read_group(group, options, scratch)


def read_group(
    group: FileGroup, options: ReadOptions = _AS_WRITTEN, scratch: Path | None = None
) -> Recording:
    """Reads the files that `group_files` put together, and no others."""
    _check(group.entry)
    with blaming(group.entry):
        found = identify(group.entry)
        if found is TABLE:  # applies the options as it streams
            return found.reader.read(group.entry, options, scratch)
        recording = found.reader.read(SourceFile(group.entry, group.companions, options, scratch))
        return correct(recording, options, group.name)


def _check(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path.name}. Check its name and folder.")
    limits.check_size(path.name, path.stat().st_size)
    if reason := refusal(path):
        raise InputError(reason)


def _only_group(folder: Path) -> FileGroup:
    groups = group_files(files_in(folder)).recordings
    if len(groups) != 1:
        raise InputError(f"{folder.name} holds {len(groups)} recordings. Name one file in it.")
    return groups[0]
