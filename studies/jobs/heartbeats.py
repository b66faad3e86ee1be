"""Which workers and sweepers are alive. Each says so in the database, by the database's clock."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.db.models.functions import Now

from studies.jobs.models import Heartbeat

logger = logging.getLogger(__name__)
_SILENT_LISTED_FOR = timedelta(hours=1)


def alive() -> QuerySet[Heartbeat]:
    return Heartbeat.objects.filter(seen_at__gt=Now() - timedelta(seconds=settings.VALAB_LEASE_S))


def serving(queue: str) -> list[Heartbeat]:
    return [worker for worker in alive() if queue in worker.queues]


def places(queue: str) -> int:
    return sum(worker.slots for worker in serving(queue))


def beat(role: Heartbeat.Role, queues: Sequence[str] = (), slots: int = 0) -> None:
    facts = {"role": role, "queues": list(queues), "slots": slots, "seen_at": Now()}
    Heartbeat.objects.update_or_create(host=socket.gethostname(), pid=os.getpid(), defaults=facts)


def sign_off() -> None:
    with suppress(DatabaseError):
        Heartbeat.objects.filter(host=socket.gethostname(), pid=os.getpid()).delete()


def forget_long_silent() -> None:
    Heartbeat.objects.filter(seen_at__lt=Now() - _SILENT_LISTED_FOR).delete()


@contextmanager
def worker_beating(queues: Sequence[str], slots: int, chore: Callable[[], None]) -> Iterator[None]:
    stopped = threading.Event()

    def keep_beating() -> None:
        while not stopped.is_set():
            try:
                beat(Heartbeat.Role.WORKER, queues, slots)
                chore()
            except (DatabaseError, OSError) as error:
                logger.warning("The worker missed a beat, and carries on: %s", error)
                connection.close()
            stopped.wait(settings.VALAB_LEASE_S / 4)
        sign_off()
        connection.close()

    heart = threading.Thread(target=keep_beating, daemon=True)
    heart.start()
    try:
        yield
    finally:
        stopped.set()
        heart.join()
