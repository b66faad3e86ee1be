from dataclasses import dataclass
from functools import cached_property

from django import forms
from django.db.models import F
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from processing.features.table import channel_label
from processing.kinds import Kind
from processing.signals import Span
from processing.study import Rating
from studies.access.permissions import Request, authorise
from studies.catalog.models import Trial
from studies.charts.lanes import lanes_figure
from studies.charts.parts import Figure
from studies.pages.spans import SpanForm, TimeField
from studies.recordings.loading import readable
from studies.recordings.models import Channel
from studies.recordings.naming import channel_keys
from studies.results import timeline
from studies.results.player import Player
from studies.runs.consent import withheld_runs
from studies.runs.models import Run
from studies.runs.results import chosen_output
from studies.stimuli.contents import content_of
from studies.stimuli.lanes import content_lanes

_USUAL_KINDS = (Kind.EDA, Kind.ECG, Kind.PPG, Kind.RESPIRATION, Kind.PUPIL, Kind.EMG)
_LANES_AT_FIRST = 3
_AROUND_A_MOMENT_S = 8


@dataclass
class TrialView:
    """A trial, and what the address asks to see of it."""

    request: Request
    trial: Trial

    @cached_property
    def runs(self) -> list[Run]:
        runs = Run.objects.filter(inputs__participant=self.trial.visit.participant_id)
        runs = runs.exclude(pk__in=withheld_runs())
        return list(runs.exclude(kind=Run.Kind.SELECTION).defer("summary_data"))

    @cached_property
    def run(self) -> Run | None:
        """The newest, unless another or none is asked for."""
        asked = self.request.GET.get("run")
        return next((run for run in self.runs if asked in (None, str(run.pk))), None)

    @cached_property
    def predicted(self) -> timeline.Predicted:
        if self.run is None:
            return timeline.Predicted()
        output = chosen_output(self.run, self.request.GET.get("output"))
        return timeline.Predicted.of(output, self.trial)

    @cached_property
    def ratings(self) -> list[Rating]:
        return [annotation.rating() for annotation in self.trial.annotations.all()]

    @cached_property
    def channels(self) -> list[Channel]:
        found = readable(Channel.objects.filter(recording__visit=self.trial.visit_id))
        return [
            channel
            for channel in found
            if channel.span_s[0] < self.trial.end_s and channel.span_s[1] > self.trial.onset_s
        ]

    @cached_property
    def labels(self) -> dict[Channel, str]:
        """The names that runs and the quality pages use. Only a trigger line has none."""
        keys = channel_keys(Channel.objects.filter(recording__visit=self.trial.visit_id))
        return {c: channel_label(keys[c.pk]) if c.pk in keys else c.name for c in self.channels}

    @cached_property
    def shown_channels(self) -> list[Channel]:
        asked = self.request.GET.getlist("signal")
        if not asked:
            firsts = {channel.kind: channel.name for channel in reversed(self.channels)}
            kinds = [kind for kind in (*_USUAL_KINDS, *Kind) if kind in firsts]
            asked = [firsts[kind] for kind in list(dict.fromkeys(kinds))[:_LANES_AT_FIRST]]
        return [channel for channel in self.channels if {channel.name, channel.kind} & {*asked}]

    def figure(self, span_s: Span) -> Figure:
        signals = {channel: self.labels[channel] for channel in self.shown_channels}
        lanes = [
            *timeline.rating_lanes(self.trial, self.ratings, self.predicted),
            *content_lanes(content_of(self.trial.stimulus.study, self.trial.stimulus_id), span_s),
            *timeline.track_lanes(self.trial, self.predicted.tracks),
            *timeline.signal_lanes(self.trial, signals, span_s),
        ]
        return lanes_figure(lanes, "Time from the stimulus's onset (s)")


def _view(request: Request, slug: str, trial_id: int) -> TrialView:
    trials = Trial.objects.of(authorise(request, slug))
    trial = get_object_or_404(trials.select_related("stimulus", "visit__participant"), pk=trial_id)
    return TrialView(request, trial)


@require_safe
def trial_page(request: Request, slug: str, trial_id: int) -> HttpResponse:
    view = _view(request, slug, trial_id)
    trial = view.trial
    player = Player(
        trial.stimulus,
        reverse("stimuli:media", args=[slug, trial.stimulus_id, "playable"]),
        trial.duration_s,
        view.figure((0, trial.duration_s)),
        timeline.own_path(trial, view.ratings),
        f"{reverse('results:trial_lanes', args=[slug, trial_id])}?{request.GET.urlencode()}",
    )
    siblings = trial.visit.trials.filter(role=trial.role)
    context = {
        "view": view,
        "trial": trial,
        "player": player,
        "signals": {
            c.name: {"label": label, "shown": c in view.shown_channels}
            for c, label in view.labels.items()
        },
        "previous": siblings.filter(onset_s__lt=trial.onset_s).last(),
        "next": siblings.filter(onset_s__gt=trial.onset_s).first(),
    }
    return render(request, "results/trial.html", context)


@require_safe
def trial_lanes(request: Request, slug: str, trial_id: int) -> HttpResponse:
    view = _view(request, slug, trial_id)
    return JsonResponse(view.figure(SpanForm(request.GET).span((0, view.trial.duration_s))))


class MomentForm(forms.Form):
    participant = forms.CharField(strip=False)
    visit = forms.CharField(strip=False)
    time_s = TimeField(required=True)


@require_safe
def moment(request: Request, slug: str, run_id: int) -> HttpResponse:
    """Opens the signals that a run read, zoomed in on a point of one of its charts."""
    study = authorise(request, slug)
    run = get_object_or_404(study.runs, pk=run_id)
    form = MomentForm(request.GET)
    if not form.is_valid():
        return redirect(run)
    code, visit, time_s = form.cleaned_data.values()
    person = get_object_or_404(run.inputs, participant__code=code).participant
    playing = Trial.objects.filter(
        visit__participant=person,
        visit__name=visit,
        onset_s__range=(time_s - F("duration_s"), time_s - F("resumed_s")),
    )
    trial = get_object_or_404(playing.order_by("-onset_s")[:1])
    signals = [key.partition(":")[0] for key in run.summary.channels] if run.summary_data else []
    at_s = time_s - trial.onset_s
    span = f"{max(at_s - _AROUND_A_MOMENT_S, 0):.2f}-{at_s + _AROUND_A_MOMENT_S:.2f}"
    query = urlencode({"run": [str(run.pk)], "signal": signals}, doseq=True)
    return redirect(
        f"{reverse('results:trial', args=[slug, trial.pk])}?{query}#t={at_s:.2f}&span={span}"
    )
