from typing import Any

from django import forms


class ConfirmationForm(forms.Form):
    """For what cannot be undone: the name must be typed."""

    name = forms.CharField(widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}))

    def __init__(self, data: Any, expected: str) -> None:
        super().__init__(data)
        self.expected = " ".join(expected.split())
        self.fields["name"].label = f"To confirm, type “{self.expected}”"

    def clean_name(self) -> str:
        if " ".join(self.cleaned_data["name"].split()) != self.expected:
            raise forms.ValidationError(f"That is not “{self.expected}”. Nothing was erased.")
        return self.expected
