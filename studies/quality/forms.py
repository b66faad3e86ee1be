from django import forms

from studies.pages.spans import TimeField
from studies.recordings.models import Edit


class EditForm(forms.Form):
    action = forms.ChoiceField(choices=Edit.Action.choices)
    from_s = TimeField(required=True)
    to_s = TimeField(required=True)


class ExclusionForm(forms.Form):
    reason = forms.CharField(max_length=500)
