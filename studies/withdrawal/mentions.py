"""Taking one person's codes and file names out of the text that others' rows hold."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from django.apps import apps

from studies.access.models import AuditEntry, Study
from studies.archives.inventory import rows_of
from studies.catalog.codes import Codes
from studies.catalog.models import Participant
from studies.catalog.withdrawn_codes import unmistakable
from studies.files.models import StoredFile
from studies.jobs.models import LogLine
from studies.recordings.models import Recording
from studies.visits.models import KeptRatings

WITHDRAWAL = "Withdrew a participant"
BLANK = "[withdrawn]"
# Only prose: a stimulus or a condition may share a participant's code, and must keep it.
_PROSE = {
    "access.Study": ["description"],
    "access.AuditEntry": ["detail"],
    "catalog.Participant": ["attributes", "excluded_reason", "former_codes"],
    "catalog.Trial": ["excluded_reason"],
    "files.StoredFile": ["name"],
    "visits.KeptRatings": ["name", "notes"],
    "jobs.Job": ["title", "arguments", "activity", "message"],
    "quality.Preprocessing": ["withheld"],
    "recordings.Channel": ["excluded_reason"],
    "recordings.Recording": ["name", "notes"],
    "screening.Comment": ["text"],
    "screening.Scene": ["name"],
    "sharing.ShareLink": ["label"],
}
_INTRODUCED = r"(?:participant|subject|person|sub)[ _-]?0*"


def codes_of(participant: Participant) -> set[str]:
    """With those that they had before, unless someone else has taken these since."""
    earlier = {*participant.former_codes, *participant.inputs.values_list("code", flat=True)}
    taken = Codes.of(participant.study.participants.exclude(pk=participant.pk))
    return {code for code in earlier if code not in taken} | {participant.code}


def file_names(study: Study) -> set[str]:
    """Those that are gone after a person has been deleted were theirs alone."""
    return {
        name
        for model in (StoredFile, Recording, KeptRatings)
        for name in rows_of(model, study).values_list("name", flat=True)
    }


def naming(study: Study, codes: Collection[str], texts: Mapping[int, str]) -> set[int]:
    """The keys of the texts in which one of the codes stands."""
    clear = unmistakable(study, codes)
    others = study.participants.exclude(code__in=codes).values_list("code", flat=True)
    words = _Words(list(clear), set(codes) - clear, list(others))
    return {key for key, text in texts.items() if words.blanked(text) != text}


def scrub(study: Study, codes: Collection[str], names: Collection[str] = ()) -> None:
    """Call it once the person's own rows are gone."""
    others = list(study.participants.values_list("code", flat=True))
    clear = unmistakable(study, codes)
    sure = _Words([*clear, *names], set(codes) - clear, others)
    for label, fields in _PROSE.items():
        model = apps.get_model(label)
        rows = rows_of(model, study)
        if model is AuditEntry:
            rows = rows.exclude(action=WITHDRAWAL)
        for pk, *values in rows.values_list("pk", *fields):
            if (cleaned := sure.blanked(values)) != values:
                changes = zip(map(model._meta.get_field, fields), cleaned, strict=True)
                rows.filter(pk=pk).update(**{f.name: _fitted(text, f) for f, text in changes})
    # A log can spare a line, so one that merely might mean them goes too.
    possible = _Words([*codes, *names], set(codes) - clear, others)
    for pk, text in rows_of(LogLine, study).values_list("pk", "text"):
        if possible.blanked(text) != text:
            LogLine.objects.filter(pk=pk).delete()


def _fitted(value: Any, field: Any) -> Any:
    return value[: field.max_length] if isinstance(value, str) else value


class _Words:
    """Whole words in any case. `introduced` count only after a word such as “participant”."""

    def __init__(self, words: list[str], introduced: Collection[str], spared: list[str]) -> None:
        theirs = [re.escape(word) for word in sorted(words, key=len, reverse=True)]
        theirs += [_INTRODUCED + re.escape(word) for word in introduced]
        sought = [word.casefold() for word in (*words, *introduced)]
        # Another's code may hold theirs, as “P1-b” does “P1”, or differ from it only in case.
        longer = [code for code in spared if any(word in code.casefold() for word in sought)]
        kept = "|".join(map(re.escape, sorted(longer, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(
            rf"(?<![^\W_])(?:(?P<kept>{kept})|(?i:{'|'.join(theirs)}))(?![^\W_])"
        )

    def blanked(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._pattern.sub(lambda found: found["kept"] or BLANK, value)
        if isinstance(value, list):
            return [self.blanked(item) for item in value]
        if isinstance(value, dict):
            return {key: self.blanked(item) for key, item in value.items()}
        return value
