from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.utils.module_loading import import_string

from studies.jobs import lifecycle
from studies.jobs.lifeline import exit_with_parent
from studies.jobs.models import Job
from studies.jobs.perform import perform


class Command(BaseCommand):
    help = "Do one attempt at a job. Workers call this; people do not need to."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("job_id", type=int)
        parser.add_argument("attempt", type=int)

    def handle(self, *args: Any, job_id: int, attempt: int, **options: Any) -> None:
        exit_with_parent()
        import_string(settings.VALAB_CELERY_APP).loader.import_default_modules()
        if job := lifecycle.held(Job(pk=job_id, attempt=attempt)).first():
            perform(job)
