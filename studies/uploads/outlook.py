"""What a batch would add as it stands."""

from dataclasses import dataclass
from typing import Any

from processing.layouts.answers import Content
from processing.names import natural_key
from studies.catalog.codes import Codes
from studies.uploads.models import Batch, Item


@dataclass(frozen=True)
class Outlook:
    ready: int
    blocked: int
    left_out: int
    new_participants: list[str]
    new_stimuli: list[str]


def outlook(batch: Batch) -> Outlook:
    items = list(
        Item.objects.filter(file_set__batch=batch).prefetch_related("file_set").defer("extents")
    )
    wanted = [item for item in items if item.wanted and item.file_set.content != Content.NOTHING]
    ready = [item for item in wanted if not item.obstacle]
    people = [item.participant for item in ready if item.participant]
    people += [code for item in ready if not item.participant for code in item.people]
    stimuli = [
        item.stimulus
        for item in ready
        if item.stimulus and item.file_set.content != Content.RATINGS
    ]
    stimuli = [code for item in ready for code in item.stimuli] + stimuli
    return Outlook(
        len(ready),
        len(wanted) - len(ready),
        len(items) - len(wanted),
        _unknown(people, batch.study.participants),
        _unknown(stimuli, batch.study.stimuli),
    )


def _unknown(codes: list[str], rows: Any) -> list[str]:
    known, new = Codes.of(rows), Codes(())
    return sorted({new.learn(code) for code in codes if code not in known}, key=natural_key)
