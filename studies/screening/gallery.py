"""Every video's curves at a glance, and where each lands on the valence-arousal plane."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from pydantic import TypeAdapter

from processing.cleaning.gaps import runs
from processing.evaluation.labels import rescale
from processing.screening.curves import Measure, group_band, thinned
from processing.signals import Floats
from processing.study import Scale, TrialRole
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Stimulus, Trial
from studies.charts.parts import Figure, colour
from studies.screening.cohort import Cohort, on_the_plane, traced
from studies.screening.content import MediaUrl, shown_media
from studies.screening.plane import Landing, Point, plane_figure
from studies.screening.selection import Reader, Selection
from studies.screening.sources import Sources, read_sources
from studies.screening.tables import GroupMean

_POINTS = 100  # also the width and height of a sketch, in its own units
_MOST_SKETCHED = 3


@dataclass(frozen=True)
class Sketch:
    """A group curve as SVG paths."""

    label: str
    colour: str
    line: str
    band: str
    mean: float | None


@dataclass(frozen=True)
class Glance:
    duration_s: float
    raters: int
    sketches: list[Sketch]
    landings: list[Landing]  # of valence and arousal


_GLANCE = TypeAdapter(Glance)


@dataclass(frozen=True)
class Card:
    stimulus: Stimulus
    url: str
    poster_url: str
    glance: Glance
    colour: str


@dataclass(frozen=True)
class Gallery:
    """For screening/_gallery.html."""

    cards: list[Card]
    plane: Figure | None


def shown_stimuli(study: Study) -> QuerySet[Stimulus]:
    """All but those that serve only as baselines and fillers."""
    trials = Trial.objects.filter(stimulus=OuterRef("pk"))
    return study.stimuli.filter(Exists(trials.filter(role=TrialRole.STIMULUS)) | ~Exists(trials))


def gallery_content(
    study: Study,
    stimuli: Iterable[Stimulus],
    reader: Reader,
    media_url: MediaUrl,
    page_url: Callable[[Stimulus], str],
    sources: Iterable[Sources] | None = None,
) -> Gallery:
    """`sources` take the place of today's."""
    cards, emotions = [], dict[str, int]()
    shown = {stimulus.pk: stimulus for stimulus in stimuli}
    if sources is None:
        glances = _glances(study, tuple(shown), replace(reader, run_ids=None))
    else:
        glances = _remembered_glances(sources, reader)
    for stimulus in shown.values():
        emotion = stimulus.intended_emotion.casefold()
        card = Card(
            stimulus,
            page_url(stimulus),
            shown_media(stimulus, "poster", reader, media_url),
            glances[stimulus.pk],
            colour(None, emotions.setdefault(emotion, len(emotions))).removeprefix("@"),
        )
        cards.append(card)
    landed = [card for card in cards if len(card.glance.landings) == 2]
    points = [Point(one.stimulus, one.url, f"@{one.colour}", one.glance.landings) for one in landed]
    return Gallery(cards, plane_figure(points) if points else None)


@until_changed
def _glances(study: Study, stimulus_ids: tuple[int, ...], reader: Reader) -> dict[int, Glance]:
    return _remembered_glances(read_sources(study, stimulus_ids).values(), reader)


def _remembered_glances(sources: Iterable[Sources], reader: Reader) -> dict[int, Glance]:
    return {
        one.stimulus.pk: _remembered_glance(Cohort(one, reader, Selection())) for one in sources
    }


def _remembered_glance(cohort: Cohort) -> Glance:
    key = ("glance", cohort.sources.ratings_key, cohort.reader.limits)
    return cohort.sources.remembered(_GLANCE, key, lambda: _glance(cohort))


def _glance(cohort: Cohort) -> Glance:
    ratings = cohort.ratings
    return Glance(
        cohort.sources.grid.duration_s,
        max((len(measure.people) for measure in ratings), default=0),
        [_sketch(measure) for measure in (traced(ratings) or ratings)[:_MOST_SKETCHED]],
        [Landing.of(one, one.scale) for one in on_the_plane(ratings) or () if one.scale],
    )


def _sketch(measure: Measure) -> Sketch:
    found = group_band(thinned(measure.values, _POINTS))
    lowest, highest = float(np.nanmin(measure.values)), float(np.nanmax(measure.values))
    scale = measure.scale or Scale(lowest, highest if highest > lowest else lowest + 1)
    across = np.linspace(0, _POINTS, len(found.mean))

    def points(values: Floats, part: slice) -> list[str]:
        down = rescale(values[part], scale, Scale(_POINTS, 0))
        return [f"{x:.1f},{y:.1f}" for x, y in zip(across[part], down, strict=True)]

    lines = map(slice, *runs(np.isfinite(found.mean)))
    bands = map(slice, *runs(np.isfinite(found.low)))
    return Sketch(
        measure.label,
        colour(measure.name, 5).removeprefix("@"),
        "".join(f"M{' '.join(points(found.mean, part))}" for part in lines),
        "".join(f"M{' '.join(points(found.low, p) + points(found.high, p)[::-1])}Z" for p in bands),
        GroupMean.of(measure.values).mean,
    )
