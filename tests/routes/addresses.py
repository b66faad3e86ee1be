"""The routes that are served, what the apps list about them, and an address for each."""

import importlib
import pkgutil

from django.urls import get_resolver, reverse

import tests.routes
from studies.api.views import API_ROUTES, gateway

_READ_ONLY_EXAMPLES = (
    "slug",
    "participant_id",
    "visit_id",
    "trial_id",
    "stimulus_id",
    "channel_id",
    "recording_id",
)
ROUTES, EXAMPLES, PREPARATIONS = {}, {}, {}
for found in pkgutil.iter_modules(tests.routes.__path__):
    if not found.name.startswith(("test_", "addresses")):
        listing = importlib.import_module(f"tests.routes.{found.name}")
        ROUTES |= listing.ROUTES
        EXAMPLES |= getattr(listing, "EXAMPLES", {})
        PREPARATIONS |= getattr(listing, "PREPARATIONS", {})


def served_routes(patterns=None, namespace="", parameters=()):
    """Each route's name, with the names of its URL parameters."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        names = (*parameters, *entry.pattern.regex.groupindex)
        if hasattr(entry, "url_patterns"):
            prefix = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from served_routes(entry.url_patterns, prefix, names)
        elif entry.callback is gateway:
            yield from served_routes(get_resolver(API_ROUTES).url_patterns)
        else:
            yield f"{namespace}{entry.name}", names


def address(route, examples):
    return reverse(route, API_ROUTES if route.startswith("v1:") else None, kwargs=examples)


def examples_for(route, study):
    if route in PREPARATIONS:
        PREPARATIONS[route](study)
    return {name: EXAMPLES[name](study) for name in dict(served_routes())[route]}


def readable_addresses(study):
    """A GET address for each page of a study that has a run, and for each list of the API."""
    run = study.runs.first()
    values = {name: EXAMPLES[name](study) for name in _READ_ONLY_EXAMPLES}
    values |= {"run_id": run.pk, "job_id": run.job_id}
    if analysis := study.analyses.first():
        values["analysis_id"] = analysis.pk
    return {
        route: address(route, {name: values[name] for name in names})
        for route, names in served_routes()
        if "GET" in ROUTES[route] and "slug" in names and values.keys() >= set(names)
    }
