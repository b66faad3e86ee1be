"""The pages of one run."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from processing.evaluation.metrics import METRICS
from processing.evaluation.summary import PREDICTORS
from processing.findings import SignalPlace
from processing.methods import describe
from studies.access import audit
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.catalog.models import Participant, Trial
from studies.charts.lanes import Lane, curve, lanes_figure
from studies.charts.parts import colour
from studies.files.responses import file_response
from studies.pages.conventions import page_of, refusals_shown
from studies.results import scores, timeline
from studies.runs.consent import lost_consent, require_consent
from studies.runs.models import Run
from studies.runs.results import Output, chosen_output, outputs, run_sections
from studies.runs.settings_text import setting_texts


def fetch_run(request: Request, slug: str, run_id: int, role: Role = Role.VIEWER) -> Run:
    runs = authorise(request, slug, role).runs.select_related("job", "result", "series")
    return get_object_or_404(runs, pk=run_id)


class _Links:
    """An object, because a template would call a bare function."""

    def __init__(self, run: Run) -> None:
        self._address = reverse("results:moment", args=[run.study.slug, run.pk])

    def moment(self, moment: SignalPlace) -> str:
        return f"{self._address}?{urlencode(moment.model_dump())}"

    moment.do_not_call_in_templates = True  # type: ignore[attr-defined]


def _page(request: Request, run: Run, tab: str, **context: Any) -> HttpResponse:
    shared = {"run": run, "job": run.job, "tab": tab, "outputs": outputs(run), "links": _Links(run)}
    return render(request, f"results/run_{tab}.html", shared | context)


def _results_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Fetches the run for a view of its results, which it never shows without consent."""

    @require_safe
    @wraps(view)
    def guarded(request: Request, slug: str, run_id: int, **ids: int) -> HttpResponse:
        if lost_consent(run := fetch_run(request, slug, run_id)):
            context = {"run": run, "tab": "results", "withheld": True}
            return render(request, "results/run_withheld.html", context)
        return view(request, run, **ids)

    return guarded


@_results_page
def run_page(request: Request, run: Run) -> HttpResponse:
    context: dict[str, Any] = {"sections": run_sections(run)}
    if run.summary_data:
        output = chosen_output(run, request.GET.get("output"))
        blocks = scores.score_blocks(output.summary)
        context |= {"output": output, "summary": output.summary, "blocks": blocks}
    return _page(request, run, "results", **context)


@_results_page
def run_participants(request: Request, run: Run) -> HttpResponse:
    page = page_of(request, Participant.objects.filter(inputs__run=run))
    output = chosen_output(run, request.GET.get("output"))
    skipped, cells, label = run.renaming.keys(run.brief.get("skipped", {})), {}, ""
    if run.summary_data:
        summary = output.summary
        skipped, metric = summary.skipped, METRICS[summary.headline]
        label, listed = metric.label, {person.code for person in page}
        cells = {
            person.participant: [
                f"{person.windows:,}",
                *(
                    "–" if value is None else metric.text(value)
                    for name in PREDICTORS
                    for value in [(person.scores[name] or {}).get(summary.headline)]
                ),
            ]
            for person in summary.per_participant
            if person.participant in listed
        }
    rows = [(person, cells.get(person.code), skipped.get(person.code)) for person in page]
    context = {"page": page, "rows": rows, "metric": label, "predictors": PREDICTORS.values()}
    return _page(request, run, "participants", output=output, **context)


@_results_page
def run_participant(request: Request, run: Run, participant_id: int) -> HttpResponse:
    participant = get_object_or_404(run.study.participants, pk=participant_id, inputs__run=run)
    code = participant.code
    output = chosen_output(run, request.GET.get("output"))
    blocks, skipped = [], run.renaming.keys(run.brief.get("skipped", {}))
    if run.summary_data:
        skipped = output.summary.skipped
        for person in output.summary.per_participant:
            if person.participant == code:
                blocks = scores.person_blocks(output.summary, person)
    return _page(
        request,
        run,
        "participant",
        participant=participant,
        output=output,
        blocks=blocks,
        skipped=skipped.get(code),
        trials=list(_trial_curves(output, participant, code)) if outputs(run) else [],
        sections=run_sections(run, code),
    )


def _trial_curves(output: Output, participant: Participant, code: str) -> Iterator[tuple[Any, ...]]:
    own = output.predictions_of(code)
    trials = Trial.objects.filter(visit__participant=participant)
    for trial in trials.select_related("visit", "stimulus").order_by("visit__name", "onset_s"):
        if not len(rows := own.for_trial(code, trial.visit.name, trial.onset_s)):
            continue
        traces = timeline.prediction_traces(output, rows)
        axis = (
            timeline.class_axis(output.class_labels) if output.classes else {"range": output.scale}
        )
        if rows.truth is not None and not output.classes:
            times_s, truth = timeline.over_time(rows, rows.truth)
            traces.append(curve("Rated", times_s, truth, colour(output.target.name, 1)))
        yield trial, lanes_figure([Lane(output.target.label, traces, 130, axis)])


@require_safe
def run_details(request: Request, slug: str, run_id: int) -> HttpResponse:
    run = fetch_run(request, slug, run_id)
    settings = setting_texts(run, run.own_settings)
    return _page(request, run, "details", method=describe(run.method), settings=settings)


@require_safe
def download_model(request: Request, slug: str, run_id: int) -> HttpResponseBase:
    run = fetch_run(request, slug, run_id, Role.EDITOR)
    if run.model is None:
        raise Http404
    with refusals_shown(request):
        require_consent(run)
        audit.record(run.study, request.user, "Downloaded a model", str(run))
        return file_response(request, run.model)
    return redirect(run)
