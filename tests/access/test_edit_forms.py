"""Two people with one form open."""

import re

import pytest
from django.db import DatabaseError, transaction
from django.http import Http404
from django.urls import reverse

from processing.errors import InputError
from studies.catalog.forms import ParticipantForm
from studies.catalog.models import Participant
from studies.catalog.participants import save_participant
from studies.withdrawal.withdraw import withdraw
from tests import examples
from tests.collection.rater import make_task
from tests.sharing.links import make_link

CONFLICT = "Someone has just changed this"


def filled(response):
    """What a browser would send of the page's form, untouched."""
    form = response.context["form"]
    values = {field.name: field.value() for field in form}
    sent = {name: value for name, value in values.items() if value not in (None, False)}
    return sent | {"shown": re.search(r'name="shown" value="(.+?)"', response.text)[1]}


def link(study):
    return f"share/links/{make_link(study, stimuli=[examples.trial(study).stimulus]).pk}/edit/"


def _path(study, route, pk):
    return reverse(route, args=[study.slug, pk]).removeprefix("/s/films/")


FORMS = {
    "participant": (
        lambda study: f"participants/{examples.trial(study).visit.participant_id}/edit/",
        {"consent": "pending"},
        {"attributes": "age: 30"},
    ),
    "stimulus": (
        lambda study: f"stimuli/{examples.trial(study).stimulus_id}/edit/",
        {"title": "Storm"},
        {"intended_emotion": "fear"},
    ),
    "visit": (
        lambda study: _path(study, "visits:edit_visit", examples.trial(study).visit_id),
        {"name": "morning"},
        {"start": "2024-03-01 15:07:00+00:00"},
    ),
    "trial": (
        lambda study: _path(study, "visits:edit_trial", examples.trial(study).pk),
        {"condition": "calm"},
        {"emotion": "joy"},
    ),
    "study": (lambda study: "settings/", {"time_zone": "Asia/Tokyo"}, {"name": "Clips"}),
    "task": (
        lambda study: f"collect/{make_task(study).pk}/edit/",
        {"consent_text": "As approved."},
        {"name": "Second wave"},
    ),
    "share link": (link, {"with_media": True}, {"label": "Editor"}),
    "preprocessing": (
        lambda study: examples.trial(study) and "features/settings/",
        {"window_s": 7},
        {"step_s": 3},
    ),
}


@pytest.mark.parametrize(("address", "first", "second"), FORMS.values(), ids=FORMS)
def test_an_old_form_undoes_nothing_and_keeps_what_was_typed(cast, address, first, second):
    url = f"/s/films/{address(cast.study)}"
    opened = filled(cast.owner.get(url))
    for _ in ("a click", "a double click"):
        assert cast.owner.post(url, opened | first).status_code == 302
    refusal = cast.owner.post(url, opened | second)
    assert refusal.text.count(CONFLICT) == 1
    assert not second.items() <= filled(cast.owner.get(url)).items()
    assert cast.owner.post(url, filled(refusal)).status_code == 302
    assert (first | second).items() <= _as_typed(filled(cast.owner.get(url))).items()


def _as_typed(values):
    return {name: int(v) if isinstance(v, float) else v for name, v in values.items()}


def test_a_double_click_on_several_lines_is_no_conflict(cast):
    url = f"/s/films/participants/{cast.study.participants.create(code='P1').pk}/edit/"
    sent = filled(cast.editor.get(url)) | {"attributes": "age: 30\r\nhand: left"}
    assert [cast.editor.post(url, sent).status_code for _ in range(2)] == [302, 302]


def test_the_audit_log_names_a_change_of_consent(cast):
    url = f"/s/films/participants/{cast.study.participants.create(code='P1').pk}/edit/"
    for consent in ("pending", "pending", "given"):
        cast.editor.post(url, {"code": "P1", "consent": consent})
    named = cast.study.audit_entries.filter(action__contains="consent").order_by("pk")
    assert list(named.values_list("action", "detail", "actor")) == [
        ("Took back a participant's consent", "P1", cast.editor.user.pk),
        ("Recorded a participant's consent", "P1", cast.editor.user.pk),
    ]


def test_what_happens_while_a_form_is_being_checked(cast):
    def checked():
        data = {"code": "P1", "consent": "given", "attributes": "age: 30"}
        form = ParticipantForm(data, instance=Participant.objects.get())
        assert form.is_valid()
        return form

    cast.study.participants.create(code="P1")
    form = checked()
    Participant.objects.update(attributes={"age": "31"})
    with pytest.raises(InputError, match="at the same moment"):
        save_participant(form, None)

    form = checked()
    Participant.objects.update(consent="pending", excluded_reason="Asleep")
    save_participant(form, None)
    stored = Participant.objects.values_list("consent", "excluded_reason", "attributes").get()
    assert stored == ("pending", "Asleep", {"age": "30"})

    form = checked()
    withdraw(Participant.objects.get(), None)
    with pytest.raises(Http404):
        save_participant(form, None)
    with pytest.raises(DatabaseError), transaction.atomic():
        form.instance.save()
    assert not Participant.objects.exists()
