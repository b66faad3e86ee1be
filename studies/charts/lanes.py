"""Charts stacked on one time axis, as one figure, so that they zoom together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from processing.signals import Floats
from processing.study import Scale
from studies.charts.parts import Figure, Trace, numbers, plain

POINTS = 1200  # about one a pixel
_TITLE_HEIGHT = 24
_LETTER_WIDTH, _TICK_GAP = 6.5, 10
# Set here and not by Plotly, because the playhead is placed by them.
_MARGIN = {"l": 46, "r": 12, "t": 4, "b": 40, "autoexpand": False}


@dataclass(frozen=True)
class Lane:
    title: str  # with its unit
    traces: list[Trace]
    height: int = 64
    axis: dict[str, Any] = field(default_factory=dict)


def curve(name: str, times_s: Floats, values: Floats, shade: str, **line: Any) -> Trace:
    return {
        "name": plain(name),
        "x": numbers(times_s, 8),
        "y": numbers(values),
        "mode": "lines",
        "line": {"color": shade, "width": 2} | line,
        "hoverinfo": "y+name",
    }


def scale_axis(scale: Scale | None) -> dict[str, Any]:
    """Ticks that count from the scale's middle, and room for a line that rests on an end."""
    if scale is None:
        return {}
    quarter = (scale.high - scale.low) / 4
    room = quarter / 10
    ticks = {"tick0": scale.low + 2 * quarter, "dtick": float(f"{quarter:.1g}")}
    return {"range": [scale.low - room, scale.high + room]} | ticks


def _names_width(lane: Lane) -> int:
    """The room that the names down its side need."""
    names = () if "ticklabelposition" in lane.axis else lane.axis.get("ticktext", ())
    lines = (line for name in names for line in name.split("<br>"))
    return _TICK_GAP + round(_LETTER_WIDTH * max(map(len, lines), default=0))


def lanes_figure(lanes: Sequence[Lane], time_label: str = "Time (s)") -> Figure:
    """Each lane names its traces beside its title, where it has more than one."""
    total = sum(lane.height + _TITLE_HEIGHT for lane in lanes) or _TITLE_HEIGHT
    layout: dict[str, Any] = {
        "height": total + _MARGIN["t"] + _MARGIN["b"],
        "margin": _MARGIN | {"l": max([_MARGIN["l"], *map(_names_width, lanes)])},
        "hovermode": "x",
        "annotations": [],
        "xaxis": {"title": {"text": time_label}, "anchor": "free", "automargin": False},
    }
    traces, top = [], total
    for number, lane in enumerate(lanes, 1):
        suffix = "" if number == 1 else str(number)
        top -= _TITLE_HEIGHT
        place = {"y": top / total, "yanchor": "bottom"}
        layout[f"yaxis{suffix}"] = {
            "domain": [(top - lane.height) / total, top / total],
            "fixedrange": True,
            "automargin": False,
            "nticks": 3 if lane.height < 100 else 6,
            "tickfont": {"size": 10},
            "hoverformat": ".4~r",
        } | lane.axis
        layout[f"legend{suffix}"] = place | {
            "orientation": "h",
            "x": 1,
            "xanchor": "right",
            "bgcolor": "@surface/0",
            "font": {"size": 11, "color": "@ink"},
            "itemdoubleclick": False,
            "y": (top - 4) / total,
        }
        title = {"text": plain(lane.title), "font": {"color": "@ink", "weight": 600}}
        anchor = {"xref": "paper", "yref": "paper", "x": 0, "xanchor": "left", "xshift": 4}
        layout["annotations"].append(title | anchor | place | {"showarrow": False})
        named = sum(trace.get("showlegend", True) for trace in lane.traces) > 1
        where = {"yaxis": f"y{suffix}", "legend": f"legend{suffix}"}
        traces += [{"showlegend": named} | trace | where for trace in lane.traces]
        top -= lane.height
    return {"data": traces, "layout": layout}
