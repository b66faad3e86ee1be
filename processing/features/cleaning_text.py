"""How a study's signals were cleaned, in words. A test checks the cut-offs against the code."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from processing.arrays import release
from processing.features.definitions import load
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.signals import Signal
from processing.study import Study


class CleaningWords(NamedTuple):
    text: str  # "{filtered}" stands for as much of the band as the recording's rate can hold
    low_hz: float | None = None
    high_hz: float | None = None


_BEATS = (
    "were detected, and intervals beside ectopic, missed or misshapen beats were kept out of "
    "variability measures"
)
CLEANING = {
    Kind.ECG: CleaningWords(
        f"was {{filtered}}, with any mains hum removed; R peaks {_BEATS}", 0.5, 40
    ),
    Kind.PPG: CleaningWords(f"was {{filtered}}; systolic peaks {_BEATS}", 0.5, 8),
    Kind.EDA: CleaningWords("had sudden jumps repaired, and was {filtered}", high_hz=1),
    Kind.TEMPERATURE: CleaningWords(
        "had impossible readings removed, and was {filtered}", high_hz=1
    ),
    Kind.RESPIRATION: CleaningWords(
        "had jolts removed and was {filtered}; breaths were found between 0.05 and 1 Hz", high_hz=2
    ),
    Kind.EMG: CleaningWords(
        "was {filtered}, with any mains hum removed, and its envelope was the root mean square "
        "over 0.1 s",
        low_hz=20,
    ),
    Kind.EEG: CleaningWords(
        "was {filtered}, with any mains hum removed; segments with large swings were left out, "
        "and there was no re-referencing or ICA",
        0.5,
        48,
    ),
    Kind.EOG: CleaningWords("was {filtered}, with any mains hum removed", 0.1, 20),
    Kind.PUPIL: CleaningWords("had blinks and spikes bridged, and was {filtered}", high_hz=4),
    Kind.GAZE: CleaningWords("had blinks bridged, and was {filtered}", high_hz=40),
    Kind.ACCELERATION: CleaningWords(
        "was {filtered} to remove gravity, and its axes were joined", 0.5
    ),
    Kind.HEART_RATE: CleaningWords("was taken as the device gave it, without impossible values"),
    Kind.BEAT_INTERVAL: CleaningWords(
        "was taken as the device gave it, without impossible or ectopic intervals"
    ),
}
_UNFILTERED = "was not filtered"
_ZERO_PHASE = "Filters were zero-phase, and Butterworth unless stated."
_SPLIT = "Skin conductance was deconvolved into tonic and phasic parts (Benedek & Kaernbach, 2010)."
_NEEDS_SPLIT = re.compile(r"eda\b.*\.((tonic|phasic)_\w+|response_(total|amplitude))")
_ENVELOPE = "was recorded as an envelope, and was only smoothed, as the root mean square over 0.1 s"


def cleaning_words(signal: Signal) -> str:
    if signal.kind is Kind.EMG:
        rectified = load("processing.cleaning.emg:is_rectified")(signal)
        release(signal.values)
        if rectified:
            return _ENVELOPE
    words = CLEANING.get(signal.kind, CleaningWords(_UNFILTERED))
    holds = load("processing.cleaning.filters:holds")
    low, high = (hz if hz and holds(signal, hz) else None for hz in words[1:])
    if low and high:
        return words.text.format(filtered=f"band-passed at {low:g} to {high:g} Hz")
    one_side = f"{'high' if low else 'low'}-passed at {low or high or 0:g} Hz"
    return words.text.format(filtered=one_side if low or high else "not filtered")


def cleaning_sentence(label: str, signals: Sequence[Signal], steps: str = "") -> str:
    """Of one channel's recordings. `steps` is for a method that prepares them in its own way."""
    rates = [signal.rate_hz for signal in signals]
    span = " to ".join(dict.fromkeys(f"{end:.4g}" for end in (min(rates), max(rates))))
    ways = Counter(steps or cleaning_words(signal) for signal in signals).most_common()
    if len(ways) == 1:
        return f"{label} ({span} Hz) {ways[0][0]}."
    each = (f"In {count} of them it {way}." for way, count in ways)
    return f"{label} ({span} Hz) had {len(signals)} recordings. {' '.join(each)}"


def cleaning_paragraph(
    study: Study,
    channels: Iterable[str],
    features: Iterable[str],
    steps: Mapping[Kind, str] | None = None,
) -> str:
    """`features` are the keys of those read. `steps` is for a method that filters its own way."""
    sentences = []
    for key in channels:
        own = "" if steps is None else steps.get(Kind.of_channel(key), _UNFILTERED)
        if pieces := [piece for visit in study.visits for piece in study.pieces(visit, key)]:
            sentences.append(cleaning_sentence(channel_label(key), pieces, own))
    sentences += [_ZERO_PHASE] * any("-passed" in each for each in sentences)
    return " ".join(sentences + [_SPLIT] * any(map(_NEEDS_SPLIT.fullmatch, features)))
