"""FIT activities from Garmin and other sports watches: heart rate and, if logged, every beat."""

from typing import Any

import fitdecode
import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices.columns import timing
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.signals import Event


def read(source: SourceFile) -> Recording:
    with fitdecode.FitReader(source.path, error_handling=fitdecode.ErrorHandling.IGNORE) as file:
        messages = [m for m in file if isinstance(m, fitdecode.FitDataMessage)]
    rates, beats, events = [], [], []
    started_at, beat_s = None, 0.0
    for message in messages:
        if message.name == "hrv":
            for interval_s in filter(None, np.atleast_1d(_field(message, "time"))):
                beat_s += interval_s
                beats.append((beat_s, interval_s))
        elif message.name in ("record", "event", "lap") and (at := _field(message, "timestamp")):
            started_at = started_at or at
            time_s = (at - started_at).total_seconds()
            if message.name == "lap":
                events.append(Event(time_s, "lap"))
            elif bpm := _field(message, "heart_rate"):
                rates.append((time_s, bpm))
            elif (_field(message, "event"), _field(message, "event_type")) == ("timer", "start"):
                beat_s = max(beat_s, time_s)  # beats carry no time, and none is logged in a pause
    channels = []
    if rates:
        times_s, bpm = np.array(rates, float).T
        # “Smart recording” writes a row only when something changes.
        seconds = np.arange(times_s[0], times_s[-1] + 1)
        last = np.searchsorted(times_s, seconds, "right") - 1
        held = np.where(seconds - times_s[last] <= 10, bpm[last], np.nan)
        channels.append(Channel("HR", Kind.HEART_RATE, "bpm", held, *timing(seconds)))
    if beats:
        times_s, intervals_s = np.array(beats, float).T
        channels.append(Channel("RR", Kind.BEAT_INTERVAL, "s", intervals_s, None, times_s=times_s))
    if not channels:
        raise InputError(f"{source.path.name} is a FIT file with no heart rate. Add an activity.")
    return Recording("Garmin FIT", tuple(channels), tuple(events), started_at)


def _field(message: Any, name: str) -> Any:
    return message.get_value(name, fallback=None)
