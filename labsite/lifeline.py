"""Ties a child process's life to its parent's, even through `kill -9`.

The parent holds the child's standard input open and never writes to it.
"""

import os
import threading

LIFELINE = {"VALAB_LIFELINE": "1"}


def exit_with_parent() -> None:
    def wait_for_parent() -> None:
        os.read(0, 1)
        os._exit(1)

    if LIFELINE.items() <= os.environ.items():
        threading.Thread(target=wait_for_parent, daemon=True).start()
