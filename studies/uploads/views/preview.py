from typing import Any

from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import reswap, retarget, trigger_client_event

from processing.errors import InputError
from processing.layouts.answers import PERSONAL, Content
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.pages.conventions import page_of, refusals_shown
from studies.uploads.batch_jobs import start_adding, start_survey
from studies.uploads.corrections import correct
from studies.uploads.file_set_form import CorrectionForm
from studies.uploads.forms import ItemForm
from studies.uploads.models import Batch, FileSet, Item, KeptAnswers
from studies.uploads.outlook import outlook
from studies.uploads.views.upload import batch_for

_OF_A_STIMULUS = (Content.MEDIA, Content.RATINGS, Content.RECORDING)


@require_POST
def survey(request: Request, slug: str, batch_id: int) -> HttpResponse:
    batch = batch_for(request, slug, batch_id)
    with refusals_shown(request):
        start_survey(batch, request.user)
    return redirect(batch)


@require_safe
def preview_page(request: Request, slug: str, batch_id: int) -> HttpResponse:
    """The whole page or, for htmx, its summary."""
    batch = batch_for(request, slug, batch_id)
    if batch.receiving:
        return redirect("uploads:upload", slug)
    if request.htmx:
        return render(request, "uploads/_outlook.html", {"batch": batch, "outlook": outlook(batch)})
    return _review(request, batch)


def _review(request: Request, batch: Batch, refused: CorrectionForm | None = None) -> HttpResponse:
    context: dict[str, Any] = {"batch": batch, "job": batch.job}
    if not batch.busy:
        sets = list[dict[str, Any]]()
        rows = Prefetch("items", Item.objects.defer("extents"))
        for file_set in batch.file_sets.order_by("pk").prefetch_related(rows):
            if items := file_set.items.all():
                is_refused = refused and refused.file_set == file_set
                form = refused if is_refused else CorrectionForm(file_set, items[0].files[0])
                sets.append({"form": form} | _rows(request, file_set))
        sets.sort(key=lambda one: (not one["blocked"], list(Content).index(one["set"].content)))
        context |= {"sets": sets, "outlook": outlook(batch)}
    return render(request, "uploads/preview.html", context)


def _rows(request: Request, file_set: FileSet) -> dict[str, Any]:
    """Those that need the researcher come first."""
    items = sorted(file_set.items.all(), key=lambda item: not item.obstacle)
    kept = KeptAnswers.objects.filter(study__batches=file_set.batch_id)
    useful = file_set.content != Content.NOTHING
    # No answer can mend a damaged file, so none is asked for.
    seen = file_set.columns or file_set.answers or file_set.preview.get("format")
    unreadable = useful and not seen and all(item.problem for item in items)
    return {
        "set": file_set,
        "page": (page := page_of(request, items, 100)),
        "rows": ((item, ItemForm.shown_of(item)) for item in page),
        "useful": useful,
        "of_a_stimulus": file_set.content in _OF_A_STIMULUS and not unreadable,
        "remembered": kept.filter(likeness=file_set.likeness).exists(),
        "personal": file_set.content in PERSONAL and not unreadable,
        "unreadable": unreadable,
        "blocked": sum(bool(useful and item.wanted and item.obstacle) for item in items),
    }


def _file_set(request: Request, slug: str, file_set_id: int) -> FileSet:
    study = authorise(request, slug, Role.EDITOR)
    return get_object_or_404(FileSet.objects.of(study), pk=file_set_id)


@require_safe
def file_rows(request: Request, slug: str, file_set_id: int) -> HttpResponse:
    rows = _rows(request, _file_set(request, slug, file_set_id))
    return render(request, "uploads/_files.html", {"one": rows})


@require_POST
def correct_set(request: Request, slug: str, file_set_id: int) -> HttpResponse:
    file_set = _file_set(request, slug, file_set_id)
    example = next(iter(file_set.items.values_list("files", flat=True)), [""])[0]
    form = CorrectionForm(file_set, example, request.POST)
    with refusals_shown(request):
        if not form.is_valid():
            return _review(request, file_set.batch, form)
        correct(file_set, form.answers, request.user, form.cleaned_data.get("visit", ""))
    return redirect(file_set.batch)


@require_POST
def edit_item(request: Request, slug: str, item_id: int) -> HttpResponse:
    item = get_object_or_404(Item.objects.of(authorise(request, slug, Role.EDITOR)), pk=item_id)
    form = ItemForm(request.POST, instance=item)
    if form.is_valid():
        form.answer()
        item.file_set.batch.save(update_fields=["touched_at"])
    item.refresh_from_db()
    context: dict[str, Any] = {"item": item, "shown": ItemForm.shown_of(item)}
    if not form.errors:  # the row's boxes stay, as one of them may be being typed in
        return trigger_client_event(render(request, "uploads/_standing.html", context), "edited")
    refusal = next(iter(form.errors.values()))[0]
    context |= {"one": _rows(request, item.file_set), "refusal": refusal}
    as_stored = retarget(render(request, "uploads/_file_row.html", context), "closest tr")
    return trigger_client_event(reswap(as_stored, "outerHTML"), "edited")


@require_POST
def add(request: Request, slug: str, batch_id: int) -> HttpResponse:
    batch = batch_for(request, slug, batch_id)
    with refusals_shown(request):
        if request.POST.get("reviewed") not in (None, str(batch.job_id)):
            raise InputError("Nothing was added, as this upload has changed. Check it again.")
        return redirect(start_adding(batch, request.user))
    return redirect(batch)
