"""Reads a batch's files as the researcher has corrected them, for the preview and for adding."""

from dataclasses import replace
from pathlib import Path

from processing.layouts.trial_sheet import VisitTrials, read_trials
from processing.readers import FileGroup, read_group
from processing.readers.devices.events import read_events
from processing.readers.ratings import RatingOptions, read_ratings
from processing.readers.ratings_trace import ReadRatings
from processing.readers.recording import Recording
from processing.study import Scale
from studies.catalog.codes import check_codes
from studies.uploads.answers import Answers
from studies.uploads.models import Content


def recording_in(group: FileGroup, content: str, answers: Answers, scratch: Path) -> Recording:
    if content == Content.EVENTS:
        return read_events(group.entry)
    return read_group(group, answers, scratch)


def ratings_in(path: Path, answers: Answers) -> ReadRatings:
    shared = answers.model_dump(include=RatingOptions.model_fields.keys() - {"dimensions"})
    file = read_ratings(path, RatingOptions.parse(shared))
    for trace in file.traces:
        check_codes(path.name, trace.dimension, trace.rater, trace.participant)
    for label in file.emotions:
        check_codes(path.name, label.emotion, label.participant)
    return file


def trials_in(path: Path, answers: Answers, time_zone: str) -> tuple[VisitTrials, ...]:
    scales = {dimension: Scale(*ends) for dimension, ends in answers.scales.items()}
    visits = read_trials(path, time_zone, scales)
    for visit in visits:
        check_codes(path.name, visit.participant, visit.name)
        for trial in visit.trials:
            dimensions = (rating.dimension for rating in trial.ratings)
            check_codes(path.name, trial.stimulus, trial.condition, trial.emotion, *dimensions)
    return visits


def restated_trials(visit: VisitTrials, answers: Answers) -> VisitTrials:
    trials = (replace(trial, ratings=answers.restated(trial.ratings)) for trial in visit.trials)
    return replace(visit, trials=tuple(trials))
