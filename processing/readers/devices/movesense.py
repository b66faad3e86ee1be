"""Movesense sensors' CSV files: the ECG as `Timestamp,Sample`, and beats as `Average,RRData`."""

import re
from datetime import datetime

import numpy as np

from processing.kinds import Kind
from processing.readers.devices.columns import first_lines, load_export
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.table_timing import row_stamps, timing_of

_MV_PER_COUNT = 1000 / 20 / 2**17
_DATED = re.compile(r"\d\d\.\d\d\.\d{4}\.\d\d\.\d\d")  # day, month, year, hour and so on, as in EDF


def read(source: SourceFile) -> Recording:
    table = load_export(source.path, ["Timestamp", "Sample", "Average", "RRData"])
    if beats := table.find("RRData"):
        intervals_ms = table.numbers(beats)
        times_s = np.nancumsum(intervals_ms) / 1000
        channel = Channel("RR", Kind.BEAT_INTERVAL, "ms", intervals_ms, None, times_s=times_s)
        dated = _DATED.search(first_lines(source.path)[0])
        started_at = datetime.strptime(dated[0], "%d.%m.%y%H.%M.%S") if dated else None
        return Recording("Movesense", (channel,), (), started_at)

    clock = table.require("Timestamp")
    table = table[~np.isnan(row_stamps(table, clock).seconds)]
    timing = timing_of(table, clock, row_stamps(table, clock), source.options, [Kind.ECG])
    values, notes = table.numbers(table.require("Sample")), timing.notes
    if not (values % 1 > 0).any():  # newer firmware can send mV instead
        values = values * _MV_PER_COUNT
        notes += ("“Sample” was read as a Movesense ECG, in counts of 0.381 µV.",)
    ecg = Channel("ECG", Kind.ECG, "mV", values, timing.rate_hz, times_s=timing.times_s)
    first_s = 0.0 if timing.started_at else timing.first_s
    return Recording("Movesense", (ecg,), (), timing.started_at, notes, clock, first_s)
