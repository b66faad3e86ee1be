"""Tells recordings, ratings, media, logs and sheets apart, by their names and first rows."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath

from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts.answers import Answers, Content
from processing.layouts.codes_in_names import PLAIN_FOLDERS, filed_under, places
from processing.layouts.description import StudyDescription
from processing.layouts.lab_file import LabFile
from processing.layouts.logs import is_eprime_text, program_of, read_log
from processing.layouts.meanings import known_dimension
from processing.layouts.nested_json import is_json
from processing.layouts.sheets import PEOPLE_WORDS, lists_participants
from processing.layouts.signs import plain_root, sheet_named
from processing.layouts.upload import UploadedFolder
from processing.names import words
from processing.readers import FileGroup, group_files
from processing.readers.file_names import is_media, refusal
from processing.readers.guess import guess_kind
from processing.readers.ratings_scales import DIMENSIONS
from processing.readers.registry import TABLE, identify
from processing.readers.source import blaming
from processing.readers.table import TableFile, TextTable
from processing.readers.table_names import EMOTION, PARTICIPANT, STIMULUS
from processing.readers.table_shape import column_key
from processing.readers.table_timing import find_time_column

_STARTS = ("start", "start time", "onset", "onset time", "begin")
_RATING_WORDS = {"rating", "ratings", "annotation", "annotations", "joystick", "sam", *DIMENSIONS}
_STIMULI_WORDS = {"stimuli", "videos", "clips", "films"}
_EVENT_WORDS = {"events", "markers", "marker"}
_LARGEST_SHEET_BYTES = 50_000_000


def sort_files(
    upload: UploadedFolder,
    description: StudyDescription,
    kept: Mapping[str, Answers],
    reviewed: bool = False,
) -> list[LabFile]:
    """Each file with the answers that were `kept` for its like, and those of a study.json.

    What lies beside the folder of a whole study is left out, unless it will be `reviewed`.
    """
    files, root = list(_by_their_contents(upload)), plain_root(upload.seen_files)
    for file in files:
        if root and (seen := upload.seen_at(file.path)).is_relative_to(root):
            _by_its_place(file, seen.relative_to(root).parts)
        elif root and not reviewed:
            file.content, file.problem = Content.NOTHING, f"It lies outside {root.name}/."
        given = kept[file.likeness].given if file.likeness in kept else {}
        file.answers = Answers.parse(given | description.answers_for(file.path, file.content))
        if file.answers.content and file.answers.content != file.content and file.columns:
            file.content, file.problem = file.answers.content, ""
    return files


def _by_its_place(file: LabFile, parts: tuple[str, ...]) -> None:
    folder = parts[0].casefold() if len(parts) > 1 else ""
    unread = file.content is Content.NOTHING and not file.columns
    if not folder and (sheet := sheet_named(parts[0])):
        content = sheet
    elif folder not in PLAIN_FOLDERS:
        if unread or (file.content is Content.MEDIA and folder in ("videos", "stimuli")):
            return
        content, file.problem = Content.NOTHING, f"{file.place} is no part of the plain layout."
    else:
        file.participant = filed_under(file.place)
        if file.content is Content.MEDIA:  # such as a film of the participant's face
            content, file.problem = Content.NOTHING, f"{file.place} is not in videos/."
        elif unread or file.content is Content.EVENTS or program_of(file.columns):
            return
        else:
            content = Content.RECORDING if folder == "recordings" else Content.RATINGS
    if content is not file.content:
        file.content, file.likeness = content, _digest(file.likeness, content)
        file.problem = file.problem if content is Content.NOTHING else ""


def _by_their_contents(upload: UploadedFolder) -> Iterator[LabFile]:
    def lab_file(group: FileGroup, content: Content, problem: str = "") -> LabFile:
        place = upload.place_of(group.entry)
        return LabFile(group, place, content, _digest(content), problem=problem)

    media = set(filter(is_media, upload.files))
    for path in sorted(media):
        yield lab_file(FileGroup(path), Content.MEDIA)
    grouping = group_files(set(upload.files) - media)
    for group in grouping.recordings:
        yield _looked_into(lab_file(group, Content.RECORDING))
    for path, reason in grouping.others:
        if path in grouping.broken:  # which needs attention, and is not just left out
            yield lab_file(FileGroup(path), Content.RECORDING, reason)
        elif path.name.casefold() != "study.json":
            yield _looked_into(lab_file(FileGroup(path), Content.NOTHING, reason))


def _looked_into(file: LabFile) -> LabFile:
    path, refused = file.path, file.content is Content.NOTHING
    if refused and refusal(path) and not is_json(path):
        return file
    try:
        with blaming(path):
            found = TABLE if is_json(path) else identify(path)
            if found.ratings:
                file.content, file.problem = Content.RATINGS, ""
            if is_json(path) or is_eprime_text(path):
                head = read_log(path)
            elif found is TABLE or found.module == "devices.events":
                may_be_a_sheet = path.stat().st_size < _LARGEST_SHEET_BYTES
                head = TableFile(path, (*PARTICIPANT, *STIMULUS, *_STARTS) * may_be_a_sheet).head()
            else:
                file.likeness = _digest(file.content, found.module * (not file.problem))
                return file
    except InputError as error:
        file.content, file.problem = Content.NOTHING, file.problem or str(error)
        file.likeness = _digest(file.content)
        return file
    content = _json_content(head) if is_json(path) else _content(head, PurePath(file.place))
    if content is Content.NOTHING if is_json(path) else refused and not program_of(head.names):
        return file
    file.content, file.problem, file.columns = content, "", tuple(head.names)
    if content is Content.NOTHING:
        file.problem = f"{path.name} has no column of numbers, and is no list that VA Lab knows."
    file.likeness = _digest(
        content, *sorted(map(column_key, head.names)), *_told_by_name(file, head)
    )
    return file


def _told_by_name(file: LabFile, head: TextTable) -> list[str]:
    """Where the header does not say what was measured, `P1_ecg.txt` is not like `P1_eda.txt`."""
    if file.content is not Content.RECORDING or _signal_kinds(head):
        return []
    stem, *folders = places(file.place)
    last = [word for word in words(stem) if not word.isdigit()][-1:]
    return [guess_kind(" ".join([stem, *folders[:1]])), *last * (not head.shape.has_header)]


def _digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def _signal_kinds(head: TextTable) -> set[Kind]:
    return {guess_kind(name, "") for name in head.shape.numeric} - {Kind.OTHER, Kind.TRIGGER}


def _json_content(rows: TextTable) -> Content:
    if len(rows) < 2 or not rows.shape.numeric:
        return Content.NOTHING
    if program_of(rows.names) or len(rows) < 200:
        return Content.TRIALS
    rated = any(map(known_dimension, rows.shape.numeric))
    return Content.RATINGS if rated and not _signal_kinds(rows) else Content.RECORDING


def _content(head: TextTable, path: PurePath) -> Content:
    in_name, in_header = set(words(path.stem)), set(words(" ".join(head.names)))
    who, what, time = head.find(*PARTICIPANT), head.find(*STIMULUS), find_time_column(head)
    rated = in_header & {*DIMENSIONS, "rating"} or head.find(*EMOTION)
    if program_of(head.names):
        return Content.TRIALS
    if head.find(*_STARTS) and not in_name & PEOPLE_WORDS:
        for_many = who or (what and head.find("id")) or head.find("start 2")
        return Content.TRIALS if for_many or (what and rated) else Content.EVENTS
    if lists_participants(head, Path(path)) and not rated:
        return Content.PARTICIPANTS
    if not time and not what and in_name & PEOPLE_WORDS:
        return Content.PARTICIPANTS
    if not time and not who and (in_name & _STIMULI_WORDS or (what and head.find("title"))):
        return Content.STIMULI
    if _signal_kinds(head):
        return Content.RECORDING
    if rated or set(words(" ".join(path.parts[-3:]))) & _RATING_WORDS or (what and not time):
        return Content.RATINGS
    if who and not time:
        return Content.PARTICIPANTS
    if time and (in_name & _EVENT_WORDS or set(head.shape.numeric) <= {time}):
        return Content.EVENTS
    if what and len(head.frame[what].rle()) > max(len(head) / 2, 2):
        return Content.TRIALS  # a log that lost its program's own columns
    return Content.RECORDING if head.shape.numeric else Content.NOTHING
