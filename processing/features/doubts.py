"""Questions about a study's signals that a run should raise, whichever method reads them."""

from collections.abc import Mapping
from dataclasses import replace

from processing.cleaning.gaps import with_values
from processing.features.clean import Cleaning, clean
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.signals import Signal
from processing.study import Study, Visit
from processing.workspace import Workspace

_EXCERPT_S = 60  # shows a heart rate, and costs little where a method does no cleaning


def doubt_notes(study: Study, channels: Mapping[str, Kind], workspace: Workspace) -> list[str]:
    notes = []
    for channel in (key for key, kind in channels.items() if kind in (Kind.ECG, Kind.PPG)):
        doubts = [
            _doubt(piece, visit, workspace)
            for visit in study.visits
            for piece in study.pieces(visit, channel)
        ]
        label = channel_label(channel)
        notes += [
            f"{label}, in {doubts.count(doubt)} of {len(doubts)} recordings: {doubt}"
            for doubt in sorted(set(doubts) - {""})
        ]
    return notes


def _doubt(piece: Signal, visit: Visit, workspace: Workspace) -> str:
    if workspace.cache.holds((whole := Cleaning(piece, visit.signals, None)).key):
        return whole.result(workspace).doubt
    return clean(_middle(piece), workspace=workspace).doubt


def _middle(signal: Signal) -> Signal:
    length = round(_EXCERPT_S * signal.rate_hz)
    first = max((len(signal.values) - length) // 2, 0)
    excerpt = with_values(signal, signal.values[first : first + length])
    return replace(excerpt, start_s=signal.start_s + first / signal.rate_hz)
