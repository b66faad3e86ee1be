"""The `timing` baseline: what the training labels were at about the same point of a visit.

Each *clock*, such as the trial's number or the time into the visit, is cut into bins. A *lookup* is
the mean training label within some number of bins of a window's own.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from processing.arrays import release
from processing.confounds import Cause
from processing.evaluation.labels import Labels
from processing.evaluation.splits import Split
from processing.schedule import Slot, TrialSchedule, codes, equal_bins, roughly
from processing.signals import Floats, Ints, Mask
from processing.windows import Windows

_BINS = 96
_REACHES = np.array([_BINS, 32, 16, 8, 4, 2, 1, 0])  # bins to either side, widest first
_LOW, _HIGH = ((np.arange(_BINS) + r[:, None]).clip(0, _BINS) for r in (-_REACHES, _REACHES + 1))
_MOST_CHECKED = 24_000  # windows times classes: more only repeat their neighbours


@dataclass(frozen=True, eq=False)
class TimingBins:
    windows: Windows  # as they were scheduled
    schedule: TrialSchedule  # an entry for each window
    bins: Ints  # windows by clocks
    causes: tuple[Cause, ...]  # of each clock

    @classmethod
    def of(cls, windows: Windows, channels: Iterable[str]) -> Self:
        # An excluded trial still came before the next, so it keeps its place. All go in one order.
        shown = [*windows.trials, *((v, t) for v in windows.study.visits for t in v.excluded)]
        slots = [Slot.of(*each) for each in shown]
        trials = TrialSchedule.of(sorted(slots))
        index = np.argsort(sorted(range(len(slots)), key=slots.__getitem__))[windows.trial_index]
        own, times_s = trials[index], (windows.start_s + windows.end_s) / 2
        # Finer bins would tell two lists of trials apart by where their windows happen to fall.
        grain_s = max(np.median(windows.end_s - windows.start_s), np.median(own.pause_before_s) / 2)
        share = own.share_of_visit(times_s)
        grain = grain_s / np.median(own.visit_length_s)
        by_length = trials.length_s.std() > trials.pause_after_s.std()
        spacing = Cause.LENGTH if by_length else Cause.PAUSE
        clocks = [
            (Cause.VISIT, equal_bins(own.visit, _BINS)),
            (Cause.ORDER, equal_bins(own.place, _BINS)),
            (Cause.ORDER, equal_bins(codes(own.visit, own.place), _BINS)),
            (Cause.TIME, equal_bins(times_s // grain_s, _BINS)),
            (Cause.TIME, equal_bins((times_s - own.visit_start_s) // grain_s, _BINS)),
            (Cause.TIME, equal_bins(share // grain, _BINS)),
            (Cause.TIME, equal_bins(codes(own.visit, share // grain), _BINS)),
            (Cause.MOMENT, equal_bins(windows.clip_time_s, _BINS)),
            (Cause.PAUSE, equal_bins(roughly(trials.pause_before_s), 16)[index]),
            (spacing, equal_bins(roughly(trials.since_last_onset_s), 16)[index]),
            (
                Cause.GAPS,
                equal_bins(codes(own.person * 0, *_recorded(windows, channels, times_s)), _BINS),
            ),
        ]
        distinct = {bins.tobytes(): (cause, bins) for cause, bins in reversed(clocks)}
        causes, columns = zip(*reversed(distinct.values()), strict=True)
        return cls(windows, own, np.column_stack(columns), causes)


@dataclass(frozen=True, eq=False)
class Lookups:
    """Every lookup's out-of-fold answers, for a sample of the tested windows."""

    timing: TimingBins
    rows: Ints
    answers: Floats  # rows by lookups by classes, or by one rating
    clip_seen: Mask  # whether the row's clip was in its training data

    def __getitem__(self, kept: Mask) -> Self:
        return type(self)(self.timing, self.rows[kept], self.answers[kept], self.clip_seen[kept])

    @property
    def causes(self) -> list[Cause]:
        return [cause for cause in self.timing.causes for _ in _REACHES]


def predict_timing(
    timing: TimingBins, labels: Labels, splits: Sequence[Split]
) -> tuple[Floats, Lookups]:
    """The baseline takes, in each fold, the lookup that best fits training for its roughness."""
    windows, classes = timing.windows, len(labels.target.classes)
    cells = timing.bins + _BINS * np.arange(len(timing.causes))
    clips, clocks = codes(windows.stimulus), np.arange(len(timing.causes))
    # Windows at the same point of a visit are compared with each other, so they are drawn together.
    points = codes(timing.schedule.place, windows.clip_time_s)
    share = _MOST_CHECKED / max(classes, 4) / sum(len(split.test) for split in splits)
    checked = np.random.default_rng(0).permutation(points.max() + 1)[points] <= share * points.max()
    predicted, parts = np.full(len(windows), np.nan), []
    for split in splits:
        truth = labels.values[split.train]
        sums, counts = _tally(cells[split.train], truth, classes)
        means, freedom = _near_means(sums, counts)
        squares = len(truth) if classes else truth @ truth
        errors = squares + (means * (counts[..., None] * means - 2 * sums)).sum(axis=(2, 3))
        # Generalised cross-validation. A trial's windows repeat each other, so it counts once.
        trials = np.count_nonzero(np.diff(windows.trial_index[split.train], prepend=-1))
        fit = errors / (1 - np.minimum(freedom / trials, 0.7)) ** 2
        reach, clock = np.unravel_index(fit.round(6).argmin(), fit.shape)
        answer = means[reach, clock, timing.bins[split.test, clock]]
        if classes and not labels.target.dimensions:
            answer = answer * (1 / means[0, 0, 0].clip(min=1e-9) + 1e-9)  # as `Fold.stakes`
        predicted[split.test] = answer.argmax(axis=1) if classes else answer[:, 0]
        rows = split.test[checked[split.test]]
        answers = np.moveaxis(means[:, clocks, timing.bins[rows]], 0, 2)
        seen = np.bincount(clips[split.train], minlength=clips.max() + 1)[clips[rows]] > 0
        parts.append((rows, answers.reshape(len(rows), fit.size, means.shape[-1]), seen))
    return predicted, Lookups(timing, *map(np.concatenate, zip(*parts, strict=True)))


def _tally(cells: Ints, truth: Floats, classes: int) -> tuple[Floats, Ints]:
    """By clock and bin: the count of each class or the sum of ratings, and the windows."""
    clocks = cells.shape[1]
    if classes:
        cells = cells * classes + truth.astype(int)[:, None]
        sums = np.bincount(cells.ravel(), minlength=clocks * _BINS * classes)
        sums = sums.reshape(clocks, _BINS, classes)
        return sums.astype(float), sums.sum(axis=2)
    sums = np.bincount(cells.ravel(), np.repeat(truth, clocks), clocks * _BINS)
    counts = np.bincount(cells.ravel(), minlength=clocks * _BINS)
    return sums.reshape(clocks, _BINS, 1).astype(float), counts.reshape(clocks, _BINS)


def _near_means(sums: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """By reach, clock and bin; and each lookup's degrees of freedom.

    Where nothing lies within reach, the next wider reach answers.
    """
    totals = np.zeros((len(sums), _BINS + 1, sums.shape[2] + 1))
    np.cumsum(np.dstack([sums, counts]), axis=1, out=totals[:, 1:])
    near = (totals.take(_HIGH, axis=1) - totals.take(_LOW, axis=1)).swapaxes(0, 1)
    windows = np.maximum(near[..., -1:], 1)
    means = near[..., :-1] / windows
    for reach in range(1, len(_REACHES)):
        np.copyto(means[reach], means[reach - 1], where=near[reach, ..., -1:] == 0)
    return means, (counts / windows[..., 0]).sum(axis=2)


def _recorded(windows: Windows, channels: Iterable[str], times_s: Floats) -> list[Mask]:
    """For each channel, whether it has a sample at each time."""
    study = windows.study
    found = {channel: np.zeros(len(windows), bool) for channel in channels}
    for visit, rows in windows.by_visit():
        for piece in visit.signals:
            inside = rows[(piece.start_s <= times_s[rows]) & (times_s[rows] < piece.end_s)]
            if (channel := study.channel_key(piece)) in found:
                samples = piece.index_at(times_s[inside]).clip(max=len(piece.values) - 1)
                found[channel][inside] |= ~np.isnan(piece.values[samples])
                release(piece.values)
    return list(found.values())
