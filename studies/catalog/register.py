"""Finding or making participants and stimuli by their codes, and taking in what sheets say."""

from functools import cached_property
from typing import Any

from processing.layouts.plan import PlannedParticipant, PlannedStimulus
from studies.access.models import Study
from studies.catalog.codes import Codes
from studies.catalog.models import Participant, Stimulus
from studies.catalog.participants import consent_changed
from studies.catalog.withdrawn_codes import WithdrawnCodes

_WITHOUT_CONSENT = {"consent": Participant.Consent.PENDING}
_DESCRIPTION = ("title", "intended_emotion", "intended_valence", "intended_arousal")


class Register:
    """A study's rows, by any spelling of their codes. It is for one transaction."""

    def __init__(self, study: Study) -> None:
        self._study = study

    @cached_property
    def _people(self) -> Codes:
        return Codes.of(self._study.lock().participants)

    @cached_property
    def _stimuli(self) -> Codes:
        return Codes.of(self._study.lock().stimuli)

    def participant(self, code: str, **if_new: Any) -> Participant:
        people, code = self._study.participants, self._people.learn(code)
        if known := people.filter(code=code).first():
            return known
        WithdrawnCodes(self._study).refuse(code)
        return people.get_or_create(code=code, defaults=if_new)[0]

    def stimulus(self, code: str) -> Stimulus:
        return self._study.stimuli.get_or_create(code=self._stimuli.learn(code))[0]

    def enter_participant(self, planned: PlannedParticipant) -> Participant:
        """A sheet can say that consent is lacking, but only a person can say that it has come."""
        person = self.participant(
            planned.code, **_WITHOUT_CONSENT if planned.consented is False else {}
        )
        person.attributes |= planned.attributes
        person.save(update_fields=["attributes"])
        if planned.consented is False and person.consent == Participant.Consent.GIVEN:
            person.consent = Participant.Consent.PENDING
            person.save(update_fields=["consent"])
            consent_changed(person, None)
        return person

    def enter_stimulus(self, planned: PlannedStimulus, correcting: bool) -> Stimulus:
        """An empty cell erases nothing. Unless `correcting`, a full one only fills a gap."""
        stimulus = self.stimulus(planned.code)
        for name in _DESCRIPTION:
            if (said := getattr(planned, name)) and (correcting or not getattr(stimulus, name)):
                setattr(stimulus, name, said)
        stimulus.save()
        return stimulus
