from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm

from studies.access.edit_forms import RowForm
from studies.access.models import Role, Study, User

_PASSWORD_HELP = "At least 10 characters."


class SignInForm(AuthenticationForm):
    username = forms.EmailField(
        label="Email", widget=forms.EmailInput({"autofocus": True, "autocomplete": "username"})
    )
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "That email address and password do not match an account."
    }


class AccountForm(forms.ModelForm):
    password = forms.CharField(
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_PASSWORD_HELP,
        validators=[password_validation.validate_password],
    )

    class Meta:
        model = User
        fields = ["name", "email"]
        labels = {"name": "Your name"}
        error_messages = {"email": {"unique": "This address has an account. Sign in instead."}}

    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()

    def unsaved_user(self) -> User:
        self.instance.set_password(self.cleaned_data["password"])
        return self.instance


@cache
def _time_zones() -> list[tuple[str, str]]:
    return [(zone, zone.replace("_", " ")) for zone in sorted(available_timezones())]


class StudyForm(RowForm):
    time_zone = forms.ChoiceField(
        choices=_time_zones,
        initial="UTC",
        help_text="Where the recordings were made. Clock times without a zone are read in it.",
    )

    class Meta:
        model = Study
        fields = ["name", "description", "time_zone"]
        widgets = {"description": forms.Textarea({"rows": 3})}


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(
        choices=Role.choices,
        coerce=lambda value: Role(int(value)),
        help_text="Viewers read. Editors add data and run models. Owners also share and erase.",
    )


class InvitationForm(RoleForm):
    label = forms.CharField(
        label="Who is it for?", max_length=100, required=False, help_text="A reminder for you."
    )


class ForgotForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput({"autofocus": True, "autocomplete": "email"}))


class NewPasswordForm(SetPasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = _PASSWORD_HELP
        self.fields["new_password2"].label = "New password again"
        self.fields["new_password2"].help_text = ""


class ChangePasswordForm(NewPasswordForm, PasswordChangeForm):
    pass
