"""From the names of what to compare to a design, and who is left out of it and why."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from processing.analysis.background import WHOLE_PERSON, Omission, named
from processing.analysis.event_scores import EventScores
from processing.analysis.events import Events
from processing.analysis.settings import ComparisonSettings
from processing.errors import InputError
from processing.findings import Axis, Block, Cell, Table
from processing.inference.design import Design
from processing.names import natural_key
from processing.signals import Floats, Mask, Texts

OF_TRIALS = ("condition", "stimulus", "visit", "event")


@dataclass(frozen=True, eq=False)
class Predictors:
    """One entry an event. An empty label and NaN are missing."""

    events: Events
    factors: Mapping[str, Texts]
    covariates: Mapping[str, Floats]
    attributes: frozenset[str]  # the factors that are the participants' attributes

    def reasons(self, scores: EventScores) -> Texts:
        """Why each event cannot be used; empty where it can."""
        reasons = np.where(np.isnan(scores.values), scores.reasons, "")
        for name, labels in self.factors.items():
            reasons = np.where(labels == "", f"The {name} is not given.", reasons)
        for name, values in self.covariates.items():
            reasons = np.where(np.isnan(values), f"The {name} is not given.", reasons)
        return reasons

    def usable(self, scores: EventScores) -> Mask:
        return np.asarray(self.reasons(scores) == "")

    def design(self, values: Floats, rows: Mask) -> Design:
        if len(np.unique(self.events.people[rows])) < 2:
            raise InputError(
                "Fewer than two participants have a value and all that is compared. The tests "
                "are over people, so they need more."
            )
        return Design.of(
            values[rows],
            self.events.people[rows],
            self.events.labels["stimulus"][rows],
            {name: labels[rows] for name, labels in self.factors.items()},
            {name: numbers[rows] for name, numbers in self.covariates.items()},
        )


def find_predictors(events: Events, settings: ComparisonSettings) -> Predictors:
    given = [name for name in OF_TRIALS if any(events.labels[name])]
    varied = [name for name in given if len(set(events.labels[name].tolist()) - {""}) > 1]
    choices = [*given, *events.attributes.names]
    if settings.at_onsets and "event" in settings.by and "event" not in choices:
        raise InputError("To compare events, lock to markers, moments or events in the videos.")
    names = [named(name, choices, "factor or attribute") for name in settings.by]
    if not names:
        usual = ("condition", "stimulus") if settings.at_onsets else ("event",)
        names = [name for name in usual if name in varied][:1]
    factors = {
        name: events.labels[name]
        if name in given
        else events.attributes.groups(name, events.people)
        for name in names
    }
    covariates = {
        name: events.attributes.numbers(name, events.people)
        for typed in settings.covariates
        for name in [named(typed, events.attributes.names, "attribute")]
    }
    if twice := factors.keys() & covariates.keys():
        raise InputError(f"“{min(twice)}” can be compared or allowed for, but not both.")
    return Predictors(events, factors, covariates, frozenset(factors.keys() - set(given)))


def omissions(people: Texts, reasons: Texts) -> list[Omission]:
    trials = Counter(people.tolist())
    lost = Counter(
        zip(people[reasons != ""].tolist(), reasons[reasons != ""].tolist(), strict=True)
    )
    return [
        Omission(
            who, WHOLE_PERSON if count == trials[who] else f"{count} of {trials[who]} trials", why
        )
        for (who, why), count in lost.items()
    ]


def omissions_table(found: Iterable[Omission]) -> list[Block]:
    rows: list[list[Cell]] = [
        list(each) for each in sorted(found, key=lambda each: natural_key(each[0]))
    ]
    columns = [Axis(label=label, format="text") for label in ("Participant", "Left out", "Why")]
    table = Table(title="Who was left out", columns=columns, rows=rows, individual=True)
    return [table] if rows else []
