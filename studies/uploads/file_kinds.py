"""Tells recordings, ratings, media and spreadsheets apart, by their names and first rows."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts.sheets import lists_participants
from processing.names import words
from processing.readers import FileGroup, group_files
from processing.readers.archive import list_files, unpack
from processing.readers.devices.empatica_e4 import is_e4_zip
from processing.readers.file_names import is_media, refusal
from processing.readers.guess import guess_kind
from processing.readers.ratings_scales import DIMENSIONS
from processing.readers.registry import TABLE, identify
from processing.readers.source import blaming
from processing.readers.table import TableFile, TextTable
from processing.readers.table_names import EMOTION, PARTICIPANT, STIMULUS
from processing.readers.table_timing import find_time_column
from studies.uploads.models import Content

_STARTS = ("start", "start time", "onset", "onset time", "begin")
_RATING_WORDS = {"rating", "ratings", "annotation", "annotations", "joystick", "sam", *DIMENSIONS}
_PEOPLE_WORDS = {"participants", "subjects", "demographics"}
_STIMULI_WORDS = {"stimuli", "videos", "clips", "films"}
_EVENT_WORDS = {"events", "markers", "marker"}


@dataclass(frozen=True)
class Sorted:
    content: Content
    group: FileGroup
    columns: tuple[str, ...] = ()  # a table's header
    problem: str = ""


def unpack_archives(folder: Path, scratch: Path) -> dict[Path, str]:
    """Puts a folder in the place of each zip. Returns why, for each that had to stay."""
    refused = {}
    for path in list_files(folder):
        if path.suffix.lower() != ".zip" or (zipfile.is_zipfile(path) and is_e4_zip(path)):
            continue
        with TemporaryDirectory(dir=scratch) as temporary:
            try:
                unpack(path, unpacked := Path(temporary, "unpacked"), keep_packed=is_e4_zip)
            except InputError as error:
                refused[path] = str(error)
                continue
            beside = path.with_suffix("")
            # Out of scratch space before the zip goes, or a crash in between would lose both.
            unpacked = unpacked.rename(path.with_name(Path(temporary).name))
            path.unlink()
            unpacked.rename(path if beside.exists() else beside)
    return refused


def sort_files(folder: Path, refused: dict[Path, str]) -> Iterator[Sorted]:
    files = list_files(folder)
    media = set(filter(is_media, files))
    for file in sorted(media):
        yield Sorted(Content.MEDIA, FileGroup(file))
    grouping = group_files(set(files) - media - set(refused))
    for group in grouping.recordings:
        yield _sort(group, folder)
    for path, reason in [*grouping.others, *refused.items()]:
        if path not in refused and not refusal(path) and _is_from_a_rating_tool(path):
            yield Sorted(Content.RATINGS, FileGroup(path))
        else:
            yield Sorted(Content.NOTHING, FileGroup(path), problem=reason)


def _is_from_a_rating_tool(path: Path) -> bool:
    try:
        with blaming(path):
            return identify(path).ratings
    except InputError:
        return False


def _sort(group: FileGroup, folder: Path) -> Sorted:
    found = identify(group.entry)
    if found is not TABLE and found.module != "devices.events":
        return Sorted(Content.RECORDING, group)
    try:
        with blaming(group.entry):
            head = TableFile(group.entry, (*PARTICIPANT, *STIMULUS, *_STARTS)).head()
    except InputError as error:
        return Sorted(Content.NOTHING, group, problem=str(error))
    content = _content(head, group.entry.relative_to(folder))
    if content == Content.RECORDING and not head.shape.numeric:
        problem = f"{group.name} has no column of numbers, and is no list that VA Lab knows."
        return Sorted(Content.NOTHING, group, tuple(head.names), problem)
    return Sorted(content, group, tuple(head.names))


def _content(head: TextTable, path: Path) -> Content:
    in_name, in_header = set(words(path.stem)), set(words(" ".join(head.names)))
    who, what, time = head.find(*PARTICIPANT), head.find(*STIMULUS), find_time_column(head)
    rated = in_header & {*DIMENSIONS, "rating"} or head.find(*EMOTION)
    if lists_participants(head, path) and not rated:
        return Content.PARTICIPANTS
    if head.find(*_STARTS):
        for_many = who or (what and head.find("id")) or head.find("start 2")
        return Content.TRIALS if for_many else Content.EVENTS
    if not time and not what and in_name & _PEOPLE_WORDS:
        return Content.PARTICIPANTS
    if not time and not who and (in_name & _STIMULI_WORDS or (what and head.find("title"))):
        return Content.STIMULI
    kinds = {guess_kind(name, "") for name in head.shape.numeric}
    if kinds - {Kind.OTHER, Kind.TRIGGER}:
        return Content.RECORDING
    if rated or set(words(" ".join(path.parts[-3:]))) & _RATING_WORDS or (what and not time):
        return Content.RATINGS
    if who and not time:
        return Content.PARTICIPANTS
    if time and (in_name & _EVENT_WORDS or set(head.shape.numeric) <= {time}):
        return Content.EVENTS
    return Content.RECORDING
