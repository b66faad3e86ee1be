"""Where a label varies, from which a run's automatic settings are settled."""

from functools import cached_property

import numpy as np

from processing.evaluation.labels import label_windows
from processing.evaluation.settings import RunSettings
from processing.evaluation.targets import Target
from processing.schedule import codes
from processing.signals import Floats, Ints, Texts
from processing.windows import Windows

_NEARLY_ALL = 0.8  # of the label's variance
_ALL = 0.95
_FEW_PEOPLE = 5


class LabelSpread:
    """Reading every rating takes time, so each answer is worked out only if it is asked for."""

    def __init__(self, windows: Windows, target: Target, settings: RunSettings) -> None:
        self._windows, self._target, self._settings = windows, target, settings

    @cached_property
    def between_people(self) -> bool:
        """Scaling by the person would erase it."""
        windows = self._windows
        few = windows[np.isin(windows.participant, np.unique(windows.participant)[:_FEW_PEOPLE])]
        # A few people who each meet several conditions settle it.
        if len(few) and codes(few.participant, few.condition).max() > codes(few.participant).max():
            sample = LabelSpread(few, self._target, self._settings)
            if sample._share(few.participant) < _NEARLY_ALL / 2:
                return False
        return self._share(windows.participant) >= _NEARLY_ALL

    @property
    def fixed_by_trial(self) -> bool:
        """Scaling by the trial would erase it."""
        return self._share(self._windows.showing_index) >= _ALL

    @property
    def fixed_by_clip(self) -> bool:
        """Telling a model the clip would tell it the answer."""
        return self._share(self._windows.stimulus) >= _ALL

    @cached_property
    def _labels(self) -> tuple[Floats, int]:
        labels = label_windows(self._windows, self._target, self._settings)
        return labels.values, len(labels.target.classes)

    def _share(self, groups: Ints | Texts) -> float:
        """Of the variance; NaN where there is none."""
        values, classes = self._labels
        known = np.isfinite(values)
        if not known.any() or not np.ptp(values := values[known]):
            return np.nan
        group = codes(groups[known])
        columns = np.eye(classes)[values.astype(int)].T if classes else values[None]
        means = np.array([(np.bincount(group, own) / np.bincount(group))[group] for own in columns])
        return float(means.var(axis=1).sum() / columns.var(axis=1).sum())
