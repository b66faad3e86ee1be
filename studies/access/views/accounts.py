from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from studies.access import administration
from studies.access.models import User
from studies.access.passwords import reset_path
from studies.access.permissions import Request
from studies.pages.conventions import form_page, page_of, posted, public_url, refusals_shown


class HeirForm(forms.Form):
    heir = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("name"),
        label="Who takes over?",
        required=False,
        empty_label="Choose someone",
    )


@require_safe
def people(request: Request) -> HttpResponse:
    known = administration.known_to(request.user).order_by("-is_active", "name", "pk")
    return render(request, "access/people.html", {"page": page_of(request, known)})


@form_page
@never_cache
def account(request: Request, account_id: int) -> HttpResponse:
    if not request.user.is_admin:
        raise PermissionDenied("Only an administrator of the lab can manage accounts.")
    person = get_object_or_404(User, pk=account_id)
    form, action, link = HeirForm(posted(request)), request.POST.get("action"), None
    if action == "reset" and person.is_active:
        administration.record(person, request.user, "Made a password reset link")
        link = public_url(request, reset_path(person))
    elif form.is_valid():
        with refusals_shown(request):
            if action == "deactivate":
                administration.deactivate(person, request.user, form.cleaned_data["heir"])
                messages.success(request, f"{person} is signed out, and can no longer sign in.")
            elif action == "reactivate":
                administration.reactivate(person, request.user)
            elif action in ("promote", "demote"):
                administration.set_administrator(person, request.user, action == "promote")
        return redirect("access:account", person.pk)
    sole = administration.sole_ownerships(person).count()
    context = {"person": person, "form": form, "link": link, "sole": sole}
    return render(request, "access/account.html", context)
