from django.contrib import messages
from django.db.models import Count, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.catalog.forms import ParticipantForm
from studies.catalog.models import Participant
from studies.catalog.participants import save_participant
from studies.pages.conventions import form_page, page_of, posted, refusals_shown


@require_safe
def participant_list(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    search = request.GET.get("q", "").replace("\0", "").strip()
    found = study.participants.filter(code__icontains=search)
    page = page_of(request, found.values_list("pk", flat=True))
    # Counted after paging, or everyone's trials would be.
    page.object_list = (
        study.participants.filter(pk__in=page.object_list)
        .annotate(
            trial_count=Count("visits__trials", distinct=True),
            recording_count=Count("visits__recordings", distinct=True),
        )
        .order_by("sort_key")
    )
    return render(request, "catalog/participants.html", {"page": page, "search": search})


@require_safe
def participant_page(request: Request, slug: str, participant_id: int) -> HttpResponse:
    participant = get_object_or_404(authorise(request, slug).participants, pk=participant_id)
    prefetch_related_objects(
        [participant], "visits__trials__stimulus", "visits__recordings__channels"
    )
    return render(request, "catalog/participant.html", {"participant": participant})


@form_page
def edit_participant(
    request: Request, slug: str, participant_id: int | None = None
) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    if participant_id is None:
        participant = Participant(study=study)
    else:
        participant = get_object_or_404(study.participants, pk=participant_id)
    by_owner = request.membership.role == Role.OWNER
    form = ParticipantForm(posted(request), instance=participant, by_owner=by_owner)
    if form.is_valid():
        with refusals_shown(request, form):
            save_participant(form, request.user)
            messages.success(request, f"{participant.code} saved.")
            if "another" in request.POST:
                return redirect("catalog:new_participant", slug)
            return redirect(participant)
    return render(request, "catalog/participant_form.html", {"form": form})
