"""A shared video page keeps what was shared, so that no two visits differ by one person."""

import pytest
from django.test import Client

from studies.catalog.models import Trial
from studies.quality.preprocessing import start_preprocessing
from studies.recordings.models import Annotation, Channel, Recording
from studies.withdrawal.withdraw import withdraw
from tests import examples
from tests.cast import work
from tests.sharing.links import make_link


@pytest.fixture
def people(cast):
    examples.populate(cast.study, participants=11, clips=2)
    for number, person in enumerate(found := list(cast.study.participants.all())):
        person.attributes = {"site": ("Northtown", "Southtown")[number % 2]}
        person.save()
    return found


@pytest.fixture
def link(cast, people):
    start_preprocessing(cast.study)
    work()
    link = make_link(cast.study, [], [examples.trial(cast.study).stimulus])
    link.page = f"{link.url}videos/{link.stimuli.get().pk}/"
    Client().get(link.url)
    return link


def seen(link):
    return [Client().get(url).text for url in (link.url, link.page, link.page + "?split=site")]


def analysis(link):
    return Client().get(link.page).context["content"].analysis


def change(person, **values):
    type(person).objects.filter(pk=person.pk).update(**values)


def refresh(cast, link):
    return cast.owner.post(link.get_absolute_url() + "refresh/", follow=True).text


def test_exclusions_reach_a_page_only_by_a_refresh_that_hides_everyone(cast, link, people):
    before = seen(link)
    assert analysis(link).has_body
    assert "Northtown" in before[2]
    change(people[0], excluded_reason="Asleep")
    assert "Not refreshed" in refresh(cast, link)
    change(people[2], attributes={"site": "Southtown"})
    change(people[3], code=f"{people[3].code}b")
    Trial.objects.filter(visit__participant=people[4]).update(excluded_reason="Sneezed")
    Channel.objects.filter(recording__visit__participant=people[5]).update(excluded_reason="Loose")
    assert seen(link) == before

    for model in (Trial, Channel):
        model.objects.update(excluded_reason="")
    for person in people[::2]:  # all of one site
        change(person, excluded_reason="Asleep")
    assert "show today" in refresh(cast, link)
    assert analysis(link).raters == 5
    change(people[0], excluded_reason="")
    assert "Not refreshed" in refresh(cast, link)


def test_values_that_change_for_one_person_are_withheld(cast, link, people):
    Recording.objects.filter(visit__participant=people[0]).update(offset_s=2)
    assert (analysis(link).has_body, analysis(link).raters) == (False, 11)
    assert "Not refreshed" in refresh(cast, link)
    Annotation.objects.filter(trial__visit__participant=people[0]).update(scale_high=11)
    assert all("ratings have been changed" in page for page in seen(link))


def test_lost_consent_and_withdrawal_reach_a_page(cast, link, people):
    change(people[0], consent="pending")
    assert all("taken back consent" in page for page in seen(link))
    change(people[0], consent="given")
    assert analysis(link).raters == 11

    withdraw(people[0], cast.owner.user)
    assert link.videos.get().pin["watchers"][str(people[0].pk)] is None
    cast.owner.post(link.get_absolute_url() + "reopen/")
    assert "Not refreshed" in refresh(cast, link)
    assert all("has left the study" in page for page in seen(link))
