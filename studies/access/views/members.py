from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from studies.access import audit, invitations
from studies.access.forms import AccountForm, InvitationForm, RoleForm
from studies.access.members import hand_over, set_role
from studies.access.models import Role, User
from studies.access.permissions import Request, authorise
from studies.access.tokens import digest
from studies.pages.conventions import form_page, posted, public_url, refusals_shown


@form_page
@never_cache
def members(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER if request.method == "POST" else Role.VIEWER)
    form, link = InvitationForm(posted(request)), None
    if form.is_valid():
        link = public_url(request, invitations.invite(study, request.user, **form.cleaned_data))
        form = InvitationForm()
    context = {
        "form": form,
        "link": link,
        "roles": Role.choices,
        "memberships": study.memberships.select_related("user").order_by("-role", "user__name"),
        "invitations": invitations.open_invitations().filter(study=study).order_by("pk"),
    }
    return render(request, "access/members.html", context)


@require_POST
def change_role(request: Request, slug: str, membership_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    membership = get_object_or_404(study.memberships, pk=membership_id)
    form = RoleForm(request.POST)
    if form.is_valid():
        with refusals_shown(request):
            set_role(membership, form.cleaned_data["role"], request.user)
            messages.success(request, "Role changed.")
    return redirect("access:members", slug)


@require_POST
def remove_member(request: Request, slug: str, membership_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    membership = get_object_or_404(study.memberships, pk=membership_id)
    with refusals_shown(request):
        set_role(membership, None, request.user)
        if membership.user == request.user:
            return redirect("access:studies")
    return redirect("access:members", slug)


@require_POST
def give(request: Request, slug: str, membership_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    heir = get_object_or_404(study.memberships, pk=membership_id).user
    with refusals_shown(request):
        hand_over(request.membership, heir, request.user)
        messages.success(request, f"{heir} now owns the study, and you are an editor.")
    return redirect("access:members", slug)


@require_POST
def revoke_invitation(request: Request, slug: str, invitation_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    invitation = get_object_or_404(study.invitations, pk=invitation_id)
    invitation.delete()
    audit.record(study, request.user, "Revoked an invitation", invitation.label)
    return redirect("access:members", slug)


@login_not_required
@form_page
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.open_invitations().filter(token_digest=digest(token)).first()
    if invitation is None:
        return render(request, "access/spent_link.html", status=404)
    if isinstance(request.user, User) and invitations.is_needless(invitation, request.user):
        return render(request, "access/already_member.html", {"invitation": invitation})
    form = AccountForm(posted(request))
    if request.method == "POST" and isinstance(request.user, User):
        invitations.accept(invitation, request.user)
    elif form.is_valid():
        invitations.accept(invitation, user := form.unsaved_user())
        login(request, user, "django.contrib.auth.backends.ModelBackend")
    else:
        return render(request, "access/join.html", {"form": form, "invitation": invitation})
    return redirect(invitation.study or "access:studies")
