"""Events from a device's digital input."""

from processing.readers.recording import Channel
from processing.signals import Event, Signal
from processing.triggers import trigger_events


def pulses(channel: Channel) -> tuple[Event, ...]:
    """Every code on the line, however short: the device has already decided what is one."""
    rate_hz, times_s = channel.rate_hz or 1, channel.times_s
    signal = Signal(channel.name, channel.kind, "", rate_hz, channel.values)
    events = trigger_events(signal, debounce_s=0, shortest_s=0, digital=True)
    if times_s is None:
        return events
    return tuple(
        Event(float(times_s[round(e.time_s * rate_hz)]), e.label, e.duration_s) for e in events
    )
