from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from processing.alignment.placement import Placement
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.pages.conventions import form_page, refusals_shown
from studies.recordings.models import Recording
from studies.visits import align, clocks
from studies.visits.figures import visit_timeline
from studies.visits.forms import PlacementForm
from studies.visits.views.visits import to_visit, visits_of


@form_page
def align_page(request: Request, slug: str, recording_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    found = get_object_or_404(Recording.objects.of(study).only("visit"), pk=recording_id)
    visit = visits_of(study).get(pk=found.visit_id)
    recording: Recording = next(one for one in visit.recordings.all() if one.pk == recording_id)
    way, user = request.POST.get("way"), request.user
    now = {"offset_s": round(recording.offset_s, 6), "drift_ppm": round(recording.drift_ppm, 3)}
    by_hand = PlacementForm(request.POST if way == "hand" else None, initial=now)
    by_markers = align.MarkerForm(
        recording, visit, request.POST if way in ("match", "markers") else None
    )
    fittings = []
    if by_markers.is_valid():
        visits = visits_of(study) if by_markers.cleaned_data["everyone"] else [visit]
        fittings = align.fit_visits(recording, visits, by_markers)

    with refusals_shown(request):
        placed = 1
        if way == "clock":
            clocks.place_by_clock(recording, user)
        elif by_hand.is_valid():
            clocks.place(recording, Placement(**by_hand.cleaned_data), "by hand", user)
        else:
            placed = align.apply_fits(fittings, user) if way == "markers" else 0
        if placed:
            what = recording.name if placed == 1 and len(fittings) < 2 else f"{placed} recordings"
            messages.success(request, f"Placed {what}.")
            return to_visit(visit)

    own = next((one.fit for one in fittings if one.recording == recording), None)
    context = {
        "visit": visit,
        "recording": recording,
        "start": recording.started_at.replace("T", " "),
        "doubt": clocks.doubt_about(recording, visit),
        "by_hand": by_hand,
        "by_markers": by_markers,
        "fittings": fittings,
        "fitted": sum(one.fit is not None for one in fittings),
        "residuals": [align.residual_chart(own)] if own else [],
        "timeline": visit_timeline(visit, moving=recording),
    }
    return render(request, "visits/align.html", context)
