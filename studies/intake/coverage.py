"""What each participant has for each stimulus, from rows alone."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from processing.kinds import Kind
from processing.signals import Span
from processing.study import Role
from studies.access.models import Study
from studies.catalog.models import Participant, Stimulus, Trial
from studies.recordings.models import Annotation, Channel

# Traces and devices start and stop a moment off; more than this is missing data.
_SLACK_S, _SLACK_SHARE = 1.0, 0.02


class State(StrEnum):
    THERE = "there"
    SHORT = "short"
    MISSING = "missing"


@dataclass
class Part:
    """A cell's signals or its ratings: how much of each that the study has, from 0 to 1."""

    showings: dict[str, list[float]] = field(default_factory=dict)

    @property
    def shares(self) -> dict[str, float]:
        return {name: sum(shares) / len(shares) for name, shares in self.showings.items()}

    @property
    def state(self) -> State:
        if not any(self.shares.values()):
            return State.MISSING
        return State.THERE if min(self.shares.values()) == 1 else State.SHORT

    @property
    def lacking(self) -> str:
        gaps = ((name, share) for name, share in self.shares.items() if share < 1)
        return ", ".join(
            f"{name} {share:.0%}" if share else f"{name} missing" for name, share in gaps
        )

    def note(self, name: str, share: float) -> None:
        self.showings.setdefault(name, []).append(share)


@dataclass
class Cell:
    stimulus: Stimulus
    trials: list[Trial] = field(default_factory=list)
    signals: Part = field(default_factory=Part)
    ratings: Part = field(default_factory=Part)
    # The first showing that lacks each, which is where the fix is.
    lacks_signals: Trial | None = None
    lacks_ratings: Trial | None = None

    @property
    def excluded(self) -> bool:
        return bool(self.trials) and all(trial.excluded_reason for trial in self.trials)

    @property
    def description(self) -> str:
        signals = self.signals.lacking or ("complete" if self.signals.shares else "none")
        ratings = f" Ratings: {self.ratings.lacking or 'complete'}." if self.ratings.shares else ""
        return f"Signals: {signals}.{ratings}{' Excluded.' * self.excluded}"

    @property
    def state(self) -> State:
        if not self.trials:
            return State.MISSING
        return State.SHORT if self.lacks_signals or self.lacks_ratings else State.THERE


@dataclass(frozen=True)
class Coverage:
    stimuli: list[Stimulus]
    rows: list[tuple[Participant, list[Cell]]]
    rated: bool  # whether the study has any ratings

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(cell.state for _, cells in self.rows for cell in cells)
        return {state.value: found[state] for state in State}


def coverage(study: Study, people: Sequence[Participant]) -> Coverage:
    """A trial is expected to have each kind of signal in the study and, unless it is a baseline
    or a filler, each dimension that any such trial has."""
    kinds = _expected_kinds(study)
    rated = Annotation.objects.of(study).filter(trial__role=Role.STIMULUS)
    dimensions = list(rated.order_by("dimension").values_list("dimension", flat=True).distinct())
    trials = Trial.objects.filter(visit__participant__in=people).select_related("visit")
    signals, ratings = _signal_spans(people), _rating_spans(people)

    stimuli = list(study.stimuli.all())
    cells = {person.pk: {one.pk: Cell(one) for one in stimuli} for person in people}
    for trial in trials:
        cell = cells[trial.visit.participant_id][trial.stimulus_id]
        cell.trials.append(trial)
        for kind in kinds:
            share = _share(signals[trial.visit_id, kind], trial.onset_s, trial.duration_s)
            cell.signals.note(Kind(kind).label, share)
        for dimension in dimensions if trial.role == Role.STIMULUS else ():
            cell.ratings.note(dimension, _share(ratings[trial.pk, dimension], 0, trial.duration_s))
        if cell.signals.state is not State.THERE:
            cell.lacks_signals = cell.lacks_signals or trial
        if cell.ratings.lacking:
            cell.lacks_ratings = cell.lacks_ratings or trial
    rows = [(person, list(cells[person.pk].values())) for person in people]
    return Coverage(stimuli, rows, bool(dimensions))


def _expected_kinds(study: Study) -> list[str]:
    kinds = set(Channel.objects.of(study).order_by().values_list("kind", flat=True).distinct())
    if kinds & {Kind.ECG, Kind.PPG}:
        # A device works these out from its waveform, and only while it trusts that.
        kinds -= {Kind.HEART_RATE, Kind.BEAT_INTERVAL}
    return sorted(kinds - {Kind.TRIGGER, Kind.OTHER} or kinds)


def _signal_spans(people: Sequence[Participant]) -> dict[tuple[int, str], list[Span]]:
    spans = defaultdict(list)
    channels = Channel.objects.filter(recording__visit__participant__in=people, excluded_reason="")
    for channel in channels.select_related("recording").defer("recording__events"):
        spans[channel.recording.visit_id, channel.kind].append(channel.span_s)
    return spans


def _rating_spans(people: Sequence[Participant]) -> dict[tuple[int, str], list[Span]]:
    spans = defaultdict(list)
    rows = Annotation.objects.filter(trial__visit__participant__in=people)
    for trial, dimension, first, last in rows.values_list(
        "trial", "dimension", "first_s", "last_s"
    ):
        spans[trial, dimension].append((first or 0, math.inf if last is None else last))
    return spans


def _share(spans: Iterable[Span], onset_s: float, duration_s: float) -> float:
    covered_s, reached_s = 0.0, onset_s
    for start_s, end_s in sorted(spans):
        start_s, end_s = max(start_s, reached_s), min(end_s, onset_s + duration_s)
        if end_s > start_s:
            covered_s, reached_s = covered_s + end_s - start_s, end_s
    slack_s = max(_SLACK_S, _SLACK_SHARE * duration_s)
    return 1.0 if covered_s and duration_s - covered_s <= slack_s else covered_s / duration_s
