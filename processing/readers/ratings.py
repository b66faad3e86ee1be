"""Reads rating files: plain tables, CARMA, DARMA, PAGAN and CASE's raw joystick logs."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath
from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field

from processing.errors import InputError
from processing.names import fold, words
from processing.readers import times
from processing.readers.clocks import Clock, Times
from processing.readers.ratings_scales import (
    DIMENSIONS,
    check_within,
    rating_columns,
    scale_in_header,
)
from processing.readers.ratings_trace import EmotionLabel, ReadRatings, Trace, in_time_order
from processing.readers.table import TextTable, load_table
from processing.readers.table_names import EMOTION, PARTICIPANT, RATER, STIMULUS, codes, rating_tool
from processing.readers.table_timing import find_time_column, plausible_unit, stated_rate
from processing.settings import Settings
from processing.signals import Ints
from processing.study import LONGEST_BREAK_S, Scale

CASE_SCALE = Scale(0.5, 9.5)
_CASE_JOYSTICK_END = 26_225
_HELD_HZ = 10
_LONGEST_HELD_S = 24 * 3600
_RATES_HZ = (0.15, 500.0)
# Times that would span only a moment as milliseconds may be sparse ratings in seconds.
_BRIEF_TRACE_MS = 3_000
_RATES_IF_BRIEF_HZ = (0.03, 150.0)
_LIKELY_COLUMNS = ("time", "second", "videotime", "stimulus", "rating", *DIMENSIONS)
_UNNAMED = ("rating", "value")
_POLES = {"valence": ("negative", "unpleasant"), "arousal": ("calm", "sleepy")}


class RatingOptions(Settings):
    """Answers to what a rating file does not say."""

    time_column: str | None = Field(None, title="Time column")
    time_unit: Literal["s", "ms", "µs", "ns"] | None = Field(None, title="Time unit")
    rate_hz: float | None = Field(None, gt=0, le=1e4, title="Ratings per second")
    dimensions: dict[str, str] = Field({}, title="New name for each dimension")
    scales: dict[str, tuple[float, float]] = Field({}, title="Ends of each dimension's scale")
    rater: str = Field("", title="Rater, if not the participant")


_AS_WRITTEN = RatingOptions.parse({})


@dataclass
class _Layout:
    """Where one tool's file keeps each thing."""

    format: str
    time: str | None
    columns: dict[str, str]  # column: dimension
    time_unit: str | None = None
    scale: Scale | None = None
    labels: dict[str, list[str]] = field(default_factory=dict)  # Trace field: its value by row
    notes: list[str] = field(default_factory=list)


def read_ratings(
    path: Path | TextTable, options: RatingOptions = _AS_WRITTEN, as_logged: bool = False
) -> ReadRatings:
    """PAGAN logs only changes. Each is held until the next, unless they are wanted `as_logged`."""
    table = (load_table(path, _LIKELY_COLUMNS) if isinstance(path, Path) else path).with_rows()
    if tool := rating_tool(table):
        layout = _pagan(table) if tool == "PAGAN" else _carma(table)
    else:
        layout = _plain(table, options) if table.shape.has_header else _headerless(table)
    stamps = _times(table, layout, options)
    if options.rater:
        layout.labels["rater"] = [options.rater] * len(table)
    traces = tuple(_traces(table, layout, stamps, options))
    if layout.format == "pagan" and not as_logged:
        traces = tuple(_held(trace, table.file_name) for trace in traces)
    emotions = () if stamps else tuple(_emotions(table, layout))
    if not traces and not emotions:
        raise InputError(
            f"{table.file_name} has no ratings. It needs a column of numbers for each dimension, "
            "such as valence and arousal."
        )
    return ReadRatings(
        table.file_name, layout.format, traces, emotions, tuple(dict.fromkeys(layout.notes))
    )


def _carma(table: TextTable) -> _Layout:
    """CARMA and DARMA: facts in rows above the header or, in old CARMA, repeated on every row."""
    facts = {fold(row[0]): row[1] for row in table.shape.preamble if len(row) > 1}
    if old := bool(table.find("lower label") and table.find("number of steps")):
        facts = {fold(name): table.texts(name)[0] for name in table.names}
    time = table.require("second")
    media = facts.get("multimediafile") or facts.get("filename")

    def number(fact: str) -> float:
        try:
            return float(facts[fold(fact)].replace(",", "."))
        except (KeyError, ValueError):
            raise InputError(
                f"{table.file_name} gives no number for “{fact}”. Export it again."
            ) from None

    labels = {"stimulus": [PureWindowsPath(media or "").stem] * len(table)}
    if "magnitude" in facts:
        scale = Scale(-number("Magnitude"), number("Magnitude"))
        return _Layout("darma", time, rating_columns(table, {time}), "s", scale, labels)
    columns = {table.require("rating"): "rating"} if old else rating_columns(table, {time})
    scale = Scale(number("Minimum Value"), number("Maximum Value"))
    layout = _Layout("carma", time, columns, "s", scale, labels)
    lower = facts.get("lowerlabel", "")
    for dimension, poles in _POLES.items():
        if set(poles) & set(words(lower)) and list(columns.values()) == ["rating"]:
            layout.columns = dict.fromkeys(columns, dimension)
            layout.notes.append(f"The scale starts at “{lower}”, so it was read as {dimension}.")
    return layout


def _pagan(table: TextTable) -> _Layout:
    time, value, video = map(table.require, ("videotime", "value", "originalname"))
    labels = {
        "participant": table.texts(table.find("externalpid", "participant")),
        "stimulus": [html.unescape(name) for name in table.texts(video)],
        "session": table.texts(table.find("sessionid")),
    }
    if not all(labels["participant"]):
        labels["participant"] = table.texts(table.find("participant"))
    return _Layout("pagan", time, {value: "rating"}, "ms", labels=labels)


def _headerless(table: TextTable) -> _Layout:
    filled = [name for name in table.names if table.frame[name].is_not_null().any()]
    if len(filled) == 3 and re.match(r"(?i)sub_?\d+_joystick", table.file_name):
        columns = dict(zip(filled[1:], ("valence", "arousal"), strict=True))
        return _Layout("case-joystick", filled[0], columns, "s", CASE_SCALE)
    if len(filled) == 1:
        return _Layout("table", None, {filled[0]: "rating"})
    if len(filled) == 2 and (np.diff(table.numbers(filled[0])) < 0).sum() < len(table) / 5:
        return _Layout("table", filled[0], {filled[1]: "rating"})
    raise InputError(
        f"{table.file_name} has no header, so its columns cannot be told apart. Add a first row "
        "such as: time (s), valence, arousal."
    )


def _plain(table: TextTable, options: RatingOptions) -> _Layout:
    time = table.require(options.time_column) if options.time_column else find_time_column(table)
    named: dict[str, tuple[str, ...]] = {
        "participant": PARTICIPANT,
        "stimulus": STIMULUS,
        "rater": RATER,
    }
    if table.find(*_UNNAMED):  # one row for each dimension
        named["dimension"] = ("dimension", "scale", "measure", "variable", "question")
    found = {label: table.find(*spellings) for label, spellings in named.items()}
    labels = {label: codes(table, column) for label, column in found.items() if column}
    columns = rating_columns(table, {time, table.find(*EMOTION), *found.values()})
    # One row for each stimulus is a questionnaire, even if it says when it was filled in.
    if "stimulus" in labels and len(set(zip(*labels.values(), strict=True))) == len(table):
        time = None
    return _Layout("table", time, columns, labels=labels)


def _times(table: TextTable, layout: _Layout, options: RatingOptions) -> Times | None:
    """None for a table of one value a stimulus."""
    if layout.time is None:
        if rate_hz := options.rate_hz or stated_rate(table):
            return Times(np.arange(len(table)) / rate_hz, Clock.ELAPSED)
        if "stimulus" in layout.labels or len(table) == 1:
            return None
        raise InputError(
            f"{table.file_name} has neither a time column nor a stimulus column. Add one, or "
            "give the number of ratings per second."
        )
    unit = options.time_unit or layout.time_unit or times.stated_unit(table, layout.time)
    times.refuse_thousands_marks(table, [layout.time], unit)
    stamps = times.parse_sitting_times(table, layout.time, unit)
    if stamps.doubt:
        raise InputError(stamps.doubt)
    known = stamps.seconds[~np.isnan(stamps.seconds)]
    if untimed := len(table) - len(known):
        layout.notes.append(f"Rows with no time ({untimed:,}) were left out.")
    if unit or stamps.clock is not Clock.ELAPSED or not len(known):
        return stamps
    distinct = np.unique(known[in_time_order(known)])
    brief = distinct[-1] - distinct[0] < _BRIEF_TRACE_MS
    unit = plausible_unit(distinct, *(_RATES_IF_BRIEF_HZ if brief else _RATES_HZ))
    if unit is None:
        raise InputError(
            f"{table.file_name}: “{layout.time}” could be in seconds or milliseconds. Give the "
            f"unit, or name the column “{layout.time} (s)” or “{layout.time} (ms)”."
        )
    if unit != "s":
        layout.notes.append(f"“{layout.time}” has no unit. Only {unit} gives a likely rate.")
    return times.from_numbers(stamps.seconds, unit)


def _groups(table: TextTable, layout: _Layout) -> Iterator[tuple[dict[str, str], Ints]]:
    if not layout.labels:
        yield {}, np.arange(len(table))
        return
    frame = pl.DataFrame(layout.labels).with_row_index("row")
    for key, group in frame.group_by(list(layout.labels), maintain_order=True):
        labels = dict(zip(layout.labels, map(str, key), strict=True))
        labels.pop("session", None)
        yield labels, group["row"].to_numpy()


def _traces(
    table: TextTable, layout: _Layout, stamps: Times | None, options: RatingOptions
) -> Iterator[Trace]:
    groups = list(_groups(table, layout))
    for column, found in layout.columns.items():
        values = table.numbers(column)
        if layout.format == "case-joystick":
            values = 5 + 4.5 * values / _CASE_JOYSTICK_END
        known = ~np.isnan(values if stamps is None else values + stamps.seconds)
        for labels, group in groups:
            rows = group[known[group]]
            if not len(rows):
                continue
            in_rows = labels.get("dimension", "").casefold() if found in _UNNAMED else ""
            dimension = _dimension(in_rows or found, table.file_name, options)
            ends = options.scales.get(dimension)
            scale = layout.scale or scale_in_header(column) or (Scale(*ends) if ends else None)
            check_within(table[rows], column, values[rows], scale)
            trace = Trace(dimension, values[rows], None, scale)
            if stamps:
                trace = _timed(trace, stamps, rows, table, layout)
            elif len(rows) > 1:
                raise table.error(
                    rows[1],
                    column,
                    "a second rating of the same stimulus. Remove it, or add a time or rater "
                    "column that tells the two apart.",
                )
            yield replace(
                trace,
                participant=labels.get("participant", ""),
                stimulus=labels.get("stimulus", ""),
                rater=labels.get("rater", ""),
            )


def _dimension(found: str, file_name: str, options: RatingOptions) -> str:
    in_name = [dimension for dimension in DIMENSIONS if dimension in words(file_name)]
    default = in_name[0] if found in _UNNAMED and len(in_name) == 1 else found
    renamed = {fold(old): new.casefold() for old, new in options.dimensions.items()}
    return renamed.get(fold(default)) or renamed.get(fold(found)) or default


def _timed(trace: Trace, stamps: Times, rows: Ints, table: TextTable, layout: _Layout) -> Trace:
    seconds = stamps.seconds[rows]
    order = in_time_order(seconds)
    steps_s = np.diff(seconds)
    for jump in np.flatnonzero(np.abs(steps_s) > LONGEST_BREAK_S)[:1]:
        raise table.error(
            rows[jump + 1],
            layout.time,
            f"the time jumps by {abs(steps_s[jump]) / 86_400:,.0f} days. Correct it or, if these "
            "are separate sittings, save each in its own file.",
        )
    backwards = np.flatnonzero(steps_s < 0)
    if len(backwards):
        if layout.format == "table" and len(order) < 0.6 * len(rows):
            raise table.error(
                rows[backwards[0] + 1],
                layout.time,
                "the times start again, as if for another stimulus or person. Add a stimulus, "
                "participant or rater column, or save each in its own file.",
            )
        layout.notes.append("Times run backwards in places. Where they repeat, the later counts.")
    return replace(trace, values=trace.values[order], times_s=seconds[order], clock=stamps.clock)


def _held(trace: Trace, file_name: str) -> Trace:
    times_s = np.asarray(trace.times_s)
    if times_s[-1] - times_s[0] > _LONGEST_HELD_S:
        raise InputError(f"{file_name}: one video's times span more than a day. Correct them.")
    grid = np.append(np.arange(times_s[0], times_s[-1] - 1e-6, 1 / _HELD_HZ), times_s[-1])
    values = trace.values[np.searchsorted(times_s, grid + 1e-6) - 1]
    return replace(trace, values=values, times_s=grid)


def _emotions(table: TextTable, layout: _Layout) -> Iterator[EmotionLabel]:
    emotions = codes(table, table.find(*EMOTION))
    for labels, rows in _groups(table, layout):
        if emotions[rows[0]] and not labels.get("rater"):
            who, what = labels.get("participant", ""), labels.get("stimulus", "")
            yield EmotionLabel(who, what, emotions[rows[0]])
