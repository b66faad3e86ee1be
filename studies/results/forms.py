"""The forms that start runs."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import QuerySet

from processing.evaluation.contract import Description
from processing.evaluation.outline import Outline
from processing.evaluation.planning import target_offers
from processing.evaluation.settings import RunSpec
from processing.features.table import channel_label
from processing.names import natural_key
from studies.access.models import Role, Study, User
from studies.pages.settings_form import Choices, SettingsForm
from studies.runs.models import Run


def study_options(description: Description[Any], outline: Outline) -> dict[str, Choices]:
    def as_they_are(names: list[str]) -> Choices:
        return [(name, name) for name in sorted(names, key=natural_key)]

    return {
        "channels": [
            (key, channel_label(key))
            for key, kind in outline.channels.items()
            if kind in description.kinds
        ],
        "stimuli": as_they_are(outline.stimuli),
        "conditions": as_they_are(outline.conditions),
        "participants": as_they_are(outline.participants),
        "targets": [
            (o.name, o.label) for o in target_offers(description, outline) if not o.obstacle
        ],
    }


class RunForm(forms.Form):
    """What a run asks, beside its method's `settings` form. Planning checks the choices."""

    target = forms.CharField(required=False)
    protocol = forms.CharField(required=False)
    source = forms.ModelChoiceField(
        Run.objects.none(),
        required=False,
        label="Classifier run",
        empty_label="None",
        help_text="Gives the emotion's quality, when that is set to come from a classifier.",
    )
    varied = forms.ChoiceField(label="Setting to vary", required=False)
    values = forms.CharField(
        required=False,
        max_length=2000,
        help_text="Separated by commas: 1, 2, 4. For a list, join with +: eda, eda+ecg.",
    )

    def __init__(
        self,
        data: Any,
        study: Study,
        description: Description[Any],
        outline: Outline,
        initial: Mapping[str, Any],
    ) -> None:
        super().__init__(data, initial=dict(initial))
        self.method = description.name
        options = study_options(description, outline)
        # A clone's choices stay ticked when they are gone, as no tick would mean all the rest.
        for name in ("stimuli", "conditions", "participants"):
            gone = [c for c in initial["settings"].get(name, ()) if c not in dict(options[name])]
            options[name] = [*options[name], *((each, f"{each} (now left out)") for each in gone)]
        self.settings = SettingsForm(
            description.settings,
            data,
            options,
            initial=initial["settings"],
            prefix="set",
        )
        self.fields["varied"].choices = [  # type: ignore[attr-defined]
            ("", "None"),
            *((name, field.label) for name, field in self.settings.fields.items()),
        ]
        if description.takes_earlier_run:
            classifiers = study.runs.filter(
                kind=Run.Kind.EVALUATION, brief__classes__0__isnull=False
            )
            self.fields["source"].queryset = classifiers.defer("summary_data")  # type: ignore[attr-defined]
        else:
            del self.fields["source"]

    def clean(self) -> None:
        if self.cleaned_data.get("values") and not self["varied"].value():
            self.add_error("varied", "Choose the setting that these values are for, or clear them.")

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.settings.is_valid()])

    @property
    def spec(self) -> RunSpec:
        """Of a valid form, or of one that has not been sent yet."""
        if self.is_bound:
            chosen, settings = self.cleaned_data, self.settings.settings.model_dump(mode="json")
        else:
            chosen, settings = dict(self.initial), self.initial["settings"]
        return RunSpec(self.method, chosen["target"], chosen["protocol"], settings)

    @property
    def swept_values(self) -> list[str]:
        """A choice may be typed as its key, or as the form labels it, commas and all."""
        if (field := self.settings.fields.get(self["varied"].value())) is None:
            return []
        keys = {label.casefold(): str(key) for key, label in getattr(field, "choices", ())}
        labels = "".join(f"{re.escape(label)}|" for label in sorted(keys, key=len, reverse=True))
        one = re.compile(rf"(\+?)\s*({labels}[^,+\s][^,+]*?)\s*(?=[,+]|$)", re.IGNORECASE)
        values: list[str] = []
        for joined, word in one.findall(self["values"].value() or ""):
            value = keys.get(word.casefold(), word)
            values.append(f"{values.pop()},{value}" if joined and values else value)
        return values


class ApplyForm(forms.Form):
    study = forms.ModelChoiceField(
        Study.objects.none(), empty_label=None, help_text="Any study that you may edit."
    )
    everyone = forms.BooleanField(
        label="Also predict people whom the model was trained on",
        required=False,
        help_text="Their curves flatter the model, because it has seen their ratings.",
    )

    def __init__(self, data: Any, user: User, run: Run) -> None:
        super().__init__(data, initial={"study": run.study_id})
        self.fields["study"].queryset = editable_studies(user)  # type: ignore[attr-defined]


def editable_studies(user: User) -> QuerySet[Study]:
    editable = Study.objects.filter(memberships__user=user, memberships__role__gte=Role.EDITOR)
    return editable.order_by("name")
