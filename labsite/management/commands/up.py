import socket
import webbrowser
from argparse import ArgumentParser
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from filelock import FileLock, Timeout

from labsite import broker
from labsite.launcher import LabProcess, stop_signal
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
        with ExitStack() as running:
            try:
                running.enter_context(FileLock(settings.VALAB_HOME / "up.lock", timeout=0))
            except Timeout:
                raise CommandError(f"A lab is already running on {settings.VALAB_HOME}.") from None
            in_use = CommandError(f"Port {port} is in use. Choose another with --port.")
            if _is_listening(port):
                raise in_use
            if not settings.VALAB_BROKER_URL:
                broker.create_tables()
            stopping = stop_signal()
            web = running.enter_context(LabProcess("serve", "--port", str(port), announces=True))
            # A worker for each queue, so that training never holds up an upload.
            commands = [*(["worker", "--queue", queue] for queue in Queue.values), ["sweep"]]
            processes = [web, *(running.enter_context(LabProcess(*each)) for each in commands)]
            if not web.is_ready():  # another lab may have taken the port meanwhile
                raise in_use if _is_listening(port) else CommandError("The web server stopped.")
            if demo:
                ensure_demo()
            address = self._announce(settings.VALAB_URL or f"http://{HOST}:{port}")
            if options["open"]:
                webbrowser.open(address)
            while not stopping.wait(0.5):
                for process in processes:
                    process.restart_if_stopped()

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
