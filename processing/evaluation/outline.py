"""A study without its arrays: enough to offer methods, check settings and estimate time."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np

from processing.evaluation.attributes import attribute_classes
from processing.evaluation.targets import Target, TargetKind
from processing.kinds import Kind
from processing.schedule import Slot
from processing.study import Scale, Study, TrialRole
from processing.windows import windows_within


@dataclass(frozen=True)
class TrialOutline:
    participant: str
    stimulus: str
    duration_s: float
    condition: str = ""
    emotion: str = ""
    visit: str = ""
    onset_s: float = 0
    resumed_s: float = 0
    visit_started_at: datetime | None = None

    @property
    def slot(self) -> Slot:
        times_s = self.onset_s, self.duration_s, self.resumed_s
        return Slot(self.participant, self.visit, *times_s, self.visit_started_at)


@dataclass(frozen=True, eq=False)
class Outline:
    channels: Mapping[str, Kind]  # as in `Study.channels`
    dimensions: Mapping[str, Scale | None]  # each rated dimension and its usual scale
    trials: tuple[TrialOutline, ...]  # those whose role is stimulus
    attributes: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by participant

    @classmethod
    def of(cls, study: Study) -> "Outline":
        shown = [
            (visit, trial)
            for visit in study.visits
            for trial in visit.trials
            if trial.role is TrialRole.STIMULUS
        ]
        scales = Counter((r.dimension, r.scale) for _, trial in shown for r in trial.ratings)
        return cls(
            study.channels,
            dict(key for key, _ in reversed(scales.most_common())),
            tuple(
                TrialOutline(
                    v.participant,
                    t.stimulus,
                    t.duration_s,
                    t.condition,
                    t.emotion,
                    v.name,
                    t.onset_s,
                    t.resumed_s,
                    v.started_at,
                )
                for v, t in shown
            ),
            {visit.participant: visit.attributes for visit in study.visits},
        )

    @cached_property
    def kinds(self) -> set[Kind]:
        return set(self.channels.values())

    @cached_property
    def participants(self) -> list[str]:
        return sorted({trial.participant for trial in self.trials})

    @cached_property
    def stimuli(self) -> list[str]:
        return sorted({trial.stimulus for trial in self.trials})

    @cached_property
    def conditions(self) -> list[str]:
        return sorted({trial.condition for trial in self.trials} - {""})

    @cached_property
    def emotions(self) -> list[str]:
        return sorted({trial.emotion for trial in self.trials} - {""})

    @cached_property
    def attribute_names(self) -> list[str]:
        return sorted(
            {name for code in self.participants for name in self.attributes.get(code, {})}
        )

    def groups(self, attribute: str) -> dict[str, str]:
        """Each participant's class."""
        people = {code: self.attributes.get(code, {}) for code in self.participants}
        return attribute_classes(people, attribute)

    def labels(self, target: Target) -> list[str]:
        """Each trial's class, or "" where it has none or that takes its ratings."""
        if target.kind is TargetKind.ATTRIBUTE:
            groups = self.groups(target.noun)
            return [groups.get(trial.participant, "") for trial in self.trials]
        return ["" if target.dimensions else getattr(t, target.name) for t in self.trials]

    def window_count(self, window_s: float | None, step_s: float | None = None) -> int:
        if window_s is None:
            return len(self.trials)
        durations_s = np.array([trial.duration_s for trial in self.trials])
        return int(windows_within(durations_s, window_s, step_s or window_s).sum())
