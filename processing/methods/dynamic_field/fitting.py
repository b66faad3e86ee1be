"""Bounded least squares for a field's parameters, against mean ratings on a 0 to 1 scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import approx_fprime, least_squares
from scipy.special import expit, logit

from processing.methods.dynamic_field.dynamics import (
    SHORTEST_TIME_CONSTANT_S,
    Drive,
    Field,
    running_totals,
)
from processing.signals import Floats, Ints

# The logistic's steepest slope is 1/4. With less feedback than 4 a site has one resting state, so
# it forgets when the recording began.
MOST_FEEDBACK = 3.9
MOST_INHIBITION = 2.0
MOST_ACTIVATION = 6.0
MOST_WEIGHT = 10.0
TOLERANCE = 1e-5
MOST_EVALUATIONS = 60
_SHARED = 7
_PULL = 1e-3  # towards the first guess: it settles parameters on which the ratings are silent
_SITE_PULL = 1e-2  # towards the other sites, so that a quality with no ratings acts like them


class Spans:
    """Windows over stretches of drive. `starts` and `ends` are in steps from its start."""

    def __init__(
        self, drives: Sequence[Drive], stretch: Ints, starts: Floats, ends: Floats
    ) -> None:
        self.drives, self.widths = [], ends - starts
        self.marks: list[Floats] = []
        self.edges = np.empty((2, len(stretch)), int)  # places in all the marks, end to end
        count = 0
        for number in np.unique(stretch):
            rows = stretch == number
            marks, places = np.unique([starts[rows], ends[rows]], return_inverse=True)
            self.edges[:, rows] = count + places.reshape(2, -1)
            self.drives.append(drives[number])
            self.marks.append(marks)
            count += len(marks)

    def means(self, field: Field) -> Floats:
        """Each window's mean output, then its derivatives by `Field.vector`."""
        vector, sites = field.vector, len(field.resting)
        stretches = zip(self.drives, self.marks, strict=True)
        totals = np.concatenate([running_totals(vector, sites, *each) for each in stretches])
        return np.asarray((totals[self.edges[1]] - totals[self.edges[0]]) / self.widths[:, None])


@dataclass(frozen=True)
class Shape:
    """A family of fields, and its free parameters as one bounded vector.

    In order: three log time constants, the feedback, memory's share of it, the inhibition, the
    distance from rest after a restart, each site's activation at rest, and the input weights.
    """

    inputs: int
    sites: int
    restarts: bool
    longest_s: float

    def split(self, free: Floats) -> tuple[Floats, Floats]:
        """The parameters that all sites share, and the rest with a column for each site."""
        return free[:_SHARED], free[_SHARED:].reshape(-1, self.sites)

    def field(self, free: Floats) -> Field:
        shared, by_site = self.split(free)
        input_s, intensity_s, memory_s = np.exp(shared[:3])
        feedback, share, inhibition, offset = shared[3:]
        rest, firing = by_site[0], expit(by_site[0])
        others = (firing.sum() - firing) / max(self.sites - 1, 1)
        return Field(
            *(float(input_s), float(intensity_s), float(memory_s)),
            excitation=float(feedback * (1 - share)),
            memory_weight=float(feedback * share),
            inhibition=float(inhibition),
            resting=rest - feedback * firing + inhibition * others,
            start=rest + offset * self.restarts,
            weights=by_site[1:],
        )

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        limits = [
            *[np.log([SHORTEST_TIME_CONSTANT_S, self.longest_s])] * 3,
            *[(0, MOST_FEEDBACK), (0, 1), (0, MOST_INHIBITION)],
            *[(-MOST_ACTIVATION, MOST_ACTIVATION)] * (1 + self.sites),
            *[(-MOST_WEIGHT, MOST_WEIGHT)] * (self.inputs * self.sites),
        ]
        low, high = np.array(limits, float).T
        return low, high

    def first_guess(self, mean_target: float) -> Floats:
        low, high = self.bounds
        times = low[:3] + np.array([0.1, 0.3, 0.7]) * (high - low)[:3]
        rest = np.full(self.sites, logit(np.clip(mean_target, 0.01, 0.99)))
        return np.concatenate([times, [2, 0.7, 0.2, 0], rest, np.zeros(self.inputs * self.sites)])

    def penalties(self) -> Floats:
        """A matrix that turns a distance from the first guess into further residuals."""
        count = len(self.bounds[0])
        apart = np.kron(np.eye(1 + self.inputs), np.eye(self.sites) - 1 / self.sites)
        between_sites = np.hstack([np.zeros((len(apart), _SHARED)), apart])
        return np.vstack([_PULL * np.eye(count), _SITE_PULL * between_sites])


def fit_field(shape: Shape, means: Callable[[Field], Floats], targets: Floats) -> Floats:
    """The free parameters that bring `means`, such as `Spans.means`, closest to the targets."""
    guess, penalties = shape.first_guess(float(targets.mean())), shape.penalties()
    size = np.sqrt(len(targets))

    @lru_cache(1)  # one integration gives the residuals and their derivatives
    def evaluate(free: tuple[float, ...]) -> Floats:
        return means(shape.field(np.array(free)))

    def residuals(free: Floats) -> Floats:
        errors = (evaluate(tuple(free))[:, 0] - targets) / size
        return np.concatenate([errors, penalties @ (free - guess)])

    def derivatives(free: Floats) -> Floats:
        chain = approx_fprime(free, lambda moved: shape.field(moved).vector)
        return np.vstack([evaluate(tuple(free))[:, 1:] @ chain / size, penalties])

    found = least_squares(
        residuals, guess, derivatives, shape.bounds, ftol=TOLERANCE, max_nfev=MOST_EVALUATIONS
    )
    return np.asarray(found.x)
