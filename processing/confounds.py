"""What in a study's design goes with a label, judged from the schedule alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from processing.schedule import Slot, TrialSchedule, codes, equal_bins, roughly
from processing.signals import Ints

_NOTABLE_SHARE = 0.25
_CLEAR_Z = 2.5  # about one random order in 150 gets this far
_BIN_COUNTS = (2, 4, 8, 16, 64)


class Cause(StrEnum):
    """Something other than emotion from which a model could tell the label."""

    VISIT = "visit"
    ORDER = "order"
    TIME = "time"
    BLOCKS = "blocks"
    LENGTH = "length"
    MOMENT = "moment"
    PAUSE = "pause"
    GAPS = "gaps"
    CLIP = "clip"
    PROTOCOL = "protocol"

    def fault(self, label: str) -> str:
        return _WORDS[self][0].format(label=label)

    @property
    def remedy(self) -> str:
        return _WORDS[self][1]


_DRIFT = "so drift or habituation can stand in for it."
_WORDS = {
    Cause.VISIT: (
        "The {label} goes with the visit, so anything that differs between visits can stand in "
        "for it.",
        "Vary which visit comes first, and give visits their dates or name them by their order.",
    ),
    Cause.ORDER: (
        f"The {{label}} goes with the order of trials, {_DRIFT}",
        "Give each participant their own random order, or counterbalance it.",
    ),
    Cause.TIME: (
        f"The {{label}} goes with the time into the visit, {_DRIFT}",
        "Spread each kind of trial over the whole visit, and start everyone alike.",
    ),
    Cause.BLOCKS: (
        "Within a person, the {label} stays the same for long stretches, so a slow drift can "
        "stand in for it.",
        "Interleave several trials of each kind, or counterbalance and test on unseen people.",
    ),
    Cause.LENGTH: (
        "The {label} goes with the length of the trial, which a signal shows without any emotion.",
        "Cut the clips to one length, or give each kind of trial the same mix of lengths.",
    ),
    Cause.MOMENT: (
        "The {label} goes with the time since the onset, so one response to every onset can stand "
        "in for it.",
        "Use clips whose high points come at different moments.",
    ),
    Cause.PAUSE: (
        "The {label} goes with the pause before the trial, so recovery from the last trial can "
        "stand in for it.",
        "Use the same pauses for every kind of trial.",
    ),
    Cause.GAPS: (
        "The {label} goes with gaps in a recording, so a missing signal can stand in for it.",
        "Leave out the channel that has the gaps.",
    ),
    Cause.CLIP: (
        "The model was told what was playing, and that goes with the {label}.",
        "Use a method that is not told, or test on unseen clips.",
    ),
    Cause.PROTOCOL: (
        "The paper's protocol lets a model learn from what it is tested on.",
        "Report the strict score.",
    ),
}


@dataclass(frozen=True)
class Confound:
    cause: Cause
    share: float  # of the label's variation that it accounts for, less what chance would

    def warning(self, label: str = "condition") -> str:
        return f"{self.cause.fault(label)} {self.cause.remedy}"


def find_confounds(
    slots: Sequence[Slot], labels: Sequence[str], within_people: bool = False
) -> list[Confound]:
    """`slots` holds every stimulus trial, and `labels` each one's class, or "" to leave it out.

    `within_people` is for a model of each person, to which only that person's order matters.
    """
    rows = np.flatnonzero([bool(label) for label in labels])
    if len(set(labels) - {""}) < 2:
        return []
    schedule, classes = TrialSchedule.of(slots)[rows], codes(np.array(labels)[rows])
    middle_s = schedule.onset_s + schedule.length_s / 2
    progress = schedule.share_of_visit(middle_s)

    def notable(cause: Cause, *columns: np.ndarray, among: Ints | None = None) -> list[Confound]:
        share = max(share_explained(column, classes, among) for column in columns)
        return [Confound(cause, share)] if share >= _NOTABLE_SHARE else []

    if within_people:
        when = notable(Cause.BLOCKS, schedule.visit + progress, among=schedule.person)
    else:
        # Each of these implies the next, so the first says it all.
        when = (
            notable(Cause.VISIT, schedule.visit)
            or notable(Cause.ORDER, schedule.place, codes(schedule.visit, schedule.place))
            or notable(Cause.TIME, roughly(middle_s), roughly(progress))
        )
    length = notable(Cause.LENGTH, roughly(schedule.length_s))
    return when + length + ([] if when else notable(Cause.PAUSE, roughly(schedule.pause_before_s)))


def share_explained(values: np.ndarray, classes: Ints, among: Ints | None = None) -> float:
    """The most that any binning of `values` clearly tells of the classes: 0 to 1."""
    shares = [0.0]
    for count in _BIN_COUNTS:
        bins = equal_bins(values, count)
        bins = bins if among is None else codes(among, bins)
        rows, columns = bins.max() + 1, classes.max() + 1
        if not 1 < rows < len(classes) or columns < 2:
            continue
        table = np.bincount(bins * columns + classes, minlength=rows * columns).reshape(rows, -1)
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(classes)
        chi_square, freedom = ((table - expected) ** 2 / expected).sum(), (rows - 1) * (columns - 1)
        # Wilson and Hilferty's normal approximation, as pages must not wait for SciPy to load.
        variance = 2 / (9 * freedom)
        if (np.cbrt(chi_square / freedom) - 1 + variance) / np.sqrt(variance) > _CLEAR_Z:
            most = len(classes) * (columns - 1)
            shares.append(float((chi_square - freedom) / (most - freedom)))
    return max(shares)
