"""Form fields that several apps use."""

from typing import Any

from django import forms


class RowsField(forms.ModelMultipleChoiceField):
    """Rows to tick."""

    widget = forms.CheckboxSelectMultiple

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:  # SQLite's answer to a huge id
            raise forms.ValidationError("Choose from those that are listed.") from None
