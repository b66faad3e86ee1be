"""The WESAD data set (Schmidt et al. 2018): one pickle and one questionnaire for each person."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts.array_pickle import load_arrays
from processing.layouts.plan import (
    PlacedRecording,
    PlannedParticipant,
    PlannedStimulus,
    PlannedVisit,
    StudyPlan,
)
from processing.layouts.signs import wesad_pickles
from processing.layouts.upload import ONLY_VISIT, UploadedFolder, noting_failure
from processing.names import fold, natural_key
from processing.readers.recording import Channel, Recording
from processing.readers.text import read_text
from processing.readers.units import convert
from processing.study import Rating, Scale, Trial

_LABEL_HZ = 700
_CONDITIONS = {1: "baseline", 2: "stress", 3: "amusement", 4: "meditation"}
_IN_QUESTIONNAIRE = {"base": "baseline", "tsst": "stress", "fun": "amusement", "medi": "meditation"}
_MANIKIN = Scale(1, 9)
_WRIST_COUNTS_PER_G = 64
_SENSORS = {
    ("chest", "ACC"): (Kind.ACCELERATION, "g", 700),
    ("chest", "ECG"): (Kind.ECG, "mV", 700),
    ("chest", "EDA"): (Kind.EDA, "µS", 700),
    ("chest", "EMG"): (Kind.EMG, "mV", 700),
    ("chest", "Resp"): (Kind.RESPIRATION, "%", 700),
    ("chest", "Temp"): (Kind.TEMPERATURE, "°C", 700),
    ("wrist", "ACC"): (Kind.ACCELERATION, "g", 32),
    ("wrist", "BVP"): (Kind.PPG, "", 64),
    ("wrist", "EDA"): (Kind.EDA, "µS", 4),
    ("wrist", "TEMP"): (Kind.TEMPERATURE, "°C", 4),
}


def read(upload: UploadedFolder) -> StudyPlan | None:
    if not (pickles := wesad_pickles(upload.files)):
        return None
    by_name = {file.name.upper(): file for file in upload.files}
    codes = sorted(pickles, key=natural_key)
    return StudyPlan(
        layout="wesad",
        name="WESAD",
        participants=tuple(map(PlannedParticipant, codes)),
        stimuli=tuple(PlannedStimulus(code) for code in _CONDITIONS.values()),
        visits=tuple(
            partial(_read_visit, code, pickles[code], by_name.get(f"{code}_QUEST.CSV"))
            for code in codes
        ),
    )


def _read_visit(code: str, path: Path, questionnaire: Path | None, scratch: Path) -> PlannedVisit:
    notes: list[str] = []
    answers: dict[str, list[tuple[Rating, ...]]] = {}
    if questionnaire:
        with noting_failure(questionnaire.name, notes):
            answers = _read_answers(questionnaire)
    rating_files = (questionnaire,) if questionnaire and answers else ()
    with noting_failure(path.name, notes):
        content = load_arrays(path)
        labels = _array(content, "label")
        if labels is None:
            raise InputError(f"{path.name} has no labels, so it is not one of WESAD's files.")
        recording = Recording("WESAD", tuple(_channels(content, notes)))
        placed = (PlacedRecording(path.name, recording, (path,)),)
        trials = tuple(_trials(labels.ravel(), answers))
        return PlannedVisit(code, ONLY_VISIT, placed, trials, None, rating_files, tuple(notes))
    return PlannedVisit(code, ONLY_VISIT, (), (), notes=tuple(notes))


def _array(content: Any, *keys: str) -> np.ndarray | None:
    for key in keys:
        content = content.get(key) if isinstance(content, dict) else None
    return content if isinstance(content, np.ndarray) and content.size and content.ndim else None


def _channels(content: Any, notes: list[str]) -> Iterator[Channel]:
    for (site, sensor), (kind, unit, rate_hz) in _SENSORS.items():
        samples = _array(content, "signal", site, sensor)
        if samples is None:
            notes.append(f"There is no {site} {sensor}.")
            continue
        columns = samples.reshape(len(samples), -1).T
        for axis, column in zip("xyz", columns, strict=False):
            values = column.astype(np.float32)
            if (site, sensor) == ("wrist", "ACC"):
                values /= _WRIST_COUNTS_PER_G
            name = f"{site} {sensor} {axis}" if len(columns) > 1 else f"{site} {sensor}"
            converted, held_unit = convert(values, unit, kind)
            yield Channel(name, kind, held_unit, converted, rate_hz)


def _trials(labels: np.ndarray, answers: dict[str, list[tuple[Rating, ...]]]) -> Iterator[Trial]:
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]
    waiting = {condition: iter(ratings) for condition, ratings in answers.items()}
    for first, stop in pairwise(edges):
        if condition := _CONDITIONS.get(labels[first].item()):
            ratings = next(waiting.get(condition, iter(())), ())
            onset_s, duration_s = first / _LABEL_HZ, (stop - first) / _LABEL_HZ
            yield Trial(condition, onset_s, duration_s, condition, ratings=ratings)


def _read_answers(path: Path) -> dict[str, list[tuple[Rating, ...]]]:
    """Valence and arousal after each condition: the DIM rows follow the ORDER row's conditions."""
    rows = defaultdict(list)
    for line in read_text(path).splitlines():
        heading, *cells = re.split("[;,\t]", line)
        rows[fold(heading)].append(cells)
    names = (fold(cell).rstrip("12") for row in rows["order"][:1] for cell in row)
    order = [_IN_QUESTIONNAIRE[name] for name in names if name in _IN_QUESTIONNAIRE]
    if len(order) != len(rows["dim"]):
        raise InputError(f"It lists {len(order)} conditions but {len(rows['dim'])} DIM rows.")
    answers = defaultdict(list)
    for condition, cells in zip(order, rows["dim"], strict=True):
        answers[condition].append(
            tuple(
                Rating(dimension, np.array([float(cell)]), scale=_MANIKIN)
                for dimension, cell in zip(("valence", "arousal"), cells, strict=False)
                if re.fullmatch(r"\s*[1-9](\.0*)?\s*", cell)
            )
        )
    return answers
