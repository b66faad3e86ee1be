"""One feature of the table, by stimulus, condition or participant."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from processing.findings import Axis, Block, Cell, Chart, Series, Table
from processing.signals import Floats
from studies.catalog.models import natural_key
from studies.quality.models import FeatureRows
from studies.quality.table import FIRST_FEATURE, open_rows

GROUPINGS = ("stimulus", "condition", "participant")
NO_CONDITION = "No condition"
_MOST_LINES = 8
_MOST_TIMES = 300


@dataclass(frozen=True, eq=False)
class TrialValues:
    """One feature over one trial's windows."""

    participant: str
    visit_id: int
    stimulus: str
    condition: str
    onset_s: float
    end_s: float  # of its last window
    middle_s: Floats  # of each window, from the onset
    values: Floats

    @property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))

    @property
    def mean(self) -> float | None:
        return float(np.nanmean(self.values)) if self.count else None


def read_feature(people: Sequence[FeatureRows], place: int) -> list[TrialValues]:
    found = []
    for person in people:
        trial, start_s, end_s, values = open_rows(person)[[0, 1, 2, FIRST_FEATURE + place]]
        bounds = np.searchsorted(trial, np.arange(len(person.trials) + 1))
        for about, first, stop in zip(person.trials, bounds, bounds[1:], strict=False):
            onset_s = about["trial_onset_s"]
            found.append(
                TrialValues(
                    person.participant.code,
                    about["visit_id"],
                    about["stimulus"],
                    about["condition"] or NO_CONDITION,
                    onset_s,
                    float(end_s[stop - 1]),
                    (start_s[first:stop] + end_s[first:stop]) / 2 - onset_s,
                    values[first:stop],
                )
            )
    return found


def names(trials: Sequence[TrialValues], grouping: str) -> list[str]:
    return sorted({getattr(trial, grouping) for trial in trials}, key=natural_key)


def feature_blocks(
    trials: Sequence[TrialValues], column: Mapping[str, str], by: str
) -> list[Block]:
    groups: dict[str, list[TrialValues]] = {name: [] for name in names(trials, by)}
    for trial in trials:
        groups[getattr(trial, by)].append(trial)
    measured = {name: [t for t in own if t.count] for name, own in groups.items()}
    measured = {name: own for name, own in measured.items() if own}
    axis = Axis(
        label=f"{column['label']} ({column['unit']})" if column["unit"] else column["label"]
    )
    blocks: list[Block] = []
    if measured:
        over_time = any(len(trial.values) > 1 for trial in trials)
        blocks.append(_spread(measured, axis, by, over_time))
        blocks += [_time_course(measured, axis)] if over_time else []
    return [*blocks, _summary(groups, by)]


def _spread(groups: Mapping[str, list[TrialValues]], axis: Axis, by: str, half: bool) -> Chart:
    x: list[Cell] = [name for name, own in groups.items() for _ in own]
    y = [trial.mean for own in groups.values() for trial in own]
    return Chart(
        title=f"By {by}",
        note="The spread of the trials' means.",
        x=Axis(format="text"),
        y=axis,
        series=[Series(name="Trials", mark="box", x=x, y=y, colour="model")],
        size="half" if half and len(groups) <= _MOST_LINES else "full",
    )


def _time_course(groups: Mapping[str, list[TrialValues]], axis: Axis) -> Chart:
    few = len(groups) <= _MOST_LINES
    lines = groups if few else {"All trials": [t for own in groups.values() for t in own]}
    return Chart(
        title="Through the trial",
        note="The mean of the trials, until more than half of them have ended.",
        x=Axis(label="Window's middle, from the trial's onset (s)"),
        y=axis,
        series=[_mean_line(name, own) for name, own in lines.items()],
        size="half" if few else "full",
    )


def _mean_line(name: str, trials: Sequence[TrialValues]) -> Series:
    values = np.concatenate([trial.values for trial in trials])
    times_s = np.concatenate([trial.middle_s for trial in trials]).round(3)
    # Past this, the line would jump to the level of whichever few trials went on.
    ends_s = sorted(trial.middle_s[~np.isnan(trial.values)][-1].round(3) for trial in trials)
    known = ~np.isnan(values) & (times_s <= ends_s[len(ends_s) // 2])
    distinct, place = np.unique(times_s[known], return_inverse=True)
    bins = place // -(-len(distinct) // _MOST_TIMES)
    x, y = (np.bincount(bins, each[known]) / np.bincount(bins) for each in (times_s, values))
    mark: Any = "line" if len(x) > 20 else "line+points"
    return Series(name=name, mark=mark, x=x.tolist(), y=y.tolist())


def _summary(groups: Mapping[str, list[TrialValues]], by: str) -> Table:
    rows: list[list[Cell]] = []
    for name, own in groups.items():
        means = [mean for trial in own if (mean := trial.mean) is not None]
        windows = sum(len(trial.values) for trial in own)
        rows.append(
            [
                name,
                len({trial.participant for trial in own if trial.count}),
                len(means),
                sum(trial.count for trial in own) / windows,
                float(np.mean(means)) if means else None,
                float(np.std(means, ddof=1)) if len(means) > 1 else None,
                float(np.median(means)) if means else None,
            ]
        )
    columns = [
        Axis(label=by.capitalize(), format="text"),
        *(Axis(label=label, format="integer") for label in ("Participants", "Trials")),
        Axis(label="Windows with a value", format="percent"),
        *(Axis(label=label) for label in ("Mean", "SD", "Median")),
    ]
    note = "Each trial with a value counts once, by its mean."
    return Table(title="Summary", note=note, columns=columns, rows=rows)


def missing_blocks(people: Sequence[FeatureRows], column: Mapping[str, str]) -> list[Block]:
    causes: dict[str, dict[str, int]] = defaultdict(dict)
    for person in people:
        for channel, features, windows, reason in person.missing:
            if channel == column["channel"] and column["name"] in features:
                causes[reason][person.participant.code] = windows
    rows: list[list[Cell]] = [
        [
            reason,
            sum(counts.values()),
            ", ".join(
                f"{code} ({counts[code]:,})"
                for code in sorted(counts, key=counts.__getitem__, reverse=True)
            ),
        ]
        for reason, counts in causes.items()
    ]
    columns = [
        Axis(label="Why", format="text"),
        Axis(label="Windows", format="integer"),
        Axis(label="Whose", format="text"),
    ]
    note = "Over all of these participants' trials."
    return [Table(title="Missing values", note=note, columns=columns, rows=rows)] if rows else []
