"""Looks into one file of a batch: what it holds, what is wrong, and what must be asked."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from math import isnan
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from processing import video
from processing.codes import check_codes
from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts import file_contents
from processing.layouts.answers import Content
from processing.layouts.extents import may_be_a_line, usable
from processing.layouts.logs import program_of, read_log
from processing.layouts.meanings import guess_meanings
from processing.layouts.nested_json import is_json, read_lists
from processing.layouts.sheets import attribute_columns, read_participants, read_stimuli
from processing.layouts.trial_sheet import sheet_meanings
from processing.readers.file_names import is_subtitles
from processing.readers.ratings_trace import Trace
from processing.readers.recording import Channel, Recording
from processing.readers.source import blaming
from processing.readers.subtitle_file import read_subtitles
from processing.readers.units import split_unit
from processing.study import Rating
from studies.charts.lanes import Lane, curve, lanes_figure
from studies.charts.parts import Figure, colour
from studies.pages.wording import counted
from studies.uploads.models import Item
from studies.uploads.preview import Preview, SeenChannel, SeenColumn, SeenDimension

_FIRST_SECONDS = 10
_MOST_SAMPLES = 4000
_MOST_LANES = 8
_ROWS = 5
_MOST_CHOICES = 12  # values of a column that may tell kinds of rows apart
_MOST_LABELS = 60


class Examination:
    """Fills in an item's findings, and leaves its `preview`."""

    def __init__(self, item: Item, time_zone: str) -> None:
        self.item, self.file, self.time_zone = item, item.lab_file(), time_zone
        self.answers, self.preview = self.file.answers, Preview(name=item.name)
        if self.file.content in (Content.RATINGS, Content.TRIALS):
            # The form shows every dimension under the name that it has in the file.
            self.file.answers = self.answers.model_copy(update={"dimensions": {}, "skip": ()})

    def run(self, scratch: Path) -> Preview:
        item, content = self.item, self.file.content
        item.summary, item.problem, item.people, item.stimuli, item.extents = "", "", [], [], []
        try:
            with blaming(self.file.path), TemporaryDirectory(dir=scratch) as folder:
                self._columns()
                {
                    Content.RATINGS: self._ratings,
                    Content.TRIALS: self._trials,
                    Content.PARTICIPANTS: self._participants,
                    Content.STIMULI: self._stimuli,
                    Content.MEDIA: self._media,
                }.get(content, lambda: self._recording(Path(folder)))()
        except InputError as error:
            item.problem = str(error)
        return self.preview

    def _columns(self) -> None:
        file, preview = self.file, self.preview
        if not (
            is_json(file.path)
            or (file.columns and file.content in (Content.TRIALS, Content.RATINGS))
        ):
            return
        table = read_log(file.path, self.answers.rows, self.answers.columns or file.columns)
        preview.must_point = file_contents.must_be_pointed_at(file)
        preview.format = program_of(table.names) or "JSON" * is_json(file.path)
        preview.lists = list(read_lists(file.path)) if is_json(file.path) else []
        plain_sheet = file.content is Content.TRIALS and not preview.must_point
        guesses = sheet_meanings(table) if plain_sheet else guess_meanings(table, file.content)
        for cells in table.frame:
            values = cells.drop_nulls().unique(maintain_order=True)
            if len(values) or cells.name in self.answers.columns:
                examples = [value[:60] for value in values.head(3)]
                preview.columns.append(
                    SeenColumn(
                        name=cells.name, examples=examples, guess=guesses.get(cells.name, "")
                    )
                )
            if (
                1 < len(values) + cells.has_nulls() <= _MOST_CHOICES
                and cells.name in table.shape.textual
            ):
                preview.row_kinds += [(cells.name, value) for value in values if len(value) <= 60]
        if preview.must_point and not self.answers.columns:
            raise InputError("Say what the columns mean, above.")

    def _recording(self, scratch: Path) -> None:
        pieces = file_contents.recordings_of(self.file, scratch)
        self._show(next(iter(pieces.values())))
        recording, *others = usable(self.file, pieces, with_events=True)
        self._show(recording)
        extents = self.file.extents or []
        self.item.extents = [extent.model_dump(mode="json") for extent in extents]
        self.item.stimuli = list(filter(None, pieces))
        events = extents[0].events if self.answers.events else recording.events
        if self.answers.events:
            self.preview.labels = dict(Counter(e.label for e in events).most_common(_MOST_LABELS))
        parts = [counted(len(recording.channels), "channel")] if recording.channels else []
        if others:
            parts.append(counted(len(pieces), "trial"))
        elif recording.channels:
            parts.append(_length(extents[0].span[1] - extents[0].span[0]))
        self.item.summary = ", ".join(parts + [counted(len(events), "event")] * bool(events))

    def _show(self, recording: Recording) -> None:
        preview, channels = self.preview, recording.channels
        preview.format, preview.notes = preview.format or recording.format, list(recording.notes)
        preview.time_column, preview.first_time_s = recording.time_column, recording.first_time_s
        preview.lacks_rate = any(c.rate_hz is None and c.times_s is None for c in channels)
        preview.has_markers = bool(recording.events)
        preview.has_lines = any(c.kind is Kind.TRIGGER or may_be_a_line(c) for c in channels)
        in_file = {split_unit(new)[0]: old for old, new in self.answers.names.items()}
        preview.channels = [
            SeenChannel(
                name=in_file.get(c.name, c.name), kind=c.kind, unit=c.unit, rate_hz=c.rate_hz
            )
            for c in channels
        ]
        if channels:
            preview.figure = _first_seconds(channels[:_MOST_LANES], preview.lacks_rate)
        else:
            self._rows(
                ("Time (s)", "Label"), ((f"{e.time_s:g}", e.label) for e in recording.events)
            )

    def _ratings(self) -> None:
        file = file_contents.ratings_of(self.file)
        self.preview.format, self.preview.notes = (
            self.preview.format or file.format,
            list(file.notes),
        )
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
        visits = file_contents.trials_of(self.file, self.time_zone)
        trials = [(visit.participant, trial) for visit in visits for trial in visit.trials]

        def seconds(value: float) -> str:
            return "–" if isnan(value) else f"{value:g}"

        def rated(ratings: Sequence[Rating]) -> str:
            return ", ".join(f"{one.dimension} {one.values[0]:g}" for one in ratings[:4])

        self._rows(
            ("Participant", "Stimulus", "Onset (s)", "Length (s)", "Ratings"),
            (
                (who, t.stimulus, seconds(t.onset_s), seconds(t.duration_s), rated(t.ratings))
                for who, t in trials
            ),
        )
        self.item.people = list(filter(None, dict.fromkeys(who for who, _ in trials)))
        self.item.stimuli = list(dict.fromkeys(trial.stimulus for _, trial in trials))
        self.item.summary = f"{counted(len(trials), 'trial')} in {counted(len(visits), 'visit')}"
        self._dimensions([rating for _, trial in trials for rating in trial.ratings])

    def _participants(self) -> None:
        self.preview.columns = [
            SeenColumn(
                name=one.name,
                examples=list(one.examples),
                guess="attribute" * (not one.identifying),
            )
            for one in attribute_columns(self.file.path)
        ]
        people = read_participants(self.file.path, self.preview.notes, self.answers.attributes)
        check_codes(self.file.path.name, *(person.code for person in people))
        self._rows(
            ("Participant", "Attributes"),
            ((p.code, " · ".join(map(": ".join, p.attributes.items()))) for p in people),
        )
        self.item.people = [person.code for person in people]
        self.item.summary = counted(len(people), "participant")

    def _stimuli(self) -> None:
        stimuli = read_stimuli(self.file.path)
        for stimulus in stimuli:
            check_codes(self.file.path.name, stimulus.code, stimulus.intended_emotion)
        self._rows(
            ("Stimulus", "Title", "Intended emotion"),
            ((one.code, one.title, one.intended_emotion) for one in stimuli),
        )
        self.item.stimuli = [stimulus.code for stimulus in stimuli]
        self.item.summary = counted(len(stimuli), "stimul", "us,i")

    def _media(self) -> None:
        if is_subtitles(path := self.file.path):
            with path.open("rb") as text:
                self.item.summary = (
                    f"Subtitles, {counted(len(read_subtitles(text, path.name)), 'line')}"
                )
            return
        media = video.probe(path)
        length = "picture" if media.still else _length(media.duration_s or 0)
        converted = "" if media.playable else ", to be converted"
        size = "Sound" if media.is_sound else f"{media.width} × {media.height}"
        self.item.summary = f"{size}, {length}{converted}"

    def _rows(self, header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> None:
        self.preview.rows = [list(header), *map(list, list(rows)[:_ROWS])]

    def _dimensions(self, ratings: Iterable[Trace | Rating], ask: bool = True) -> None:
        settled = {*self.answers.unbounded, *self.answers.skip}
        for rating in ratings:
            seen = SeenDimension(
                lowest=rating.values.min(),
                highest=rating.values.max(),
                scale=astuple(rating.scale) if rating.scale else None,
                open=ask and rating.scale is None and rating.dimension not in settled,
            )
            self.preview.widen(Preview(dimensions={rating.dimension: seen}))


def _length(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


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
