"""A signal's or a rating's course round each event, on one grid of times."""

import math
from dataclasses import dataclass

import numpy as np

from processing.analysis.events import Events, as_windows
from processing.analysis.quantities import Quantity
from processing.analysis.settings import EventSettings
from processing.analysis.stretches import baseline_stretches, change_unit, changed
from processing.cleaning.filters import moving_average, sample_at
from processing.evaluation.labels import mean_ratings
from processing.features.clean import clean
from processing.features.windowed import Windowed
from processing.signals import Floats, Signal
from processing.windows import Windows
from processing.workspace import Workspace

_MOST_STEPS = 240
_FINEST_STEP_S = 0.1
_SHOWN_BEFORE_S, _RECOVERY_S = 2.0, 6.0


@dataclass(frozen=True, eq=False)
class Epochs:
    label: str  # with the unit
    times_s: Floats  # from the event, at the middle of each step
    values: Floats  # a row an event


def find_epochs(
    events: Events, quantity: Quantity, settings: EventSettings, workspace: Workspace
) -> Epochs | None:
    """As a change from the baseline. None for what has no course, such as a single rating."""
    if quantity.is_response:  # which is itself counted from where the level stood
        just_before = {"baseline": "before", "baseline_s": 1.0, "change": "difference"}
        settings = settings.model_copy(update=just_before)
    times_s, step_s = _grid(events, quantity, settings)
    bases = baseline_stretches(events, settings) if settings.baseline != "none" else None
    windows = as_windows(events.study, bases.stretches if bases else [])
    if quantity.channel:
        found = _of_signal(events, quantity, times_s, step_s, windows, settings, workspace)
    else:
        found = _of_rating(events, quantity, times_s, step_s, windows)
    if found is None:
        return None
    name, unit, values, base = found
    if bases:
        values = changed(values, bases.means(base)[:, None], settings.change)
        unit = change_unit(unit, settings.change)
    for row, event in enumerate(events.each):
        if len(event.stretches) > 1:  # the pause is no part of the response
            values[row, times_s > event.length_s] = np.nan
    return Epochs(name + f" ({unit})" * bool(unit), times_s, values)


def _grid(events: Events, quantity: Quantity, settings: EventSettings) -> tuple[Floats, float]:
    """From the baseline to the end of the window or, if that is later, of the shortest trial."""
    before_s = settings.baseline_s if settings.baseline == "before" else 0
    if quantity.channel or not settings.at_onsets:
        before_s = max(before_s, _SHOWN_BEFORE_S)
    whole = [event.length_s for event in events.each if len(event.stretches) < 2]
    end_s = min(whole or [max(event.length_s for event in events.each)])
    if quantity.is_response:
        end_s = settings.latency_s[1] + _RECOVERY_S
    elif settings.end_s is not None:
        end_s = max(min(end_s, 2 * settings.end_s), settings.end_s)
    start_s = min(-before_s, settings.from_s)
    end_s = max(end_s, start_s + 1)
    step_s = _FINEST_STEP_S * math.ceil((end_s - start_s) / _MOST_STEPS / _FINEST_STEP_S)
    steps = np.arange(math.floor(start_s / step_s + 1e-6), math.floor(end_s / step_s + 1e-6))
    return (steps + 0.5) * step_s, step_s


def _of_signal(
    events: Events,
    quantity: Quantity,
    times_s: Floats,
    step_s: float,
    bases: Windows,
    settings: EventSettings,
    workspace: Workspace,
) -> tuple[str, str, Floats, Floats] | None:
    values, base = np.full((len(events), len(times_s)), np.nan), np.full(len(bases), np.nan)
    base_rows, shown = dict(bases.by_visit()), None
    for visit, rows in events.by_visit.items():
        for piece in events.study.pieces(visit, quantity.channel):
            if not (curves := clean(piece, visit.signals, workspace, settings).curves):
                continue
            shown = _curve_behind(quantity, dict(curves))
            if not len(shown.values):
                continue
            at_s = events.time_s[rows, None] + times_s
            found = sample_at(moving_average(shown, step_s), at_s.ravel()).reshape(at_s.shape)
            values[rows] = np.where(np.isnan(found), values[rows], found)
            own = base_rows.get(visit, np.empty(0, int))
            level = Windowed.of_signal(shown, bases.start_s[own], bases.end_s[own]).mean
            base[own] = np.where(np.isnan(level), base[own], level)
    if shown is None:
        return None
    return shown.name, shown.unit, values, base


def _curve_behind(quantity: Quantity, curves: dict[str, Signal]) -> Signal:
    """The one that the feature is named for, or else the channel's main curve."""
    feature = quantity.feature.name if quantity.feature else ""
    return curves[next((name for name in curves if feature.startswith(name)), next(iter(curves)))]


def _of_rating(
    events: Events, quantity: Quantity, times_s: Floats, step_s: float, bases: Windows
) -> tuple[str, str, Floats, Floats] | None:
    ratings = (rating for event in events.each for rating in event.trial.ratings)
    if not any(each.dimension == quantity.key and each.times_s is not None for each in ratings):
        return None
    trials = tuple((event.visit, event.trial) for event in events.each)
    start_s = (events.time_s[:, None] + times_s - step_s / 2).ravel()
    index = np.repeat(np.arange(len(events)), len(times_s))
    # The baselines go with them, so that all are put on one scale.
    windows = Windows(
        events.study,
        trials + bases.trials,
        np.append(index, bases.trial_index + len(trials)),
        np.append(start_s, bases.start_s),
        np.append(start_s + step_s, bases.end_s),
        step_s,
    )
    values, base = np.split(mean_ratings(windows, quantity.key, 0)[0], [len(index)])
    return quantity.label, "", values.reshape(len(events), -1), base
