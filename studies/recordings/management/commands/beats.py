from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.management.base import BaseCommand

from processing.kinds import Kind
from processing.readers import read_recording
from processing.readers.recording import ReadOptions
from processing.readers.regularise import regularise


class Command(BaseCommand):
    help = "Print a channel's R peaks or systolic peaks, in seconds from the file's start."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = [Kind.ECG.value, Kind.PPG.value]
        parser.add_argument("file", type=Path)
        parser.add_argument("--channel", required=True, help="as `valab inspect` names it")
        parser.add_argument("--kind", required=True, type=str.lower, choices=kinds)
        parser.add_argument("--rate-hz", help="for a file that does not state its sampling rate")

    def handle(self, *args: Any, file: Path, channel: str, kind: str, **options: Any) -> str:
        # The kind helps to read a time column with no unit. Beats do not depend on the amplitude's.
        answers = {"rate_hz": options["rate_hz"], "kinds": {channel: kind}, "units": {channel: ""}}
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            recording = read_recording(file, ReadOptions.parse(answers), Path(scratch))
            signal = regularise(replace(recording.channel(channel, file.name), kind=Kind(kind)))

            from processing.cleaning.beats import detect_beats  # slow, so only for a good file

            beats_s = detect_beats(signal) - recording.start_s
        if not len(beats_s):
            self.stderr.write(f"No beats were found in “{signal.name}”.")
        return "\n".join(f"{time_s:.4f}" for time_s in beats_s)
