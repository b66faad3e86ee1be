"""Tells whose visit each file of a plain study belongs to."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from processing.alignment.ratings import named_in
from processing.errors import InputError
from processing.layouts.plain_visit import VisitFiles, visits_met
from processing.layouts.plan import PlannedParticipant
from processing.layouts.trial_sheet import VisitTrials
from processing.layouts.upload import ONLY_VISIT
from processing.names import code_key, natural_key
from processing.readers.clocks import Times
from processing.readers.file_names import refusal
from processing.readers.ratings_trace import EmotionLabel, ReadRatings, Trace

_VISIT_NUMBER = re.compile(r"(?<![a-z])(?:visit|session|ses|day|v)[\s_-]*(\d+)", re.IGNORECASE)


class Filing:
    def __init__(
        self, root: Path, people: dict[str, PlannedParticipant], zone: str | None, notes: list[str]
    ) -> None:
        self._root, self._people, self._zone, self._notes = root, people, zone, notes
        self._by_person: dict[str, list[VisitFiles]] = defaultdict(list)

    @property
    def visits(self) -> list[VisitFiles]:
        keys = sorted(self._by_person, key=natural_key)
        return [visit for key in keys for visit in self._by_person[key]]

    def add_visit(self, trials: VisitTrials, time_zone: str | None) -> None:
        theirs = self._by_person[code_key(trials.participant)]
        theirs.append(VisitFiles(trials, time_zone, theirs))

    def add_recording(self, path: Path) -> None:
        visits = self._owners_visits(path)
        if visit := self._named_visit(path, visits):
            visit.recordings.append(path)
        elif all(visit.trials.started_at for visit in visits):
            for visit in visits:
                visit.unsorted.append(path)
        elif not refusal(path):
            self._note_unplaced(path, visits)

    def add_ratings(self, path: Path, file: ReadRatings) -> None:
        named = dict.fromkeys(item.participant for item in file.entries)
        known = [code for code in named if self._visits_of(code)]
        original = None if file.holds_several_people else path
        filed_under = self._person(path)
        if known and (len(named) > 1 or filed_under is None):
            for code in named:
                if visits := self._visits_of(code):
                    self._give(path, file.part_of(code), original, visits)
                else:
                    self._notes.append(f"{path.name}: “{code}” has ratings but no trials.")
        elif known and code_key(known[0]) != code_key(filed_under or ""):
            raise InputError(f"Its rows name {known[0]}, but it is filed under {filed_under}.")
        elif visits := self._owners_visits(path):
            theirs = file.about(visits[0].trials.participant) if len(named) > 1 else file
            self._give(path, theirs, original, visits)

    def _give(
        self, path: Path, file: ReadRatings, original: Path | None, visits: list[VisitFiles]
    ) -> None:
        shown = [trial.stimulus for visit in visits for trial in visit.trials.trials]
        stimulus = self._stimulus_by_place(path, shown, visits)
        entries = [replace(item, stimulus=item.stimulus or stimulus) for item in file.entries]
        named = self._named_visit(path, visits)
        parts = defaultdict(list)
        for item in entries:
            rated = [named] if named else _visits_rated(item, path, shown, visits)
            if not rated:
                self._note_unplaced(path, visits)
            for visit in rated:
                parts[visit].append(item)
        for visit, items in parts.items():
            visit.ratings.append((file.with_entries(items), original))

    def _stimulus_by_place(self, path: Path, shown: list[str], visits: list[VisitFiles]) -> str:
        """From a folder named for it, or a name such as `1_2` that begins with the participant."""
        if named_in(path.stem, shown):
            return ""
        names = [n for n in self._folders(path)[1:] if not _visit_called(n, visits, numbered=True)]
        first, *rest = re.split(r"[\s_-]+", path.stem, maxsplit=1)
        if code_key(first) == code_key(visits[0].trials.participant):
            names += rest
        by_key = {code_key(code): code for code in shown}
        return next((by_key[key] for key in map(code_key, names) if key in by_key), "")

    def _visits_of(self, participant: str) -> list[VisitFiles]:
        return self._by_person.get(code_key(participant), [])

    def _folders(self, path: Path) -> tuple[str, ...]:
        """Those below recordings/ or annotations/."""
        return path.relative_to(self._root).parts[1:-1]

    def _person(self, path: Path) -> str | None:
        """The first folder or, with none, a code in the file's name."""
        if not (folders := self._folders(path)):
            return named_in(path.stem, (person.code for person in self._people.values()))
        bare = re.sub(r"(?i)^(subject|sub|participant)[\s_-]*", "", folders[0])
        known = self._people.get(code_key(folders[0])) or self._people.get(code_key(bare))
        return known.code if known else folders[0]

    def _owners_visits(self, path: Path) -> list[VisitFiles]:
        code = self._person(path)
        if code is None:
            if not refusal(path):
                place = path.relative_to(self._root)
                self._notes.append(f"{place} was skipped. Move it into a participant's folder.")
            return []
        if not self._visits_of(code):
            code = self._people.setdefault(code_key(code), PlannedParticipant(code)).code
            self._notes.append(f"{code} has files but no trials.")
            self.add_visit(VisitTrials(code, ONLY_VISIT, (), None), self._zone)
        return self._visits_of(code)

    def _named_visit(self, path: Path, visits: list[VisitFiles]) -> VisitFiles | None:
        if len(visits) == 1:
            return visits[0]
        # In a file's name, a bare number is as likely a stimulus or a part as a visit.
        found = [_visit_called(name, visits, numbered=True) for name in self._folders(path)[1:]]
        return next(filter(None, found), None) or _visit_called(path.stem, visits, numbered=False)

    def _note_unplaced(self, path: Path, visits: list[VisitFiles]) -> None:
        self._notes.append(
            f"{path.relative_to(self._root)} was skipped: {visits[0].trials.participant} has "
            "several visits. Move it into a folder named for one of them: "
            f"{', '.join(visit.trials.name for visit in visits)}."
        )


def _visit_called(name: str, visits: Sequence[VisitFiles], numbered: bool) -> VisitFiles | None:
    """`numbered`: a name that is only a number counts as a visit's."""
    by_name = {visit.trials.name: visit for visit in visits}
    if worded := named_in(name, (known for known in by_name if not known.isdigit())):
        return by_name[worded]
    stated = _VISIT_NUMBER.search(name)
    number = stated[1] if stated else name if numbered else ""
    by_number = {code_key(_VISIT_NUMBER.sub(r"\1", known)): v for known, v in by_name.items()}
    return by_number.get(code_key(number))


def _visits_rated(
    item: Trace | EmotionLabel, path: Path, shown: list[str], visits: list[VisitFiles]
) -> list[VisitFiles]:
    """Those during which the ratings were given, or the only one that shows their stimulus."""
    if isinstance(item, Trace) and item.times_s is not None:
        stamps = Times(item.times_s, item.clock)
        first = stamps.moment(item.times_s[0])
        if first and all(visit.trials.started_at for visit in visits):
            return visits_met(visits, first, (0.0, item.times_s[-1] - item.times_s[0]))
    stimulus = named_in(item.stimulus or path.stem, shown)
    showing = [v for v in visits if any(t.stimulus == stimulus for t in v.trials.trials)]
    return showing if len(showing) == 1 else []
