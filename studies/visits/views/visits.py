from zoneinfo import ZoneInfo

from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from studies.access.models import Role, Study
from studies.access.permissions import Request, authorise
from studies.catalog.codes import Codes
from studies.catalog.models import Visit
from studies.files.responses import file_response
from studies.pages.conventions import form_page, posted, refusals_shown
from studies.pages.spans import SpanForm
from studies.recordings.models import Annotation, Recording
from studies.visits import clocks, markers, ratings, recordings
from studies.visits.figures import visit_timeline
from studies.visits.forms import KeptRatingsForm, PlacementForm, RecordingForm, VisitForm
from studies.visits.models import KeptRatings
from studies.visits.rating_files import rating_file_rows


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
        "kept": rating_file_rows(visit),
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
        with refusals_shown(request, form), form.saving(study):
            clocks.save_visit(visit, form.cleaned_data["start"], request.user)
            return to_visit(visit)
    return render(request, "visits/visit_form.html", {"form": form, "visit": visit})


@require_POST
def remove_visit(request: Request, slug: str, visit_id: int) -> HttpResponse:
    visit = get_object_or_404(Visit.objects.of(authorise(request, slug, Role.EDITOR)), pk=visit_id)
    recordings.remove_visit(visit, request.user)
    messages.success(request, f"Visit {visit.name} removed.")
    return redirect(visit.participant)


@form_page
def edit_recording(request: Request, slug: str, recording_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    recording = get_object_or_404(Recording.objects.of(study), pk=recording_id)
    form, visit = RecordingForm(recording, posted(request)), recording.visit
    if form.is_valid():
        with refusals_shown(request, form), transaction.atomic():
            given, visits = form.cleaned_data, form.cleaned_data["participant"].visits
            to = visits.get_or_create(name=Codes.of(visits, "name").learn(given["visit"]))[0]
            if names := form.new_names():
                recordings.rename_channels(recording, names, given["everywhere"], request.user)
            if to != visit:
                recordings.move_recording(recording, to, request.user)
            messages.success(request, f"{recording} saved.")
            return to_visit(to)
    context = {"form": form, "recording": recording, "visit": visit}
    return render(request, "visits/recording_form.html", context)


@require_POST
def remove_recording(request: Request, slug: str, recording_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    recording = get_object_or_404(Recording.objects.of(study), pk=recording_id)
    recordings.remove_recording(recording, request.user)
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
    elif "instead" in request.POST:
        ratings.use_instead(kept, request.user)
        messages.success(request, f"{kept} is used now.")
    elif (form := KeptRatingsForm(request.POST, instance=kept)).is_valid():
        with refusals_shown(request), form.saving(study):
            ratings.place_ratings(kept, request.user, form.cleaned_data["clock"])
            messages.success(request, f"{kept} was cut again.")
    else:
        messages.error(request, f"{kept} was not changed. {next(iter(form.errors.values()))[0]}")
    return to_visit(kept.visit)
