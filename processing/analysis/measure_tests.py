"""Every test of one measure between conditions or groups."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product
from typing import Any

import numpy as np

from processing.analysis.background import Omission
from processing.analysis.event_scores import EventScores
from processing.analysis.factors import Predictors, omissions
from processing.analysis.result import as_json
from processing.analysis.settings import ComparisonSettings
from processing.analysis.stretches import baseline_stretches, window_stretches
from processing.errors import InputError
from processing.inference.anova import Effect, anova, has_anova
from processing.inference.contrasts import Contrast, against_zero, pairwise, tested_people
from processing.inference.design import Design
from processing.inference.mixed import MixedFit, has_several_stimuli, mixed_model
from processing.inference.ranks import RankTest, rank_test
from processing.signals import Mask

# Statistics that grow with the length of the window over which they are taken.
_GROW_WITH_LENGTH = {"max", "min", "range", "peak", "sd", "variance", "deviation", "sdnn"}
_GROW_WITH_LENGTH |= {"cvnn", "mad", "sd2", "poincare", "nn50", "crossings"}
_ABOUT_AS_LONG = 1.05
_USUAL = (0.05, 0.95)  # quantiles of the lengths, so that one broken trial does not decide
UNEQUAL_BASELINE = (
    "A peak, spread or count grows with the length of its window, so it is not tested against a "
    "baseline of another length."
)


@dataclass(frozen=True, eq=False)
class MeasureTests:
    """Each test is made when it is first asked for."""

    scores: EventScores
    predictors: Predictors
    settings: ComparisonSettings

    @cached_property
    def rows(self) -> Mask:
        return self.predictors.usable(self.scores)

    @cached_property
    def design(self) -> Design:
        return self.predictors.design(self.scores.values, self.rows)

    @cached_property
    def people(self) -> Mask:
        return tested_people(self.design)

    @property
    def participants(self) -> int:
        return int(self.people.sum())

    @property
    def trials(self) -> int:
        return int(self.people[self.design.person.codes].sum())

    @cached_property
    def effects(self) -> list[Effect]:
        return anova(self.design)

    @cached_property
    def mixed(self) -> MixedFit | None:
        """Only where it can say more than the ANOVA."""
        design = self.design
        adds = has_several_stimuli(design) or not design.complete.all()
        varies = self.effects or not has_anova(design)
        return mixed_model(design) if adds and varies and design.factors else None

    @cached_property
    def contrasts(self) -> list[Contrast]:
        return [each for factor in self.design.factors for each in pairwise(self.design, factor)]

    @cached_property
    def simple_contrasts(self) -> list[Contrast]:
        """Of each of two factors, at each level of the other."""
        pairs = permutations(self.design.factors) if len(self.design.factors) == 2 else ()
        return [each for factor, other in pairs for each in pairwise(self.design, factor, other)]

    @cached_property
    def ranks(self) -> list[RankTest]:
        return list(filter(None, (rank_test(self.design, each) for each in self.design.factors)))

    @cached_property
    def _baseline_is_as_long(self) -> bool:
        stretches = (each for event in self.predictors.events.each for each in event.stretches)
        gaps_s = (each.end_s - each.start_s - self.settings.baseline_s for each in stretches)
        return self.settings.baseline == "before" and all(abs(gap_s) < 1e-3 for gap_s in gaps_s)

    @property
    def baseline_is_comparable(self) -> bool:
        feature = self.scores.quantity.feature
        grows = bool(feature and _GROW_WITH_LENGTH & set(feature.name.split("_")))
        if not grows or self.settings.baseline != "rest":
            return not grows or self._baseline_is_as_long
        events = self.predictors.events
        sides = window_stretches(events), baseline_stretches(events, self.settings)
        lengths_s = np.array([np.quantile(side.lengths_s, _USUAL) for side in sides])
        return bool(lengths_s.max() <= _ABOUT_AS_LONG * lengths_s.min())

    @property
    def baseline_tests_difference(self) -> bool:
        """With no change at all, the mean ratio is not 1, nor the log of unequal windows' 0."""
        change = self.settings.change
        return change != "difference" and not (change == "log-ratio" and self._baseline_is_as_long)

    @cached_property
    def against_baseline(self) -> list[Contrast]:
        if self.scores.difference is None or not self.baseline_is_comparable:
            return []
        if self.baseline_tests_difference:
            return against_zero(self.predictors.design(self.scores.difference, self.rows))
        return against_zero(self.design)

    def require_a_test(self) -> None:
        if self.effects or self.against_baseline or self.mixed:
            return
        words = self.scores.quantity.words
        if not (
            self.design.factors or self.scores.difference is None or self.baseline_is_comparable
        ):
            raise InputError(f"{UNEQUAL_BASELINE} Make the window as long as the baseline.")
        if not self.design.factors:
            raise InputError(
                "Every trial has the same condition and stimulus. Choose a participant attribute "
                "to compare, or a baseline to test against."
            )
        if has_anova(self.design):
            raise InputError(f"People do not vary in {words}, so there is nothing to test against.")
        raise InputError(
            f"Too few people have {words} in each of the conditions or groups, or a covariate "
            "does not vary. Compare fewer things at once."
        )

    @cached_property
    def cells(self) -> list[dict[str, int]]:
        factors = self.design.factors
        combinations = product(*(range(len(factor.levels)) for factor in factors))
        return [dict(zip((f.name for f in factors), each, strict=True)) for each in combinations]

    @property
    def groups(self) -> list[list[str]]:
        design, codes = self.design, np.array(self.design.person.levels)
        between = ({f.name: cell[f.name] for f in design.between} for cell in self.cells)
        found = (codes[np.isfinite(design.means(self.people, group))] for group in between)
        return [list(each) for each in dict.fromkeys(tuple(own.tolist()) for own in found)]

    def fewest_people(self, with_contrasts: bool) -> int:
        """Behind any one mean or contrast."""
        means = (self.design.means(self.people, cell) for cell in self.cells)
        tests = self.contrasts + self.simple_contrasts if with_contrasts else []
        return min([int(np.isfinite(own).sum()) for own in means] + [t.participants for t in tests])

    @cached_property
    def left_out(self) -> list[Omission]:
        found = omissions(self.predictors.events.people, self.predictors.reasons(self.scores))
        for person in np.flatnonzero(~self.people):
            empty = np.argwhere(np.isnan(self.design.cells[person]))[0]
            cell = ", ".join(f.levels[n] for f, n in zip(self.design.within, empty, strict=True))
            why = f"No trial with a value in “{cell}”."
            code = self.design.person.levels[person]
            found.append(Omission(code, "From the ANOVA and contrasts", why))
        return found

    def numbers(self) -> dict[str, Any]:
        return as_json(
            {
                "measure": self.scores.quantity.key,
                "unit": self.scores.unit,
                "within": [factor.name for factor in self.design.within],
                "between": [factor.name for factor in self.design.between],
                "participants": self.participants,
                "trials": self.trials,
                "effects": self.effects,
                "contrasts": self.contrasts,
                "simple_contrasts": self.simple_contrasts,
                "against_baseline": self.against_baseline,
                "ranks": self.ranks,
                "mixed": self.mixed,
                "left_out": [each._asdict() for each in self.left_out],
            }
        )
