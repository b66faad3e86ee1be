"""One feature of the table, by stimulus, condition or participant."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from processing.findings import Axis, Block, Cell, Chart, ChartSeries, Table
from processing.names import natural_key
from processing.signals import Floats, Ints
from studies.quality.table import FIRST_FEATURE, OwnRows

GROUPINGS = ("stimulus", "condition", "participant")
NO_CONDITION = "No condition"
_MOST_LINES = 8
_MOST_TIMES = 300


class TrialMean(NamedTuple):
    """One feature over one trial's windows."""

    number: int
    participant: str
    visit_id: int
    stimulus: str
    condition: str
    start_s: float  # of its first window
    end_s: float  # of its last
    windows: int
    measured: int  # windows with a value
    mean: float | None


@dataclass(frozen=True, eq=False)
class Course:
    """Every window that has a value, by trial and then in time order."""

    trial: Ints  # its number
    middle_s: Floats  # from the trial's onset
    values: Floats


def read_feature(people: Sequence[OwnRows], place: int) -> tuple[list[TrialMean], Course]:
    about = [(person.participant.code, trial) for person in people for trial in person.trials]
    parts = [person.values[[0, 1, 2, FIRST_FEATURE + place]] for person in people]
    own_number, start_s, end_s, values = np.hstack(parts)
    earlier = np.cumsum([0, *(len(person.trials) for person in people[:-1])])
    trial = own_number.astype(int) + np.repeat(earlier, [person.windows for person in people])

    windows, known = np.bincount(trial), ~np.isnan(values)
    stops = np.cumsum(windows)
    columns = (
        start_s[stops - windows],
        end_s[stops - 1],
        windows,
        np.bincount(trial[known], minlength=len(about)),
        np.bincount(trial[known], values[known], len(about)),
    )
    means = [
        TrialMean(
            number,
            code,
            own["visit_id"],
            own["stimulus"],
            own["condition"] or NO_CONDITION,
            first_s,
            last_s,
            count,
            measured,
            total / measured if measured else None,
        )
        for number, ((code, own), first_s, last_s, count, measured, total) in enumerate(
            zip(about, *(column.tolist() for column in columns), strict=True)
        )
    ]
    onsets_s = np.array([own["trial_onset_s"] for _, own in about])
    middle_s = ((start_s + end_s) / 2 - onsets_s[trial]).round(3)
    return means, Course(trial[known], middle_s[known], values[known])


def names(trials: Sequence[TrialMean], grouping: str) -> list[str]:
    return sorted({getattr(trial, grouping) for trial in trials}, key=natural_key)


def feature_blocks(
    trials: Sequence[TrialMean], course: Course, column: Mapping[str, str], by: str
) -> list[Block]:
    groups: dict[str, list[TrialMean]] = {name: [] for name in names(trials, by)}
    for trial in trials:
        groups[getattr(trial, by)].append(trial)
    measured = {name: [t for t in own if t.measured] for name, own in groups.items()}
    measured = {name: own for name, own in measured.items() if own}
    axis = Axis(
        label=f"{column['label']} ({column['unit']})" if column["unit"] else column["label"]
    )
    blocks: list[Block] = []
    if measured:
        over_time = any(trial.windows > 1 for trial in trials)
        blocks.append(_spread(measured, axis, by, over_time))
        blocks += [_time_course(measured, course, axis)] if over_time else []
    return [*blocks, _summary(groups, by)]


def _spread(groups: Mapping[str, list[TrialMean]], axis: Axis, by: str, half: bool) -> Chart:
    x: list[Cell] = [name for name, own in groups.items() for _ in own]
    y = [trial.mean for own in groups.values() for trial in own]
    return Chart(
        title=f"By {by}",
        note="The spread of the trials' means.",
        x=Axis(format="text"),
        y=axis,
        series=[ChartSeries(name="Trials", mark="box", x=x, y=y, colour="model")],
        size="half" if half and len(groups) <= _MOST_LINES else "full",
    )


def _time_course(groups: Mapping[str, list[TrialMean]], course: Course, axis: Axis) -> Chart:
    few = len(groups) <= _MOST_LINES
    lines = groups if few else {"All trials": [t for own in groups.values() for t in own]}
    return Chart(
        title="Through the trial",
        note="The mean of the trials, until more than half of them have ended.",
        x=Axis(label="Window's middle, from the trial's onset (s)"),
        y=axis,
        series=[_mean_line(name, own, course) for name, own in lines.items()],
        size="half" if few else "full",
    )


def _mean_line(name: str, trials: Sequence[TrialMean], course: Course) -> ChartSeries:
    numbers = [trial.number for trial in trials]
    # Past the median end, the line would jump to the level of whichever few trials went on.
    ends_s = np.sort(course.middle_s[np.searchsorted(course.trial, numbers, "right") - 1])
    shown = np.isin(course.trial, numbers) & (course.middle_s <= ends_s[len(ends_s) // 2])
    times_s, values = course.middle_s[shown], course.values[shown]
    distinct, place = np.unique(times_s, return_inverse=True)
    bins = place // -(-len(distinct) // _MOST_TIMES)
    x, y = (np.bincount(bins, each) / np.bincount(bins) for each in (times_s, values))
    mark: Any = "line" if len(x) > 20 else "line+points"
    return ChartSeries(name=name, mark=mark, x=x.tolist(), y=y.tolist())


def _summary(groups: Mapping[str, list[TrialMean]], by: str) -> Table:
    rows: list[list[Cell]] = []
    for name, own in groups.items():
        means = [trial.mean for trial in own if trial.mean is not None]
        rows.append(
            [
                name,
                len({trial.participant for trial in own if trial.measured}),
                len(means),
                sum(trial.measured for trial in own) / sum(trial.windows for trial in own),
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


def missing_blocks(people: Sequence[OwnRows], column: Mapping[str, str]) -> list[Block]:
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
