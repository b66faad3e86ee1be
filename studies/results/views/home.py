from dataclasses import dataclass

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from studies.access.permissions import Request, authorise
from studies.catalog.models import Trial
from studies.jobs.models import ACTIVE
from studies.recordings.models import Annotation, Recording
from studies.runs.consent import for_listing


@dataclass(frozen=True)
class StudyStep:
    title: str
    hint: str
    route: str
    action: str
    done: bool


@require_safe
def study_home(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    shown = Trial.objects.of(study).filter(role="stimulus")
    counts = {
        "Participants": study.participants.count(),
        "Stimuli": study.stimuli.count(),
        "Recordings": Recording.objects.of(study).count(),
        "Stimulus trials": shown.count(),
    }
    runs = list(for_listing(study.runs.exclude(result=None))[:4])
    analyses = list(study.analyses.exclude(result=None)[:4])
    labelled = Annotation.objects.of(study).exists() or shown.exclude(condition="").exists()
    steps = [
        StudyStep(
            "Recordings",
            "Drop in device files, or a whole study as a zip.",
            "uploads:upload",
            "Add data",
            counts["Recordings"] > 0,
        ),
        StudyStep(
            "Trials",
            "Say when each stimulus was shown, by markers or a spreadsheet.",
            "visits:coverage",
            "Define trials",
            counts["Stimulus trials"] > 0,
        ),
        StudyStep(
            "Ratings or conditions",
            "Upload ratings, or collect them in the browser.",
            "uploads:upload",
            "Add ratings",
            labelled,
        ),
        StudyStep(
            "A first analysis",
            "Test whether the conditions differ, in the ratings or the body.",
            "analyses:new",
            "New analysis",
            bool(analyses or runs),
        ),
        StudyStep(
            "A first run",
            "See what the sensors add to knowing the clip.",
            "results:new_run",
            "New run",
            bool(runs),
        ),
    ]
    context = {
        "counts": counts,
        "steps": steps,
        "next_step": next((step for step in steps if not step.done), None),
        "analyses": analyses,
        "runs": runs,
        "job": study.jobs.filter(state__in=ACTIVE, whole=None).order_by("-state", "pk").first(),
        "trials": shown.filter(visit=shown.order_by("visit")[:1].values("visit")).select_related(
            "stimulus", "visit__participant"
        )[:8],
    }
    return render(request, "results/home.html", context)
