"""Draws `processing.findings` in templates."""

import math
from collections.abc import Iterable
from typing import Any

from django import template

from processing.findings import Axis, Block, Cell, Chart, Heatmap, Section, Table
from studies.charts.figures import MomentLink, chart_figure, format_cell, heatmap_figure

register = template.Library()


@register.inclusion_tag("charts/blocks.html")
def show_blocks(blocks: Iterable[Block], link: MomentLink | None = None) -> dict[str, Any]:
    """The page also includes parts/chart_scripts.html."""
    return {"items": [_item(block, link or None) for block in blocks]}


@register.filter
def before_scores(sections: Iterable[Section]) -> list[Section]:
    return [section for section in sections if section.leads]


@register.filter
def after_scores(sections: Iterable[Section]) -> list[Section]:
    return [section for section in sections if not section.leads]


def _item(block: Block, link: MomentLink | None) -> dict[str, Any]:
    item: dict[str, Any] = {"block": block, "size": getattr(block, "size", "full")}
    if isinstance(block, Chart):
        item["figure"] = chart_figure(block, link)
    elif isinstance(block, Heatmap):
        item["figure"] = heatmap_figure(block)
    elif isinstance(block, Table):
        columns = [
            _fitted(axis, [row[at] for row in block.rows]) for at, axis in enumerate(block.columns)
        ]
        item["rows"] = [
            [
                (format_cell(value, column), column.format != "text", _exact(value))
                for value, column in zip(row, columns, strict=True)
            ]
            for row in block.rows
        ]
    return item


def _fitted(column: Axis, values: list[Cell]) -> Axis:
    """A column of whole numbers, such as times in whole seconds, needs no decimals."""
    fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
    whole = column.format == "number" and not fractions
    return column.model_copy(update={"format": "integer"}) if whole else column


def _exact(value: Cell) -> str:
    """A number as JSON, for the table's CSV: what is shown has been rounded. Text needs none."""
    if isinstance(value, str):
        return ""
    return f"{value:.10g}" if value is not None and math.isfinite(value) else "null"
