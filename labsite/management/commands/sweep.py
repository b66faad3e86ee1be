import logging
import time
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import close_old_connections

from labsite import broker, launcher
from labsite.lifeline import exit_with_parent
from studies.access.sent_once import forget_answers
from studies.jobs import heartbeats
from studies.jobs.models import Heartbeat
from studies.jobs.sweeper import sweep, trim_caches
from studies.notices.ended_jobs import tell_of_ended_jobs
from studies.stimuli.contents import queue_unread
from studies.uploads.transfers import clear_abandoned
from studies.withdrawal.leftovers import finish_erasures

logger = logging.getLogger(__name__)
_TRIM_EVERY_S = 60


class Command(BaseCommand):
    help = "Run the sweeper alone: it requeues lost jobs and clears what they left."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        exit_with_parent()
        stopping = launcher.stop_signal()
        trim_at = time.monotonic()
        while not stopping.wait(min(2.0, settings.VALAB_LEASE_S / 4)):
            try:
                close_old_connections()
                sweep()
                clear_abandoned()
                finish_erasures()
                tell_of_ended_jobs()
                forget_answers()
                if not settings.VALAB_BROKER_URL:
                    broker.clear_delivered()
                if time.monotonic() >= trim_at:
                    trim_caches()
                    queue_unread()
                    trim_at = time.monotonic() + _TRIM_EVERY_S
                heartbeats.beat(Heartbeat.Role.SWEEPER)
            except Exception:  # it must outlive a restart of the database or the broker
                logger.exception("A sweep failed; the next one will try again")
        heartbeats.sign_off()
