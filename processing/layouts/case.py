"""The CASE data set (Sharma et al. 2019), with whichever channels and rate its files have."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from processing.errors import InputError
from processing.layouts.plan import (
    PlacedRecording,
    PlannedParticipant,
    PlannedRatings,
    PlannedStimulus,
    PlannedVisit,
    StudyPlan,
)
from processing.layouts.sheets import media_by_name, read_participants
from processing.layouts.signs import CASE_FILE
from processing.layouts.upload import (
    ONLY_VISIT,
    UploadedFolder,
    noting_failure,
    with_usable_channels,
)
from processing.names import code_key
from processing.readers import table_recording
from processing.readers.ratings import CASE_SCALE
from processing.readers.ratings_trace import ReadRatings, Trace, in_time_order
from processing.readers.recording import ReadOptions
from processing.readers.table import TableFile, load_table
from processing.study import Trial, TrialRole

_CODES = {
    1: "amusing-1",
    2: "amusing-2",
    3: "boring-1",
    4: "boring-2",
    5: "relaxed-1",
    6: "relaxed-2",
    7: "scary-1",
    8: "scary-2",
    10: "startVid",
    11: "bluVid",
    12: "endVid",
}
_ROLES = {10: TrialRole.BASELINE, 11: TrialRole.FILLER, 12: TrialRole.FILLER}
_DIMENSIONS = ("valence", "arousal")
_PHYSIOLOGY = ReadOptions.parse(
    {"time_column": "daqtime", "units": {"bvp": "%", "rsp": "%"}, "skip": ["video"]}
)


def read(upload: UploadedFolder) -> StudyPlan | None:
    found: dict[int, dict[str, Path]] = {}
    # The authors recommend the interpolated files, which sort first.
    for file in upload.files:
        if match := CASE_FILE.search(file.as_posix()):
            found.setdefault(int(match[3]), {}).setdefault(match[2].lower(), file)
    if not found:
        return None

    notes: list[str] = []
    metadata = {file.name.lower(): file for file in upload.files}
    titles: dict[str, str] = {}
    people: dict[str, PlannedParticipant] = {}
    if path := metadata.get("videos.xlsx"):
        with noting_failure(path.name, notes):
            table = load_table(path, ["video label"])
            labels = table.texts(table.require("video label"))
            titles = dict(zip(labels, table.texts(table.find("source year")), strict=True))
    if path := metadata.get("participants.xlsx"):
        with noting_failure(path.name, notes):
            people = {person.code: person for person in read_participants(path, notes)}
    media = media_by_name(upload.files)
    return StudyPlan(
        layout="case",
        name="CASE",
        participants=tuple(people.get(str(n), PlannedParticipant(str(n))) for n in sorted(found)),
        stimuli=tuple(
            PlannedStimulus(
                code,
                titles.get(code, "").removeprefix("n.a. -- "),
                media.get(code_key(code)),
                _condition(video),
            )
            for video, code in _CODES.items()
        ),
        visits=tuple(partial(_read_visit, str(n), found[n]) for n in sorted(found)),
        notes=tuple(notes),
    )


def _condition(video: int) -> str:
    return "" if video in _ROLES else _CODES[video].partition("-")[0]


def _read_visit(participant: str, files: Mapping[str, Path], scratch: Path) -> PlannedVisit:
    notes = [f"There is no {kind} file." for kind in {"physiological", "annotations"} - set(files)]
    recordings: tuple[PlacedRecording, ...] = ()
    trials: tuple[Trial, ...] = ()
    ratings: tuple[PlannedRatings, ...] = ()
    if path := files.get("physiological"):
        with noting_failure(f"physiological/{path.name}", notes):
            recording = with_usable_channels(table_recording.read(path, _PHYSIOLOGY, scratch))
            recordings = (PlacedRecording(path.name, recording, (path,), recording.first_time_s),)
    if path := files.get("annotations"):
        with noting_failure(f"annotations/{path.name}", notes):
            trials, traces = _read_trials(path, "jstime", _DIMENSIONS)
            ratings = (PlannedRatings(ReadRatings(path.name, "case", traces), path),)
    if recordings and not trials:
        with noting_failure("The order of the videos", notes):
            trials, _ = _read_trials(files["physiological"], "daqtime", ())
    originals = tuple(one.original for one in ratings if one.original)
    return PlannedVisit(
        participant, ONLY_VISIT, recordings, trials, None, originals, tuple(notes), ratings
    )


def _read_trials(
    path: Path, clock: str, dimensions: tuple[str, ...]
) -> tuple[tuple[Trial, ...], tuple[Trace, ...]]:
    """One trial for each run of the video column, and the whole visit's traces."""
    file = TableFile(path)
    head = file.head()
    columns = [head.require(name) for name in (clock, "video", *dimensions)]
    table = file.load(columns, numeric=columns)
    table = table[~np.isnan(table.numbers(columns[0]) + table.numbers(columns[1]))]
    if len(table) < 2:
        raise InputError(f"{path.name} has no rows with a time and a video. Copy it again.")
    table = table[in_time_order(table.numbers(columns[0]))]
    times_s, videos = table.numbers(columns[0]) / 1000, table.numbers(columns[1])

    traces = []
    for dimension, column in zip(dimensions, columns[2:], strict=True):
        values = table.numbers(column)
        known = ~np.isnan(values)
        traces.append(Trace(dimension, values[known], times_s[known], CASE_SCALE))
    firsts = np.flatnonzero(np.diff(videos, prepend=np.nan) != 0)
    ends_s = np.append(times_s[firsts[1:]], times_s[-1] + np.median(np.diff(times_s)))
    trials = []
    for first, end_s in zip(firsts.tolist(), ends_s.tolist(), strict=True):
        if videos[first] not in _CODES:
            raise table.error(first, columns[1], f"CASE has no video {videos[first]:g}.")
        video, onset_s = int(videos[first]), float(times_s[first])
        duration_s = round(end_s - onset_s, 6)
        role = _ROLES.get(video, TrialRole.STIMULUS)
        trials.append(Trial(_CODES[video], onset_s, duration_s, _condition(video), role))
    return tuple(trials), tuple(traces)
