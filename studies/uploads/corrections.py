"""Saving new answers for a set of like files, and reading the files again by them."""

from django.db import transaction

from processing.layouts.answers import Answers, Meaning
from studies.access.models import User
from studies.jobs.models import Job
from studies.uploads.batch_jobs import start_job
from studies.uploads.models import FileSet


@transaction.atomic
def correct(file_set: FileSet, answers: Answers, user: User, visit: str = "") -> Job:
    """Codes that the earlier answers gave are forgotten, to be found again by the new ones."""
    from studies.uploads.batch_survey import examine_again

    old = Answers.parse(file_set.answers)
    stale: list[str] = [code for code, _ in old.in_name.items() ^ answers.in_name.items()]
    if old.column(Meaning.PARTICIPANT) != answers.column(Meaning.PARTICIPANT):
        stale.append("participant")
    file_set.items.update(**{**dict.fromkeys(stale, ""), **({"visit": visit} if visit else {})})
    if answers.content and answers.content != file_set.content:
        file_set.content, file_set.preview = answers.content, {}
    file_set.answers = answers.given
    file_set.save()
    title = "Read the files again"
    return start_job(file_set.batch, user, examine_again, title, file_set_id=file_set.pk)
