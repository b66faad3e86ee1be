"""Adding and removing members' scenes and comments."""

import re
from typing import Any

from django import forms
from django.db import transaction
from django.http import QueryDict

from processing.errors import InputError
from studies.access import audit
from studies.access.models import User
from studies.screening.models import Comment, Note, Scene

MOST_NOTES = 500  # of each kind, on one video
_CLOCK = re.compile(r"(\d{1,6}:){0,2}\d{1,6}([.,]\d+)?")


class ClockField(forms.Field):
    """Seconds, or a time as the player shows it: 1:05.2."""

    def to_python(self, value: Any) -> float | None:
        if value in self.empty_values:
            return None
        if not _CLOCK.fullmatch(value.strip()):
            raise forms.ValidationError("Write a time as 65.2 or 1:05.2.")
        parts = reversed(value.replace(",", ".").split(":"))
        return float(sum(float(part) * 60**place for place, part in enumerate(parts)))


class NoteForm(forms.ModelForm):
    def __init__(self, data: QueryDict | None = None, duration_s: float = 0) -> None:
        super().__init__(data)
        self.duration_s = duration_s

    def clean_start_s(self) -> float:
        # The player shows, and so offers, tenths of a second.
        if self.cleaned_data["start_s"] > self.duration_s + 0.1:
            raise forms.ValidationError(f"The video ends at {self.duration_s:.1f} s.")
        return float(self.cleaned_data["start_s"])


class SceneForm(NoteForm):
    prefix = "scene"
    start_s = ClockField(label="From")
    end_s = ClockField(label="To")

    class Meta:
        model = Scene
        fields = ["name", "start_s", "end_s"]
        labels = {"name": "Scene name"}

    def clean_end_s(self) -> float:
        end_s = float(min(self.cleaned_data["end_s"], self.duration_s))
        if end_s <= self.cleaned_data.get("start_s", 0):
            raise forms.ValidationError("A scene must end after it starts.")
        return end_s


class CommentForm(NoteForm):
    prefix = "comment"
    start_s = ClockField(label="At")

    class Meta:
        model = Comment
        fields = ["text", "start_s"]
        labels = {"text": "Comment"}
        widgets = {"text": forms.TextInput}


@transaction.atomic
def add_note(note: Note) -> None:
    stimulus, noun = note.stimulus, note._meta.verbose_name
    if type(note).objects.filter(stimulus=stimulus).count() >= MOST_NOTES:
        raise InputError(f"A video holds up to {MOST_NOTES} {noun}s. Remove one first.")
    note.save()
    audit.record(stimulus.study, note.author, f"Added a {noun}", stimulus.code)


@transaction.atomic
def remove_note(note: Note, user: User) -> None:
    note.delete()
    action = f"Removed a {note._meta.verbose_name}"
    audit.record(note.stimulus.study, user, action, note.stimulus.code)
