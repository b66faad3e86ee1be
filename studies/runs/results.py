"""Reading a finished run's stored results."""

from dataclasses import dataclass
from functools import cached_property

from processing.evaluation.result import Predictions, load_sections, load_tracks
from processing.evaluation.summary import Summary
from processing.evaluation.targets import Target
from processing.findings import Section, Track
from studies.runs.executing import SECTIONS
from studies.runs.models import Run


def run_sections(run: Run) -> list[Section]:
    """The method's own findings, for the study and for each participant."""
    if run.result is None or run.kind == Run.Kind.APPLICATION:
        return []
    if run.kind == Run.Kind.SELECTION:
        return SECTIONS.validate_json(run.result.path.read_bytes())
    return list(load_sections(run.result.path))


def run_tracks(run: Run) -> tuple[Track, ...]:
    return load_tracks(run.result.path) if run.result and run.kind == Run.Kind.EVALUATION else ()


@dataclass(frozen=True)
class Output:
    """One set of a run's predictions: a target's, or its strict twin's."""

    run: Run
    number: int = 0  # which target
    strict_twin: bool = False

    @property
    def key(self) -> str:
        return f"{self.number}{'s' if self.strict_twin else ''}"

    @property
    def summary(self) -> Summary:
        """An applied model has none."""
        own = [self.run.summary, *self.run.summary.others][self.number]
        return own.twin if self.strict_twin and own.twin else own

    @property
    def target(self) -> Target:
        return Target.parse(self.summary.target if self.number else self.run.target)

    @property
    def classes(self) -> list[str]:
        return self.summary.classes if self.number else self.run.brief["classes"]

    @property
    def label(self) -> str:
        twinned = self.run.summary_data and self.run.summary.twin
        return self.target.label + (f" ({self.summary.protocol.label.lower()})" if twinned else "")

    @cached_property
    def predictions(self) -> Predictions:
        assert self.run.result is not None
        if self.key == "0":
            return Predictions.load(self.run.result.path)
        whole = self.run.loaded
        own = [whole, *whole.others][self.number]
        return (own.twin if self.strict_twin and own.twin else own).predictions


def outputs(run: Run) -> list[Output]:
    if run.result_id is None or run.kind == Run.Kind.SELECTION:
        return []
    if run.kind == Run.Kind.APPLICATION:
        return [Output(run)]
    twins = (False, True) if run.summary.twin else (False,)
    return [Output(run, n, twin) for n in range(1 + len(run.summary.others)) for twin in twins]


def chosen_output(run: Run, key: str | None) -> Output:
    """Of a run that has predictions."""
    return next((output for output in outputs(run) if output.key == key), Output(run))
