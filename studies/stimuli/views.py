from django.contrib import messages
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.catalog.models import Stimulus
from studies.files.responses import file_response
from studies.pages.conventions import form_page, page_of, posted, refusals_shown
from studies.stimuli import media
from studies.stimuli.forms import StimulusForm


@require_safe
def stimulus_list(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    rows = study.stimuli.annotate(trial_count=Count("trials")).order_by("sort_key")
    return render(request, "stimuli/list.html", {"page": page_of(request, rows)})


@form_page
def edit_stimulus(request: Request, slug: str, stimulus_id: int | None = None) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    if stimulus_id is None:
        stimulus = Stimulus(study=study)
    else:
        stimulus = get_object_or_404(study.stimuli, pk=stimulus_id)
    form = StimulusForm(posted(request), request.FILES or None, instance=stimulus)
    if form.is_valid():
        with refusals_shown(request, form):
            given = form.cleaned_data
            media.save_stimulus(
                stimulus,
                request.user,
                given["media_file"],
                given.get("remove_media", False),
                form.saving(study),
                given["subtitles"],
                given.get("remove_subtitles", False),
            )
            messages.success(request, f"{stimulus.code} saved.")
            return redirect("stimuli:list", slug)
    return render(request, "stimuli/form.html", {"form": form})


@require_POST
def remove_stimulus(request: Request, slug: str, stimulus_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    stimulus = get_object_or_404(study.stimuli, pk=stimulus_id)
    with refusals_shown(request):
        media.remove_stimulus(stimulus, request.user)
        messages.success(request, f"{stimulus.code} removed.")
    return redirect("stimuli:list", slug)


@require_safe
def stimulus_media(request: Request, slug: str, stimulus_id: int, part: str) -> HttpResponseBase:
    stimulus = get_object_or_404(authorise(request, slug).stimuli, pk=stimulus_id)
    return media_response(request, stimulus, part)


def media_response(request: HttpRequest, stimulus: Stimulus, part: str) -> HttpResponseBase:
    """For every page that has been allowed to show this stimulus."""
    shown_as = {"playable": stimulus.media_type, "poster": "image/jpeg", "thumbnails": "image/jpeg"}
    if part not in shown_as or (stored := getattr(stimulus, part)) is None:
        raise Http404
    return file_response(request, stored, shown_as[part])
