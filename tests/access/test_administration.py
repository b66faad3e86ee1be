import pytest
from django.test import Client

from studies.access.invitations import invite
from studies.access.models import Role, User


@pytest.fixture
def admin(cast):
    User.objects.filter(pk=cast.outsider.user.pk).update(is_admin=True)
    return cast.outsider


def act(admin, client, action, **more):
    return admin.post(f"/people/{client.user.pk}/", {"action": action} | more, follow=True)


def roles(study):
    return dict(study.memberships.values_list("user__name", "role"))


def test_a_reset_link_shows_in_the_audit_log(cast, admin):
    assert Client().get(act(admin, cast.viewer, "reset").context["link"]).status_code == 200
    assert cast.study.audit_entries.get(action="Made a password reset link").actor == admin.user


def test_a_sole_owner_is_deactivated_only_with_an_heir(cast, admin):
    invitation = invite(cast.study, cast.owner.user, Role.OWNER)
    assert "Choose who takes it over" in act(admin, cast.owner, "deactivate").text
    assert "someone else" in act(admin, cast.owner, "deactivate", heir=cast.owner.user.pk).text
    assert cast.owner.get("/").status_code == 200

    act(admin, cast.owner, "deactivate", heir=cast.viewer.user.pk)
    assert cast.owner.get("/").status_code == 302
    assert Client().get(invitation).status_code == 404
    assert roles(cast.study)["Viewer"] == Role.OWNER
    act(admin, cast.owner, "reactivate")
    assert User.objects.get(name="Owner").is_active


def test_the_lab_keeps_an_administrator(cast, admin):
    for action in ("deactivate", "demote"):
        assert "Only another administrator" in act(admin, admin, action).text
    act(admin, cast.editor, "promote")
    act(cast.editor, admin, "demote")
    assert User.objects.get(is_admin=True) == cast.editor.user


def test_members_see_their_colleagues_and_no_one_else(cast):
    assert "editor@example.org" in cast.viewer.get("/people/").text
    assert "outsider@example.org" not in cast.viewer.get("/people/").text


def test_an_owner_hands_over_and_stays_as_an_editor(cast):
    heir = cast.study.memberships.get(user=cast.viewer.user)
    cast.owner.post(f"/s/films/members/{heir.pk}/hand-over/")
    assert roles(cast.study) == {"Owner": Role.EDITOR, "Editor": Role.EDITOR, "Viewer": Role.OWNER}
