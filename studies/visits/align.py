"""Placing recordings by shared markers: one, or its like in every visit."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.db import transaction

from processing.alignment.markers import MarkerFit, align_by_markers
from processing.errors import InputError
from processing.findings import Axis, Chart, ChartSeries, Guide
from processing.names import code_key
from processing.signals import Event
from studies.access.models import User
from studies.catalog.models import Visit
from studies.recordings.models import Recording
from studies.visits import markers
from studies.visits.clocks import place
from studies.visits.ties import VisitTies


class CodesField(forms.CharField):
    def __init__(self, label: str) -> None:
        every = forms.TextInput({"placeholder": "All, or such as 1, 2"})
        super().__init__(label=label, required=False, max_length=2000, widget=every)

    def clean(self, value: Any) -> list[str]:
        return [code.strip() for code in re.split("[,;]", super().clean(value)) if code.strip()]


class MarkerForm(forms.Form):
    own = forms.ChoiceField(label="Markers in this recording")
    reference = forms.ChoiceField(label="The same moments in")
    own_codes = CodesField(label="Only these codes, in this recording")
    reference_codes = CodesField(label="Only these codes, in the other")
    tolerance_s = forms.FloatField(
        label="They agree within (s)",
        min_value=0.001,
        max_value=60,
        initial=0.25,
        help_text="Allow a second or two for presses by hand.",
    )
    everyone = forms.BooleanField(label="Do the same in every visit", required=False)

    def __init__(self, recording: Recording, visit: Visit, data: Any) -> None:
        super().__init__(data)
        own = {source.key: source.label for source in markers.sources_of(recording)}
        others = markers.offers(visit, but=recording)
        if visit.trials.all():
            others[markers.TRIAL_ONSETS] = "The onsets of the trials"
        self.fields["own"].choices = own.items()  # type: ignore[attr-defined]
        self.fields["reference"].choices = others.items()  # type: ignore[attr-defined]
        self.possible = bool(own and others)


@dataclass(frozen=True)
class Fitting:
    visit: Visit
    recording: Recording | None = None
    fit: MarkerFit | None = None
    problem: str = ""
    reference: Recording | None = None  # None: the trials

    @property
    def worst_ms(self) -> float:
        return 1000 * self.fit.worst_residual_s if self.fit else 0


def fit_visits(model: Recording, visits: Iterable[Visit], form: MarkerForm) -> list[Fitting]:
    """Each visit's recordings that are like `model`, or in its own visit `model` itself.

    Those that need a look come first.
    """
    given, fittings = form.cleaned_data, []
    for visit in visits:
        like = [
            source
            for recording in visit.recordings.all()
            if recording == model or (visit != model.visit and _alike(recording, model))
            for source in markers.sources_of(recording)
            if source.key == given["own"]
        ]
        if not like:
            fittings.append(Fitting(visit, problem="It has no such recording with markers."))
        for source in like:
            try:
                theirs = markers.events_in(visit, given["reference"], but=source.recording)
                fit = align_by_markers(
                    _chosen(source.events(), given["own_codes"]),
                    _chosen(theirs, given["reference_codes"]),
                    given["tolerance_s"],
                )
                parts = markers.recordings_with(visit, given["reference"], source.recording)
                reference = parts[0][1] if parts else None
                fittings.append(Fitting(visit, source.recording, fit, reference=reference))
            except InputError as error:
                fittings.append(Fitting(visit, source.recording, problem=str(error)))
    return sorted(fittings, key=lambda one: (not one.problem, not (one.fit and one.fit.notes)))


def _chosen(events: Sequence[Event], codes: Collection[str]) -> list[Event]:
    wanted = set(map(code_key, codes))
    chosen = [event for event in events if not wanted or code_key(event.label) in wanted]
    if events and not chosen:
        present = ", ".join(list(dict.fromkeys(event.label for event in events))[:20])
        raise InputError(f"No marker has the code {', '.join(codes)}. They have: {present}.")
    return chosen


def _alike(one: Recording, other: Recording) -> bool:
    names = [{channel.name.casefold() for channel in r.channels.all()} for r in (one, other)]
    return one.format == other.format and (one.format != "table" or names[0] == names[1])


@transaction.atomic
def apply_fits(fittings: Iterable[Fitting], user: User) -> int:
    fitted = [(one, one.recording, one.fit) for one in fittings if one.recording and one.fit]
    for one, recording, fit in fitted:
        on = one.reference.pk if one.reference else VisitTies(one.visit).of_trials.anchor
        place(recording, fit.placement, f"by {len(fit.matches)} markers", user, on)
    return len(fitted)


def residual_chart(fit: MarkerFit) -> Chart:
    points = ChartSeries(
        name="Residual",
        mark="points",
        x=[match.visit_s for match in fit.matches],
        y=[round(1000 * match.residual_s, 3) for match in fit.matches],
        labels=[match.label for match in fit.matches],
    )
    return Chart(
        title="What is left at each marker",
        note="Scatter around zero is fine. A bend or a step means that a clock jumped.",
        x=Axis(label="Visit time (s)"),
        y=Axis(label="Residual (ms)"),
        series=[points],
        guides=[Guide(axis="y", value=0)],
        size="full",
    )
