from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from studies.access.permissions import Request
from studies.jobs import status
from studies.jobs.models import Heartbeat
from studies.pages.conventions import page_of


@require_safe
def server_status(request: Request) -> HttpResponse:
    if not request.user.is_admin:
        raise PermissionDenied("This page is for the lab's administrators.")
    processes = status.processes()
    sweeping = any(alive and each.role == Heartbeat.Role.SWEEPER for each, alive in processes)
    context = {"processes": processes, "sweeping": sweeping, "queues": status.queues()}
    if request.htmx:
        return render(request, "jobs/_activity.html", context)
    disk = status.disk()
    context |= {"disk": disk, "page": page_of(request, disk.studies)}
    return render(request, "jobs/status.html", context)


@login_not_required
@require_safe
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("The database does not answer.\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")
