"""From a viewing to the ordinary visit, trial and annotations.

Everything else takes video time to be visit time minus onset, which stops being true when a video
is held up. So the trial, within which signals are paired, ends at the first such break. The
ratings are on video time, and stay whole.
"""

from datetime import UTC, datetime
from itertools import count

import numpy as np

from processing.study import Rating, Scale
from studies.catalog.models import Trial, Visit
from studies.collection import timing
from studies.collection.models import RatingLink, Viewing
from studies.recordings.saving import OVERALL, save_ratings

SCALE = Scale(1, 9)
END_SLACK_S = 1.0  # browsers and containers disagree a little on where a video ends


def publish(viewing: Viewing) -> None:
    """Brings the trial up to date with the samples. The caller saves the viewing."""
    samples = viewing.samples
    if samples is None:
        return
    video_s, wall_s, *traces = samples.T
    began_s, in_step = timing.unbroken_start(video_s, wall_s)
    duration_s, whole_s = float(video_s[in_step - 1]), viewing.stimulus.duration_s or 0
    if viewing.ended and in_step == len(video_s) and whole_s - duration_s <= END_SLACK_S:
        duration_s = max(duration_s, whole_s)

    visit = viewing.trial.visit if viewing.trial else _visit(viewing.link)
    if visit.started_at is None:
        visit.started_at = datetime.fromtimestamp(int(began_s - viewing.link.task.gap_s), UTC)
        visit.save(update_fields=["started_at"])
    trial = viewing.trial or Trial(visit=visit, stimulus=viewing.stimulus)
    trial.onset_s, trial.duration_s = round(began_s - visit.started_at.timestamp(), 3), duration_s
    trial.save(update_fields=["onset_s", "duration_s"] if trial.pk else None)
    viewing.trial, viewing.started_at = trial, datetime.fromtimestamp(began_s, UTC)

    dimensions = viewing.link.task.dimensions
    ratings = [
        Rating(dimension, trace, video_s, SCALE)
        for dimension, trace in zip(dimensions, traces, strict=True)
    ] + [
        Rating(dimension + OVERALL, np.array([float(value)]), None, SCALE)
        for dimension, value in zip(dimensions, viewing.overall, strict=False)
    ]
    save_ratings((trial, rating) for rating in ratings)


def _visit(link: RatingLink) -> Visit:
    if link.visit is None:
        taken = set(link.participant.visits.values_list("name", flat=True))
        name = next(name for name in map(str, count(1)) if name not in taken)
        link.visit = link.participant.visits.create(name=name)
        link.save(update_fields=["visit"])
    return link.visit
