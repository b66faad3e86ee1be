"""What the benchmarks share: a stopwatch, the real data and a throwaway lab."""

import os
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from processing.layouts import load_study
from processing.study import Study


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """CPU seconds, and the answer."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def real_file(name: str) -> Path:
    if not (data := os.environ.get("VALAB_TEST_DATA")):
        raise SystemExit(f"Set VALAB_TEST_DATA to the folder that holds {name}.zip.")
    return Path(data, f"{name}.zip")


@contextmanager
def unpacked(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(real_file(name)) as file:
        file.extractall(folder)
        yield Path(folder)


def real_study(name: str) -> Study:
    return load_study(real_file(name))


@contextmanager
def empty_lab() -> Iterator[Any]:
    """Sets Django up on a temporary home, and gives a client signed in as its one account."""
    import django
    from django.core.management import call_command
    from django.test import Client

    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("VALAB_DATABASE_URL", None)
        os.environ |= {"VALAB_HOME": home, "DJANGO_SETTINGS_MODULE": "labsite.settings"}
        django.setup()
        call_command("migrate", verbosity=0)
        from studies.access.models import User

        client = Client(headers={"host": "localhost"})
        user = User.objects.create(name="Benchmark", email="benchmark@example.org")
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        yield client
