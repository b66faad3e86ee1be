from django.contrib import messages
from django.db.models import Count, Min, Sum
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pydantic import TypeAdapter, ValidationError

from processing.errors import InputError
from processing.layouts.signs import PLAIN
from processing.readers import limits
from studies.access import audit
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.pages.conventions import refusals_shown
from studies.uploads import transfers
from studies.uploads.models import Batch, Upload
from studies.uploads.whole_study import layout_of, source_in

_ANNOUNCEMENTS = TypeAdapter(list[transfers.Announcement])


def batch_for(request: Request, slug: str, batch_id: int) -> Batch:
    return get_object_or_404(authorise(request, slug, Role.EDITOR).batches, pk=batch_id)


@require_safe
def upload_page(request: Request, slug: str) -> HttpResponse:
    """The whole page or, for htmx, what can be done with the files that have arrived."""
    study = authorise(request, slug, Role.EDITOR)
    batch = transfers.open_batch(study, request.user)
    files = list(batch.uploads.all()) if batch else []
    incomplete = [upload for upload in files if not upload.complete]
    waiting = study.batches.filter(receiving=False).select_related("job", "created_by")
    layout = batch and files and not incomplete and layout_of(source_in(batch.folder))
    context = {
        "batch": batch,
        "count": len(files),
        "size": sum(upload.size for upload in files),
        "incomplete": incomplete,
        "layout": layout,
        "reviewable": layout == PLAIN,
        "waiting": waiting.annotate(
            count=Count("uploads"), size=Sum("uploads__size"), first=Min("uploads__name")
        ),
        "largest_gb": limits.MAX_FILE_BYTES // limits.GIGABYTE,
        "kept_days": transfers.KEPT_FOR.days,
    }
    return render(
        request, "uploads/_arrived.html" if request.htmx else "uploads/upload.html", context
    )


@require_POST
def announce(request: Request, slug: str) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    try:
        files = _ANNOUNCEMENTS.validate_json(request.body)
    except ValidationError:
        return JsonResponse({"refusal": "Send a list of names and sizes."}, status=400)
    replies = transfers.announce(study, request.user, files)
    return JsonResponse({"files": [reply.model_dump() for reply in replies]})


@require_http_methods(["PUT"])
def piece(request: Request, slug: str, upload_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    upload = get_object_or_404(Upload.objects.of(study).select_related("batch"), pk=upload_id)
    try:
        offset = int(request.GET.get("offset", ""))
    except ValueError:
        return JsonResponse({"refusal": "Say at which offset the piece belongs."}, status=400)
    try:
        return JsonResponse({"received": transfers.receive(upload, offset, request)})
    except InputError as error:
        return JsonResponse({"refusal": str(error)}, status=409)


@require_POST
def import_whole(request: Request, slug: str, batch_id: int) -> HttpResponse:
    from studies.uploads.import_study import start_import

    batch = batch_for(request, slug, batch_id)
    with refusals_shown(request):
        return redirect(start_import(batch, request.user))
    return redirect("uploads:upload", slug)


@require_POST
def discard(request: Request, slug: str, batch_id: int) -> HttpResponse:
    batch = batch_for(request, slug, batch_id)
    if "incomplete" in request.POST:
        transfers.forget_incomplete(batch)
    else:
        audit.record(batch.study, request.user, "Discarded an upload")
        transfers.discard(batch)
        messages.success(request, "The upload was discarded.")
    return redirect("uploads:upload", slug)
