"""jsPsych's rows, which stamp only the end of each screen and hold a survey's answers as JSON."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from processing.layouts.nested_json import Record
from processing.readers.table import TextTable
from processing.signals import Floats

JSPSYCH_START, JSPSYCH_END = "screen start", "time_elapsed"
_ALIKE_MS = 50  # a few frames
_FEWEST_ANSWERS = 3


def jspsych_rows(table: TextTable) -> Iterator[Record]:
    """Each with when it began, and a column for each answer."""
    starts_ms = _starts_ms(table) if table.find(JSPSYCH_END) else None
    for number, record in enumerate(table.frame.iter_rows(named=True)):
        row = record | ({} if starts_ms is None else {JSPSYCH_START: f"{starts_ms[number]:.0f}"})
        for key, cell in record.items():
            if cell and cell[0] in "[{":
                with suppress(ValueError, RecursionError):
                    held = json.loads(cell)
                    if isinstance(held, dict):
                        row |= {key: None} | {f"{key}.{k}": v for k, v in held.items()}
                    elif len(held) == 1:
                        row[key] = held[0]
        yield row


def _starts_ms(table: TextTable) -> Floats:
    """A blank gap may follow a screen's end. It is logged only on request, but the next screen's
    response time counts from after it."""

    def numbers(column: str) -> Floats:
        found = table.find(column)
        return table.numbers_and_faults(found)[0] if found else np.full(len(table), np.nan)

    ends = table.numbers(table.require(JSPSYCH_END))
    first = np.diff(ends, prepend=np.inf) < 0  # of each person, in a file of several
    before = np.where(first, 0, np.roll(ends, 1))
    kinds = pl.Series(table.texts(table.find("trial_type")))
    # A player may begin to listen only when it has played, and counts `rt` from then.
    unusable = first | kinds.str.contains("video|audio").to_numpy()
    unanswered = np.where(unusable, np.nan, ends - before - numbers("rt"))
    previous, answered = np.roll(kinds.to_numpy(), 1), unanswered > -_ALIKE_MS

    gaps = np.where(first, 0, _usual_gap(unanswered[answered], previous[answered].tolist()))
    alike = pl.DataFrame({"kind": kinds, "previous": previous.tolist()}).with_row_index()
    for rows in alike.filter(answered).group_by("kind", "previous").agg("index")["index"]:
        own = rows.to_numpy()
        # Where the answer ends the screen, it explains the screen's length.
        if len(own) >= _FEWEST_ANSWERS and unanswered[own].var() < (ends - before)[own].var() / 2:
            gaps[own] = unanswered[own]
    logged = np.where(first, np.nan, np.roll(numbers("post_trial_gap"), 1))
    return np.asarray(np.minimum(before + np.where(logged >= 0, logged, gaps).clip(0), ends))


def _usual_gap(unanswered_ms: Floats, previous: Sequence[str]) -> float:
    """The experiment's `default_iti`: the least, if screens of several kinds are followed by it."""
    least = unanswered_ms.min(initial=np.inf)
    kinds = {
        kind for kind, ms in zip(previous, unanswered_ms, strict=True) if ms < least + _ALIKE_MS
    }
    return float(least) if len(kinds) > 1 else 0.0
