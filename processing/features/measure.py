"""Chosen features of one channel, over any stretches of one visit."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from processing.features import family
from processing.features.axes import stand_ins
from processing.features.clean import Cleaning
from processing.features.definitions import Feature, Group
from processing.features.settings import CleaningSettings
from processing.features.windowed import Windowed
from processing.signals import Floats, Ints, Mask, Signal
from processing.study import Study, Visit
from processing.workspace import Arrays, Workspace

FORMAT_VERSION = 2
LEAST_COVERAGE = 0.8


def long_enough(feature: Feature, length_s: Floats) -> Mask:
    return length_s + 1e-6 >= feature.shortest_window_s


@dataclass(frozen=True, eq=False)
class Measured:
    values: Floats  # a row for each stretch, a column for each feature
    unusable: Mapping[str, Mask]  # the stretches without signal, by reason

    @property
    def lost(self) -> Mask:
        return np.asarray(np.any(list(self.unusable.values()), axis=0))


@dataclass(frozen=True, eq=False)
class Measurer:
    study: Study
    channel: str
    features: Mapping[Feature, Group]
    workspace: Workspace
    settings: CleaningSettings | None

    def pieces(self, visit: Visit) -> list[Signal]:
        """The channel's or, in a visit that lacks it, those of an axis that stands in."""
        found = (self.study.pieces(visit, key) for key in (self.channel, *self._stand_ins))
        return next(filter(None, found), [])

    def measure(self, visit: Visit, start_s: Floats, end_s: Floats) -> Measured:
        measured = self._measure(visit, start_s, end_s)
        shared = np.flatnonzero([group.whole_sensor for group in self.features.values()])
        for axis in self._stand_ins:
            if len(rows := np.flatnonzero(measured.lost)):
                other = replace(self, channel=axis)._measure(visit, start_s[rows], end_s[rows])
                measured.values[np.ix_(rows, shared)] = other.values[:, shared]
                for mask in measured.unusable.values():
                    mask[rows] &= other.lost
        return measured

    @property
    def _stand_ins(self) -> list[str]:
        wanted = any(group.whole_sensor for group in self.features.values())
        return stand_ins(self.channel, self.study.channels) if wanted else []

    def _measure(self, visit: Visit, start_s: Floats, end_s: Floats) -> Measured:
        values = np.full((len(start_s), len(self.features)), np.nan)
        pieces = self.study.pieces(visit, self.channel)
        owner = best_piece(pieces, start_s, end_s)
        unusable = {"The channel was not recorded then.": owner < 0}
        for number, piece in enumerate(pieces):
            rows = np.flatnonzero(owner == number)
            if not len(rows):
                continue
            cleaning = Cleaning(piece, visit.signals, self.settings)
            spans = np.array([start_s[rows], end_s[rows]], float)
            names = [(feature.name, feature.shortest_window_s) for feature in self.features]
            digest = hashlib.sha256(spans.tobytes()).hexdigest()
            found = self.workspace.cache.arrays(
                ("features", FORMAT_VERSION, cleaning.key, names, digest),
                partial(self._compute, cleaning, *spans),
            )
            values[rows] = found["values"]
            reason = str(found["problem"]) or "Too much of the window is missing or an artefact."
            unusable.setdefault(reason, np.zeros(len(start_s), bool))[rows] = ~found["covered"]
        return Measured(values, unusable)

    def _compute(self, cleaning: Cleaning, start_s: Floats, end_s: Floats) -> Arrays:
        cleaned = cleaning.result(self.workspace)
        covered = _is_covered(cleaned.signal, start_s, end_s) & cleaned.is_usable(start_s, end_s)
        values = np.full((len(start_s), len(self.features)), np.nan)
        if covered.any():
            start_s, end_s = start_s[covered], end_s[covered]
            if not family(cleaned.signal.kind).repairs:
                cleaned = replace(cleaned, signal=cleaned.trusted)
            computed = {
                group: group.compute(cleaned, start_s, end_s)
                for group in set(self.features.values())
            }
            for place, (feature, group) in enumerate(self.features.items()):
                column = computed[group][feature.name]
                valid = np.isfinite(column) & long_enough(feature, end_s - start_s)
                values[covered, place] = np.where(valid, column, np.nan)
        return {"values": values, "covered": covered, "problem": np.array(cleaned.problem)}


def best_piece(pieces: list[Signal], start_s: Floats, end_s: Floats) -> Ints:
    """For each stretch, the number of the piece that holds most of it, or -1."""
    owner, most_s = np.full(len(start_s), -1), np.zeros(len(start_s))
    for number, piece in enumerate(pieces):
        overlap_s = np.minimum(end_s, piece.end_s) - np.maximum(start_s, piece.start_s)
        owner[overlap_s > most_s] = number
        most_s = np.maximum(most_s, overlap_s)
    return owner


def _is_covered(signal: Signal, start_s: Floats, end_s: Floats) -> Mask:
    present = Windowed.of_signal(signal, start_s, end_s).count
    expected = np.floor((end_s - start_s) * signal.rate_hz + 1e-6)
    return present >= np.maximum(LEAST_COVERAGE * expected, 1)
