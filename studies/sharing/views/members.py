"""The study's own pages for its links and its report."""

from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from studies.access import audit
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.pages.conventions import (
    asked_ids,
    form_page,
    page_of,
    posted,
    public_url,
    refusals_shown,
)
from studies.sharing import links
from studies.sharing.admission import Guest, preview
from studies.sharing.disclosure import Disclosure
from studies.sharing.forms import CONTENTS, LinkForm, ReportForm
from studies.sharing.models import LinkEvent, ShareLink
from studies.sharing.report.document import report_html


def _owned_link(request: Request, slug: str, share_link_id: int) -> ShareLink:
    return get_object_or_404(authorise(request, slug, Role.OWNER).share_links, pk=share_link_id)


def _asked_for(request: Request) -> dict[str, list[int]]:
    """What the page that led here wants ticked."""
    fields = {"analyses": "analysis", "runs": "run", "series": "series", "stimuli": "stimulus"}
    return {field: asked_ids(request, name) for field, name in fields.items()}


@require_safe
def overview(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    if request.membership.role < Role.OWNER:
        return render(request, "sharing/overview.html")
    opened = Q(events__kind=LinkEvent.Kind.OPENED)
    rows = study.share_links.annotate(
        openings=Count("events", filter=opened), last_opened=Max("events__at", filter=opened)
    )
    page = page_of(request, rows.order_by("-pk"), 20)
    return render(request, "sharing/overview.html", {"page": page})


@form_page
@never_cache
def new_link(request: Request, slug: str) -> HttpResponse:
    form = LinkForm(posted(request), ShareLink(study=authorise(request, slug, Role.OWNER)))
    form.initial.update(_asked_for(request))
    if not form.is_valid():
        return render(request, "sharing/link_form.html", {"form": form})
    guest = Guest(form.instance, links.make_link(form, request.user))
    return _link_page(request, guest.link, public_url(request, guest.home))


@require_safe
def link_page(request: Request, slug: str, share_link_id: int) -> HttpResponse:
    return _link_page(request, _owned_link(request, slug, share_link_id))


def _link_page(request: Request, link: ShareLink, address: str = "") -> HttpResponse:
    context = {
        "link": link,
        "address": address,
        "preview": preview(link),
        "page": page_of(request, link.events.all(), 20),
    }
    return render(request, "sharing/link.html", context)


@form_page
@never_cache
def edit_link(request: Request, slug: str, share_link_id: int) -> HttpResponse:
    link = _owned_link(request, slug, share_link_id)
    form = LinkForm(posted(request), link)
    if form.is_valid():
        with refusals_shown(request, form), form.saving(link.study):
            links.change_link(form, request.user)
            messages.success(request, "Saved. The link's address is the same.")
            return redirect(link)
    return render(request, "sharing/link_form.html", {"form": form})


@require_POST
def revoke_link(request: Request, slug: str, share_link_id: int) -> HttpResponse:
    links.revoke(link := _owned_link(request, slug, share_link_id), request.user)
    return redirect(link)


@require_POST
def reopen_link(request: Request, slug: str, share_link_id: int) -> HttpResponse:
    link = _owned_link(request, slug, share_link_id)
    with refusals_shown(request):
        links.reopen(link, request.user)
    return redirect(link)


@require_POST
def refresh_link(request: Request, slug: str, share_link_id: int) -> HttpResponse:
    link = _owned_link(request, slug, share_link_id)
    with refusals_shown(request):
        links.refresh(link, request.user)
        messages.success(request, "The video pages show today's data.")
    return redirect(link)


@form_page
def report(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug)
    form = ReportForm(posted(request), study)
    unticked = [] if form.is_bound else form.tick(_asked_for(request))
    if form.is_valid():
        analyses, runs, series, stimuli = (form.cleaned_data[name] for name in CONTENTS)
        disclosure = Disclosure(form.cleaned_data["individuals"], form.cleaned_data["small_groups"])
        with refusals_shown(request, form):
            response = HttpResponse(report_html(study, runs, stimuli, disclosure, series, analyses))
            name = f"{study.slug}-report-{timezone.localdate()}.html"
            response["Content-Disposition"] = content_disposition_header(True, name) or ""
            add_never_cache_headers(response)
            detail = f"{links.contents_text(form.cleaned_data)}; {disclosure}"
            audit.record(study, request.user, "Downloaded a report", detail)
            return response
    return render(request, "sharing/report_form.html", {"form": form, "unticked": unticked})
