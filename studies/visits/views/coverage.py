from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.catalog.models import Visit
from studies.pages.conventions import form_page, page_of, refusals_shown
from studies.recordings.design import condition_confounds
from studies.visits.coverage import coverage
from studies.visits.forms import ScaleForm
from studies.visits.scales import ScaleInUse, restate_scale, scales_in_use
from studies.visits.shortfalls import shortfalls

_GRID_SIDE = 40  # a usual study whole, and no more than can be scanned by eye


@require_safe
def coverage_page(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    page = page_of(request, study.participants.all(), _GRID_SIDE)
    columns = Paginator(list(study.stimuli.all()), _GRID_SIDE).get_page(request.GET.get("stimuli"))
    context = {
        "page": page,
        "coverage": coverage(study, list(page), list(columns)),
        "columns": columns,
        "confounds": condition_confounds(study),
        "bare_visit": Visit.objects.of(study).filter(trials=None).order_by("pk").first(),
    }
    return render(request, "visits/coverage.html", context)


@require_safe
def coverage_cell(
    request: Request, slug: str, participant_id: int, stimulus_id: int
) -> HttpResponse:
    study = authorise(request, slug)
    person = get_object_or_404(study.participants, pk=participant_id)
    stimulus = get_object_or_404(study.stimuli, pk=stimulus_id)
    ((_, [cell]),) = coverage(study, [person], [stimulus]).rows
    context = {"participant": person, "stimulus": stimulus, "showings": shortfalls(study, cell)}
    return render(request, "visits/coverage_cell.html", context)


@form_page
def scales_page(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR if request.method == "POST" else Role.VIEWER)
    rows: list[tuple[str, ScaleInUse, ScaleForm]] = []
    for one in scales_in_use(study):
        key = f"{one.dimension} {one.scale}"
        ends = {"low": one.scale.low, "high": one.scale.high} if one.scale else {}
        data = request.POST if request.POST.get("row") == key else None
        form = ScaleForm(data, initial=ends, auto_id=f"scale{len(rows)}-%s")
        if form.is_valid():
            with refusals_shown(request, form):
                restate_scale(study, one, form.scale, request.user)
                messages.success(request, f"The scale of {one.dimension} was saved.")
                return redirect(request.path)
        rows.append((key, one, form))
    return render(request, "visits/scales.html", {"rows": rows})
