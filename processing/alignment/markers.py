"""Placing a recording by markers that it shares with the visit clock.

Every pairing of a file marker with a reference marker votes for an offset, at each plausible
drift. The best-supported offsets are refined on all markers, and the winner must stand out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from processing.alignment.placement import Placement
from processing.errors import InputError
from processing.signals import Event, Floats, Ints

MAX_DRIFT_PPM = 1000
MAX_MARKERS = 20_000
_VOTES = 100_000
_CANDIDATES = 24
_BY_HAND = "Choose other markers, or place the recording by hand."


@dataclass(frozen=True)
class Match:
    file_s: float
    visit_s: float  # of the reference marker
    label: str
    residual_s: float  # the reference marker's time minus the placed file marker's


@dataclass(frozen=True)
class MarkerFit:
    placement: Placement
    matches: tuple[Match, ...]
    unmatched_in_file: int
    unmatched_in_reference: int
    notes: tuple[str, ...] = ()

    @property
    def worst_residual_s(self) -> float:
        return max(abs(match.residual_s) for match in self.matches)


@dataclass(frozen=True, eq=False)
class _Markers:
    events: list[Event]
    times_s: Floats
    codes: Ints  # only markers with equal codes can match


@dataclass(frozen=True, eq=False)
class _Pairing:
    placement: Placement
    own: Ints
    reference: Ints

    def __len__(self) -> int:
        return len(self.own)


def align_by_markers(
    markers: Sequence[Event], reference: Sequence[Event], tolerance_s: float = 0.25
) -> MarkerFit:
    """Fits a file's `markers` (file time) to `reference` markers (visit time).

    Either side may lack some and have others. Labels must agree if the sides use the same ones.
    `tolerance_s` is how far apart two records of one moment may be.
    """
    for side, events in (("The recording", markers), ("The reference", reference)):
        if not events:
            raise InputError(f"{side} has no markers. {_BY_HAND}")
        if len(events) > MAX_MARKERS:
            raise InputError(f"{side} has more than {MAX_MARKERS:,} markers. Choose fewer labels.")
    own, other = _comparable(markers, reference)
    pairings = [
        _refine(own, other, guess, window_s, tolerance_s)
        for guess, window_s in _vote(own, other, tolerance_s)
    ]
    best = max(pairings, key=len)
    _check_support(best, own, other, tolerance_s)
    _check_rivals(best, pairings, own, other, tolerance_s)

    file_s, visit_s = own.times_s[best.own], other.times_s[best.reference]
    residuals_s = visit_s - best.placement.to_visit(file_s)
    matches = tuple(
        Match(float(file_s[n]), float(visit_s[n]), own.events[index].label, float(residuals_s[n]))
        for n, index in enumerate(best.own)
    )
    notes = []
    if len(best) < 3:
        notes.append("Fewer than three markers cannot confirm each other. Check the plot.")
    elif np.ptp(np.diff(file_s)) < tolerance_s and len(set(own.codes)) == 1:
        notes.append(
            "The markers are evenly spaced, so the fit would be a step out if one side lacked "
            "the first and the other the last. Check the plot."
        )
    if best.placement.drift_ppm == 0 and (len(best) < 3 or residuals_s.any()):
        notes.append("The markers span too little time to measure drift, so none is applied.")
    unmatched = len(markers) - len(best), len(reference) - len(best)
    return MarkerFit(best.placement, matches, *unmatched, tuple(notes))


def _comparable(markers: Sequence[Event], reference: Sequence[Event]) -> list[_Markers]:
    shared = {event.label for event in markers} & {event.label for event in reference}
    fewer = min(markers, reference, key=len)
    labelled = len(shared) > 1 and 2 * sum(e.label in shared for e in fewer) > len(fewer)
    codes = {label: code for code, label in enumerate(sorted(shared))} if labelled else {}
    sides = []
    for side in (markers, reference):
        kept = {(e.time_s, codes.get(e.label, 0)): e for e in side if e.label in codes or not codes}
        keys = sorted(kept)
        times_s, side_codes = zip(*keys, strict=True)
        events = [kept[key] for key in keys]
        sides.append(_Markers(events, np.array(times_s, float), np.array(side_codes)))
    return sides


def _vote(own: _Markers, other: _Markers, tolerance_s: float) -> list[tuple[Placement, float]]:
    """Likely placements, each with the distance within which its markers should fall."""
    few, many = sorted((own, other), key=lambda side: len(side.events))
    voters = min(len(few.events), max(_VOTES // len(many.events), 20))
    # Drawn at random, because an even stride could fall in step with periodic markers.
    chosen = np.random.default_rng(0).choice(len(few.events), voters, replace=False)
    rows, columns = np.nonzero(few.codes[chosen, None] == many.codes)
    own_index, other_index = (chosen[rows], columns) if few is own else (columns, chosen[rows])
    file_s, visit_s = own.times_s[own_index], other.times_s[other_index]

    reach_s = float(np.ptp(few.times_s)) * MAX_DRIFT_PPM / 1e6
    steps = int(np.clip(np.ceil(reach_s / tolerance_s), 1, 40))
    window_s = 2 * tolerance_s + reach_s / steps / 2
    found = []
    for drift_ppm in np.linspace(-MAX_DRIFT_PPM, MAX_DRIFT_PPM, 2 * steps + 1):
        offsets = np.sort(visit_s - Placement(0, drift_ppm).to_visit(file_s))
        votes = np.searchsorted(offsets, offsets + window_s, "right") - np.arange(len(offsets))
        for _ in range(6):
            first = int(votes.argmax())
            if count := int(votes[first]):
                found.append((count, Placement(offsets[first + count // 2], drift_ppm)))
                votes[np.abs(offsets - offsets[first]) <= window_s] = 0
    found.sort(key=lambda vote: (-vote[0], abs(vote[1].drift_ppm)))

    ends_s = own.times_s[[0, -1]]
    guesses: list[Placement] = []
    for _, guess in found:
        apart = (np.abs(guess.to_visit(ends_s) - kept.to_visit(ends_s)).max() for kept in guesses)
        if len(guesses) < _CANDIDATES and all(gap_s > window_s for gap_s in apart):
            guesses.append(guess)
    return [(guess, window_s) for guess in guesses]


def _refine(
    own: _Markers, other: _Markers, placement: Placement, window_s: float, tolerance_s: float
) -> _Pairing:
    for within_s in (window_s, tolerance_s, tolerance_s):
        pairs = _nearest(own, other, placement, within_s)
        if not len(pairs[0]):
            break
        placement = _fit(own.times_s[pairs[0]], other.times_s[pairs[1]], tolerance_s)
    return _Pairing(placement, *_nearest(own, other, placement, tolerance_s))


def _nearest(
    own: _Markers, other: _Markers, placement: Placement, within_s: float
) -> tuple[Ints, Ints]:
    """Indices of one-to-one pairs, in time order."""
    placed = placement.to_visit(own.times_s)
    # Moving each code to its own stretch of the axis lets one search serve them all.
    stride = 2 * np.ptp(np.concatenate([placed, other.times_s])) + 2 * within_s
    placed, targets = placed + own.codes * stride, other.times_s + other.codes * stride
    order = np.argsort(targets)
    nearest = order[np.searchsorted((targets[order][1:] + targets[order][:-1]) / 2, placed)]
    distance = np.abs(targets[nearest] - placed)
    closest_first = np.argsort(distance)[: np.count_nonzero(distance <= within_s)]
    kept = np.sort(closest_first[np.unique(nearest[closest_first], return_index=True)[1]])
    return kept, nearest[kept]


def _fit(file_s: Floats, visit_s: Floats, tolerance_s: float) -> Placement:
    lag_s = visit_s - file_s
    if len(file_s) >= 5:  # a stray marker beside a missed one must not bend the line
        half = len(file_s) // 2
        runs_s = np.maximum(file_s[half:] - file_s[:-half], tolerance_s)
        rest_s = lag_s - file_s * np.median((lag_s[half:] - lag_s[:-half]) / runs_s)
        stray_s = np.abs(rest_s - np.median(rest_s))
        usual = stray_s <= max(8 * np.median(stray_s), tolerance_s / 10)
        file_s, lag_s = file_s[usual], lag_s[usual]
    centred_s = file_s - file_s.mean()
    slope, leverage = 0.0, float(centred_s @ centred_s)
    if leverage:
        slope = float(centred_s @ (lag_s - lag_s.mean())) / leverage
        scatter_s = tolerance_s / 10
        if len(file_s) > 2:
            scatter_s = float(np.std(lag_s - slope * centred_s, ddof=2))
        # Crystals differ by 100 ppm or so: a less certain estimate would do harm.
        if scatter_s / np.sqrt(leverage) > 100e-6 or abs(slope) > 1.2e-6 * MAX_DRIFT_PPM:
            slope = 0.0
    return Placement(float(np.mean(lag_s - slope * file_s)), slope * 1e6)


def _check_support(best: _Pairing, own: _Markers, other: _Markers, tolerance_s: float) -> None:
    """Chance pairs up a few markers; a true fit pairs most of those where the two overlap."""
    possible = min(len(own.events), len(other.events))
    placed_s = best.placement.to_visit(own.times_s)
    shared = min(
        np.count_nonzero((a >= b[0] - tolerance_s) & (a <= b[-1] + tolerance_s))
        for a, b in ((placed_s, other.times_s), (other.times_s, placed_s))
    )
    if len(best) < max(min(possible, 3), shared / 2, min(possible / 2, 8)):
        raise InputError(
            f"At best {len(best)} of {possible} markers line up within {tolerance_s:g} s, "
            f"so these do not look like the same events. {_BY_HAND}"
        )


def _check_rivals(
    best: _Pairing, pairings: list[_Pairing], own: _Markers, other: _Markers, tolerance_s: float
) -> None:
    complete = len(best) == min(len(own.events), len(other.events))
    margin = 0 if complete else max(1, len(best) // 10)
    file_s = own.times_s[best.own]
    for rival in pairings:
        apart_s = np.abs(rival.placement.to_visit(file_s) - best.placement.to_visit(file_s))
        if np.median(apart_s) > 2 * tolerance_s and len(rival) >= len(best) - margin:
            raise InputError(
                f"The markers fit in more than one way: {len(best)} line up at an offset of "
                f"{best.placement.offset_s:.2f} s and {len(rival)} at "
                f"{rival.placement.offset_s:.2f} s. {_BY_HAND}"
            )
