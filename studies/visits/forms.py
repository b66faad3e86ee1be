from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from django import forms
from django.core.exceptions import ValidationError

from processing.alignment.absolute import localise
from processing.errors import InputError
from processing.layouts.answers import dimension_name
from processing.study import FARTHEST_SCALE_END, Rating, Scale
from studies.access.edit_forms import RowForm, SharedForm
from studies.access.models import Study
from studies.catalog.codes import Codes
from studies.catalog.models import CODE_LENGTH, Trial, Visit
from studies.recordings.models import Recording
from studies.visits.models import Anchor, KeptRatings, Timebase
from studies.visits.scales import check_fit, usual_scales

_YEAR_S = 365 * 24 * 3600
_LIKELY_YEARS = range(1900, 2200)


def seconds(label: str, **options: Any) -> forms.FloatField:
    options = {"min_value": -_YEAR_S, "max_value": _YEAR_S} | options
    return forms.FloatField(label=label, **options)


def _suggesting(list_id: str) -> forms.TextInput:
    return forms.TextInput({"list": list_id, "autocomplete": "off"})


def checked_scale(low: float | None, high: float | None) -> Scale | None:
    if low is None and high is None:
        return None
    if low is None or high is None or low >= high:
        raise ValidationError("Give both ends of the scale, the lower one first.")
    if not -FARTHEST_SCALE_END <= low < high <= FARTHEST_SCALE_END:
        raise ValidationError(f"A scale's ends must lie within {FARTHEST_SCALE_END:,.0f} of zero.")
    return Scale(low, high)


class VisitForm(RowForm):
    """Give it an instance that has the participant."""

    start = forms.CharField(label="Its clock reads zero at", required=False)

    class Meta:
        model = Visit
        fields = ["name"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.zone, start = self.instance.participant.study.time_zone, self.instance.started_at
        self.initial["start"] = start and start.astimezone(ZoneInfo(self.zone)).isoformat(" ")
        self.fields["start"].help_text = (
            f"Such as 2024-03-01 15:07:00, in {self.zone}. Whatever has a date keeps it, and "
            "trials and ratings that were given in seconds count from the new zero."
        )

    def clean_name(self) -> str:
        others = self.instance.participant.visits.exclude(pk=self.instance.pk)
        if (name := self.cleaned_data["name"]) in Codes.of(others, "name"):
            raise ValidationError(f"{self.instance.participant} already has a visit “{name}”.")
        return name

    def check_still_free(self) -> None:
        self.clean_name()

    def clean_start(self) -> datetime | None:
        try:
            if not (typed := self.cleaned_data["start"]):
                return None
            if (start := datetime.fromisoformat(typed)).year not in _LIKELY_YEARS:
                raise ValidationError(f"The year {start.year} cannot be right.")
            return localise(start, self.zone)
        except ValueError:
            raise ValidationError("Write it like 2024-03-01 15:07:00.") from None
        except InputError as error:
            raise ValidationError(str(error)) from None


class TrialForm(RowForm):
    code = forms.CharField(
        label="Stimulus",
        max_length=CODE_LENGTH,
        widget=_suggesting("stimuli"),
        help_text="A new code makes a new stimulus.",
    )
    onset_s = seconds("Onset (s)", help_text="On the visit's clock.")
    duration_s = seconds("Length (s)", min_value=0.001, max_value=24 * 3600)
    field_order = ["code"]

    class Meta:
        model = Trial
        fields = ["onset_s", "duration_s", "role", "condition", "emotion"]
        labels = {"emotion": "Emotion felt"}
        help_texts = {"emotion": "One word, if the participant named it."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.edits and not self.instance.timed:
            onset = self.fields["onset_s"]
            onset.required, onset.help_text = False, f"{onset.help_text} Empty: still untimed."
            self.initial["onset_s"] = None

    def clean_onset_s(self) -> float:
        given: float | None = self.cleaned_data["onset_s"]
        return self.instance.onset_s if given is None else given

    def clean_duration_s(self) -> float:
        if (duration_s := self.cleaned_data["duration_s"]) <= (
            resumed_s := self.instance.resumed_s
        ):
            raise ValidationError(f"This viewing resumed {resumed_s:g} s in, so it must be longer.")
        return duration_s


class ScaleForm(forms.Form):
    low = forms.FloatField(label="Low end", required=False)
    high = forms.FloatField(label="High end", required=False)

    def clean(self) -> None:
        if not self.errors:
            self.scale = checked_scale(self.cleaned_data["low"], self.cleaned_data["high"])


class RatingForm(ScaleForm):
    """One value for a trial. Once valid, `rating` holds it."""

    dimension = forms.CharField(max_length=80, widget=_suggesting("dimensions"))
    value = forms.FloatField()
    rater = forms.CharField(
        label="Rated by",
        required=False,
        max_length=CODE_LENGTH,
        widget=forms.TextInput({"placeholder": "The participant"}),
    )
    field_order = ["dimension", "value", "low", "high"]

    def __init__(self, study: Study, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.study = study

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        dimension = dimension_name(self.cleaned_data["dimension"])
        value = self.cleaned_data["value"]
        if (scale := self.scale or usual_scales(self.study).get(dimension)) is None:
            raise ValidationError(f"The study has no scale for {dimension} yet. Give its ends.")
        try:
            check_fit(dimension, value, value, scale)
        except InputError as error:
            raise ValidationError(str(error)) from None
        self.rating = Rating(dimension, np.array([value]), None, scale, self.cleaned_data["rater"])


def clock_choices(kept: KeptRatings) -> dict[str, str]:
    choices = {Timebase.AUTOMATIC.value: "Automatic"}
    choices |= {str(recording.pk): recording.name for recording in kept.visit.recordings.all()}
    choices[Timebase.VISIT.value] = "Its own dates" if kept.dated else "The visit's"
    return choices | {str(kept.anchor): choices.get(str(kept.anchor), "Where it is now")}


def _anchor(choice: str) -> Anchor:
    return int(choice) if choice.isdecimal() else Timebase(choice)


class KeptRatingsForm(RowForm):
    offset_s = seconds("Moved by (s)")
    clock = forms.TypedChoiceField(coerce=_anchor, required=False, empty_value=None)

    class Meta:
        model = KeptRatings
        fields = ["offset_s", "stimulus"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["clock"].choices = clock_choices(self.instance).items()  # type: ignore[attr-defined]
        self.initial["clock"] = str(self.instance.anchor)


class RecordingForm(SharedForm, forms.Form):
    """Where a recording belongs, and what its channels are called."""

    participant: forms.Field = forms.ModelChoiceField(None, empty_label=None)
    visit = forms.CharField(
        max_length=CODE_LENGTH,
        help_text="A new name makes a new visit. Trials made from its events move with it.",
    )
    everywhere = forms.BooleanField(
        label="Rename in every recording with the same channels", required=False, initial=True
    )

    def __init__(self, recording: Recording, data: Any) -> None:
        person = recording.visit.participant
        super().__init__(data, initial={"participant": person.pk, "visit": recording.visit.name})
        self.fields["participant"].queryset = person.study.participants.all()  # type: ignore[attr-defined]
        self.channels = {f"channel_{one.pk}": one for one in recording.channels.all()}
        for key, channel in self.channels.items():
            self.fields[key] = forms.CharField(
                label=channel.get_kind_display(), initial=channel.name, max_length=200
            )

    def channel_fields(self) -> list[forms.BoundField]:
        return [self[key] for key in self.channels]

    def new_names(self) -> dict[int, str]:
        changed = self.channels.keys() & set(self.changed_data)
        return {self.channels[key].pk: self.cleaned_data[key] for key in changed}


class PlacementForm(SharedForm, forms.Form):
    offset_s = seconds("The file starts at (s)", help_text="On the visit's clock.")
    drift_ppm = forms.FloatField(
        label="Drift (ppm)",
        min_value=-100_000,
        max_value=100_000,
        help_text="Positive if the device's clock ran slow.",
    )
