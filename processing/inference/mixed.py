"""A linear mixed model over people and stimuli, by REML, with Satterthwaite's F tests."""

from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import fdtrc

from processing.inference.anova import Effect
from processing.inference.design import Design, Factor, can_fit, count, subsets
from processing.schedule import codes
from processing.signals import Floats, Ints

MOST_STIMULI = 1500
_STEP = 1e-3
_LARGEST_LOG_RATIO = 20.0
_SINGULAR = 1e-4  # lme4's bound on an SD, as a share of the residual one

Grouping = tuple[Factor, ...]


@dataclass(frozen=True)
class MixedFit:
    effects: list[Effect]
    deviations: dict[str, float]  # the SD of each random intercept, and of the "residual"
    singular: bool  # some intercept's variance is estimated as zero
    participants: int
    trials: int
    stimuli: int


def has_several_stimuli(design: Design) -> bool:
    """Whether some cell holds more than one stimulus, so that stimuli can be seen to vary."""
    cells = codes(np.zeros(len(design.values), int), *(f.codes for f in design.factors))
    return count(codes(cells, design.stimulus.codes)) > count(cells)


def random_terms(design: Design) -> list[Grouping]:
    """People, their own effects of what varies within them, and stimuli: those seen repeatedly."""
    terms = [(design.person, *within) for within in subsets(design.within)]
    if has_several_stimuli(design):
        terms.append((design.stimulus,))
    return [term for term in terms if 1 < count(_groups(term)) < len(design.values)]


def mixed_model(design: Design) -> MixedFit | None:
    """None where the trials cannot tell the model's parts apart."""
    terms = random_terms(design)
    predictors, columns = design.matrix(design.factors, np.arange(len(design.values)))
    people, stimuli = len(design.person.levels), len(design.stimulus.levels)
    if not terms or people < 2 or stimuli > MOST_STIMULI or not can_fit(predictors):
        return None
    if not (spread := float(design.values.std())):
        return None
    model = _Likelihood(design, terms, predictors, (design.values - design.values.mean()) / spread)
    try:
        ratios = model.best_ratios()
    except np.linalg.LinAlgError:
        return None
    if ratios is None:
        return None
    _, squares, triangle = (each[0] for each in model.parts(ratios[None]))
    sigma = np.sqrt(squares / model.residual_df)
    weights = np.linalg.solve(triangle[:-1, :-1].T, triangle[-1, :-1])
    covariance, slopes, uncertainty = model.curvature(ratios, sigma)

    effects = []
    for term, own in columns.items():
        if term:
            tested = _hypothesis(predictors, own, alone=len(columns) == 2)
            variances, axes = np.linalg.eigh(tested @ covariance[own, own] @ tested.T)
            axes = tested.T @ axes
            f = float(np.mean((weights[own] @ axes) ** 2 / variances))
            gradients = np.einsum("ia,kij,ja->ak", axes, slopes[:, own, own], axes)
            df = _pooled_df(2 * variances**2 / np.vecdot(gradients @ uncertainty, gradients))
            p = float(fdtrc(len(axes), df, f))
            effects.append(Effect(design.term_name(term), f, len(axes), df, p))
    names = [":".join(factor.name for factor in term) for term in terms]
    sizes = (np.append(ratios, 1) * sigma * spread).tolist()
    deviations = dict(zip([*names, "residual"], sizes, strict=True))
    singular = bool(ratios.min() < _SINGULAR)
    return MixedFit(effects, deviations, singular, people, len(design.values), stimuli)


def _groups(term: Grouping) -> Ints:
    return codes(*(factor.codes for factor in term))


def _hypothesis(predictors: Floats, own: slice, alone: bool) -> Floats:
    """The basis sways the degrees of freedom. For a lone term, lmerTest's is sequential."""
    if not alone:
        return np.eye(own.stop - own.start)
    triangle = np.linalg.cholesky(predictors.T @ predictors, upper=True)[own, own]
    return triangle / triangle.diagonal()[:, None]


def _pooled_df(each: Floats) -> float:
    """Fai and Cornelius's match of an F's mean to that of its independent t tests."""
    if np.ptp(each) < 1e-6:
        return float(each.mean())
    if each.min() <= 2:
        return 2.0
    expected = (each / (each - 2)).sum()
    return float(2 * expected / (expected - len(each)))


def _indicators(places: Ints, width: int) -> sparse.csr_array:
    rows = np.arange(len(places))
    return sparse.csr_array((np.ones(len(rows)), (rows, places)), (len(rows), width))


class _Likelihood:
    """As a function of each intercept's SD over the residual SD, for many such ratios at once.

    Only stimuli tie people together. So each person's intercepts are eliminated in a small block
    of their own, and time grows in step with the number of people.
    """

    def __init__(
        self, design: Design, terms: list[Grouping], predictors: Floats, values: Floats
    ) -> None:
        person, people = design.person.codes, len(design.person.levels)
        self.residual_df = len(values) - predictors.shape[1]
        self.sizes = np.array([len(values) / count(_groups(term)) for term in terms])
        nested = [term for term in terms if term[0] is design.person]
        places = [codes(0 * person, *(factor.codes for factor in term[1:])) for term in nested]
        self.term_of_place = np.repeat(np.arange(len(nested)), [count(each) for each in places])
        self.stimuli = len(design.stimulus.levels) if len(terms) > len(nested) else 0

        shown = [_indicators(design.stimulus.codes, self.stimuli)] if self.stimuli else []
        shared = sparse.hstack([*shown, sparse.csr_array(np.column_stack([predictors, values]))])
        empty, width = sparse.csr_array((len(values), 0)), len(self.term_of_place)
        own = sparse.hstack([empty, *(_indicators(each, count(each)) for each in places)]).tocoo()
        spread_out = sparse.csr_array(
            (own.data, (person[own.row] * width + own.col, own.row)), (people * width, len(values))
        )
        self.own_own = (spread_out @ own).toarray().reshape(people, width, width)
        self.own_shared = (spread_out @ shared).toarray().reshape(people, width, shared.shape[1])
        self.shared_shared = (shared.T @ shared).toarray()

    def parts(self, ratios: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row: the log determinants, the penalised squares and the fixed part's factor."""
        at_once = max(2**22 // (self.own_shared.size + self.shared_shared.size), 1)
        found = [self._parts(ratios[n : n + at_once]) for n in range(0, len(ratios), at_once)]
        logs, squares, triangles = map(np.concatenate, zip(*found, strict=True))
        return logs, squares, triangles

    def _parts(self, ratios: Floats) -> tuple[Floats, Floats, Floats]:
        scale = ratios[:, None, self.term_of_place, None]
        own = np.linalg.cholesky(scale * self.own_own * scale.mT + np.eye(scale.shape[2]))
        taken = (np.linalg.inv(own) * scale.mT) @ self.own_shared
        taken = taken.reshape(len(ratios), -1, len(self.shared_shared))
        rest, first = self.shared_shared - taken.mT @ taken, self.stimuli
        rest[:, :first] *= ratios[:, -1:, None]
        rest[:, :, :first] *= ratios[:, -1:, None]
        rest[:, :first, :first] += np.eye(first)
        triangle = np.linalg.cholesky(rest)
        diagonal = np.linalg.diagonal(triangle)
        logs = np.log(np.linalg.diagonal(own)).sum((1, 2)) + np.log(diagonal[:, :-1]).sum(1)
        return 2 * logs, diagonal[:, -1] ** 2, triangle[:, first:, first:].copy()

    def best_ratios(self) -> Floats | None:
        """None if the intercepts explain everything."""

        # On this scale the slope at zero is not zero, so the search can leave that bound again.
        def ratios(scaled: Floats) -> Floats:
            return np.sqrt(np.expm1(scaled) / self.sizes)

        def deviance_and_slope(scaled: Floats) -> tuple[float, Floats]:
            steps = np.eye(len(scaled)) * _STEP / 10
            points = scaled + np.vstack([0 * scaled, steps, 2 * steps])
            logs, squares, _ = self.parts(ratios(points))
            deviance = logs + self.residual_df * np.log(squares / self.residual_df)
            near, far = (deviance[1:] - deviance[0]).reshape(2, -1)
            return deviance[0], (4 * near - far) / (2 * steps.diagonal())

        start = np.ones(len(self.sizes))
        bounds = [(0, _LARGEST_LOG_RATIO)] * len(start)
        options = {"ftol": 1e-13, "gtol": 1e-5}
        best = minimize(deviance_and_slope, start, jac=True, bounds=bounds, options=options).x
        return ratios(best) if best.max() < _LARGEST_LOG_RATIO - 1 else None

    def curvature(self, ratios: Floats, sigma: float) -> tuple[Floats, Floats, Floats]:
        """The fixed effects' covariance, its slope in each variance parameter, and theirs."""
        best = np.append(ratios, sigma)
        steps = _STEP * np.maximum(best, np.append(self.sizes**-0.5, 0))
        pairs = np.array(list(combinations_with_replacement(range(len(best)), 2)))
        corners = np.array(list(product((1, -1), repeat=2)))
        points = (best + corners @ np.diag(steps)[pairs]).reshape(-1, len(best))
        logs, squares, triangles = self.parts(points[:, :-1])
        variance = points[:, -1] ** 2
        deviance = logs + squares / variance + self.residual_df * np.log(variance)
        bends = deviance.reshape(-1, 4) @ corners.prod(axis=1) / (4 * steps[pairs].prod(axis=1))
        hessian = np.zeros((len(best), len(best)))
        hessian[tuple(pairs.T)] = hessian[tuple(pairs.T[::-1])] = bends
        sizes, axes = np.linalg.eigh(hessian)
        curved = sizes > 1e-8
        uncertainty = 2 * (axes[:, curved] / sizes[curved]) @ axes[:, curved].T

        # A parameter paired with itself is moved two steps up, not at all, and two steps down.
        moved = np.arange(len(points)).reshape(-1, 4)[pairs[:, 0] == pairs[:, 1]]
        fixed = triangles[moved, :-1, :-1]
        covariances = np.linalg.inv(fixed @ fixed.mT) * variance[moved, None, None]
        slopes = (covariances[:, 0] - covariances[:, 3]) / (4 * steps[:, None, None])
        return covariances[0, 1], slopes, uncertainty
