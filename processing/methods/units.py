"""The units of channels that a method reads as they are, which its saved model depends on."""

from collections.abc import Collection

import numpy as np

from processing.windows import Windows


def shared_units(windows: Windows, channels: Collection[str]) -> dict[str, str]:
    """By channel. Refuses one whose unit differs between people."""
    study = windows.study
    for channel in channels:
        study.check_unit(channel, np.unique(windows.participant).tolist())
    return {
        channel: piece.unit or "a.u."
        for visit, _ in windows.by_visit()
        for channel in channels
        for piece in study.pieces(visit, channel)
    }
