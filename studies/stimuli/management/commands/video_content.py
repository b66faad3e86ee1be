import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from processing.errors import InputError
from processing.stimulus_content import CURVE_UNITS, RATE_HZ, StimulusContent


class Command(BaseCommand):
    help = "Print the cuts, brightness, motion, loudness and subtitles of a video or sound."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--json", action="store_true", help="with every value, for scripts")

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        from processing.video import read_content

        if not (content := read_content(file)).duration_s:
            raise InputError(f"{file.name} is a still picture, not a video or a sound.")
        return json.dumps(_in_full(content)) if options["json"] else _in_brief(content)


def _in_full(content: StimulusContent) -> dict[str, Any]:
    values = {name: curve.round(5).tolist() for name, curve in content.curves.items()}
    return {
        "duration_s": round(content.duration_s, 6),
        "cuts_s": content.cuts_s,
        "curves": {
            name: {"rate_hz": RATE_HZ, "unit": unit, "values": values.get(name, [])}
            for name, unit in CURVE_UNITS.items()
        },
        "subtitles": [line._asdict() for line in content.lines],
    }


def _in_brief(content: StimulusContent) -> str:
    cuts = ", ".join(f"{time_s:.2f}" for time_s in content.cuts_s)
    rows = [f"Length: {content.duration_s:.2f} s", f"Cuts (s): {cuts or 'none'}"]
    for name in content.curves:
        values = content.perceived(name)
        figures = f"mean {values.mean():.2f}, from {values.min():.2f} to {values.max():.2f}"
        rows.append(f"{name.capitalize()} ({CURVE_UNITS[name]}): {figures}")
    rows.append(f"Subtitles: {len(content.lines) or 'none'}")
    return "\n".join(rows + [f"{line.start_s:10.2f}  {line.text}" for line in content.lines])
