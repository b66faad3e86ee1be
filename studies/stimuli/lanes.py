"""Lanes for what is in a stimulus. Their size does not depend on its length."""

import numpy as np

from processing.signals import Span
from processing.stimulus_content import CURVE_UNITS, RATE_HZ, StimulusContent
from studies.charts.lanes import Lane, curve
from studies.charts.parts import numbers, plain

_POINTS, _MOST_BARS = 480, 200
_CURVE_HEIGHT, _BAR_HEIGHT = 36, 18
_LETTERS_ACROSS, _FEWEST_LETTERS, _HOVER_LETTERS = 110, 5, 90


def content_lanes(content: StimulusContent, span_s: Span, with_lines: bool = True) -> list[Lane]:
    if span_s[0] >= content.duration_s:  # as for a picture, which has no length
        content = StimulusContent(0, lines=content.lines)
    lanes = [_curve_lane(content, name, span_s) for name in content.curves]
    if content.cuts_s:
        shots = [(*span, f"Shot {n}") for n, span in enumerate(content.shots_s, 1)]
        lanes.insert(0, _bar_lane("Shots", shots, span_s))
    if content.lines and with_lines:
        lanes.append(_bar_lane("Subtitles", list(content.lines), span_s))
    return lanes


def _curve_lane(content: StimulusContent, name: str, span_s: Span) -> Lane:
    first, stop = np.clip(span_s, 0, content.duration_s) * RATE_HZ
    steps = np.linspace(int(first), np.ceil(stop), _POINTS + 1).round()
    edges_s = np.unique(steps) / RATE_HZ
    times_s, values = (edges_s[:-1] + edges_s[1:]) / 2, content.means(name, edges_s)
    trace = curve(name.capitalize(), times_s.round(2), values, "@ink/0.6", width=1.5)
    title = f"{name.capitalize()} ({CURVE_UNITS[name]})"
    return Lane(title, [trace | {"y": numbers(values, 3)}], _CURVE_HEIGHT)


def _bar_lane(title: str, bars: list[tuple[float, float, str]], span_s: Span) -> Lane:
    """Where there are too many to tell apart, one stands for its neighbours."""
    length_s = span_s[1] - span_s[0]
    seen = [bar for bar in bars if bar[1] > span_s[0] and bar[0] < span_s[1]]
    if len(seen) > _MOST_BARS:
        places: dict[int, tuple[float, float, str]] = {}
        for start_s, end_s, text in seen:
            first = places.setdefault(int(start_s / length_s * _MOST_BARS), (start_s, end_s, text))
            places[int(start_s / length_s * _MOST_BARS)] = (first[0], end_s, first[2])
        seen = list(places.values())
    starts_s, ends_s = np.array([bar[:2] for bar in seen]).reshape(-1, 2).T
    room = ((ends_s - starts_s) / length_s * _LETTERS_ACROSS).astype(int).tolist()
    trace = {
        "type": "bar",
        "x": numbers((starts_s + ends_s) / 2, 8),
        "width": numbers(ends_s - starts_s, 5),
        "y": [1] * len(seen),
        "text": [_shortened(bar[2], letters) for bar, letters in zip(seen, room, strict=True)],
        "hovertext": [_shortened(bar[2], _HOVER_LETTERS) for bar in seen],
        "hoverinfo": "text",
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": 10, "color": "@ink"},
        "marker": {"color": "@ink/0.14", "line": {"color": "@surface", "width": 1}},
    }
    axis = {"range": [0, 1], "showticklabels": False, "showgrid": False, "ticks": ""}
    return Lane(title, [trace], _BAR_HEIGHT, axis)


def _shortened(text: str, letters: int) -> str:
    if len(text) <= letters:
        return plain(text)
    return plain(text[: letters - 1] + "…") if letters >= _FEWEST_LETTERS else ""
