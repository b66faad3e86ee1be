"""No address or form field, however odd its value, may crash a page."""

import pytest
from django.db import transaction
from django.forms import BaseForm
from django.test.utils import ContextList

from tests import examples
from tests.api.clients import with_token
from tests.routes.addresses import ROUTES, address, readable_addresses, served_routes

HUGE = "9" * 30
ODD_VALUES = ["a\0b", "nan", "-1e308", HUGE, "x" * 300 + "@example.org"]
QUERY_NAMES = """
at by channel clone delay_s drift_ppm feature from heat limit method moving offset offset_s output
page participant person q raters run signal sort split stimulus time_s to visit withdraw
""".split()  # noqa: SIM905


@pytest.fixture
def ask(cast):
    """Raises what the view raised. Each request is undone, so that all meet the same lab."""
    examples.finished_run(cast.study)
    script = with_token(cast.owner.user)

    def ask(method, url, data=None):
        with transaction.atomic():
            client = script if url.startswith("/api/") else cast.owner
            response = (
                getattr(client, method.lower())(url, data) if data else client.generic(method, url)
            )
            response.getvalue()
            transaction.set_rollback(True)
        return response

    return ask


def test_a_huge_id_is_not_found(cast, ask):
    for route, names in served_routes():
        if ids := [name for name in names if name.endswith("_id") and "slug" in names]:
            known = dict.fromkeys(names, "csv") | {"slug": "films", "table": "scores"}
            values = {name: HUGE if name in ids else known[name] for name in names}
            method = next(iter(ROUTES[route]))
            assert ask(method, address(route, values)).status_code == 404, route


def test_odd_queries_are_ignored_or_refused(cast, ask):
    for route, url in readable_addresses(cast.study).items():
        for value in ODD_VALUES[:4]:
            assert ask("GET", url, dict.fromkeys(QUERY_NAMES, value)).status_code < 500, route


def test_odd_form_values_are_refused_or_stored(cast, ask):
    for route, url in readable_addresses(cast.study).items():
        if "POST" in ROUTES[route] and not url.startswith("/api/"):
            for name, shown in shown_values(ask("GET", url)):
                for value in ODD_VALUES:
                    assert ask("POST", url, shown | {name: value}).status_code < 500, (route, name)


@pytest.mark.parametrize("value", ODD_VALUES, ids=range(len(ODD_VALUES)))
def test_an_odd_name_signs_nobody_in(db, client, value):
    assert client.post("/sign-in/", {"username": value, "password": value}).status_code == 200


def shown_values(response):
    """Each field's name, with what its whole form would send if the blanks were filled in."""
    context = response.context or []
    context = context if isinstance(context, list) else ContextList([context])
    for form in (context[key] for key in ("form", "rating_form") if key in context):
        if isinstance(form, BaseForm):
            shown = {f.html_name: f.value() or ("1" if f.field.required else "") for f in form}
            yield from ((name, shown) for name in shown)
