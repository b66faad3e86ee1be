import io
import re
from datetime import datetime, timedelta
from unittest.mock import Mock

import pytest
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.cache import cache
from django.core.management import call_command
from django.test import Client

from studies.access.mail import remember_port
from studies.access.passwords import reset_path
from studies.api.tokens import issue
from tests.cast import PASSWORD, signed_in

NEW = dict.fromkeys(("new_password1", "new_password2"), "another long password")


def signs_in(password):
    form = {"username": "editor@example.org", "password": password}
    return Client().post("/sign-in/", form).status_code == 302


@pytest.fixture
def with_mail(settings):
    settings.VALAB_EMAIL_URL, settings.VALAB_URL = "memory:", "https://lab.example.org"
    cache.clear()


def test_a_change_needs_the_old_password_and_signs_out_other_browsers(cast):
    elsewhere = signed_in(cast.editor.user)
    assert cast.editor.post("/account/password/", NEW | {"old_password": "no"}).status_code == 200
    cast.editor.post("/account/password/", NEW | {"old_password": PASSWORD})
    assert (cast.editor.get("/").status_code, elsewhere.get("/").status_code) == (200, 302)
    assert signs_in(NEW["new_password1"])


def test_a_mailed_link_works_once_and_ends_other_ways_in(cast, with_mail, mailoutbox):
    issue(cast.editor.user, "Script")
    for _ in range(5):
        signs_in("a wrong guess")
    guest = Client(headers={"Host": "localhost"})
    addresses = ("Editor@example.org", "editor@example.org", "nobody@example.org")
    assert {guest.post("/forgot-password/", {"email": a}).url for a in addresses} == {"/sign-in/"}
    (mail,) = mailoutbox
    path = re.search(r"https://lab\.example\.org(/\S+)", mail.body)[1]
    assert "too short" in guest.post(path, dict.fromkeys(NEW, "short")).text
    assert guest.post(path, NEW).url == "/sign-in/"
    assert guest.get(path).status_code == 404
    assert cast.editor.get("/").status_code == 302
    assert not cast.editor.user.api_tokens.exists()
    assert signs_in(NEW["new_password1"])


def test_without_mail_a_command_prints_the_link(cast, mailoutbox):
    page = Client().post("/forgot-password/", {"email": "editor@example.org"})
    assert "valab reset_password" in page.text
    assert mailoutbox == []
    link = call_command("reset_password", "editor@example.org", stdout=io.StringIO())
    Client().post(link, NEW)
    assert signs_in(NEW["new_password1"])


def test_an_old_or_mangled_link_is_refused(cast, monkeypatch):
    path = reset_path(cast.editor.user)
    anothers = path.replace(f"/{cast.editor.user.pk}-", f"/{cast.owner.user.pk}-")
    for mangled in (anothers, "/reset-password/x/", f"/reset-password/{'9' * 30}-a-b/"):
        assert Client().get(mangled).status_code == 404
    later = datetime.now() + timedelta(hours=25)
    monkeypatch.setattr(PasswordResetTokenGenerator, "_now", lambda self: later)
    assert Client().get(path).status_code == 404


def test_a_mail_that_was_refused_can_be_asked_for_again(cast, with_mail, mailoutbox, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr("studies.access.mail.send_mail", Mock(side_effect=ConnectionRefusedError))
        Client().post("/forgot-password/", {"email": "editor@example.org"})
    Client().post("/forgot-password/", {"email": "editor@example.org"})
    assert len(mailoutbox) == 1


def test_links_point_at_the_port_that_the_lab_serves_on(cast):
    remember_port(8123)
    link = call_command("reset_password", "editor@example.org", stdout=io.StringIO())
    assert link.startswith("http://127.0.0.1:8123/")
