"""A BIDS data set: each session is a visit, with its runs on one clock."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from processing.layouts.bids_events import RunEvents, read_events, written_text
from processing.layouts.bids_session import BidsRun, read_session, run_of
from processing.layouts.consent import records_consent
from processing.layouts.plan import PlannedParticipant, PlannedStimulus, StudyPlan
from processing.layouts.sheets import media_by_name, read_participants
from processing.layouts.signs import bids_description
from processing.layouts.upload import ONLY_VISIT, UploadedFolder, noting_failure
from processing.names import code_key, natural_key
from processing.readers.devices.bids import merged, sidecars
from processing.readers.source import Listing

_RECORDING = re.compile(
    r"_(physio|stim)\.tsv(\.gz)?$|_(eeg|emg)\.(edf|bdf|vhdr|set)$|_meg\.fif$", re.IGNORECASE
)


def read(upload: UploadedFolder) -> StudyPlan | None:
    if not (top := bids_description(upload.files)):
        return None
    folders: dict[Path, list[Path]] = defaultdict(list)
    sessions: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for file in (file for file in upload.files if file.is_relative_to(top.parent)):
        folders[file.parent].append(file)
        subject, session, *_ = (*file.relative_to(top.parent).parts[:-1], "", "")
        if subject.startswith("sub-"):
            sessions[subject, session if session.startswith("ses-") else ""].append(file)

    def listing(folder: Path) -> Sequence[Path]:
        return folders.get(folder, ())

    description, notes = merged([top]), list[str]()
    ours = any(maker.get("Name") == "VA Lab" for maker in description.get("GeneratedBy") or ())
    people = _participants(listing(top.parent), {subject for subject, _ in sessions}, ours, notes)
    files = media_by_name(upload.below(top.parent, "stimuli"))
    stimuli: dict[str, PlannedStimulus] = {}
    visits = []
    for subject, session in sorted(sessions, key=lambda key: natural_key(" ".join(key))):
        own = sessions[subject, session]
        if not (runs := _runs(own, listing, ours)):
            continue
        for run in runs:
            for code, file_name in run.events.stimuli.items():
                media = files.get(code_key(PurePosixPath(file_name).name or code))
                stimuli.setdefault(code, PlannedStimulus(code, media=media))
        name = session.removeprefix("ses-") or ONLY_VISIT
        inherited = [*listing(top.parent), *listing(top.parent / subject)]
        given = [*own, *(file for file in inherited if file.suffix == ".json")]
        visits.append(partial(read_session, people[subject].code, name, runs, given))
    if not visits:
        notes.append("The data set has no physiological recordings, EEG or events.")
    title = str(description.get("Name") or "")
    return StudyPlan(
        layout="bids",
        participants=tuple(people.values()),
        stimuli=tuple(stimuli.values()),
        visits=tuple(visits),
        name=title.removesuffix(" (simulated)")[:120],
        simulated=ours and title.endswith(" (simulated)"),
        notes=tuple(notes),
    )


def _participants(
    beside: Sequence[Path], subjects: set[str], ours: bool, notes: list[str]
) -> dict[str, PlannedParticipant]:
    """By the name of their folder. VA Lab's export keeps codes and attributes' names aside."""
    sheet = next((file for file in beside if file.name == "participants.tsv"), None)
    about = merged(file for file in beside if ours and file.name == "participants.json")
    listed = {}
    if sheet:
        with noting_failure(sheet.name, notes):
            listed = {p.code.removeprefix("sub-"): p for p in read_participants(sheet, notes)}
    unlisted = PlannedParticipant("", consented=False if sheet and records_consent(sheet) else None)
    people = {}
    for subject in sorted(subjects, key=natural_key):
        person = listed.get(code := subject.removeprefix("sub-"), unlisted)
        if ours:
            cells = {name: written_text(cell) for name, cell in person.attributes.items()}
            code = cells.pop("code", code)
            named = {about.get(name, {}).get("Description", name): v for name, v in cells.items()}
            # Only people whose consent is marked as given were exported.
            person = PlannedParticipant(code, named)
        people[subject] = replace(person, code=code)
    return people


def _runs(files: Sequence[Path], listing: Listing, ours: bool) -> list[BidsRun]:
    recordings: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for file in files:
        if _RECORDING.search(file.name):
            recordings[run_of(file)].append(file)
    tables: Mapping[str, Mapping[tuple[str, ...], Path]] = {
        suffix: {run_of(file): file for file in files if file.name.endswith(f"_{suffix}.tsv")}
        for suffix in ("events", "beh")
    }
    runs = []
    for run in sorted({*recordings, *tables["events"]}, key=lambda run: natural_key(" ".join(run))):
        table = tables["events"].get(run)
        if table is None:  # a task that is the same for everyone may have one table, further up
            recording = recordings[run][0]
            own = recording.with_name(f"{recording.name.rpartition('_')[0]}_events.tsv")
            table = next(reversed(sidecars(own, listing, "tsv")), None)
        events = RunEvents()
        if table:
            about = merged(sidecars(table, listing))
            events = read_events(table, about, ours, tables["beh"].get(run))
        runs.append(BidsRun(run, tuple(recordings[run]), events))
    return runs
