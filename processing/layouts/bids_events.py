"""A BIDS run's table of events, as trials with their ratings, and markers."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from processing.layouts.trial_sheet import ratings_by_row, refuse_long_break
from processing.layouts.trial_timing import waiting
from processing.readers.devices.events import events_of
from processing.readers.ratings_scales import DIMENSIONS, rating_columns
from processing.readers.table import TextTable, load_table
from processing.readers.table_names import EMOTION, STIMULUS, codes
from processing.signals import Event
from processing.study import Rating, Scale, Trial, TrialRole

_TOUCHING_S = 0.05  # onsets and durations are often rounded
_SHORTEST_TRIAL_S = 0.1  # anything briefer is a marker that lasts a sample or a frame


@dataclass(frozen=True, eq=False)
class RunEvents:
    trials: tuple[Trial, ...] = ()
    markers: tuple[Event, ...] = ()
    stimuli: Mapping[str, str] = field(default_factory=dict)  # each one's file, if it is named
    notes: tuple[str, ...] = ()


def written_text(cell: str) -> str:
    """Without the apostrophe by which VA Lab's export keeps a spreadsheet from running it."""
    return "" if cell == "n/a" else re.sub(r"^'(?=[-=+@])", "", cell)


def read_events(
    path: Path, about: Mapping[str, Any], ours: bool, ratings: Path | None
) -> RunEvents:
    table = load_table(path, ("onset", "duration"))
    onsets_s = table.numbers(table.require("onset"))
    for earlier, later in pairwise(np.argsort(onsets_s)):  # missing ones come last, and pass
        break_s = onsets_s[later] - onsets_s[earlier]
        refuse_long_break(table, earlier, later, break_s, "give each its own session")
    return _exported(table, ratings) if ours else _of_any_data_set(table, about)


def _of_any_data_set(table: TextTable, about: Mapping[str, Any]) -> RunEvents:
    """BIDS has no trials. They are taken to be the events that last, and lie within no other."""
    onsets_s, durations_s = (table.numbers(table.require(name)) for name in ("onset", "duration"))
    conditions = codes(table, table.find("condition", "trial_type"))
    files = codes(table, table.find("stim_file"))
    labels = zip(
        codes(table, table.find(*STIMULUS[:-1])),
        (PurePosixPath(file).stem for file in files),
        conditions,
        codes(table, table.find("value")),
        strict=True,
    )
    names = [next(filter(None, own), "event") for own in labels]
    rated = (
        (column, dimension, _scale(about.get(column) or {}))
        for column, dimension in rating_columns(table, set()).items()
        if dimension in DIMENSIONS and column in table.shape.numeric
    )
    ratings, emotions = ratings_by_row(table, rated), codes(table, table.find(*EMOTION))
    trials: list[Trial] = []
    stimuli = {}
    lasting = np.flatnonzero((durations_s >= _SHORTEST_TRIAL_S) & ~np.isnan(onsets_s))
    for row in sorted(lasting, key=lambda row: (onsets_s[row], -durations_s[row])):
        if not trials or onsets_s[row] >= trials[-1].end_s - _TOUCHING_S:
            span = float(onsets_s[row]), float(durations_s[row])
            trials.append(
                Trial(
                    names[row], *span, conditions[row], ratings=ratings[row], emotion=emotions[row]
                )
            )
            stimuli[names[row]] = files[row]
    note = (
        f"{table.file_name}: {len(table) - len(trials):,} of {len(table):,} events have no length "
        "or lie within another, so they are only markers. Trials can be made from those."
    )
    markers = events_of(table, "BIDS events").events
    return RunEvents(tuple(trials), markers, stimuli, (note,) * (len(trials) < len(table)))


def _scale(about: Mapping[str, Any]) -> Scale | None:
    stated = [about[key] for key in ("Minimum", "Maximum") if key in about]
    levels = [level for level in about.get("Levels") or () if re.fullmatch(r"-?[\d.]+", level)]
    ends = sorted(set(map(float, stated if len(stated) == 2 else levels)))
    return Scale(ends[0], ends[-1]) if len(ends) > 1 else None


def _exported(table: TextTable, ratings_path: Path | None) -> RunEvents:
    onsets_s, durations_s, resumed_s, numbers = (
        table.numbers(table.require(name)).tolist()
        for name in ("onset", "duration", "clip_time", "trial")
    )
    roles, stimuli, conditions, emotions, labels = (
        [written_text(cell) for cell in table.texts(table.require(name))]
        for name in ("trial_type", "stimulus", "condition", "emotion", "marker")
    )
    ratings = _exported_ratings(ratings_path) if ratings_path else {}
    trials = tuple(
        Trial(
            stimuli[row],
            onsets_s[row] - resumed_s[row],
            durations_s[row] + resumed_s[row],
            conditions[row],
            TrialRole(role),
            tuple(ratings.get(numbers[row], ())),
            emotions[row],
            resumed_s[row],
        )
        for row, role in enumerate(roles)
        if role != "marker"
    )
    trials = waiting(trials, ())
    marked = (row for row, role in enumerate(roles) if role == "marker")
    markers = tuple(Event(onsets_s[row], labels[row], durations_s[row]) for row in marked)
    return RunEvents(trials, markers, dict.fromkeys((trial.stimulus for trial in trials), ""))


def _exported_ratings(path: Path) -> dict[float, list[Rating]]:
    """By the number of their trial."""
    table = load_table(path, ("trial", "dimension", "rating"))
    numbers, times_s, values, lows, highs = (
        table.numbers(table.require(name))
        for name in ("trial", "clip_time", "rating", "scale_low", "scale_high")
    )
    whose = (numbers.tolist(), table.texts("dimension"), table.texts("rater"), np.isnan(times_s))
    rows_of = defaultdict(list)
    for row, key in enumerate(zip(*whose, strict=True)):
        rows_of[key].append(row)
    ratings = defaultdict(list)
    for (number, dimension, rater, single), rows in rows_of.items():
        low, high = float(lows[rows[0]]), float(highs[rows[0]])
        scale, at_s = Scale(low, high) if low < high else None, None if single else times_s[rows]
        ratings[number].append(
            Rating(written_text(dimension), values[rows], at_s, scale, written_text(rater))
        )
    return ratings
