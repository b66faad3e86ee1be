import re
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client
from django.utils import timezone

from studies.sharing.links import suspend_links
from studies.sharing.models import LinkEvent
from tests import examples
from tests.sharing.links import make_link

NEW = "/s/films/share/links/new/"
PASSWORD = "open sesame, please"


@pytest.fixture
def answers(cast):
    stimulus = examples.trial(cast.study).stimulus
    return {"label": "Dr <b>", "stimuli": stimulus.pk, "last_day": timezone.localdate()}


def unlocks(link, password):
    return Client().post(link.url + "unlock/", {"password": password}).status_code


def test_owner_makes_changes_and_revokes_a_link(cast, answers):
    made = cast.owner.post(NEW, answers | {"password": PASSWORD})
    link = cast.study.share_links.get()
    link.url = re.search(r'value="http://testserver(/shared/[^"]+)"', made.text)[1]
    assert link.additions == []
    assert "Dr <b>" not in made.text
    assert link.url not in cast.owner.get(link.get_absolute_url()).text
    assert not any(
        secret in repr(vars(link) | {"url": ""}) for secret in (link.url[8:-1], PASSWORD)
    )
    assert unlocks(link, f" {PASSWORD} ") == 302

    edit = link.get_absolute_url() + "edit/"
    cast.owner.post(edit, answers | {"with_media": "on"})
    assert Client().get(link.url).status_code == 403
    cast.owner.post(edit, answers | {"remove_password": "on"})
    assert "Dr " not in (opened := Client().get(link.url)).text
    assert opened.status_code == 200

    for _ in range(2):
        cast.owner.post(link.get_absolute_url() + "revoke/")
    assert "cannot be used again" in cast.owner.post(edit, answers).text
    cast.owner.post(link.get_absolute_url() + "reopen/")
    assert Client().get(link.url).status_code == 404
    entries = cast.study.audit_entries.filter(action__endswith="link").order_by("pk")
    assert [e.action.split()[0] for e in entries] == ["Made", "Changed", "Changed", "Revoked"]
    assert "group results only; no media; with a password" in entries[0].detail


def test_form_says_what_is_wrong(cast, answers):
    today = timezone.localdate()
    for change, message in (
        ({"stimuli": []}, "at least one analysis, run or video"),
        ({"last_day": today - timedelta(1)}, "between today and a year"),
        ({"last_day": "9999-12-31"}, "between today and a year"),
        ({"password": "short"}, "too short"),
    ):
        assert message in cast.owner.post(NEW, answers | change).text
    assert not cast.study.share_links.exists()


def test_last_day_ends_in_the_studys_time_zone(cast, answers):
    cast.study.time_zone = "Asia/Tokyo"
    cast.study.save()
    day = timezone.localdate() + timedelta(3)
    cast.owner.post(NEW, answers | {"last_day": day})
    link = cast.study.share_links.get()
    assert (link.last_day, f"{link.expires_at:%F %H:%M}") == (day, f"{day} 14:59")


def test_wrong_passwords_are_throttled(cast):
    link, other = (make_link(cast.study, password=PASSWORD) for _ in range(2))
    assert [unlocks(link, PASSWORD) for _ in range(6)] == [302] * 6
    assert [unlocks(link, "wrong") for _ in range(6)] == [403] * 5 + [429]
    assert (unlocks(link, PASSWORD), unlocks(other, PASSWORD)) == (429, 302)
    assert cast.owner.get(link.get_absolute_url()).text.count("Wrong password") == 5
    LinkEvent.objects.update(at=F("at") - timedelta(minutes=16))
    assert unlocks(link, PASSWORD) == 302


def test_openings_are_noted_but_previews_are_not(cast):
    run = examples.finished_run(cast.study)
    link = make_link(cast.study, [run], with_small_groups=True)
    preview = cast.owner.get(f"/shared/preview.{link.pk}/runs/1/").text
    assert not link.events.exists()
    seen = [Client().get(link.url + "runs/1/").text for _ in range(2)]
    assert link.events.count() == 1
    preview = re.sub(r'<div class="notice info".*?</div>', "", preview)
    assert preview.replace(f"preview.{link.pk}", link.token) == seen[0]

    LinkEvent.objects.update(at=F("at") - timedelta(minutes=11))
    Client().get(link.url)
    assert "(2 in all)" in cast.owner.get("/s/films/share/").text
    assert link.label not in cast.editor.get("/s/films/share/").text


def test_withdrawal_shuts_affected_links_until_an_owner_reopens_them(cast, answers):
    study = cast.study
    person, *others = study.participants.all()
    theirs = make_link(study, [examples.finished_run(study)])
    video = make_link(study, [], [answers["stimuli"]])
    expired = make_link(study, [], [answers["stimuli"]], expires_at=timezone.now())
    without = examples.finished_run(study, participants=[other.code for other in others])
    unaffected = make_link(study, [without])

    assert set(suspend_links(study, person)) == {theirs, video, expired}
    assert suspend_links(study, person) == []
    for link in (video, expired):
        cast.owner.post(link.get_absolute_url() + "edit/", answers)
    found = [Client().get(link.url).status_code for link in (theirs, video, expired, unaffected)]
    assert found == [404, 404, 404, 200]

    cast.owner.post(video.get_absolute_url() + "reopen/")
    assert Client().get(video.url).status_code == 200
