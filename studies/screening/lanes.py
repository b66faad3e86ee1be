"""A cohort's lanes and paths. Their size depends on neither the video's length nor the group's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import Any

import numpy as np

from processing.evaluation.audience import audience_band
from processing.missing_values import mean
from processing.screening.curves import Measure, Source, group_band, thinned
from processing.signals import Floats, Span
from processing.wording import capitalised
from studies.charts.lanes import Lane, curve, lanes_figure, scale_axis
from studies.charts.parts import Figure, Trace, band, colour, numbers, plain
from studies.results.player import plane_path
from studies.results.timeline import class_axis
from studies.screening.cohort import Cohort, on_the_plane, traced
from studies.stimuli.lanes import content_lanes

POINTS = 480
_COARSE_POINTS = 200  # for the heat map and single traces
_MOST_ROWS, _MOST_NAMED_ROWS, _MOST_TRACES = 40, 14, 60
_RATING_HEIGHT, _BODY_HEIGHT = 112, 60
_BODY_SHADE, _RIVAL_SHADE = "@series-6", "@series-1"
_LABEL_LETTERS = 14  # on a line of a group's name


def group_colour(number: int) -> str:
    return colour(None, number + 1)  # the first is the predictions'


@dataclass
class _Drawing:
    cohort: Cohort
    columns: slice

    def cut(self, values: Floats, points: int = POINTS) -> Floats:
        return thinned(values[..., self.columns], points)

    def times_s(self, points: int = POINTS) -> Floats:
        return self.cut(self.cohort.sources.grid.times_s, points).round(2)

    def line(self, name: str, values: Floats, shade: str, **style: Any) -> Trace:
        trace = curve(name, self.times_s(), values, shade, **style)
        return trace | {"y": numbers(values, 4), "legendgroup": plain(name)}

    def banded(self, name: str, edges: Sequence[Floats], shade: str, **style: Any) -> list[Trace]:
        """From a curve, and its band's low and high edges."""
        line = self.line(name, edges[0], shade, **style)
        low, high = (numbers(edge, 4) for edge in edges[1:])
        return [band(line["x"], low, high, shade, legendgroup=line["legendgroup"]), line]

    def mean_of(self, measure: Measure, name: str, shade: str) -> list[Trace]:
        found, counted = group_band(self.cut(measure.values)), f"{name} ({len(measure.people)})"
        return self.banded(counted, (found.mean, found.low, found.high), shade)

    def means(self, measure: Measure, shade: str) -> list[Trace]:
        rival = self.cohort.rival
        everyone = self.cohort.sources.stimulus.code if rival else "Mean"
        pairs = [
            self.mean_of(part, group or everyone, group_colour(number) if group else shade)
            for number, (group, part) in enumerate(self.cohort.parts(measure))
        ]
        return [trace for layer in zip(*pairs, strict=True) for trace in layer]  # bands lowest

    def rivalling(self, named: Measure) -> list[Trace]:
        """The other video's curve of that name or, for want of one, its predicted curve."""
        if (rival := self.cohort.rival) is None:
            return []
        code = rival.sources.stimulus.code
        for one in (*rival.ratings, *rival.body, *rival.predicted):
            if one.name == named.name:
                (other,) = self.cohort.laid_over([one], [named]).values()
                if other.source is Source.PREDICTED_RATING:
                    return self.audience(other, f"{code}, predicted", _RIVAL_SHADE)
                return self.mean_of(other, code, _RIVAL_SHADE)
        return []

    def singles(self, measure: Measure, shade: str) -> list[Trace]:
        """In a large study, people spread evenly through the list."""
        traces, times_s = [], self.times_s(_COARSE_POINTS)
        place = {"x0": times_s[0], "dx": np.ptp(times_s) / max(len(times_s) - 1, 1)}
        every = -(-len(measure.people) // _MOST_TRACES)
        for number, (group, part) in enumerate(self.cohort.parts(measure)):
            line = {"color": f"{group_colour(number) if group else shade}/0.3", "width": 1}
            style = {"mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False}
            rows = self.cut(part.values[::every], _COARSE_POINTS)
            traces += [place | style | {"y": numbers(row, 3)} for row in rows]
        return traces

    def picked(self, measure: Measure) -> list[Trace]:
        person = self.cohort.selection.person
        rows = self.cut(measure.values[measure.people == person])
        return [self.line(person, row, "@ink", width=1.5) for row in rows]

    def audience(self, measure: Measure, name: str, shade: str) -> list[Trace]:
        margin = np.nan if measure.margin is None else measure.margin
        edges = audience_band(self.cut(measure.values), margin, measure.scale)
        return self.banded(name, list(edges), shade, dash="dot")[measure.margin is None :]

    def prediction(self, measure: Measure, rated: bool) -> list[Trace]:
        """Beside groups' ratings, bands and names of their predictions too would be a tangle."""
        if not self.cohort.groups:
            return self.audience(measure, "Predicted", colour("model"))
        traces: list[Trace] = []
        for number, (group, part) in enumerate(self.cohort.parts(measure)):
            own = self.audience(part, f"{group}, predicted", group_colour(number))
            traces += [own[-1] | {"showlegend": False}] if rated else own
        return traces

    def rating_lane(self, measure: Measure | None, predicted: Measure | None) -> Lane:
        named, traces = measure or predicted, []
        assert named is not None
        if measure:
            shade = colour(measure.name, 5)
            traces += self.singles(measure, shade) if self.cohort.selection.traces else []
            traces += self.means(measure, shade) + self.picked(measure)
        traces += self.prediction(predicted, measure is not None) if predicted else []
        traces += self.rivalling(named)
        return Lane(named.label, traces, _RATING_HEIGHT, scale_axis(named.scale))

    def body_lane(self, measure: Measure) -> Lane:
        traces = self.means(measure, _BODY_SHADE) + self.picked(measure) + self.rivalling(measure)
        return Lane(measure.title, traces, _BODY_HEIGHT, {"nticks": 5})

    def synchrony_lane(self, name: str, found: list[tuple[Floats, float]]) -> Lane:
        traces, groups = [], self.cohort.group_names
        for number, (values, chance) in enumerate(found):
            label, shade = (
                (groups[number], group_colour(number)) if groups else ("Viewers", _BODY_SHADE)
            )
            level = self.line(
                "Chance", self.cut(np.full(len(values), chance)), shade, dash="dash", width=1
            )
            traces += [
                self.line(label, self.cut(values), shade),
                level | {"showlegend": not groups},
            ]
        return Lane(f"{capitalised(name)} (r)", traces, _BODY_HEIGHT, {"nticks": 5})

    def heat(self, rows: list[Floats], **look: Any) -> Trace:
        return {
            "type": "heatmap",
            "x": numbers(self.times_s(_COARSE_POINTS), 8),
            "z": [numbers(row, 3) for row in rows],
            "showscale": False,
            "showlegend": False,
            "hoverongaps": False,
            "hovertemplate": "%{y}: %{z}<extra></extra>",
        } | look

    def class_lane(self, target: str, classes: list[Measure]) -> Lane:
        rows = [mean(self.cut(one.values, _COARSE_POINTS)) for one in classes]
        shades = [[0, "@sunken"], [1, "@accent/0.55"]]
        trace = self.heat(rows, zmin=0, zmax=100, colorscale=shades, ygap=1)
        axis = class_axis([one.name for one in classes]) | {"ticklabelposition": "inside"}
        axis |= {"ticks": "", "showgrid": False, "tickfont": {"size": 10, "color": "@ink"}}
        return Lane(f"Predicted {target.lower()} (% of people)", [trace], 18 * len(rows), axis)

    def heat_lane(self, measure: Measure) -> Lane:
        """Highest first within each group. In a large study, like neighbours share a row."""
        names, rows, ticks = [], list[Floats](), {}
        for group, part in self.cohort.parts(measure):
            if not len(part.people):
                continue
            values = self.cut(part.values, _COARSE_POINTS)
            share = max(_MOST_ROWS * len(part.people) // len(measure.people), 1)
            bundles = np.array_split(np.argsort(-mean(part.values, 1)), min(share, len(values)))
            ticks[len(rows) + (len(bundles) - 1) / 2] = "<br>".join(
                map(plain, wrap(group, _LABEL_LETTERS))
            )
            for alike in bundles:
                more = f" and {len(alike) - 1} more" if len(alike) > 1 else ""
                names.append(f"{part.people[alike[0]]}{more}" + (f" ({group})" if group else ""))
                rows.append(mean(values[alike]))
        middle, scale = measure.neutral or 0, measure.scale
        furthest = np.nanpercentile(np.abs(measure.values - middle), 98) or 1
        reach = scale.high - middle if scale else furthest
        shades = [[0, "@below"], [0.5, "@sunken"], [1, "@above"]]
        trace = self.heat(rows, zmin=middle - reach, zmax=middle + reach, colorscale=shades)
        trace["y"] = [plain(name) for name in names]
        if len(rows) <= _MOST_NAMED_ROWS and not self.cohort.groups:
            ticks = dict(enumerate(trace["y"]))
        axis = {"type": "category", "autorange": "reversed", "showgrid": False, "ticks": ""}
        axis |= {"tickvals": list(ticks), "ticktext": list(ticks.values())}
        height = int(np.clip(11 * len(rows), 40, 160))
        title = f"{measure.label} by person (green is high)"
        return Lane(title, [trace], height, axis)


def heat_choices(cohort: Cohort) -> dict[str, Measure]:
    measures = traced(cohort.ratings) + cohort.body if cohort.reader.individuals else []
    return {measure.name: measure for measure in measures}


def cohort_figure(cohort: Cohort, span_s: Span) -> Figure:
    grid = cohort.sources.grid
    drawing = _Drawing(cohort, grid.columns(span_s))
    if drawing.columns.stop <= drawing.columns.start:
        drawing.columns = slice(0, grid.count)
    overlays, classes = {}, defaultdict(list)
    for one in cohort.predicted:
        if one.source is Source.PREDICTED_CLASS:
            classes[one.unit].append(one)
        else:
            overlays[one.name] = one
    # A rating given once is flat: worth a lane only under a prediction, or for want of traces.
    shown = traced(cohort.ratings) or cohort.ratings
    rated = {m.name: m for m in cohort.ratings if m in shown or m.name in overlays}
    lanes = [drawing.rating_lane(rated.get(name), overlays.get(name)) for name in rated | overlays]
    lanes += [drawing.class_lane(target, found) for target, found in classes.items()]
    lanes += content_lanes(cohort.sources.content, span_s, cohort.reader.media)
    lanes += [drawing.body_lane(measure) for measure in cohort.body]
    lanes += [drawing.synchrony_lane(*each) for each in cohort.synchronies.items()]
    if choices := heat_choices(cohort):
        first = next(iter(choices.values()))
        lanes.append(drawing.heat_lane(choices.get(cohort.selection.heat, first)))
    return lanes_figure(lanes, "Time in the video (s)")


def cohort_paths(cohort: Cohort) -> list[dict[str, Any]]:
    times_s = thinned(cohort.sources.grid.times_s, POINTS)
    times_s = np.linspace(times_s[0], times_s[-1], len(times_s))

    def within_scale(measure: Measure) -> Floats:
        level, scale = mean(measure.values), measure.scale
        return level.clip(scale.low, scale.high) if scale else level

    def path(pair: tuple[Measure, ...], shade: str, hollow: bool = False) -> dict[str, Any]:
        valence, arousal = ((thinned(within_scale(one), POINTS), one.scale) for one in pair)
        return plane_path(times_s, valence, arousal, shade, hollow)

    paths = []
    if predicted := on_the_plane(cohort.predicted):
        paths.append(path(predicted, colour("model"), hollow=True))
    if rated := on_the_plane(cohort.ratings):
        parts = zip(*map(cohort.parts, rated), strict=True)
        for number, ((group, valence), (_, arousal)) in enumerate(parts):
            paths.append(path((valence, arousal), group_colour(number) if group else "@ink"))
        picked = tuple(one.of(one.people == cohort.selection.person) for one in rated)
        paths += [path(picked, "@ink", hollow=True)] if len(picked[0].people) else []
    return paths
