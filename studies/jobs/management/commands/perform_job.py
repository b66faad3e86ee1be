import os
import signal
import threading
from argparse import ArgumentParser
from importlib import import_module
from itertools import chain
from queue import SimpleQueue
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import connection
from django.utils.module_loading import import_string

from studies.jobs import lifecycle
from studies.jobs.models import Job, Queue
from studies.jobs.perform import perform

_SLOW_IMPORTS = {
    Queue.PREPARE: ["processing.features.extract"],
    Queue.TRAIN: ["processing.methods.features.method", "skops.io"],
}


class Command(BaseCommand):
    help = "Do the attempts that standard input names. Workers call this; people do not need to."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", type=Queue)

    def handle(self, *args: Any, queues: list[Queue], **options: Any) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the worker
        replies = os.dup(1)
        os.dup2(2, 1)  # whatever a library prints is no reply
        orders = SimpleQueue[str]()
        threading.Thread(target=_listen, args=[orders], daemon=True).start()
        import_string(settings.VALAB_CELERY_APP).loader.import_default_modules()
        for module in chain([settings.ROOT_URLCONF], *(_SLOW_IMPORTS[queue] for queue in queues)):
            if orders.empty():
                import_module(module)
        memory: dict[str, Any] = {}
        while True:
            job_id, attempt = map(int, orders.get().split())
            if job := lifecycle.held(Job(pk=job_id, attempt=attempt)).first():
                perform(job, memory=memory)
            connection.close()
            os.write(replies, b"\n")


def _listen(orders: SimpleQueue[str]) -> None:
    while order := os.read(0, 100):
        orders.put(order.decode())
    os._exit(1)  # the worker has gone, perhaps by `kill -9`
