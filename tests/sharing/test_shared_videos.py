"""No two video pages that guests have seen, on any links, differ by one person."""

from dataclasses import replace

import numpy as np
import pytest
from django.test import Client

from studies.catalog.models import Trial
from studies.quality.preprocessing import start_preprocessing
from studies.recordings.models import Annotation, Channel, Recording
from studies.sharing.guest_memory import unpacked
from studies.sharing.released_links import remember_released_links
from studies.withdrawal.withdraw import rerun_erased, withdraw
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
    return new_link(cast)


@pytest.fixture
def preprocessed(cast, people):
    start_preprocessing(cast.study)
    work()


def new_link(cast, **fields):
    link = make_link(cast.study, [], [examples.trial(cast.study).stimulus], **fields)
    link.page = f"{link.url}videos/{link.stimuli.get().pk}/"
    return link


def seen(link):
    return [Client().get(url).text for url in (link.url, link.page, link.page + "?split=site")]


def analysis(link):
    return Client().get(link.page).context["content"].analysis


def change(person, **values):
    type(person).objects.filter(pk=person.pk).update(**values)


def refresh(cast, link):
    return cast.owner.post(link.get_absolute_url() + "refresh/", follow=True).text


@pytest.mark.usefixtures("preprocessed")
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


def test_two_links_cannot_be_subtracted_but_an_unopened_one_does_not_count(cast, link, people):
    preview = link.page.replace(link.token, f"preview.{link.pk}")
    assert "Mean (11)" in cast.owner.get(preview).text
    change(people[0], excluded_reason="Asleep")
    second = new_link(cast)
    assert analysis(second).raters == 10
    assert "could give someone away" in cast.owner.get(preview).text
    second.delete()  # its guests still have what they saw
    assert all("could give someone away" in page for page in seen(link))
    assert "show today" in refresh(cast, link)
    assert analysis(link).raters == 10

    change(people[1], excluded_reason="Asleep")
    assert all("could give someone away" in page for page in seen(new_link(cast)))
    report = cast.viewer.post("/s/films/share/report/", {"stimuli": link.stimuli.get().pk})
    assert "could give someone away" in report.text
    assert analysis(new_link(cast, with_small_groups=True)).raters == 9


@pytest.mark.parametrize("excluded", ["nobody", "a person", "a trial"])
def test_an_analysis_cannot_be_subtracted_from_a_video_page(cast, people, excluded):
    analysed = make_link(cast.study)
    analysed.analyses.add(examples.finished_analysis(cast.study, by=["stimulus"]))
    if excluded == "a person":
        change(people[0], excluded_reason="Asleep")
    elif excluded == "a trial":
        change(examples.trial(cast.study), excluded_reason="Sneezed")
    assert "withheld" not in Client().get(analysed.url).text
    assert ("withheld" in Client().get(new_link(cast).page).text) == (excluded != "nobody")


@pytest.mark.usefixtures("preprocessed")
def test_values_that_change_for_one_person_are_left_blank(cast, link, people):
    before = analysis(link)
    Recording.objects.filter(visit__participant=people[0]).update(offset_s=2)
    assert "give someone away: skin conductance responses" in analysis(link).remarks[-1]
    Recording.objects.update(offset_s=0)
    assert analysis(link) == before

    ratings = Annotation.objects.filter(trial__visit__participant=people[0])
    ratings.update(scale_high=11)
    assert analysis(link).raters == analysis(new_link(cast)).raters == 0


def test_a_refresh_is_checked_at_each_time_of_a_trace(cast, people):
    for person in people[6:]:
        change(person, excluded_reason="Not yet checked")
    link = new_link(cast)
    assert analysis(link).raters == 6
    for row in Annotation.objects.filter(trial__visit__participant__in=people[7:]):
        rating = row.rating()
        early = rating.times_s < 5
        row.delete()
        short = replace(rating, values=rating.values[early], times_s=rating.times_s[early])
        Annotation.from_rating(row.trial, short).save()
    cast.study.participants.update(excluded_reason="")
    assert "show today" in refresh(cast, link)

    for query in ("", "?delay_s=2"):
        cohort = Client().get(link.page + query).context["content"].cohort
        shown = np.isfinite(cohort.ratings[0].values).sum(axis=0)
        assert set(shown) == {0, 11}  # never the first six and one more


def test_lost_consent_and_withdrawal_reach_a_page(cast, link, people):
    change(people[0], consent="pending")
    assert all("taken back consent" in page for page in seen(link))
    change(people[0], consent="given")
    assert analysis(link).raters == 11

    withdraw(people[0], cast.owner.user)
    assert link.videos.get().pin["watchers"][str(people[0].pk)] is None
    for means in map(unpacked, cast.study.seen_means.values_list("arrays", flat=True)):
        assert people[0].pk not in means.people
        assert means.marks[means.people < 0].max() == 1
    cast.owner.post(link.get_absolute_url() + "reopen/")
    assert "Not refreshed" in refresh(cast, link)
    assert all("has left the study" in page for page in seen(link))
    assert all("could give someone away" in page for page in seen(new_link(cast)))


@pytest.mark.parametrize("suspended", [False, True])
def test_a_link_of_version_1_needs_no_step(cast, link, people, suspended):
    run = examples.finished_run(cast.study, keep_model=False)
    link.runs.add(run)
    link.events.create(kind="opened")
    if suspended:
        withdraw(people[0], cast.owner.user)
        rerun_erased(cast.study, cast.owner.user)
        work()
        cast.study.runs.update(was_erased=False)
    link.videos.all().delete()
    cast.study.share_links.update(is_remembered=False)

    remember_released_links()
    if suspended:
        cast.owner.post(link.get_absolute_url() + "reopen/")
        assert all("has left the study" in page for page in seen(link))
        assert "could give someone away" in Client().get(link.url + "runs/1/").text
    else:
        change(people[0], excluded_reason="Asleep")
    assert all("could give someone away" in page for page in seen(new_link(cast)))
    assert suspended or analysis(link).raters == 11
