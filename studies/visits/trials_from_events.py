"""Making trials from a visit's events, in one visit or in all."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from django import forms
from django.db import transaction

from processing.alignment.trials import EDGES, FoundTrials, TrialRule, make_trials
from processing.errors import InputError
from processing.names import code_key
from processing.study import Trial, TrialRole
from studies.access.models import Study, User
from studies.catalog.codes import Codes
from studies.catalog.models import CODE_LENGTH, Visit
from studies.pages.settings_form import SettingsForm
from studies.visits import markers
from studies.visits.clocks import span_of
from studies.visits.models import KeptRule
from studies.visits.ratings import record, recutting
from studies.visits.ties import tie_trials
from studies.visits.trials import merge_trials

_ROUNDING_S = 1e-6
_LONGEST_LINE = 100_000
_ENDINGS = {
    "duration": "When its event ends",
    "next": "When the next one starts",
    "pair": "At every second event",
    "marker": "At an end event",
    "fixed": "After a set time",
    "stimulus": "When its video ends",
}
_PARTS = {
    "When they start": ("source", "starts", "edge", "delay_s", "debounce_s"),
    "When they end": ("until", "ends", "duration_s"),
    "What they show": ("names", "orders", "conditions", "roles"),
    "Which visits": ("everyone", "replacing", "expected"),
}


class LinesField(forms.CharField):
    """`key: one, two` a line, or rows pasted from a spreadsheet. A key may come again."""

    def __init__(self, label: str, example: str, help_text: str) -> None:
        box = forms.Textarea({"rows": 4, "placeholder": example})
        super().__init__(label=label, widget=box, help_text=help_text, required=False)

    def clean(self, value: Any) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for number, line in enumerate(super().clean(value).splitlines(), 1):
            separator = next((mark for mark in "\t;" if mark in line), ",")
            row = line if "\t" in line else line.replace(":", separator, 1)
            if len(row) > _LONGEST_LINE:
                raise forms.ValidationError(f"Line {number} is over {_LONGEST_LINE:,} characters.")
            cells = next(csv.reader([row], delimiter=separator), [])
            cells = [cell.strip() for cell in cells if cell.strip()]
            if len(cells) == 1 or any(len(cell) > CODE_LENGTH for cell in cells):
                raise forms.ValidationError(f"Line {number} should be short codes, as in “a: b”.")
            if cells:
                found.setdefault(cells[0], []).extend(cells[1:])
        return found


class RuleForm(SettingsForm):
    """Once valid, `settings` is the rule."""

    def __init__(self, visit: Visit, data: Any) -> None:
        super().__init__(TrialRule, data)
        kept = KeptRule.objects.of(visit.participant.study).first()
        self.initial.update(kept.answers if kept else {})
        del self.fields["stimuli"]
        self.fields["until"] = forms.ChoiceField(label="A trial ends", choices=_ENDINGS.items())
        self.fields["edge"] = forms.ChoiceField(
            label="A trial starts", choices=EDGES, required=False
        )
        self.fields["source"] = forms.ChoiceField(
            label="Events", choices=markers.offers(visit).items()
        )
        self.fields["expected"] = forms.IntegerField(
            label="Trials expected", min_value=1, required=False, help_text="In each visit."
        )
        self.fields["names"] = LinesField(
            "Stimulus for each label", "1: storm\n2: puppies", "If the labels are codes for them."
        )
        self.fields["orders"] = LinesField(
            "Each person's order",
            "P01: storm, puppies\nP02: puppies, storm",
            "If the events do not name the stimuli. Paste rows from a spreadsheet. "
            "“P01/2” is one visit; “all” is everyone else.",
        )
        self.fields["conditions"] = LinesField(
            "Conditions", "scary: storm, crash\nhappy: puppies", "Each with its stimuli. Optional."
        )
        self.fields["roles"] = LinesField(
            "Baselines and fillers",
            "baseline: rest\nfiller: blue screen",
            "Any other trial is a stimulus trial.",
        )
        self.fields["everyone"] = forms.BooleanField(label="In every visit", required=False)
        self.fields["replacing"] = forms.BooleanField(
            label="Replace existing trials", required=False
        )
        self.fields["ends"].widget.attrs["data-when"] = "until=marker"
        self.fields["duration_s"].widget.attrs["data-when"] = "until=fixed"

    def parts(self) -> dict[str, list[forms.BoundField]]:
        return {heading: [self[name] for name in names] for heading, names in _PARTS.items()}

    def clean_edge(self) -> str:
        return self.cleaned_data["edge"] or "start"

    def clean_roles(self) -> dict[TrialRole, list[str]]:
        try:
            return {
                TrialRole(role.lower()): codes for role, codes in self.cleaned_data["roles"].items()
            }
        except ValueError:
            raise forms.ValidationError("Start each line with baseline or filler.") from None

    def described(self, trial: Trial) -> Trial:
        """The trial with the condition and role that were given for its stimulus."""

        def under(field: str, default: Any) -> Any:
            lines = self.cleaned_data[field].items()
            return next((key for key, codes in lines if trial.stimulus in Codes(codes)), default)

        line = trial.stimulus * self.cleaned_data["source"].startswith(markers.LINES)
        return replace(trial, condition=under("conditions", line), role=under("roles", trial.role))

    def clean(self) -> None:
        given = self.cleaned_data
        self.cleaned_data = {name: value for name, value in given.items() if name in self.schemas}
        if not self.errors:
            self.cleaned_data["stimuli"] = {label: to[-1] for label, to in given["names"].items()}
        super().clean()
        self.cleaned_data = given


@dataclass(frozen=True)
class Finding:
    visit: Visit
    found: FoundTrials

    @property
    def sound(self) -> bool:
        return bool(self.found.trials) and not self.found.problems

    @property
    def usable(self) -> bool:
        names = [trial.stimulus for trial in self.found.trials]
        return bool(names) and all(0 < len(name) <= CODE_LENGTH for name in names)


def labels_in(visit: Visit, key: str) -> list[tuple[str, int]]:
    try:
        return Counter(event.label for event in markers.events_in(visit, key)).most_common(40)
    except InputError:
        return []


def find_trials(study: Study, visits: Iterable[Visit], form: RuleForm) -> list[Finding]:
    given = form.cleaned_data
    lengths_s = dict(study.stimuli.values_list("code", "duration_s"))
    stimuli = Codes(lengths_s)
    videos_s = {code: length_s for code, length_s in lengths_s.items() if length_s}
    named = {label: stimuli.learn(code) for label, code in form.settings.stimuli.items()}
    rule = form.settings.model_copy(update={"stimuli": named})
    orders: dict[str, list[str]] = {}
    for who, order in given["orders"].items():
        orders.setdefault(code_key(who), []).extend(map(stimuli.learn, order))

    findings = []
    for visit in visits:
        code = visit.participant.code
        keys = map(code_key, (f"{code}/{visit.name}", code, "all"))
        order = next((orders[key] for key in keys if key in orders), [])
        try:
            if orders and not order:
                raise InputError(f"No order is given for {code}.")
            events = markers.events_in(visit, given["source"])
            ends_s = [span[1] for span in map(span_of, visit.recordings.all()) if span]
            end_s = max(ends_s, default=None)
            found = make_trials(events, rule, order, videos_s, given["expected"], end_s)
            found = replace(found, trials=tuple(map(form.described, found.trials)))
        except InputError as error:
            found = FoundTrials((), 0, len(order) or given["expected"], (str(error),))
        if visit.trials.all() and not given["replacing"]:
            kept = "It already has trials. These join them, unless you choose to replace them."
            found = replace(found, problems=(*found.problems, kept))
        findings.append(Finding(visit, found))
    return findings


def doubtful_stimuli(study: Study, form: RuleForm) -> dict[str, str]:
    """Typed codes that would make a new stimulus and may be slips, each with the likeliest code."""
    lines = [*form.cleaned_data["orders"].values(), *form.cleaned_data["names"].values()]
    known = list(study.stimuli.values_list("code", flat=True))
    spelt = Codes(known)
    uses = Counter(code for line in lines for code in {spelt.learn(code) for code in line})
    doubts = {}
    for code, count in uses.items():
        commoner = [other for other, more in uses.items() if more > count]
        # Lists of pictures differ from person to person, and their codes only in number.
        unnumbered = [one for one in (*known, *commoner) if _letters(one) != _letters(code)]
        near = get_close_matches(code, unnumbered, 1)
        if code not in known and (known or near):
            doubts[code] = "".join(near)
    return doubts


def _letters(code: str) -> str:
    return "".join(filter(str.isalpha, code.casefold()))


@transaction.atomic
def save_findings(findings: Sequence[Finding], form: RuleForm, user: User) -> int:
    for finding in findings:
        trials, replacing = finding.found.trials, form.cleaned_data["replacing"]
        (_, first), *later = markers.recordings_with(finding.visit, form.cleaned_data["source"])
        with recutting(finding.visit):
            rows = merge_trials(finding.visit, trials, replacing=replacing, on=first)
            for from_s, part in later:
                from_s += form.settings.delay_s - _ROUNDING_S
                tie_trials([row for row in rows if row.onset_s >= from_s], part.pk, part.offset_s)
        record(finding.visit, user, "Made trials from events", f"{len(trials)} trials")
    answers = {field.name: field.data for field in form if field.name != "replacing"}
    KeptRule.objects.update_or_create(
        {"answers": answers}, study=findings[0].visit.participant.study
    )
    return sum(len(finding.found.trials) for finding in findings)


def forget_orders(study: Study, codes: Iterable[str]) -> None:
    """Takes those people's lines out of the kept form."""
    theirs = Codes(codes)
    for kept in KeptRule.objects.of(study):
        lines = (kept.answers.get("orders") or "").splitlines()
        others = (
            line for line in lines if re.split(r"[:;,/\t]", line)[0].strip(' "') not in theirs
        )
        kept.answers["orders"] = "\n".join(others)
        kept.save()
