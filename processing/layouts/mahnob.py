"""MAHNOB-HCI (Soleymani et al. 2012): one folder, with one BDF file, for each trial."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np
from defusedxml import ElementTree

from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts.plan import (
    PlacedRecording,
    PlannedParticipant,
    PlannedStimulus,
    PlannedVisit,
    StudyPlan,
)
from processing.layouts.sheets import media_by_name
from processing.layouts.signs import mahnob_descriptions
from processing.layouts.upload import ONLY_VISIT, UploadedFolder, noting_failure
from processing.names import code_key, natural_key
from processing.readers import read_recording
from processing.readers.recording import Channel, Recording
from processing.readers.units import can_convert, convert
from processing.study import Rating, Scale, Trial

_EMOTIONS = {
    "0": "neutral",
    "1": "anger",
    "2": "disgust",
    "3": "fear",
    "4": "joy",
    "5": "sadness",
    "6": "surprise",
    "11": "amusement",
    "12": "anxiety",
}
_DIMENSIONS = {
    "feltVlnc": "valence",
    "feltArsl": "arousal",
    "feltCtrl": "dominance",
    "feltPred": "predictability",
}
_SCALE = Scale(1, 9)
_ECG_LEADS = ("EXG1", "EXG2", "EXG3")
_UNCONNECTED = ("EXG4", "EXG5", "EXG6", "EXG7", "EXG8", "GSR2", "Erg1", "Erg2")
_STIMULUS_MARK = 16
_BETWEEN_FILES_S = 60


@dataclass(frozen=True)
class _Session:
    description: Path
    physiology: Path
    facts: Mapping[str, str]

    @property
    def stimulus(self) -> str:
        return PureWindowsPath(self.facts["mediaFile"]).stem


def read(upload: UploadedFolder) -> StudyPlan | None:
    if not (descriptions := mahnob_descriptions(upload.files)):
        return None
    physiology = {file.parent: file for file in upload.files if file.suffix.casefold() == ".bdf"}
    sessions: dict[str, list[_Session]] = defaultdict(list)
    notes: list[str] = []
    unrated = 0
    for path in sorted(descriptions, key=lambda file: natural_key(file.parent.name)):
        with noting_failure(f"Session {path.parent.name}", notes):
            subject, facts = _read_description(path)
            if "mediaFile" not in facts or not {"feltEmo", *_DIMENSIONS} & set(facts):
                unrated += 1
            elif path.parent not in physiology:
                raise InputError("It has no BDF file.")
            else:
                sessions[subject].append(_Session(path, physiology[path.parent], facts))
    if unrated:
        notes.append(f"{unrated} sessions with no self-report were left out.")
    if not sessions:
        raise InputError(" ".join(["No MAHNOB-HCI session could be read.", *notes[:3]]))

    media = media_by_name(upload.files)
    stimuli = {session.stimulus for theirs in sessions.values() for session in theirs}
    codes = sorted(sessions, key=natural_key)
    return StudyPlan(
        layout="mahnob-hci",
        name="MAHNOB-HCI",
        participants=tuple(map(PlannedParticipant, codes)),
        stimuli=tuple(
            PlannedStimulus(code, media=media.get(code_key(code)))
            for code in sorted(stimuli, key=natural_key)
        ),
        visits=tuple(partial(_read_visit, code, sessions[code]) for code in codes),
        notes=tuple(notes),
    )


def _read_description(path: Path) -> tuple[str, dict[str, str]]:
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path.name} is not plain XML ({error}). Download it again.") from None
    subject = root.find(".//{*}subject")
    if subject is None or not subject.get("id"):
        raise InputError(f"{path.name} names no subject. Download it again.")
    return subject.get("id"), dict(root.attrib)


def _read_visit(code: str, sessions: Sequence[_Session], scratch: Path) -> PlannedVisit:
    """The files share no clock, so they are laid one after another with a gap between."""
    recordings, trials, descriptions, notes = [], [], [], list[str]()
    offset_s = 0
    for session in sessions:
        with noting_failure(f"Session {session.description.parent.name}", notes):
            recording = _read_physiology(session.physiology)
            start_s, end_s, length_s = _stimulus_marks(recording)
            name, originals = session.physiology.name, (session.physiology,)
            recordings.append(PlacedRecording(name, recording, originals, offset_s))
            trials.append(_trial(session, offset_s + start_s, end_s - start_s))
            descriptions.append(session.description)
            offset_s += math.ceil(length_s) + _BETWEEN_FILES_S
    return PlannedVisit(
        code, ONLY_VISIT, tuple(recordings), tuple(trials), None, tuple(descriptions), tuple(notes)
    )


def _read_physiology(path: Path) -> Recording:
    recording = read_recording(path)
    connected = (channel for channel in recording.channels if channel.name not in _UNCONNECTED)
    return replace(recording, channels=tuple(map(_as_wired, connected)), started_at=None)


def _as_wired(channel: Channel) -> Channel:
    if channel.name not in _ECG_LEADS or not can_convert(channel.unit, Kind.ECG):
        return channel
    values, unit = convert(channel.values, channel.unit, Kind.ECG)
    return replace(channel, kind=Kind.ECG, unit=unit, values=values)


def _stimulus_marks(recording: Recording) -> tuple[float, float, float]:
    """When the stimulus starts and ends, and how long the file is."""
    status = next((c for c in recording.channels if c.name.casefold() == "status"), None)
    if status is None or not status.rate_hz:
        raise InputError("Its BDF file has no Status channel, so the stimulus cannot be placed.")
    marked = (status.values.astype(int) & 0xFF) == _STIMULUS_MARK
    rises_s = (np.flatnonzero(marked[1:] & ~marked[:-1]) + 1) / status.rate_hz
    # A line that bounces rises several times within a second.
    rises_s = rises_s[np.diff(rises_s, prepend=-np.inf) > 1]
    if len(rises_s) != 2:
        raise InputError(
            f"Status rises to {_STIMULUS_MARK} {len(rises_s)} times; it should mark the "
            "stimulus's start and its end."
        )
    return float(rises_s[0]), float(rises_s[1]), len(status.values) / status.rate_hz


def _trial(session: _Session, onset_s: float, duration_s: float) -> Trial:
    ratings = tuple(
        Rating(dimension, np.array([float(answer)]), scale=_SCALE)
        for attribute, dimension in _DIMENSIONS.items()
        if (answer := session.facts.get(attribute, "").strip()) in set("123456789")
    )
    emotion = _EMOTIONS.get(session.facts.get("feltEmo", "").strip(), "")
    return Trial(session.stimulus, onset_s, duration_s, ratings=ratings, emotion=emotion)
