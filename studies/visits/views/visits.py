from zoneinfo import ZoneInfo

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from studies.access.models import Role, Study
from studies.access.permissions import Request, authorise
from studies.catalog.models import Visit
from studies.files.responses import file_response
from studies.pages.conventions import form_page, posted
from studies.pages.spans import SpanForm
from studies.recordings.models import Annotation, Recording
from studies.visits import clocks, markers, ratings, remove
from studies.visits.figures import visit_timeline
from studies.visits.forms import KeptRatingsForm, PlacementForm, VisitForm
from studies.visits.models import KeptRatings


def visits_of(study: Study) -> QuerySet[Visit]:
    visits = Visit.objects.of(study).select_related("participant__study")
    return visits.prefetch_related(*markers.PREFETCH).order_by("participant__sort_key", "name")


def to_visit(visit: Visit) -> HttpResponse:
    return redirect("visits:visit", visit.participant.study.slug, visit.pk)


@require_safe
def visit_page(request: Request, slug: str, visit_id: int) -> HttpResponse:
    study = authorise(request, slug)
    visits = visits_of(study).prefetch_related("recordings__originals")
    visit = get_object_or_404(visits, pk=visit_id)
    rated: dict[int, list[Annotation]] = {}
    for row in Annotation.objects.filter(trial__visit=visit).defer("trace").order_by("-dimension"):
        rated.setdefault(row.trial_id, []).append(row)
    kept = list(visit.kept_ratings.defer("samples").select_related("original"))
    start = visit.started_at and visit.started_at.astimezone(ZoneInfo(study.time_zone))
    context = {
        "visit": visit,
        "start": start and f"{start:%Y-%m-%d %H:%M:%S}",
        "timeline": visit_timeline(visit),
        "recordings": [
            (one, clocks.span_of(one), clocks.doubt_about(one, visit))
            for one in visit.recordings.all()
        ],
        "shared_start": clocks.shared_start(visit),
        "trials": [(trial, rated.get(trial.pk, [])) for trial in visit.trials.all()],
        "kept": kept,
        "has_events": bool(markers.offers(visit)),
    }
    return render(request, "visits/visit.html", context)


@require_safe
def visit_figure(request: Request, slug: str, visit_id: int) -> HttpResponse:
    """A span in more detail, perhaps with one recording where the researcher is trying it."""
    visit = get_object_or_404(visits_of(authorise(request, slug)), pk=visit_id)
    asked = request.GET
    moving = next((r for r in visit.recordings.all() if str(r.pk) == asked.get("moving")), None)
    if moving and (form := PlacementForm(asked)).is_valid():
        moving.offset_s = form.cleaned_data["offset_s"]
        moving.drift_ppm = form.cleaned_data["drift_ppm"]
    timeline = visit_timeline(visit, SpanForm(asked), moving)
    return JsonResponse(timeline["figure"] | {"whole": timeline["whole"]})


@form_page
def edit_visit(
    request: Request, slug: str, visit_id: int | None = None, participant_id: int | None = None
) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    if visit_id is None:
        person = get_object_or_404(study.participants, pk=participant_id)
        visit = Visit(participant=person, name=str(person.visits.count() + 1))
    else:
        visit = get_object_or_404(Visit.objects.of(study), pk=visit_id)
    form = VisitForm(posted(request), instance=visit)
    if form.is_valid():
        clocks.save_visit(visit, form.cleaned_data["start"], request.user)
        return to_visit(visit)
    return render(request, "visits/visit_form.html", {"form": form, "visit": visit})


@require_POST
def remove_visit(request: Request, slug: str, visit_id: int) -> HttpResponse:
    visit = get_object_or_404(Visit.objects.of(authorise(request, slug, Role.EDITOR)), pk=visit_id)
    remove.remove_visit(visit, request.user)
    messages.success(request, f"Visit {visit.name} removed.")
    return redirect(visit.participant)


@require_POST
def remove_recording(request: Request, slug: str, recording_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    recording = get_object_or_404(Recording.objects.of(study), pk=recording_id)
    remove.remove_recording(recording, request.user)
    messages.success(request, f"{recording} removed.")
    return to_visit(recording.visit)


@require_safe
def original(request: Request, slug: str, visit_id: int, original_id: int) -> HttpResponseBase:
    study = authorise(request, slug, Role.EDITOR)
    visit = get_object_or_404(Visit.objects.of(study), pk=visit_id)
    stored = get_object_or_404(study.files, pk=original_id)
    recorded = visit.recordings.filter(originals=stored)
    if not (recorded.exists() or visit.rating_files.filter(file=stored).exists()):
        raise Http404
    ratings.record(visit, request.user, "Downloaded an original", stored.name)
    return file_response(request, stored)


@require_POST
def edit_ratings(request: Request, slug: str, kept_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    kept = get_object_or_404(KeptRatings.objects.of(study), pk=kept_id)
    if "remove" in request.POST:
        ratings.remove_ratings(kept, request.user)
        messages.success(request, f"{kept} removed.")
    elif KeptRatingsForm(request.POST, instance=kept).is_valid():
        ratings.place_ratings(kept, request.user)
        messages.success(request, f"{kept} was cut again.")
    else:
        messages.error(request, f"Give a number of seconds by which to move {kept}.")
    return to_visit(kept.visit)
