from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.db.models import Max, Min
from django.utils import timezone

from studies.access.edit_forms import RowForm
from studies.access.models import Study
from studies.analyses.models import Analysis
from studies.analyses.settings_text import settings_line
from studies.pages.fields import RowsField
from studies.runs.models import Run
from studies.screening.gallery import shown_stimuli
from studies.sharing.disclosed_analyses import shareable_analyses
from studies.sharing.disclosure import shareable_runs, shareable_series
from studies.sharing.models import ShareLink

CONTENTS = ("analyses", "runs", "series", "stimuli")
_USUAL_DAYS = 30
_MOST_DAYS = 366
_MOST_REPORTED = 50
_USUALLY_REPORTED_RUNS = 5
_SMALL_GROUPS = "Groups of fewer than five people"
_SMALL_GROUPS_HELP = "A mean of very few people can give one of them away."
_INDIVIDUALS = "Single participants"


class AnalysesField(RowsField):
    def label_from_instance(self, obj: Analysis) -> str:
        return f"{obj} ({line})" if (line := settings_line(obj)) else str(obj)


class RunsField(RowsField):
    def label_from_instance(self, obj: Run) -> str:
        facts = (
            obj.series_label,
            obj.protocol_label.lower(),
            f"{obj.brief['participants']} people",
        )
        return f"{obj} ({', '.join(filter(None, facts))})"


class SeriesField(RowsField):
    def __init__(self) -> None:
        about = "Their curves and tables. For a methods section, tick one of their runs too."
        super().__init__(None, label="Sweeps and experiments", help_text=about, required=False)

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj}, runs {obj.first} to {obj.last}"


def _offer_contents(fields: Any, study: Study) -> None:
    fields["analyses"].queryset = shareable_analyses(study)
    fields["runs"].queryset = shareable_runs(study).defer("summary_data", "versions")
    numbers = {"first": Min("runs__number"), "last": Max("runs__number")}
    fields["series"].queryset = shareable_series(study).annotate(**numbers).order_by("-pk")
    fields["stimuli"].queryset = shown_stimuli(study)


class LinkForm(RowForm):
    analyses = AnalysesField(None, required=False)
    runs = RunsField(None, required=False)
    series = SeriesField()
    last_day = forms.DateField(
        label="Works until the end of", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )
    password = forms.CharField(
        label="Password (optional)",
        help_text="At least 10 characters. Send it by another route than the link.",
        required=False,
        max_length=200,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
    )
    remove_password = forms.BooleanField(label="Remove the password", required=False)

    class Meta:
        model = ShareLink
        fields = ["label", *CONTENTS, "with_media", "with_small_groups", "with_individuals"]
        field_classes = {"stimuli": RowsField}
        labels = {
            "label": "Who is it for?",
            "stimuli": "Video pages",
            "with_media": "The videos and pictures themselves",
            "with_small_groups": _SMALL_GROUPS,
            "with_individuals": _INDIVIDUALS,
        }
        help_texts = {
            "label": "A note for the study's owners. Guests do not see it.",
            "with_media": "Check that their licence lets you pass them on.",
            "with_small_groups": _SMALL_GROUPS_HELP,
            "with_individuals": "Their codes, scores and traces, and groups of any size. "
            "Check that their consent covers it.",
        }

    def __init__(self, data: Any, instance: ShareLink) -> None:
        super().__init__(data, instance=instance)
        fields: Any = self.fields
        study = instance.study
        self._zone = ZoneInfo(study.time_zone)
        self._today = timezone.localdate(timezone=self._zone)
        _offer_contents(fields, study)
        usual = self._today + timedelta(_USUAL_DAYS)
        self.initial["last_day"] = instance.last_day if instance.pk else usual
        if instance.password_hash:
            fields["password"].label = "New password"
            fields["password"].help_text = "Leave it empty to keep the present one."
        else:
            del fields["remove_password"]

    def clean_last_day(self) -> date:
        day = self.cleaned_data["last_day"]
        if not 0 <= (day - self._today).days <= _MOST_DAYS:
            raise forms.ValidationError("Choose a day between today and a year from now.")
        self.instance.expires_at = datetime.combine(day, time.max, self._zone)
        return day

    def clean(self) -> None:
        if not any(self.cleaned_data.get(name) for name in CONTENTS):
            raise forms.ValidationError("Choose at least one analysis, run or video page to share.")


class ReportForm(forms.Form):
    analyses = AnalysesField(None, required=False)
    runs = RunsField(None, required=False)
    series = SeriesField()
    stimuli = RowsField(None, label="Each video's curves", required=False)
    small_groups = forms.BooleanField(
        label=_SMALL_GROUPS, help_text=_SMALL_GROUPS_HELP, required=False
    )
    individuals = forms.BooleanField(
        label=_INDIVIDUALS,
        help_text="Charts that show each person by code, and the reasons for exclusions.",
        required=False,
    )

    def __init__(self, data: Any, study: Study) -> None:
        super().__init__(data)
        fields: Any = self.fields
        _offer_contents(fields, study)
        single = fields["runs"].queryset.filter(series=None)
        fields["runs"].initial = list(single[:_USUALLY_REPORTED_RUNS])
        fields["analyses"].initial = list(fields["analyses"].queryset[:1])
        fields["series"].initial = list(fields["series"].queryset[:1])

    def clean_runs(self) -> list[Run]:
        runs = self.cleaned_data["runs"]
        return list(runs.defer(None).select_related("result").order_by("number"))

    def clean(self) -> None:
        chosen = sum(len(self.cleaned_data.get(name, ())) for name in CONTENTS)
        if not 0 < chosen <= _MOST_REPORTED:
            raise forms.ValidationError(f"Choose between 1 and {_MOST_REPORTED} to report.")
