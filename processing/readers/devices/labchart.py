"""LabChart's text export: blocks of samples, each under its own `Key=` lines, with comments."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from processing.errors import InputError
from processing.kinds import Kind
from processing.names import told_apart
from processing.readers.devices.columns import timing
from processing.readers.guess import guess_kind
from processing.readers.recording import Channel, Recording
from processing.readers.source import SourceFile
from processing.readers.table_columns import ColumnStore
from processing.readers.table_source import read_blocks
from processing.readers.table_timing import at_its_own_rate
from processing.readers.units import SECONDS_PER, can_convert, convert, time_unit
from processing.signals import Event, Floats

_SETTINGS = re.compile(rb"(?:^[A-Za-z]+=.*\n?)+", re.MULTILINE)
_COMMENT = re.compile(r"#(?:\*|\d+) ")  # for all channels, or for one by its number
_EXCEL_DAY_ZERO = datetime(1899, 12, 30)


@dataclass(eq=False)
class _LabChartBlock:
    settings: dict[str, list[str]] = field(default_factory=dict)
    rows: int = 0
    first_s: float = 0.0  # what the time column reads on the first row
    comments: list[tuple[int, str]] = field(default_factory=list)

    @property
    def titles(self) -> list[str]:
        titles = "\t".join(self.settings["ChannelTitle"]).rstrip("\t").split("\t")
        return told_apart(title or f"Channel {n}" for n, title in enumerate(titles, 1))

    @property
    def step_s(self) -> float:
        number, _, unit = self.settings["Interval"][0].partition(" ")
        return float(number.replace(",", ".")) * SECONDS_PER[time_unit(unit) or "s"]

    @property
    def began_at(self) -> datetime | None:
        days = (self.settings.get("ExcelDateTime") or [""])[0].replace(",", ".")
        if not days or not float(days):
            return None
        began_at = _EXCEL_DAY_ZERO + timedelta(days=float(days))
        from_block = self.settings.get("TimeFormat") == ["StartOfBlock"]
        return began_at + timedelta(seconds=self.first_s if from_block else 0)

    def unit(self, number: int) -> str:
        """A calibrated channel's own unit; `*` means that of its range."""
        named, span = (
            (self.settings.get(key, [])[number : number + 1] or ["*"])[0]
            for key in ("UnitName", "Range")
        )
        return span.partition(" ")[2] if named == "*" else named


def read(source: SourceFile) -> Recording:
    blocks: list[_LabChartBlock] = []
    store, units = ColumnStore(source.scratch), dict[str, str]()
    members: dict[str, list[int]] = defaultdict(list)
    for text in _rows_by_block(source, blocks):
        block = blocks[-1]
        for number, (title, values) in enumerate(_samples(text, block, source.path.name).items()):
            unit = block.unit(number)
            usual = units.setdefault(title, unit)
            if unit != usual and all(u and can_convert(u, Kind.ECG) for u in (unit, usual)):
                values = (
                    convert(values, unit, Kind.ECG)[0] / convert(np.ones(1), usual, Kind.ECG)[0]
                )
            elif unit != usual:
                units[title := f"{title} in {unit}"] = unit
            store.append(title, values)
            if members[title][-1:] != [len(blocks) - 1]:
                members[title].append(len(blocks) - 1)

    if not members:
        raise InputError(f"{source.path.name} has a header but no rows. Export it again.")
    notes: list[str] = []
    starts_s = _starts_s(blocks, notes)
    channels, clocks = [], {}
    for title, numbers in members.items():
        if (key := tuple(numbers)) not in clocks:
            parts = [starts_s[n] + np.arange(blocks[n].rows) * blocks[n].step_s for n in numbers]
            clocks[key] = timing(np.concatenate(parts))
        kind = guess_kind(title, units[title])
        channel = Channel(title, kind, units[title], store.take(title), *clocks[key])
        channels.append(at_its_own_rate(channel))
    events = tuple(
        Event(start_s + row * block.step_s, text)
        for block, start_s in zip(blocks, starts_s, strict=True)
        for row, text in block.comments
    )
    return Recording("LabChart text", tuple(channels), events, blocks[0].began_at, tuple(notes))


def _rows_by_block(source: SourceFile, blocks: list[_LabChartBlock]) -> Iterator[bytes]:
    """Runs of rows. Each belongs to the block that has last been added to `blocks`."""
    separator = b""
    for text in read_blocks(source.path):
        # A spreadsheet may have saved it again, with quotes and another separator.
        text, at = text.replace(b'"', b""), 0
        separator = separator or b"".join(re.findall(rb"ChannelTitle=([,;\t])", text)[:1])
        text = text if separator in (b"\t", b"") else text.replace(separator, b"\t")
        for settings in _SETTINGS.finditer(text) if b"=" in text else ():
            if blocks and text[at : settings.start()].strip():
                yield text[at : settings.start()]
            at = settings.end()
            for line in settings[0].decode().splitlines():
                key, _, cells = line.partition("=")
                if not blocks or blocks[-1].rows or key in blocks[-1].settings:
                    blocks.append(_LabChartBlock())
                blocks[-1].settings[key] = [cell.strip() for cell in cells.split("\t")[1:]]
        if blocks and text[at:].strip():
            yield text[at:]


def _samples(text: bytes, block: _LabChartBlock, name: str) -> dict[str, Floats]:
    if "ChannelTitle" not in block.settings or "Interval" not in block.settings:
        raise InputError(f"{name} lacks part of a block's header. Export it with its headers.")
    lines = pl.read_csv(
        text, has_header=False, separator="\0", quote_char=None, schema={"line": pl.String}
    )["line"]
    lines = lines.filter(lines.str.contains(r"\d|NaN"))
    if lines.is_empty():
        return {}
    parts = lines.str.split_exact("\t#", 1, inclusive=False).struct.unnest()
    for row in parts["field_1"].is_not_null().arg_true():
        said = _COMMENT.split(lines[row])[1:]
        block.comments += [(block.rows + row, " ".join(comment.split())) for comment in said]

    titles = block.titles
    rows = parts["field_0"].str.replace_all(",", ".", literal=True)
    width = max(len(row.rstrip("\t").split("\t")) for row in rows.head(1000))
    cells = rows.str.splitn("\t", width + 1).struct.unnest().get_columns()[:width]
    leading = width - len(titles)  # a time column, perhaps after a date column
    if not 0 <= leading <= 2 or (leading and not _keeps_time(cells[leading - 1], block)):
        raise InputError(
            f"{name} has {width} columns for {len(titles)} channels, and no time column to "
            "explain it. Export it again with time in seconds and without event markers."
        )
    if leading and not block.rows:
        block.first_s = _seconds(cells[leading - 1][0])
    block.rows += len(lines)
    return {
        title: column.str.strip_chars().cast(pl.Float64, strict=False).to_numpy()
        for title, column in zip(titles, cells[leading:], strict=True)
    }


def _seconds(cell: str) -> float:
    return sum(float(part) * 60**n for n, part in enumerate(reversed(cell.split()[0].split(":"))))


def _keeps_time(cells: pl.Series, block: _LabChartBlock) -> bool:
    last = max(min(len(cells) - 2, 1000), 0)  # the very last row may be cut short
    span_s = (_seconds(cells[last]) - _seconds(cells[0])) % 43_200
    return abs(span_s - last * block.step_s) <= 2 * block.step_s + 0.02 * span_s


def _starts_s(blocks: list[_LabChartBlock], notes: list[str]) -> list[float]:
    starts_s, end_s, origin = [], 0.0, blocks[0].began_at
    for number, block in enumerate(blocks, 1):
        began_at = block.began_at
        own_s = (began_at - origin).total_seconds() if began_at and origin else -np.inf
        if number > 1 and own_s < end_s - block.step_s:
            notes.append(
                f"Block {number} is not dated after the one before, so it follows it with no gap."
            )
        starts_s.append(max(own_s, end_s))
        end_s = starts_s[-1] + block.rows * block.step_s
    return starts_s
