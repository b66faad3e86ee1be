from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import BaseCommand

from processing.errors import InputError
from processing.kinds import Kind


class Command(BaseCommand):
    help = "Print a channel's R peaks or systolic peaks, in seconds from the file's start."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--channel", required=True)
        parser.add_argument("--kind", required=True, choices=[Kind.ECG.value, Kind.PPG.value])
        parser.add_argument("--rate-hz", help="for a file that does not state its sampling rate")

    def handle(self, *args: Any, file: Path, channel: str, kind: str, **options: Any) -> str:
        from dataclasses import replace

        from processing.readers.regularise import regularise

        from processing.cleaning.beats import detect_beats
        from processing.readers import read_recording
        from processing.readers.recording import ReadOptions

        with TemporaryDirectory() as scratch:
            corrections = ReadOptions.parse({"rate_hz": options["rate_hz"]})
            channels = read_recording(file, corrections, Path(scratch)).channels
            matches = [found for found in channels if found.name == channel] or [
                found for found in channels if found.name.casefold() == channel.strip().casefold()
            ]
            if len(matches) != 1:
                names = ", ".join(found.name for found in channels) or "none"
                raise InputError(f"{file.name} has no channel “{channel}”. Its channels: {names}.")
            beats_s = detect_beats(replace(regularise(matches[0]), kind=Kind(kind)))
        if not len(beats_s):
            self.stderr.write(f"No beats were found in “{channel}”.")
        return "\n".join(f"{time_s:.4f}" for time_s in beats_s)
