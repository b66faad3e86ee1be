"""Runs a lab's processes together, and stops them together."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from labsite.lifeline import LIFELINE
from processing.errors import InputError

_GRACE_S = 10


def stop_signal() -> threading.Event:
    """An event that Ctrl-C or SIGTERM sets."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    return stopping


@contextmanager
def running(commands: Sequence[Sequence[str]]) -> Iterator[Callable[[], None]]:
    """Starts `valab` commands. Yields a function that raises if any of them has ended."""
    children = {
        " ".join(command): subprocess.Popen(
            [sys.executable, "-P", "-m", "labsite", *command],
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            env=os.environ | LIFELINE,
            start_new_session=True,  # so that Ctrl-C reaches only the launcher
        )
        for command in commands
    }

    def check() -> None:
        for name, child in children.items():
            if child.poll() is not None:
                raise InputError(f"`valab {name}` stopped with status {child.returncode}.")

    try:
        yield check
    finally:
        for child in children.values():
            child.terminate()
        for child in children.values():
            try:
                child.wait(_GRACE_S)
            except subprocess.TimeoutExpired:
                child.kill()
