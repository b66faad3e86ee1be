"""Do a model's answers follow the truth where the schedule gives no hint?

A signal with no emotion in it can depend on the schedule in any way, but on nothing else that goes
with the label. So all that the schedule explains is taken out of the truth and of the answers, and
what is left of them must still agree. Windows are compared only with those at the same second of
the same trial number; the timing lookups take out what differs among those.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from processing.confounds import Cause
from processing.evaluation.outcome import Outcome
from processing.evaluation.planning import Plan
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.statistics import CONFIDENCE
from processing.schedule import TrialSchedule, codes
from processing.signals import Floats, Ints, Mask

# Lookups follow a sharp change of label only roughly, which leaves a little agreement behind.
_LEAST_SHARE = 0.1
# Folds train on each other's test data, which doubles the variance of a score that is due to luck.
_SHARED_TRAINING = 2.0
_OUT_OF_PROPORTION = 3.0
_STRETCH_S = 30.0


@dataclass(frozen=True)
class Added:
    """Shares are of the covariance between the answers and the truth."""

    p_value: float  # two-sided; 1 if the answers add nothing
    share: float  # that the whole schedule leaves
    left_by: Mapping[Cause, float]  # that each feature of it leaves, alone

    @property
    def is_clear(self) -> bool:
        return self.p_value < 1 - CONFIDENCE


def added_to_schedule(outcome: Outcome, plan: Plan, kinds: Floats | None = None) -> Added:
    """`kinds` has an entry for each window, and only those of one kind are compared."""
    told, within_people = plan.told, plan.protocol is Protocol.PERSONAL
    lookups, classes = outcome.lookups, len(outcome.target.classes)
    rows, windows = lookups.rows, lookups.timing.windows
    schedule, moment = lookups.timing.schedule[rows], codes(windows.clip_time_s[rows])
    # Rows by outputs by columns: the truth, the model, then each lookup.
    pair = np.column_stack([outcome.truth[rows], outcome.predicted["model"][rows]])
    pair = np.eye(classes)[pair.astype(int)] if classes else pair[..., None]
    table = np.concatenate([pair, lookups.answers], axis=1).swapaxes(1, 2)

    peers = codes(schedule.person * within_people)
    point = peers if within_people else codes(schedule.visit, schedule.place, moment)
    knows_clip = lookups.clip_seen & (told is Told.CLIP) | (told is Told.CONDITION)
    clip = codes(peers, windows.stimulus[rows], moment * (not within_people))
    strata = codes(np.where(knows_clip, -1 - clip, point), *[] if kinds is None else [kinds[rows]])

    centred = _centred(table, peers)
    plain = (centred[..., 0] * centred[..., 1]).sum(axis=1)
    if plain.sum() <= 1e-9:
        return Added(1.0, 0.0, {})
    within = _centred(table, strata)
    truth, answers = np.moveaxis(within @ _residual_weights(_products(within)), 2, 0)
    left = (truth * answers).sum(axis=1)

    # The windows of a small stratum mirror each other, so they hold less than they seem to.
    sizes, room = np.bincount(strata)[strata], (truth**2).sum(axis=1) + 1e-12
    mirroring = float(np.average(sizes / np.maximum(sizes - 1, 1), weights=room))
    tested = _open_to_test(schedule, room) | within_people
    agreement, least = left * tested, _LEAST_SHARE * abs(plain[tested].sum())
    variance = _variance_over_people(agreement, room * tested + 1e-12, codes(schedule.person))
    p_value = _p_value(
        (agreement.sum() - least) / np.sqrt(mirroring * variance + 1e-18),
        agreement.sum()
        / (np.linalg.norm(np.bincount(_stretches(outcome, schedule.person), agreement)) + 1e-9),
        len(np.unique(schedule.person)),
    )

    products, causes = _products(centred), np.array(lookups.causes)
    left_by = {}
    for cause in dict.fromkeys(lookups.causes):
        own = np.r_[0, 1, 2 + np.flatnonzero(causes == cause)]
        part = products[np.ix_(own, own)]
        first, second = _residual_weights(part).T
        left_by[cause] = float(first @ part @ second / plain.sum())
    if knows_clip.mean() > 0.5:
        left_by[Cause.CLIP] = float(_products(within[..., :2])[0, 1] / plain.sum())
    return Added(p_value, float(mirroring * left.sum() / plain.sum()), left_by)


def _open_to_test(schedule: TrialSchedule, room: Floats) -> Mask:
    """Everything, or only people's first trials, if the schedule leaves little truth elsewhere.

    In two alternating orders each trial's past tells its label, but the first trial has no past.
    """
    first = (schedule.visit == 0) & (schedule.place == 0)
    share = room[first].sum() / room.sum()
    return first | (share < max(1 / _OUT_OF_PROPORTION, _OUT_OF_PROPORTION * first.mean()))


def _centred(table: Floats, groups: Ints) -> Floats:
    sizes = np.bincount(groups)
    sums = np.add.reduceat(table[np.argsort(groups, kind="stable")], np.cumsum(sizes) - sizes)
    return table - (sums / sizes[:, None, None])[groups]


def _products(table: Floats) -> Floats:
    flat = table.reshape(-1, table.shape[2])
    return flat.T @ flat


def _residual_weights(products: Floats) -> Floats:
    """Columns that turn a table into what its lookups leave of the truth and of the answers.

    No lookup may count against the truth: a fold's training mean falls as its test labels rise,
    and would give them away.
    """
    from scipy.optimize import nnls

    among = products[2:, 2:] + (1e-7 * products[0, 0] + 1e-9) * np.eye(len(products) - 2)
    root = np.linalg.cholesky(among)
    shares = nnls(root.T, np.linalg.solve(root, products[2:, 0]), maxiter=50 * len(among))[0]
    used = np.flatnonzero(shares)
    weights = np.eye(len(products), 2)
    weights[2 + used] = -np.linalg.solve(among[np.ix_(used, used)], products[2 + used, :2])
    return weights


def _stretches(outcome: Outcome, people: Ints) -> Ints:
    """Numbers the parts of each person's trials; those in a row with the same label are one."""
    rows, windows = outcome.lookups.rows, outcome.lookups.timing.windows
    parts = codes(windows.trial_index[rows], windows.clip_time_s[rows] // _STRETCH_S)
    labels = (np.bincount(parts, outcome.truth[rows]) / np.bincount(parts)).round(6)
    return codes(people, np.cumsum(np.diff(labels, prepend=labels[0]) != 0)[parts])


def _variance_over_people(agreement: Floats, room: Floats, people: Ints) -> float:
    """Of the total, as a jackknife gives it. `room` is how much truth was left to agree with."""
    each, shares = np.bincount(people, agreement), np.bincount(people, room) / room.sum()
    misses = (each - shares * each.sum()) / (1 - shares).clip(min=1e-6)
    return float(misses @ misses * (len(each) - 1) / len(each))


def _p_value(t_over_people: float, z_over_stretches: float, people: int) -> float:
    """The agreement must be clear over people, and more than luck gives in so few stretches.

    A handful of people with one label each can all be right by chance, which a t-test cannot see.
    """
    from scipy.special import ndtr, stdtr

    if people < 2 or t_over_people <= 0:
        return 1.0
    t, z = np.array([t_over_people, z_over_stretches]) / np.sqrt(_SHARED_TRAINING)
    return float(2 * max(stdtr(people - 1, -t), ndtr(-z)))
