from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.catalog.models import Trial, Visit
from studies.pages.conventions import form_page, posted, refusals_shown
from studies.recordings.models import Annotation
from studies.visits import markers, ratings, trials, trials_from_events
from studies.visits.forms import RatingForm, TrialForm
from studies.visits.scales import usual_dimensions
from studies.visits.views.visits import to_visit, visits_of


@form_page
def edit_trial(
    request: Request, slug: str, trial_id: int | None = None, visit_id: int | None = None
) -> HttpResponse:
    """The trial's own form and, once it exists, one for typing in a rating."""
    study = authorise(request, slug, Role.EDITOR)
    if trial_id is None:
        visit = get_object_or_404(Visit.objects.of(study), pk=visit_id)
        last = visit.trials.last()
        trial = Trial(visit=visit, onset_s=round(last.end_s, 3) if last and last.timed else 0)
        code = request.GET.get("stimulus", "")
    else:
        trial = get_object_or_404(Trial.objects.of(study), pk=trial_id)
        code = trial.stimulus.code
    is_rating = trial_id is not None and "dimension" in request.POST
    form = TrialForm(None if is_rating else posted(request), instance=trial, initial={"code": code})
    rating_form = RatingForm(study, request.POST if is_rating else None)
    if rating_form.is_valid():
        ratings.type_rating(trial, rating_form.rating, request.user)
        return redirect(request.path)
    if form.is_valid():
        with refusals_shown(request, form), form.saving(study):
            trials.save_trial(trial, form.cleaned_data["code"], request.user)
            if "another" in request.POST:
                messages.success(request, f"{trial} saved.")
                return redirect("visits:new_trial", slug, trial.visit_id)
            return to_visit(trial.visit)
    context = {
        "form": form,
        "rating_form": rating_form,
        "visit": trial.visit,
        "trial": trial if trial_id else None,
        "dimensions": usual_dimensions(study),
        "annotations": Annotation.objects.filter(trial=trial_id).defer("trace"),
    }
    return render(request, "visits/trial_form.html", context)


@require_POST
def remove_trial(request: Request, slug: str, trial_id: int) -> HttpResponse:
    trial = get_object_or_404(Trial.objects.of(authorise(request, slug, Role.EDITOR)), pk=trial_id)
    trials.remove_trial(trial, request.user)
    messages.success(request, f"{trial} removed.")
    return to_visit(trial.visit)


@require_POST
def remove_rating(request: Request, slug: str, annotation_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    row = get_object_or_404(Annotation.objects.of(study), pk=annotation_id)
    with refusals_shown(request):
        ratings.remove_annotation(row, request.user)
    return redirect("visits:edit_trial", slug, row.trial_id)


@form_page
def find_trials(request: Request, slug: str, visit_id: int) -> HttpResponse:
    """Shows what a rule finds, and saves it for the visits that were then ticked."""
    study = authorise(request, slug, Role.EDITOR)
    visit = get_object_or_404(visits_of(study), pk=visit_id)
    form, findings = trials_from_events.RuleForm(visit, posted(request)), []
    doubts = {}
    if form.is_valid():
        doubts = trials_from_events.doubtful_stimuli(study, form)
        visits = visits_of(study) if form.cleaned_data["everyone"] else [visit]
        findings = trials_from_events.find_trials(study, visits, form)
        ticked = request.POST.getlist("visits") if "save" in request.POST else []
        chosen = [one for one in findings if one.usable and str(one.visit.pk) in ticked]
        made = {trial.stimulus for one in chosen for trial in one.found.trials}
        if asked := (made & doubts.keys()) - set(request.POST.getlist("new_stimuli")):
            listed = ", ".join(sorted(asked))
            form.add_error(None, f"Nothing was saved. Correct {listed}, or tick to make it new.")
        elif chosen:
            with refusals_shown(request, form):
                count = trials_from_events.save_findings(chosen, form, request.user)
                messages.success(request, f"Trials saved: {count:,}.")
                return redirect("visits:coverage", slug) if len(findings) > 1 else to_visit(visit)
        elif "save" in request.POST:
            form.add_error(None, "Nothing was saved. Tick the visits whose trials are right.")
    source = form["source"].value() or next(iter(markers.offers(visit)), "")
    context = {"visit": visit, "form": form, "findings": findings, "source": source}
    labels = trials_from_events.labels_in(visit, source)
    return render(
        request, "visits/find_trials.html", context | {"labels": labels, "doubts": doubts}
    )
