from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from studies.access import mail, passwords
from studies.access.forms import ChangePasswordForm, ForgotForm, NewPasswordForm
from studies.access.permissions import Request
from studies.pages.conventions import form_page, posted


@form_page
def change(request: Request) -> HttpResponse:
    form = ChangePasswordForm(request.user, posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Password changed. Your other browsers are signed out.")
        return redirect("access:studies")
    return render(request, "access/password.html", {"form": form, "heading": "Change password"})


@login_not_required
@form_page
def forgot(request: HttpRequest) -> HttpResponse:
    form = ForgotForm(posted(request))
    if mail.is_set_up() and form.is_valid():
        passwords.mail_reset_link(form.cleaned_data["email"])
        messages.info(request, "If that address has an account, a link is on its way to it.")
        return redirect("access:sign_in")
    return render(request, "access/forgot.html", {"form": form, "has_mail": mail.is_set_up()})


@login_not_required
@form_page
@never_cache
def reset(request: HttpRequest, reset_token: str) -> HttpResponse:
    if (user := passwords.holder_of(reset_token)) is None:
        return render(request, "access/spent_link.html", status=404)
    form = NewPasswordForm(user, posted(request))
    if form.is_valid():
        passwords.reset_password(user, form.cleaned_data["new_password1"])
        messages.success(request, "Password changed. Sign in with it.")
        return redirect("access:sign_in")
    context = {"form": form, "heading": "Choose a new password", "email": user.email}
    return render(request, "access/password.html", context)
