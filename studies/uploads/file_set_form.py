"""The form that corrects a set of like files, and what a batch would add as it stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django import forms
from django.db import transaction

from processing.kinds import Kind
from processing.names import natural_key
from processing.study import Scale
from studies.access.models import User
from studies.catalog.codes import Codes
from studies.catalog.codes_in_names import pieces
from studies.catalog.models import CODE_LENGTH
from studies.uploads.answers import Answers, Preview, SeenDimension
from studies.uploads.batch_jobs import start_job
from studies.uploads.models import PERSONAL, Batch, Content, FileSet, Item
from studies.visits.forms import checked_scale, dimension_name

_LEAVE_OUT = "skip"
_KINDS = [*((kind.value, kind.label) for kind in Kind), (_LEAVE_OUT, "Leave out")]
_TIME_UNITS = {"s": "Seconds", "ms": "Milliseconds", "µs": "Microseconds", "ns": "Nanoseconds"}


def _number(label: str, **limits: Any) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, **limits)


def _text(label: str, hint: str = "") -> forms.CharField:
    box = forms.TextInput({"placeholder": hint})
    return forms.CharField(label=label, required=False, max_length=CODE_LENGTH, widget=box)


def _choice(label: str, choices: Any) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, required=False)


class CorrectionForm(forms.Form):
    """Once valid, `answers` holds what was said. `scales` are those that the study already uses."""

    def __init__(
        self, file_set: FileSet, example: str, scales: dict[str, Scale], data: Any = None
    ) -> None:
        self.file_set, self.answers = file_set, Answers.parse(file_set.answers)
        self.preview = Preview.model_validate(file_set.preview)
        initial = self.answers.model_dump() | {"content": file_set.content}
        super().__init__(data, initial=initial, auto_id=f"set{file_set.pk}-%s")
        self.fields["content"] = forms.ChoiceField(label="These are", choices=Content.choices)
        if file_set.content in PERSONAL:
            self._add_ownership(example)
        if file_set.columns and file_set.content in (Content.RECORDING, Content.RATINGS):
            self._add_timing()
        self._general = list(self.fields)
        self._add_channels()
        for number, (name, seen) in enumerate(self.preview.dimensions.items()):
            self._add_dimension(number, name, seen, scales.get(name))

    def _add_ownership(self, example: str) -> None:
        parts = [(key, f"The part like “{piece}”") for key, piece in pieces(example).items()]
        self.fields["piece"] = _choice("Participant in the name", [("", "As listed"), *parts])
        self.fields["visit"] = _text("Visit", "As listed")
        if self.file_set.content == Content.RATINGS:
            self.fields["rater"] = _text("Rated by", "The participant")

    def _add_timing(self) -> None:
        found = f"Found: {self.preview.time_column}" if self.preview.time_column else "Automatic"
        columns = [("", found), *((name, name) for name in self.file_set.columns)]
        self.fields["time_column"] = _choice("Time column", columns)
        self.fields["time_unit"] = _choice("Its unit", [("", "Automatic"), *_TIME_UNITS.items()])
        if not self.preview.figure or self.preview.lacks_rate or self.answers.rate_hz:
            self.fields["rate_hz"] = _number("Or rows a second (Hz)", min_value=1e-4, max_value=1e6)
        if abs(first_s := self.preview.first_time_s) > 1 or self.answers.zero != "first row":
            zeros = [("first row", "The first row"), ("time column", f"{first_s:g} s before it")]
            self.fields["zero"] = _choice("Trials count from", zeros)

    def _add_channels(self) -> None:
        self.channels = {channel.name: channel for channel in self.preview.channels}
        skipped = self.answers.skip if self.file_set.content == Content.RECORDING else ()
        self._channel_names = list(dict.fromkeys([*self.channels, *skipped]))
        for number, name in enumerate(self._channel_names):
            said = _LEAVE_OUT if name in skipped else self.answers.kinds.get(name)
            kind = said or self.channels[name].kind
            self._cell(f"kind{number}", _choice(f"Kind of {name}", _KINDS), kind)
            unit = _text(f"Unit of {name} in the file", "Automatic")
            self._cell(f"unit{number}", unit, self.answers.units.get(name))

    def _add_dimension(
        self, number: int, name: str, seen: SeenDimension, usual: Scale | None
    ) -> None:
        low, high = self.answers.scales.get(name) or seen.scale or (None, None)
        if seen.open and (suggested := usual or _conventional(seen)):
            low, high = suggested.low, suggested.high
        treatments = {"": "From low to high", "unbounded": "No fixed ends", _LEAVE_OUT: "Leave out"}
        unbounded = name in self.answers.unbounded or not (seen.scale or seen.open)
        treatment = _LEAVE_OUT if name in self.answers.skip else "unbounded" * unbounded
        called = self.answers.dimensions.get(name, name)
        self._cell(f"name{number}", _text(f"Name for {name}"), called)
        self._cell(f"scale{number}", _choice(f"Scale of {name}", treatments.items()), treatment)
        self._cell(f"low{number}", _number(f"Low end of {name}"), low)
        self._cell(f"high{number}", _number(f"High end of {name}"), high)
        # A scale that the file itself states is not up for correction here.
        if seen.scale and name not in self.answers.scales:
            self.fields[f"low{number}"].disabled = self.fields[f"high{number}"].disabled = True

    def _cell(self, name: str, field: forms.Field, initial: Any) -> None:
        field.widget.attrs["aria-label"], field.initial = field.label, initial
        self.fields[name] = field

    def general_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._general]

    def channel_rows(self) -> Iterator[tuple[Any, ...]]:
        for n, name in enumerate(self._channel_names):
            yield name, self.channels.get(name), self[f"kind{n}"], self[f"unit{n}"]

    def dimension_rows(self) -> Iterator[tuple[Any, ...]]:
        for n, seen in enumerate(self.preview.dimensions.values()):
            yield seen, [self[f"{part}{n}"] for part in ("name", "scale", "low", "high")]

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        said: dict[str, Any] = {n: given[n] for n in Answers.model_fields if given.get(n)}
        said |= {"kinds": dict(self.answers.kinds), "units": {}, "skip": []}
        for number, name in enumerate(self._channel_names):
            if (kind := given[f"kind{number}"]) == _LEAVE_OUT:
                said["skip"].append(name)
            elif kind and f"kind{number}" in self.changed_data:
                said["kinds"][name] = kind
            if unit := given[f"unit{number}"]:
                said["units"][name] = unit
        said |= self._said_of_dimensions(said["skip"])
        same_content = given["content"] == self.file_set.content
        self.answers = Answers.parse(said if same_content else {})

    def _said_of_dimensions(self, skip: list[str]) -> dict[str, Any]:
        names, scales, unbounded, given = {}, {}, [], self.cleaned_data
        for number, name in enumerate(self.preview.dimensions):
            if given[f"scale{number}"] == _LEAVE_OUT:
                skip.append(name)
                continue
            names[name] = dimension_name(given[f"name{number}"]) or name
            if given[f"scale{number}"] == "unbounded":
                unbounded.append(name)
            elif self.fields[f"low{number}"].disabled or "content" in self.changed_data:
                continue
            elif scale := checked_scale(given[f"low{number}"], given[f"high{number}"]):
                scales[name] = scale.low, scale.high
        if len(set(names.values())) < len(names):
            raise forms.ValidationError("Give each dimension its own name.")
        return {"dimensions": names, "scales": scales, "unbounded": unbounded}


def _conventional(seen: SeenDimension) -> Scale | None:
    from processing.readers.ratings_scales import conventional_scale

    return conventional_scale(np.linspace(seen.lowest, seen.highest, min(seen.count, 1000)))


@transaction.atomic
def correct(form: CorrectionForm, user: User) -> None:
    from studies.uploads.batch_survey import examine_again

    file_set, given = form.file_set, form.cleaned_data
    items = list(file_set.items.all())
    for item in items:
        item.participant = pieces(item.files[0]).get(given.get("piece", ""), item.participant)
        item.visit = given.get("visit") or item.visit
    Item.objects.bulk_update(items, ["participant", "visit"], 500)
    if given["content"] != file_set.content:
        file_set.content, file_set.preview = given["content"], {}
    file_set.answers = form.answers.model_dump(mode="json")
    file_set.save()
    start_job(file_set.batch, user, examine_again, "Read the files again", file_set_id=file_set.pk)


@dataclass(frozen=True)
class Outlook:
    ready: int
    blocked: int
    left_out: int
    new_participants: list[str]
    new_stimuli: list[str]


def outlook(batch: Batch) -> Outlook:
    items = list(Item.objects.filter(file_set__batch=batch).prefetch_related("file_set"))
    wanted = [item for item in items if item.wanted and item.file_set.content != Content.NOTHING]
    ready = [item for item in wanted if not item.obstacle]
    people = [item.participant for item in ready if item.participant]
    people += [code for item in ready if not item.participant for code in item.people]
    stimuli = [item.stimulus for item in ready if item.file_set.content == Content.MEDIA]
    stimuli = [code for item in ready for code in item.stimuli] + stimuli
    return Outlook(
        len(ready),
        len(wanted) - len(ready),
        len(items) - len(wanted),
        _unknown(people, batch.study.participants),
        _unknown(stimuli, batch.study.stimuli),
    )


def _unknown(codes: list[str], rows: Any) -> list[str]:
    known, new = Codes.of(rows), Codes(())
    return sorted({new.learn(code) for code in codes if code not in known}, key=natural_key)
