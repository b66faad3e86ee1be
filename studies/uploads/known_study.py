"""What a study already has, as the planner needs it."""

from collections import defaultdict
from contextlib import suppress
from functools import partial

from processing import study as plain
from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts.answers import Answers
from processing.layouts.lab_file import KnownStudy, KnownVisit, Triggers
from processing.names import code_key
from processing.readers.ratings_trace import ReadRatings
from studies.access.models import Study
from studies.catalog.codes import Codes
from studies.catalog.models import Trial, Visit
from studies.recordings.models import RatingFile, Recording
from studies.visits import markers
from studies.visits.clocks import span_of
from studies.visits.ratings import as_rated
from studies.visits.scales import unscaled_values, usual_scales


def known_study(study: Study) -> KnownStudy:
    trials = defaultdict(list)
    fields = ("visit", "stimulus__code", "onset_s", "duration_s", "resumed_s")
    for visit, code, onset_s, duration_s, resumed_s in Trial.objects.of(study).values_list(*fields):
        trials[visit].append(plain.Trial(code, onset_s, duration_s, resumed_s=resumed_s))
    rows = Visit.objects.of(study).select_related("participant")
    stimuli = list(study.stimuli.values_list("code", flat=True))
    visits = []
    for visit in rows.prefetch_related("recordings__channels"):
        recordings = visit.recordings.all()
        edges = [edge for span in map(span_of, recordings) for edge in span or ()]
        visits.append(
            KnownVisit(
                visit.participant.code,
                visit.name,
                visit.started_at,
                tuple(trials[visit.pk]),
                (min(edges), max(edges)) if edges else None,
                any(recording.started_at for recording in recordings),
                partial(_triggers, visit),
                partial(_ratings, visit, stimuli),
            )
        )
    return KnownStudy(
        list(study.participants.values_list("code", flat=True)),
        stimuli,
        visits,
        usual_scales(study),
        {kept.likeness: Answers.parse(kept.answers) for kept in study.kept_answers.all()},
        partial(unscaled_values, study),
    )


def _triggers(visit: Visit) -> Triggers | None:
    for recording in visit.recordings.all():
        if source := next(markers.sources_of(recording), None):
            marks = not source.channels or source.channels[0].kind == Kind.TRIGGER
            with suppress(InputError):
                if marks and (events := source.placed_events()):
                    return Triggers(events, (recording.name, recording.offset_s))
    return None


def _ratings(visit: Visit, stimuli: list[str]) -> list[ReadRatings]:
    return [as_rated(kept, Codes(stimuli)) for kept in visit.kept_ratings.all()]


def known_files(study: Study) -> dict[frozenset[str], dict[str, str]]:
    """By their checksums, then by the key of their participant's code: what they are called."""
    known: dict[frozenset[str], dict[str, str]] = defaultdict(dict)
    recordings = Recording.objects.of(study).select_related("visit__participant").defer("events")
    ratings = RatingFile.objects.of(study).select_related("visit__participant", "file")
    for row, files in [
        *((row, row.originals.all()) for row in recordings.prefetch_related("originals")),
        *((row, [row.file]) for row in ratings),
    ]:
        code = row.visit.participant.code
        known[frozenset(file.sha256 for file in files)][code_key(code)] = f"{row} of {code}"
    for code, sha256 in study.stimuli.values_list("code", "original__sha256"):
        known[frozenset([sha256])][""] = f"the media of {code}"
    return known
