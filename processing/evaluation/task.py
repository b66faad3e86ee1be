"""One target's side of a run: it keeps the labels, deals folds, and gathers the answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.errors import InputError
from processing.evaluation.baselines import BASELINES, predict_baselines
from processing.evaluation.controls.timing import TimingBins, predict_timing
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.labels import Labels
from processing.evaluation.outcome import Outcome
from processing.evaluation.planning import Plan
from processing.evaluation.protocols import Protocol
from processing.evaluation.splits import Split, Splitter
from processing.signals import Floats, Ints, Mask
from processing.windows import Windows

_NO_SECOND_CLASS = "There are too few windows of each class: no fold has two to train on."
_NO_TRAINING = (
    "There are too few windows: none is left to train on once those that are tested, next to "
    "them or in the dead zone are set aside. A shorter window or context leaves more."
)


@dataclass(eq=False)
class Task:
    plan: Plan
    windows: Windows
    labels: Labels
    splitter: Splitter  # on the windows that a method may see
    timing: TimingBins
    rows: Ints  # those that take part
    skipped: dict[str, str]
    usable: Mask

    @classmethod
    def of(
        cls,
        plan: Plan,
        windows: Windows,
        labels: Labels,
        splitter: Splitter,
        timing: TimingBins,
        usable: Mask,
    ) -> "Task":
        rows = np.flatnonzero(usable & np.isfinite(labels.values))
        people, name = windows.participant, labels.target.name
        skipped: dict[str, str] = {}
        for present, reason in (
            (people, "No trial is as long as the window."),
            (people[usable], "No window has a usable signal."),
            (people[rows], f"No window has both a usable signal and a value for {name}."),
        ):
            absent = set(plan.outline.participants) - set(np.unique(present).tolist())
            skipped = dict.fromkeys(absent, reason) | skipped
        if labels.target.classes:
            _check_classes(labels, rows)
            if plan.strict_protocol is Protocol.PERSONAL:
                skipped |= _with_one_class(windows, labels, rows)
                rows = rows[~np.isin(people[rows], list(skipped))]
        task = cls(plan, windows, labels, splitter, timing, rows, skipped, usable)
        if not len(rows):
            raise task._nobody()
        return task

    @property
    def headline(self) -> str:
        """The metric that the verdict goes by."""
        if self.labels.target.is_continuous:
            return "rmse"
        # How common a condition is was the experimenter's choice, and should earn a model nothing.
        natural = self.labels.target.dimensions and self.plan.settings.balance == "none"
        return "accuracy" if natural else "balanced_accuracy"

    @property
    def unrated_rows(self) -> Ints:
        """The windows of clips that nobody rated, if this run can say how far to trust it there."""
        clips = self.windows.stimulus
        if not self.labels.target.is_continuous or (
            self.plan.protocol is not Protocol.UNSEEN_PEOPLE_AND_CLIPS
        ):
            return self.rows[:0]
        return np.flatnonzero(self.usable & ~np.isin(clips, np.unique(clips[self.rows])))

    def splits(self) -> list[Split]:
        return self.splitter.given(
            self.labels.target, self.rows, self.labels.values[self.rows]
        ).split(self.rows)

    def fold(self, split: Split) -> Fold:
        target, seed = self.labels.target, self.plan.settings.seed
        train = np.sort(split.train[~self.labels.resting[split.train]])
        if target.classes and len(train):
            train = _balanced(train, self.labels.values[train], self.plan.settings.balance, seed)
        kind = int if target.classes else float
        labels, splitter = self.labels.values[train].astype(kind), self.splitter
        fold = Fold(
            split.name, target, self.labels.scale, train, labels, split.test, seed, splitter
        )
        if self.plan.protocol is Protocol.AS_PUBLISHED:
            return replace(fold, test_labels=self.labels.values[split.test].astype(kind))
        return fold

    def final_fold(self) -> Fold:
        fold = self.fold(Split("Everyone", self.rows, self.rows[:0]))
        if not needs_fitting(fold):
            raise CannotFit("The training windows hold only one class.")
        return fold

    def gather(
        self, splits: Mapping[Fold, Split], answers: Mapping[Fold, Prediction | CannotFit]
    ) -> Outcome:
        """`answers` has one for each fold that needs fitting."""
        scored: list[tuple[Split, Fold, Prediction]] = []
        failed: dict[str, str] = {}
        for fold, split in splits.items():
            answer = answers[fold] if needs_fitting(fold) else _without_fitting(fold)
            if isinstance(answer, CannotFit):
                people = np.unique(self.windows.participant[fold.test]).tolist()
                failed |= dict.fromkeys(people, str(answer))
            elif fold.test_labels is None and not np.isfinite(answer.values).all():
                raise ArithmeticError(f"Fold {fold.name} has predictions that are not numbers.")
            else:
                scored.append((split, fold, answer))

        if self.plan.strict_protocol is Protocol.PERSONAL:
            # Folds with one class to learn from say nothing about a method that never ran.
            owner = {fold: str(self.windows.participant[fold.test[0]]) for _, fold, _ in scored}
            modelled = {person for fold, person in owner.items() if needs_fitting(fold)}
            failed = dict.fromkeys(set(owner.values()) - modelled, _NO_SECOND_CLASS) | failed
            scored = [each for each in scored if owner[each[1]] in modelled]

        model = self._spread([(fold.test, answer.values) for _, fold, answer in scored])
        answered = set(np.unique(self.windows.participant[np.isfinite(model)]).tolist())
        self.skipped |= {person: why for person, why in failed.items() if person not in answered}
        if not scored:
            raise self._nobody()
        used = [split for split, _, _ in scored]
        baselines, meaningless = predict_baselines(self.windows, self.labels, used)
        baselines["timing"], lookups = predict_timing(self.timing, self.labels, used)
        results = [(fold, answer) for _, fold, answer in scored]
        fitted = [(fold, answer) for fold, answer in results if needs_fitting(fold)]
        names = dict.fromkeys(name for _, answer in fitted for name in answer.sides)
        if clash := names.keys() & {"model", *BASELINES}:
            raise ValueError(f"A side predictor may not be called {clash.pop()}.")
        predicted = {"model": model, **baselines} | {n: self._side(results, n) for n in names}
        return Outcome(
            self.windows,
            self.labels,
            fitted,
            predicted
            | {name: np.where(np.isnan(model), np.nan, baselines[name]) for name in baselines},
            self._spread_field(results, fitted, "probabilities"),
            self._spread_field(results, fitted, "interval"),
            meaningless,
            dict(sorted(self.skipped.items())),
            {person: why for person, why in failed.items() if person in answered},
            lookups,
            self._spread_field(results, fitted, "audience"),
        )

    def _side(self, results: Sequence[tuple[Fold, Prediction]], name: str) -> Floats:
        return self._spread(
            [
                (
                    fold.test,
                    answer.sides.get(name, np.nan) if needs_fitting(fold) else answer.values,
                )
                for fold, answer in results
            ]
        )

    def _spread_field(
        self,
        results: Sequence[tuple[Fold, Prediction]],
        fitted: Sequence[tuple[Fold, Prediction]],
        field: str,
    ) -> Floats | None:
        if all(getattr(answer, field) is None for _, answer in fitted):
            return None
        parts = [
            (f.test, part) for f, answer in results if (part := getattr(answer, field)) is not None
        ]
        return self._spread(parts, parts[0][1].shape[1:])

    def _spread(
        self, parts: Sequence[tuple[Ints, np.ndarray | float]], shape: tuple[int, ...] = ()
    ) -> Floats:
        whole = np.full((len(self.windows), *shape), np.nan)
        for rows, values in parts:
            whole[rows] = values
        return whole

    def _nobody(self) -> InputError:
        reasons = " ".join(sorted(set(self.skipped.values())))
        return InputError(
            f"Nobody could be scored on {self.labels.target.name}. {reasons} "
            "Check the recordings and trials, or try another window or protocol."
        )


def needs_fitting(fold: Fold) -> bool:
    return len(fold.train) > 0 and (fold.target.is_continuous or bool(np.ptp(fold.labels)))


def _without_fitting(fold: Fold) -> Prediction | CannotFit:
    """With one class to learn from, any classifier answers that class."""
    if not len(fold.train):
        return CannotFit(_NO_TRAINING)
    values = np.full(len(fold.test), fold.labels[0])
    return Prediction(values, np.eye(len(fold.target.classes))[values])


def _check_classes(labels: Labels, rows: Ints) -> None:
    present = np.unique(labels.values[rows])
    if len(present) == 1:
        raise InputError(
            f"Every window's {labels.target.name} is “{labels.target.classes[int(present[0])]}”, "
            "so there is nothing to tell apart. Choose other stimuli, cuts or another target."
        )


def _with_one_class(windows: Windows, labels: Labels, rows: Ints) -> dict[str, str]:
    people, found = windows.participant[rows], {}
    for person in np.unique(people).tolist():
        classes = np.unique(labels.values[rows[people == person]])
        if len(classes) == 1:
            found[person] = (
                f"Every window is in one class, {labels.target.classes[int(classes[0])]}."
            )
    return found


def _balanced(train: Ints, labels: Floats, how: str, seed: int) -> Ints:
    if how == "none":
        return train
    random = np.random.default_rng(seed)
    members = [random.permutation(train[labels == label]) for label in np.unique(labels)]
    size = (min if how == "undersample" else max)(map(len, members))
    return np.sort(np.concatenate([np.resize(rows, size) for rows in members]))
