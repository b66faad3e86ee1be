"""Forms that change what is stored, and never undo what someone else has saved meanwhile."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db import transaction
from django.forms.utils import ErrorDict
from django.http import Http404
from django.utils.html import format_html

from processing.errors import InputError
from studies.access.models import Study
from studies.access.tokens import digest

_SHOWN = "shown"


def shown_input(values: Mapping[str, list[Any]]) -> str:
    marks = " ".join(_mark(name, own) for name, own in values.items())
    return format_html('<input type="hidden" name="{}" value="{}">', _SHOWN, marks)


def _mark(name: str, values: list[Any]) -> str:
    return f"{name}:{digest(repr(sorted(map(str, values))))[:12]}"


class SharedForm(forms.BaseForm):
    """Its page carries `{{ form.shown }}`: a digest of each value that it was opened with."""

    edits = True  # or else it makes something new, and its initial values are only suggestions

    @property
    def shown(self) -> str:
        return shown_input({name: self._stored(name) for name in self.fields if self.edits})

    def full_clean(self) -> None:
        marks = self.data.get(_SHOWN, "").split()
        # A field that the page did not have yet would be taken as emptied.
        moved = [n for n in self.fields if marks and _mark(n, self._stored(n)) not in marks]
        if not (undone := [name for name in moved if self._differs(name)]):
            super().full_clean()
            return
        # Their values take the place of the old ones, so that saving again undoes nothing unseen.
        data: Any = self.data
        self.data = data = data.copy()
        self._errors, self.cleaned_data = ErrorDict(), {}
        for name in undone:
            data.setlist(name, self._stored(name))
            self.add_error(name, "Someone has just changed this. It now shows what they saved.")
        self.add_error(None, "Nothing was saved. Check what has changed, and save again.")

    def _differs(self, name: str) -> bool:
        """Not when a form is sent twice, though a browser ends its lines in another way."""
        typed, stored = str(self[name].data), ",".join(map(str, self._stored(name)))
        return name in self.changed_data and typed.splitlines() != stored.splitlines()

    def _stored(self, name: str) -> list[Any]:
        value = self.fields[name].prepare_value(self[name].initial)
        return list(value) if isinstance(value, list | tuple) else [value]


class RowForm(SharedForm, forms.ModelForm):
    """Save its instance inside `saving`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.edits = self.instance.pk is not None
        columns = [field.attname for field in self.instance._meta.concrete_fields]
        self._as_read = {name: deepcopy(getattr(self.instance, name)) for name in columns}

    @contextmanager
    def saving(self, study: Study) -> Iterator[None]:
        """A transaction in which the instance has all that was saved since this request read it."""
        with transaction.atomic():
            study.lock()
            if self.edits:
                self._catch_up()
            try:
                self.check_still_free()
            except ValidationError as error:
                raise InputError(error.messages[0]) from None
            yield

    def check_still_free(self) -> None:
        """Repeats the check that its code or name is nobody else's, now that none can be taken."""

    def _catch_up(self) -> None:
        row = self.instance
        locked = type(row)._base_manager.select_for_update(no_key=True).filter(pk=row.pk)
        if (stored := locked.values(*self._as_read).first()) is None:
            raise Http404
        for name, read in self._as_read.items():
            if getattr(row, name) == read:
                setattr(row, name, stored[name])
            elif stored[name] not in (read, getattr(row, name)):
                raise InputError("Someone saved this at the same moment. Check it, and save again.")
