"""Every video's curves at a glance, and where each lands on the valence-arousal plane."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from pydantic import TypeAdapter

from processing.cleaning.gaps import runs
from processing.evaluation.labels import rescale
from processing.screening.curves import Measure, group_band, mean, thinned
from processing.signals import Floats
from processing.study import Role, Scale
from studies.access.models import Study
from studies.catalog.models import Stimulus, Trial
from studies.charts.parts import Figure, Trace, colour, numbers, plain
from studies.screening.cohort import Cohort, on_the_plane, traced
from studies.screening.content import MediaUrl, shown_media
from studies.screening.selection import Reader, Selection
from studies.screening.sources import sources_of
from studies.screening.tables import Estimate

_POINTS = 100  # also the width and height of a sketch, in its own units
_MOST_SKETCHED = 3
_MOST_LABELLED = 16
_PLANE = Scale(1, 9)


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
    raters: int
    sketches: list[Sketch]
    landing: list[Estimate]  # valence and arousal on 1-9, or nothing
    route: list[list[float | None]]  # the same over time


_GLANCE = TypeAdapter(Glance)


@dataclass(frozen=True)
class Card:
    stimulus: Stimulus
    url: str
    poster_url: str
    duration_s: float | None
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
    return study.stimuli.filter(Exists(trials.filter(role=Role.STIMULUS)) | ~Exists(trials))


def gallery_content(
    study: Study,
    stimuli: Iterable[Stimulus],
    reader: Reader,
    media_url: MediaUrl,
    page_url: Callable[[Stimulus], str],
) -> Gallery:
    cards, emotions = [], dict[str, int]()
    for sources in sources_of(study, list(stimuli)):
        stimulus = sources.stimulus
        emotion = stimulus.intended_emotion.casefold()
        card = Card(
            stimulus,
            page_url(stimulus),
            shown_media(stimulus, "poster", reader, media_url),
            sources.grid.duration_s if sources.showings else stimulus.duration_s,
            _remembered_glance(Cohort(sources, reader, Selection())),
            colour(None, emotions.setdefault(emotion, len(emotions))).removeprefix("@"),
        )
        cards.append(card)
    landed = [card for card in cards if card.glance.landing]
    return Gallery(cards, _plane(landed) if landed else None)


def _remembered_glance(cohort: Cohort) -> Glance:
    key = ("glance", cohort.sources.ratings_key, cohort.reader.fewest)
    return cohort.sources.remembered(_GLANCE, key, lambda: _glance(cohort.ratings))


def _glance(ratings: list[Measure]) -> Glance:
    pair = on_the_plane(ratings) or ()
    placed = [rescale(one.values, one.scale, _PLANE) for one in pair if one.scale]
    placed = placed if len(placed) == 2 else []
    return Glance(
        max((len(measure.people) for measure in ratings), default=0),
        [_sketch(measure) for measure in (traced(ratings) or ratings)[:_MOST_SKETCHED]],
        [Estimate.of(values) for values in placed],
        [numbers(thinned(mean(values), _POINTS), 3) for values in placed],
    )


def _sketch(measure: Measure) -> Sketch:
    found = group_band(thinned(measure.values, _POINTS))
    lowest, highest = np.nanmin(measure.values), np.nanmax(measure.values)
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
        Estimate.of(measure.values).mean,
    )


def _plane(cards: list[Card]) -> Figure:
    traces: list[Trace] = []
    links: list[list[str]] = []
    named = set()
    for card in cards:
        stimulus, shade = card.stimulus, f"@{card.colour}"
        valence, arousal = card.glance.landing
        name, emotion = plain(stimulus.code), plain(stimulus.intended_emotion)
        shared = {"legendgroup": card.colour, "showlegend": False}
        x, y = card.glance.route
        line = {"color": f"{shade}/0.35", "width": 1.5}
        own = [{"x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip"} | shared]
        if stimulus.intended_valence is not None and stimulus.intended_arousal is not None:
            aim = {
                "x": [stimulus.intended_valence, valence.mean],
                "y": [stimulus.intended_arousal, arousal.mean],
                "mode": "lines+markers",
                "line": {"color": shade, "width": 1, "dash": "dot"},
                "marker": {"symbol": "diamond-open", "size": [11, 0], "color": shade},
                "text": [f"{name}, as intended", name],
                "hoverinfo": "text",
            }
            own.append(aim | shared)
        landing = {
            "x": [valence.mean],
            "y": [arousal.mean],
            "error_x": _error_bar(valence, shade),
            "error_y": _error_bar(arousal, shade),
            "mode": "markers+text" if len(cards) <= _MOST_LABELLED else "markers",
            "marker": {"size": 12, "color": shade, "line": {"color": "@surface", "width": 1.5}},
            "text": [name],
            "textposition": _free_side(card, cards),
            "textfont": {"color": "@ink", "size": 11},
            "hovertemplate": "%{text}<br>Valence %{x:.2f}, arousal %{y:.2f}<extra></extra>",
            "name": emotion,
            "showlegend": bool(emotion) and emotion.casefold() not in named,
        }
        named.add(emotion.casefold())
        own.append(shared | landing)
        traces += own
        links += [[card.url] * 2 for _ in own]
    return {"data": traces, "layout": _plane_layout(), "links": links}


def _free_side(card: Card, cards: list[Card]) -> str:
    """A label goes on the side away from the nearest other video."""
    places = np.array([[part.mean for part in one.glance.landing] for one in cards])
    offsets = places - places[cards.index(card)]
    across, up = offsets[np.argsort(np.hypot(*offsets.T))[:2][-1]]
    return f"{'bottom' if up > 0 else 'top'} {'left' if across > 0 else 'right'}"


def _error_bar(found: Estimate, shade: str) -> dict[str, Any]:
    reach = (found.high or 0) - (found.low or 0)
    return {"array": [reach / 2], "color": shade, "thickness": 1.2, "width": 0}


def _plane_layout() -> dict[str, Any]:
    axis = {"range": [_PLANE.low, _PLANE.high], "dtick": 1, "constrain": "domain"}
    middle = {"type": "line", "layer": "below", "line": {"color": "@line-strong", "width": 1}}
    return {
        "height": 470,
        "hovermode": "closest",
        "xaxis": axis | {"title": {"text": "Valence (1 unpleasant, 9 pleasant)"}},
        "yaxis": axis | {"title": {"text": "Arousal (1 calm, 9 excited)"}},
        "shapes": [
            middle | {"x0": 5, "x1": 5, "y0": 1, "y1": 9},
            middle | {"x0": 1, "x1": 9, "y0": 5, "y1": 5},
        ],
    }
