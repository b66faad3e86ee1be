import socket
import webbrowser
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from labsite import broker, launcher
from studies.access.invitations import first_account_path
from studies.demo.simulated_study import ensure_demo
from studies.jobs.models import Queue

HOST = "127.0.0.1"


class Command(BaseCommand):
    help = "Start the web server, the workers and the sweeper on this computer."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a simulated study")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--open", action="store_true", help="open the lab in a browser")

    def handle(self, *args: Any, port: int, demo: bool, **options: Any) -> None:
        if not 0 < port < 65_536:
            raise CommandError("The port must be between 1 and 65535.")
        if _is_listening(port):
            raise CommandError(f"Port {port} is in use. Choose another with --port.")
        if not settings.VALAB_BROKER_URL:
            broker.create_tables()

        stopping = launcher.stop_signal()
        commands = [
            ["serve", "--port", str(port)],
            # A worker for each queue, so that training never holds up an upload.
            *(["worker", "--queue", queue] for queue in Queue.values),
            ["sweep"],
        ]
        with launcher.running(commands) as check:
            if demo:
                ensure_demo()
            while not _is_listening(port) and not stopping.wait(0.05):
                check()
            address = self._announce(settings.VALAB_URL or f"http://{HOST}:{port}")
            if options["open"]:
                webbrowser.open(address)
            while not stopping.wait(0.5):
                check()

    def _announce(self, url: str) -> str:
        self.stdout.write(f"VA Lab is running at {url}/ (Ctrl-C stops it)")
        if path := first_account_path():
            url += path
            self.stdout.write(f"Create the first account with this one-time link:\n{url}")
        self.stdout.flush()
        return url


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
