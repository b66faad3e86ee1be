"""Which of an upload's files make up each recording, and which are not recordings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from processing.errors import BrokenFile, InputError
from processing.readers.file_names import refusal
from processing.readers.registry import Format, identify
from processing.readers.source import FileGroup, blaming


@dataclass(frozen=True)
class Grouping:
    recordings: tuple[FileGroup, ...]
    others: tuple[tuple[Path, str], ...]  # each with a sentence that names it and says why
    broken: frozenset[Path] = frozenset()  # those of them that are damaged or cut short


def group_files(paths: Iterable[Path]) -> Grouping:
    """Looks at names and first lines only, and never at a file that is not among `paths`."""
    folders: dict[Path, list[Path]] = defaultdict(list)
    by_format: dict[tuple[bool, str], tuple[Format, list[Path]]] = {}
    others: dict[Path, InputError] = {}
    for path in sorted(set(paths)):
        folders[path.parent].append(path)
        try:
            if reason := refusal(path):
                raise InputError(reason)
            with blaming(path):
                found = identify(path)
            if found.ratings:
                raise InputError(f"{path.name} holds ratings, not a recording. Add it as ratings.")
            by_format.setdefault((found.part, found.module), (found, []))[1].append(path)
        except InputError as error:
            others[path] = error

    groups: list[FileGroup] = []
    for _, (found, files) in sorted(by_format.items()):
        if found.part:
            files = sorted(set(files) - {file for group in groups for file in group.companions})
        if gather := getattr(found.reader, "gather", None):
            groups += gather(files, list(others))
            continue
        find = getattr(found.reader, "companions", lambda path, listing: ())
        for path in files:
            try:
                with blaming(path):
                    groups.append(FileGroup(path, find(path, lambda at: folders.get(at, ()))))
            except InputError as error:
                others[path] = error
    claimed = {file for group in groups for file in group.companions}
    placed = claimed | {group.entry for group in groups} | set(others)
    for path in (path for files in folders.values() for path in files if path not in placed):
        others[path] = InputError(
            f"{path.name} is not one recording. If it is an archive, unpack it first."
        )
    left = {path: others[path] for path in sorted(others) if path not in claimed}
    return Grouping(
        tuple(sorted((g for g in groups if g.entry not in claimed), key=lambda g: g.entry)),
        tuple((path, str(error)) for path, error in left.items()),
        frozenset(path for path, error in left.items() if isinstance(error, BrokenFile)),
    )
