"""What `valab inspect` prints about a recording."""

from typing import Any

import numpy as np

from processing.readers.recording import Channel, Recording


def summarise(recording: Recording) -> dict[str, Any]:
    """Plain JSON values. `events` is their number; `event_list` has them."""
    return {
        "format": recording.format,
        "started_at": recording.started_at.isoformat() if recording.started_at else None,
        "channels": [_describe(channel) for channel in recording.channels],
        "events": len(recording.events),
        "event_list": [
            {"time_s": float(e.time_s), "label": e.label, "duration_s": float(e.duration_s)}
            for e in recording.events
        ],
        "notes": list(recording.notes),
    }


def _describe(channel: Channel) -> dict[str, Any]:
    known = np.isfinite(channel.values)
    count = int(np.count_nonzero(known))
    return {
        "name": channel.name,
        "kind": channel.kind.value,
        "unit": channel.unit,
        "rate_hz": None if channel.rate_hz is None else float(channel.rate_hz),
        "samples": len(channel.values),
        "missing": len(channel.values) - count,
        "mean": float(np.mean(channel.values, dtype=np.float64, where=known)) if count else None,
    }
