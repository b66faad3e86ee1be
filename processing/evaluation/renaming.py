"""A result under the codes that its participants have been given since it was made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from processing.evaluation.result import Predictions, Result
from processing.evaluation.summary import Summary
from processing.findings import Axis, Block, Chart, ChartSeries, Heatmap, Section, Table, Track

_PEOPLE = "Participant"  # all that marks an axis of codes in a stored result
Value = TypeVar("Value")


@dataclass(frozen=True)
class Renaming:
    codes: Mapping[str, str]  # then, to now: only those that differ

    def now(self, code: Any) -> Any:
        return self.codes.get(code, code)

    def then(self, code: str) -> str:
        """Of someone who is in the result."""
        return next((then for then, now in self.codes.items() if now == code), code)

    def label(self, text: str) -> str:
        """A code, alone or leading as in “P03, fold 2”."""
        code, comma, rest = text.partition(", ")
        return self.now(code) + comma + rest

    def keys(self, by_label: Mapping[str, Value]) -> dict[str, Value]:
        return {self.label(text): value for text, value in by_label.items()}

    def settings(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {**settings, "participants": list(map(self.now, settings["participants"]))}

    def result(self, result: Result) -> Result:
        return replace(
            result,
            summary=self.summary(result.summary),
            predictions=self.predictions(result.predictions),
            sections=tuple(self.sections(result.sections)),
            tracks=tuple(self.tracks(result.tracks)),
            twin=result.twin and self.result(result.twin),
            others=tuple(map(self.result, result.others)),
            unrated=result.unrated and self.predictions(result.unrated),
        )

    def summary(self, summary: Summary) -> Summary:
        if not self.codes:
            return summary
        changes = {
            "per_participant": list(map(self._theirs, summary.per_participant)),
            "skipped": self.keys(summary.skipped),
            "settings": self.settings(summary.settings),
            "twin": summary.twin and self.summary(summary.twin),
            "others": list(map(self.summary, summary.others)),
        }
        return summary.model_copy(update=changes)

    def predictions(self, rows: Predictions) -> Predictions:
        if not self.codes:
            return rows
        codes, places = np.unique(rows.participant, return_inverse=True)
        return replace(rows, participant=np.array([*map(self.now, codes.tolist())], str)[places])

    def tracks(self, tracks: Iterable[Track]) -> list[Track]:
        return list(map(self._theirs, tracks))

    def sections(self, sections: Iterable[Section]) -> list[Section]:
        return [
            self._theirs(section).model_copy(update={"blocks": [*map(self._block, section.blocks)]})
            for section in sections
        ]

    def _theirs(self, data: Any) -> Any:
        return data.model_copy(update={"participant": self.now(data.participant)})

    def _block(self, block: Block) -> Block:
        if not (self.codes and block.individual):
            return block
        changes: dict[str, Any] = {}
        if isinstance(block, Table):
            changes["rows"] = [[*map(self._cell, block.columns, row)] for row in block.rows]
        elif isinstance(block, Heatmap):
            changes["columns"] = [self._cell(block.x, cell) for cell in block.columns]
            changes["rows"] = [self._cell(block.y, cell) for cell in block.rows]
        elif isinstance(block, Chart):
            changes["series"] = [self._series(block.x, series) for series in block.series]
        return block.model_copy(update=changes)

    def _series(self, axis: Axis, series: ChartSeries) -> ChartSeries:
        changes = {
            "x": [self._cell(axis, cell) for cell in series.x],
            "labels": series.labels and list(map(self.label, series.labels)),
            "moments": series.moments and list(map(self._theirs, series.moments)),
        }
        return series.model_copy(update=changes)

    def _cell(self, axis: Axis, cell: Any) -> Any:
        return self.now(cell) if axis.label == _PEOPLE else cell
