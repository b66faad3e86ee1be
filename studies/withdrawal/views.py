from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.archives import study_archive
from studies.archives.models import HeldModel
from studies.exports import prepared
from studies.pages.conventions import asked_ids, form_page, page_of, posted, refusals_shown
from studies.pages.wording import counted
from studies.sharing.links import affected_links
from studies.withdrawal import withdraw
from studies.withdrawal.delete_study import delete_study
from studies.withdrawal.forms import ConfirmationForm


@require_safe
def overview(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    if chosen := asked_ids(request, "withdraw"):
        return redirect("withdrawal:withdraw", slug, chosen[0])
    analyses = withdraw.erased_analyses(study).count()
    runs, rerunnable = withdraw.erased_runs(study).count(), withdraw.rerunnable(study).count()
    context = {
        "participants": study.participants.values_list("pk", "code"),
        "archive": prepared.latest(study, study_archive.KIND),
        "erased": _counted_results(runs, analyses),
        "rerunnable": _counted_results(rerunnable, analyses),
        "some_wait": rerunnable < runs,
        "suspended": study.share_links.filter(revoked_at=None).exclude(suspended_at=None).count(),
        "held": HeldModel.objects.of(study).count(),
        "entries": study.audit_entries.select_related("actor").order_by("-created_at", "-pk")[:6],
    }
    return render(request, "withdrawal/overview.html", context)


def _counted_results(runs: int, analyses: int) -> str:
    both = [counted(runs, "run")] * bool(runs) + [counted(analyses, "analys", "is,es")] * bool(
        analyses
    )
    return " and ".join(both)


@form_page
def withdraw_page(request: Request, slug: str, participant_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    participant = get_object_or_404(study.participants, pk=participant_id)
    reach, as_editor = withdraw.Reach(participant), request.membership.role < Role.OWNER
    form = ConfirmationForm(posted(request), participant.code)
    if form.is_valid():
        with refusals_shown(request, form):
            withdraw.withdraw(participant, request.user, as_editor)
            # Without the code, since a message can be kept in the session.
            messages.success(request, "The participant has been erased from this study.")
            return redirect("catalog:participants" if as_editor else "withdrawal:overview", slug)
    context = {
        "participant": participant,
        "reach": reach,
        "copies": reach.copies_open_to(request.user),
        "form": form,
        "links": affected_links(study, participant),
        "uploads": 0 if as_editor else study.batches.count(),
        "downloads": study.downloads.count(),
    }
    return render(request, "withdrawal/withdraw.html", context)


@require_POST
def rerun(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    page = "results:runs" if withdraw.rerunnable(study).exists() else "analyses:list"
    messages.success(request, f"Queued again: {withdraw.rerun_erased(study, request.user)}.")
    return redirect(page, slug)


@form_page
def delete(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.OWNER)
    form = ConfirmationForm(posted(request), study.name)
    if form.is_valid():
        delete_study(study)
        messages.success(request, "The study and all of its files have been deleted.")
        return redirect("access:studies")
    return render(request, "withdrawal/delete.html", {"form": form})


@require_safe
def audit_log(request: Request, slug: str) -> HttpResponse:
    entries = authorise(request, slug, Role.OWNER).audit_entries.select_related("actor")
    search = request.GET.get("q", "").replace("\0", "").strip()
    for word in search.split()[:10]:
        anywhere = Q(action__icontains=word) | Q(detail__icontains=word)
        entries = entries.filter(anywhere | Q(actor__name__icontains=word))
    page = page_of(request, entries.order_by("-created_at", "-pk"), 100)
    return render(request, "withdrawal/audit.html", {"page": page, "search": search})
