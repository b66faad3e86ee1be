import json
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import BaseCommand

from processing.readers import read_recording
from processing.readers.summary import summarise


class Command(BaseCommand):
    help = "Say what a recording holds: its format, channels and events."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            recording = read_recording(file, scratch=Path(scratch))
            summary = summarise(recording)
        if options["json"]:
            return json.dumps(summary, allow_nan=False)
        lines = [f"{recording.format}, {len(recording.events):,} events"]
        for channel in summary["channels"]:
            rate = f"{channel['rate_hz']:.6g} Hz" if channel["rate_hz"] else "no known rate"
            mean = "none" if channel["mean"] is None else f"{channel['mean']:.5g} {channel['unit']}"
            lines.append(
                f"  {channel['name']:<24} {channel['kind']:<14} {rate:>13} "
                f"{channel['samples']:>12,} samples, mean {mean}"
            )
        return "\n".join([*lines, *recording.notes])
