"""Mind Monitor's CSV files from a Muse headband, stamped by the phone as packets arrive."""

import re

import numpy as np

from processing.kinds import Kind
from processing.readers.devices.columns import load_export, timing, without
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.times import parse_times
from processing.signals import Event

_RATES_HZ = (256.0, 220.0)  # the second is the 2014 headband's
_SHORTEST_FOR_DRIFT_S = 60
_COLUMNS = {
    r"RAW.": (Kind.EEG, "µV"),
    r"Accelerometer_": (Kind.ACCELERATION, "g"),
    r"Gyro_": (Kind.OTHER, "deg/s"),
    r"PPG_(IR|Red)": (Kind.PPG, ""),
    r"Heart_Rate": (Kind.HEART_RATE, "bpm"),
    r"(Delta|Theta|Alpha|Beta|Gamma)_": (Kind.OTHER, "B"),
    r"AUX_|Optics": (Kind.OTHER, ""),
}


def read(source: SourceFile) -> Recording:
    table = load_export(source.path, ["TimeStamp", "RAW_TP9"])
    clock = table.require("TimeStamp")
    stamps = parse_times(table, clock)
    # A blink, a jaw clench or a marker has a row of its own.
    empty = np.isnan([table.numbers(name) for name in table.shape.numeric]).all(axis=0)
    sampled = ~empty & ~np.isnan(stamps.seconds)
    origin_s = stamps.seconds[sampled][0]
    events = tuple(
        Event(float(stamp - origin_s), label.removeprefix("/muse/elements/").strip("/"))
        for stamp, label in zip(stamps.seconds, table.texts(table.find("Elements")), strict=True)
        if label and not np.isnan(stamp)
    )
    table, notes = table[sampled], list[str]()
    rate_hz, start_s, times_s = timing(stamps.seconds[sampled] - origin_s, notes)
    if rate_hz and times_s is None and len(table) < _SHORTEST_FOR_DRIFT_S * rate_hz:
        rate_hz = next((hz for hz in _RATES_HZ if -0.07 < rate_hz / hz - 1 < 0.1), rate_hz)
    thinned = (rate_hz or 0) < 100
    if thinned:
        notes.append(
            "Mind Monitor kept too few raw samples for them to be an EEG. To record one, set its "
            "recording interval to Constant."
        )
    worn = table.find("HeadBandOn")
    off = table.numbers(worn) == 0 if worn else np.zeros(len(table), bool)
    channels = []
    for pattern, (kind, unit) in _COLUMNS.items():
        for column in table.shape.numeric:
            if re.match(pattern, column, re.IGNORECASE):
                name, values = re.sub("(?i)^RAW.", "", column), table.numbers(column)
                if kind is Kind.EEG:
                    values = without(values, off, f"samples of {name} with the band off", notes)
                elif kind is Kind.HEART_RATE:
                    values = without(values, values <= 0, "heart rates of zero", notes)
                held = Kind.OTHER if thinned and kind in (Kind.EEG, Kind.PPG) else kind
                channels.append(Channel(name, held, unit, values, rate_hz, start_s, times_s))
    started_at = None if stamps.doubt else stamps.moment(origin_s)
    return Recording("Mind Monitor", tuple(channels), events, started_at, tuple(notes), clock)
