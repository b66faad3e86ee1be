"""EyeLink recordings, as SR Research's EDF2ASC writes them as text."""

import re

import numpy as np

from processing.errors import InputError
from processing.kinds import Kind
from processing.readers.devices import mne_raw
from processing.readers.devices.complaints import complaints
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.table_source import read_blocks
from processing.signals import Event

_LINE = re.compile(rb"^(START|END|MSG|INPUT|SAMPLES)[ \t]+([\d.]*)[ \t]*(.*)", re.MULTILINE)
# What the tracker logs about itself, and commands for SR Research's Data Viewer.
_NO_EVENT = re.compile(
    r"!|VALIDATE|DRIFTCORRECT|RECCFG|ELCL|(GAZE|DISPLAY)_COORDS|THRESHOLDS|CAMERA_LENS"
    r"|PUPIL_DATA_TYPE|RETRACE_INTERVAL|FRAMERATE|$"
)


def read(source: SourceFile) -> Recording:
    import mne  # slow to import, and grouping files does not need it

    lines = [line for block in read_blocks(source.path) for line in _LINE.findall(block)]
    words = [word for word, _, _ in lines]
    if not {b"START", b"SAMPLES", b"END"} <= set(words):
        raise InputError(
            f"{source.path.name} holds no whole block of samples. Convert the .edf file again "
            "with both samples and events."
        )
    with complaints("mne", []):
        raw = mne.io.read_raw_eyelink(source.path, create_annotations=False, verbose="error")
    notes = ["EyeLink gives pupil size in its own units, not in mm, so its kind is “other”."]
    if words.count(b"START") > words.count(b"END"):
        notes.append("The file is cut short in its last block, whose samples were left out.")
    channels = []
    described = zip(raw.info["chs"], raw.get_channel_types(), strict=True)
    for (info, channel_type), values in zip(described, mne_raw.samples(raw, source), strict=True):
        name, rate_hz = info["ch_name"].replace("_", " "), float(raw.info["sfreq"])
        if channel_type == "pupil":  # zero in a blink
            sizes = np.where(values > 0, values, np.nan)
            channels.append(Channel(name, Kind.OTHER, "", sizes, rate_hz))
        elif channel_type == "eyegaze":
            unit = "px" if info["unit"] == mne.io.constants.FIFF.FIFF_UNIT_PX else "rad"
            channels.append(Channel(name, Kind.GAZE, unit, values, rate_hz))
    origin_ms = float(lines[words.index(b"START")][1])
    return Recording("EyeLink", tuple(channels), _events(lines, origin_ms), notes=tuple(notes))


def _events(lines: list[tuple[bytes, bytes, bytes]], origin_ms: float) -> tuple[Event, ...]:
    """MNE passes over messages between blocks, which is where most experiments name a trial."""
    events = []
    for word, stamp, rest in lines:
        label, delay_ms = rest.decode().strip(), 0
        # A leading number is how long after the event its message was sent.
        if word == b"MSG" and (delayed := re.fullmatch(r"(-?\d{1,4}) +(\D.*)", label)):
            delay_ms, label = int(delayed[1]), delayed[2]
        if word == b"INPUT":
            label = f"input {label}" if label != "0" else ""
        if word in (b"MSG", b"INPUT") and stamp and not _NO_EVENT.match(label):
            events.append(Event((float(stamp) - delay_ms - origin_ms) / 1000, label))
    return tuple(events)
