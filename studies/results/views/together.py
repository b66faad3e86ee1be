"""Pages that read several runs together."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from processing.methods import describe, method_names
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.jobs import lifecycle
from studies.pages.conventions import asked_ids, refusals_shown
from studies.runs.consent import for_listing
from studies.runs.models import Run
from studies.runs.series import compare_runs, series_sections, start_experiment


@require_safe
def compare(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    finished = study.runs.filter(kind=Run.Kind.EVALUATION).exclude(result=None)
    asked = finished.filter(pk__in=asked_ids(request, "run")).order_by("number")
    runs = list(asked.select_related("result").defer("summary_data"))
    with refusals_shown(request):
        return render(
            request, "results/compare.html", {"runs": runs, "sections": compare_runs(runs)}
        )
    return redirect("results:runs", slug)


@require_safe
def series_page(request: Request, slug: str, series_id: int) -> HttpResponse:
    series = get_object_or_404(authorise(request, slug).series, pk=series_id)
    runs = list(for_listing(series.runs.select_related("job")).order_by("number"))
    waiting = [run for run in runs if run.job.is_active]
    context = {
        "series": series,
        "runs": runs,
        "finished": sum(run.result_id is not None for run in runs),
        "waiting": waiting,
        "job": waiting[0].job if waiting else None,
        "sections": [],
    }
    with refusals_shown(request):
        context["sections"] = series_sections(series)
    return render(request, "results/series.html", context)


@require_POST
def run_experiment(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    usual = next(name for name in method_names() if describe(name).experiment_title)
    with refusals_shown(request):
        return redirect(start_experiment(study, request.user, request.POST.get("method", usual)))
    return redirect("results:runs", slug)


@require_POST
def cancel_series(request: Request, slug: str, series_id: int) -> HttpResponse:
    series = get_object_or_404(authorise(request, slug, Role.EDITOR).series, pk=series_id)
    for run in series.runs.select_related("job"):
        lifecycle.cancel(run.job)
    return redirect(series)
