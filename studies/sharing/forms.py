from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.db.models import Max, Min, Q
from django.utils import timezone

from studies.access.edit_forms import RowForm
from studies.access.models import Study
from studies.analyses.models import Analysis
from studies.analyses.settings_text import settings_line
from studies.pages.fields import RowsField
from studies.runs.models import Run
from studies.screening.gallery import shown_stimuli
from studies.sharing.disclosed_analyses import (
    disclosed_analyses,
    reasons_withheld,
    shareable_analyses,
)
from studies.sharing.disclosure import (
    Disclosure,
    disclosed_runs,
    disclosed_series,
    shareable_runs,
    shareable_series,
)
from studies.sharing.models import ShareLink

CONTENTS = ("analyses", "runs", "series", "stimuli")
_USUAL_DAYS = 30
_MOST_DAYS = 366
_MOST_REPORTED = 50
_USUALLY_REPORTED_RUNS = 5
_SMALL_GROUPS = "Groups of fewer than five people"
_SMALL_GROUPS_HELP = (
    "A mean of very few people can give one of them away. So can a result that differs by very "
    "few from one that was shared before."
)
_INDIVIDUALS = "Single participants"


class AnalysesField(RowsField):
    def label_from_instance(self, obj: Analysis) -> str:
        return f"{obj} ({line})" if (line := settings_line(obj)) else str(obj)


class RunsField(RowsField):
    def label_from_instance(self, obj: Run) -> str:
        facts = (
            obj.series_label,
            obj.protocol_label.lower(),
            f"{obj.brief['participants']} people" if obj.brief else "erased by a withdrawal",
        )
        return f"{obj} ({', '.join(filter(None, facts))})"


class SeriesField(RowsField):
    def __init__(self) -> None:
        about = "Their curves and tables. For a methods section, tick one of their runs too."
        super().__init__(None, label="Sweeps and experiments", help_text=about, required=False)

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj}, runs {obj.first} to {obj.last}"


def _offer_contents(fields: Any, study: Study, link: ShareLink | None = None) -> None:
    """All that can be shared, and all that `link` holds, which saving would otherwise drop."""
    shareable = (shareable_analyses, shareable_runs, shareable_series, shown_stimuli)
    rows: dict[str, Any] = {}
    for name, find in zip(CONTENTS, shareable, strict=True):
        held = getattr(link, name).values("pk") if link and link.pk else ()
        rows[name] = getattr(study, name).filter(
            Q(pk__in=find(study).values("pk")) | Q(pk__in=held)
        )
    numbers = {"first": Min("runs__number"), "last": Max("runs__number")}
    rows["series"] = rows["series"].annotate(**numbers).order_by("-pk")
    rows["runs"] = rows["runs"].defer("summary_data", "versions")
    for name, offered in rows.items():
        fields[name].queryset = offered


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
        _offer_contents(fields, study, instance)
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
        self._study = study
        _offer_contents(self.fields, study)

    def tick(self, asked: Mapping[str, list[int]]) -> list[str]:
        """What was asked for or else the newest, but none that is withheld. Says why those are."""
        fields: Any = self.fields
        rows = {name: fields[name].queryset for name in CONTENTS}
        if any(asked.values()):
            rows = {name: offered.filter(pk__in=asked[name]) for name, offered in rows.items()}
            self.initial["stimuli"] = asked["stimuli"]
        else:
            rows = {
                "analyses": rows["analyses"][:1],
                "runs": rows["runs"].filter(series=None)[:_USUALLY_REPORTED_RUNS],
                "series": rows["series"][:1],
            }
        disclosure = Disclosure().recalling(self._study)
        analyses = disclosed_analyses(self._study, rows["analyses"], disclosure)
        runs = disclosed_runs(rows["runs"], disclosure)
        series = disclosed_series(rows["series"], disclosure)
        self.initial["analyses"] = [shown.analysis for shown in analyses if not shown.withheld]
        self.initial["runs"] = [shown.run for shown in runs if not shown.withheld]
        self.initial["series"] = [shown.series for shown in series if not shown.withheld]
        return reasons_withheld([*analyses, *runs, *series])

    def clean_runs(self) -> list[Run]:
        runs = self.cleaned_data["runs"]
        return list(runs.defer(None).select_related("result").order_by("number"))

    def clean(self) -> None:
        chosen = sum(len(self.cleaned_data.get(name, ())) for name in CONTENTS)
        if not 0 < chosen <= _MOST_REPORTED:
            raise forms.ValidationError(f"Choose between 1 and {_MOST_REPORTED} to report.")
