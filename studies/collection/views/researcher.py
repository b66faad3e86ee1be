from base64 import b64encode
from urllib.parse import urlsplit

from django.contrib import messages
from django.db.models import Count, F, Q, QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from studies.access import audit
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.collection import links
from studies.collection.counterbalance import order_count
from studies.collection.forms import LinksForm, TaskForm, playable_videos
from studies.collection.models import RatingLink, RatingTask
from studies.pages.conventions import form_page, page_of, posted, public_url, refusals_shown
from studies.pages.downloads import table_bytes


def _task(request: Request, slug: str, task_id: int) -> RatingTask:
    return get_object_or_404(authorise(request, slug, Role.EDITOR).rating_tasks, pk=task_id)


def _link(request: Request, slug: str, link_id: int) -> RatingLink:
    study = authorise(request, slug, Role.EDITOR)
    return get_object_or_404(RatingLink.objects.of(study), pk=link_id)


@require_safe
def start(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    if task := study.rating_tasks.last():
        return redirect(task)
    return render(request, "collection/start.html", {"ready": playable_videos(study).exists()})


@form_page
def edit_task(request: Request, slug: str, rating_task_id: int | None = None) -> HttpResponse:
    if rating_task_id is None:
        task = RatingTask(study=authorise(request, slug, Role.EDITOR))
    else:
        task = _task(request, slug, rating_task_id)
    form = TaskForm(posted(request), instance=task)
    if form.is_valid():
        with refusals_shown(request, form), form.saving(task.study):
            form.save()
            audit.record(task.study, request.user, "Saved a rating task", task.name)
            return redirect(task)
    return render(request, "collection/task_form.html", {"form": form, "task": task})


@require_POST
def remove_task(request: Request, slug: str, rating_task_id: int) -> HttpResponse:
    task = _task(request, slug, rating_task_id)
    with refusals_shown(request):
        links.remove_task(task, request.user)
    return redirect("collection:links", slug)


@form_page
@never_cache
def task_page(request: Request, slug: str, rating_task_id: int) -> HttpResponse:
    task = _task(request, slug, rating_task_id)
    form = LinksForm(posted(request), task.study)
    if form.is_valid():
        with refusals_shown(request, form):
            asked = form.cleaned_data
            codes = asked["codes"] or links.unused_codes(task.study, asked["how_many"])
            paths = links.make_links(task, request.user, codes, asked["days"])
            return _hand_out(request, task, paths)
    videos = task.videos.aggregate(count=Count("pk"), length_s=Sum("duration_s", default=0))
    context = {
        "task": task,
        "form": form,
        "videos": videos,
        "orders": order_count(videos["count"]),
        "page": page_of(request, _progress(task)),
    }
    return render(request, "collection/task.html", context)


def _progress(task: RatingTask) -> QuerySet[RatingLink]:
    rows = task.links.select_related("participant").defer("agreed_text")
    return rows.annotate(
        videos=Count("viewings"),
        finished=Count("viewings", filter=Q(viewings__finished=True)),
        interrupted=Count(
            "viewings", filter=Q(viewings__trial__duration_s__lt=F("viewings__rated_s"))
        ),
    ).order_by("participant__sort_key")


def _hand_out(request: Request, task: RatingTask, paths: dict[str, str]) -> HttpResponse:
    """The only time that the links are shown, so even their spreadsheet is part of the page."""
    urls = {code: public_url(request, path) for code, path in paths.items()}
    sheet = b"".join(table_bytes("csv", [{"participant": list(urls), "link": list(urls.values())}]))
    context = {
        "task": task,
        "urls": urls.items(),
        "sheet": b64encode(sheet).decode(),
        "local_only": urlsplit(public_url(request, "/")).hostname
        in ("127.0.0.1", "localhost", "::1"),
    }
    return render(request, "collection/new_links.html", context)


@require_safe
def link_page(request: Request, slug: str, rating_link_id: int) -> HttpResponse:
    link = _link(request, slug, rating_link_id)
    viewings = link.viewings.select_related("stimulus", "trial").defer("packed_samples")
    trials = list(link.visit.trials.all()) if link.visit else []
    rows = [(one, [t for t in trials if t.stimulus_id == one.stimulus_id]) for one in viewings]
    return render(request, "collection/link.html", {"link": link, "viewings": rows})


@require_POST
@never_cache
def renew_link(request: Request, slug: str, rating_link_id: int) -> HttpResponse:
    link = _link(request, slug, rating_link_id)
    return _hand_out(request, link.task, {link.participant.code: links.renew(link, request.user)})


@require_POST
def revoke_link(request: Request, slug: str, rating_link_id: int) -> HttpResponse:
    link = _link(request, slug, rating_link_id)
    links.revoke(link, request.user)
    messages.success(request, f"{link.participant}'s link no longer works. Their ratings are kept.")
    return redirect(link.task)
