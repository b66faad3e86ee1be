"""The plain layout: trials.csv, with a folder of recordings and of ratings for each person."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

import numpy as np

from processing.errors import InputError
from processing.layouts.consent import records_consent
from processing.layouts.description import read_description
from processing.layouts.plain_filing import Filing
from processing.layouts.plain_visit import VisitFiles, read_visit
from processing.layouts.plan import PlannedParticipant, PlannedStimulus, StudyPlan
from processing.layouts.sheets import media_by_name, read_participants, read_stimuli
from processing.layouts.trial_sheet import VisitTrials, read_trials
from processing.layouts.upload import UploadedFolder, noting_failure
from processing.names import code_key, natural_key
from processing.readers.file_names import refusal
from processing.readers.ratings import read_ratings
from processing.readers.ratings_scales import conventional_scale
from processing.readers.ratings_trace import Trace
from processing.study import Rating, Scale

_SHEET_ENDINGS = ("csv", "tsv", "xlsx", "xls", "txt", "csv.gz")


def read(upload: UploadedFolder) -> StudyPlan | None:
    trials_path = _sheet(upload.files, "trials")
    if trials_path is None:
        return None
    root = trials_path.parent
    beside = [file for file in upload.files if file.parent == root]
    description = read_description(beside)
    zone = description.time_zone or upload.time_zone
    sheet = read_trials(trials_path, zone, description.stated_scales)

    notes: list[str] = []
    people = _participants(_sheet(beside, "participants"), sheet, notes)
    media = upload.below(root, "videos", "stimuli")
    stimuli = _stimuli(_sheet(beside, "stimuli"), sheet, media, notes)
    filing = Filing(root, people, zone, notes)
    for visit in sheet:
        trials = (replace(t, stimulus=stimuli[code_key(t.stimulus)].code) for t in visit.trials)
        code = people[code_key(visit.participant)].code
        # UTC is what a study has until someone sets its zone, and the trials may know better.
        unset = not description.time_zone and zone in (None, "UTC")
        own_zone = visit.utc_offset if unset and visit.utc_offset else zone
        filing.add_visit(replace(visit, participant=code, trials=tuple(trials)), own_zone)
    for path in upload.below(root, "recordings"):
        filing.add_recording(path)
    for path in filter(lambda path: not refusal(path), upload.below(root, "annotations")):
        with noting_failure(str(path.relative_to(root)), notes):
            filing.add_ratings(path, read_ratings(path, description.rating_options(path)))

    scales = _conventional_scales(filing.visits, notes)
    return StudyPlan(
        layout="plain",
        participants=tuple(people[key] for key in sorted(people, key=natural_key)),
        stimuli=tuple(stimuli.values()),
        visits=tuple(partial(read_visit, visit, description, scales) for visit in filing.visits),
        name=description.name,
        time_zone=zone,
        simulated=description.simulated,
        notes=tuple(dict.fromkeys(notes)),
    )


def _sheet(files: Iterable[Path], name: str) -> Path | None:
    names = {f"{name}.{ending}" for ending in _SHEET_ENDINGS}
    found = sorted((f for f in files if f.name.casefold() in names), key=lambda f: len(f.parts))
    if len(found) > 1 and len(found[0].parts) == len(found[1].parts):
        first, second = (PurePath(*file.parts[-2:]) for file in found[:2])
        raise InputError(f"Both {first} and {second} could be the study's {name}. Remove one.")
    return found[0] if found else None


def _participants(
    path: Path | None, sheet: Sequence[VisitTrials], notes: list[str]
) -> dict[str, PlannedParticipant]:
    people = {}
    if path:
        with noting_failure(path.name, notes):
            people = {code_key(person.code): person for person in read_participants(path, notes)}
    recorded = path and records_consent(path)
    for visit in sheet:
        unlisted = PlannedParticipant(visit.participant, consented=False if recorded else None)
        people.setdefault(code_key(visit.participant), unlisted)
    return people


def _stimuli(
    path: Path | None, sheet: Sequence[VisitTrials], media: Sequence[Path], notes: list[str]
) -> dict[str, PlannedStimulus]:
    stimuli = {}
    if path:
        with noting_failure(path.name, notes):
            stimuli = {code_key(found.code): found for found in read_stimuli(path, media)}
    files = media_by_name(media)
    for code in dict.fromkeys(trial.stimulus for visit in sheet for trial in visit.trials):
        stimuli.setdefault(code_key(code), PlannedStimulus(code, media=files.get(code_key(code))))
    for file in sorted(set(files.values()) - {stimulus.media for stimulus in stimuli.values()}):
        notes.append(f"{file.name} was skipped: no stimulus has its name.")
    return stimuli


def _conventional_scales(visits: Iterable[VisitFiles], notes: list[str]) -> dict[str, Scale]:
    unstated = defaultdict(list)
    for visit in visits:
        in_sheet = [rating for trial in visit.trials.trials for rating in trial.ratings]
        # PAGAN's traces are unbounded, whatever range they happen to cover.
        in_files = [t for file, _ in visit.ratings if file.format != "pagan" for t in file.traces]
        ratings: list[Rating | Trace] = [*in_sheet, *in_files]
        for rating in ratings:
            if rating.scale is None:
                unstated[rating.dimension].append(rating.values)
    scales = {}
    for dimension, parts in unstated.items():
        values = np.concatenate(parts)
        found = f"No scale is stated for {dimension}, which runs from {values.min():g} to "
        found += f"{values.max():g}."
        if scale := conventional_scale(values):
            scales[dimension] = scale
            notes.append(f"{found} It was taken as the usual {scale.low:g} to {scale.high:g}.")
        else:
            notes.append(f"{found} Set its scale to split it into low and high.")
    return scales
