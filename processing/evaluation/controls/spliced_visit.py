"""A visit made of only the starts of some trials, with gaps between them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from processing.arrays import release
from processing.signals import Edits, Signal
from processing.study import Trial, Visit

_GAP_S = 6.0  # too long for cleaning to bridge
_MOST_COPIED = 100_000  # samples


def spliced(visit: Visit, trials: Sequence[Trial], length_s: float) -> Visit:
    moved = [
        replace(trial, onset_s=n * (length_s + _GAP_S), duration_s=min(trial.duration_s, length_s))
        for n, trial in enumerate(trials)
    ]
    channels = defaultdict(list)
    for old, new in zip(trials, moved, strict=True):
        for signal in visit.signals:
            if len((piece := _piece(signal, old.onset_s, new)).values) > 1:
                channels[signal.name, signal.kind, signal.unit, signal.rate_hz].append(piece)
    signals = tuple(signal for pieces in channels.values() for signal in _joined(pieces))
    return replace(visit, signals=signals, trials=tuple(moved))


def _piece(signal: Signal, from_s: float, trial: Trial) -> Signal:
    first, stop = signal.index_at(np.array([from_s, from_s + trial.duration_s])).tolist()
    shift_s, until_s = trial.onset_s - from_s, from_s + trial.duration_s

    def moved(times_s: Sequence[float]) -> tuple[float, ...]:
        return tuple(t + shift_s for t in times_s if from_s <= t <= until_s)

    spans = (moved([max(a, from_s), min(b, until_s)]) for a, b in signal.edits.artefacts)
    return replace(
        signal,
        values=signal.values[first:stop],
        start_s=signal.start_s + first / signal.rate_hz + shift_s,
        edits=Edits(
            tuple((span[0], span[1]) for span in spans if len(span) == 2),
            moved(signal.edits.added_beats_s),
            moved(signal.edits.removed_beats_s),
        ),
        checksum=signal.checksum and f"{signal.checksum}[{first}:{stop}]",
    )


def _joined(pieces: Sequence[Signal]) -> Sequence[Signal]:
    """Small pieces are quicker to clean as one. Large ones stay views of their files."""
    start_s, rate_hz = min(piece.start_s for piece in pieces), pieces[0].rate_hz
    firsts = [round((piece.start_s - start_s) * rate_hz) for piece in pieces]
    length = max(first + len(piece.values) for first, piece in zip(firsts, pieces, strict=True))
    if length > _MOST_COPIED:
        return pieces
    values = np.full(length, np.nan, pieces[0].values.dtype)
    for first, piece in zip(firsts, pieces, strict=True):
        values[first : first + len(piece.values)] = piece.values
        release(piece.values)
    edits = Edits(
        tuple(span for piece in pieces for span in piece.edits.artefacts),
        tuple(time_s for piece in pieces for time_s in piece.edits.added_beats_s),
        tuple(time_s for piece in pieces for time_s in piece.edits.removed_beats_s),
    )
    return [replace(pieces[0], values=values, start_s=start_s, edits=edits, checksum="")]
