"""Correcting a job's pupil sizes for the brightness of its study's stimuli."""

from processing import study as plain
from processing.kinds import Kind
from studies.jobs.attempt import Attempt
from studies.recordings.loading import Included
from studies.stimuli.contents import contents_by_code, read_unread


def read_brightness(attempt: Attempt, rows: Included) -> None:
    """Call it before taking checksums. A command has no sweeper to have read the files."""
    if rows.channels.filter(kind=Kind.PUPIL).exists():
        for refusal in read_unread(attempt, attempt.study.stimuli.all()):
            attempt.log(refusal)


def with_pupils_corrected(
    attempt: Attempt, data: plain.Study, by_condition: bool
) -> tuple[plain.Study, str]:
    """Each recording alone, with a sentence on what was done."""
    if Kind.PUPIL not in data.channels.values():
        return data, ""
    from processing.features.pupil_light import without_light

    contents = contents_by_code(attempt.study)
    return without_light(data, contents, attempt.workspace, by_condition=by_condition)
