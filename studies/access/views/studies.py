from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from studies.access.forms import StudyForm
from studies.access.permissions import Request
from studies.access.studies import create_study
from studies.pages.conventions import form_page, posted


@require_safe
def study_list(request: Request) -> HttpResponse:
    memberships = (
        request.user.memberships.select_related("study")
        .annotate(participant_count=Count("study__participants"))
        .order_by("-study__created_at")
    )
    return render(request, "access/studies.html", {"memberships": memberships})


@form_page
def new_study(request: Request) -> HttpResponse:
    form = StudyForm(posted(request))
    if form.is_valid():
        return redirect(create_study(request.user, **form.cleaned_data))
    return render(request, "access/new_study.html", {"form": form})
