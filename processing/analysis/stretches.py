"""The stretches of an event's window and baseline, and the change from one to the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from processing.analysis.events import Events, Stretch
from processing.analysis.settings import Change, EventSettings
from processing.errors import InputError
from processing.missing_values import ratio
from processing.signals import Floats, Ints
from processing.study import TrialRole

_CHANGE_UNITS = {"ratio": "ratio", "log-ratio": "log ratio", "percent": "% change"}


def changed(values: Floats, base: Floats, change: Change) -> Floats:
    if change == "difference":
        return values - base
    share = ratio(values, base)
    if change == "log-ratio":
        return np.log(np.where(share > 0, share, np.nan))
    return share if change == "ratio" else 100 * (share - 1)


def change_unit(unit: str, change: Change) -> str:
    return _CHANGE_UNITS.get(change, f"change in {unit}" if unit else "change")


@dataclass(frozen=True, eq=False)
class EventStretches:
    """Stretches to measure, and how their values are averaged into one for each event."""

    stretches: list[Stretch]
    owner: Ints  # of each stretch
    owner_of_event: Ints

    @classmethod
    def of(
        cls, each: Sequence[Sequence[Stretch]], owner_of_event: Ints | None = None
    ) -> "EventStretches":
        owner = np.repeat(np.arange(len(each)), [len(own) for own in each])
        owners = np.arange(len(each)) if owner_of_event is None else owner_of_event
        return cls([stretch for own in each for stretch in own], owner, owners)

    @property
    def lengths_s(self) -> Floats:
        return np.array([each.end_s - each.start_s for each in self.stretches])

    def means(self, values: Floats) -> Floats:
        weights = self.lengths_s * np.isfinite(values)
        size = int(self.owner_of_event.max()) + 1
        # As shares, so that a lone stretch keeps its value to the last digit.
        totals = np.bincount(self.owner, weights, size)
        shares = np.nan_to_num(ratio(weights, totals[self.owner]) * values)
        return np.where(totals > 0, np.bincount(self.owner, shares, size), np.nan)[
            self.owner_of_event
        ]


def window_stretches(events: Events) -> EventStretches:
    return EventStretches.of([event.stretches for event in events.each])


def baseline_stretches(events: Events, settings: EventSettings) -> EventStretches:
    if settings.baseline == "before":
        length_s = settings.baseline_s
        return EventStretches.of(
            [[Stretch(e.visit, e.trial, e.time_s - length_s, e.time_s)] for e in events.each]
        )
    if not any(t.role is TrialRole.BASELINE for visit in events.by_visit for t in visit.trials):
        raise InputError(
            "No trial has the role “baseline”, so there is no rest to compare with. Give the rest "
            "period that role, or take the baseline just before each onset."
        )
    # Rest is measured in pieces about as long as the windows, since peaks and spreads grow with
    # the length over which they are taken.
    usual_s = max(float(np.median(window_stretches(events).lengths_s)), 0.1)
    rests, owners = [], np.empty(len(events), int)
    for number, (visit, rows) in enumerate(events.by_visit.items()):
        owners[rows], pieces = number, []
        for trial in (each for each in visit.trials if each.role is TrialRole.BASELINE):
            count = max(int((trial.end_s - trial.start_s) / usual_s), 1)
            edges_s = np.linspace(trial.start_s, trial.end_s, count + 1).tolist()
            pieces += [Stretch(visit, trial, *edges_s[n : n + 2]) for n in range(count)]
        rests.append(pieces)
    return EventStretches.of(rests, owners)
