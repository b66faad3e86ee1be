"""Whole studies, as a folder or a zip in one of several layouts."""

import logging
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from processing.errors import InputError
from processing.layouts.plan import PlannedVisit, StudyPlan
from processing.layouts.upload import open_upload
from processing.readers.regularise import regularise
from processing.study import Study, Visit

# Modules with `read(upload: Upload) -> StudyPlan | None`; None means “not this layout”.
LAYOUTS = ("case", "plain", "wesad", "mahnob")
_log = logging.getLogger(__name__)


def read_study(path: Path, scratch: Path, time_zone: str | None = None) -> StudyPlan:
    """A zip is unpacked into `scratch`, which must outlive the plan.

    `time_zone` is for times that state none, unless the study gives its own.
    """
    upload = open_upload(path, scratch, time_zone)
    for layout in LAYOUTS:
        if plan := import_module(f"{__name__}.{layout}").read(upload):
            return plan
    raise InputError(
        f"{path.name} is not a study in a known layout. It needs trials.csv beside a recordings "
        "folder, or to be the CASE, WESAD or MAHNOB-HCI data set as published."
    )


def load_study(path: Path | str, time_zone: str | None = None) -> Study:
    """A whole study in memory, for notebooks and benchmarks. What was skipped is logged."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        plan = read_study(Path(path), Path(scratch), time_zone)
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
    return Visit(visit.participant, visit.name, tuple(signals), visit.trials, attributes)
