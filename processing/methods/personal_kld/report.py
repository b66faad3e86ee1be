"""The study's findings: the paper's tables, and who got which features."""

from collections.abc import Sequence

import numpy as np

from processing.evaluation.contract import Report
from processing.evaluation.folds import CannotFit
from processing.evaluation.metrics import confusion, precisions, recalls
from processing.evaluation.outcome import Outcome
from processing.evaluation.overview import heading
from processing.evaluation.protocols import Protocol
from processing.evaluation.statistics import estimates
from processing.features.table import FeatureTable
from processing.findings import Axis, Block, Cell, Chart, Heatmap, Section, Table, Track
from processing.methods.personal_kld import PersonalKldSettings
from processing.methods.personal_kld.cohort import ALL_FEATURES, LDA, ONE_FEATURE, QDA
from processing.methods.personal_kld.person_report import person_blocks
from processing.methods.personal_kld.screening import negative_class, screen
from processing.methods.reporting import (
    by_person,
    cap_notes,
    cells,
    marks,
    share_bars,
    titled,
)
from processing.missing_values import mean
from processing.signals import Floats, Ints

_RATES = ("Accuracy", "Sensitivity", "Specificity", "PPV", "NPV")
_BY_FEATURES = {"Selected features": "model", ALL_FEATURES: ALL_FEATURES, ONE_FEATURE: ONE_FEATURE}
_BY_CLASSIFIER = {"Network": "model", LDA: LDA, QDA: QDA}


def findings(
    table: FeatureTable,
    outcomes: Sequence[Outcome],
    settings: PersonalKldSettings,
    protocol: Protocol,
) -> Report:
    sections, figures = [], {}
    notes = cap_notes(outcomes, settings.max_training_windows)
    tracks: list[Track] = []
    published = protocol is Protocol.AS_PUBLISHED
    for outcome in outcomes:
        tested = np.sort(np.concatenate([fold.test for fold, _ in outcome.folds]))
        people = dict(by_person(outcome.windows, tested))
        study: dict[str, list[Block]] = {
            "The paper's comparisons": [
                _rates_table("By the network's features", outcome, _BY_FEATURES),
                _rates_table("By classifier, on the selected features", outcome, _BY_CLASSIFIER),
            ],
            "Features": [
                *_choices(table, outcome, list(people)),
                _outlier_effect(table, outcome, people, published),
            ],
        }
        sections += [
            Section(title=titled(t, outcome, outcomes), blocks=b) for t, b in study.items()
        ]
        figures[titled("Features selected", outcome, outcomes)] = float(
            np.mean([len(found.details.selected) for _, found in outcome.folds])
        )
        negative = outcome.truth == negative_class(outcome.target.dimensions)
        for person, rows in people.items():
            try:
                found = screen(table.values[rows], negative[rows], settings.outlier_coverage)
            except CannotFit:  # scored by a model of other people, with little data of their own
                continue
            title = titled("Features and outliers", outcome, outcomes)
            blocks = person_blocks(table, outcome, rows, found, published)
            sections.append(Section(title=title, blocks=blocks, participant=person))
            outliers, name = rows[found.outliers], titled("Outlier windows", outcome, outcomes)
            tracks += marks(name, outcome.windows, outliers, np.ones(len(outliers)))
        notes += _confounds(outcome, people) + _below_chance(outcome, protocol)
    return Report(sections, tracks, list(dict.fromkeys(notes)), figures)


def _confounds(outcome: Outcome, people: dict[str, Ints]) -> list[str]:
    trials = outcome.windows.trial_index
    single = sum(
        any(len(set(trials[rows][outcome.truth[rows] == label])) == 1 for label in (0, 1))
        for rows in people.values()
    )
    note = (
        f"For {single} of {len(people)} participants a class comes from a single trial, so it "
        "cannot be told apart from the time of day or a drifting sensor."
    )
    return [note] if single else []


def _below_chance(outcome: Outcome, protocol: Protocol) -> list[str]:
    found = estimates(outcome.scores()).get("balanced_accuracy")
    if protocol is not Protocol.PERSONAL or not found or found.high is None or found.high >= 0.5:
        return []
    return [
        "The model is clearly worse than a guess. That can happen when levels drift through a "
        "visit and the classes alternate: a held-out trial then resembles its neighbours in time, "
        "which are of the other class. Testing on unseen people does not have this trap."
    ]


def _rates_table(title: str, outcome: Outcome, predictors: dict[str, str]) -> Table:
    negative = negative_class(outcome.target.dimensions)
    order = [negative, 1 - negative]
    rows: list[list[Cell]] = []
    for name, key in predictors.items():
        counts = [
            confusion(outcome.truth[own], outcome.predicted[key][own], 2)
            for _, own in by_person(outcome.windows, outcome.rows)
        ]
        rates = [[c.trace() / c.sum(), *recalls(c)[order], *precisions(c)[order]] for c in counts]
        rows.append([name, *cells(mean(np.array(rates)))])
    return Table(
        title=title,
        note="Means over participants. Sensitivity and positive predictive value (PPV) are of "
        f"“{outcome.target.classes[negative]}”; specificity and negative predictive value (NPV) "
        f"of “{outcome.target.classes[1 - negative]}”.",
        columns=[Axis(format="text"), *(Axis(label=rate, format="percent") for rate in _RATES)],
        rows=rows,
    )


def _choices(table: FeatureTable, outcome: Outcome, people: list[str]) -> list[Block]:
    chosen: dict[str, list[Floats]] = {person: [] for person in people}
    for fold, found in outcome.folds:
        for person in set(outcome.windows.participant[fold.test].tolist()):
            chosen[person].append(
                np.isin(np.arange(len(table.columns)), found.details.selected) * 1.0
            )
    shares = np.array([np.mean(own, axis=0) for own in chosen.values()])
    order = np.argsort(-shares.mean(axis=0), kind="stable")
    labels = [table.columns[place].label for place in order]
    axis = Axis(label="Share of folds", format="percent", limits=(0, 1))
    overall = Chart(
        title="How often each feature was selected",
        note="Means over participants, with 95% intervals.",
        x=Axis(format="text"),
        y=axis,
        series=[share_bars("Selected", dict(zip(labels, shares.T[order].tolist(), strict=True)))],
        horizontal=True,
        size="full",
    )
    each = Heatmap(
        title="Who got which features",
        x=heading("Participant"),
        y=Axis(format="text"),
        z=axis,
        columns=list(people),
        rows=list(labels),
        values=[cells(row) for row in shares.T[order]],
        size="full",
        individual=True,
    )
    return [overall, each]


def _outlier_effect(
    table: FeatureTable, outcome: Outcome, people: dict[str, Ints], published: bool
) -> Chart:
    answers = np.full((2, *table.values.shape), np.nan)
    for fold, found in outcome.folds:
        answers[:, fold.test] = found.details.before, found.details.after
    series = []
    for name, own in zip(("Before removal", "After removal"), answers, strict=True):
        right = np.where(np.isnan(own), np.nan, own == outcome.truth[:, None])
        accuracies = np.array([mean(right[rows]) for rows in people.values()])
        shares = {column.label: cells(accuracies[:, n]) for n, column in enumerate(table.columns)}
        series.append(share_bars(name, shares))
    return Chart(
        title="Each feature alone, before and after outlier removal",
        note="A linear discriminant on one feature; means over participants. "
        + (
            "As in the paper, the outliers leave the test windows too."
            if published
            else "Outliers leave the training windows only."
        ),
        x=Axis(format="text"),
        y=Axis(label="Accuracy", format="percent", limits=(0, 1)),
        series=series,
        horizontal=True,
        size="full",
    )
