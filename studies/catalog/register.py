"""Finding or making participants and stimuli by their codes, and taking in what sheets say."""

from processing.layouts.plan import PlannedParticipant, PlannedStimulus
from studies.access.models import Study
from studies.catalog.codes import Codes
from studies.catalog.models import Participant, Stimulus

_DESCRIPTION = ("title", "intended_emotion", "intended_valence", "intended_arousal")


class Register:
    """A study's rows, by any spelling of their codes. It is for one transaction or one file."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._people, self._stimuli = Codes.of(study.participants), Codes.of(study.stimuli)

    def participant(self, code: str) -> Participant:
        return self._study.participants.get_or_create(code=self._people.learn(code))[0]

    def stimulus(self, code: str) -> Stimulus:
        return self._study.stimuli.get_or_create(code=self._stimuli.learn(code))[0]

    def enter_participant(self, planned: PlannedParticipant) -> Participant:
        """A sheet can say that consent is lacking, but only a person can say that it has come."""
        person = self.participant(planned.code)
        person.attributes |= planned.attributes
        if planned.consented is False:
            person.consent = Participant.Consent.PENDING
        person.save()
        return person

    def enter_stimulus(self, planned: PlannedStimulus, correcting: bool) -> Stimulus:
        """An empty cell erases nothing. Unless `correcting`, a full one only fills a gap."""
        stimulus = self.stimulus(planned.code)
        for name in _DESCRIPTION:
            if (said := getattr(planned, name)) and (correcting or not getattr(stimulus, name)):
                setattr(stimulus, name, said)
        stimulus.save()
        return stimulus
