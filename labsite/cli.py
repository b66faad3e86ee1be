"""The `valab` command: Django's commands, on a home folder that is always ready."""

import os
import sys
from contextlib import suppress

# These read one file and need no database, so they skip Django's start-up.
_FILE_COMMANDS = {"inspect": "recordings", "beats": "recordings", "video_content": "stimuli"}
# These manage the schema or the code themselves.
_UNMIGRATED_COMMANDS = {"help", "check", "makemigrations", "showmigrations"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "labsite.settings"
    # Jobs spread over their own thread budget; nested BLAS threads would fight them for cores.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")
    _allow_many_open_files()

    from processing.errors import InputError

    try:
        _dispatch(["valab", *sys.argv[1:]])
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(argv: list[str]) -> None:
    import django
    from django.core import management
    from django.db import OperationalError

    from labsite.home import home_folder, migrate

    name = argv[1] if len(argv) > 1 else "help"
    if name in ("version", "--version"):
        from importlib.metadata import version

        print(f"VA Lab {version('valab')}")
        return
    if name in _FILE_COMMANDS:
        management.load_command_class(f"studies.{_FILE_COMMANDS[name]}", name).run_from_argv(argv)
        return
    django.setup()
    if argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(_overview())
        return
    try:
        wants_help = not {"--help", "-h"}.isdisjoint(argv)
        if name in management.get_commands().keys() - _UNMIGRATED_COMMANDS and not wants_help:
            migrate(home_folder(), only_prepare=name == "migrate")
        management.execute_from_command_line(argv)
    except OperationalError as error:
        sys.exit(f"Error: the database is not usable: {error}")


def _overview() -> str:
    """Django's own would bury the lab's commands among sixty, such as `flush`."""
    from django.core.management import get_commands, load_command_class

    own = {
        name: load_command_class(app, name).help
        for name, app in sorted(get_commands().items())
        if app.startswith(("labsite", "studies.")) and name != "perform_job"
    }
    return "\n".join(
        [
            "Usage: valab COMMAND [OPTIONS]\n",
            *(f"  {name:<16}{summary}" for name, summary in own.items()),
            "\n`valab COMMAND --help` gives a command's options. Django's commands work too.",
        ]
    )


def _allow_many_open_files() -> None:
    """Each mapped channel holds a file open, and a study can have tens of thousands."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 60_000 if hard == resource.RLIM_INFINITY else min(hard, 60_000)
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
