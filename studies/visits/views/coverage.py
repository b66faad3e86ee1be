from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.catalog.models import Visit
from studies.pages.conventions import form_page, page_of, refusals_shown
from studies.recordings.design import condition_confounds
from studies.visits.coverage import coverage
from studies.visits.forms import ScaleForm
from studies.visits.scales import ScaleInUse, restate_scale, scales_in_use

_GRID_ROWS = 40  # a usual study whole, and no more than can be scanned by eye


@require_safe
def coverage_page(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    visits = Visit.objects.filter(participant=OuterRef("pk")).order_by("pk")
    people = study.participants.annotate(first_visit=Subquery(visits.values("pk")[:1]))
    page = page_of(request, people, _GRID_ROWS)
    context = {
        "page": page,
        "coverage": coverage(study, list(page)),
        "confounds": condition_confounds(study),
        "bare_visit": Visit.objects.of(study).filter(trials=None).order_by("pk").first(),
    }
    return render(request, "visits/coverage.html", context)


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
