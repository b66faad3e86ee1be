"""XDF, as Lab Streaming Layer records it: many streams, brought onto the recorder's clock."""

import gzip
from datetime import datetime
from typing import Any

import numpy as np
import pyxdf

from processing.kinds import Kind
from processing.readers.devices.complaints import complaints
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.regularise import even_rate, usual_rate
from processing.readers.source import SourceFile
from processing.signals import Event


def read(source: SourceFile) -> Recording:
    notes: list[str] = []
    opener: Any = gzip.open if source.path.suffix.lower() in (".xdfz", ".gz") else open
    with complaints("pyxdf", notes), opener(source.path, "rb") as file:
        # By default a break must last 500 samples, which would smear two minutes lost at 4 Hz.
        streams, header = pyxdf.load_xdf(file, jitter_break_threshold_samples=5)
    filled = [stream for stream in streams if len(stream["time_stamps"])]
    notes += [
        f"The stream “{_text(stream['info'], 'name')}” is empty and was skipped."
        for stream in streams
        if not len(stream["time_stamps"])
    ]
    origin_s = min((stream["time_stamps"].min() for stream in filled), default=0.0)
    channels: list[Channel] = []
    events: list[Event] = []
    for stream in filled:
        info, times_s = stream["info"], stream["time_stamps"] - origin_s
        marks = "marker" in _text(info, "type").casefold() and not _declared_hz(info)
        if marks or _text(info, "channel_format") == "string":
            labels = (" ".join(map(_label, sample)).strip() for sample in stream["time_series"])
            events += [Event(float(t), label) for t, label in zip(times_s, labels, strict=True)]
        else:
            channels += _channels(info, stream["time_series"], times_s, notes)
    started_at = _started_at(header)
    if started_at:
        notes.append(
            "The start time is when the file was opened, and may be off by a second or so."
        )
    return Recording("XDF", tuple(channels), tuple(events), started_at, tuple(notes))


def _channels(info: Any, samples: Any, times_s: Any, notes: list[str]) -> list[Channel]:
    stream, declared_hz = _text(info, "name"), _declared_hz(info)
    rate_hz = float(info["effective_srate"] or declared_hz) if declared_hz else None
    even = rate_hz is not None and len(info["segments"]) == 1
    # pyxdf leaves a stream that may drop samples as it was stamped, and rates it gaps and all.
    if even and len(times_s) > 1 and not even_rate(times_s):
        rate_hz, even = usual_rate(times_s), False
    if rate_hz and abs(rate_hz / declared_hz - 1) > 5e-6:
        notes.append(
            f"“{stream}” declares {declared_hz:g} Hz but its timestamps give {rate_hz:.4f} Hz "
            f"({(rate_hz / declared_hz - 1) * 1e6:+,.0f} ppm). The timestamps are followed."
        )
    described = _child(_child(info, "desc"), "channels").get("channel", [])
    channels = []
    for number, values in enumerate(samples.T):
        meta = described[number] if number < len(described) else {}
        fallback = stream if samples.shape[1] == 1 else f"{stream} {number + 1}"
        label, unit = _text(meta, "label"), _text(meta, "unit")
        # Devices call a whole stream EEG though it has other channels, so the label comes first.
        hints = (label, _text(meta, "type") or _text(info, "type"), fallback if not label else "")
        kinds = (guess_kind(hint, unit) for hint in hints if hint)
        kind = next((kind for kind in kinds if kind is not Kind.OTHER), Kind.OTHER)
        timing = (float(times_s[0]), None) if even else (0.0, times_s)
        channels.append(Channel(label or fallback, kind, unit, values, rate_hz, *timing))
    return channels


def _child(element: Any, name: str) -> Any:
    return ((element or {}).get(name) or [None])[0] or {}


def _text(element: Any, name: str) -> str:
    return str(_child(element, name) or "").strip()


def _declared_hz(info: Any) -> float:
    return float(_text(info, "nominal_srate") or 0)


def _label(value: Any) -> str:
    return f"{value:g}" if isinstance(value, np.floating) else str(value)


def _started_at(header: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(_text((header or {}).get("info"), "datetime"))
    except ValueError:
        return None
