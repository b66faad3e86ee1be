"""OpenSignals text files from PLUX and BITalino devices: converter counts under a JSON header."""

import json
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices.columns import first_lines, load_headerless, sample_numbers
from processing.readers.devices.digital import pulses
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.table import TextTable
from processing.signals import Floats

# By how the sensor's name begins: BITalino's are ECGBIT, EDABITREV and so on.
_SENSORS = {
    "ECG": (Kind.ECG, "mV"),
    "EMG": (Kind.EMG, "mV"),
    "EEG": (Kind.EEG, "µV"),
    "EDA": (Kind.EDA, "µS"),
    "TEMP": (Kind.TEMPERATURE, "°C"),
    "BVP": (Kind.PPG, ""),
    "PPG": (Kind.PPG, ""),
    "PULSE": (Kind.PPG, ""),
    "RESP": (Kind.RESPIRATION, ""),
    "PZT": (Kind.RESPIRATION, ""),
    "RIP": (Kind.RESPIRATION, ""),
}
# Amplifier gains in volts for each of the sensor's units, for PLUX and for BITalino.
_GAINS = {Kind.ECG: (1.019, 1.1), Kind.EMG: (1.0, 1.009), Kind.EEG: (0.04199, 0.04)}
_DIGITAL = re.compile(r"D[IO]|[IO]\d")
_STEINHART_HART = (8.77303013e-8, 0, 2.34282709e-4, 1.12764514e-3)


def read(source: SourceFile) -> Recording:
    lines = first_lines(source.path)
    description = next((line for line in lines if "{" in line), "")
    end = next((n for n, line in enumerate(lines) if "EndOfHeader" in line), None)
    try:
        header = json.loads(description[description.index("{") : description.rindex("}") + 1])
    except ValueError:
        header = None
    if not header or end is None:
        raise InputError(
            f"{source.path.name} has a damaged header, perhaps from being saved in a spreadsheet. "
            "Use the file as OpenSignals wrote it."
        )
    devices = sorted(header.values(), key=lambda device: device.get("position", 0))
    names = [f"{n} {column}" for n, device in enumerate(devices) for column in device["column"]]
    table = load_headerless(source.path, names, end + 1, separator="\t")
    notes: list[str] = []
    channels = tuple(c for n, d in enumerate(devices) for c in _channels(table, n, d, notes))
    events = tuple(e for c in channels if c.kind is Kind.TRIGGER for e in pulses(c))
    return Recording("OpenSignals", channels, events, _started_at(devices[0]), tuple(notes))


def _channels(table: TextTable, number: int, device: Any, notes: list[str]) -> Iterator[Channel]:
    columns, rate_hz = device["column"], float(device["sampling rate"])
    bitalino = "bitalino" in device.get("device", "").lower()
    counter = table.numbers(f"{number} {columns[0]}")
    places = sample_numbers(counter, notes)
    times_s = places / rate_hz if len(counter) and places[-1] >= len(counter) else None
    # The sensors are the last columns; the list of resolutions covers them or every column.
    sensors = dict(zip(reversed(columns), reversed(device["sensor"]), strict=False))
    bits = dict(zip(reversed(columns), reversed(device["resolution"]), strict=False))
    for column in columns[1:]:
        values = table.numbers(f"{number} {column}")
        if column not in sensors:
            if _DIGITAL.fullmatch(column) and len(np.unique(values)) > 1:
                yield Channel(column, Kind.TRIGGER, "", values, rate_hz, times_s=times_s)
            continue
        sensor = sensors[column].upper()
        known = next((key for key in _SENSORS if sensor.startswith(key)), None)
        kind, unit = _SENSORS[known] if known else (Kind.OTHER, "")
        # A converted file has been through the same functions already.
        if not device.get("convertedValues") and not (values % 1 > 0).any():
            if kind.unit is None:
                unit = "counts"
            else:
                first_board = device.get("device") == "bitalino" and "REV" not in sensor
                resolution = bits.get(column, device["resolution"][-1])
                values = _calibrated(values / 2**resolution, kind, bitalino, first_board)
        yield Channel(known or column, kind, unit, values, rate_hz, times_s=times_s)


def _calibrated(share: Floats, kind: Kind, bitalino: bool, first_board: bool) -> Floats:
    """PLUX's transfer functions, from the share of the converter's range."""
    supply_v = 3.3 if bitalino else 3.0
    if kind in _GAINS:
        return (share - 0.5) * supply_v / _GAINS[kind][bitalino]
    if kind is Kind.EDA:
        return 1 / (1 - share) if first_board else share * supply_v / (0.132 if bitalino else 0.12)
    if bitalino:
        return (share * supply_v - 0.5) * 100
    share = np.where((share > 0) & (share < 1), share, np.nan)
    return 1 / np.polyval(_STEINHART_HART, np.log(1e4 * share / (1 - share))) - 273.15


def _started_at(device: Any) -> datetime | None:
    try:
        clock, _, fraction = device["time"].partition(".")
        second = datetime.strptime(f"{device['date']} {clock}", "%Y-%m-%d %H:%M:%S")
        # Milliseconds are written unpadded, like the other fields.
        return second + timedelta(milliseconds=int(fraction[:3] or 0))
    except (KeyError, ValueError):
        return None
