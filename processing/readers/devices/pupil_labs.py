"""Pupil Core's `pupil_positions.csv`: each eye's samples, once in 2D and once in 3D."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from processing.kinds import Kind
from processing.readers.devices.columns import load_export, timing, without
from processing.readers.recording import Channel, Recording
from processing.readers.source import FileGroup, SourceFile
from processing.readers.text import read_text

MIN_CONFIDENCE = 0.6
_EYES = {1: "left", 0: "right"}
_NEEDED = ("pupil_timestamp", "eye_id", "confidence", "diameter")
_WANTED = re.compile("timestamp|eye|confidence|diameter", re.IGNORECASE)


def gather(paths: Sequence[Path], strays: Sequence[Path]) -> list[FileGroup]:
    """`info.player.json` dates the export. It is beside it, or above `exports/<number>/`."""
    infos = {path.parent: path for path in strays if path.name == "info.player.json"}
    groups = []
    for path in paths:
        top = path.parent.parent.parent if path.parent.parent.name == "exports" else path.parent
        info = infos.get(path.parent) or infos.get(top)
        groups.append(FileGroup(path, (info,) if info else ()))
    return groups


def read(source: SourceFile) -> Recording:
    table = load_export(source.path, _NEEDED, _WANTED.search)
    clock = table.require("pupil_timestamp", "timestamp")
    columns = [clock, *map(table.require, _NEEDED[1:]), *filter(None, [table.find("diameter_3d")])]
    stamps_s, eyes, confidence, pixels, *modelled = map(table.numbers, columns)

    notes = []
    if modelled and not np.isnan(modelled[0]).all():
        kind, unit, sizes = Kind.PUPIL, "mm", modelled[0]
    else:
        kind, unit, sizes = Kind.OTHER, "px", pixels
        notes.append(
            "There are no 3D rows, so sizes are in pixels. Export with 3D detection for mm."
        )
    origin_s = float(np.nanmin(stamps_s))
    channels = []
    for eye, side in _EYES.items():
        rows = np.flatnonzero((eyes == eye) & ~np.isnan(sizes) & ~np.isnan(stamps_s))
        times_s, firsts = np.unique(stamps_s[rows] - origin_s, return_index=True)
        if len(rows := rows[firsts]):
            unsure = (confidence[rows] < MIN_CONFIDENCE) | (sizes[rows] <= 0)
            what = f"samples of the {side} eye (blinks, or confidence under {MIN_CONFIDENCE})"
            values = without(sizes[rows], unsure, what, notes)
            channels.append(Channel(f"pupil {side}", kind, unit, values, *timing(times_s)))
    started_at = None
    for companion in source.companions:
        info = json.loads(read_text(companion))
        unix_s = origin_s + info["start_time_system_s"] - info["start_time_synced_s"]
        started_at = datetime.fromtimestamp(unix_s, UTC)
    return Recording("Pupil Labs", tuple(channels), (), started_at, tuple(notes), clock)
