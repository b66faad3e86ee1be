from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.jobs import lifecycle
from studies.pages.conventions import go_back, page_of


@require_safe
def job_list(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    jobs = study.jobs.filter(whole=None).select_related("created_by").order_by("-pk")
    jobs = jobs.defer("curves", "arguments")
    return render(request, "jobs/list.html", {"page": page_of(request, jobs)})


@require_safe
def job_page(request: Request, slug: str, job_id: int) -> HttpResponse:
    """The whole page or, for htmx, the panel that any page can embed to follow a job."""
    job = get_object_or_404(authorise(request, slug).jobs, pk=job_id)
    if not request.htmx:
        return render(request, "jobs/job.html", {"job": job})
    if not job.is_active:
        return HttpResponseClientRefresh()
    return render(request, "jobs/_progress.html", {"job": job})


@require_POST
def cancel(request: Request, slug: str, job_id: int) -> HttpResponse:
    job = get_object_or_404(authorise(request, slug, Role.EDITOR).jobs, pk=job_id)
    lifecycle.cancel(job)
    return go_back(request, job.get_absolute_url())


@require_POST
def retry(request: Request, slug: str, job_id: int) -> HttpResponse:
    job = get_object_or_404(authorise(request, slug, Role.EDITOR).jobs, pk=job_id)
    lifecycle.retry(job)
    return go_back(request, job.get_absolute_url())
