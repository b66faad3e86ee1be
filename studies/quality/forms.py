from django import forms

from studies.access.edit_forms import SharedForm
from studies.pages.settings_form import SettingsForm
from studies.pages.spans import TimeField
from studies.recordings.models import Edit


class PreprocessForm(SharedForm, SettingsForm):
    pass


class EditForm(forms.Form):
    action = forms.ChoiceField(choices=Edit.Action.choices)
    from_s = TimeField(required=True)
    to_s = TimeField(required=True)


class ExclusionForm(forms.Form):
    reason = forms.CharField(max_length=500)
