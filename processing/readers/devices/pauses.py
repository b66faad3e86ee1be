"""Recorders that were paused store their segments end to end. This puts the pauses back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from processing.readers.recording import Recording
from processing.signals import Floats


def restore_pauses(recording: Recording, segments: Sequence[tuple[float, float]]) -> Recording:
    """`segments` gives each one's start twice: in seconds of stored samples, and of real time."""
    stored_s, real_s = np.array(segments, float).reshape(-1, 2).T
    delays_s = real_s - stored_s
    if not (delays_s > 1e-4).any() or (np.diff(delays_s) < -1e-4).any():
        return recording

    def real(times_s: Floats) -> Floats:
        return times_s + np.r_[0, delays_s][np.searchsorted(stored_s, times_s + 1e-7, "right")]

    shapes = {(len(c.values), c.rate_hz or 1) for c in recording.channels}
    times_s = {(count, rate_hz): real(np.arange(count) / rate_hz) for count, rate_hz in shapes}
    event_times_s = real(np.array([event.time_s for event in recording.events])).tolist()
    note = f"The recording was paused for {delays_s[-1]:.1f} s in all; the pauses are left as gaps."
    return replace(
        recording,
        channels=tuple(
            replace(c, times_s=times_s[len(c.values), c.rate_hz or 1]) for c in recording.channels
        ),
        events=tuple(
            replace(event, time_s=time_s)
            for event, time_s in zip(recording.events, event_times_s, strict=True)
        ),
        notes=(*recording.notes, note),
    )
