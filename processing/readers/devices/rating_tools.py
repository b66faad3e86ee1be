"""Rating tools' files, shown as channels so that they can be inspected like any other file."""

from processing.kinds import Kind
from processing.readers.devices.columns import timing
from processing.readers.ratings import read_ratings
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile

_TOOLS = {"carma": "CARMA", "darma": "DARMA", "pagan": "PAGAN", "case-joystick": "CASE joystick"}


def read(source: SourceFile) -> Recording:
    file = read_ratings(source.path, as_logged=True)
    several = len({trace.dimension for trace in file.traces}) < len(file.traces)
    channels = []
    for trace in file.traces:
        whose = [trace.participant, trace.rater, trace.stimulus] if several else []
        name = ", ".join(filter(None, [trace.dimension, *whose]))
        times = (None, 0.0, None) if trace.times_s is None else timing(trace.times_s)
        if file.format == "pagan":  # logs only changes, so it has no rate
            times = None, 0.0, trace.times_s
        channels.append(Channel(name, Kind.OTHER, "", trace.values, *times))
    notes = ["These are ratings, not signals from the body. Add the file to a study as ratings."]
    title = f"{_TOOLS.get(file.format, file.format)} ratings"
    return Recording(title, tuple(channels), notes=(*notes, *file.notes))
