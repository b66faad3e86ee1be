"""Which of an upload's files make up each recording, and which are not recordings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from processing.errors import InputError
from processing.readers.registry import Format, identify
from processing.readers.source import FileGroup, blaming

_NOT_RECORDINGS = {
    "a video, not a recording. Add it to a stimulus": ".mp4 .m4v .mov .webm .mkv .avi .wmv .mpg "
    ".mpeg .mts .m2ts .flv .ogv .mxf",
    "a picture, not a recording. Add it to a stimulus": ".jpg .jpeg .png .gif .webp .bmp "
    ".tif .tiff",
    "sound, not a recording of the body": ".mp3 .wav .m4a .flac .ogg",
    "a document, not a recording": ".pdf .doc .docx .pptx .md .html .rtf .py .m .r .ipynb",
    "a description of data, with no samples. Choose the file that it describes": ".json .xml",
    "one part of a BrainVision recording. Choose the header (.vhdr) beside it": ".eeg .vmrk",
    "a WFDB annotation file, not a recording. Choose the record's header (.hea)": ".atr .q1c .qrs",
    "a MATLAB file. If it is a WFDB record, choose its header (.hea); if not, export it as CSV "
    "or EDF": ".mat",
}
_WHAT_IT_IS = {s: what for what, suffixes in _NOT_RECORDINGS.items() for s in suffixes.split()}
_DOCUMENTS = ("readme", "license", "licence")


@dataclass(frozen=True)
class Grouping:
    recordings: tuple[FileGroup, ...]
    others: tuple[tuple[Path, str], ...]  # each with a sentence that names it and says why


def refusal(path: Path) -> str | None:
    """Why a file, by its name alone, is not one to read a recording from."""
    name = path.name.casefold()
    if name.startswith((".", "~$")) or name in ("thumbs.db", "desktop.ini"):
        return f"{path.name} is a system file, not a recording."
    if name.startswith(_DOCUMENTS) or name == "info.txt":
        return f"{path.name} is a document, not a recording."
    what = _WHAT_IT_IS.get(path.suffix.casefold())
    return what and f"{path.name} is {what}."


def group_files(paths: Iterable[Path]) -> Grouping:
    """Looks at names and first lines only, and never at a file that is not among `paths`."""
    folders: dict[Path, list[Path]] = defaultdict(list)
    by_format: dict[str, tuple[Format, list[Path]]] = {}
    others: dict[Path, str] = {}
    for path in sorted(set(paths)):
        folders[path.parent].append(path)
        try:
            if reason := refusal(path):
                raise InputError(reason)
            with blaming(path):
                found = identify(path)
            if found.ratings:
                raise InputError(f"{path.name} holds ratings, not a recording. Add it as ratings.")
            by_format.setdefault(found.module, (found, []))[1].append(path)
        except InputError as error:
            others[path] = str(error)

    groups: list[FileGroup] = []
    for found, files in by_format.values():
        if gather := getattr(found.reader, "gather", None):
            groups += gather(files, list(others))
            continue
        find = getattr(found.reader, "companions", lambda path, listing: ())
        for path in files:
            try:
                with blaming(path):
                    groups.append(FileGroup(path, find(path, lambda at: folders.get(at, ()))))
            except InputError as error:
                others[path] = str(error)
    claimed = {file for group in groups for file in group.companions}
    placed = claimed | {group.entry for group in groups} | set(others)
    for path in (path for files in folders.values() for path in files if path not in placed):
        others[path] = f"{path.name} is not one recording. If it is an archive, unpack it first."
    return Grouping(
        tuple(sorted((g for g in groups if g.entry not in claimed), key=lambda g: g.entry)),
        tuple((path, reason) for path, reason in sorted(others.items()) if path not in claimed),
    )
