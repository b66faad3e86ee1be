import logging
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import close_old_connections

from labsite import broker, launcher
from studies.intake.uploads import clear_abandoned
from studies.jobs.lifeline import exit_with_parent
from studies.jobs.sweeper import sweep

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Run the sweeper alone: it requeues lost jobs and clears what they left."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        exit_with_parent()
        stopping = launcher.stop_signal()
        while not stopping.wait(min(2.0, settings.VALAB_LEASE_S / 4)):
            try:
                close_old_connections()
                sweep()
                clear_abandoned()
                if not settings.VALAB_BROKER_URL:
                    broker.clear_delivered()
            except Exception:  # it must outlive a restart of the database or the broker
                logger.exception("A sweep failed; the next one will try again")
