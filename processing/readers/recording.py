"""The one type that every reader returns, and the corrections that a researcher can give it."""

from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from typing import Literal

from pydantic import Field

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.units import split_unit
from processing.settings import Settings
from processing.signals import Event, Floats


@dataclass(frozen=True, eq=False)
class Channel:
    """A file's own samples, in the kind's unit. Times are seconds from the file's start."""

    name: str
    kind: Kind
    unit: str
    values: Floats
    rate_hz: float | None  # None: unknown, or (with `times_s`) irregular by nature
    start_s: float = 0.0
    times_s: Floats | None = None  # only where `start_s` and `rate_hz` do not give the times


@dataclass(frozen=True, eq=False)
class Recording:
    format: str
    channels: tuple[Channel, ...]
    events: tuple[Event, ...] = ()
    started_at: datetime | None = None  # naive: a wall clock, to be read in the study's time zone
    notes: tuple[str, ...] = ()  # what was skipped, converted or measured
    time_column: str | None = None  # for tables, the column that gave the times
    first_time_s: float = 0.0  # and what it reads on the first row, if it counts elapsed time
    start_s: float = 0.0  # the file's start on its channels' clock, if that is not its own (BIDS)

    def channel(self, name: str, file_name: str) -> Channel:
        """By its name in any letter case, with or without the unit in the file's header."""
        by_name = {channel.name: channel for channel in self.channels}
        folded = {known.casefold(): channel for known, channel in reversed(by_name.items())}
        typed = name.strip().casefold()
        if found := by_name.get(name) or folded.get(typed) or folded.get(split_unit(typed)[0]):
            return found
        near = get_close_matches(typed, folded, 1)
        hint = f" Did you mean “{folded[near[0]].name}”?" if near else ""
        names = ", ".join(f"“{known}”" for known in list(by_name)[:100]) or "none"
        raise InputError(f"{file_name} has no channel “{name}”.{hint} Its channels: {names}.")


class ReadOptions(Settings):
    """Answers to what a file does not say, and corrections to what was guessed."""

    rate_hz: float | None = Field(None, gt=0, le=1e6, title="Sampling rate (Hz)")
    time_column: str | None = Field(None, title="Time column")
    time_unit: Literal["s", "ms", "µs", "ns"] | None = Field(None, title="Time unit")
    kinds: dict[str, Kind] = Field({}, title="Kind of each channel")
    units: dict[str, str] = Field({}, title="Unit of each channel in the file")
    skip: tuple[str, ...] = Field((), title="Channels to leave out")
