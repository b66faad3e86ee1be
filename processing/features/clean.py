"""The one cached cleaning step that features, methods and pages all share."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from processing.arrays import release
from processing.cleaning.cleaned import Cleaned, Flag, flag
from processing.cleaning.gaps import within, without_artefacts
from processing.features import family
from processing.features.definitions import load
from processing.features.settings import CleaningSettings
from processing.signals import Signal
from processing.workspace import Workspace

FORMAT_VERSION = 2
_SHORTEST_S = 1.0


class Cleaning:
    """One signal's cleaning, not yet done. `key` identifies all that its result depends on."""

    def __init__(
        self, signal: Signal, others: Iterable[Signal], settings: CleaningSettings | None
    ) -> None:
        self.signal = signal
        self._family = family(signal.kind)
        self._companions = [
            other
            for other in others
            if other is not signal
            and other.start_s < signal.end_s
            and other.end_s > signal.start_s
            and self._family.is_companion(signal, other)
        ]
        settings = settings or CleaningSettings()
        self._settings = {name: getattr(settings, name) for name in self._family.settings}
        fingerprints = [each.fingerprint for each in (signal, *self._companions)]
        self.key = ("cleaned", FORMAT_VERSION, self._family.version, fingerprints, self._settings)

    def result(self, workspace: Workspace) -> Cleaned:
        arrays = workspace.cache.arrays(self.key, lambda: self._compute().to_arrays())
        for signal in (self.signal, *self._companions):
            release(signal.values)  # or a run would hold every raw recording that it has read
        return Cleaned.from_arrays(arrays, self.signal)

    def _compute(self) -> Cleaned:
        signal = without_artefacts(self.signal)
        marked = tuple(Flag(*span, "Marked as artefact") for span in signal.edits.artefacts)
        if problem := _problem(signal):
            return replace(Cleaned.unusable(signal, problem), flags=marked)
        companions = [c for c in map(without_artefacts, self._companions) if not _problem(c)]
        cleaned = load(self._family.cleaner)(signal, companions, **self._settings)
        flags = (*cleaned.flags, *marked)
        explained = within(cleaned.signal, (span[:2] for span in flags))
        gaps = flag(cleaned.signal, np.isnan(cleaned.signal.values) & ~explained, "Missing samples")
        return replace(cleaned, flags=tuple(sorted(flags + gaps)))


def clean(
    signal: Signal,
    others: Iterable[Signal] = (),
    workspace: Workspace | None = None,
    settings: CleaningSettings | None = None,
) -> Cleaned:
    """`others` are the visit's signals, from which the family takes any that it needs."""
    return Cleaning(signal, others, settings).result(workspace or Workspace())


def _problem(signal: Signal) -> str:
    present = np.count_nonzero(~np.isnan(signal.values))
    if present < max(_SHORTEST_S * signal.rate_hz, 2):
        return "The channel holds almost no usable samples."
    if np.fmin.reduce(signal.values) == np.fmax.reduce(signal.values):
        return "The channel is flat: its sensor may not have been connected."
    return ""
