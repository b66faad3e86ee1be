"""Every guest route, through links that must not open it."""

from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from studies.access.studies import create_study
from studies.sharing.models import ShareLink
from tests import examples
from tests.routes.sharing import GUEST_PAGES, token
from tests.routes.test_routes import EXAMPLES, served_routes

PASSWORD = "open sesame, please"


def addresses(study, share_token):
    """By name, each guest page's address."""
    names = {page: dict(served_routes())[f"sharing:{page}"][1:] for page in GUEST_PAGES}
    return {
        page: reverse(f"sharing:{page}", args=[share_token, *(EXAMPLES[n](study) for n in own)])
        for page, own in names.items()
    }


def status(client, url):
    response = client.get(url)
    body = response.getvalue()
    assert "no-store" in response["Cache-Control"]
    assert "noindex" in response["X-Robots-Tag"]
    if response.status_code != 200:
        assert b"Films" not in body
    return response.status_code


def statuses(client, urls):
    return {status(client, url) for url in urls.values()}


def test_shut_links_open_nothing_even_to_the_owner(cast):
    urls = addresses(cast.study, token(cast.study))
    assert statuses(Client(), urls) == {200}
    now = timezone.now()
    for shut in ("expires_at", "revoked_at", "suspended_at"):
        fresh = {"expires_at": now + timedelta(1), "revoked_at": None, "suspended_at": None}
        ShareLink.objects.update(**fresh | {shut: now})
        assert statuses(Client(), urls) == statuses(cast.owner, urls) == {404}, shut
        assert Client().post(urls["shared"] + "unlock/").status_code == 404
    assert statuses(Client(), addresses(cast.study, "never-made")) == {404}


def test_password_guards_every_page_and_only_its_own_link(cast):
    urls, others = (addresses(cast.study, token(cast.study)) for _ in range(2))
    for link in ShareLink.objects.all():
        ShareLink.objects.filter(pk=link.pk).update(password_hash=make_password(PASSWORD))
    guest, unlock = Client(), urls["shared"] + "unlock/"
    for wrong in ("", "wrong"):
        assert guest.post(unlock, {"password": wrong}).status_code == 403
    assert statuses(guest, urls) == {403}

    onward = guest.post(unlock, {"password": PASSWORD, "onward": urls["shared_run"]})
    assert onward.url == urls["shared_run"]
    assert (statuses(guest, urls), statuses(guest, others)) == ({200}, {403})
    assert guest.get(cast.study.get_absolute_url()).url.startswith("/sign-in/")
    elsewhere = guest.post(unlock, {"password": PASSWORD, "onward": "/s/films/"})
    assert elsewhere.url == urls["shared"]

    ShareLink.objects.update(password_hash=make_password("a changed password"))
    assert statuses(guest, urls) == {403}


def test_what_was_not_chosen_is_out_of_reach(cast):
    urls = addresses(cast.study, token(cast.study))
    home, guest, link = urls["shared"], Client(), ShareLink.objects.get()
    unshared = cast.study.stimuli.exclude(share_links=link).first()
    foreign = examples.trial(create_study(None, "Other", "other")).stimulus
    outside = [
        *(f"runs/{examples.finished_run(cast.study).number}/{end}" for end in ("", "1/")),
        *(f"videos/{one.pk}/{end}" for one in (unshared, foreign) for end in ("", "playable/")),
        f"videos/{link.stimuli.get().pk}/original/",
        *("runs/1/0/", "runs/1/99/", f"runs/{10**30}/"),
    ]
    assert {status(guest, home + path) for path in outside} == {404}

    ShareLink.objects.update(with_media=False, with_individuals=False, with_small_groups=True)
    refused = {page for page, url in urls.items() if status(guest, url) == 404}
    assert refused == {"shared_media", "shared_person"}


def test_only_an_owner_previews(cast):
    token(cast.study)
    create_study(cast.editor.user, "Their own", "own")
    urls = addresses(cast.study, f"preview.{ShareLink.objects.get().pk}")
    for client in (Client(), cast.outsider, cast.editor):
        assert statuses(client, urls) == {404}
    assert statuses(cast.owner, urls) == {200}
