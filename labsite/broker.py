"""The embedded broker: kombu's SQLAlchemy transport on a SQLite file of its own."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.conf import settings
from filelock import FileLock


def _file() -> Path:
    return settings.VALAB_HOME / "broker.sqlite3"


def embedded_url() -> str:
    return f"sqla+sqlite:///{_file()}"


def create_tables() -> None:
    """Under a lock, because kombu's first use races with itself."""
    from kombu import Connection

    from studies.jobs.models import Queue

    with FileLock(_file().with_suffix(".lock")), Connection(embedded_url()) as connection:
        for queue in Queue.values:
            connection.default_channel.queue_declare(queue)


def poll_often() -> None:
    from kombu.transport.sqlalchemy import Transport

    # As a transport option this would be passed on to SQLAlchemy, which rejects it.
    Transport.polling_interval = 0.05


def clear_delivered() -> None:
    """kombu only hides the messages that it has delivered."""
    with closing(sqlite3.connect(_file(), timeout=30)) as database, database:
        database.execute("DELETE FROM kombu_message WHERE NOT visible")
