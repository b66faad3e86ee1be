"""EDF, EDF+, BDF and BDF+."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import edfio
import numpy as np

from processing.kinds import Kind
from processing.readers.devices.complaints import complaints
from processing.readers.devices.digital import pulses
from processing.readers.devices.edf_records import DataRecords
from processing.readers.devices.pauses import restore_pauses
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.table_columns import ColumnStore
from processing.signals import Event, Floats


def read(source: SourceFile) -> Recording:
    records = DataRecords(source.path)
    is_bdf = records.is_bdf
    notes = ["Bytes after the last data record were ignored."] if records.has_surplus else []
    with complaints("edfio", notes):
        load = edfio.read_bdf if is_bdf else edfio.read_edf
        content: Any = records.with_header() if records.has_surplus else source.path
        edf: Any = load(content, header_encoding="latin-1")
        store = ColumnStore(source.scratch)
        for number, signal in enumerate(edf.signals):
            # BioSemi keeps trigger codes in the low 16 bits, and the amplifier's state above them.
            values = signal.digital & 0xFFFF if _is_status(signal, is_bdf) else signal.data
            store.append(str(number), np.asarray(values, float))
        channels = tuple(_channel(s, store.take(str(n)), is_bdf) for n, s in enumerate(edf.signals))
        started_at = _started_at(edf)
        try:
            annotations = [Event(a.onset, a.text, a.duration or 0.0) for a in edf.annotations]
        except ValueError:
            annotations = []
            notes.append("The annotations are damaged and were skipped.")
    status = [c for c in channels if c.kind is Kind.TRIGGER and c.name.casefold() == "status"]
    codes = pulses(status[0]) if status else ()
    name = ("BDF" if is_bdf else "EDF") + ("+" if edf.reserved[3:4] == "+" else "")
    recording = Recording(name, channels, codes, started_at, tuple(notes))
    if channels and edf.reserved[3:5] == "+D":
        onsets_s, step_s = records.onsets_s(), edf.data_record_duration
        starts = [(n * step_s, onset_s - onsets_s[0]) for n, onset_s in enumerate(onsets_s)]
        recording = restore_pauses(recording, starts)
    return replace(recording, events=(*recording.events, *annotations))


def _is_status(signal: Any, is_bdf: bool) -> bool:
    return is_bdf and signal.label.strip().casefold() == "status"


def _channel(signal: Any, values: Floats, is_bdf: bool) -> Channel:
    name, rate_hz = signal.label.strip(), signal.sampling_frequency
    if _is_status(signal, is_bdf):
        return Channel(name, Kind.TRIGGER, "", values, rate_hz)
    # The header should be ASCII, but a micro sign turns up in both Latin-1 and UTF-8.
    unit = signal.physical_dimension.replace("Â", "").strip()
    return Channel(name, guess_kind(name, unit), unit, values, rate_hz)


def _started_at(edf: Any) -> datetime | None:
    try:
        started_at = edf.startdatetime
    except ValueError:  # anonymised or malformed
        return None
    return None if started_at == datetime(1985, 1, 1) else started_at  # the format's “unknown”
