"""Plotly figures for the charts and heat maps of `processing.findings`."""

from collections.abc import Callable, Iterable
from typing import Any

from processing.findings import Axis, Cell, Chart, ChartSeries, Guide, Heatmap, SignalPlace
from studies.charts.parts import Figure, Trace, band, colour, numbers, plain
from studies.charts.tables import format_cell

MomentLink = Callable[[SignalPlace], str]

_HEIGHTS = {"small": 190, "third": 260, "half": 310, "full": 340}
_HOVER_FORMATS = {"percent": ".1%", "integer": ",d", "number": ".4~r", "score": ".3f", "text": ""}
_MODES = {"line": "lines", "points": "markers", "line+points": "lines+markers"}
_MOST_LABELLED_CELLS = 150
# So that series of points differ by more than colour.
_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "triangle-down", "cross", "star")


def chart_figure(chart: Chart, link: MomentLink | None = None) -> Figure:
    across, up = ("y", "x") if chart.horizontal else ("x", "y")
    categories = [x for series in chart.series for x in series.x]
    traces: list[Trace] = []
    links = {}
    has_model = any(series.colour == "model" for series in chart.series)
    for number, series in enumerate(chart.series):
        shade = colour(series.colour, number, beside_model=has_model)
        if series.mark.startswith("line") and series.low and series.high and not chart.horizontal:
            x = [plain(x) for x in series.x]
            traces.append(band(x, series.low, series.high, shade, legendgroup=str(number)))
        if link and series.moments:
            links[len(traces)] = [link(moment) for moment in series.moments]
        trace = _trace(chart, series, shade, across, up)
        if series.mark == "points" and series.colour != "model":
            trace["marker"]["symbol"] = _SYMBOLS[(number + has_model) % len(_SYMBOLS)]
        traces.append(trace | {"legendgroup": str(number)})

    layout: dict[str, Any] = {
        "height": _HEIGHTS[chart.size],
        f"{across}axis": _axis(chart.x, categories),
        f"{up}axis": _axis(chart.y),
        "showlegend": len(chart.series) > 1,
        "barmode": chart.bars,
        "boxmode": "group",
        "hovermode": "closest",
        "shapes": [_guide(guide, across if guide.axis == "x" else up) for guide in chart.guides],
    }
    if chart.horizontal:
        grouped = sum(series.mark == "bars" for series in chart.series) * (chart.bars == "group")
        row_height = max(24, 13 * grouped)
        layout["height"] = max(layout["height"], 90 + row_height * len(set(categories)))
        layout["yaxis"]["autorange"] = "reversed"
    elif layout["xaxis"]["type"] == "category" and all(s.mark == "points" for s in chart.series):
        # Side by side, so that equal scores do not hide each other.
        layout |= {"scattermode": "group", "scattergap": 0.6}
        layout["xaxis"]["range"] = [-0.5, len(set(categories)) - 0.5]
    return {"data": traces, "layout": layout, "links": links}


def _trace(chart: Chart, series: ChartSeries, shade: str, across: str, up: str) -> Trace:
    trace: Trace = {
        "name": plain(series.name),
        across: [plain(x) for x in series.x],
        up: numbers(series.y),
        "marker": {"color": shade},
    }
    if series.labels:
        trace["hovertext"] = [plain(label) for label in series.labels]
    if series.mark in _MODES:
        crowded = len(series.x) > 200
        trace["marker"] |= {"size": 4 if crowded else 8, "opacity": 0.55 if crowded else 0.9}
        trace["line"] = {"color": shade, "width": 2, "dash": "dot" if series.dashed else "solid"}
        if series.faint:
            trace["opacity"], trace["line"]["width"], trace["marker"]["size"] = 0.45, 1, 5
        trace["mode"] = _MODES[series.mark]
        trace["cliponaxis"] = False  # or a score of 0% or 100% would be half a point
    else:
        trace["type"] = "bar" if series.mark == "bars" else "box"
        trace["orientation"] = "h" if chart.horizontal else "v"
        if series.mark == "box":
            trace["marker"]["size"] = 3
        elif chart.bars == "overlay":
            trace["opacity"] = 0.6
    if series.low and series.high and (chart.horizontal or not series.mark.startswith("line")):
        trace[f"error_{up}"] = {
            "array": _distances(series.high, series.y),
            "arrayminus": _distances(series.y, series.low),
            "color": "@ink/0.7",
            "thickness": 1.3,
        }
    return trace


def _distances(tops: list[float | None], bottoms: list[float | None]) -> list[float | None]:
    pairs = zip(tops, bottoms, strict=True)
    return numbers([None if top is None or low is None else top - low for top, low in pairs])


def _axis(axis: Axis, values: Iterable[Cell] = ()) -> dict[str, Any]:
    spec: dict[str, Any] = {"title": {"text": plain(axis.label)}, "ticks": ""}
    # Said outright, or Plotly would take codes such as "007" or "2024-01" for numbers and dates.
    if axis.format == "text" or any(isinstance(value, str) for value in values):
        return spec | {"type": "category", "showgrid": False}
    spec |= {"type": "log" if axis.log else "linear", "hoverformat": _HOVER_FORMATS[axis.format]}
    if axis.format == "percent":
        spec["tickformat"] = ".1~%"
    if axis.log:
        spec["minorloglabels"] = "complete"  # or 0.3 would read as 3
    elif axis.limits:
        spec["range"] = axis.limits
    return spec


def _guide(guide: Guide, axis: str) -> dict[str, Any]:
    other = "y" if axis == "x" else "x"
    return {
        "type": "line",
        f"{axis}0": guide.value,
        f"{axis}1": guide.value,
        f"{other}ref": "paper",
        f"{other}0": 0,
        f"{other}1": 1,
        "line": {"color": "@line-strong", "width": 1, "dash": "dash"},
        "label": {
            "text": plain(guide.label),
            "textposition": "end",
            "textangle": 0,
            "yanchor": "bottom" if axis == "y" else "top",
            "xanchor": "right" if axis == "y" else "left",
            "font": {"size": 11},
        },
    }


def heatmap_figure(heatmap: Heatmap) -> Figure:
    value_format = ".0%" if heatmap.z.format == "percent" else _HOVER_FORMATS[heatmap.z.format]
    trace: Trace = {
        "type": "heatmap",
        "x": [plain(column) for column in heatmap.columns],
        "y": [plain(row) for row in heatmap.rows],
        "z": [numbers(row, 4) for row in heatmap.values],
        "colorscale": [[0, "@sunken"], [1, "@accent"]],
        "colorbar": {
            "title": {"text": plain(heatmap.z.label), "side": "right"},
            "thickness": 10,
            "outlinewidth": 0,
            "tickformat": value_format,
        },
        "hovertemplate": f"%{{y}}, %{{x}}: %{{z:{value_format}}}<extra></extra>",
        "hoverongaps": False,
    }
    if heatmap.z.limits:
        trace["zmin"], trace["zmax"] = heatmap.z.limits
    layout: dict[str, Any] = {
        "height": _HEIGHTS[heatmap.size],
        "xaxis": _axis(heatmap.x, heatmap.columns) | {"showgrid": False},
        "yaxis": _axis(heatmap.y, heatmap.rows) | {"showgrid": False},
    }
    if layout["yaxis"]["type"] == "category":
        layout["yaxis"]["autorange"] = "reversed"
        layout["height"] = min(max(layout["height"], 100 + 22 * len(heatmap.rows)), 900)
    if len(heatmap.rows) * len(heatmap.columns) <= _MOST_LABELLED_CELLS:
        labels = [[format_cell(z, heatmap.z, missing="") for z in row] for row in heatmap.values]
        trace |= {"text": labels, "texttemplate": "%{text}", "xgap": 2, "ygap": 2}
        # Pale enough for the figures to be read in every cell.
        trace["colorscale"] = [[0, "@accent/0.05"], [1, "@accent/0.58"]]
        trace["textfont"] = {"color": "@ink"}
        # The figures say more than a colour bar would, so only its title stays.
        trace["showscale"] = False
        above = {"xref": "paper", "x": 1, "yref": "paper", "y": 1, "yanchor": "bottom"}
        layout["annotations"] = [{"text": plain(heatmap.z.label), "showarrow": False} | above]
        layout["margin"] = {"t": 22, "r": 0}
    return {"data": [trace], "layout": layout}
