import pytest
from django.test import Client

from studies.api.models import Token
from tests.api.clients import with_token

PAGE, STUDIES = "/account/tokens/", "/api/v1/studies"


def ask_with(secret):
    return Client().get(STUDIES, headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_used_and_revoked(cast):
    made = cast.viewer.post(PAGE, {"name": "<b>Laptop</b>"})
    secret = made.context["secret"]
    assert "no-store" in made["Cache-Control"]
    assert secret not in repr(list(Token.objects.values()))
    page = cast.viewer.get(PAGE).text
    assert secret not in page
    assert "Never" in page
    assert "<b>Laptop" not in page

    assert [(s["slug"], s["role"]) for s in ask_with(secret).json()["items"]] == [
        ("films", "viewer")
    ]
    assert "Never" not in cast.viewer.get(PAGE).text

    revoke = f"{PAGE}revoke/?token={Token.objects.get().pk}"
    cast.owner.post(revoke)
    assert ask_with(secret).status_code == 200
    cast.viewer.post(revoke)
    assert ask_with(secret).status_code == 401


def test_a_deactivated_accounts_token_is_dead(cast):
    script = with_token(user := cast.editor.user)
    user.is_active = False
    user.save()
    assert script.get(STUDIES).status_code == 401


@pytest.mark.parametrize("secret", ["", "wrong", "é"])
def test_a_wrong_token_is_told_what_to_do(cast, secret):
    response = ask_with(secret)
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert PAGE in response.json()["detail"]


def test_sessions_open_no_api_and_tokens_open_no_pages(cast):
    assert cast.owner.post(STUDIES, {"name": "A"}, "application/json").status_code == 401
    assert with_token(cast.owner.user).get(PAGE).status_code == 302


def test_a_token_follows_its_users_role(cast):
    script = with_token(cast.editor.user)
    assert script.get(f"{STUDIES}/films/uploads").status_code == 200
    cast.editor.user.memberships.update(role=1)
    assert "editor role" in script.get(f"{STUDIES}/films/uploads").json()["detail"]
    cast.editor.user.memberships.all().delete()
    assert script.get(f"{STUDIES}/films").status_code == 404


def test_pages_and_jobs_do_not_build_the_api(lab):
    code = (
        "import sys, django.urls as urls; urls.reverse('api:tokens'); print('ninja' in sys.modules)"
    )
    assert lab.python(code) == "False"
