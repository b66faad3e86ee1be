from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from studies.access.models import Role
from studies.access.permissions import Request, authorise
from studies.pages.conventions import form_page, refusals_shown
from studies.screening.cohort import Cohort
from studies.screening.models import Note
from studies.screening.notes import CommentForm, NoteForm, SceneForm, add_note, remove_note
from studies.screening.tables import span_figures
from studies.screening.views.room import asked_cohort


@form_page
def notes(request: Request, slug: str, stimulus_id: int) -> HttpResponse:
    """A part of the video's page, so that adding a note does not interrupt the player."""
    cohort = asked_cohort(request, slug, stimulus_id)
    kind = {"scene": SceneForm, "comment": CommentForm}.get(request.POST.get("add", ""))
    if kind is None:
        return _part(request, cohort)
    form = kind(request.POST, duration_s=cohort.sources.grid.duration_s)
    form.instance.stimulus, form.instance.author = cohort.sources.stimulus, request.user
    if form.is_valid():
        with refusals_shown(request, form):
            add_note(form.instance)
            return _part(request, cohort)
    return _part(request, cohort, form)


@require_POST
def remove(request: Request, slug: str, model: type[Note], **named: int) -> HttpResponse:
    (note_id,) = named.values()
    note = get_object_or_404(model.objects.of(authorise(request, slug)), pk=note_id)
    if note.author != request.user and request.membership.role < Role.EDITOR:
        raise PermissionDenied("Only its author or an editor can remove this.")
    remove_note(note, request.user)
    return _part(request, asked_cohort(request, slug, note.stimulus_id))


def _part(request: Request, cohort: Cohort, refused: NoteForm | None = None) -> HttpResponse:
    stimulus = cohort.sources.stimulus
    scenes = list(stimulus.scenes.all())
    context = {
        "stimulus": stimulus,
        "scenes": scenes,
        "comments": stimulus.comments.select_related("author"),
        "scene_form": refused if isinstance(refused, SceneForm) else SceneForm(),
        "comment_form": refused if isinstance(refused, CommentForm) else CommentForm(),
    }
    if scenes:
        figures = span_figures(cohort, [(scene.start_s, scene.end_s) for scene in scenes])
        rows = list(zip(scenes, figures.rows, strict=True))
        context |= {"headings": figures.headings, "rows": rows}
    return render(request, "screening/_notes.html", context)
