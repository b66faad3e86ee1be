"""Whether measures differ between conditions or groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from processing.analysis import apa, methods_text
from processing.analysis.background import Background
from processing.analysis.epochs import find_epochs
from processing.analysis.event_scores import EventScores, require_values, score
from processing.analysis.events import find_events
from processing.analysis.factors import Predictors, find_predictors, omissions_table
from processing.analysis.figures import mean_blocks
from processing.analysis.measure_tests import UNEQUAL_BASELINE, MeasureTests
from processing.analysis.quantities import chosen_quantities
from processing.analysis.r_script import comparison_script
from processing.analysis.responses import MOST_CURVES, MeanResponses
from processing.analysis.result import AnalysisReport, AnalysisResult, Columns, as_json
from processing.analysis.sentences import paragraph, screen_paragraph, term_words
from processing.analysis.settings import EVERY_MEASURE, ComparisonSettings
from processing.analysis.tables import apa_table, effect_cells, tables_of
from processing.analysis.trial_table import (
    attribute_column,
    measure_column,
    trial_table,
    unmeasured_table,
)
from processing.citations import references
from processing.confounds import Cause, find_confounds
from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.findings import Block, Section
from processing.inference.p_values import discovery_adjusted
from processing.schedule import Slot
from processing.study import Study, TrialRole
from processing.wording import listed
from processing.workspace import Workspace


def answer(
    study: Study, settings: ComparisonSettings, background: Background, workspace: Workspace
) -> AnalysisResult:
    quantities = chosen_quantities(Outline.of(study), settings.measure)
    screen = len(quantities) > 1 and (settings.measure == EVERY_MEASURE or quantities[-1].channel)
    events = find_events(study, settings, background)
    predictors = find_predictors(events, settings)
    scores = score(events, quantities, settings, workspace.part(0, 0.8), change_ratings=not screen)
    workspace.progress.advance(0.8, "Testing")
    measures, untested = _testable(scores, predictors, settings, bool(screen))
    scores = [each.scores for each in measures]

    found = _screened(measures) if screen else _in_full(measures, background, workspace)
    if untested:
        found["sections"].append(Section(title="", blocks=unmeasured_table(untested)))
    table = trial_table(events, scores, settings, workspace)
    columns = _add_predictors(table, measures)
    script = comparison_script(
        {measure_column(m.scores): m for m in measures}, columns, bool(screen)
    )
    what = (
        "Every measure" if screen else "Ratings" if len(measures) > 1 else scores[0].quantity.label
    )
    by = listed(map(term_words, predictors.factors)) if predictors.factors else ""
    methods = methods_text.measurement(events, scores, settings, background)
    methods["Statistics"] = methods_text.tests(measures, bool(screen), found.pop("over_time"))
    report = AnalysisReport(
        title=f"{what} by {by}" if by else f"{what} against its baseline",
        warnings=list(dict.fromkeys(_warnings(measures))),
        methods=methods,
        references=references(methods),
        script=script,
        groups={each.scores.quantity.key: each.groups for each in measures},
        measures=[each.quantity.key for each in scores],
        attributes=[*sorted(predictors.attributes), *predictors.covariates],
        fewest_people=min(each.fewest_people(not screen) for each in measures),
        **found,
    )
    return AnalysisResult(report, table)


def _testable(
    scores: Sequence[EventScores],
    predictors: Predictors,
    settings: ComparisonSettings,
    screen: bool,
) -> tuple[list[MeasureTests], list[EventScores]]:
    """One measure of many that cannot be tested is set aside, with the reason as its problem."""
    measures, untested, refusals = [], [], []
    for each in scores:
        tested = MeasureTests(each, predictors, settings)
        try:
            require_values(each)
            tested.require_a_test()
            if screen and not tested.effects:
                raise InputError("Too few people have it in every cell for an ANOVA.")
            measures.append(tested)
        except InputError as refusal:
            refusals.append(refusal)
            untested.append(replace(each, problem=each.problem or str(refusal)))
    if not measures:
        raise refusals[0]
    return measures, untested


def _in_full(
    measures: Sequence[MeasureTests], background: Background, workspace: Workspace
) -> dict[str, Any]:
    sections, numbers, over_time = [], [], list[str]()
    for tested in measures:
        quantity, own = tested.scores.quantity, tested.numbers()
        blocks: list[Block] = [*mean_blocks(tested), *tables_of(tested)]
        drawable = len(tested.cells) <= MOST_CURVES
        events, settings = tested.predictors.events, tested.settings
        if drawable and (epochs := find_epochs(events, quantity, settings, workspace)):
            responses = MeanResponses(tested, epochs)
            if np.isfinite(responses.curves).any():
                blocks = [*responses.blocks(), *blocks, *responses.table()]
                own["spans"] = as_json(responses.spans)
                over_time += [epochs.label] * bool(responses.pairs)
        blocks += omissions_table([*background.exclusions, *tested.left_out])
        sections.append(Section(title=quantity.label, blocks=blocks))
        numbers.append(own)
    return {
        "sentences": [paragraph(each) for each in measures],
        "sections": sections,
        "numbers": numbers[0] | ({"measures": numbers} if len(numbers) > 1 else {}),
        "over_time": over_time,
    }


def _screened(measures: Sequence[MeasureTests]) -> dict[str, Any]:
    """Every term of every measure's ANOVA is one family."""
    tests = [(tested, effect) for tested in measures for effect in tested.effects]
    adjusted = discovery_adjusted([effect.p for _, effect in tests]).tolist()
    ranked = sorted(zip(tests, adjusted, strict=True), key=lambda each: each[0][1].p)
    table = apa_table(
        "ANOVA of every measure: for these stimuli",
        ["Measure", "Effect", "F", "df", "p", "q", "η²G", "People"],
        (
            [
                tested.scores.quantity.label,
                *effect_cells(effect),
                apa.p_value(q),
                apa.bounded(effect.ges or 0, 3),
                tested.participants,
            ]
            for (tested, effect), q in ranked
        ),
        "Go by q, which holds the false discovery rate over the whole table. Analyse a measure "
        "alone for its figures, contrasts and mixed model, and for who was left out.",
        words=2,
    )
    clear = [
        (tested.scores.quantity.words, effect, q) for (tested, effect), q in ranked if q < apa.ALPHA
    ]
    effects = [
        {"measure": tested.scores.quantity.key, **as_json(effect), "q": q}
        for (tested, effect), q in ranked
    ]
    numbers = {
        "participants": max(each.participants for each in measures),
        "trials": max(each.trials for each in measures),
    }
    return {
        "sentences": [screen_paragraph(clear, len(tests), len(measures))],
        "sections": [Section(title="", blocks=[table])],
        "numbers": numbers | {"effects": effects, "contrasts": [], "mixed": None},
        "over_time": [],
    }


def _add_predictors(table: Columns, measures: Sequence[MeasureTests]) -> dict[str, str]:
    """Puts in what else the tests used, and gives the column of each factor and covariate."""
    predictors, scores = measures[0].predictors, [each.scores for each in measures]
    columns = {name: attribute_column(name, scores) for name in predictors.covariates}
    for name, labels in predictors.factors.items():
        column = attribute_column(name, scores) if name in predictors.attributes else name
        columns[name] = column if np.array_equal(table[column], labels) else f"{column}.group"
        table[columns[name]] = labels
    for tested in measures:
        if tested.scores.difference is not None and tested.baseline_tests_difference:
            table[f"{measure_column(tested.scores)}.difference"] = tested.scores.difference
    return columns


def _warnings(measures: Sequence[MeasureTests]) -> Iterator[str]:
    for tested in measures:
        yield from tested.scores.notes
    tested = measures[0]
    yield from _confounds(tested)
    moved = any(test.p_adjusted < apa.ALPHA for test in tested.against_baseline)
    if moved and tested.settings.baseline == "rest" and _rest_is_first(tested):
        yield (
            "Rest came before every trial, so drift alone, such as electrodes settling, can move a "
            "measure from its baseline. A baseline just before each onset holds less of it."
        )
    if (
        len(measures) == 1
        and tested.scores.difference is not None
        and not tested.baseline_is_comparable
    ):
        yield f"{UNEQUAL_BASELINE} The conditions can still be compared."


def _rest_is_first(tested: MeasureTests) -> bool:
    events = tested.predictors.events
    return all(
        trial.onset_s < events.time_s[rows].min()
        for visit, rows in events.by_visit.items()
        for trial in visit.trials
        if trial.role is TrialRole.BASELINE
    )


def _confounds(tested: MeasureTests) -> Iterator[str]:
    """A fixed order makes any drift look like an effect, which no test of these trials can undo."""
    predictors, events = tested.predictors, tested.predictors.events
    lengths_matter = tested.settings.end_s is None and tested.scores.quantity.channel
    shown = [(v, t) for v in events.study.visits for t in v.trials if t.role is TrialRole.STIMULUS]
    slots = [Slot.of(*each) for each in shown]
    for name in sorted(
        predictors.factors.keys() & {"condition", "stimulus"} - predictors.attributes
    ):
        labels = {e.trial: getattr(e.trial, name) for e in events.each}
        for confound in find_confounds(slots, [labels.get(trial, "") for _, trial in shown]):
            if lengths_matter or confound.cause is not Cause.LENGTH:
                yield confound.warning(name)
