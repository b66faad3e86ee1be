"""Draws `processing.findings` in templates."""

import math
from collections.abc import Iterable
from typing import Any

from django import template

from processing.findings import Block, Cell, Chart, Heatmap, Table
from studies.charts.figures import MomentLink, chart_figure, format_cell, heatmap_figure

register = template.Library()


@register.inclusion_tag("charts/blocks.html")
def show_blocks(blocks: Iterable[Block], link: MomentLink | None = None) -> dict[str, Any]:
    """The page also includes parts/chart_scripts.html."""
    return {"items": [_item(block, link or None) for block in blocks]}


def _item(block: Block, link: MomentLink | None) -> dict[str, Any]:
    item: dict[str, Any] = {"block": block, "size": getattr(block, "size", "full")}
    if isinstance(block, Chart):
        item["figure"] = chart_figure(block, link)
    elif isinstance(block, Heatmap):
        item["figure"] = heatmap_figure(block)
    elif isinstance(block, Table):
        item["rows"] = [
            [
                (format_cell(value, column), column.format != "text", _exact(value))
                for value, column in zip(row, block.columns, strict=True)
            ]
            for row in block.rows
        ]
    return item


def _exact(value: Cell) -> str:
    """A number as JSON, for the table's CSV: what is shown has been rounded. Text needs none."""
    if isinstance(value, str):
        return ""
    return f"{value:.10g}" if value is not None and math.isfinite(value) else "null"
