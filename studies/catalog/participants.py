"""Saving what a researcher says of a participant."""

from studies.access import audit
from studies.access.models import User
from studies.catalog.forms import ParticipantForm
from studies.catalog.models import Participant
from studies.catalog.withdrawn_codes import WithdrawnCodes


def save_participant(form: ParticipantForm, user: User) -> Participant:
    person: Participant = form.instance
    with form.saving(person.study):
        if form.edits and "code" in form.changed_data:
            person.former_codes = [*person.former_codes, form.initial["code"]]
        form.save()
        if "reuse" in form.fields:
            WithdrawnCodes(person.study).free(person.code)
            audit.record(person.study, user, "Reused a withdrawn code", person.code, person.pk)
        action = "Edited a participant" if form.edits else "Registered a participant"
        audit.record(person.study, user, action, person.code, person.pk)
        if form.edits and "consent" in form.changed_data:
            consent_changed(person, user)
    return person


def consent_changed(person: Participant, user: User | None) -> None:
    given = person.consent == Participant.Consent.GIVEN
    action = "Recorded a participant's consent" if given else "Took back a participant's consent"
    audit.record(person.study, user, action, person.code, person.pk)
    person.rating_links.update(task_only=False)  # from now on, they follow the person's consent
