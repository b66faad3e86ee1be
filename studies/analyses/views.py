from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from processing.analysis import DEFAULT_QUESTION, QUESTIONS
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.analyses import downloads
from studies.analyses.forms import AnalysisForm
from studies.analyses.inputs import stale_reasons, withheld_analyses
from studies.analyses.models import Analysis
from studies.analyses.settings_text import settings_line
from studies.analyses.start_analysis import remove_analysis, start_analysis
from studies.pages.conventions import asked_ids, form_page, page_of, posted, refusals_shown
from studies.runs.outline import study_outline


def _fetch(request: Request, slug: str, analysis_id: int, role: Role = Role.VIEWER) -> Analysis:
    analyses = authorise(request, slug, role).analyses.select_related("job", "result")
    return get_object_or_404(analyses, pk=analysis_id)


def _finished(request: Request, slug: str, analysis_id: int) -> Analysis:
    if (analysis := _fetch(request, slug, analysis_id)).result_id is None:
        raise Http404
    return analysis


@require_safe
def analysis_list(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    page = page_of(request, study.analyses.select_related("job"), 25)
    stale, withheld = stale_reasons(study, page), withheld_analyses(study)
    rows = [(each, settings_line(each), stale.get(each), each.pk in withheld) for each in page]
    return render(request, "analyses/list.html", {"page": page, "rows": rows})


@form_page
def new_analysis(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    changed = asked_ids(request, "from")
    earlier = get_object_or_404(study.analyses, pk=changed[0]) if changed else None
    name = earlier.question if earlier else request.GET.get("question", "")
    name = name if name in QUESTIONS else DEFAULT_QUESTION
    context: dict[str, Any] = {"questions": QUESTIONS, "name": name, "earlier": earlier}
    outline = study_outline(study)
    if outline.trials and (outline.channels or outline.dimensions):
        settings = earlier.settings if earlier else {}
        context["form"] = form = AnalysisForm(posted(request), study, QUESTIONS[name], settings)
        if form.is_valid():
            with refusals_shown(request, form):
                return redirect(
                    start_analysis(study, request.user, name, form.settings.model_dump())
                )
    return render(request, "analyses/new.html", context | {"question": QUESTIONS[name]})


@require_safe
def analysis_page(request: Request, slug: str, analysis_id: int) -> HttpResponse:
    analysis = _fetch(request, slug, analysis_id)
    withheld = analysis.pk in withheld_analyses(analysis.study)
    context = {
        "analysis": analysis,
        "settings_line": settings_line(analysis),
        "withheld": withheld,
        "report": analysis.report if analysis.result_id and not withheld else None,
        "stale": stale_reasons(analysis.study, [analysis]).get(analysis),
    }
    return render(request, "analyses/analysis.html", context)


@require_safe
def download_trials(request: Request, slug: str, analysis_id: int, form: str) -> HttpResponseBase:
    analysis = _finished(request, slug, analysis_id)
    with refusals_shown(request):
        return downloads.trials_response(analysis, form, request.user)
    return redirect(analysis)


@require_safe
def download_script(request: Request, slug: str, analysis_id: int) -> HttpResponseBase:
    analysis = _finished(request, slug, analysis_id)
    with refusals_shown(request):
        return downloads.script_response(analysis, request.user)
    return redirect(analysis)


@require_POST
def again(request: Request, slug: str, analysis_id: int) -> HttpResponse:
    old = _fetch(request, slug, analysis_id, Role.EDITOR)
    return redirect(start_analysis(old.study, request.user, old.question, old.settings))


@require_POST
def remove(request: Request, slug: str, analysis_id: int) -> HttpResponse:
    remove_analysis(analysis := _fetch(request, slug, analysis_id, Role.EDITOR), request.user)
    messages.success(request, f"Analysis {analysis.number} removed.")
    return redirect("analyses:list", slug)
