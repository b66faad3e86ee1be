"""The form in which a researcher says what a set of like files means."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django import forms

from processing.alignment.trials import EDGES
from processing.codes import CODE_LENGTH
from processing.errors import InputError
from processing.kinds import Kind
from processing.layouts.answers import PERSONAL, RECORDED, Answers, Content, Meaning
from processing.layouts.codes_in_names import name_parts
from studies.access.edit_forms import SharedForm
from studies.uploads.models import CONTENTS, FileSet
from studies.uploads.preview import Preview, SeenDimension
from studies.visits.forms import checked_scale

_LEAVE_OUT = "skip"
_KINDS = {**{kind.value: kind.label for kind in Kind}, _LEAVE_OUT: "Leave out"}
_TIME_UNITS = {"s": "Seconds", "ms": "Milliseconds", "µs": "Microseconds", "ns": "Nanoseconds"}
_TREATMENTS = {"": "From low to high", "unbounded": "No fixed ends", _LEAVE_OUT: "Leave out"}
_CODES = ("participant", "visit", "stimulus")
_MEANINGS: dict[Content, Sequence[str]] = {
    Content.TRIALS: [m for m in Meaning if m not in (Meaning.RATER, Meaning.SIGNAL)],
    Content.RATINGS: ["participant", "stimulus", "time", "rating", "question", "emotion", "rater"],
    Content.RECORDING: ["participant", "stimulus", "time", "signal"],
}
_MEANING_LABELS = {
    "duration": "Length",
    "code": "Trigger code",
    "time": "Time of a sample",
    "question": "What is rated",
    "emotion": "Emotion felt",
    "attribute": "Participant's attribute",
}
_EVENTS = {
    "": "Nothing here",
    "lines": "A line for each condition",
    "code": "Codes on one line or several",
    "labels": "Runs of a label column",
    "markers": "The file's markers",
}
_CLOCKS = {"": "Automatic", "recording": "The recording's start", "triggers": "Matching triggers"}


def _number(label: str, **limits: Any) -> forms.FloatField:
    return forms.FloatField(label=label, required=False, **limits)


def _text(label: str, hint: str = "") -> forms.CharField:
    box = forms.TextInput({"placeholder": hint})
    return forms.CharField(label=label, required=False, max_length=CODE_LENGTH, widget=box)


def _choice(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=choices, required=False)


def _tick(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


class CorrectionForm(SharedForm, forms.Form):
    """Once valid, `answers` holds what was said."""

    def __init__(self, file_set: FileSet, example: str, data: Any = None) -> None:
        self.file_set, self.answers = file_set, Answers.parse(file_set.answers)
        self.preview, self.content = (
            Preview.model_validate(file_set.preview),
            Content(file_set.content),
        )
        initial = self.answers.model_dump() | {"content": file_set.content}
        initial |= {f"{code}_in_name": key for code, key in self.answers.in_name.items()}
        initial["only"] = next((f"{k} = {v}" for k, v in self.answers.only.items()), "")
        super().__init__(data, initial=initial, auto_id=f"set{file_set.pk}-%s")
        self.fields["content"] = forms.ChoiceField(label="These are", choices=CONTENTS)
        if self.content in PERSONAL:
            self._add_ownership(example)
            self._add_timing()
        self.general = [self[name] for name in self.fields]
        self._add_columns()
        self._add_channels()
        self._add_triggers()
        for number, (name, seen) in enumerate(self.preview.dimensions.items()):
            self._add_dimension(number, name, seen)

    def _add_ownership(self, example: str) -> None:
        parts = {key: f"The part like “{part}”" for key, part in name_parts(example).items()}
        for code in _CODES[: 2 if self.content in (Content.TRIALS, Content.EVENTS) else 3]:
            label = f"{code.capitalize()} in the name"
            self.fields[f"{code}_in_name"] = _choice(label, {"": "Automatic"} | parts)
        self.fields["visit"] = _text("Put them all in visit", "As listed below")
        if self.content is Content.RATINGS:
            self.fields["rater"] = _text("Rated by", "The participant")
            if self.answers.replaces or self.file_set.items.filter(question__contains="replaces"):
                self.fields["replaces"] = _tick("They replace the earlier files")

    def _add_timing(self) -> None:
        preview, fields = self.preview, self.fields
        if len(preview.lists) > 1:
            lists = {"": "The longest"} | {name: name for name in preview.lists}
            fields["rows"] = _choice("List that gives the rows", lists)
        if self.content is Content.TRIALS:
            kinds = {
                f"{k} = {v}": f"{k} is “{v}”"
                for k, v in (*preview.row_kinds, *self.answers.only.items())
            }
            if kinds and (preview.must_point or self.answers.columns):
                fields["only"] = _choice(
                    "Rows that are trials", {"": "All with a stimulus"} | kinds
                )
            fields["clock"] = _choice("Onsets are placed by", _CLOCKS)
            fields["duration_s"] = _number(
                "Length of a trial (s)", min_value=1e-3, max_value=86_400
            )
            fields["duration_s"].widget.attrs["placeholder"] = "From the columns"
        elif self.content is Content.RECORDING and self.file_set.columns and not preview.columns:
            found = f"Found: {preview.time_column}" if preview.time_column else "Automatic"
            columns = {"": found} | {name: name for name in self.file_set.columns}
            fields["time_column"] = _choice("Time column", columns)
        if self.file_set.columns and self.content is not Content.EVENTS:
            fields["time_unit"] = _choice("Unit of the times", {"": "Automatic"} | _TIME_UNITS)
        untimed = not preview.figure or preview.lacks_rate or self.answers.rate_hz
        if untimed and self.content in (Content.RECORDING, Content.RATINGS):
            fields["rate_hz"] = _number("Samples a second (Hz)", min_value=1e-4, max_value=1e6)
        if self.content is Content.RECORDING:
            zeros = {"": "Automatic", "first row": "Each file's first row"}
            if preview.first_time_s or self.answers.zero == "time column":
                zeros["time column"] = "Zero in its time column"
            fields["zero"] = _choice("Trials count from", zeros)

    def _add_columns(self) -> None:
        meanings = {
            str(m): _MEANING_LABELS.get(m, m.capitalize()) for m in _MEANINGS.get(self.content, ())
        }
        said, kept = self.answers.columns, self.answers.attributes
        for number, seen in enumerate(self.preview.columns):
            if self.content is Content.PARTICIPANTS:
                ticked = bool(seen.guess) if kept is None else seen.name in kept
                self._cell(f"column{number}", _tick(f"Keep {seen.name}"), ticked)
            else:
                field = _choice(f"Meaning of {seen.name}", {"": "–"} | meanings)
                self._cell(
                    f"column{number}", field, str(said.get(seen.name, "") if said else seen.guess)
                )

    def _add_channels(self) -> None:
        self.channels = {channel.name: channel for channel in self.preview.channels}
        skipped = self.answers.skip if self.content is Content.RECORDING else ()
        self._channel_names = list(dict.fromkeys([*self.channels, *skipped]))
        for number, name in enumerate(self._channel_names):
            said = _LEAVE_OUT if name in skipped else self.answers.kinds.get(name)
            self._cell(
                f"called{number}", _text(f"Name for {name}", name), self.answers.names.get(name)
            )
            self._cell(
                f"kind{number}",
                _choice(f"Kind of {name}", _KINDS),
                said or self.channels[name].kind,
            )
            unit = _text(f"Unit of {name} in the file", "Automatic")
            self._cell(f"unit{number}", unit, self.answers.units.get(name))

    def _add_triggers(self) -> None:
        preview, self.triggers = self.preview, []
        self._labels = list(dict.fromkeys([*preview.labels, *self.answers.stimuli]))
        if self.content in RECORDED and (
            preview.has_lines or preview.has_markers or self.answers.events
        ):
            offered = {"markers": preview.has_markers, "": True, self.answers.events: True}
            events = {
                way: label for way, label in _EVENTS.items() if offered.get(way, preview.has_lines)
            }
            self.fields["events"] = _choice("Trials are marked by", events)
            self.fields["edge"] = _choice("A trial starts", EDGES)
            self.fields["duration_s"] = _number(
                "Length of a trial (s)", min_value=1e-3, max_value=86_400
            )
            self.fields["duration_s"].widget.attrs["placeholder"] = "As long as its marker"
            self.triggers = [self[name] for name in ("events", "edge", "duration_s")]
        for number, label in enumerate(self._labels):
            field = _text(f"Stimulus for {label}", "" if self.answers.stimuli else label)
            self._cell(f"stimulus{number}", field, self.answers.stimuli.get(label))

    def _add_dimension(self, number: int, name: str, seen: SeenDimension) -> None:
        low, high = self.answers.scales.get(name) or seen.scale or seen.assumed or (None, None)
        unbounded = name in self.answers.unbounded or not (seen.scale or seen.open)
        treatment = _LEAVE_OUT if name in self.answers.skip else "unbounded" * unbounded
        called = self.answers.dimensions.get(name, name)
        self._cell(f"name{number}", _text(f"Name for {name}"), called)
        self._cell(f"scale{number}", _choice(f"Scale of {name}", _TREATMENTS), treatment)
        self._cell(f"low{number}", _number(f"Low end of {name}"), low)
        self._cell(f"high{number}", _number(f"High end of {name}"), high)
        # A scale that the file itself states is not up for correction here.
        if seen.scale and name not in self.answers.scales:
            self.fields[f"low{number}"].disabled = self.fields[f"high{number}"].disabled = True

    def _cell(self, name: str, field: forms.Field, initial: Any) -> None:
        field.widget.attrs["aria-label"], field.initial = field.label, initial
        self.fields[name] = field

    def _table(
        self, rows: Iterable[Any], *parts: str
    ) -> Iterator[tuple[Any, list[forms.BoundField]]]:
        for number, row in enumerate(rows):
            yield row, [self[f"{part}{number}"] for part in parts]

    def column_rows(self) -> list[tuple[Any, ...]]:
        """Those with a meaning come first, since a log may have a hundred others."""
        rows = self._table(self.preview.columns, "column")
        return sorted(rows, key=lambda row: self.preview.must_point and not row[1][0].initial)

    def channel_rows(self) -> Iterator[tuple[Any, ...]]:
        return self._table(map(self.channels.get, self._channel_names), "called", "kind", "unit")

    def label_rows(self) -> list[tuple[Any, ...]]:
        counted = ((label, self.preview.labels.get(label, 0)) for label in self._labels)
        return list(self._table(counted, "stimulus"))

    def dimension_rows(self) -> Iterator[tuple[Any, ...]]:
        return self._table(self.preview.dimensions.values(), "name", "scale", "low", "high")

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        if given["content"] != self.content:
            self.answers = Answers.parse({"content": given["content"]})
            return
        said = {name: given[name] for name in Answers.model_fields if given.get(name)}
        said["content"] = self.answers.content
        said["in_name"] = {code: key for code in _CODES if (key := given.get(f"{code}_in_name"))}
        said["only"] = dict([said["only"].split(" = ", 1)] if "only" in said else [])
        said["stimuli"] = (
            self._said("stimulus", self._labels) if "events" not in self.changed_data else {}
        )
        said |= self._said_of_columns() | self._said_of_channels()
        try:
            self.answers = Answers.parse(said | self._said_of_dimensions(said["skip"]))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def _said(self, part: str, names: Iterable[str]) -> dict[str, Any]:
        cells = ((name, self.cleaned_data[f"{part}{n}"]) for n, name in enumerate(names))
        return {name: value for name, value in cells if value}

    def _said_of_columns(self) -> dict[str, Any]:
        said = self._said("column", (seen.name for seen in self.preview.columns))
        changed = any(name.startswith("column") for name in self.changed_data)
        if self.content is Content.PARTICIPANTS:
            return {"attributes": list(said) if changed else self.answers.attributes}
        if "rows" in self.changed_data:
            return {}
        pointed = changed or self.answers.columns or self.preview.must_point
        return {"columns": said} if pointed or self.cleaned_data.get("duration_s") else {}

    def _said_of_channels(self) -> dict[str, Any]:
        names, kinds = self._channel_names, self._said("kind", self._channel_names)
        changed = [name for n, name in enumerate(names) if f"kind{n}" in self.changed_data]
        chosen = {
            name: kinds[name] for name in changed if kinds.get(name, _LEAVE_OUT) != _LEAVE_OUT
        }
        return {
            "names": self._said("called", names),
            "kinds": self.answers.kinds | chosen,
            "units": self._said("unit", names),
            "skip": [name for name, kind in kinds.items() if kind == _LEAVE_OUT],
        }

    def _said_of_dimensions(self, skip: list[str]) -> dict[str, Any]:
        names, scales, unbounded, given = {}, {}, [], self.cleaned_data
        for number, name in enumerate(self.preview.dimensions):
            if given[f"scale{number}"] == _LEAVE_OUT:
                skip.append(name)
                continue
            names[name] = given[f"name{number}"]
            if given[f"scale{number}"] == "unbounded":
                unbounded.append(name)
            elif self.fields[f"low{number}"].disabled:
                continue
            elif scale := checked_scale(given[f"low{number}"], given[f"high{number}"]):
                scales[name] = scale.low, scale.high
        return {"dimensions": names, "scales": scales, "unbounded": unbounded}
