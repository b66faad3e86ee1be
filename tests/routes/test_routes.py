"""Every route, by every method, as every kind of person."""

import pytest
from django.db import transaction
from django.forms import BaseForm, ModelChoiceField
from django.test import Client
from django.test.utils import ContextList
from django.urls import resolve

from studies.access.models import Membership, Role, Study, User
from studies.access.studies import create_study
from studies.api.views import gateway
from tests.api.clients import with_token
from tests.cast import signed_in
from tests.routes import ANYONE, OWNER, SIGNED_IN, VIEWER, Standing
from tests.routes.addresses import EXAMPLES, ROUTES, address, examples_for, served_routes

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
ANSWERS_TO_AN_EMPTY_BODY = (200, 201, 202, 204, 302, 400, 409, 422)


def ask(user, method, url):
    """One request, undone afterwards so that the next meets the same lab."""
    with transaction.atomic():
        sign_in = with_token if resolve(url).func is gateway else signed_in
        client = sign_in(user) if user else Client()
        response = client.generic(method, url)
        if response.streaming:
            b"".join(response.streaming_content)
        transaction.set_rollback(True)
    return response


def sent_to_sign_in(response):
    return response.status_code == 302 and response.url.startswith("/sign-in/?next=")


def test_every_route_is_listed():
    assert sorted({name for name, _ in served_routes()}) == sorted(ROUTES)


@pytest.mark.parametrize("route", ROUTES)
def test_each_method_admits_only_those_listed(cast, route):
    url = address(route, examples_for(route, cast.study))
    people = [None, cast.outsider.user, cast.viewer.user, cast.editor.user, cast.owner.user]
    admin = User.objects.create(name="Admin", email="admin@example.org", is_admin=True)
    Membership.objects.create(study=cast.study, user=admin, role=Role.OWNER)
    for method in METHODS:
        needed = ROUTES[route].get(method)
        if needed is None:
            assert ask(cast.owner.user, method, url).status_code == 405, method
            continue
        for standing, user in zip(Standing, [*people, admin], strict=True):
            response, case = ask(user, method, url), f"{method} by {standing.name}"
            if standing >= needed:
                # An empty body may be invalid, but must be neither forbidden nor a crash.
                allowed = (200, 302) if method == "GET" else ANSWERS_TO_AN_EMPTY_BODY
                assert response.status_code in allowed, case
                assert not sent_to_sign_in(response), case
            elif standing == ANYONE:
                assert sent_to_sign_in(response) or response.status_code == 401, case
            else:
                hidden = standing == SIGNED_IN and VIEWER <= needed <= OWNER
                assert response.status_code == (404 if hidden else 403), case


@pytest.mark.parametrize(
    "route", [name for name, found in dict(served_routes()).items() if "slug" in found]
)
def test_another_studys_rows_are_out_of_reach(cast, route):
    """Even for someone who owns both studies."""
    other = create_study(cast.owner.user, "Other", "other")
    own, foreign = examples_for(route, cast.study), examples_for(route, other)
    for name in (name for name in own if name.endswith("_id")):
        url = address(route, own | {name: foreign[name]})
        for method in ROUTES[route]:
            assert ask(cast.owner.user, method, url).status_code == 404, f"{method} with {name}"

    if "GET" in ROUTES[route]:
        EXAMPLES["trial_id"](other)
        response = ask(cast.owner.user, "GET", address(route, own))
        assert response.status_code in (200, 302)
        for row in offered_rows(response):
            assert study_of(row) in (cast.study, None)


def offered_rows(response):
    """Every row that a form on the page would accept."""
    context = response.context or []
    keys = (
        (context if isinstance(context, list) else ContextList([context])).keys() if context else ()
    )
    for form in (response.context[key] for key in keys):
        for field in form.fields.values() if isinstance(form, BaseForm) else ():
            if isinstance(field, ModelChoiceField):
                yield from field.queryset


def study_of(row):
    for step in getattr(row, "STUDY_PATH", "study").split("__"):
        row = getattr(row, step, None)
    return row if isinstance(row, Study) else None
