"""Offering the audience's curve on the page of a video that nobody rated."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh

from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import Protocol
from processing.evaluation.settings import RunSpec
from processing.methods import DEFAULT_METHOD
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.pages.conventions import asked_ids, form_page
from studies.runs.outline import study_outline
from studies.runs.start_run import start_run


@form_page
def audience(request: Request, slug: str, stimulus_id: int) -> HttpResponse:
    """A part of the video's page. It follows the run that it starts, and then reloads the page."""
    starting = request.method == "POST"
    study = authorise(request, slug, Role.EDITOR if starting else Role.VIEWER)
    stimulus, outline = get_object_or_404(study.stimuli, pk=stimulus_id), study_outline(study)
    context: dict[str, object] = {"stimulus": stimulus}
    if not (outline.channels and outline.dimensions):
        return HttpResponse()
    run = study.runs.filter(pk__in=asked_ids(request, "run")).first()
    if starting:
        try:
            run = start_run(study, request.user, _spec(outline), outline=outline)
        except InputError as error:
            context["refusal"] = str(error)
    if run and run.result_id:
        return HttpResponseClientRefresh()
    return render(request, "screening/_audience.html", context | {"run": run})


def _spec(outline: Outline) -> RunSpec:
    usual = [name for name in ("valence", "arousal") if name in outline.dimensions]
    first, *others = usual or list(outline.dimensions)[:1]
    return RunSpec(
        DEFAULT_METHOD, first, Protocol.UNSEEN_PEOPLE_AND_CLIPS, {"more_targets": others}
    )
