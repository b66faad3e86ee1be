"""The steps of “Add data”: announce, send, then import a whole study or survey and add files."""

from typing import Annotated, Any

import ninja
from django.forms import model_to_dict
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema, Status

from processing.errors import InputError
from processing.layouts.answers import Answers, Content
from studies.access import audit
from studies.api.v1.conventions import EDITOR, STUDY, Body, StudyRequest, paged, valid
from studies.api.v1.jobs import JobOut
from studies.uploads import transfers
from studies.uploads.batch_jobs import start_adding, start_survey
from studies.uploads.corrections import correct
from studies.uploads.forms import ItemForm
from studies.uploads.models import Batch, FileSet, Item, Upload

router = Router(tags=["Uploads"], auth=EDITOR)
_UPLOADS = STUDY + "/uploads"


class Announced(Schema):
    batch_id: int
    files: list[transfers.Reply] = Field(description="In the order in which they were announced.")


class Received(Schema):
    received: int = Field(description="The offset of the next piece.")


class ItemOut(Schema):
    id: int
    files: list[str]
    summary: str
    participant: str
    visit: str
    stimulus: str
    wanted: bool
    repeats: str = Field(description="A known file with the same bytes, so this is not wanted.")
    obstacle: str = Field(description="Why it cannot be added yet.")


class FileSetOut(Schema):
    """Like files, which share their corrections."""

    id: int
    content: Content
    answers: dict[str, Any]
    found: dict[str, Any] = Field(description="The format, channels and dimensions that were read.")
    items: list[ItemOut]

    @staticmethod
    def resolve_found(file_set: FileSet) -> dict[str, Any]:
        return {name: value for name, value in file_set.preview.items() if name != "figure"}


class BatchOut(Schema):
    id: int
    receiving: bool
    notes: list[str] = Field(description="What adding it would assume or replace.")
    job: JobOut | None


class SurveyedBatch(BatchOut):
    file_sets: list[FileSetOut]


class FilePlacement(Body):
    """What is left out stays as it was."""

    wanted: bool | None = None
    participant: str | None = None
    visit: str | None = None
    stimulus: str | None = None


class Correction(Body):
    """What is left out stays as it was."""

    content: Content | None = None
    answers: Answers | None = None


_NO_PLACEMENT, _NO_CORRECTION = FilePlacement(), Correction()


def _batch(request: StudyRequest, batch_id: int) -> Batch:
    return get_object_or_404(request.study.batches, pk=batch_id)


@router.get(_UPLOADS, response=list[BatchOut], url_name="batches")
@paged
def list_batches(request: StudyRequest, slug: str) -> Any:
    """Uploads that are not yet part of the study."""
    return request.study.batches.select_related("job").order_by("pk")


@router.post(_UPLOADS, response=Announced, url_name="batches")
def announce_files(
    request: StudyRequest,
    slug: str,
    files: Annotated[list[transfers.Announcement], ninja.Body(min_length=1)],
) -> Any:
    """Adds them to your open batch. Announce a file again to learn where to resume it."""
    replies = transfers.announce(request.study, request.user, files)
    if refusals := [reply.refusal for reply in replies if reply.refusal]:
        raise InputError(" ".join(refusals))
    batch = Batch.objects.get(uploads=replies[-1].id)
    return {"batch_id": batch.pk, "files": replies}


@router.put(
    _UPLOADS + "/files/{int:upload_id}",
    response=Received,
    url_name="piece",
    openapi_extra={
        "requestBody": {
            "content": {
                "application/octet-stream": {"schema": {"type": "string", "format": "binary"}}
            }
        }
    },
)
def send_piece(request: StudyRequest, slug: str, upload_id: int, offset: int = 0) -> Any:
    """The body is the file's bytes from `offset`. A piece that would leave a hole is ignored."""
    upload = get_object_or_404(Upload.objects.of(request.study), pk=upload_id)
    return {"received": transfers.receive(upload, offset, request)}


@router.post(_UPLOADS + "/{int:batch_id}/import", response={202: JobOut}, url_name="import")
def import_whole_study(request: StudyRequest, slug: str, batch_id: int) -> Any:
    """For a batch that is a study's zip or folder, in any known layout."""
    from studies.uploads.import_study import start_import

    return Status(202, start_import(_batch(request, batch_id), request.user))


@router.post(_UPLOADS + "/{int:batch_id}/survey", response={202: JobOut}, url_name="survey")
def survey_files(request: StudyRequest, slug: str, batch_id: int) -> Any:
    """For loose files: works out what each holds and whose it is. The study does not change."""
    return Status(202, start_survey(_batch(request, batch_id), request.user))


@router.get(_UPLOADS + "/{int:batch_id}", response=SurveyedBatch, url_name="batch")
def get_batch(request: StudyRequest, slug: str, batch_id: int) -> Any:
    """What the survey found. A batch is gone once all of it has been added."""
    batches = request.study.batches.prefetch_related("file_sets__items")
    return get_object_or_404(batches, pk=batch_id)


@router.patch(_UPLOADS + "/items/{int:item_id}", response=ItemOut, url_name="item")
def place_item(
    request: StudyRequest, slug: str, item_id: int, body: FilePlacement = _NO_PLACEMENT
) -> Any:
    """Says whose a file is, or leaves it out."""
    item = get_object_or_404(Item.objects.of(request.study), pk=item_id)
    data = model_to_dict(item) | body.model_dump(exclude_none=True)
    valid(ItemForm(data, instance=item)).answer()
    return item


@router.patch(_UPLOADS + "/sets/{int:file_set_id}", response={202: JobOut}, url_name="file_set")
def correct_file_set(
    request: StudyRequest, slug: str, file_set_id: int, body: Correction = _NO_CORRECTION
) -> Any:
    """Says what the files do not, such as a rate or what a column means, and reads them again."""
    file_set = get_object_or_404(FileSet.objects.of(request.study), pk=file_set_id)
    other = body.content not in (None, file_set.content)
    answers = body.answers or Answers.parse({} if other else file_set.answers)
    content = body.content if other else answers.content or file_set.answers.get("content")
    return Status(
        202, correct(file_set, Answers.parse(answers.given | {"content": content}), request.user)
    )


@router.post(_UPLOADS + "/{int:batch_id}/add", response={202: JobOut}, url_name="add")
def add_files(request: StudyRequest, slug: str, batch_id: int) -> Any:
    """Adds every wanted file that has no obstacle. The others stay in the batch."""
    return Status(202, start_adding(_batch(request, batch_id), request.user))


@router.delete(_UPLOADS + "/{int:batch_id}", response={204: None}, url_name="batch")
def discard_batch(request: StudyRequest, slug: str, batch_id: int) -> Any:
    transfers.discard(_batch(request, batch_id))
    audit.record(request.study, request.user, "Discarded an upload")
    return Status(204, None)
