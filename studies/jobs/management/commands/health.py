import socket
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from studies.jobs import heartbeats
from studies.jobs.models import Heartbeat


class Command(BaseCommand):
    help = "Fail unless a worker, or the sweeper, is alive on this host. For health checks."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", choices=Heartbeat.Role.values)

    def handle(self, *args: Any, role: str, **options: Any) -> str:
        host = socket.gethostname()
        if not heartbeats.alive().filter(role=role, host=host).exists():
            raise CommandError(f"No {role} on {host} has been heard from lately.")
        return "ok"
