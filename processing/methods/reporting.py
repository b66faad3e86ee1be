"""Notes and chart parts that several methods' reports share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from processing.evaluation.outcome import Outcome
from processing.evaluation.statistics import PairedTest, estimate
from processing.features.settings import Normalisation
from processing.features.table import FeatureTable
from processing.findings import ChartSeries, SignalPlace, Track
from processing.signals import Floats, Ints
from processing.windows import Windows

_MOST_LISTED = 4
_NORMALISED = {
    "person": "z-scores over each person's own whole recording",
    "baseline": "changes from each visit's own baseline trials",
    "trial": "z-scores within each trial",
}


def absence_notes(lacking: Sequence[str], table: FeatureTable) -> list[str]:
    """Names the paper's signals that a run lacks, and the features that it withholds."""
    notes = [f"Signals in the paper that this run lacks: {', '.join(lacking)}."] if lacking else []
    withheld = defaultdict(list)
    for each in table.withheld:
        withheld[each.reason].append(each.column.label)
    return notes + [f"Withheld: {_some_of(labels)}. {why}" for why, labels in withheld.items()]


def _some_of(labels: Sequence[str]) -> str:
    if len(labels) <= _MOST_LISTED:
        return "; ".join(labels)
    return f"{len(labels)} features, such as {labels[0]} and {labels[1]}"


def normalisation_notes(normalise: Normalisation) -> list[str]:
    if normalise == "none":
        return ["Features are not scaled by the person, so differences between people remain."]
    return [f"Features are {_NORMALISED[normalise]}; no label is read."]


def cap_notes(outcomes: Sequence[Outcome], cap: int) -> list[str]:
    reached = any(len(fold.train) > cap for outcome in outcomes for fold, _ in outcome.folds)
    return [f"Each fold trained on a random {cap:,} windows at most."] if reached else []


def clarity(test: PairedTest) -> str:
    return "a clear difference" if test.is_clear else "which may be chance"


def titled(title: str, outcome: Outcome, outcomes: Sequence[Outcome]) -> str:
    return f"{title}: {outcome.target.label}" if len(outcomes) > 1 else title


def cells(values: Iterable[float]) -> list[float | None]:
    """Five significant digits, with None for NaN."""
    return [float(f"{value:.5g}") if np.isfinite(value) else None for value in values]


def share_bars(name: str, shares: Mapping[str, Iterable[float | None]]) -> ChartSeries:
    """A bar for each key: the mean of participants' shares, with its confidence interval."""
    found = [estimate(values, (0, 1)) for values in shares.values()]
    return ChartSeries(
        name=name,
        mark="bars",
        x=list(shares),
        y=[each.mean if each else None for each in found],
        low=[each.low if each else None for each in found],
        high=[each.high if each else None for each in found],
    )


def by_person(windows: Windows, rows: Ints) -> Iterator[tuple[str, Ints]]:
    people = windows.participant[rows]
    return ((person, rows[people == person]) for person in dict.fromkeys(people.tolist()))


def moments(windows: Windows, rows: Ints) -> list[SignalPlace]:
    """The middle of each window."""
    visits = (windows.study.visits[number] for number in windows.visit_index[rows])
    middles_s = (windows.start_s[rows] + windows.end_s[rows]) / 2
    return [
        SignalPlace(participant=visit.participant, visit=visit.name, time_s=round(time_s, 3))
        for visit, time_s in zip(visits, middles_s.tolist(), strict=True)
    ]


def marks(name: str, windows: Windows, rows: Ints, values: Floats) -> list[Track]:
    """Points at the middles of `rows`, for each visit's timeline. `values` go with `rows`."""
    chosen = windows[rows]
    return [
        Track(
            participant=visit.participant,
            visit=visit.name,
            name=name,
            times_s=((chosen.start_s[own] + chosen.end_s[own]) / 2).tolist(),
            values=cells(values[own]),
            mark="points",
        )
        for visit, own in chosen.by_visit()
    ]
