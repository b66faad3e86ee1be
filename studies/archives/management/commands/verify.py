from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from studies.archives.backups import verify_bundle, verify_lab


class Command(BaseCommand):
    help = "Check every stored file, or a backup or an archive, against its checksums."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, nargs="?", metavar="FILE.zip")

    def handle(self, *args: Any, file: Path | None, **options: Any) -> str:
        if file:
            manifest = verify_bundle(file)
            return f"The {manifest.kind} of {manifest.written_at:%d %B %Y} is whole."
        verdict = verify_lab()
        for stored, fault in verdict.faults.items():
            self.stdout.write(f"{fault}: {stored.address} ({stored.name!r} of {stored.study.slug})")
        for path in verdict.orphans:
            self.stdout.write(f"orphan: {path}")
        if verdict.faults:
            raise CommandError(f"Files that are not whole: {len(verdict.faults):,}. See above.")
        return f"Files checked: {verdict.checked:,}, all whole. Orphans: {len(verdict.orphans):,}."
