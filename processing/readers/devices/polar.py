"""Polar Sensor Logger's files, one for each stream, stamped by the phone's wall clock."""

import re

import numpy as np

from processing.kinds import Kind
from processing.readers.devices.columns import load_export, timing, without
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.times import parse_times
from processing.readers.units import split_unit
from processing.signals import Event

_BOOKKEEPING = re.compile(r"timestamp|blocker|contact|error estimate", re.IGNORECASE)


def read(source: SourceFile) -> Recording:
    table = load_export(source.path, ["Phone timestamp"])
    clock = table.require("Phone timestamp")
    phone = parse_times(table, clock)
    timed = ~np.isnan(phone.seconds)
    table, phone_s = table[timed], phone.seconds[timed]
    times_s, started_at = phone_s - phone_s[0], phone.moment(phone_s[0])
    if markers := table.find("Marker start/stop"):
        events = tuple(map(Event, times_s.tolist(), table.texts(markers)))
        return Recording("Polar", (), events, started_at, time_column=clock)

    # The phone stamps packets as they arrive; the sensor stamps samples as it takes them.
    sensor = table.find("sensor timestamp")
    if sensor and (np.diff(nanoseconds := table.numbers(sensor)) > 0).all():
        times_s, clock = (nanoseconds - nanoseconds[0]) / 1e9, sensor
    per_beat = table.find("PP-interval", "RR-interval")
    times = (None, 0.0, times_s) if per_beat else timing(times_s)
    channels, notes = [], list[str]()
    for column in table.shape.numeric:
        if _BOOKKEEPING.search(column):
            continue
        name, unit, values = split_unit(column)[0], table.unit(column), table.numbers(column)
        kind = guess_kind(name, unit)
        if re.fullmatch(r"(?i)channel.\d+", name):
            name, kind = f"PPG {name}", Kind.PPG
        elif unit == "mg":
            name, kind = f"ACC {name}", Kind.ACCELERATION
        elif kind is Kind.HEART_RATE:
            values = without(values, values <= 0, "heart rates of zero", notes)
        elif kind is Kind.BEAT_INTERVAL and (blocker := table.find("blocker")):
            blocked = table.numbers(blocker) > 0
            values = without(values, blocked, "intervals that the sensor flags as unsound", notes)
        channels.append(Channel(name, kind, unit, values, *times))
    return Recording("Polar", tuple(channels), (), started_at, tuple(notes), clock)
