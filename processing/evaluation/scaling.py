"""Settles `normalise=auto`: scaling by the person erases a label that differs between people."""

from dataclasses import replace

import numpy as np

from processing.evaluation.arms import chosen_windows
from processing.evaluation.labels import label_windows
from processing.evaluation.planning import Plan
from processing.schedule import codes
from processing.study import Study
from processing.windows import Windows

_NEARLY_ALL = 0.8  # of the label's variance
_FEW_PEOPLE = 5


def with_scaling_chosen(study: Study, plan: Plan) -> Plan:
    if getattr(plan.settings, "normalise", None) != "auto":
        return plan
    windows = chosen_windows(study, plan)
    few = windows[np.isin(windows.participant, plan.outline.participants[:_FEW_PEOPLE])]
    # Reading every rating takes time. A few people who each meet several conditions settle it.
    crossed = (
        len(few) and codes(few.participant, few.condition).max() > codes(few.participant).max()
    )
    within = crossed and 0 <= _share_between(few, plan) < _NEARLY_ALL / 2
    between = not within and _share_between(windows, plan) >= _NEARLY_ALL
    chosen = {"normalise": "none" if between else "person"}
    return replace(plan, settings=plan.settings.model_copy(update=chosen))


def _share_between(windows: Windows, plan: Plan) -> float:
    """Of the first target's variance; NaN where it has none."""
    labels = label_windows(windows, plan.targets[0], plan.settings)
    known, classes = np.isfinite(labels.values), len(labels.target.classes)
    values, person = labels.values[known], codes(windows.participant[known])
    if not len(values) or not np.ptp(values):
        return np.nan
    columns = np.eye(classes)[values.astype(int)].T if classes else values[None]
    means = np.array([(np.bincount(person, own) / np.bincount(person))[person] for own in columns])
    return float(means.var(axis=1).sum() / columns.var(axis=1).sum())
