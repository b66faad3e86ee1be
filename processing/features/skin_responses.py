"""Skin conductance responses to events, scored by those that begin within a latency window."""

from typing import Literal

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.errors import InputError
from processing.features.definitions import Feature
from processing.features.windowed import Windowed
from processing.signals import Floats, Signal, Span

Scoring = Literal["deconvolution", "trough-to-peak"]

SCORES = (
    Feature(
        "magnitude",
        "Response magnitude",
        "{unit}",
        "Summed amplitude of the responses that begin in the latency window; 0 for none.",
    ),
    Feature(
        "amplitude",
        "Response amplitude",
        "{unit}",
        "Summed amplitude of the responses that begin in the latency window; missing for none.",
    ),
    Feature("latency", "Response latency", "s", "Time from the event until a response begins."),
    Feature(
        "frequency",
        "Response frequency",
        "",
        "1 if a response begins in the latency window, or else 0.",
    ),
    Feature("count", "Number of responses", "", "How many begin in the latency window."),
)

_MARKS = {"deconvolution": "deconvolved", "trough-to-peak": "responses"}
_BEGUN = 0.05  # of its height, as for a deconvolved response
_STEPS = 100
_PEAK_S = 2.0  # a response that begins as the window closes needs about this long to be seen


def score_events(
    cleaned: Cleaned,
    events_s: Floats,
    latency_s: Span = (1.0, 4.0),
    method: Scoring = "deconvolution",
) -> dict[str, Floats]:
    """Each of `SCORES` for each event. Where a response could have been missed, all are NaN."""
    if not 0 <= latency_s[0] < latency_s[1]:
        raise InputError("The latency window must start at or after the event, and end later.")
    events_s = np.asarray(events_s, float)
    if _MARKS[method] not in cleaned.marks:
        return {score.name: np.full(len(events_s), np.nan) for score in SCORES}
    marks = cleaned.marks[_MARKS[method]]
    onsets_s = marks.times_s - marks.values["rise_time_s"]
    if method == "trough-to-peak" and len(onsets_s):
        onsets_s = _begun_s(cleaned.signal, onsets_s, marks.times_s)
    order = np.argsort(onsets_s)
    start_s, end_s = events_s + latency_s[0], events_s + latency_s[1]
    sizes = Windowed.of_marks(onsets_s[order], marks.values["amplitude"][order], start_s, end_s)
    answered = sizes.count > 0
    scores = {
        "magnitude": sizes.sum,
        "amplitude": np.where(answered, sizes.sum, np.nan),
        "latency": Windowed(onsets_s[order], sizes.first, sizes.stop).min - events_s,
        "frequency": answered,
        "count": sizes.count,
    }
    signal = cleaned.trusted
    watched = Windowed.of_signal(signal, start_s, end_s + _PEAK_S)
    whole = (watched.count == watched.stop - watched.first) & (start_s >= signal.start_s)
    whole &= end_s + _PEAK_S <= signal.end_s
    return {name: np.where(whole, values, np.nan) for name, values in scores.items()}


def _begun_s(level: Signal, feet_s: Floats, peaks_s: Floats) -> Floats:
    """When each rise passes a small share of its height. Smoothing moves its foot 0.4 s early."""
    times_s = np.linspace(feet_s, peaks_s, _STEPS + 1, axis=1)
    heights = np.interp(times_s, level.times_s, level.values)
    risen = heights - heights[:, :1]
    below = (risen < _BEGUN * risen[:, -1:]).sum(axis=1)
    return feet_s + (peaks_s - feet_s) * (below - 0.5).clip(min=0) / _STEPS
