import signal
import sys
import tempfile
import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.urls import get_resolver
from django.utils.module_loading import import_string

from labsite.lifeline import exit_with_parent
from studies.access.mail import remember_port
from studies.files.store import MAX_REQUEST_BYTES
from studies.withdrawal.hosts import keep_host_tidy


class Command(BaseCommand):
    help = "Run the web server alone."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        import waitress

        from labsite.wsgi import application

        exit_with_parent()
        keep_host_tidy()
        threading.Thread(target=_warm_up, daemon=True).start()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        # Uploads are buffered beside the lab's other data, not in a shared or small /tmp.
        buffers = settings.VALAB_HOME / "buffers"
        buffers.mkdir(exist_ok=True)
        tempfile.tempdir = str(buffers)
        behind_proxy = {
            "trusted_proxy": "*",
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
        server = waitress.create_server(
            application,
            host=host,
            port=port,
            threads=16,
            # A browser opens up to six. Windows has no `poll`, and its `select` watches only 512.
            connection_limit=500 if sys.platform == "win32" else 5000,
            asyncore_use_poll=True,
            # A piece of an upload stays in memory, or a full disk could not be explained.
            inbuf_overflow=9 * 2**20,
            # What a stalled client has not read yet waits in a file, and so holds no thread.
            outbuf_high_watermark=sys.maxsize,
            max_request_body_size=MAX_REQUEST_BYTES,
            **(behind_proxy if settings.VALAB_URL.startswith("https://") else {}),
        )
        remember_port(port)
        self.stdout.write(f"Serving on port {port}")  # `valab up` waits for this
        self.stdout.flush()
        server.run()


def _warm_up() -> None:
    """So that neither the first page nor the first job waits for imports."""
    get_resolver().check()
    import_string(settings.VALAB_CELERY_APP)
