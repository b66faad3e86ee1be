"""Stores what a browser reports. A delivery is kept whole or not at all, and may be repeated."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from django.db import transaction
from django.utils import timezone

from processing.errors import InputError
from processing.signals import Floats
from studies.collection import timing
from studies.collection.models import RatingLink, Viewing
from studies.collection.reports import Ended, Overall, Practised, Report, Samples, Stopped
from studies.collection.trials import SCALE, publish

_CLOCK_SLACK_S = 60
_CAUSES = {
    "": "playback stalled",
    "reload": "page reloaded",
    "hidden": "page left",
    "paused": "playback paused",
    "buffering": "waiting for the video",
}


@transaction.atomic
def receive(link: RatingLink, reports: Sequence[Report]) -> None:
    link = RatingLink.objects.select_for_update().get(pk=link.pk)
    if link.consented_at is None:
        raise InputError("Nothing is stored before consent.")
    link.practised |= any(isinstance(report, Practised) for report in reports)
    of_videos = (report for report in reports if not isinstance(report, Practised | Stopped))
    for number, group in groupby(of_videos, lambda report: report.video):
        viewing = link.viewings.filter(number=number).first()
        if viewing is None or viewing.stimulus.duration_s is None:
            raise InputError(f"Video {number} is not part of this task.")
        if not viewing.finished:
            _update(viewing, list(group))
    if reports:
        link.stopped_by = reports[-1].cause if isinstance(reports[-1], Stopped) else ""
    link.heard_at = timezone.now()
    link.save(update_fields=["practised", "heard_at", "stopped_by"])


def _update(viewing: Viewing, reports: list[Samples | Ended | Overall]) -> None:
    task = viewing.link.task
    for report in reports:
        if isinstance(report, Overall):
            if not (task.rate_after and viewing.ended) or len(report.values) != len(task.scales):
                raise InputError("No such rating was asked for.")
            viewing.overall = viewing.overall or report.values
        elif isinstance(report, Ended):
            viewing.ended = True
        elif not viewing.ended:
            _extend(viewing, report)
    viewing.finished = viewing.ended and bool(viewing.overall or not task.rate_after)
    publish(viewing)
    viewing.save()


def _extend(viewing: Viewing, report: Samples) -> None:
    samples = timing.unseen(_checked(viewing, report), viewing.rated_s)
    if not len(samples):
        return
    known = viewing.samples
    if known is None:
        viewing.clock_offset_s, viewing.clock_error_s = report.clock_offset_s, report.clock_error_s
        known = samples[:0]
    recent = np.vstack([known[-1:], samples])
    viewing.stalls += [
        {"at_s": round(at_s, 3), "length_s": round(length_s, 3), "cause": _CAUSES[report.after]}
        for at_s, length_s in timing.find_stalls(recent[:, 0], recent[:, 1])
    ]
    viewing.devices = sorted({*viewing.devices, *report.devices})
    viewing.hold(np.vstack([known, samples]))


def _checked(viewing: Viewing, report: Samples) -> Floats:
    link = viewing.link
    if {len(row) for row in report.rows} != {2 + len(link.task.scales)}:
        raise InputError("A sample needs two times and a value for each dimension.")
    samples = np.array(report.rows, float)
    first_s, last_s = link.created_at.timestamp(), timezone.now().timestamp()
    for name, values, low, high in (
        ("video time", samples[:, 0], 0, np.inf),
        ("clock time", samples[:, 1], first_s - _CLOCK_SLACK_S, last_s + _CLOCK_SLACK_S),
        ("rating", samples[:, 2:], SCALE.low, SCALE.high),
    ):
        if values.min() < low or values.max() > high:
            raise InputError(f"A sample's {name} is out of range.")
    # A browser plays on for as long as the sound does, but the stimulus ends with its picture.
    return samples[samples[:, 0] <= (viewing.stimulus.duration_s or 0)]
