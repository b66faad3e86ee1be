"""Form fields that several apps use."""

from collections.abc import Iterator
from html import escape
from typing import Any

from django import forms
from django.forms.models import ModelChoiceIterator
from django.forms.utils import flatatt
from django.utils.safestring import SafeString


class TickBoxes(forms.CheckboxSelectMultiple):
    """Django's own draws three templates for each box, which is slow with a box for each person."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        shared, ticked = self.build_attrs(self.attrs, attrs), set(self.format_value(value) or ())
        own_id = escape(shared.pop("id", name))
        start = f'<input type="checkbox" name="{escape(name)}"{flatatt(shared)}'
        boxes = (
            f'<div><label for="{own_id}_{n}">{start} value="{escape(str(key))}" id="{own_id}_{n}"'
            f"{' checked' * (str(key) in ticked)}> {escape(str(label))}</label></div>"
            for n, (key, label) in enumerate(self.choices)
        )
        return SafeString(f'<div id="{own_id}">{"".join(boxes)}</div>')


class _FetchedOnce(ModelChoiceIterator):
    """Django's own asks the database again, though the page has looked whether there are any."""

    def __iter__(self) -> Iterator[Any]:
        return map(self.choice, self.queryset)


class RowsField(forms.ModelMultipleChoiceField):
    """Rows to tick."""

    widget, iterator = TickBoxes, _FetchedOnce

    def clean(self, value: Any) -> Any:
        try:
            return super().clean(value)
        except OverflowError:  # SQLite's answer to a huge id
            raise forms.ValidationError("Choose from those that are listed.") from None
