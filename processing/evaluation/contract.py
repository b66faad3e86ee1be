"""What a method is: a light `Description` for forms, and a `Method` that the engine drives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, TypeVar

from threadpoolctl import threadpool_limits

from processing.errors import InputError
from processing.evaluation.folds import CannotFit, Fold, Prediction
from processing.evaluation.label_spread import LabelSpread
from processing.evaluation.labels import Labels
from processing.evaluation.outcome import Outcome
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import STRICT, Protocol, Told
from processing.evaluation.result import Result
from processing.evaluation.settings import RunSettings, RunSpec
from processing.evaluation.splits import Split
from processing.evaluation.targets import Target, TargetKind
from processing.findings import Section, Track
from processing.kinds import Kind
from processing.signals import Floats, Ints, Mask, Texts
from processing.windows import Windows, window_that_fits
from processing.workspace import Workspace

S = TypeVar("S", bound=RunSettings)
Data = TypeVar("Data")
Model = TypeVar("Model")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

# (participant, visit, times) -> the class that another run predicted out of fold then, or "".
EarlierClasses = Callable[[str, str, Floats], Texts]


@dataclass(frozen=True)
class Workload:
    """The size of a run, for estimating its time."""

    windows: int
    channels: int
    folds: int  # over all targets
    training_windows: int  # in each fold
    recorded_s: float  # the trials' total length
    participants: int
    published: bool = False  # the paper's own half of an `as-published` run; `folds` is the twin's


@dataclass(frozen=True)
class Preparation:
    """For a report's Methods: how a method that cleans signals its own way does it."""

    before: str
    filters: Mapping[Kind, str]  # each goes on from the signal's name
    after: str


@dataclass(frozen=True)
class QueuedRuns:
    """An experiment, as far as a study allows it."""

    specs: Mapping[str, RunSpec]  # by name, in the order to queue them
    left_out: int
    seconds: float


class Description(Generic[S]):
    """A method's module holds an instance as `DESCRIPTION`, and imports no heavy library."""

    name: str
    title: str
    purpose: str  # a few words for the list of methods
    summary: str  # a sentence or two for the run form
    settings: type[S]
    implementation: str  # "package.module:Class" of the Method, imported only to run it
    paper: str = ""  # a citation. With one, `as-published` is offered
    published_difference: str = ""  # a sentence on why the paper's protocol scores differently
    default_target: str = "valence"
    default_protocol: Protocol = Protocol.UNSEEN_PEOPLE
    strict_protocols: tuple[Protocol, ...] = STRICT
    targets: tuple[TargetKind, ...] = tuple(TargetKind)
    kinds: tuple[Kind, ...] = tuple(Kind)  # it is given only these channels, and needs one
    takes_earlier_run: bool = False  # it can use another run's predicted classes
    reads_feature_table: bool = False  # it can take the settings of a study's feature table
    selection: str = ""  # "package.module:function" of a job that only selects features
    experiment_title: str = ""  # with one, its form offers to queue `experiment` in one click
    experiment_summary: str = ""

    @property
    def protocols(self) -> tuple[Protocol, ...]:
        return (*self.strict_protocols, *([Protocol.AS_PUBLISHED] if self.paper else []))

    def needs_classes(self, settings: Mapping[str, Any]) -> bool:
        """Whether, with these stored settings, it reads an earlier run's predicted classes."""
        return False

    def told(self, settings: S) -> Told:
        """Reading a whole trial, or scaling by it, shows where it starts and how long it lasts."""
        by_trial = settings.window_s is None or getattr(settings, "normalise", None) == "trial"
        return Told.ONSET if by_trial else Told.NOTHING

    def reads(self, settings: S, channels: Mapping[str, Kind]) -> Mapping[str, Kind]:
        """Those of the chosen channels that it uses, and that a saved model will need."""
        return channels

    def defaults(self, outline: Outline) -> Mapping[str, Any]:
        """Default settings that depend on the study, such as a window that fits its trials."""
        usual_s = self.settings.model_fields["window_s"].default
        durations_s = [trial.duration_s for trial in outline.trials]
        return {"window_s": usual_s and window_that_fits(durations_s, usual_s)}

    def settle(self, settings: S, protocol: Protocol, label: LabelSpread) -> dict[str, str]:
        """A choice for each setting that is "auto" and depends on where the label varies.

        Folds may choose differently, so no choice may change which windows are usable.
        """
        if getattr(settings, "normalise", None) != "auto":
            return {}
        return {"normalise": "none" if label.between_people else "person"}

    def obstacle(self, outline: Outline) -> str | None:
        """Why the method cannot run on this study, beyond lacking `kinds` or `targets`."""
        return None

    def protocol_obstacle(self, outline: Outline, protocol: Protocol, target: Target) -> str | None:
        """Why this protocol cannot test the method on this study."""
        return None

    def conflict(self, settings: S, target: Target) -> str | None:
        """Why these settings cannot predict this target."""
        return None

    def strict_twin(self, settings: S) -> Protocol:
        """The protocol that is run beside `as-published`."""
        return self.default_protocol

    def seconds(self, workload: Workload, settings: S) -> float:
        """A rough time on one core."""
        fitted = workload.folds * workload.training_windows
        return 2 + workload.channels * (2e-5 * workload.recorded_s + 2e-6 * fitted)

    def account(self, settings: S, target: Target) -> str:
        """For a report's Methods: what a run with these settings did, not what it could have."""
        return self.summary

    def preparation(self, settings: Mapping[str, Any]) -> Preparation | None:
        """None: it reads the signals as the lab cleans them."""
        return None

    def experiment(self, outline: Outline) -> QueuedRuns:
        raise InputError(f"{self.title} has no experiment to queue.")

    def experiment_findings(self, results: Mapping[str, Result]) -> list[Section]:
        """From those of `experiment`'s runs that have finished, by name."""
        return []

    def load(self) -> "type[Method[S, Any, Any]]":
        return resolve_name(self.implementation)


@dataclass(frozen=True, eq=False)
class Prepared(Generic[Data]):
    data: Data  # whatever fitting and predicting need, such as a feature matrix
    usable: Mask  # for each window, whether it has the signal that the method needs
    reach_s: float = 0.0  # the span read outside a window, before plus after: `personal` purges it
    notes: Sequence[str] = ()
    units: Mapping[str, str] = field(default_factory=dict)  # by feature: a saved model needs them


@dataclass(frozen=True)
class Report:
    sections: Sequence[Section] = ()
    tracks: Sequence[Track] = ()
    notes: Sequence[str] = ()
    figures: Mapping[str, float] = field(default_factory=dict)  # by label; a sweep plots them

    def about(self, target: Target) -> "Report":
        """To stand beside other targets' reports."""
        end = f": {target.label}"
        sections = [one.model_copy(update={"title": one.title + end}) for one in self.sections]
        tracks = [one.model_copy(update={"name": one.name + end}) for one in self.tracks]
        return replace(self, sections=sections, tracks=tracks)


@dataclass
class Method(ABC, Generic[S, Data, Model]):
    """The engine calls `prepare` once, `run_folds` with every target's folds, then `report`.

    A final model is one more `fit`. To apply it, a new instance prepares another study's windows
    and calls `predict`. So a model holds all that was learned, and is made of arrays, numbers,
    text, lists, tuples, dicts, scikit-learn estimators and instances of `stored_types`.
    """

    settings: S
    protocol: Protocol
    channels: Mapping[str, Kind]  # the only ones to read, by `Study.channel_key`
    workspace: Workspace = field(default_factory=Workspace)  # progress runs 0 to 1 in each step
    earlier_classes: EarlierClasses | None = None

    stored_types: ClassVar[tuple[type, ...]] = ()
    groups_in_turn: ClassVar[bool] = False  # `run_folds` spends all its threads on one group

    @abstractmethod
    def prepare(self, windows: Windows) -> Prepared[Data]:
        """Label-free work. The windows' study has lost its ratings and whatever else is a target.

        Nothing here may be fitted across people, except under `as-published`.
        """

    @abstractmethod
    def fit(self, data: Data, fold: Fold) -> Model:
        """Learn from `fold.train` alone, or raise CannotFit."""

    @abstractmethod
    def predict(self, model: Model, data: Data, rows: Ints) -> Prediction: ...

    def run_folds(self, data: Data, folds: Sequence[Fold]) -> Iterable[Prediction | CannotFit]:
        """An answer for each fold's test rows, in order. Override it to share work among folds."""

        def run(fold: Fold) -> Prediction | CannotFit:
            try:
                return self.predict(self.fit(data, fold), data, fold.test)
            except CannotFit as reason:
                return reason

        return self.in_parallel(run, folds, "Fitting fold")

    def fold_groups(self, data: Data, folds: Sequence[Fold]) -> list[list[int]]:
        """The places of folds that must stay together when a run spreads over workers.

        `run_folds` on any of the groups gives the answers that it gives on all of them.
        """
        return [[place] for place in range(len(folds))]

    def report(self, data: Data, outcomes: Sequence[Outcome]) -> Report:
        """The method's own findings, from an outcome for each target. Sides are already shown."""
        return Report()

    @staticmethod
    def relabel(labels: Labels, windows: Windows, settings: S, protocol: Protocol) -> Labels:
        """Redefine the task, such as by merging conditions into two classes."""
        return labels

    @staticmethod
    def published_splits(labels: Labels, windows: Windows, rows: Ints, settings: S) -> list[Split]:
        """The paper's splits of `rows`, testing none twice. Needed where there is a paper."""
        raise NotImplementedError

    def in_parallel(
        self, work: Callable[[Item], Answer], items: Sequence[Item], activity: str
    ) -> Iterator[Answer]:
        """Answers in order, within the thread budget, reporting progress.

        Each item gets one BLAS and OpenMP thread, so that sums never depend on the budget.
        """
        pool = ThreadPoolExecutor(
            self.workspace.threads, initializer=threadpool_limits, initargs=(1,)
        )
        try:
            for done, answer in enumerate(pool.map(work, items), 1):
                self.workspace.progress.advance(
                    done / len(items), f"{activity} {done} of {len(items)}"
                )
                yield answer
        finally:
            pool.shutdown(cancel_futures=True)
