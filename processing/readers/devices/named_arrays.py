"""A recording from bare arrays, such as a MATLAB or NumPy file holds, and their names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.kinds import Kind
from processing.names import fold, told_apart, words
from processing.readers import limits
from processing.readers.clocks import Clock, Times
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.table import TextTable
from processing.readers.table_shape import TableShape
from processing.readers.table_timing import Timing, find_time_column, timing_of
from processing.readers.units import SECONDS_PER, split_unit, time_unit
from processing.signals import Floats

_RATE = re.compile(r"(f ?s|sr|srate|sfreq|fsample|sampl(e|ing) ?(rate|freq(uency)?))( hz)?")
_LABELS = {"labels", "label", "channels", "chnames", "channelnames", "names", "columns"}
_UNNAMED = re.compile(r"|data|val(ues)?|signals?|samples|arr\d+|x")
_Place = tuple[str, ...]  # the fields that lead to an array


def recording_of(fields: Mapping[str, Any], format_name: str, source: SourceFile) -> Recording:
    """Arrays of one length share a clock. With no rate or times, only the longest are kept."""
    leaves = dict(_leaves(fields, ()))
    groups: dict[tuple[_Place, int], list[tuple[str, str, Floats]]] = defaultdict(list)
    notes: list[str] = []
    for place, array in leaves.items():
        if array.dtype.kind in "fiub" and array.size > 1:
            for name, unit, values in _columns(place, array, leaves, source.path.name):
                if name not in source.options.skip:
                    groups[place[:-1], len(values)].append((name, unit, values))
    if not groups:
        raise InputError(f"{source.path.name} holds no array of numbers. Check the export.")

    channels: list[Channel] = []
    clocks: list[Timing] = []
    longest = max(length for _, length in groups)
    for (parent, length), columns in groups.items():
        is_main = length == max(n for other, n in groups if other == parent)
        own = _channels(columns, _stated_rate(leaves, parent) if is_main else None, source, clocks)
        for channel in own:
            rate_hz = channel.rate_hz or _stated_rate(leaves, parent, channel.name)
            # One answer about the rate cannot hold for arrays of different lengths.
            if rate_hz or length == longest:
                channels.append(replace(channel, rate_hz=rate_hz))
            else:
                notes.append(f"“{channel.name}” was left out: it is shorter, and has no rate.")
    notes += [note for clock in clocks for note in clock.notes]
    first = min(clocks, key=lambda clock: clock.first_s, default=Timing(None))
    return Recording(
        format_name,
        tuple(_from(first.first_s, channel) for channel in channels),
        started_at=first.started_at,
        notes=tuple(dict.fromkeys(notes)),
        first_time_s=0.0 if first.started_at else first.first_s,
    )


def _from(origin_s: float, channel: Channel) -> Channel:
    """A channel that has a time column comes with its first reading as its start."""
    start_s = 0.0 if np.isnan(channel.start_s) else channel.start_s - origin_s
    if channel.times_s is None:
        return replace(channel, start_s=start_s)
    return replace(channel, start_s=0.0, times_s=channel.times_s + start_s)


def _leaves(value: Any, place: _Place) -> Iterator[tuple[_Place, Any]]:
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {name: value[name] for name in value.dtype.names}
    if isinstance(value, Mapping):
        for name, inner in value.items():
            if not name.startswith("__"):
                yield from _leaves(inner, (*place, name))
    elif isinstance(value, list) and not all(map(np.isscalar, value)):
        for number, inner in enumerate(value, 1):
            yield from _leaves(inner, (*place[:-1], f"{place[-1]} {number}"))
    else:
        yield place, np.squeeze(value)


def _columns(
    place: _Place, array: Any, leaves: Mapping[_Place, Any], file_name: str
) -> Iterator[tuple[str, str, Floats]]:
    name = next((part for part in reversed(place) if not _UNNAMED.fullmatch(fold(part))), "")
    if array.ndim > 2 or (array.ndim == 2 and min(array.shape) > limits.MAX_COLUMNS):
        raise InputError(
            f"{file_name}: “{place[-1] or 'its array'}” is {' × '.join(map(str, array.shape))}, "
            "perhaps trials by channels by samples. Save one continuous recording, or each trial "
            "as a file of its own, as samples by channels."
        )
    # There are more samples than channels, whichever way the array lies.
    rows = np.atleast_2d(array.T if array.shape[0] >= array.shape[-1] else array)
    labels = _texts(leaves, place[:-1], _LABELS, len(rows))
    units = _texts(leaves, place[:-1], {"units", "unit"}, len(rows))
    for number, values in enumerate(rows):
        label = name if name and len(rows) == 1 else f"{name or 'column'} {number + 1}"
        label, unit = split_unit(
            labels[number] if labels and (len(rows) > 1 or not name) else label
        )
        yield label, units[number] if units else unit, values


def _texts(leaves: Mapping[_Place, Any], parent: _Place, keys: set[str], count: int) -> list[str]:
    for place, array in leaves.items():
        fits = array.dtype.kind in "US" and array.size == count
        if fits and place[:-1] == parent and fold(place[-1]) in keys:
            return [text.strip() for text in np.atleast_1d(array).astype(str)]
    return []


def _stated_rate(leaves: Mapping[_Place, Any], parent: _Place, channel: str = "") -> float | None:
    """`fs` beside the array or, for one channel, `ecg_fs`. AcqKnowledge gives the interval."""
    numbers = {
        place[-1]: float(array)
        for place, array in leaves.items()
        if place[:-1] == parent and array.dtype.kind in "fiu" and array.size == 1 and array > 0
    }
    own = set(words(channel))
    for name, number in numbers.items():
        rest = " ".join(word for word in words(name) if word not in own)
        if _RATE.fullmatch(rest) and own <= set(words(name)):
            return number
    units = _texts(leaves, parent, {"isiunits"}, 1)
    if not channel and "isi" in numbers and units and (unit := time_unit(units[0])):
        return 1 / (numbers["isi"] * SECONDS_PER[unit])
    return None


def _channels(
    columns: list[tuple[str, str, Floats]],
    rate_hz: float | None,
    source: SourceFile,
    clocks: list[Timing],
) -> list[Channel]:
    """Timed as a table with these columns would be. A clock that is found joins `clocks`."""
    names = tuple(told_apart(name for name, _, _ in columns))
    units = tuple(unit for _, unit, _ in columns)
    samples = {name: values for name, (_, _, values) in zip(names, columns, strict=True)}
    frame = pl.DataFrame({name: values[:1000].astype(float) for name, values in samples.items()})
    shape = TableShape(",", names, units, True, (), 0, None, names, ())
    head = TextTable(source.path.name, shape, frame, np.arange(frame.height) + 1)
    clock = head.find(source.options.time_column or "") or find_time_column(head)
    kinds = {name: guess_kind(name, unit) for name, unit in zip(names, units, strict=True)}
    timing, start_s = Timing(rate_hz), np.nan
    if clock:
        stamps = Times(samples.pop(clock).astype(float), Clock.ELAPSED)
        options = source.options.model_copy(update={"rate_hz": rate_hz or source.options.rate_hz})
        timing = timing_of(head, clock, stamps, options, [kinds[name] for name in samples])
        clocks.append(timing)
        start_s = timing.first_s
    return [
        Channel(name, kinds[name], head.unit(name), values, timing.rate_hz, start_s, timing.times_s)
        for name, values in samples.items()
    ]


def name_in(stem: str) -> str:
    """The word of a file's name that says what its one nameless array is: `P01_ecg` holds ecg."""
    told = [word for word in words(stem) if guess_kind(word) not in (Kind.OTHER, Kind.TRIGGER)]
    return told[0] if len(told) == 1 and len(told[0]) > 1 else ""
