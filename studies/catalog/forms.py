from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from studies.access.edit_forms import RowForm
from studies.catalog.codes import Codes
from studies.catalog.models import Participant
from studies.catalog.withdrawn_codes import WithdrawnCodes


class AttributesField(forms.CharField):
    """A dictionary, typed as one `name: value` a line."""

    widget = forms.Textarea({"rows": 4, "placeholder": "age group: 25-29\nhandedness: left"})

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            return "\n".join(f"{name}: {text}" for name, text in value.items())
        return value

    def clean(self, value: Any) -> dict[str, str]:
        attributes = {}
        for number, line in enumerate(super().clean(value).splitlines(), 1):
            name, colon, text = (part.strip() for part in line.partition(":"))
            if line.strip() and not (name and colon):
                raise ValidationError(f"Line {number} should look like “name: value”.")
            if name in attributes:
                raise ValidationError(f"Line {number} gives “{name}” a second time.")
            if name:
                attributes[name] = text
        return attributes


class CodedForm(RowForm):
    """For a row whose code is unique in its study. Give it an instance that has the study."""

    def clean_code(self) -> str:
        code = self.cleaned_data["code"]
        if "code" not in self.changed_data:
            return code
        others = type(self.instance).objects.of(self.instance.study).exclude(pk=self.instance.pk)
        # Files are matched to codes however they are spelt, so P1 cannot stand beside P01.
        if code in (known := Codes.of(others)):
            spelt = "" if known.learn(code) == code else f", spelt “{known.learn(code)}”"
            raise ValidationError(f"This study already has “{code}”{spelt}.")
        if "," in code:
            raise ValidationError("Commas separate codes in lists, so a code cannot have one.")
        return code

    def check_still_free(self) -> None:
        self.clean_code()


class ParticipantForm(CodedForm):
    attributes = AttributesField(
        required=False,
        max_length=5000,
        help_text="One a line. Video pages can split the group by any of them.",
    )

    class Meta:
        model = Participant
        fields = ["code", "consent", "attributes"]
        help_texts = {
            "code": "A pseudonym such as P07, never a name.",
            "consent": "Analyses leave a participant out until consent is given.",
        }

    def __init__(self, *args: Any, by_owner: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.by_owner = by_owner

    def clean(self) -> None:
        code = self.cleaned_data.get("code")
        if not code or code not in WithdrawnCodes(self.instance.study):
            return
        if not self.by_owner:
            self.add_error("code", f"“{code}” withdrew. Only an owner can use that code again.")
            return
        about = "Files that go by it can then be added, whether they are new or old."
        box = forms.BooleanField(label="Use this code again", help_text=about, required=False)
        self.fields["reuse"] = box
        self.order_fields(["code", "reuse"])
        if not self["reuse"].data:
            self.add_error("code", f"“{code}” withdrew. Choose another code, or tick the box.")
