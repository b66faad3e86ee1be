"""The study's settings. They are here because a new time zone moves its visits' clocks."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from studies.access import audit
from studies.access.forms import StudyForm
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.pages.conventions import form_page, posted, refusals_shown
from studies.visits.clocks import set_time_zone


@form_page
def study_settings(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    form = StudyForm(posted(request), instance=study)
    if form.is_valid():
        with refusals_shown(request, form), form.saving(study):
            set_time_zone(study, study.time_zone)
            form.save()
            audit.record(study, request.user, "Changed the study's settings")
            messages.success(request, "Settings saved.")
            return redirect("visits:settings", slug)
    return render(request, "access/settings.html", {"form": form})
