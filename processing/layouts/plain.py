"""The plain layout: trials.csv, with a folder of recordings and of ratings for each person."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath

import numpy as np

from processing.alignment.ratings import named_in
from processing.errors import InputError
from processing.layouts.description import Description, read_description
from processing.layouts.plain_visit import VisitFiles, read_visit
from processing.layouts.plan import PlannedParticipant, PlannedStimulus, StudyPlan
from processing.layouts.sheets import media_by_name, read_participants, read_stimuli
from processing.layouts.trial_sheet import VisitTrials, read_trials
from processing.layouts.upload import ONLY_VISIT, Upload, noting_failure
from processing.readers.grouping import refusal
from processing.readers.ratings import RatingOptions, read_ratings
from processing.readers.ratings_scales import conventional_scale
from processing.readers.ratings_trace import RatingFile, Trace
from processing.readers.text import code_key, natural_order
from processing.study import Rating, Scale

_SHEET_ENDINGS = ("csv", "tsv", "xlsx", "xls", "txt", "csv.gz")


def read(upload: Upload) -> StudyPlan | None:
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
    visits = _Visits(root, people, notes)
    for visit in sheet:
        trials = (replace(t, stimulus=stimuli[code_key(t.stimulus)].code) for t in visit.trials)
        code = people[code_key(visit.participant)].code
        visits.add(replace(visit, participant=code, trials=tuple(trials)))
    for file in upload.below(root, "recordings"):
        if found := visits.owner(file):
            found.recordings.append(file)
    _share_out_ratings(upload.below(root, "annotations"), visits, description)

    scales = _conventional_scales(visits.all, notes)
    return StudyPlan(
        layout="plain",
        participants=tuple(people[key] for key in sorted(people, key=natural_order)),
        stimuli=tuple(stimuli.values()),
        visits=tuple(partial(read_visit, visit, zone, scales) for visit in visits.all),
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
            people = {code_key(person.code): person for person in read_participants(path)}
    for visit in sheet:
        people.setdefault(code_key(visit.participant), PlannedParticipant(visit.participant))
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


class _Visits:
    """Tells whose visit a file belongs to from the folders that it lies in."""

    def __init__(self, root: Path, people: dict[str, PlannedParticipant], notes: list[str]) -> None:
        self.root, self.people, self.notes = root, people, notes
        self._by_person: dict[str, dict[str, VisitFiles]] = defaultdict(dict)

    @property
    def all(self) -> list[VisitFiles]:
        keys = sorted(self._by_person, key=natural_order)
        return [visit for key in keys for visit in self._by_person[key].values()]

    def add(self, trials: VisitTrials) -> None:
        self._by_person[code_key(trials.participant)][code_key(trials.name)] = VisitFiles(trials)

    def of(self, participant: str) -> list[VisitFiles]:
        return list(self._by_person.get(code_key(participant), {}).values())

    def person(self, file: Path) -> str | None:
        """The folder under recordings/ or annotations/ or, with none, a code in the file's name."""
        folders = file.relative_to(self.root).parts[1:-1]
        if not folders:
            return named_in(file.stem, (person.code for person in self.people.values()))
        bare = re.sub(r"(?i)^(sub|subject|participant)[\s_-]*", "", folders[0])
        known = self.people.get(code_key(folders[0])) or self.people.get(code_key(bare))
        return known.code if known else folders[0]

    def owner(self, file: Path) -> VisitFiles | None:
        place, code = file.relative_to(self.root), self.person(file)
        if code is None:
            if not refusal(file):
                self.notes.append(f"{place} was skipped. Move it into a participant's folder.")
            return None
        if not self.of(code):
            code = self.people.setdefault(code_key(code), PlannedParticipant(code)).code
            self.notes.append(f"{code} has files but no trials.")
            self.add(VisitTrials(code, ONLY_VISIT, (), None))
        visits = {visit.trials.name: visit for visit in self.of(code)}
        if len(visits) == 1:
            return next(iter(visits.values()))
        for name in place.parts[2:-1][:1]:
            number = re.sub(r"(?i)^(visit|session|ses|v)[\s_-]*", "", name)
            if found := named_in(name, visits) or named_in(number, visits):
                return visits[found]
        self.notes.append(
            f"{place} was skipped: {code} has several visits. Move it into a folder named for "
            f"one of them: {', '.join(visits)}."
        )
        return None


def _share_out_ratings(files: Iterable[Path], visits: _Visits, description: Description) -> None:
    options = RatingOptions.parse({"scales": description.scales})
    for path in files:
        if refusal(path):
            continue
        with noting_failure(str(path.relative_to(visits.root)), visits.notes):
            file = read_ratings(path, options)
            named = dict.fromkeys(item.participant for item in file.entries)
            known = [code for code in named if visits.of(code)]
            original = None if file.holds_several_people else path
            folder_owner = visits.person(path)
            if known and (len(named) > 1 or folder_owner is None):
                for code in named:
                    _give(_part_of(file, code), code, path, original, visits)
            elif known and code_key(known[0]) != code_key(folder_owner or ""):
                raise InputError(f"Its rows name {known[0]}, but it is filed under {folder_owner}.")
            elif visit := visits.owner(path):
                visit.ratings.append((_as_raters(file) if len(named) > 1 else file, original))


def _give(file: RatingFile, code: str, path: Path, original: Path | None, visits: _Visits) -> None:
    theirs = visits.of(code)
    if len(theirs) > 1:
        names = [visit.trials.name for visit in theirs]
        theirs = [v for v in theirs if v.trials.name == named_in(path.parent.name, names)]
    if theirs:
        theirs[0].ratings.append((file, original))
    else:
        visits.notes.append(f"{path.name}: the ratings of “{code}” match no one visit's trials.")


def _part_of(file: RatingFile, participant: str) -> RatingFile:
    return replace(
        file,
        traces=tuple(trace for trace in file.traces if trace.participant == participant),
        emotions=tuple(label for label in file.emotions if label.participant == participant),
    )


def _as_raters(file: RatingFile) -> RatingFile:
    """People who are not in the study, in a file about one who is, are that person's raters."""
    traces = (replace(trace, rater=trace.rater or trace.participant) for trace in file.traces)
    return replace(file, traces=tuple(traces), emotions=())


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
