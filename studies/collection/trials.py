"""From a viewing to the ordinary visit, trials and annotations.

Everything else takes video time to be visit time minus onset, which stops being true when a video
is held up. So each stretch between such breaks is a trial, with an onset of its own.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count

import numpy as np

from processing.signals import Floats
from processing.study import Rating, Scale
from studies.catalog.models import Trial, Visit
from studies.collection import timing
from studies.collection.models import RatingLink, Viewing
from studies.recordings.saving import save_ratings
from studies.visits.models import Timebase
from studies.visits.ties import tie_trials

SCALE = Scale(1, 9)
END_SLACK_S = 1.0  # browsers and containers disagree a little on where a video ends


def publish(viewing: Viewing) -> None:
    """Brings the trials up to date with the samples. The caller saves the viewing."""
    samples = viewing.samples
    if samples is None:
        return
    video_s, wall_s = samples.T[:2]
    found = list(timing.stretches(video_s, wall_s))
    viewing.started_at = datetime.fromtimestamp(found[0].onset_s, UTC)
    visit = viewing.trial.visit if viewing.trial else _visit(viewing.link)
    if visit.started_at is None:
        zero_s = int(found[0].onset_s - viewing.link.task.gap_s)
        visit.started_at = datetime.fromtimestamp(zero_s, UTC)
        visit.save(update_fields=["started_at"])

    viewing.trial = first = viewing.trial or Trial(visit=visit, stimulus=viewing.stimulus)
    trials = [first, *(_resumed(first, float(video_s[later.first])) for later in found[1:])]
    for trial, stretch in zip(trials, found, strict=True):
        trial.onset_s = round(stretch.onset_s - visit.started_at.timestamp(), 3)
        trial.duration_s = _until_s(viewing, video_s, stretch)
        trial.save(update_fields=["onset_s", "duration_s"] if trial.pk else None)
    tie_trials(trials, Timebase.DATES)
    # Samples that no stretch holds stay with the trial before them, past its end.
    parts = np.split(samples, [stretch.first for stretch in found[1:]])
    save_ratings(
        (trial, rating)
        for trial, part in zip(trials, parts, strict=True)
        for rating in _ratings(viewing, part)
    )


def _resumed(first: Trial, at_s: float) -> Trial:
    """A new part takes over what a researcher has said of the first."""
    place = {"visit": first.visit, "stimulus": first.stimulus, "resumed_s": at_s}
    said = {name: getattr(first, name) for name in ("condition", "role", "excluded_reason")}
    return Trial.objects.filter(**place).first() or Trial(**place, **said)


def _until_s(viewing: Viewing, video_s: Floats, stretch: timing.SteadyStretch) -> float:
    last_s, whole_s = float(video_s[stretch.stop - 1]), viewing.stimulus.duration_s or 0
    to_the_end = viewing.ended and stretch.stop == len(video_s) and whole_s - last_s <= END_SLACK_S
    return whole_s if to_the_end else last_s


def _ratings(viewing: Viewing, samples: Floats) -> Iterator[Rating]:
    video_s, _, *traces = samples.T
    dimensions = viewing.link.task.dimensions
    for dimension, trace in zip(dimensions, traces, strict=True):
        yield Rating(dimension, trace, video_s, SCALE)
    for dimension, value in zip(dimensions, viewing.overall, strict=False):
        yield Rating(dimension, np.array([float(value)]), None, SCALE)


def _visit(link: RatingLink) -> Visit:
    if link.visit is None:
        taken = set(link.participant.visits.values_list("name", flat=True))
        name = next(name for name in map(str, count(1)) if name not in taken)
        link.visit = link.participant.visits.create(name=name)
        link.save(update_fields=["visit"])
    return link.visit
