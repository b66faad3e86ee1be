"""Looks into one file of a batch: what it holds, what is wrong, and what must be asked."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from processing import video
from processing.alignment.absolute import localise
from processing.errors import InputError
from processing.layouts.sheets import read_participants, read_stimuli
from processing.layouts.upload import with_usable_channels
from processing.readers import FileGroup
from processing.readers.ratings_trace import Trace
from processing.readers.recording import Channel
from processing.readers.source import blaming
from processing.study import Rating
from studies.catalog.codes import check_codes
from studies.charts.lanes import Lane, curve, lanes_figure
from studies.charts.parts import Figure, colour
from studies.pages.wording import counted
from studies.uploads import batch_files
from studies.uploads.answers import Answers, Preview, SeenChannel, SeenDimension
from studies.uploads.models import Content, Item

_FIRST_SECONDS = 10
_MOST_SAMPLES = 4000
_MOST_LANES = 8
_ROWS = 5


class Examination:
    """Fills in an item's findings, and leaves its `preview`."""

    def __init__(self, item: Item, group: FileGroup, answers: Answers, time_zone: str) -> None:
        self.item, self.group, self.answers, self.time_zone = item, group, answers, time_zone
        self.preview = Preview(name=item.name)

    def run(self, content: str, scratch: Path) -> Preview:
        item = self.item
        item.summary, item.problem, item.people, item.stimuli = "", "", [], []
        try:
            with blaming(self.group.entry), TemporaryDirectory(dir=scratch) as folder:
                if content in (Content.RECORDING, Content.EVENTS):
                    self._recording(content, Path(folder))
                elif content != Content.NOTHING:
                    {
                        Content.RATINGS: self._ratings,
                        Content.TRIALS: self._trials,
                        Content.PARTICIPANTS: self._participants,
                        Content.STIMULI: self._stimuli,
                        Content.MEDIA: self._media,
                    }[Content(content)]()
        except InputError as error:
            item.problem = str(error)
        return self.preview

    def _recording(self, content: str, scratch: Path) -> None:
        recording = batch_files.recording_in(self.group, content, self.answers, scratch)
        preview, channels, events = self.preview, recording.channels, recording.events
        preview.format, preview.notes = recording.format, list(recording.notes)
        preview.time_column, preview.first_time_s = recording.time_column, recording.first_time_s
        preview.lacks_rate = any(c.rate_hz is None and c.times_s is None for c in channels)
        preview.channels = [
            SeenChannel(name=c.name, kind=c.kind, unit=c.unit, rate_hz=c.rate_hz) for c in channels
        ]
        if channels:
            preview.figure = _first_seconds(channels[:_MOST_LANES], preview.lacks_rate)
        else:
            self._rows(("Time (s)", "Label"), ((f"{e.time_s:g}", e.label) for e in events))
        usable = with_usable_channels(recording)
        preview.notes = list(usable.notes)
        parts = [counted(len(usable.channels), "channel")] if channels else []
        if lengths_s := [len(c.values) / c.rate_hz for c in usable.channels if c.rate_hz]:
            longest_s = max(lengths_s)
            parts.append(f"{longest_s:.3g} s" if longest_s < 120 else f"{longest_s / 60:,.0f} min")
        self.item.summary = ", ".join(parts + [counted(len(events), "event")] * bool(events))
        if start := recording.started_at:
            self.item.started_at = localise(start, self.time_zone, start.replace(tzinfo=UTC))

    def _ratings(self) -> None:
        file = batch_files.ratings_in(self.group.entry, self.answers)
        self.preview.format, self.preview.notes = file.format, list(file.notes)
        firsts = {trace.dimension: trace for trace in reversed(file.traces)}
        lanes = [
            Lane(
                name,
                [
                    curve(
                        name,
                        trace.times_s[:600] - trace.times_s[0],
                        trace.values[:600],
                        colour(name),
                    )
                ],
            )
            for name, trace in sorted(firsts.items())[:_MOST_LANES]
            if trace.times_s is not None
        ]
        if lanes:
            self.preview.figure = lanes_figure(lanes)
        else:
            values = [(t.stimulus, t.dimension, f"{t.values[0]:g}") for t in file.traces]
            labels = [(label.stimulus, "emotion", label.emotion) for label in file.emotions]
            self._rows(("Stimulus", "Dimension", "Rating"), values + labels)
        people = (entry.participant for entry in file.entries)
        self.item.people = list(filter(None, dict.fromkeys(people)))
        self.item.summary = ", ".join(sorted(firsts) + ["emotion"] * bool(file.emotions))
        # PAGAN's traces are unbounded by design.
        self._dimensions(file.traces, ask=file.format != "pagan")

    def _trials(self) -> None:
        visits = batch_files.trials_in(self.group.entry, self.answers, self.time_zone)
        trials = [(visit.participant, trial) for visit in visits for trial in visit.trials]
        self._rows(
            ("Participant", "Stimulus", "Onset (s)", "Length (s)", "Role"),
            ((who, t.stimulus, f"{t.onset_s:g}", f"{t.duration_s:g}", t.role) for who, t in trials),
        )
        self.item.people = list(dict.fromkeys(who for who, _ in trials))
        self.item.stimuli = list(dict.fromkeys(trial.stimulus for _, trial in trials))
        self.item.summary = f"{counted(len(trials), 'trial')} in {counted(len(visits), 'visit')}"
        self._dimensions([rating for _, trial in trials for rating in trial.ratings])

    def _participants(self) -> None:
        people = read_participants(self.group.entry, self.preview.notes)
        check_codes(self.group.entry.name, *(person.code for person in people))
        self._rows(
            ("Participant", "Attributes"),
            ((p.code, " · ".join(map(": ".join, p.attributes.items()))) for p in people),
        )
        self.item.people = [person.code for person in people]
        self.item.summary = counted(len(people), "participant")

    def _stimuli(self) -> None:
        stimuli = read_stimuli(self.group.entry)
        for stimulus in stimuli:
            check_codes(self.group.entry.name, stimulus.code, stimulus.intended_emotion)
        self._rows(
            ("Stimulus", "Title", "Intended emotion"),
            ((one.code, one.title, one.intended_emotion) for one in stimuli),
        )
        self.item.stimuli = [stimulus.code for stimulus in stimuli]
        self.item.summary = counted(len(stimuli), "stimul", "us,i")

    def _media(self) -> None:
        media = video.probe(self.group.entry)
        length = "picture" if media.still else f"{media.duration_s or 0:.0f} s"
        converted = "" if media.playable else ", to be converted"
        self.item.summary = f"{media.width} × {media.height}, {length}{converted}"

    def _rows(self, header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> None:
        self.preview.rows = [list(header), *map(list, list(rows)[:_ROWS])]

    def _dimensions(self, ratings: Iterable[Trace | Rating], ask: bool = True) -> None:
        settled = {*self.answers.unbounded, *self.answers.skip}
        for rating in ratings:
            seen = SeenDimension(
                lowest=rating.values.min(),
                highest=rating.values.max(),
                count=len(rating.values),
                scale=astuple(rating.scale) if rating.scale else None,
                open=ask and rating.scale is None and rating.dimension not in settled,
            )
            widen(self.preview.dimensions, {rating.dimension: seen})
        if unknown := [name for name, seen in self.preview.dimensions.items() if seen.open]:
            raise InputError(f"It does not state the scale of {' or '.join(unknown)}.")


def widen(dimensions: dict[str, SeenDimension], more: dict[str, SeenDimension]) -> None:
    for name, new in more.items():
        old = dimensions.setdefault(name, new.model_copy(update={"count": 0}))
        old.lowest, old.highest = min(old.lowest, new.lowest), max(old.highest, new.highest)
        old.count += new.count
        old.open |= new.open


def _first_seconds(channels: Sequence[Channel], by_sample: bool) -> Figure:
    fastest_hz = max(channel.rate_hz or 1 for channel in channels)
    span = _MOST_SAMPLES / 4 if by_sample else min(_FIRST_SECONDS, _MOST_SAMPLES / fastest_hz)
    lanes, height = [], max(44, 160 // len(channels))
    for number, channel in enumerate(channels):
        values = channel.values[:_MOST_SAMPLES]
        if channel.times_s is None or by_sample:
            times = np.arange(len(values)) / (1 if by_sample else channel.rate_hz or 1)
        else:
            times = channel.times_s[:_MOST_SAMPLES] - channel.times_s[0]
        trace = curve(
            channel.name, times[times <= span], values[times <= span], colour(None, number), width=1
        )
        lanes.append(
            Lane(channel.name + f" ({channel.unit})" * bool(channel.unit), [trace], height)
        )
    return lanes_figure(lanes, "Sample" if by_sample else "Time from each channel's start (s)")
