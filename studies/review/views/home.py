from dataclasses import dataclass

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from studies.access.permissions import Request, authorise
from studies.catalog.models import Trial
from studies.jobs.models import ACTIVE
from studies.recordings.models import Annotation, Recording


@dataclass(frozen=True)
class Step:
    title: str
    hint: str
    done: bool
    route: str
    action: str


@require_safe
def study_home(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    trials = Trial.objects.of(study)
    counts = {
        "Participants": study.participants.count(),
        "Stimuli": study.stimuli.count(),
        "Recordings": Recording.objects.of(study).count(),
        "Trials": trials.count(),
    }
    context = {"counts": counts, "jobs": study.jobs.filter(state__in=ACTIVE)[:3]}
    return render(request, "review/home.html", context)
