"""Features relative to a baseline period, the person or the trial. No label is read.

The reference is measured in windows of the same length, laid over the recording afresh, so it is
the same whichever of a study's windows are asked for.
"""

from collections.abc import Iterable

import numpy as np

from processing.errors import InputError
from processing.features.settings import Normalisation
from processing.missing_values import mean
from processing.signals import Floats, Signal, Span
from processing.study import TrialRole, Visit
from processing.windows import Windows

_FINE_STEP_S = 10.0
_ENOUGH_WINDOWS = 30
FINEST_SPREAD = 1e-9  # relative to the mean: anything finer is rounding


def reference_length_s(windows: Windows, normalise: Normalisation) -> float:
    """The windows' length or, for whole trials, that of the study's median trial."""
    durations_s = np.array([trial.duration_s for _, trial in windows.trials])
    single = windows.window_s is None or np.allclose(durations_s, windows.window_s)
    if normalise == "trial" and single:
        raise InputError(
            "A trial cannot be normalised against itself when it is a single window. "
            "Set a shorter window, or normalise against the person."
        )
    return windows.window_s or float(np.median(durations_s))


def check_baselines(windows: Windows) -> None:
    if not any(_baselines(visit) for visit in windows.study.visits):
        raise InputError(
            "No trial has the role “baseline”, so there is no baseline to normalise against. "
            "Give the rest period that role, or normalise against the person."
        )


def reference_windows(
    normalise: Normalisation, visit: Visit, pieces: Iterable[Signal], length_s: float
) -> Floats:
    """Starts and ends, in two rows. A period shorter than `length_s` is one window."""
    periods: list[Span] = []
    if normalise == "baseline":
        periods = _baselines(visit)
    elif normalise == "person":
        periods = [(piece.start_s, piece.end_s) for piece in pieces]
    elif normalise == "trial":
        periods = [(t.start_s, t.end_s) for t in visit.trials if t.role is TrialRole.STIMULUS]
    tiles = [np.empty((2, 0))]
    for start_s, end_s in periods:
        last_s = max(end_s - length_s, start_s)
        # Overlap beyond half adds next to nothing, except where there is room for few windows.
        coarse_s = min(length_s / 2, (last_s - start_s) / _ENOUGH_WINDOWS)
        starts_s = np.arange(start_s, last_s + 1e-6, max(min(length_s, _FINE_STEP_S), coarse_s))
        tiles.append(np.array([starts_s, np.minimum(starts_s + length_s, end_s)]))
    return np.hstack(tiles)


def change_from(values: Floats, reference: Floats) -> Floats:
    return values - mean(reference)


def z_scores(values: Floats, reference: Floats) -> Floats:
    """A feature that never varies in the reference scores 0."""
    centre = mean(reference)
    spread = np.sqrt(mean((reference - centre) ** 2))
    return (values - centre) / np.where(spread > FINEST_SPREAD * np.abs(centre), spread, np.inf)


def _baselines(visit: Visit) -> list[Span]:
    return [
        (trial.start_s, trial.end_s) for trial in visit.trials if trial.role is TrialRole.BASELINE
    ]
