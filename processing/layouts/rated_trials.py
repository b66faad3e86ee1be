"""Gives whole rating files to a visit's trials, in the same way in memory and in a lab."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np

from processing.alignment.placement import Placement
from processing.alignment.rating_clock import DeviceClock, RatedSpan
from processing.alignment.ratings import attach_ratings
from processing.codes import KnownCodes
from processing.errors import InputError
from processing.layouts.codes_in_names import stimulus_in
from processing.layouts.plan import PlannedVisit
from processing.layouts.upload import span_of
from processing.names import code_key
from processing.readers.ratings_trace import ReadRatings, Trace
from processing.study import Trial


def rate_trials(
    trials: Sequence[Trial],
    file: ReadRatings,
    participant: str,
    stimulus: str,
    started_at: datetime | None,
    time_zone: str | None,
    placement: Placement,
) -> tuple[tuple[Trial, ...], list[str]]:
    """As `attach_ratings`, for a file whose name has its folders. Any fault becomes a note."""
    shown = KnownCodes(trial.stimulus for trial in trials)
    code = stimulus or stimulus_in(file.name, shown, participant)
    if not trials or (code and code not in shown):
        return tuple(trials), [f"It waits for {f'a trial of {code}' if code else 'trials'}."]
    file = _without_strange_labels(file, shown)
    if not code and participant in shown:
        # The 1 of sub_1.csv is the participant, and must not be taken for stimulus 1.
        file = replace(file, name="This file")
    try:
        return attach_ratings(trials, file, started_at, time_zone, shown.learn(code), placement)
    except InputError as error:
        return tuple(trials), [str(error)]


def rated_again(old: Sequence[Trace], new: Sequence[Trace]) -> list[bool]:
    """For each old trace, whether a new one by the same rater covers the same thing and time."""

    def slot(trace: Trace) -> tuple[str, str, str, bool]:
        return trace.dimension, trace.rater, code_key(trace.stimulus), trace.times_s is None

    def meet(one: Trace, other: Trace) -> bool:
        if one.times_s is None or other.times_s is None or one.clock != other.clock:
            return True
        return bool(one.times_s[0] < other.times_s[-1] and other.times_s[0] < one.times_s[-1])

    by_slot = defaultdict(list)
    for trace in new:
        by_slot[slot(trace)].append(trace)
    return [any(meet(trace, other) for other in by_slot[slot(trace)]) for trace in old]


def with_ratings(visit: PlannedVisit, time_zone: str | None) -> PlannedVisit:
    trials, notes, zone = visit.trials, list(visit.notes), time_zone or "UTC"
    clocks = [
        DeviceClock(
            Placement(one.offset_s),
            span_of(one.recording) if one.recording.channels else (0, 0),
            one.recording.first_time_s,
            one.offset_s if one.by_date else None,
        )
        for one in visit.recordings
    ]
    by_name = dict(zip((one.name for one in visit.recordings), clocks, strict=True))
    of_trials = next((by_name.get(s.follows[0]) for s in visit.schedules if s.follows), None)
    in_seconds = not (of_trials or any(schedule.clock.dated for schedule in visit.schedules))
    for file, _, _, stimulus, _ in visit.ratings:
        placement = Placement()
        with suppress(InputError):
            span = RatedSpan.of(file, visit.started_at, zone)
            if span and (shared := span.shared_clock(clocks, of_trials, in_seconds)):
                placement = span.placement_on(shared)
        trials, remarks = rate_trials(
            trials, file, visit.participant, stimulus, visit.started_at, zone, placement
        )
        notes += remarks
    return replace(visit, trials=trials, notes=tuple(notes))


def _without_strange_labels(file: ReadRatings, shown: KnownCodes) -> ReadRatings:
    """A log on one running clock may number its videos. Then its times alone say where it goes."""
    named = any(shown.within(trace.stimulus, run_together=True) for trace in file.traces)
    if named or any(trace.times_s is None for trace in file.traces):
        return file
    pieces = defaultdict(list)
    for trace in file.traces:
        pieces[trace.dimension, trace.rater].append(trace)
    joined = []
    for parts in pieces.values():
        times_s, values = np.hstack([np.array([part.times_s, part.values]) for part in parts])
        order = np.argsort(times_s)
        owners = np.repeat(np.arange(len(parts)), [len(part.values) for part in parts])[order]
        # Clocks that each start again would take turns from one sample to the next.
        turns = np.count_nonzero(np.diff(owners))
        if len(parts) < 2 or turns > len(owners) / 10 or not np.diff(times_s[order]).all():
            return file
        joined.append(replace(parts[0], times_s=times_s[order], values=values[order], stimulus=""))
    labels = list(dict.fromkeys(f"“{trace.stimulus}”" for trace in file.traces if trace.stimulus))
    note = (
        f"No trial shows {', '.join(labels[:3])}{' or the others' * (len(labels) > 3)}, so its "
        "rows were placed by their times alone. Check that they lie on the right trials."
    )
    return replace(file, traces=tuple(joined), notes=(*file.notes, *[note] * bool(labels)))
