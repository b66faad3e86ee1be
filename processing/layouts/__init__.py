"""Whole studies, as a folder or a zip: a published data set, or any lab's own files."""

import logging
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from processing.errors import InputError
from processing.layouts.answers import Content
from processing.layouts.lab_file import KnownStudy
from processing.layouts.plan import PlannedVisit, StudyPlan
from processing.layouts.signs import plain_root
from processing.layouts.upload import open_upload
from processing.readers.regularise import regularise
from processing.study import Study, Visit

# Modules with `read(upload: Upload) -> StudyPlan | None`; None means “not this layout”.
LAYOUTS = ("case", "bids", "wesad", "mahnob")
_log = logging.getLogger(__name__)
_Planned = TypeVar("_Planned", StudyPlan, PlannedVisit)
_NEW_STUDY = KnownStudy()


def plan_study(
    path: Path,
    scratch: Path,
    time_zone: str | None = None,
    known: KnownStudy = _NEW_STUDY,
    answers: Mapping[str, Any] | None = None,
) -> StudyPlan:
    """A zip is unpacked into `scratch`, which must outlive the plan.

    `time_zone` is for times that state none, unless the study gives its own. `answers` go by a
    pattern for the names of files, as under "files" in a study.json.
    """
    from processing.layouts.description import read_description
    from processing.layouts.file_kinds import sort_files
    from processing.layouts.planner import plan_files

    upload = open_upload(path, scratch, time_zone)
    for layout in () if plain_root(upload.seen_files) else LAYOUTS:
        if plan := import_module(f"{__name__}.{layout}").read(upload):
            return plan
    description = read_description(upload.files).with_answers(answers or {})
    files = sort_files(upload, description, known.answers)
    if all(file.content is Content.NOTHING for file in files):
        causes = "".join(f" {file.problem}" for file in files[:3])
        raise InputError(
            f"{path.name} holds no recordings, trials or ratings.{causes} A study needs trials.csv "
            "or a log beside its recordings, or to be a known data set as published."
        )
    return plan_files(files, known, description, time_zone, scratch)


def read_study(
    path: Path,
    scratch: Path,
    time_zone: str | None = None,
    answers: Mapping[str, Any] | None = None,
) -> StudyPlan:
    """As `plan_study`, with ratings given to their trials and open questions among the notes."""
    from processing.layouts.rated_trials import with_ratings

    plan = plan_study(path, scratch, time_zone, answers=answers)

    def read(visit: Callable[[Path], PlannedVisit], folder: Path) -> PlannedVisit:
        return _noting_questions(with_ratings(visit(folder), plan.time_zone))

    return replace(_noting_questions(plan), visits=tuple(partial(read, v) for v in plan.visits))


def _noting_questions(planned: _Planned) -> _Planned:
    for question in planned.questions:
        if question.stops:
            raise question.error()
    asked: list[str] = [str(question.error()) for question in planned.questions]
    return replace(planned, notes=(*asked, *planned.notes))


def load_study(
    path: Path | str, time_zone: str | None = None, answers: Mapping[str, Any] | None = None
) -> Study:
    """A whole study in memory, for notebooks and benchmarks. What was skipped is logged."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        plan = read_study(Path(path), Path(scratch), time_zone, answers)
        for note in plan.notes:
            _log.warning(note)
        planned = (read_visit(Path(tempfile.mkdtemp(dir=scratch))) for read_visit in plan.visits)
        attributes = {person.code: person.attributes for person in plan.participants}
        return Study(tuple(_in_memory(v, attributes.get(v.participant, {})) for v in planned))


def _in_memory(visit: PlannedVisit, attributes: Mapping[str, str]) -> Visit:
    for note in visit.notes:
        _log.warning("Participant %s: %s", visit.participant, note)
    signals = []
    for placed in visit.recordings:
        for signal in map(regularise, placed.recording.channels):
            start_s = signal.start_s + placed.offset_s
            # The precision in which the lab stores samples, so that results are the same in both.
            values = np.array(signal.values, np.float32)
            signals.append(replace(signal, start_s=start_s, values=values))
    return Visit(
        visit.participant, visit.name, tuple(signals), visit.trials, attributes, visit.started_at
    )
