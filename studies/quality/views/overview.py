from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from processing.features.settings import PreprocessSettings
from studies.access.models import Role, Study
from studies.access.permissions import Request, authorise
from studies.access.revisions import until_changed
from studies.catalog.models import Trial
from studies.jobs.models import State
from studies.pages.conventions import form_page, go_back, page_of, posted, refusals_shown
from studies.quality.forms import PreprocessForm
from studies.quality.heat_map import heat_map
from studies.quality.models import Preprocessing
from studies.quality.preprocessing import changed_since, start_preprocessing
from studies.quality.saved_settings import saved_settings
from studies.quality.table import is_superseded
from studies.recordings.loading import included
from studies.recordings.models import Channel
from studies.recordings.naming import channel_keys, channel_labels


def standing(study: Study) -> dict[str, Any]:
    """What quality/_standing.html says of preprocessing."""
    row = Preprocessing.objects.of(study).select_related("job", "study").first()
    made = row if row and row.made_at else None
    return {
        "has_signals": Channel.objects.of(study).exists(),
        "job": row.job if row and row.job and row.job.state != State.DONE else None,
        "made": made,
        "changed": changed_since(study) if made else [],
        "settings_changed": made and made.settings != made.made_with,
        "superseded": made and is_superseded(made),
    }


@require_safe
def overview(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    found = heat_map(study, request.GET.get("sort", ""))
    context = {"map": found, "page": page_of(request, found.rows)}
    return render(request, "quality/overview.html", context | _exclusions(study) | standing(study))


@until_changed
def _exclusions(study: Study) -> dict[str, list[Any]]:
    channels = Channel.objects.of(study).defer("recording__events")
    rows = {
        "excluded_participants": study.participants.all(),
        "excluded_trials": Trial.objects.of(study).select_related("visit__participant", "stimulus"),
        "excluded_channels": channels.select_related("recording__visit__participant"),
    }
    return {name: list(found.exclude(excluded_reason="")) for name, found in rows.items()}


@require_POST
def preprocess(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    with refusals_shown(request):
        start_preprocessing(study, request.user)
    return go_back(request, reverse("quality:overview", args=[slug]))


@form_page
def settings_page(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    labels = channel_labels(channel_keys(included(study).channels).values())
    options = {"channels": list(labels.items())}
    form = PreprocessForm(
        PreprocessSettings, posted(request), options, initial=saved_settings(study)
    )
    if form.is_valid():
        with refusals_shown(request, form):
            start_preprocessing(study, request.user, form.settings)
            return redirect("quality:features", slug)
    return render(request, "quality/settings.html", {"form": form})
