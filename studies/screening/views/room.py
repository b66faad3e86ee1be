from functools import partial

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from processing.kinds import Kind
from studies.access.permissions import Request, authorise
from studies.catalog.models import Stimulus
from studies.pages.conventions import page_of
from studies.pages.spans import SpanForm
from studies.quality.views.overview import standing
from studies.recordings.loading import included
from studies.screening import tables
from studies.screening.cohort import Cohort
from studies.screening.content import video_content
from studies.screening.gallery import gallery_content, shown_stimuli
from studies.screening.lanes import cohort_figure
from studies.screening.selection import MEMBER, Selection


def asked_stimulus(request: Request, slug: str, stimulus_id: int) -> Stimulus:
    return get_object_or_404(authorise(request, slug).stimuli, pk=stimulus_id)


def asked_cohort(request: Request, slug: str, stimulus_id: int) -> Cohort:
    stimulus = asked_stimulus(request, slug, stimulus_id)
    return Cohort.of(stimulus, Selection.from_query(request.GET), MEMBER)


def _address(route: str, stimulus: Stimulus, *more: str) -> str:
    return reverse(route, args=[stimulus.study.slug, stimulus.pk, *more])


_media_url = partial(_address, "stimuli:media")


@require_safe
def gallery(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    page = page_of(request, shown_stimuli(study))
    found = gallery_content(study, page, MEMBER, _media_url, partial(_address, "screening:video"))
    between = study.stimuli.exclude(pk__in=shown_stimuli(study))
    context = {"gallery": found, "page": page, "between": between}
    return render(request, "screening/gallery.html", context)


@require_safe
def video(request: Request, slug: str, stimulus_id: int) -> HttpResponse:
    stimulus = asked_stimulus(request, slug, stimulus_id)
    detail_url = f"{_address('screening:lanes', stimulus)}?{request.GET.urlencode()}"
    selection, others = Selection.from_query(request.GET), shown_stimuli(stimulus.study)
    context = {
        "stimulus": stimulus,
        "content": video_content(stimulus, selection, MEMBER, _media_url, detail_url),
        "previous": others.filter(sort_key__lt=stimulus.sort_key).last(),
        "next": others.filter(sort_key__gt=stimulus.sort_key).first(),
    }
    return render(request, "screening/video.html", context)


@require_safe
def lanes(request: Request, slug: str, stimulus_id: int) -> HttpResponse:
    cohort = asked_cohort(request, slug, stimulus_id)
    span_s = SpanForm(request.GET).span((0, cohort.sources.grid.duration_s))
    return JsonResponse(cohort_figure(cohort, span_s))


@require_safe
def raters(request: Request, slug: str, stimulus_id: int) -> HttpResponse:
    cohort = asked_cohort(request, slug, stimulus_id)
    quality = tables.rating_quality(cohort)
    context = {
        "stimulus": cohort.sources.stimulus,
        "selection": cohort.selection,
        "tables": quality.tables,
        "dimensions": quality.dimensions,
        "page": page_of(request, quality.raters),
    }
    return render(request, "screening/raters.html", context)


@require_safe
def physiology(request: Request, slug: str) -> HttpResponse:
    """Whether preprocessing is due. Asked apart from the page, as it reads the whole study."""
    study = authorise(request, slug)
    recorded = included(study).channels.exclude(kind=Kind.TRIGGER).exists()
    return render(request, "screening/_physiology.html", standing(study) if recorded else {})
