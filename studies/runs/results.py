"""Reading a finished run's stored results. Codes, given and returned, are today's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from processing.evaluation.protocols import Protocol
from processing.evaluation.result import Predictions, load_every_section, load_sections, load_tracks
from processing.evaluation.summary import Summary
from processing.evaluation.targets import Target
from processing.findings import Section, Track
from studies.runs.models import Run
from studies.runs.run_job import SECTIONS


def run_sections(run: Run, code: str | None = None) -> list[Section]:
    """The method's own findings on one participant or, with no code, on the whole study."""
    if run.result and run.kind == Run.Kind.EVALUATION:
        stored = load_sections(run.result.path, code and run.renaming.then(code))
        return run.renaming.sections(stored)
    return [each for each in all_sections(run) if each.participant == code]


def all_sections(run: Run) -> list[Section]:
    if run.result is None or run.kind == Run.Kind.APPLICATION:
        return []
    if run.kind == Run.Kind.SELECTION:
        return run.renaming.sections(SECTIONS.validate_json(run.result.path.read_bytes()))
    return run.renaming.sections(load_every_section(run.result.path))


def run_tracks(run: Run, code: str) -> list[Track]:
    if run.result is None or run.kind != Run.Kind.EVALUATION:
        return []
    return run.renaming.tracks(load_tracks(run.result.path, run.renaming.then(code)))


@dataclass(frozen=True)
class Output:
    """One set of a run's predictions: a target's, or its strict twin's.

    Only `summary` and `predictions` cost more as the study grows.
    """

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
        return Target.parse(self._brief["target"])

    @property
    def classes(self) -> list[str]:
        return self._brief["classes"]

    @property
    def class_labels(self) -> list[str]:
        return self._brief.get("class_labels", self.classes)

    @property
    def scale(self) -> list[float] | None:
        return self._brief["scale"]

    @property
    def label(self) -> str:
        if not self._brief.get("twin"):
            return self.target.label
        return f"{self.target.label} ({self.protocol.label.lower()})"

    @property
    def protocol(self) -> Protocol:
        return Protocol(self._brief["twin"] if self.strict_twin else self.run.protocol)

    @cached_property
    def predictions(self) -> Predictions:
        return self.predictions_of(None)

    def audience_verdict(self, fewest: int) -> str:
        """Empty if it rests on a video with fewer viewers than that."""
        enough = self._brief.get("audience_viewers", 1) >= fewest
        return self._brief.get("audience", "") if enough else ""

    @property
    def has_unrated(self) -> bool:
        """Whether it also predicted videos that nobody had rated."""
        return self._brief.get("unrated", False)

    def predictions_of(self, code: str | None, unrated: bool = False) -> Predictions:
        assert self.run.result is not None
        renaming, path = self.run.renaming, self.run.result.path
        then = code and renaming.then(code)
        stored = Predictions.load(path, then, self.number, self.strict_twin, unrated)
        return renaming.predictions(stored)

    @property
    def _brief(self) -> dict[str, Any]:
        return [self.run.brief, *self.run.brief.get("others", ())][self.number]


def outputs(run: Run) -> list[Output]:
    if run.result_id is None or run.kind == Run.Kind.SELECTION:
        return []
    targets = range(1 + len(run.brief.get("others", ())))
    twins = (False, True) if run.brief.get("twin") else (False,)
    return [Output(run, number, twin) for number in targets for twin in twins]


def chosen_output(run: Run, key: str | None) -> Output:
    """Of a run that has predictions."""
    return next((output for output in outputs(run) if output.key == key), Output(run))
