"""The one planner: a lab's files and its answers in, a plan and the open questions out."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from processing.codes import KnownCodes, check_codes
from processing.errors import InputError
from processing.layouts import file_contents, rating_checks
from processing.layouts.answers import RECORDED, Content
from processing.layouts.codes_in_names import (
    as_code,
    filed_under,
    name_parts,
    participant_in,
    places,
    stimulus_in,
)
from processing.layouts.consent import records_consent
from processing.layouts.description import StudyDescription
from processing.layouts.extents import dates_of
from processing.layouts.lab_file import WHICH_STIMULUS, WHOSE, KnownStudy, LabFile
from processing.layouts.logs import program_of
from processing.layouts.plan import (
    PlannedParticipant,
    PlannedStimulus,
    PlannedVisit,
    Question,
    StudyPlan,
)
from processing.layouts.sheets import read_participants, read_stimuli
from processing.layouts.sittings import Share, Sittings, unix_span
from processing.layouts.trial_sheet import VisitTrials
from processing.layouts.visit_reading import needs_triggers, read_visit
from processing.names import code_key, natural_key
from processing.readers.clocks import Times
from processing.readers.file_names import is_subtitles, refusal
from processing.readers.ratings_trace import ReadRatings
from processing.readers.source import blaming
from processing.readers.subtitle_file import read_subtitles
from processing.signals import Span


def plan_files(
    files: Sequence[LabFile],
    known: KnownStudy,
    description: StudyDescription,
    time_zone: str | None,
    scratch: Path,
) -> StudyPlan:
    """Changes nothing that it is given. `scratch` must outlive the plan."""
    return _Planner(files, known, description, time_zone, scratch).plan()


class _Planner:
    def __init__(
        self,
        files: Sequence[LabFile],
        known: KnownStudy,
        description: StudyDescription,
        time_zone: str | None,
        scratch: Path,
    ) -> None:
        self.files = [replace(file) for file in files]
        self.known, self.description, self.scratch = known, description, scratch
        self.zone = description.time_zone or time_zone
        self.people, self.stimuli = KnownCodes(known.participants), KnownCodes(known.stimuli)
        self.listed: dict[str, PlannedParticipant] = {}
        self.described: dict[str, PlannedStimulus] = {}
        self.shares: dict[str, list[Share]] = defaultdict(list)
        self.notes: list[str] = []
        self.questions: list[Question] = []

    def plan(self) -> StudyPlan:
        for file in self.files:
            parts = name_parts(file.place)
            for code, key in file.answers.in_name.items():
                setattr(file, code, getattr(file, code) or parts.get(key, ""))
        for content, take in (
            (Content.PARTICIPANTS, self._participants),
            (Content.STIMULI, self._stimuli),
            (Content.TRIALS, self._trials),
            (Content.MEDIA, self._media),
            (Content.RATINGS, self._ratings),
            *((content, self._recording) for content in RECORDED),
        ):
            # Subtitles come after the videos that they may be named for.
            for file in sorted(self._holding(content), key=lambda one: is_subtitles(one.path)):
                with self._asking(file):
                    if file.problem:
                        raise InputError(file.problem)
                    (self._subtitles if is_subtitles(file.path) else take)(file)
        unused = (file for file in self._holding(Content.NOTHING) if not refusal(file.path))
        self.notes += [f"{file.place} was skipped. {file.problem}" for file in unused]
        waiting = rating_checks.settle_scales(self.shares, self.known, self.notes, self.questions)
        for shares in self.shares.values():
            shares[:] = [share for share in shares if share not in waiting]
        visits = list(self._visits())
        return StudyPlan(
            layout="plain",
            participants=self._everyone(),
            stimuli=tuple(self.described.values()),
            visits=tuple(visits),
            name=self.description.name,
            time_zone=self.zone,
            simulated=self.description.simulated,
            notes=tuple(dict.fromkeys(self.notes)),
            questions=tuple(dict.fromkeys(self.questions)),
            files=tuple(self.files),
            rehearsals=tuple(partial(read, None) for read in visits),
        )

    def _holding(self, content: Content) -> list[LabFile]:
        return [file for file in self.files if file.content is content]

    @contextmanager
    def _asking(self, file: LabFile) -> Iterator[None]:
        try:
            with blaming(file.path):
                yield
        except InputError as error:
            # A log that nobody has pointed at may only happen to lie beside the recordings.
            meant = file.answers.columns or not file_contents.must_be_pointed_at(file)
            stops = file.content is Content.TRIALS and bool(meant)
            self.questions.append(Question(file.place, str(error), stops))

    def _participants(self, file: LabFile) -> None:
        people = read_participants(file.path, self.notes, file.answers.attributes)
        check_codes(file.path.name, *(person.code for person in people))
        for person in people:
            self._list(person)

    def _list(self, person: PlannedParticipant) -> None:
        code = self.people.learn(person.code)
        old = self.listed.get(code, person)
        said = [one.consented for one in (old, person) if one.consented is not None]
        attributes = {**old.attributes, **person.attributes}
        self.listed[code] = PlannedParticipant(code, attributes, all(said) if said else None)

    def _everyone(self) -> tuple[PlannedParticipant, ...]:
        """Where a sheet records consent, a new person whom it leaves out has not given it."""
        recorded = any(records_consent(file.path) for file in self._holding(Content.PARTICIPANTS))
        here = set(self.known.participants)
        people = []
        for code in sorted({*self.listed, *self.shares}, key=natural_key):
            person = self.listed.get(code, PlannedParticipant(code))
            lacking = recorded and person.consented is None and code not in here
            people.append(replace(person, consented=False) if lacking else person)
        return tuple(people)

    def _stimuli(self, file: LabFile) -> None:
        media = {one.path: one for one in self._holding(Content.MEDIA)}
        for stimulus in read_stimuli(file.path, list(media)):
            check_codes(file.path.name, stimulus.code, stimulus.intended_emotion)
            code = self.stimuli.learn(stimulus.code)
            shown = media[stimulus.media] if stimulus.media else None
            own = shown and shown.stimulus in ("", code, *self.described)
            self.described[code] = replace(
                stimulus, code=code, media=stimulus.media if own else None
            )
            if shown:
                shown.stimulus = shown.stimulus or code

    def _media(self, file: LabFile) -> None:
        # Only a whole name counts: storm_2.mp4 is hardly the video of “storm”.
        whole = file.path.name if file.path.name in self.stimuli else places(file.place)[0]
        code = file.stimulus = self.stimuli.learn(file.stimulus or as_code(whole))
        if not code:
            raise InputError(WHICH_STIMULUS)
        stimulus = self.described.get(code, PlannedStimulus(code))
        if stimulus.media not in (None, file.path):
            raise InputError(f"{code} already has {stimulus.media.name}. Name another stimulus.")
        self.described[code] = replace(stimulus, media=file.path)

    def _subtitles(self, file: LabFile) -> None:
        """Named for a video or for its stimulus, perhaps with a language: storm.en.srt."""
        stem = places(file.place)[0]
        videos = {one.media.stem: code for code, one in self.described.items() if one.media}
        names = [videos.get(name) or as_code(name) for name in (stem, stem.rpartition(".")[0])]
        named = file.stimulus or next((name for name in names if name in self.stimuli), "")
        if not named:
            raise InputError(WHICH_STIMULUS)
        code = file.stimulus = self.stimuli.learn(named)
        stimulus = self.described.get(code, PlannedStimulus(code))
        if stimulus.lines:
            raise InputError(f"{code} already has {stimulus.subtitles_name}. Leave one out.")
        with file.path.open("rb") as text:
            lines = tuple(read_subtitles(text, file.path.name))
        self.described[code] = replace(stimulus, subtitles_name=file.path.name, lines=lines)

    def _owner(self, file: LabFile) -> str:
        code = file.participant or participant_in(file.place, self.people)
        if not code:
            raise InputError(WHOSE)
        check_codes(file.path.name, code)
        if code not in self.people and code == filed_under(file.place):
            bare = re.sub(r"(?i)^(subject|sub|participant)[\s_-]*", "", code)
            code = bare if bare in self.people else code
        file.participant = self.people.learn(code)
        return file.participant

    def _trials(self, file: LabFile) -> None:
        logs = file_contents.trials_of(file, self.zone)
        if not file.answers.clock and program_of(file.columns):
            # A program's clock starts with the program, and never with the recording.
            file.answers = file.answers.model_copy(update={"clock": "triggers"})
        alone = len({log.participant for log in logs}) == 1
        for log in logs:
            file.participant = file.participant or log.participant * alone
            code = self._owner(file) if alone else self.people.learn(log.participant)
            trials = tuple(replace(t, stimulus=self.stimuli.learn(t.stimulus)) for t in log.trials)
            for trial in trials:
                self.described.setdefault(trial.stimulus, PlannedStimulus(trial.stimulus))
            if log.attributes:
                self._list(PlannedParticipant(code, log.attributes))
            log = replace(log, trials=trials, name=file.visit if alone and file.visit else log.name)
            self.shares[code].append(Share(file, partial(self._dates_of_trials, log), trials=log))

    def _dates_of_trials(self, log: VisitTrials) -> Span | None:
        return unix_span(
            log.started_at, (0, max(log.trials[-1].onset_s, log.trials[-1].end_s)), self.zone
        )

    def _ratings(self, file: LabFile) -> None:
        read = file_contents.ratings_of(file)
        original = None if read.holds_several_people else file.path
        for code, theirs in self._by_person(file, read).items():
            if not any(entry.stimulus for entry in theirs.entries):
                file.stimulus = file.stimulus or stimulus_in(file.place, self.stimuli, code)
            # A shared file's folders say nothing about any one person's part.
            theirs = replace(theirs, name=file.place if file.participant else read.name)
            dates = partial(self._dates_of_ratings, theirs)
            self.shares[code].append(Share(file, dates, ratings=theirs, original=original))

    def _by_person(self, file: LabFile, read: ReadRatings) -> dict[str, ReadRatings]:
        named = list(dict.fromkeys(entry.participant for entry in read.entries))
        filed = code_key(filed_under(file.place)) == code_key(file.participant) != ""
        known = [code for code in named if code in self.people]
        if filed and len(named) == 1 and not known:  # such as a rating tool's own number for them
            return {self._owner(file): read}
        if filed and len(named) == 1 and code_key(known[0]) != code_key(self._owner(file)):
            raise InputError(f"Its rows name {known[0]}, but it is filed under {file.participant}.")
        if not any(named) or (file.participant and not (filed and len(known) > 1)):
            return {(owner := self._owner(file)): read.about(owner)}
        if not all(named):
            raise InputError(f"{read.name}: some rows name no participant. Fill in every row.")
        return {self.people.learn(code): read.part_of(code) for code in named}

    def _dates_of_ratings(self, read: ReadRatings) -> Span | None:
        for trace in read.traces:
            if trace.times_s is not None:
                start = Times(trace.times_s, trace.clock).moment(trace.times_s[0])
                return unix_span(start, (0, trace.times_s[-1] - trace.times_s[0]), self.zone)
        return None

    def _recording(self, file: LabFile) -> None:
        file.participant = file.participant or file_contents.owner_in(file)
        dates = partial(dates_of, file, self.zone, self.scratch)
        self.shares[self._owner(file)].append(Share(file, dates))

    def _visits(self) -> Iterator[Callable[[Path | None], PlannedVisit]]:
        known = defaultdict(list)
        for visit in self.known.visits:
            known[visit.participant].append(visit)
        logged = any(one.clock == "triggers" for one in self.known.answers.values())
        for code in sorted(self.shares, key=natural_key):
            sittings = Sittings(code, known[code])
            sittings.file(self.shares[code])
            self.questions += sittings.questions
            self.notes += sittings.notes
            for sitting in filter(lambda sitting: sitting.shares, sittings.visits):
                rating_checks.settle_corrections(sitting, self.notes, self.questions)
                self._find_single_trials(sitting.shares, code)
                for share in sitting.shares:
                    homes = sum(share in visit.shares for visit in sittings.visits)
                    if share.is_recording and homes == 1 < len(sittings.visits):
                        share.file.visit = sitting.name
                # Asked here, since visits may be read in other threads.
                has_log = any(share.trials and needs_triggers(share) for share in sitting.shares)
                sitting.triggers = sitting.known.triggers() if has_log else None
                yield partial(
                    read_visit, sitting, self.zone, bool(self.description.time_zone), logged
                )

    def _find_single_trials(self, shares: list[Share], participant: str) -> None:
        """Like files that are each named for another stimulus hold one trial each."""
        sets = defaultdict(list)
        for share in shares:
            if share.file.content is Content.RECORDING:
                sets[share.file.likeness].append(share.file)
        for files in sets.values():
            codes = [f.stimulus or stimulus_in(f.place, self.stimuli, participant) for f in files]
            for file, code in zip(files, codes, strict=True):
                if file.stimulus or (all(codes) and len(set(codes)) > 1):
                    file.stimulus = self.stimuli.learn(code)
