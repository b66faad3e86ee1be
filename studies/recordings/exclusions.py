"""What reviewers kept out of a study's results, and the words for it in a Methods section."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from processing.kinds import Kind
from processing.wording import listed
from studies.access.models import Study
from studies.catalog.models import Participant, Trial
from studies.pages.wording import counted
from studies.recordings.loading import Included
from studies.recordings.models import Channel, Edit


@dataclass(frozen=True)
class Exclusions:
    """Each entry starts with a participant's code and ends with the reason."""

    people: list[tuple[str, str]]
    trials: list[tuple[str, str]]
    channels: list[tuple[str, str, str]]  # with its name
    without_consent: int
    corrections: int

    @classmethod
    def of(cls, study: Study, rows: Included, kinds: Collection[Kind] = tuple(Kind)) -> Self:
        people = study.participants.filter(consent=Participant.Consent.GIVEN)
        trials = Trial.objects.filter(visit__in=rows.visits)
        channels = Channel.objects.filter(recording__visit__in=rows.visits, kind__in=kinds)
        whose, why = "visit__participant__code", "excluded_reason"
        return cls(
            [*people.exclude(excluded_reason="").values_list("code", why)],
            [*trials.exclude(excluded_reason="").values_list(whose, why)],
            [*channels.exclude(excluded_reason="").values_list(f"recording__{whose}", "name", why)],
            study.participants.filter(consent=Participant.Consent.PENDING).count(),
            Edit.objects.filter(channel__in=rows.channels.filter(kind__in=kinds)).count(),
        )

    @property
    def by_noun(self) -> dict[str, Sequence[tuple[str, ...]]]:
        return {"participant": self.people, "trial": self.trials, "channel": self.channels}

    @property
    def text(self) -> str:
        """It names nobody."""
        told = [counted(len(each), noun) for noun, each in self.by_noun.items() if each]
        if self.without_consent:
            told.append(f"{counted(self.without_consent, 'participant')} who had not consented")
        edits = f" Reviewers made {counted(self.corrections, 'correction')} to beats and artefacts."
        none = "No participant, trial or channel was excluded beforehand."
        text = f"Excluded beforehand: {listed(told)}." if told else none
        return text + edits * bool(self.corrections)
