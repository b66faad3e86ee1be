"""What a share link opens. Everything is fetched through the link, never through the study."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from processing.errors import InputError
from studies.pages.conventions import form_page
from studies.runs.inputs import stale_reasons
from studies.runs.models import Run
from studies.screening.content import video_content
from studies.screening.gallery import gallery_content
from studies.screening.selection import Selection
from studies.sharing import admission
from studies.sharing.admission import Guest, guest_view
from studies.sharing.disclosure import DisclosedRun
from studies.sharing.report.methods_text import methods_text
from studies.sharing.shared_videos import disclosed_videos
from studies.stimuli.views import media_response


def _page(request: HttpRequest, guest: Guest, name: str, **context: Any) -> HttpResponse:
    shared = {"guest": guest, "study": guest.link.study}
    return render(request, f"sharing/shared_{name}.html", shared | context)


def _disclosed(guest: Guest, run_number: int) -> DisclosedRun:
    for shown in guest.runs:
        if shown.run.number == run_number:
            return shown
    raise Http404


def _is_stale(guest: Guest, *runs: Run) -> bool:
    """The reasons name people, so a guest learns only whether there are any."""
    return bool(stale_reasons(guest.link.study, runs))


@require_safe
@guest_view()
def shared(request: HttpRequest, guest: Guest) -> HttpResponse:
    link, runs = guest.link, guest.runs
    stale = stale_reasons(link.study, [shown.run for shown in runs])
    pinned = {shown.stimulus: shown.sources for shown in guest.videos if shown.sources}
    gallery = gallery_content(
        link.study,
        pinned,
        guest.disclosure.reader(link.with_media),
        guest.media_url,
        lambda stimulus: guest.url("shared_video", stimulus.pk),
        pinned.values(),
    )
    rows = [(shown, shown.run in stale) for shown in runs]
    return _page(request, guest, "home", runs=rows, gallery=gallery)


@require_safe
@guest_view()
def shared_analysis(request: HttpRequest, guest: Guest, analysis_number: int) -> HttpResponse:
    for shown in guest.analyses:
        if shown.analysis.number == analysis_number:
            return _page(request, guest, "analysis", shown=shown, stale=shown.stale)
    raise Http404


@require_safe
@guest_view()
def shared_run(request: HttpRequest, guest: Guest, run_number: int) -> HttpResponse:
    shown = _disclosed(guest, run_number)
    stale = _is_stale(guest, shown.run)
    methods = None if shown.withheld else methods_text(shown, stale)
    return _page(request, guest, "run", shown=shown, stale=stale, methods=methods)


@require_safe
@guest_view()
def shared_series(request: HttpRequest, guest: Guest, shared_series: int) -> HttpResponse:
    shown = next((each for each in guest.series if each.series.pk == shared_series), None)
    if shown is None:
        raise Http404
    return _page(request, guest, "series", shown=shown, stale=_is_stale(guest, *shown.runs))


@require_safe
@guest_view()
def shared_person(
    request: HttpRequest, guest: Guest, run_number: int, person_number: int
) -> HttpResponse:
    shown = _disclosed(guest, run_number)
    if shown.withheld or not 1 <= person_number <= len(shown.people):
        raise Http404
    code = shown.people[person_number - 1]
    context = {
        "code": code,
        "sections": shown.sections_of(code),
        "stale": _is_stale(guest, shown.run),
    }
    return _page(request, guest, "person", run=shown.run, **context)


@require_safe
@guest_view()
def shared_video(request: HttpRequest, guest: Guest, shared_stimulus: int) -> HttpResponse:
    asked = guest.link.stimuli.filter(pk=shared_stimulus)
    if not (videos := disclosed_videos(guest.link, asked, guest.disclosure)):
        raise Http404
    video, stimulus = videos[0], videos[0].stimulus
    if video.withheld:
        return _page(request, guest, "video", stimulus=stimulus, video=video)
    run_ids = [shown.run.pk for shown in guest.runs if not shown.withheld]
    reader = guest.disclosure.reader(guest.link.with_media, run_ids)
    selection = Selection.from_query(request.GET)
    content = video_content(stimulus, selection, reader, guest.media_url, sources=video.sources)
    run = content.cohort.run
    stale = bool(run and content.analysis.has_prediction and _is_stale(guest, run))
    return _page(
        request, guest, "video", stimulus=stimulus, video=video, content=content, stale=stale
    )


@require_safe
@guest_view()
def shared_media(
    request: HttpRequest, guest: Guest, shared_stimulus: int, part: str
) -> HttpResponseBase:
    if not guest.link.with_media:
        raise Http404
    return media_response(request, get_object_or_404(guest.link.stimuli, pk=shared_stimulus), part)


@form_page
@guest_view(needs_password=False)
def unlock(request: HttpRequest, guest: Guest) -> HttpResponse:
    onward = request.POST.get("onward", "")
    response = HttpResponseRedirect(onward if onward.startswith(guest.home) else guest.home)
    if guest.link.password_hash and request.method == "POST":
        try:
            admission.try_password(guest.link, request.POST.get("password", ""))
        except InputError as error:
            status = 429 if isinstance(error, admission.TooManyTries) else 403
            return admission.password_page(request, guest, onward, str(error), status)
        admission.remember_password(response, guest)
    return response
