"""What a restored study must satisfy beyond its columns' types. A checksum is no signature."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import BadZipFile

from django.core.exceptions import ValidationError
from django.db.models import Model

from processing.arrays import open_array
from processing.errors import InputError
from processing.stimulus_content import CURVE_UNITS
from studies.access.models import Study
from studies.jobs.models import State
from studies.recordings.models import Annotation, Channel
from studies.recordings.staleness import part_label
from studies.runs.models import Run
from studies.sharing.guest_memory import unpacked
from studies.stimuli.contents import stored_content

# Media is served under its stored type, which must never be one that a browser would run.
_MEDIA_TYPE = re.compile(r"|video/(mp4|webm)|audio/(mp4|wav|flac)|image/(jpeg|png|gif|webp)")
_FAULTS = (
    AttributeError,
    BadZipFile,
    InputError,
    ValidationError,
    ValueError,
    TypeError,
    LookupError,
    EOFError,
    OverflowError,
)


def check_contents(study: Study) -> None:
    for stimulus in study.stimuli.all():
        with _checking(stimulus):
            _require(_MEDIA_TYPE.fullmatch(stimulus.media_type))
            content = stored_content(stimulus)
            _require(all(curve.ndim == 1 and len(curve) for curve in content.curves.values()))
            _require(content.curves.keys() <= CURVE_UNITS.keys())
            if content.brightest is not None:
                _require(content.brightest.shape == content.curves["brightness"].shape)
    for channel in Channel.objects.of(study).select_related("array", "recording").iterator():
        with _checking(channel):
            _require(channel.rate_hz > 0 and channel.recording.placement.stretch > 0)
            _require(len(open_array(channel.array.path)) == channel.samples)
    for annotation in Annotation.objects.of(study).iterator(200):
        with _checking(annotation):
            annotation.rating()
    for run in study.runs.select_related("job").iterator(20):
        with _checking(run):
            _require(all(isinstance(code, str) for code in run.settings["participants"]))
            _require((run.job.state == State.DONE) == (run.result_id is not None))
            _require([run.title, run.protocol_label, run.headline])
            if run.result_id and run.kind == Run.Kind.EVALUATION:
                _require(run.summary)
    for analysis in study.analyses.select_related("job", "result").iterator(20):
        with _checking(analysis):
            finished = analysis.job.state == State.DONE
            _require(finished == bool(analysis.result_id) == bool(analysis.trials_id))
            _require(analysis.parsed_settings and all(map(part_label, analysis.reads)))
            _require(not finished or analysis.report)
    for seen in study.seen_means.iterator(20):
        with _checking(seen):
            means = unpacked(seen.arrays)
            _require(means.people.dtype == int and means.groups.dtype == bool and means.step_s > 0)
            _require(means.people.shape == means.groups.shape[:-1] == means.marks.shape[:-1])


def _require(holds: object) -> None:
    if not holds:
        raise ValueError


@contextmanager
def _checking(row: Model) -> Iterator[None]:
    try:
        yield
    except _FAULTS:
        raise InputError(f"one {row._meta.verbose_name} is not as VA Lab writes it") from None
