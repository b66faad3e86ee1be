"""Starting, repeating, applying and removing runs."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.evaluation.planning import default_target, protocol_offers, target_offers
from processing.evaluation.protocols import Protocol
from processing.methods import DEFAULT_METHOD, describe, method_names
from processing.methods.running import method_offers, plan_run
from studies.access.models import Role, Study
from studies.access.permissions import Request, authorise
from studies.pages.conventions import asked_ids, form_page, posted, refusals_shown
from studies.quality.saved_settings import saved_cleaning, saved_settings
from studies.results.forms import ApplyForm, RunForm, editable_studies
from studies.results.views.run_pages import fetch_run
from studies.runs import start_run
from studies.runs.models import Run, Series
from studies.runs.outline import study_outline, without_left_out
from studies.runs.series import start_sweep


@form_page
def new_run(request: Request, slug: str) -> HttpResponse:
    """htmx posts the form on each change, to learn what it allows and how long it will take."""
    study = authorise(request, slug, Role.EDITOR)
    outline = study_outline(study)
    cloned = asked_ids(request, "clone")
    original = get_object_or_404(study.runs, pk=cloned[0]) if cloned else None
    asked = original.method if original else request.GET.get("method", "")
    if not asked and "table" in request.GET:
        asked = next(name for name in method_names() if describe(name).reads_feature_table)
    description = describe(asked if asked in method_names() else DEFAULT_METHOD)
    offers = method_offers(outline)
    obstacle = next(offer.obstacle for offer in offers if offer.name == description.name)
    context: dict[str, Any] = {
        "methods": [(offer, describe(offer.name)) for offer in offers],
        "method": description,
        "obstacle": obstacle,
        "original": original,
    }
    if obstacle:
        return render(request, "results/new_run.html", context)

    with suppress(InputError):  # it has none, or the form below says what the study lacks
        context["experiment"] = description.experiment(outline)
    defaults = {**description.defaults(outline), **saved_cleaning(study, description.settings)}
    if description.reads_feature_table and "table" in request.GET:
        defaults |= saved_settings(study)
    initial: dict[str, Any] = {
        "target": original.target if original else default_target(description, outline),
        "protocol": original.protocol if original else description.default_protocol,
        "settings": _cloned_settings(original) if original else defaults,
        "source": original and original.source_id,
    }
    form = RunForm(posted(request), study, description, outline, initial)
    if form.is_valid() and not request.htmx:
        with refusals_shown(request, form):
            return redirect(_start(request, study, form, outline))
    target = form["target"].value() or initial["target"]
    context |= _outlook(form, outline) | {
        "form": form,
        "targets": target_offers(description, outline),
        "protocols": [(o, Protocol(o.name)) for o in protocol_offers(description, outline, target)],
    }
    return render(request, "results/new_run.html", context)


def _cloned_settings(original: Run) -> dict[str, Any]:
    settings = dict(original.spec_today().settings)
    with suppress(InputError):  # nobody is left, which the form shows
        return without_left_out(original.study, settings)
    return settings


def _start(request: Request, study: Study, form: RunForm, outline: Outline) -> Run | Series:
    source = form.cleaned_data.get("source")
    if "select" in request.POST:
        return start_run.start_run(study, request.user, form.spec, Run.Kind.SELECTION)
    if varied := form.cleaned_data["varied"]:
        return start_sweep(study, request.user, form.spec, varied, form.swept_values, source)
    return start_run.start_run(study, request.user, form.spec, source=source, outline=outline)


def _outlook(form: RunForm, outline: Outline) -> dict[str, Any]:
    if form.is_bound and not form.is_valid():
        return {"refusal": "Some settings need a change."}
    try:
        plan = plan_run(form.spec, outline)
    except InputError as error:
        return {"refusal": str(error)}
    count = max(len(form.swept_values), 1)
    return {"plan": plan, "estimate_s": plan.seconds * count, "count": count}


@require_POST
def run_again(request: Request, slug: str, run_id: int) -> HttpResponse:
    run = fetch_run(request, slug, run_id, Role.EDITOR)
    with refusals_shown(request):
        if run.source and run.source.study not in editable_studies(request.user):
            raise InputError("The model belongs to a study that you may not edit.")
        return redirect(start_run.start_again(run, request.user))
    return redirect(run)


@require_POST
def remove_run(request: Request, slug: str, run_id: int) -> HttpResponse:
    run = fetch_run(request, slug, run_id, Role.EDITOR)
    start_run.remove_run(run, request.user)
    messages.success(request, f"Run {run.number} removed.")
    return redirect("results:runs", slug)


@form_page
def apply_model(request: Request, slug: str, run_id: int) -> HttpResponse:
    run = fetch_run(request, slug, run_id, Role.EDITOR)
    form = ApplyForm(posted(request), request.user, run)
    if form.is_valid():
        with refusals_shown(request, form):
            study, people = form.cleaned_data["study"], []
            if study == run.study and not form.cleaned_data["everyone"]:
                people = start_run.unseen_people(run)
            return redirect(start_run.start_application(run, study, request.user, people))
    return render(request, "results/apply.html", {"run": run, "form": form})
