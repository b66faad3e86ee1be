"""Writing a copy of the lab's data to a file that a command was given."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from processing.errors import InputError
from studies.files.disk import make_durable


@contextmanager
def whole_or_not_at_all(path: Path) -> Iterator[Path]:
    """Where to write. `path` appears, readable by its owner alone, only once it is whole."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
    if path.resolve().is_relative_to(settings.VALAB_HOME):  # a withdrawal would miss it there
        raise InputError(f"{path} is inside the lab's own folder. Keep copies outside it.")
    partial = path.with_name(f"{path.name}.partial")
    try:
        partial.touch(mode=0o600)
        yield partial
        make_durable(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def written(path: Path) -> str:
    return f"Wrote {path} ({path.stat().st_size / 1e6:,.1f} MB)."
