from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from processing.errors import InputError
from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.catalog.models import Participant, Trial
from studies.pages.conventions import go_back
from studies.quality.edits import make_edit, set_exclusion, undo_edit
from studies.quality.forms import EditForm, ExclusionForm
from studies.quality.preprocessing import start_cleaning
from studies.quality.views.viewer import edits_context, fetch_channel
from studies.recordings.models import Channel, Edit


@require_POST
def edit(request: Request, slug: str, channel_id: int) -> HttpResponse:
    channel = fetch_channel(authorise(request, slug, Role.EDITOR), channel_id)
    form = EditForm(request.POST)
    if not form.is_valid():
        return _edits(request, channel, "An edit needs an action and two times in seconds.", 400)
    try:
        made = make_edit(channel, request.user, **form.cleaned_data)
    except InputError as error:
        return _edits(request, channel, str(error), 422)
    return _edits(request, channel, f"{made}.")


@require_POST
def undo(request: Request, slug: str, edit_id: int) -> HttpResponse:
    found = get_object_or_404(Edit.objects.of(authorise(request, slug, Role.EDITOR)), pk=edit_id)
    later = ", and what was later done to that beat" if undo_edit(found, request.user) > 1 else ""
    return _edits(request, found.channel, f"Undone: {str(found).lower()}{later}.")


def _edits(request: Request, channel: Channel, outcome: str, status: int = 200) -> HttpResponse:
    context = edits_context(channel) | {"outcome": outcome}
    return render(request, "quality/_edits.html", context, status=status)


@require_POST
def clean(request: Request, slug: str, channel_id: int) -> HttpResponse:
    study = authorise(request, slug, Role.EDITOR)
    channel = fetch_channel(study, channel_id)
    start_cleaning(study, request.user, channel.recording.visit_id, channel.pk)
    return go_back(request, reverse("quality:viewer", args=[slug, channel.pk]))


@require_POST
def exclude(
    request: Request, slug: str, model: type[Channel | Trial | Participant], **row_id: int
) -> HttpResponse:
    """With `include` in the form, takes the exclusion back."""
    study = authorise(request, slug, Role.EDITOR)
    row = get_object_or_404(model.objects.of(study), pk=row_id.popitem()[1])
    form = ExclusionForm(request.POST)
    if "include" in request.POST:
        messages.success(request, set_exclusion(study, request.user, row, ""))
    elif form.is_valid():
        reason = form.cleaned_data["reason"]
        messages.success(request, set_exclusion(study, request.user, row, reason))
    else:
        messages.error(request, "Nothing was excluded. Give a reason, in up to 500 characters.")
    return go_back(request, reverse("quality:overview", args=[slug]))
