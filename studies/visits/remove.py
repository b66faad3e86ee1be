"""Taking recordings and visits out of a study, with their files."""

from django.db import transaction

from studies.access.models import User
from studies.catalog.models import Visit
from studies.files.store import release_unused
from studies.recordings.models import Recording
from studies.visits.ratings import record


@transaction.atomic
def remove_recording(recording: Recording, user: User) -> None:
    record(recording.visit, user, "Removed a recording", recording.name)
    recording.delete()
    release_unused(recording.visit.participant.study)


@transaction.atomic
def remove_visit(visit: Visit, user: User) -> None:
    record(visit, user, "Removed a visit", "with its recordings, trials and ratings")
    visit.delete()
    release_unused(visit.participant.study)
