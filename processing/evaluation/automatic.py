"""Settles automatic settings for each fold, without the ratings that it is tested on."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from processing.evaluation.label_spread import LabelSpread
from processing.evaluation.labels import label_windows
from processing.evaluation.planning import Plan
from processing.evaluation.protocols import Protocol
from processing.evaluation.splits import Split
from processing.evaluation.task import Task
from processing.windows import Windows

Choice = Mapping[str, str]  # a value for each setting that was "auto"


class Automatic:
    def __init__(self, plan: Plan, windows: Windows) -> None:
        self._plan, self._windows = plan, windows
        self.labels = [label_windows(windows, target, plan.settings) for target in plan.targets]
        self._spreads = {each.target.name: LabelSpread.of(windows, each) for each in self.labels}

    @property
    def likeliest(self) -> Choice:
        """From everyone's labels. It only says what to prepare first."""
        return self._settle(self._spreads[self._plan.targets[0].name])

    def for_split(self, task: Task, split: Split) -> Choice:
        target, protocol = task.labels.target, task.plan.protocol
        spread, showings = self._spreads[target.name], self._windows.showing_index
        # Who was given which condition, or is of which group, is a fact of the design.
        if not target.dimensions or protocol is Protocol.AS_PUBLISHED:
            return self._settle(spread)
        if protocol is Protocol.PERSONAL:  # one person's few trials would choose by chance
            return self._settle(spread[~np.isin(spread.showing, showings[split.test])])
        trained = np.bincount(showings[split.train], minlength=len(self._windows.trials)) > 0
        return self._settle(spread[trained[spread.showing]])

    def _settle(self, spread: LabelSpread) -> Choice:
        return self._plan.description.settle(self._plan.settings, self._plan.protocol, spread)


def settled(plan: Plan, choice: Choice) -> Plan:
    return replace(plan, settings=plan.settings.model_copy(update=choice))
