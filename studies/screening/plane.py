"""Where each video lands on the valence-arousal plane, beside where it was meant to."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from processing.evaluation.labels import rescale
from processing.missing_values import mean
from processing.screening.curves import Measure, thinned
from processing.signals import Floats
from processing.study import INTENDED_SCALE, Scale
from studies.catalog.models import Stimulus
from studies.charts.parts import Figure, Trace, numbers, plain
from studies.screening.tables import GroupMean

_ROUTE_POINTS = 100
_MOST_LABELLED = 16
_SIDES = {
    f"{vertical} {horizontal}": (across, up)
    for vertical, up in (("middle", 0), ("top", 1), ("bottom", -1))
    for horizontal, across in (("right", 1), ("left", -1), ("center", 0))
    if across or up
}
_LABEL = np.array([0.15, 0.04])  # roughly a label's width and height, as shares of the axes


@dataclass(frozen=True)
class Landing:
    """On one dimension."""

    scale: Scale
    overall: GroupMean
    route: list[float | None]

    @classmethod
    def of(cls, measure: Measure, scale: Scale) -> "Landing":
        route = numbers(thinned(mean(measure.values), _ROUTE_POINTS), 3)
        return cls(scale, GroupMean.of(measure.values), route)

    def on(self, scale: Scale) -> Floats:
        """The mean, its interval's upper end, and then the route."""
        values = np.array([self.overall.mean, self.overall.high, *self.route], float)
        return rescale(values, self.scale, scale)


@dataclass(frozen=True)
class Point:
    stimulus: Stimulus
    url: str
    colour: str
    landings: list[Landing]  # of valence and arousal


def plane_figure(points: list[Point]) -> Figure:
    """On the scale that most of the ratings use."""
    scale = Counter(one.scale for point in points for one in point.landings).most_common(1)[0][0]
    placed = [[landing.on(scale) for landing in point.landings] for point in points]
    centres = np.array([[x[0], y[0]] for x, y in placed]) / (scale.high - scale.low)
    sides = _free_sides(centres) if len(points) <= _MOST_LABELLED else [""] * len(points)
    traces, links, named = [], [], {""}
    for point, (x, y), side in zip(points, placed, sides, strict=True):
        emotion = point.stimulus.intended_emotion
        legend = {"name": plain(emotion), "showlegend": emotion.casefold() not in named}
        named.add(emotion.casefold())
        own = [*_context(point, x, y, scale), _marker(point, x, y, side) | legend]
        traces += [{"legendgroup": point.colour, "showlegend": False} | trace for trace in own]
        links += [[point.url] * 2 for _ in own]
    return {"data": traces, "layout": _layout(scale), "links": links}


def _context(point: Point, x: Floats, y: Floats, scale: Scale) -> list[Trace]:
    """The route over time and, if it is stated, the intended place."""
    stimulus, line = point.stimulus, {"color": f"{point.colour}/0.35", "width": 1.5}
    route = {"x": numbers(x[2:], 3), "y": numbers(y[2:], 3), "mode": "lines", "line": line}
    route |= {"hoverinfo": "skip"}
    aim = np.array([stimulus.intended_valence, stimulus.intended_arousal], float)
    if np.isnan(aim).any():
        return [route]
    aim_x, aim_y = rescale(aim, INTENDED_SCALE, scale)
    intended = {
        "x": numbers([aim_x, x[0]]),
        "y": numbers([aim_y, y[0]]),
        "mode": "lines+markers",
        "line": {"color": point.colour, "width": 1, "dash": "dot"},
        "marker": {"symbol": "diamond-open", "size": [11, 0], "opacity": 1, "line": {"width": 2}},
        "text": [f"{plain(stimulus.code)}, as intended", plain(stimulus.code)],
        "hoverinfo": "text",
    }
    return [route, intended]


def _marker(point: Point, x: Floats, y: Floats, side: str) -> Trace:
    bar = {"color": point.colour, "thickness": 1.2, "width": 0}
    return {
        "x": numbers(x[:1]),
        "y": numbers(y[:1]),
        "error_x": bar | {"array": numbers(np.diff(x[:2]))},
        "error_y": bar | {"array": numbers(np.diff(y[:2]))},
        "mode": "markers+text" if side else "markers",
        "marker": {"size": 12, "color": point.colour, "line": {"color": "@surface", "width": 1.5}},
        "text": [plain(point.stimulus.code)],
        "textposition": side or "top center",
        "cliponaxis": False,
        "textfont": {"color": "@ink", "size": 11},
        "hovertemplate": "%{text}<br>Valence %{x:.2f}, arousal %{y:.2f}<extra></extra>",
    }


def _free_sides(centres: Floats) -> list[str]:
    """Each label in turn takes the side where it covers least of the points and earlier labels."""
    steps = np.array(list(_SIDES.values())) * (_LABEL / 2 + 0.015)
    taken, sizes, sides = list(centres), [np.full(2, 0.06)] * len(centres), []
    for centre in centres:
        gaps = np.abs((centre + steps)[:, None] - np.array(taken))
        covered = ((_LABEL + np.array(sizes)) / 2 - gaps).clip(0).prod(axis=2).sum(axis=1)
        sides.append(list(_SIDES)[covered.argmin()])
        taken.append(centre + steps[covered.argmin()])
        sizes.append(_LABEL)
    return sides


def _layout(scale: Scale) -> dict[str, Any]:
    axis, middle = {"range": [scale.low, scale.high]}, (scale.low + scale.high) / 2
    rule = {"type": "line", "layer": "below", "line": {"color": "@line-strong", "width": 1}}
    return {
        "height": 500,
        "hovermode": "closest",
        "xaxis": axis | {"title": {"text": "Valence (unpleasant to pleasant)"}},
        "yaxis": axis | {"title": {"text": "Arousal (calm to excited)"}},
        "shapes": [
            rule | {"x0": middle, "x1": middle, "y0": scale.low, "y1": scale.high},
            rule | {"x0": scale.low, "x1": scale.high, "y0": middle, "y1": middle},
        ],
    }
