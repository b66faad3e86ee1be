import warnings
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from labsite import broker
from labsite.lifeline import exit_with_parent
from studies.jobs.heartbeats import worker_beating
from studies.jobs.models import Queue
from studies.jobs.supervise import Supervisor
from studies.jobs.tasks import register_tasks
from studies.withdrawal.hosts import keep_host_tidy


class Command(BaseCommand):
    help = "Run a Celery worker alone."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=Queue.values, action="append", help="default: all")
        parser.add_argument("--jobs", type=int, default=2, help="how many jobs run at once")

    def handle(self, *args: Any, queue: list[str] | None, jobs: int, **options: Any) -> None:
        from celery.exceptions import SecurityWarning
        from celery.signals import worker_shutting_down

        from labsite.celery import app

        # Its warning to root is about pickled messages, and ours are JSON.
        warnings.simplefilter("ignore", SecurityWarning)
        exit_with_parent()
        keep_host_tidy()
        if not settings.VALAB_BROKER_URL:
            broker.create_tables()
        queues = queue or Queue.values
        supervisor = Supervisor(queues)
        register_tasks(app, supervisor)
        worker_shutting_down.connect(lambda **_: supervisor.stopping.set(), weak=False)
        # Threads are enough: each only watches the child process that does the work.
        worker = app.Worker(
            queues=queues,
            pool_cls="threads",
            concurrency=jobs,
            loglevel="WARNING",
            quiet=True,
            without_heartbeat=True,
            without_gossip=True,
            without_mingle=True,
        )
        with worker_beating(queues, jobs, supervisor.tidy):
            worker.start()
