"""The moments that responses are locked to, and the stretch to measure for each."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from processing.analysis.attributes import Attributes
from processing.analysis.background import Background, named
from processing.analysis.settings import EventSettings, parse_moment
from processing.analysis.video_events import video_events
from processing.errors import InputError
from processing.signals import Event, Floats, Ints, Span, Texts
from processing.study import Study, Trial, TrialRole, Visit, showings
from processing.windows import MAX_WINDOWS, Windows

_SAME_MARKER_S = 0.05  # two devices that heard one marker agree as well as this


class Stretch(NamedTuple):
    """Of a visit's clock."""

    visit: Visit
    trial: Trial
    start_s: float
    end_s: float


class LockedEvent(NamedTuple):
    visit: Visit
    trial: Trial  # between trials, one without a stimulus
    time_s: float
    label: str
    order: int  # among the visit's trials or, for markers, among the chosen markers
    stretches: tuple[Stretch, ...]  # its window: several if the showing was interrupted
    length_s: float  # until the trial ends or is interrupted


@dataclass(frozen=True, eq=False)
class Events:
    study: Study
    each: Sequence[LockedEvent]

    def __len__(self) -> int:
        return len(self.each)

    @cached_property
    def labels(self) -> dict[str, Texts]:
        """What events can be told apart by."""
        return {
            "participant": np.array([event.visit.participant for event in self.each], str),
            "visit": np.array([event.visit.name for event in self.each], str),
            "stimulus": np.array([event.trial.stimulus for event in self.each], str),
            "condition": np.array([event.trial.condition for event in self.each], str),
            "event": np.array([event.label for event in self.each], str),
        }

    @cached_property
    def attributes(self) -> Attributes:
        return Attributes.of(self.study)

    @property
    def people(self) -> Texts:
        return self.labels["participant"]

    @cached_property
    def time_s(self) -> Floats:
        return np.array([event.time_s for event in self.each], float)

    @cached_property
    def order(self) -> Ints:
        return np.array([event.order for event in self.each], int)

    @cached_property
    def by_visit(self) -> dict[Visit, Ints]:
        rows = defaultdict(list)
        for row, event in enumerate(self.each):
            rows[event.visit].append(row)
        return {visit: np.array(own) for visit, own in rows.items()}

    def tiled(self, window_s: float) -> "Events":
        """An event for each whole window of this length in each event's own."""
        spans = [(event, part) for event in self.each for part in event.stretches]
        counts = [int((part.end_s - part.start_s) / window_s + 1e-6) for _, part in spans]
        if not 0 < sum(counts) <= MAX_WINDOWS:
            raise InputError(
                f"Windows of {window_s:g} s make {sum(counts):,} rows; there must be 1 to "
                f"{MAX_WINDOWS:,}. Choose another length."
            )
        tiles = [
            event._replace(stretches=(part._replace(start_s=start_s, end_s=start_s + window_s),))
            for (event, part), count in zip(spans, counts, strict=True)
            for start_s in part.start_s + np.arange(count) * window_s
        ]
        return replace(self, each=tiles)


def as_windows(study: Study, stretches: Sequence[Stretch]) -> Windows:
    numbers: dict[tuple[Visit, Trial], int] = {}
    index = [numbers.setdefault(each[:2], len(numbers)) for each in stretches]
    start_s, end_s = np.array([each[2:] for each in stretches], float).reshape(-1, 2).T
    return Windows(study, tuple(numbers), np.array(index, int), start_s, end_s, None)


def find_events(study: Study, settings: EventSettings, background: Background) -> Events:
    trials = [trial for visit in study.visits for trial in visit.trials]
    codes = dict.fromkeys(trial.stimulus for trial in trials)
    stimuli = {named(code, codes, "stimulus") for code in settings.stimuli}
    known = dict.fromkeys(trial.condition for trial in trials if trial.condition)
    conditions = {named(name, known, "condition") for name in settings.conditions}
    window = (settings.from_s, math.inf if settings.end_s is None else settings.end_s)

    if settings.markers:
        heard = dict.fromkeys(each.label for own in background.markers.values() for each in own)
        labels = {named(label, heard, "marker") for label in settings.markers}
        found = [
            event
            for visit in study.visits
            for own in [background.markers.get((visit.participant, visit.name), ())]
            for event in _at_markers(visit, [each for each in own if each.label in labels], window)
        ]
    else:
        moments = defaultdict(list, video_events(settings, background))
        for label, code, time_s in dict.fromkeys(map(parse_moment, settings.moments)):
            moments[named(code, codes, "stimulus")].append(Event(time_s, label))
        found = [
            event
            for visit in study.visits
            for order, pieces in enumerate(showings(filter(_is_shown, visit.trials)), 1)
            for moment in (
                moments[pieces[0].stimulus] if not settings.at_onsets else [Event(0, "")]
            )
            if (event := _in_showing(visit, pieces, order, moment, window))
        ]
    kept = [
        event
        for event in found
        if event.trial.stimulus in (stimuli or [event.trial.stimulus])
        and event.trial.condition in (conditions or [event.trial.condition])
    ]
    if not kept:
        raise InputError(
            "No trial matches these conditions, stimuli and moments. Choose others."
            if found or not settings.at_onsets
            else "The study has no stimulus trials to analyse. Add them first."
        )
    return Events(study, kept)


def _is_shown(trial: Trial) -> bool:
    return trial.role is TrialRole.STIMULUS


def _in_showing(
    visit: Visit, pieces: list[Trial], order: int, moment: Event, window: Span
) -> LockedEvent | None:
    """The window is in video time, so it skips a pause. It may run out of either end."""
    own = next((t for t in pieces if t.resumed_s <= moment.time_s < t.duration_s), None)
    if own is None:
        return None
    first_s = moment.time_s + window[0]
    last_s = moment.time_s + window[1] if math.isfinite(window[1]) else pieces[-1].duration_s
    stretches = []
    for trial in pieces:
        start_s = max(first_s, trial.resumed_s or -math.inf)
        end_s = last_s if trial is pieces[-1] else min(last_s, trial.duration_s)
        if end_s > start_s:
            stretches.append(Stretch(visit, trial, trial.onset_s + start_s, trial.onset_s + end_s))
    time_s, left_s = own.onset_s + moment.time_s, own.duration_s - moment.time_s
    return LockedEvent(visit, own, time_s, moment.label, order, tuple(stretches), left_s)


def _at_markers(visit: Visit, markers: list[Event], window: Span) -> Iterator[LockedEvent]:
    latest: dict[str, float] = {}
    between, order = Trial("", 0, math.inf), 0
    starts_s, ends_s = np.array([(t.start_s, t.end_s) for t in visit.trials]).reshape(-1, 2).T
    for marker in sorted(markers, key=lambda each: each.time_s):
        time_s = marker.time_s
        if time_s - latest.get(marker.label, -math.inf) < _SAME_MARKER_S:
            continue
        latest[marker.label], order = time_s, order + 1
        during = np.flatnonzero((starts_s - _SAME_MARKER_S <= time_s) & (time_s < ends_s))
        trial = visit.trials[during[starts_s[during].argmax()]] if len(during) else between
        stretch = Stretch(visit, trial, time_s + window[0], time_s + window[1])
        yield LockedEvent(visit, trial, time_s, marker.label, order, (stretch,), window[1])
