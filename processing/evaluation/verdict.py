"""Draws a run's conclusion from its scores and controls, and says it in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from processing.confounds import Cause
from processing.evaluation.baselines import BASELINES
from processing.evaluation.conclusion import Conclusion, Controls, EqualLengths
from processing.evaluation.controls.beyond_schedule import Added, added_to_schedule
from processing.evaluation.controls.equal_lengths import length_goes_with
from processing.evaluation.length_control import LengthControl
from processing.evaluation.metrics import METRICS
from processing.evaluation.outcome import Outcome
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.statistics import (
    PairedTest,
    Scores,
    mean_scores,
    paired_test,
    scores_by_person,
)
from processing.evaluation.summary import Summary
from processing.evaluation.task import Task
from processing.wording import lowered

_RIVALS = {
    "constant": "always giving the same answer",
    "timing": "knowing only the order and time",
    "clip": "knowing only the clip",
    "clip_time": "knowing only the clip and the moment",
}
_DESIGN = "The design could give this score."
_NOTABLE_HANDICAP = 0.2
_MOSTLY_LEFT = 0.6  # with more of the agreement left, it is the evidence that is lacking
_AS_GOOD = 0.1  # of causes that explain about as much, the plainest is named
_WHEN = (Cause.VISIT, Cause.ORDER, Cause.TIME)


@dataclass(frozen=True, eq=False)
class Verdict:
    task: Task
    outcome: Outcome
    scores: Mapping[str, Mapping[str, Scores]]  # by predictor, then participant
    length_control: LengthControl | None

    @cached_property
    def tests(self) -> dict[str, PairedTest]:
        """The model against each baseline with a meaning, on the headline metric."""
        found = {
            name: paired_test(self.scores["model"], self.scores[name], self.task.headline)
            for name in BASELINES
            if name in self.scores
        }
        return {name: test for name, test in found.items() if test}

    @cached_property
    def above_chance(self) -> bool:
        """Holding out a clip pushes the training mean away from it, so noise beats `constant`."""
        rivals = self._judged["constant"], self._overall
        tests = (paired_test(self._judged["model"], each, self.task.headline) for each in rivals)
        return all(test and test.is_win for test in tests)

    @cached_property
    def controls(self) -> Controls:
        cause, cut = self._cause() if self.above_chance else (None, None)
        return Controls(
            p_value=self._added.p_value, share=self._added.share, equal_lengths=cut, cause=cause
        )

    @property
    def conclusion(self) -> Conclusion:
        if self.controls.cause:
            return Conclusion.DESIGN
        return Conclusion.BODY if self.above_chance and self._added.is_clear else Conclusion.NONE

    def sentences(self) -> list[str]:
        label, cause = self.outcome.target.noun, self.controls.cause
        told = self.task.plan.told.sentence
        if self.tests["constant"].participants < 2:
            return ["One participant is too few to conclude anything.", *self._comparisons(), told]
        if cause:
            opening = f"{_DESIGN} {cause.fault(label)}"
        elif self.conclusion is Conclusion.BODY:
            opening = f"The body tells the {label}, beyond what order, time and length do."
        elif self.above_chance:
            opening = f"There are too few people or trials to show that the body tells the {label}."
        else:
            opening = f"The model finds no clear sign of the {label} in the body."
        remedy = [f"To separate them: {lowered(cause.remedy)}"] if cause else []
        return [opening, *self._comparisons(), *self._on_equal_lengths(), told, *remedy]

    def _comparisons(self) -> list[str]:
        metric = METRICS[self.task.headline]
        shown = {name: metric.text(self._mean(self.scores[name])) for name in self.tests}
        opening = f"{metric.label} is {metric.text(self._mean(self.scores['model']))}."
        if self.tests["constant"].participants < 2:
            return [opening, f"For {_RIVALS['constant']} it is {shown['constant']}."]
        win = "beats" if self.conclusion is Conclusion.BODY else "scores better than"
        rivals: dict[str, list[str]] = {}
        for baseline, test in self.tests.items():
            other = "loses to" if test.is_clear else "does not clearly differ from"
            verb = win if test.is_win else other
            rivals.setdefault(verb, []).append(f"{_RIVALS[baseline]} ({shown[baseline]})")
        clauses = [
            f"{verb} {(' or ' if verb.startswith('does not') else ' and ').join(each)}"
            for verb, each in rivals.items()
        ]
        more = self._on_middle() or self._on_handicap()
        return [opening, f"The model {'; it '.join(clauses)}.", *more]

    @cached_property
    def _added(self) -> Added:
        if self.task.plan.protocol is Protocol.AS_PUBLISHED:
            return Added(1.0, 0.0, {})  # its strict twin decides
        return added_to_schedule(self.outcome.off_middle, self.task.plan)

    def _cause(self) -> tuple[Cause | None, EqualLengths | None]:
        """And the length control, which takes time, and so runs only if nothing else decides."""
        plan, added, control = self.task.plan, self._added, self.length_control
        told_clip = plan.told in (Told.CLIP, Told.CONDITION)
        if told_clip and "clip" in self.tests and not self.tests["clip"].is_win:
            return Cause.CLIP, None
        control = control if control and self.task in control.at_risk else None
        least = min(added.left_by.values(), default=1)
        # Where length is in question too, another cause must account for more to be named.
        has_culprit = least <= (_MOSTLY_LEFT if control else 1 - _AS_GOOD)
        if added.is_clear or added.share > _MOSTLY_LEFT or not has_culprit:
            cut = control.result(self.task) if control else None
            return Cause.LENGTH if cut and not cut.holds else None, cut
        cause = next(c for c in Cause if added.left_by.get(c, np.inf) <= least + _AS_GOOD)
        if cause in _WHEN and plan.protocol is Protocol.PERSONAL:
            return Cause.BLOCKS, None
        by_length = cause is Cause.MOMENT and length_goes_with(self.task)
        return Cause.LENGTH if by_length else cause, None

    @cached_property
    def _judged(self) -> Mapping[str, Mapping[str, Scores]]:
        """`scores`, on the windows that the conclusion rests on."""
        if (outcome := self.outcome.off_middle) is self.outcome:
            return self.scores
        return {name: outcome.scores(name) for name in ("model", "constant")}

    @cached_property
    def _overall(self) -> dict[str, Scores]:
        """The scores of the whole study's mean or commonest class."""
        outcome = self.outcome.off_middle
        truth, classes = outcome.truth[outcome.rows], len(outcome.target.classes)
        answer = np.bincount(truth.astype(int)).argmax() if classes else truth.mean()
        people = outcome.windows.participant[outcome.rows]
        return scores_by_person(people, truth, np.full(len(truth), answer), classes)

    def _mean(self, by_person: Mapping[str, Scores]) -> float:
        return mean_scores(by_person)[self.task.headline] or 0

    def _on_middle(self) -> list[str]:
        if not (left_out := len(self.outcome.rows) - len(self.outcome.off_middle.rows)):
            return []
        model, fair = (
            METRICS[self.task.headline].text(self._mean(each))
            for each in (self._judged["model"], self._overall)
        )
        return [
            f"The conclusion leaves out {left_out:,} of {len(self.outcome.rows):,} windows, rated "
            f"at the scale's very middle. On the rest the model scores {model}, and their "
            f"commonest class {fair}."
        ]

    def _on_handicap(self) -> list[str]:
        metric, weak = METRICS[self.task.headline], not self.above_chance
        fair, folded = self._mean(self._overall), self._mean(self.scores["constant"])
        shortfall = fair - folded if metric.higher_is_better else folded - fair
        if not self.tests["constant"].is_win or not (weak or shortfall > _NOTABLE_HANDICAP * fair):
            return []
        overall = "commonest class" if self.outcome.target.classes else "mean"
        return [
            f"These folds handicap the constant: the study's overall {overall} scores "
            f"{metric.text(fair)}, and the model is {'not clearly ' * weak}better than that."
        ]

    def _on_equal_lengths(self) -> list[str]:
        if not (cut := self.controls.equal_lengths) or not self._added.is_clear:
            return []
        opening = f"On {cut.stretch}, which hides their lengths, it"
        if cut.score is None:
            return [f"{opening} could not be fitted."]
        holds = "still adds" if cut.holds else "adds nothing clear"
        return [f"{opening} scores {METRICS[self.task.headline].text(cut.score)} and {holds}."]


def as_published(published: Summary, twin: Summary, difference: str) -> Summary:
    """A paper's protocol can score on what it leaks, so its strict twin decides."""
    metric, controls, conclusion = METRICS[published.headline], twin.controls, twin.conclusion
    sentences = [
        f"{metric.label} is {metric.text(published.headline_score)} under the paper's protocol, "
        "which can flatter a model.",
        difference,
        f"The strict protocol “{twin.protocol.label}” decides:",
        twin.verdict,
    ]
    if (
        controls
        and conclusion is Conclusion.NONE
        and published.beats["constant"] > twin.beats["constant"]
    ):
        controls, conclusion = (
            controls.model_copy(update={"cause": Cause.PROTOCOL}),
            Conclusion.DESIGN,
        )
        sentences.insert(0, f"{_DESIGN} {Cause.PROTOCOL.fault('')}")
    verdict = " ".join(filter(None, sentences))
    changes = {"conclusion": conclusion, "controls": controls, "verdict": verdict}
    return published.model_copy(update={"twin": twin, "settings": twin.settings, **changes})
