from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from studies.access.permissions import Request, authorise
from studies.pages.conventions import asked_ids, page_of
from studies.runs.consent import for_listing
from studies.runs.inputs import stale_reasons
from studies.runs.settings_text import changed_settings, setting_texts


@require_safe
def run_list(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    runs = for_listing(study.runs.select_related("job", "series", "source"))
    runs = runs.defer("source__summary_data", "job__curves")
    page = page_of(request, runs, 30)
    rows = [(run, setting_texts(run, changed_settings(run))) for run in page]
    return render(request, "results/runs.html", {"page": page, "rows": rows})


@require_safe
def staleness(request: Request, slug: str) -> HttpResponse:
    """Checks every input's checksum, so pages ask for it after they have shown."""
    study = authorise(request, slug)
    runs = study.runs.filter(pk__in=asked_ids(request, "run")).defer("summary_data")
    context = {"stale": stale_reasons(study, runs), "in_full": "full" in request.GET}
    return render(request, "results/_staleness.html", context)
