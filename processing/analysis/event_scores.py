"""Each event's value of each quantity, as a change from its baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.analysis.events import Events, as_windows
from processing.analysis.quantities import Quantity
from processing.analysis.settings import RESPONSE_PREFIX, EventSettings
from processing.analysis.stretches import (
    EventStretches,
    baseline_stretches,
    change_unit,
    changed,
    window_stretches,
)
from processing.errors import InputError
from processing.evaluation.labels import mean_ratings
from processing.features.clean import clean
from processing.features.extract import extract
from processing.features.measure import best_piece
from processing.features.skin_responses import score_events
from processing.signals import Floats, Texts
from processing.windows import Windows
from processing.wording import capitalised, listed
from processing.workspace import Workspace

_MOST_NOT_POSITIVE = 0.05  # of the trials: past this, leaving them out would bias the rest
_NO_BASELINE = "A response is measured from its own foot, so the chosen baseline was not used."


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


def score(
    events: Events,
    quantities: Sequence[Quantity],
    settings: EventSettings,
    workspace: Workspace,
    change_ratings: bool = False,
) -> list[EventScores]:
    """A response score never takes a baseline, and a rating only if asked."""
    own = window_stretches(events)
    if not own.stretches:
        raise InputError(f"No trial lasts beyond {settings.from_s:g} s. Start the window earlier.")
    with_baseline = [
        each
        for each in quantities
        if settings.baseline != "none" and not each.is_response and (each.channel or change_ratings)
    ]
    bases = baseline_stretches(events, settings) if with_baseline else EventStretches.of([])
    windows = as_windows(events.study, own.stretches + bases.stretches)
    found = {each.quantity: each for each in _in_mixed_units(events, quantities)}
    signals = [each for each in quantities if each.channel and each not in found]
    features = [each for each in signals if not each.is_response]
    for scores in (
        *_features(events, windows, features, settings, workspace),
        *(_rating(events, windows, each) for each in quantities if not each.channel),
    ):
        values, base = np.split(scores.values, [len(own.stretches)])
        scores = replace(scores, values=own.means(values))
        if scores.quantity in with_baseline and np.isfinite(scores.values).any():
            scores = _from_baseline(scores, bases.means(base), settings)
        found[scores.quantity] = scores
    responses = [each for each in signals if each.is_response]
    unused = (_NO_BASELINE,) * (settings.baseline != "none" and not with_baseline)
    for scores in _responses(events, responses, settings, workspace):
        found[scores.quantity] = replace(scores, notes=unused)
    return [_checked(found[each]) for each in quantities]


def require_values(scores: EventScores) -> EventScores:
    if scores.problem:
        raise InputError(f"There are no values of {scores.quantity.words}. {scores.problem}")
    return scores


def _in_mixed_units(events: Events, quantities: Sequence[Quantity]) -> Iterator[EventScores]:
    """So that one such channel does not stop a table of all the others."""
    people = set(events.people.tolist())
    for channel in dict.fromkeys(filter(None, (each.channel for each in quantities))):
        pieces = (
            events.study.pieces(v, channel) for v in events.study.visits if v.participant in people
        )
        units = sorted({piece.unit or "no unit" for own in pieces for piece in own})
        problem = (
            f"Its recordings are in {listed(units or [''])}. Correct the unit, or exclude those "
            "that differ."
        )
        for each in quantities if len(units) > 1 else ():
            if each.channel == channel and each.feature and "{unit}" in each.feature.unit:
                nothing = np.full(len(events), np.nan)
                yield EventScores(each, "", nothing, np.full(len(events), ""), problem=problem)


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
