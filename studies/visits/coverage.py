"""What each participant has for each stimulus, from rows alone."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from html import escape
from typing import Any

from django.utils.safestring import SafeString

from processing.kinds import Kind
from processing.signals import Span
from processing.study import TrialRole
from studies.access.models import Study
from studies.catalog.models import Participant, Stimulus, Trial
from studies.recordings.models import Annotation, Channel

# Traces and devices start and stop a moment off; more than this is missing data.
_SLACK_S, _SLACK_SHARE = 1.0, 0.02


class Completeness(StrEnum):
    THERE = "there"
    SHORT = "short"
    MISSING = "missing"


class CellPart:
    """A cell's signals or its ratings. Each showing has a share, from 0 to 1, of each of them."""

    def __init__(self, showings: Sequence[tuple[Any, Mapping[str, float]]]) -> None:
        self.showings, shares = showings, defaultdict(list)
        for _, own in showings:
            for name, share in own.items():
                shares[name].append(share)
        means = {name: sum(each) / len(each) for name, each in shares.items()}
        self.expected = bool(means)
        self.lacking = ", ".join(
            f"{name} {share:.0%}" if share else f"{name} missing"
            for name, share in means.items()
            if share < 1
        )
        self.state = Completeness.SHORT if self.lacking else Completeness.THERE
        if not any(means.values()):
            self.state = Completeness.MISSING


@dataclass(frozen=True)
class CoverageCell:
    stimulus: Stimulus
    shown: bool
    excluded: bool
    signals: CellPart
    ratings: CellPart

    @property
    def description(self) -> str:
        if not self.shown:
            return "No trial"
        signals = self.signals.lacking or ("complete" if self.signals.expected else "none")
        ratings = f" Ratings: {self.ratings.lacking or 'complete'}." * self.ratings.expected
        return f"Signals: {signals}.{ratings}{' Excluded.' * self.excluded}"

    def html(self, participant_id: int, signals: bool, ratings: bool) -> str:
        """A template takes several times as long over a page's 1,600 cells."""
        states = [self.signals.state] * signals + [
            self.ratings.state * self.ratings.expected
        ] * ratings
        marks = "".join(f'<i class="mark {state}"></i>' for state in states)
        told, excluded = escape(self.description), ' class="excluded"' * self.excluded
        return (
            f'<td><a href="{participant_id}/{self.stimulus.pk}/" title="{told}" '
            f'aria-label="{told}"{excluded}>{marks if self.shown else "–"}</a></td>'
        )

    @property
    def state(self) -> Completeness:
        if not self.shown:
            return Completeness.MISSING
        parts = (self.signals, self.ratings)
        complete = any(part.expected for part in parts) and not any(part.lacking for part in parts)
        return Completeness.THERE if complete else Completeness.SHORT


@dataclass(frozen=True)
class Coverage:
    stimuli: Sequence[Stimulus]
    rows: list[tuple[Participant, list[CoverageCell]]]
    ratings_only: bool
    rated: bool  # whether the study has any ratings
    unscaled: list[str]  # the study's dimensions for which no scale is stated

    @property
    def drawn_rows(self) -> list[tuple[Participant, SafeString]]:
        parts = not self.ratings_only, self.rated
        return [
            (person, SafeString("".join(cell.html(person.pk, *parts) for cell in cells)))
            for person, cells in self.rows
        ]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(cell.state for _, cells in self.rows for cell in cells)
        return {state.value: found[state] for state in Completeness}


def coverage(study: Study, people: Sequence[Participant], stimuli: Sequence[Stimulus]) -> Coverage:
    """A trial is expected to have each kind of signal in the study and, unless it is a baseline
    or a filler, each dimension that any such trial has."""
    kinds = {kind: Kind(kind).label for kind in _expected_kinds(study)}
    in_use = Annotation.objects.of(study).values_list("dimension", "scale_low", "trial__role")
    in_use = in_use.distinct()
    dimensions = sorted({name for name, _, role in in_use if role == TrialRole.STIMULUS})
    unscaled = sorted({name for name, low, _ in in_use if low is None})
    trials, signals, ratings = (
        _trials(people, stimuli),
        _signal_spans(people),
        _rating_spans(people, stimuli),
    )

    def signal_shares(trial: Any) -> dict[str, float]:
        span = trial.onset_s + trial.resumed_s, trial.onset_s + trial.duration_s
        return {label: _share(signals[trial.visit_id, kind], span) for kind, label in kinds.items()}

    def rating_shares(trial: Any) -> dict[str, float]:
        expected = dimensions if trial.role == TrialRole.STIMULUS else ()
        span = trial.resumed_s, trial.duration_s
        return {name: _share(ratings[trial.id, name], span) for name in expected}

    def cell(person: Participant, stimulus: Stimulus) -> CoverageCell:
        showings = trials[person.pk, stimulus.pk]
        return CoverageCell(
            stimulus,
            shown=bool(showings),
            excluded=bool(showings) and all(trial.excluded_reason for trial in showings),
            signals=CellPart([(trial, signal_shares(trial)) for trial in showings]),
            ratings=CellPart([(trial, rating_shares(trial)) for trial in showings]),
        )

    rows = [(person, [cell(person, stimulus) for stimulus in stimuli]) for person in people]
    return Coverage(stimuli, rows, bool(dimensions and not kinds), bool(dimensions), unscaled)


def _trials(
    people: Sequence[Participant], stimuli: Sequence[Stimulus]
) -> dict[tuple[int, int], list[Any]]:
    """By participant and stimulus, as named tuples: models would cost most of the page's time."""
    fields = ["id", "visit_id", "visit__participant", "stimulus_id", "role", "excluded_reason"]
    fields += ["onset_s", "resumed_s", "duration_s"]
    rows = Trial.objects.filter(visit__participant__in=people, stimulus__in=stimuli)
    trials = defaultdict(list)
    for row in rows.values_list(*fields, named=True):
        trials[row.visit__participant, row.stimulus_id].append(row)
    return trials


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


def _rating_spans(
    people: Sequence[Participant], stimuli: Sequence[Stimulus]
) -> dict[tuple[int, str], list[Span]]:
    spans = defaultdict(list)
    rows = Annotation.objects.filter(
        trial__visit__participant__in=people, trial__stimulus__in=stimuli
    )
    for trial, dimension, first, last in rows.values_list(
        "trial", "dimension", "first_s", "last_s"
    ):
        spans[trial, dimension].append((first or 0, math.inf if last is None else last))
    return spans


def _share(spans: Iterable[Span], wanted: Span) -> float:
    covered_s, reached_s, duration_s = 0.0, wanted[0], wanted[1] - wanted[0]
    for start_s, end_s in sorted(spans):
        start_s, end_s = max(start_s, reached_s), min(end_s, wanted[1])
        if end_s > start_s:
            covered_s, reached_s = covered_s + end_s - start_s, end_s
    slack_s = max(_SLACK_S, _SLACK_SHARE * duration_s)
    return 1.0 if covered_s and duration_s - covered_s <= slack_s else covered_s / duration_s
