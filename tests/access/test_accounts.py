import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from studies.access.invitations import first_account_path
from studies.access.models import Invitation, Role, User
from studies.access.studies import create_study
from tests.cast import PASSWORD

NEWCOMER = {"name": "Newcomer", "email": "New@Example.org", "password": PASSWORD}


def invite(cast, role=Role.EDITOR):
    page = cast.owner.post("/s/films/members/", {"role": role.value}).text
    return re.search(r'value="http://testserver(/join/[^"]+)"', page)[1]


def roles(study):
    return dict(study.memberships.values_list("user__name", "role"))


def test_signed_out_a_new_lab_leads_to_sign_in_under_a_strict_policy(db, client):
    response = client.get("/", follow=True)
    assert "has no account yet" in response.text
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert client.get("/", headers={"host": "elsewhere.example"}).status_code == 400


def test_the_first_account_takes_waiting_studies_and_spends_every_first_link(db, client):
    study = create_study(None, "Imported early")
    used, spare = first_account_path(), first_account_path()
    client.post(used, NEWCOMER)
    assert roles(study) == {"Newcomer": Role.OWNER}
    assert User.objects.get().is_admin
    assert Client().get(spare).status_code == 404
    assert first_account_path() is None


def test_an_invitation_makes_one_account_once(cast, client):
    link = invite(cast)
    assert client.post(link, NEWCOMER).url == "/s/films/"
    assert roles(cast.study)["Newcomer"] == Role.EDITOR
    assert not User.objects.get(email="new@example.org").is_admin
    assert Client().post(link, NEWCOMER | {"email": "b@example.org"}).status_code == 404


def test_a_weak_password_keeps_the_form_and_the_link(cast, client):
    link = invite(cast)
    page = client.post(link, NEWCOMER | {"password": "short"}).text
    assert "too short" in page
    assert 'value="Newcomer"' in page
    assert client.get(link).status_code == 200


def test_joining_never_lowers_a_role(cast):
    cast.editor.post(invite(cast, Role.VIEWER))
    cast.outsider.post(invite(cast, Role.VIEWER))
    assert roles(cast.study)["Editor"] == Role.EDITOR
    assert roles(cast.study)["Outsider"] == Role.VIEWER


def test_an_expired_invitation_opens_nothing(cast):
    link = invite(cast)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert cast.outsider.post(link).status_code == 404


@pytest.mark.parametrize("action", ["role", "remove"])
def test_the_last_owner_stays(cast, action):
    membership = cast.study.memberships.get(role=Role.OWNER)
    cast.owner.post(f"/s/films/members/{membership.pk}/{action}/", {"role": Role.VIEWER.value})
    assert roles(cast.study)["Owner"] == Role.OWNER


def test_a_removed_owner_cannot_return_by_their_own_invitation(cast):
    link = invite(cast, Role.OWNER)
    cast.study.memberships.filter(role=Role.EDITOR).update(role=Role.OWNER)
    cast.editor.post(f"/s/films/members/{cast.owner.user.memberships.get().pk}/remove/")
    assert cast.owner.post(link).status_code == 404


def test_sign_in_ignores_case_and_so_does_its_throttle(cast):
    def sign_in(email, password):
        return Client().post("/sign-in/", {"username": email, "password": password}).status_code

    assert sign_in("OWNER@example.org", PASSWORD) == 302
    for email in ("owner", "Owner", "oWner", "owNer", "ownEr"):
        sign_in(f"{email}@example.org", "wrong")
    assert sign_in("owner@example.org", PASSWORD) == 429
    assert sign_in("editor@example.org", PASSWORD) == 302


def test_studies_with_one_name_get_different_slugs(cast):
    response = cast.outsider.post("/new-study/", {"name": "Films", "time_zone": "Europe/Oslo"})
    assert response.url == "/s/films-2/"


def test_a_member_who_tries_an_invitation_does_not_spend_it(cast):
    path = invite(cast)
    assert "still unused" in cast.owner.post(path).text
    cast.viewer.post(path)
    assert cast.study.memberships.get(user=cast.viewer.user).role == Role.EDITOR
