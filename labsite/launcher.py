"""Starting a lab's processes, keeping them up, and stopping them."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from typing import Self

from labsite.lifeline import LIFELINE
from processing.errors import InputError

logger = logging.getLogger(__name__)
_GRACE_S = 10
_MOST_STOPS_A_MINUTE = 5


def stop_signal() -> threading.Event:
    """An event that Ctrl-C or SIGTERM sets."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


class LabProcess:
    """A `valab` command that ends when this process does."""

    def __init__(self, *command: str, announces: bool = False) -> None:
        self.command, self._announces = command, announces
        self._stopped_at: list[float] = []
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.child.terminate()
        try:
            self.child.wait(_GRACE_S)
        except subprocess.TimeoutExpired:
            self.child.kill()

    def is_ready(self) -> bool:
        """Waits for a process that announces itself. False if it ended instead."""
        return bool(self.child.stdout and self.child.stdout.readline())

    def restart_if_stopped(self) -> None:
        if self.child.poll() is None:
            return
        now = time.monotonic()
        self._stopped_at = [now, *(at for at in self._stopped_at if now - at < 60)]
        stopped = f"`valab {' '.join(self.command)}` stopped with status {self.child.returncode}"
        if len(self._stopped_at) >= _MOST_STOPS_A_MINUTE:
            raise InputError(f"{stopped}, and keeps stopping.")
        logger.warning("%s. Starting it again.", stopped)
        self._start()

    def _start(self) -> None:
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "labsite", *self.command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if self._announces else sys.stderr,
            env=os.environ | LIFELINE,
            start_new_session=True,  # so that Ctrl-C reaches only the launcher
        )
