from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.custody import archiving, withdrawing
from studies.custody.deleting import delete_study
from studies.custody.forms import ConfirmationForm
from studies.custody.models import HeldModel
from studies.custody.notices import notices_for
from studies.custody.restoring import trust_models
from studies.exports import prepared
from studies.pages.conventions import asked_ids, form_page, page_of, posted, refusals_shown
from studies.sharing.links import affected_links


@require_safe
def overview(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    if chosen := asked_ids(request, "withdraw"):
        return redirect("custody:withdraw", slug, chosen[0])
    context = {
        "participants": study.participants.values_list("pk", "code"),
        "archive": prepared.latest(study, archiving.KIND),
        "erased": withdrawing.erased_runs(study).count(),
        "rerunnable": withdrawing.rerunnable(study).count(),
        "suspended": study.share_links.filter(revoked_at=None).exclude(suspended_at=None).count(),
        "held": HeldModel.objects.of(study).count(),
        "entries": study.audit_entries.select_related("actor").order_by("-created_at", "-pk")[:6],
    }
    return render(request, "custody/overview.html", context)


@form_page
def withdraw(request: Request, slug: str, participant_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    participant = get_object_or_404(study.participants, pk=participant_id)
    reach, as_editor = withdrawing.Reach(participant), request.membership.role < Role.OWNER
    form = ConfirmationForm(posted(request), participant.code)
    if form.is_valid():
        with refusals_shown(request, form):
            withdrawing.withdraw(participant, request.user, as_editor)
            # Without the code, since a message can be kept in the session.
            messages.success(request, "The participant has been erased from this study.")
            return redirect("catalog:participants" if as_editor else "custody:overview", slug)
    context = {
        "participant": participant,
        "reach": reach,
        "copies": reach.copies_open_to(request.user),
        "form": form,
        "links": affected_links(study, participant),
        "uploads": 0 if as_editor else study.batches.count(),
        "downloads": study.downloads.count(),
    }
    return render(request, "custody/withdraw.html", context)


@require_POST
def rerun(request: Request, slug: str) -> HttpResponse:
    queued = withdrawing.rerun_erased(authorise(request, slug, Role.OWNER), request.user)
    messages.success(request, f"Runs queued again: {queued}.")
    return redirect("review:runs", slug)


@form_page
def archive(request: Request, slug: str) -> HttpResponseBase:
    study = authorise(request, slug, Role.OWNER)
    if request.method != "POST":
        return prepared.prepared_response(request, study, archiving.KIND)
    prepared.prepare(study, request.user, archiving.KIND, archiving.export_study, "Make an archive")
    return redirect("custody:overview", slug)


@require_POST
def trust(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    if request.user.is_admin:
        trust_models(study, request.user)
        messages.success(request, "The models can now be applied and downloaded.")
    else:
        messages.error(request, "Only an owner who is also an administrator can trust models.")
    return redirect("custody:overview", slug)


@form_page
def delete(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    form = ConfirmationForm(posted(request), study.name)
    if form.is_valid():
        delete_study(study)
        messages.success(request, "The study and all of its files have been deleted.")
        return redirect("access:studies")
    return render(request, "custody/delete.html", {"form": form})


@require_safe
def audit_log(request: Request, slug: str) -> HttpResponse:
    entries = authorise(request, slug, Role.OWNER).audit_entries.select_related("actor")
    search = request.GET.get("q", "").replace("\0", "").strip()
    for word in search.split()[:10]:
        anywhere = Q(action__icontains=word) | Q(detail__icontains=word)
        entries = entries.filter(anywhere | Q(actor__name__icontains=word))
    page = page_of(request, entries.order_by("-created_at", "-pk"), 100)
    return render(request, "custody/audit.html", {"page": page, "search": search})


@require_safe
def notices(request: Request) -> HttpResponse:
    """The list or, for htmx, the top bar's count."""
    own = notices_for(request.user)
    if request.htmx:
        return render(request, "custody/_unseen.html", {"unseen": own.filter(seen=False).count()})
    page = page_of(request, own.select_related("job__study").order_by("-job__ended_at"))
    response = render(request, "custody/notices.html", {"page": page})
    own.filter(seen=False).update(seen=True)
    return response
