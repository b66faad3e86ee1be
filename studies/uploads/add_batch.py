"""The job that adds a reviewed batch to the study. A file with an open question waits in it."""

from django.db import transaction
from django.urls import reverse

from processing.layouts.answers import Content
from studies.access import audit
from studies.jobs.attempt import Attempt
from studies.jobs.declare import task
from studies.jobs.models import Queue
from studies.pages.wording import counted
from studies.uploads import transfers
from studies.uploads.batch_jobs import batch_of
from studies.uploads.batch_survey import plan_items
from studies.uploads.models import Batch, Item
from studies.uploads.write_plan import PlanWriter


@task(Queue.PREPARE)
def add_batch(attempt: Attempt, batch_id: int) -> None:
    batch = batch_of(attempt, batch_id)
    wanted = Item.objects.filter(file_set__batch=batch, wanted=True)
    wanted = wanted.exclude(file_set__content=Content.NOTHING)
    items = list(wanted.filter(problem="").prefetch_related("file_set__batch"))
    writer = PlanWriter(attempt, plan_items(attempt, batch, items), reviewed=True)
    with attempt.writing():
        attempt.study.lock()
        writer.save()
        questions = writer.questions | writer.withdrawn.questions
        for item in items:
            item.question = questions.get(item.files[0], "")
        Item.objects.bulk_update(items, ["question"], 500)
        added = wanted.filter(problem="", question="").delete()[0]
        message = f"Added {counted(added, 'file')}."
        if left := wanted.count():
            message += f" {counted(left, 'file')} could not be added yet."
        message += writer.withdrawn.summary
        coverage = reverse("visits:coverage", args=[attempt.study.slug])
        with attempt.publishing(message, batch.get_absolute_url() if left else coverage):
            audit.record(attempt.study, attempt.job.created_by, "Added files", message)
            if left:
                _erase_added(batch)
            else:
                transfers.erase(batch)


def _erase_added(batch: Batch) -> None:
    batch.file_sets.filter(items=None).delete()
    batch.notes = []
    batch.save(update_fields=["notes"])
    remaining = Item.objects.filter(file_set__batch=batch).values_list("files", flat=True)
    needed = {batch.folder / name for files in remaining for name in files}
    for path in batch.folder.rglob("*"):
        if path.is_file() and path not in needed:
            transaction.on_commit(path.unlink)
