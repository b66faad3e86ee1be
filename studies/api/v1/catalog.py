"""Studies, participants, stimuli and trials."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F
from ninja import Field, Router, Schema, Status

from processing import study as plain
from processing.errors import InputError
from studies.access.forms import StudyForm
from studies.access.models import Role, Study
from studies.access.permissions import Request
from studies.access.studies import create_study
from studies.api.v1.conventions import EDITOR, STUDY, Body, StudyRequest, paged, valid
from studies.catalog.codes import Codes
from studies.catalog.forms import ParticipantForm
from studies.catalog.models import Participant, Stimulus, Trial, Visit
from studies.catalog.participants import save_participant
from studies.stimuli.forms import StimulusForm
from studies.stimuli.media import save_stimulus
from studies.visits.forms import TrialForm, VisitForm
from studies.visits.trials import save_trial

router = Router(tags=["Studies"])


class NewStudy(Body):
    name: str
    description: str = ""
    time_zone: str = Field("UTC", description="Clock times without a zone are read in it.")


class StudyOut(Schema):
    slug: str
    name: str
    description: str
    time_zone: str
    simulated: bool
    created_at: datetime
    role: str = Field(description="Yours: viewer, editor or owner.")

    @staticmethod
    def resolve_role(study: Any) -> str:
        return Role(study.role).label.lower()


def _own_studies(request: Request) -> Any:
    own = Study.objects.filter(memberships__user=request.user)
    return own.annotate(role=F("memberships__role")).order_by("slug")


@router.get("/studies", response=list[StudyOut], url_name="studies")
@paged
def list_studies(request: Request) -> Any:
    return _own_studies(request)


@router.post("/studies", response={201: StudyOut}, url_name="studies")
def add_study(request: Request, body: NewStudy) -> Any:
    """You become its owner. The slug is made from the name."""
    study = create_study(request.user, **valid(StudyForm(body.model_dump())).cleaned_data)
    return Status(201, _own_studies(request).get(pk=study.pk))


@router.get(STUDY, response=StudyOut, url_name="study")
def get_study(request: Request, slug: str) -> Any:
    return _own_studies(request).get(slug=slug)


class NewParticipant(Body):
    code: str = Field(description="A pseudonym such as P07, never a name.")
    consent: Participant.Consent = Participant.Consent.GIVEN
    attributes: dict[str, str | int | float] = {}


class ParticipantOut(Schema):
    id: int
    code: str
    consent: Participant.Consent
    attributes: dict[str, str]
    excluded_reason: str


_PARTICIPANTS = STUDY + "/participants"


@router.get(_PARTICIPANTS, response=list[ParticipantOut], url_name="participants")
@paged
def list_participants(request: StudyRequest, slug: str) -> Any:
    return request.study.participants.order_by("sort_key", "pk")


@router.post(_PARTICIPANTS, response={201: ParticipantOut}, auth=EDITOR, url_name="participants")
@transaction.atomic
def add_participant(request: StudyRequest, slug: str, body: NewParticipant) -> Any:
    request.study.lock()
    lines = [f"{name}: {value}" for name, value in body.attributes.items()]
    if ":" in "".join(body.attributes) or any(line.splitlines() != [line] for line in lines):
        raise InputError("attributes: Each takes one line, and its name has no colon.")
    data = body.model_dump() | {"attributes": "\n".join(lines)}
    form = valid(ParticipantForm(data, instance=Participant(study=request.study)))
    return Status(201, save_participant(form, request.user))


class NewStimulus(Body):
    code: str
    title: str = ""
    intended_emotion: str = ""
    intended_valence: float | None = Field(None, description="From 1 to 9.")
    intended_arousal: float | None = Field(None, description="From 1 to 9.")


class StimulusOut(Schema):
    id: int
    code: str
    title: str
    intended_emotion: str
    intended_valence: float | None
    intended_arousal: float | None
    form: Stimulus.Form
    duration_s: float | None


_STIMULI = STUDY + "/stimuli"


@router.get(_STIMULI, response=list[StimulusOut], url_name="stimuli")
@paged
def list_stimuli(request: StudyRequest, slug: str) -> Any:
    return request.study.stimuli.order_by("sort_key", "pk")


@router.post(_STIMULI, response={201: StimulusOut}, auth=EDITOR, url_name="stimuli")
@transaction.atomic
def add_stimulus(request: StudyRequest, slug: str, body: NewStimulus) -> Any:
    """To give it a video or picture, upload a file named after its code."""
    request.study.lock()
    form = valid(StimulusForm(body.model_dump(), instance=Stimulus(study=request.study)))
    save_stimulus(form.instance, request.user, None)
    return Status(201, form.instance)


class NewTrial(Body):
    participant: str = Field(description="The code of a registered participant.")
    visit: str = Field(description="Its name, such as 1. A new name makes a new visit.")
    stimulus: str = Field(description="A new code makes a new stimulus.")
    onset_s: float = Field(description="On the visit's clock.")
    duration_s: float
    role: plain.TrialRole = plain.TrialRole.STIMULUS
    condition: str = ""
    emotion: str = Field("", description="As felt, not as intended.")


class TrialOut(Schema):
    id: int
    participant: str = Field(alias="visit.participant.code")
    visit: str = Field(alias="visit.name")
    stimulus: str = Field(alias="stimulus.code")
    onset_s: float | None = Field(description="Null while the trial has no times.")
    duration_s: float
    resumed_s: float = Field(description="Where in the video it begins, after an interruption.")
    role: plain.TrialRole
    condition: str
    emotion: str
    excluded_reason: str

    @staticmethod
    def resolve_onset_s(trial: Trial) -> float | None:
        return trial.onset_s if trial.timed else None


_TRIALS = STUDY + "/trials"


@router.get(_TRIALS, response=list[TrialOut], url_name="trials")
@paged
def list_trials(request: StudyRequest, slug: str, participant: str | None = None) -> Any:
    trials = Trial.objects.of(request.study).select_related("visit__participant", "stimulus")
    if participant is not None:
        trials = trials.filter(visit__participant=_participant(request.study, participant))
    return trials.order_by("visit__participant__sort_key", "visit__name", "onset_s", "pk")


@router.post(_TRIALS, response={201: TrialOut}, auth=EDITOR, url_name="trials")
@transaction.atomic
def add_trial(request: StudyRequest, slug: str, body: NewTrial) -> Any:
    """For many trials at once, upload a sheet of them."""
    request.study.lock()
    visit = _visit(_participant(request.study, body.participant), body.visit)
    data = body.model_dump(mode="json") | {"code": body.stimulus}
    form = valid(TrialForm(data, instance=Trial(visit=visit)))
    save_trial(form.instance, form.cleaned_data["code"], request.user)
    return Status(201, form.instance)


def _participant(study: Study, code: str) -> Participant:
    known = dict(study.participants.values_list("code", "pk"))
    spelt = Codes(known).learn(code)
    if spelt not in known:
        raise InputError(f"The study has no participant “{code}”. Register them first.")
    return study.participants.get(pk=known[spelt])


def _visit(person: Participant, name: str) -> Visit:
    visits = {visit.name: visit for visit in person.visits.all()}
    known = visits.get(Codes(visits).learn(name))
    return known or valid(VisitForm({"name": name}, instance=Visit(participant=person))).save()
