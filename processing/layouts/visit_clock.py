"""Puts one visit's recordings and trials on one clock. It reads no file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from math import isnan
from statistics import median

from processing.alignment.absolute import explain_overlap, localise, offset_by_clock
from processing.errors import InputError
from processing.layouts import trial_timing
from processing.layouts.lab_file import LabFile, Triggers
from processing.layouts.piece import Piece
from processing.layouts.plan import PlannedTrials, Question
from processing.layouts.sittings import Sitting
from processing.layouts.trial_sheet import VisitTrials
from processing.names import code_key, natural_key
from processing.signals import Span
from processing.study import OVERLAP_ALLOWED_S, Trial

_BETWEEN_FILES_S = 60  # so that no filter or window reaches from one trial's file into the next


class VisitClock:
    """Leaves `pieces` with their offsets, and the `schedules` of trials. What is asked about is
    in neither."""

    def __init__(self, sitting: Sitting, pieces: Sequence[Piece], zone: str | None) -> None:
        self.known, self.known_triggers, self.zone = sitting.known, sitting.triggers, zone
        self.pieces = sorted(pieces, key=lambda piece: natural_key(piece.file.place))
        self.origin: datetime | None = None
        self.schedules: list[PlannedTrials] = []
        self.notes: list[str] = []
        self.questions: list[Question] = []

    def lay_out(self, logs: Sequence[tuple[LabFile, VisitTrials]], logged_before: bool) -> None:
        """`logged_before`: the trials that the study has may still be on a program's clock."""
        self._likeness = {file.place: file.likeness for file, _ in logs}
        timed = [(file, log) for file, log in logs if not isnan(log.trials[0].onset_s)]
        untimed = [pair for pair in logs if pair not in timed]
        self._place_by_date([log for _, log in timed if log.started_at])
        self._part_namesakes()
        for file, log in timed:
            with self._asking(file, stops=True):
                self._add_timed(file, log)
        for piece in [piece for piece in self.pieces if not piece.stimulus]:
            with self._asking(piece.file):
                self._meet_the_trials(piece, logged_before)
        self._place_single_trials()
        for file, log in untimed:
            with self._asking(file, stops=True):
                self._add_untimed(file, log)
        self._time_waiting_trials()
        for piece in self.pieces if not logs else ():
            with self._asking(piece.file):
                self._add_marked(piece)
        for piece in self.pieces:
            if piece.extent.channels and (apart := self._misses(piece.span)):
                self.notes.append(f"{piece.name}: {apart}")

    @contextmanager
    def _asking(self, file: LabFile, stops: bool = False) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.questions.append(Question(file.place, str(error), stops))
            self.pieces = [piece for piece in self.pieces if piece.file is not file]

    @property
    def _trials(self) -> list[Trial]:
        return [*self.known.trials, *(t for schedule in self.schedules for t in schedule.trials)]

    @property
    def _timed(self) -> list[Trial]:
        return [trial for trial in self._trials if trial.timed]

    def _misses(self, span: Span) -> str | None:
        if not (trials := self._timed):
            return None
        shown = min(trial.onset_s for trial in trials), max(trial.end_s for trial in trials)
        return explain_overlap(span, shown, self.zone, self.origin)

    def _place_by_date(self, logs: Sequence[VisitTrials]) -> None:
        """Zero is the first dated trial or else the earliest start, until the visit has trials."""
        zone, known = self.zone or "UTC", self.known.started_at
        starts = [localise(log.started_at, zone) for log in logs if log.started_at]
        moments = [known] if known else []
        for piece in self.pieces:
            if start := piece.extent.started_at:
                with self._asking(piece.file):
                    moments.append(localise(start, zone, near=start.replace(tzinfo=UTC)))
        moments = starts or moments
        self.origin = known if known and self.known.trials else min(moments, default=None)
        for piece in self.pieces:
            if piece.extent.started_at and self.origin:
                piece.offset_s = offset_by_clock(piece.extent.started_at, self.origin, zone)
            elif piece.file.answers.zero == "time column":
                piece.offset_s = piece.extent.first_time_s

    def _is_open(self, piece: Piece) -> bool:
        """Whether nothing says yet where it starts."""
        return not (piece.extent.started_at or piece.stimulus or piece.file.answers.zero)

    def _part_namesakes(self) -> None:
        """One device's files cannot all start at zero."""
        by_channels: dict[tuple[str, ...], list[Piece]] = {}
        for piece in filter(self._is_open, self.pieces):
            by_channels.setdefault((piece.file.likeness, *piece.extent.channels), []).append(piece)
        for key, pieces in by_channels.items():
            if len(pieces) < 2 or len(key) < 2:
                continue
            first_s = min(piece.extent.first_time_s for piece in pieces)
            for piece in pieces:
                piece.offset_s = piece.extent.first_time_s - first_s
            spans = sorted(piece.span for piece in pieces)
            if any(a[1] - b[0] > OVERLAP_ALLOWED_S for a, b in pairwise(spans)):
                for piece in pieces:
                    with self._asking(piece.file):
                        raise InputError(
                            f"{len(pieces)} files of this visit have these channels and no start "
                            "time, so they would overlap. Say which part of the name is the "
                            "stimulus or the visit, or that trials count from each one's first row."
                        )

    def _triggers(self) -> Triggers | None:
        """From the recordings that are said to mark the trials, or else from any."""
        whole = [piece for piece in self.pieces if not piece.stimulus and piece.events]
        if not whole:
            return self.known_triggers
        first = max(whole, key=lambda piece: (bool(piece.file.answers.events), len(piece.events)))
        events = [e for p in whole if p.file.likeness == first.file.likeness for e in p.events]
        return Triggers(sorted(events, key=lambda e: e.time_s), (first.name, first.offset_s))

    def _add_timed(self, file: LabFile, log: VisitTrials) -> None:
        trials = [replace(trial, duration_s=trial_timing.length_s(trial)) for trial in log.trials]
        marked = not file.answers.clock and any(piece.file.answers.events for piece in self.pieces)
        follows, shift_s, stretch = None, 0.0, 1.0
        if log.started_at and self.origin:
            shift_s = offset_by_clock(log.started_at, self.origin, self.zone or "UTC")
        elif file.answers.clock == "triggers" or marked:
            if triggers := self._triggers():
                fit = trial_timing.fit_to(trials, log.codes, triggers.events)
                follows = triggers.recording
                shift_s, stretch = fit.placement.offset_s, fit.placement.stretch
                met = f"{len(fit.matches)} of {len(trials)} trials meet a trigger of {follows[0]}"
                met += f", within {1000 * fit.worst_residual_s:.0f} ms."
                self.notes.append(" ".join([f"{file.group.name}: {met}", *fit.notes]))
            elif self.known.recorded or any(not piece.stimulus for piece in self.pieces):
                raise InputError(
                    "It is on the program's clock, and the recording has no triggers to match it "
                    "with. Name its trigger line, or say that the times count from its start."
                )
        moved = (replace(t, onset_s=round(shift_s + t.onset_s * stretch, 6)) for t in trials)
        self.schedules.append(PlannedTrials(tuple(moved), file.place, log.clock, follows))

    def _meet_the_trials(self, piece: Piece, logged_before: bool) -> None:
        answers, extent = piece.file.answers, piece.extent
        if answers.zero or any(s.follows and s.follows[0] == piece.name for s in self.schedules):
            return
        by_date = any(schedule.clock.dated for schedule in self.schedules)
        if any(trial.timed for trial in self.known.trials):
            first = not self.known.recorded and not self.known.started_at
            unplaced = first or not extent.started_at
            marks = (bool(answers.events) and unplaced) or (logged_before and first)
            if marks and not any(one.events for one in self.pieces):
                raise InputError(
                    "It has no triggers to match the visit's trials with. Name its trigger line, "
                    "or say that trials count from its first row."
                )
        else:
            marks = bool(answers.events) and by_date and not extent.started_at
        if marks and piece.events:
            self._place_by_triggers(piece)
        elif by_date and not extent.started_at and extent.channels:
            raise InputError(
                "The trials are timed by date, but it does not say when it started. Say what marks "
                "the trials in it, or that they count from its first row, and align it afterwards."
            )
        elif (own_s := extent.first_time_s) and not piece.offset_s:
            by_its_own = extent.span[0] + own_s, extent.span[1] + own_s
            if self._misses(piece.span) and not self._misses(by_its_own):
                piece.offset_s = own_s
                note = "meets the trials only by its own time column, so that was used."
            else:
                note = f"has a time column from {own_s:g} s. Trials count from its first row."
            self.notes += [f"{piece.name} {note}"] * (abs(own_s) > 1 or bool(piece.offset_s))

    def _place_by_triggers(self, piece: Piece) -> None:
        trials = [trial for trial in self._timed if not trial.resumed_s]
        matches = trial_timing.fit_to(trials, (), piece.events).matches
        shift_s, dated = median(m.file_s - m.visit_s for m in matches), piece.extent.started_at
        # Dated files keep their distances, so for them it is the visit's zero that moves.
        for moved in [one for one in self.pieces if one.extent.started_at] if dated else [piece]:
            moved.offset_s += shift_s
        if dated and self.origin:
            self.origin -= timedelta(seconds=shift_s)
        self.notes.append(f"{piece.name} was placed by its triggers, at {piece.offset_s:.3f} s.")

    def _place_single_trials(self) -> None:
        """Each goes to its stimulus's trial, or makes one after all that the visit holds."""
        showings = Counter[tuple[str, str]]()
        for piece in [piece for piece in self.pieces if piece.stimulus]:
            key, answers = code_key(piece.stimulus), piece.file.answers
            same = [t for t in self._timed if code_key(t.stimulus) == key and not t.resumed_s]
            number = showings[piece.file.likeness, key]
            showings[piece.file.likeness, key] += 1
            trial = (
                sorted(same, key=lambda trial: trial.onset_s)[number]
                if number < len(same)
                else None
            )
            lead_s = (
                piece.events[0].time_s - piece.offset_s if answers.events and piece.events else 0
            )
            if not piece.extent.started_at:
                ends_s = [t.end_s for t in self._timed] + [*(self.known.recorded or ())]
                ends_s += [p.span[1] for p in self.pieces if p.offset_s or not p.stimulus]
                free_s = round(max(ends_s) + _BETWEEN_FILES_S) if ends_s else 0
                piece.offset_s = trial.onset_s - lead_s if trial else free_s
            if not trial:
                length_s = answers.duration_s or piece.extent.span[1] - lead_s
                made = Trial(piece.stimulus, piece.offset_s + lead_s, length_s)
                follows = piece.name, piece.offset_s
                self.schedules.append(PlannedTrials((made,), piece.file.place, follows=follows))

    def _add_untimed(self, file: LabFile, log: VisitTrials) -> None:
        # Another log like it is another block, with showings of its own.
        others = (s for s in self.schedules if self._likeness.get(s.source) != file.likeness)
        shown = [*self.known.trials, *(trial for schedule in others for trial in schedule.trials)]
        trials, follows = trial_timing.by_stimulus(log.trials, shown), None
        if {t.onset_s for t in trials} & {t.onset_s for t in self.known.trials}:
            self.notes.append(f"{file.group.name} rates trials that the visit already has.")
        if not any(trial.timed for trial in trials) and (triggers := self._triggers()):
            trials = trial_timing.by_triggers(log.trials, log.codes, triggers.events)
            follows = triggers.recording
        trials = trial_timing.waiting(trials, self._trials)
        if waiting := sum(not trial.timed for trial in trials):
            self.notes.append(
                f"{file.group.name}: {waiting} trials have no times, so they hold only ratings "
                "until a recording's triggers time them."
            )
        replacing = bool(follows and self.known.trials) and not self._timed
        self.schedules.append(
            PlannedTrials(trials, file.place, follows=follows, replacing=replacing)
        )

    def _time_waiting_trials(self) -> None:
        """Those that an earlier log left without times."""
        waiting = [trial for trial in self.known.trials if not trial.timed]
        made = [s for s in self.schedules if any(trial.timed for trial in s.trials)]
        marking = next((p for p in self.pieces if p.file.answers.events and not p.stimulus), None)
        if not waiting or any(schedule.replacing for schedule in made):
            return
        if made:
            trials = trial_timing.by_stimulus(waiting, (t for s in made for t in s.trials))
            again = (*trials, *(trial for trial in self.known.trials if trial.timed))
            self.schedules.insert(0, replace(made[0], trials=again, replacing=True))
        elif marking and len(waiting) == len(self.known.trials):
            with self._asking(marking.file):
                named = {code_key(k): v for k, v in marking.file.answers.stimuli.items()}
                events = [
                    replace(e, label=named.get(code_key(e.label), e.label)) for e in marking.events
                ]
                trials, follows = (
                    trial_timing.by_triggers(waiting, (), events),
                    (marking.name, marking.offset_s),
                )
                self.schedules.append(
                    PlannedTrials(trials, marking.file.place, follows=follows, replacing=True)
                )

    def _add_marked(self, piece: Piece) -> None:
        start_s, end_s = piece.span
        has_trials = any(t.onset_s < end_s and start_s < t.end_s for t in self._timed)
        if piece.file.answers.events and not piece.stimulus and not has_trials:
            trials = trial_timing.from_events(piece.events, piece.file.answers)
            follows = piece.name, piece.offset_s
            self.schedules.append(PlannedTrials(trials, piece.file.place, follows=follows))
