"""Tells which of a person's visits each of their files belongs to."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path, PurePosixPath

from processing.alignment.absolute import localise
from processing.codes import KnownCodes
from processing.errors import InputError
from processing.layouts.codes_in_names import known_visit_in, visit_in
from processing.layouts.lab_file import KnownVisit, LabFile, Triggers
from processing.layouts.plan import Question
from processing.layouts.trial_sheet import VisitTrials
from processing.layouts.upload import ONLY_VISIT
from processing.names import code_key
from processing.readers.ratings_trace import ReadRatings
from processing.signals import Span

_SAME_SITTING_S = 6 * 3600
_CLOCK_SLIP_S = 15 * 3600  # a time zone, or a.m. for p.m.


@dataclass(eq=False)
class Share:
    """What one file holds for one visit: trials, ratings or, with neither, a recording."""

    file: LabFile
    dates: Callable[[], Span | None]  # in Unix time; may take reading the file
    trials: VisitTrials | None = None
    ratings: ReadRatings | None = None
    original: Path | None = None  # of ratings, unless it holds other people's too
    replaces: str = ""

    @cached_property
    def span(self) -> Span | None:
        with suppress(InputError):  # placing the file will say what is wrong with its date
            return self.dates()
        return None

    @property
    def said_visit(self) -> str:
        return (self.trials.name if self.trials else "") or self.file.visit

    @property
    def is_recording(self) -> bool:
        return not (self.trials or self.ratings)


@dataclass(eq=False)
class Sitting:
    known: KnownVisit  # empty if the study does not have it yet
    shares: list[Share] = field(default_factory=list)
    triggers: Triggers | None = None  # of the recordings that the study has

    @property
    def name(self) -> str:
        return self.known.name

    @property
    def stimuli(self) -> list[str]:
        planned = (trial for share in self.shares if share.trials for trial in share.trials.trials)
        return [trial.stimulus for trial in (*self.known.trials, *planned)]

    def gap_s(self, span: Span, trials_only: bool = False) -> float:
        """Infinite if nothing in it has a date."""
        shares = (s for s in self.shares if s.trials or (s.is_recording and not trials_only))
        spans = [share.span for share in shares if share.span]
        if start := self.known.started_at:
            own = [(t.onset_s, t.end_s) for t in self.known.trials if t.timed]
            own += [] if trials_only else [self.known.recorded or (0, 0)]
            spans += [(start.timestamp() + a, start.timestamp() + b) for a, b in own]
        return min((_gap_s(span, other) for other in spans), default=float("inf"))

    def lacks(self, share: Share) -> bool:
        """Whether it still waits for such a dated file."""
        if share.trials:
            return not self.stimuli and self.gap_s((0, 0)) == float("inf")
        dated = (other.is_recording and other.span for other in self.shares)
        return not self.known.has_dated_recording and not any(dated)


def unix_span(start: datetime | None, span: Span, zone: str | None) -> Span | None:
    if start is None:
        return None
    zero_s = localise(start, zone or "UTC", start.replace(tzinfo=UTC)).timestamp()
    return zero_s + span[0], zero_s + span[1]


def _gap_s(one: Span, other: Span) -> float:
    return max(one[0] - other[1], other[0] - one[1])


class Sittings:
    """One person's visits."""

    def __init__(self, participant: str, known: Sequence[KnownVisit]) -> None:
        self.participant = participant
        self.visits = [Sitting(visit) for visit in known]
        self.questions: list[Question] = []
        self.notes: list[str] = []

    def file(self, shares: Sequence[Share]) -> None:
        """What is said outright comes first, then names, then dates."""
        has_trials = any(s.trials for s in shares) or any(v.known.trials for v in self.visits)
        left = [s for s in shares if not self._join(s, s.said_visit)]
        for kind in (lambda s: s.trials, lambda s: s.is_recording, lambda s: s.ratings):
            group, left = [s for s in left if kind(s)], [s for s in left if not kind(s)]
            names = [self._name_in(share, has_trials) for share in group]
            if self._is_one_sitting(group, set(names) - {""}):
                names = [self.visits[0].name] * len(group)
            self._by_date(
                [s for s, name in zip(group, names, strict=True) if not self._join(s, name)]
            )

    def _is_one_sitting(self, group: list[Share], names: set[str]) -> bool:
        """A sheet gives one visit, and the files' `session 7` only counts the lab's sessions."""
        in_a_sheet = len(self.visits) == 1 and any(s.trials for s in self.visits[0].shares)
        return in_a_sheet and len(names) == 1 and not group[0].trials

    def _name_in(self, share: Share, has_trials: bool) -> str:
        place = share.file.place
        if share.trials and not share.file.participant:  # a sheet of many: its folders say nothing
            place = PurePosixPath(place).name
        known = known_visit_in(place, (visit.name for visit in self.visits), self.participant)
        return known or visit_in(place, bool(share.trials) or not has_trials)

    def _visit(self, name: str) -> Sitting:
        found = next((v for v in self.visits if code_key(v.name) == code_key(name)), None)
        if found is None:
            self.visits.append(found := Sitting(KnownVisit(self.participant, name)))
        return found

    def _join(self, share: Share, name: str) -> bool:
        if name:
            self._visit(name).shares.append(share)
        return bool(name)

    def _by_date(self, shares: list[Share]) -> None:
        if len(shares) == 1 and len(self.visits) < 2 and self._is_the_first_of_its_kind(shares[0]):
            self._without_a_date(shares[0])  # which saves reading it for its date
            return
        dated = sorted((s for s in shares if s.span), key=lambda share: share.span or ())
        far = [share for share in dated if not self._join_nearest(share, _SAME_SITTING_S)]
        days: list[list[Share]] = []
        for share in far:
            spans = (other.span for other in (days[-1] if days else ()))
            if not any(_gap_s(share.span or (0, 0), s or (0, 0)) <= _SAME_SITTING_S for s in spans):
                days.append([])
            days[-1].append(share)
        lacking = [visit for visit in self.visits if far and visit.lacks(far[0])]
        for day in days:
            self._far_from_all(day, lacking, alone=len(days) == 1)
        for share in shares:
            if not share.span:
                self._without_a_date(share)

    def _is_the_first_of_its_kind(self, share: Share) -> bool:
        return share.is_recording and not any(
            visit.known.has_dated_recording or any(s.is_recording for s in visit.shares)
            for visit in self.visits
        )

    def _join_nearest(self, share: Share, within_s: float) -> bool:
        """Or all whose trials it overlaps: a wristband may be worn through two sittings."""
        if met := [v for v in self.visits if v.gap_s(share.span or (0, 0), trials_only=True) < 0]:
            for visit in met:
                visit.shares.append(share)
            return True
        gaps_s = {visit: visit.gap_s(share.span or (0, 0)) for visit in self.visits}
        nearest = min(gaps_s, key=gaps_s.__getitem__, default=None)
        return bool(nearest and gaps_s[nearest] <= within_s and self._join(share, nearest.name))

    def _far_from_all(self, day: list[Share], lacking: list[Sitting], alone: bool) -> None:
        first = day[0]
        slipped = [v for v in self.visits if v.gap_s(first.span or (0, 0)) <= _CLOCK_SLIP_S]
        fitting = [visit for visit in slipped if visit in lacking] or lacking * alone
        if first.ratings:
            for share in day:
                if not self._join_nearest(share, 1e12):
                    self._without_a_date(share)
        elif len(fitting) == 1:
            fitting[0].shares += day
        elif lacking or slipped:
            for share in day:
                self._ask(share, f"has a file from {_day(share)}, hours or days from their others")
        else:
            taken = {code_key(visit.name) for visit in self.visits}
            name = next(str(n) for n in count(len(taken) + 1) if str(n) not in taken)
            self._visit(name).shares += day
            if taken:
                self.notes.append(
                    f"{self.participant}: the files of {_day(first)} are visit {name}."
                )

    def _without_a_date(self, share: Share) -> None:
        if len(self.visits) < 2:
            self._join(share, self.visits[0].name if self.visits else ONLY_VISIT)
            return
        stimuli = [entry.stimulus for entry in share.ratings.entries] if share.ratings else []
        parts: dict[Sitting | None, list[str]] = {}
        shown = {visit: KnownCodes(visit.stimuli) for visit in self.visits}
        for stimulus in dict.fromkeys(stimuli or [""]):
            label = stimulus or share.file.stimulus
            showing = [v for v, codes in shown.items() if codes.within(label, run_together=True)]
            parts.setdefault(showing[0] if len(showing) == 1 else None, []).append(stimulus)
        for visit, rated in parts.items():
            if visit is None:
                self._ask(share, "has several visits")
            elif share.ratings and len(parts) > 1:
                theirs = share.ratings.with_entries(
                    e for e in share.ratings.entries if e.stimulus in rated
                )
                visit.shares.append(Share(share.file, share.dates, None, theirs, share.original))
            else:
                visit.shares.append(share)

    def _ask(self, share: Share, why: str) -> None:
        names = ", ".join(visit.name for visit in self.visits)
        text = (
            f"{self.participant} {why}. Say which visit this belongs to ({names}, or a new one), "
            "or put it in a folder named for that."
        )
        self.questions.append(Question(share.file.place, text, stops=bool(share.trials)))


def _day(share: Share) -> str:
    return f"{datetime.fromtimestamp((share.span or (0, 0))[0], UTC):%Y-%m-%d}"
