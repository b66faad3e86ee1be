"""Taking a row of a participants' sheet into the study."""

from processing.layouts.plan import PlannedParticipant
from studies.access.models import Study
from studies.catalog.codes import Codes
from studies.catalog.models import Participant

_NOT_GIVEN = {"no", "n", "false", "0", "pending", "not given", "declined", "refused", "withdrawn"}


def register(study: Study, known: Codes, planned: PlannedParticipant) -> Participant:
    """A sheet can say that consent is lacking, but only a person can say that it has come."""
    person = study.participants.get_or_create(code=known.learn(planned.code))[0]
    person.attributes |= planned.attributes
    for name, value in planned.attributes.items():
        if name.casefold() in ("consent", "consented") and value.casefold() in _NOT_GIVEN:
            person.consent = Participant.Consent.PENDING
    person.save()
    return person
