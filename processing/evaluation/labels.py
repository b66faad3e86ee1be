"""Each window's true value for a target. A rating that is missing is never made up."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from processing import rating_traces
from processing.errors import InputError
from processing.evaluation.attributes import attribute_classes
from processing.evaluation.settings import RunSettings
from processing.evaluation.targets import Target, TargetKind
from processing.missing_values import mean
from processing.signals import Floats, Mask
from processing.study import Rating, Scale, Trial
from processing.windows import Windows

MIN_RATED_SHARE = 0.5
_NINE_POINTS = Scale(1, 9)
_DEFAULT_CUTS = {2: (5.0,), 3: (3.0, 6.0)}
_TIME_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Labels:
    """One entry a window."""

    target: Target
    values: Floats  # a rating, or an index into `target.classes`; NaN leaves the window out
    resting: Mask  # in the dead zone: tested, but not trained on
    scale: Scale | None = None
    ratings: Floats | None = None  # before cutting: a column for each of `target.dimensions`
    cuts: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()
    at_middle: Mask | None = None  # where high and low meet, as a joystick at rest is: neither


def label_windows(windows: Windows, target: Target, settings: RunSettings) -> Labels:
    if not target.dimensions:
        return _trial_labels(windows, target)
    parts = [mean_ratings(windows, name, settings.lag_s) for name in target.dimensions]
    ratings = np.column_stack([means for means, _, _ in parts])
    scales = [scale for _, scale, _ in parts]
    notes = tuple(note for _, _, notes in parts for note in notes)
    resting = _resting(ratings, scales, settings.dead_zone)
    if target.is_continuous:
        return Labels(target, ratings[:, 0], resting, scales[0], ratings, notes=notes)

    cuts = _cuts(target, scales, settings.cuts)
    if target.kind is TargetKind.QUADRANT:
        classes = (ratings >= cuts) @ np.array([2, 1])
    else:
        classes = np.digitize(ratings[:, 0], cuts)
    values = np.where(np.isnan(ratings).any(axis=1), np.nan, classes)
    middles = [_middle(scale) if scale else np.nan for scale in scales]
    halved = len(cuts) == len(scales)
    at_middle = ((ratings == cuts) & (ratings == middles)).any(axis=1) if halved else None
    return Labels(target, values, resting, scales[0], ratings, cuts, notes, at_middle)


def _trial_labels(windows: Windows, target: Target) -> Labels:
    if target.kind is TargetKind.ATTRIBUTE:
        people = {visit.participant: visit.attributes for visit, _ in windows.by_visit()}
        groups = attribute_classes(people, target.noun)
        names = np.array([groups.get(visit.participant, "") for visit, _ in windows.trials], str)
    else:
        names = np.array([getattr(trial, target.name) for _, trial in windows.trials], str)
    classes, codes = np.unique(names[windows.trial_index], return_inverse=True)
    unnamed = int("" in classes)
    values = np.where(codes < unnamed, np.nan, codes - unnamed)
    target = replace(target, classes=tuple(classes[unnamed:].tolist()))
    return Labels(target, values, np.zeros(len(windows), bool))


def mean_ratings(
    windows: Windows, dimension: str, lag_s: float
) -> tuple[Floats, Scale | None, list[str]]:
    rated = [
        (trial, rows, ratings)
        for _, trial, rows in windows.by_trial()
        if (ratings := _preferred(trial, dimension))
    ]
    scales = Counter(rating.scale for _, _, ratings in rated for rating in ratings)
    if None in scales and len(scales) > 1:
        raise InputError(
            f"Some {dimension} ratings state their scale and others do not, so they cannot be "
            "compared. Give every one its scale."
        )
    scale = scales.most_common(1)[0][0] if scales else None
    means = np.full(len(windows), np.nan)
    for trial, rows, ratings in rated:
        start_s, end_s = (t[rows] - trial.onset_s + lag_s for t in (windows.start_s, windows.end_s))
        each = np.array([rescale(_means(r, start_s, end_s), r.scale, scale) for r in ratings])
        means[rows] = mean(each)

    notes = []
    if borrowed := sum(bool(ratings[0].rater) for _, _, ratings in rated):
        notes.append(
            f"In {borrowed} of {len(rated)} trials the participant gave no {dimension} rating, "
            "so the mean of the other raters stands in."
        )
    if scale and len(scales) > 1:
        notes.append(f"All {dimension} ratings were mapped to {scale.low:g} to {scale.high:g}.")
    # Rounding keeps a joystick that rests on a cut from falling below it by summation error.
    return means.round(9), scale, notes


def _preferred(trial: Trial, dimension: str) -> list[Rating]:
    """The participant's own ratings before other raters', and traces before single values."""
    ratings = [r for r in trial.ratings if r.dimension == dimension and np.isfinite(r.values).any()]
    ratings = [r for r in ratings if not r.rater] or ratings
    ratings = [r for r in ratings if r.times_s is not None] or ratings
    return sorted(ratings, key=lambda rating: rating.rater)


def _means(rating: Rating, start_s: Floats, end_s: Floats) -> Floats:
    """Over time, not over samples: a joystick that logs faster while it moves gains no weight."""
    values = np.asarray(rating.values, float)
    if rating.times_s is None:
        return np.full(len(start_s), values.item())
    times_s = np.asarray(rating.times_s, float).round(_TIME_DECIMALS)
    edges_s = np.round([start_s, end_s], _TIME_DECIMALS)
    known = np.isfinite(values)
    times_s, values, held_s = times_s[known], values[known], rating_traces.held_s(times_s)[known]
    last = (np.searchsorted(times_s, edges_s) - 1).clip(min=0)
    into_last_s = (edges_s - times_s[last]).clip(0, held_s[last])

    def integral(heights: Floats) -> Floats:
        before = np.append(0, np.cumsum(heights * held_s))
        return np.diff(before[last] + heights[last] * into_last_s, axis=0)[0]

    rated_s = integral(np.ones(len(values)))
    enough = rated_s >= MIN_RATED_SHARE * (end_s - start_s) - 10.0**-_TIME_DECIMALS
    return integral(values) / np.where(enough, rated_s, np.nan)


def rescale(values: Floats, source: Scale | None, scale: Scale | None) -> Floats:
    if source is None or scale is None or source == scale:
        return values
    return scale.low + (values - source.low) * (scale.high - scale.low) / (source.high - source.low)


def _middle(scale: Scale) -> float:
    return (scale.low + scale.high) / 2


def _resting(ratings: Floats, scales: list[Scale | None], dead_zone: float) -> Mask:
    if not dead_zone:
        return np.zeros(len(ratings), bool)
    middles = [_middle(scale) for scale in scales if scale]
    if len(middles) < len(scales):
        raise InputError(
            "These ratings have no stated scale, and so no middle for a dead zone. "
            "Give them a scale, or set the dead zone to 0."
        )
    return np.asarray((np.abs(ratings - middles).round(9) <= dead_zone).all(axis=1))


def _cuts(
    target: Target, scales: list[Scale | None], given: tuple[float, ...]
) -> tuple[float, ...]:
    """For a quadrant, valence's cut and then arousal's."""
    quadrant = target.kind is TargetKind.QUADRANT
    count = 2 if quadrant else len(target.classes)
    if not given:
        return tuple(cut for scale in scales for cut in _default_cuts(target, scale, count))
    if quadrant and len(given) <= 2:
        return given[0], given[-1]
    if not quadrant and len(set(given)) == len(given) == count - 1:
        return tuple(sorted(given))
    wanted = {2: "one cut", 3: "two different cuts"}[count]
    raise InputError(
        f"“{target.label}” needs {wanted}{' for each dimension' if quadrant else ''}, but was "
        f"given {', '.join(f'{cut:g}' for cut in given)}. Change the class cuts, or clear them."
    )


def _default_cuts(target: Target, scale: Scale | None, count: int) -> tuple[float, ...]:
    if scale is None:
        raise InputError(
            f"The {' or '.join(target.dimensions)} ratings have no bounded scale, so there is no "
            "default place to cut them into classes. Set cuts, in the rating's own units."
        )
    if _middle(scale) == _middle(_NINE_POINTS):
        return _DEFAULT_CUTS[count]
    return tuple(rescale(np.array(_DEFAULT_CUTS[count]), _NINE_POINTS, scale).round(9).tolist())
