"""Each event's value of each quantity, as a change from its baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.analysis.events import Events, Stretch, as_windows
from processing.analysis.quantities import Quantity
from processing.analysis.settings import RESPONSE_PREFIX, Change, EventSettings
from processing.errors import InputError
from processing.evaluation.labels import mean_ratings
from processing.features.clean import clean
from processing.features.extract import extract
from processing.features.measure import best_piece
from processing.features.skin_responses import score_events
from processing.features.windowed import ratio
from processing.signals import Floats, Ints, Texts
from processing.study import TrialRole
from processing.windows import Windows
from processing.wording import capitalised
from processing.workspace import Workspace

_MOST_NOT_POSITIVE = 0.05  # of the trials: past this, leaving them out would bias the rest
_NO_BASELINE = "A response is measured from its own foot, so the chosen baseline was not used."
_CHANGE_UNITS = {"ratio": "ratio", "log-ratio": "log ratio", "percent": "% change"}


@dataclass(frozen=True, eq=False)
class EventScores:
    """One entry an event."""

    quantity: Quantity
    unit: str
    values: Floats
    reasons: Texts  # why a value would be missing
    difference: Floats | None = None  # from the baseline, if there is one
    problem: str = ""  # why there are no values at all
    notes: tuple[str, ...] = ()

    @property
    def short_label(self) -> str:
        """For an axis under a heading that names the signal."""
        return capitalised(self.axis_label.rpartition(": ")[2].removeprefix("event-related "))

    @property
    def axis_label(self) -> str:
        return self.quantity.label + (f" ({self.unit})" if self.unit else "")


def changed(values: Floats, base: Floats, change: Change) -> Floats:
    if change == "difference":
        return values - base
    share = values / np.where(base > 0, base, np.nan)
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

    def means(self, values: Floats) -> Floats:
        lengths = np.array([each.end_s - each.start_s for each in self.stretches])
        weights = lengths * np.isfinite(values)
        size = int(self.owner_of_event.max()) + 1
        # As shares, so that a lone stretch keeps its value to the last digit.
        totals = np.bincount(self.owner, weights, size)
        shares = np.nan_to_num(ratio(weights, totals[self.owner]) * values)
        return np.where(totals > 0, np.bincount(self.owner, shares, size), np.nan)[
            self.owner_of_event
        ]


def window_spans(events: Events) -> EventStretches:
    return EventStretches.of([event.stretches for event in events.each])


def baseline_spans(events: Events, settings: EventSettings) -> EventStretches:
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
    lengths_s = [each.end_s - each.start_s for each in window_spans(events).stretches]
    usual_s = max(float(np.median(lengths_s)), 0.1)
    rests, owners = [], np.empty(len(events), int)
    for number, (visit, rows) in enumerate(events.by_visit.items()):
        owners[rows], pieces = number, []
        for trial in (each for each in visit.trials if each.role is TrialRole.BASELINE):
            count = max(int((trial.end_s - trial.start_s) / usual_s), 1)
            edges_s = np.linspace(trial.start_s, trial.end_s, count + 1).tolist()
            pieces += [Stretch(visit, trial, *edges_s[n : n + 2]) for n in range(count)]
        rests.append(pieces)
    return EventStretches.of(rests, owners)


def score(
    events: Events,
    quantities: Sequence[Quantity],
    settings: EventSettings,
    workspace: Workspace,
    change_ratings: bool = False,
) -> list[EventScores]:
    """A response score never takes a baseline, and a rating only if asked."""
    own = window_spans(events)
    if not own.stretches:
        raise InputError(f"No trial lasts beyond {settings.from_s:g} s. Start the window earlier.")
    with_baseline = [
        each
        for each in quantities
        if settings.baseline != "none" and not each.is_response and (each.channel or change_ratings)
    ]
    bases = baseline_spans(events, settings) if with_baseline else EventStretches.of([])
    windows = as_windows(events.study, own.stretches + bases.stretches)
    features = [each for each in quantities if each.channel and not each.is_response]
    found = {}
    for scores in (
        *_features(events, windows, features, settings, workspace),
        *(_rating(events, windows, each) for each in quantities if not each.channel),
    ):
        values, base = np.split(scores.values, [len(own.stretches)])
        scores = replace(scores, values=own.means(values))
        if scores.quantity in with_baseline and np.isfinite(scores.values).any():
            scores = _from_baseline(scores, bases.means(base), settings)
        found[scores.quantity] = scores
    responses = [each for each in quantities if each.is_response]
    unused = (_NO_BASELINE,) * (settings.baseline != "none" and not with_baseline)
    for scores in _responses(events, responses, settings, workspace):
        found[scores.quantity] = replace(scores, notes=unused)
    return [_checked(found[each]) for each in quantities]


def require_values(scores: EventScores) -> EventScores:
    if scores.problem:
        raise InputError(f"There are no values of {scores.quantity.words}. {scores.problem}")
    return scores


def _checked(scores: EventScores) -> EventScores:
    if scores.problem or np.isfinite(scores.values).any():
        return scores
    reasons, counts = np.unique(scores.reasons, return_counts=True)
    return replace(scores, problem=str(reasons[counts.argmax()]))


def _from_baseline(scores: EventScores, base: Floats, settings: EventSettings) -> EventScores:
    values, difference = changed(scores.values, base, settings.change), scores.values - base
    known = np.isfinite(difference)
    reasons = np.where(np.isnan(scores.values), scores.reasons, "The baseline has no value.")
    reasons = np.where(known, "The value or its baseline is not above zero.", reasons)
    problem = ""
    if np.isnan(values[known]).sum() > max(_MOST_NOT_POSITIVE * known.sum(), 1):
        problem = "It is often zero or negative, so a ratio has no meaning. Take the difference."
    elif not known.any():
        shortest_s = scores.quantity.feature.shortest_window_s if scores.quantity.feature else 0
        needs = f" It needs a baseline of at least {shortest_s:g} s." * bool(shortest_s)
        problem = f"No baseline has a value.{needs} Choose another baseline, or none."
    elif not scores.quantity.channel and not difference[known].any():
        problem = "It is one value for the whole trial, so it has no baseline there. Choose none."
    unit = change_unit(scores.unit * bool(scores.quantity.channel), settings.change)
    return replace(
        scores, unit=unit, values=values, reasons=reasons, difference=difference, problem=problem
    )


def _rating(events: Events, windows: Windows, quantity: Quantity) -> EventScores:
    values, scale, notes = mean_ratings(windows, quantity.key, 0)
    unit = f"scale of {scale.low:g} to {scale.high:g}" if scale else ""
    reasons = np.full(len(events), "It was not rated then.")
    return EventScores(quantity, unit, values, reasons, notes=tuple(notes))


def _features(
    events: Events,
    windows: Windows,
    quantities: Sequence[Quantity],
    settings: EventSettings,
    workspace: Workspace,
) -> Iterator[EventScores]:
    """With a value for each of `windows`."""
    wanted = defaultdict(list)
    for each in quantities:
        wanted[each.channel].append(each.key.removeprefix(f"{each.channel}."))
    if not wanted:
        return
    table = extract(windows, wanted, workspace, "none", settings)
    withheld = {each.column.key: each.reason for each in table.withheld}
    commonest = {
        (gap.participant, f"{gap.channel}.{name}"): gap.reason
        for gap in sorted(table.missing, key=lambda gap: gap.windows)
        for name in gap.features
    }
    people, person = np.unique(events.people, return_inverse=True)
    units, unmeasured = table.units, "The window lies outside the trial."
    for each in quantities:
        reasons = np.array([commonest.get((code, each.key), unmeasured) for code in people])
        values = table[each.key] if each.key in units else np.full(len(windows), np.nan)
        problem = withheld.get(each.key, "")
        yield EventScores(each, units.get(each.key, ""), values, reasons[person], problem=problem)


def _responses(
    events: Events, quantities: Sequence[Quantity], settings: EventSettings, workspace: Workspace
) -> Iterator[EventScores]:
    latency_s = settings.latency_s
    for channel in dict.fromkeys(each.channel for each in quantities):
        events.study.check_unit(channel, events.people.tolist())
        found: dict[str, Floats] = defaultdict(lambda: np.full(len(events), np.nan))
        reasons, unit = np.full(len(events), "The channel was not recorded then.", object), ""
        for visit, rows in events.by_visit.items():
            pieces, time_s = events.study.pieces(visit, channel), events.time_s[rows]
            owner = best_piece(pieces, time_s, time_s + latency_s[1])
            for number in np.unique(owner[owner >= 0]):
                cleaned = clean(pieces[number], visit.signals, workspace, settings)
                own, unit = rows[owner == number], cleaned.signal.unit or "a.u."
                scored = score_events(cleaned, events.time_s[own], latency_s, settings.scoring)
                for name, values in scored.items():
                    found[RESPONSE_PREFIX + name][own] = values
                unseen = cleaned.problem or "The latency window is missing or an artefact."
                reasons[own] = np.where(scored["count"] == 0, "There was no response.", unseen)
        for each in quantities:
            if each.channel == channel and each.feature:
                own_unit = each.feature.unit.replace("{unit}", unit)
                yield EventScores(each, own_unit, found[each.feature.name], reasons.astype(str))
