"""Whether a measure goes with another within people, or with a score between them."""

from processing.analysis import apa, methods_text
from processing.analysis.background import Background, named
from processing.analysis.event_scores import require_values, score
from processing.analysis.events import find_events
from processing.analysis.factors import omissions_table
from processing.analysis.quantities import quantity_named
from processing.analysis.r_script import script_of
from processing.analysis.relation.between import between_people
from processing.analysis.relation.within import within_people
from processing.analysis.result import AnalysisReport, AnalysisResult, as_json
from processing.analysis.settings import RelationSettings
from processing.analysis.tables import apa_table
from processing.analysis.trial_table import trial_table
from processing.citations import references
from processing.errors import InputError
from processing.evaluation.outline import Outline
from processing.findings import Section
from processing.names import fold
from processing.study import Study
from processing.workspace import Workspace


def answer(
    study: Study, settings: RelationSettings, background: Background, workspace: Workspace
) -> AnalysisResult:
    outline, events = Outline.of(study), find_events(study, settings, background)
    events = events.tiled(settings.window_s) if settings.window_s else events
    quantities, names = [quantity_named(outline, settings.measure)], events.attributes.names
    between = settings.against not in outline.dimensions and fold(settings.against) in map(
        fold, names
    )
    if not between:
        quantities.append(quantity_named(outline, settings.against, names))
    if len(set(quantities)) < len(quantities):
        raise InputError("Choose two different measures to relate.")
    if settings.window_s and any(each.is_response for each in quantities):
        raise InputError(
            "An event-related response is scored once for each event, so it cannot be cut into "
            "windows. Clear the windows, or use a feature such as the phasic mean."
        )
    if settings.minus and not between:
        raise InputError("Conditions can be subtracted only against a participant's score.")
    scores = [
        require_values(each) for each in score(events, quantities, settings, workspace, between)
    ]
    if between:
        found = between_people(
            events, scores[0], named(settings.against, names, "attribute"), settings
        )
    else:
        found = within_people(events, *scores)

    table = apa_table(
        "Correlation " + ("between people" if between else "within people"),
        ["Test", "r", "95% CI", "t", "df", "p"],
        (
            [name, apa.bounded(c.r), apa.r_interval(c), apa.fixed(c.t), c.df, apa.p_value(c.p)]
            for name, c in found.tests.items()
        ),
    )
    blocks = [*found.charts, table, *omissions_table([*background.exclusions, *found.left_out])]
    methods = methods_text.measurement(events, scores, settings, background)
    if settings.window_s:
        methods["Measures"] += f" That span was cut into windows of {settings.window_s:g} s."
    methods["Statistics"] = f"{found.method} Tests were two-sided, at α = .05."
    numbers = {
        "participants": len(found.people),
        "trials": int(found.rows.sum()),
        "level": "between" if between else "within",
        "correlations": [{"test": name, **as_json(each)} for name, each in found.tests.items()],
    }
    report = AnalysisReport(
        title=f"{quantities[0].label} against {found.other}",
        sentences=[found.sentence],
        warnings=[note for each in scores for note in each.notes],
        sections=[Section(title="", blocks=blocks)],
        methods=methods,
        references=references(methods),
        script=script_of(found.script),
        numbers=numbers,
        measures=[each.key for each in quantities],
        attributes=[named(settings.against, names, "attribute")] if between else [],
        fewest_people=min(each.participants for each in found.tests.values()),
        groups={each.key: [found.people] for each in quantities},
    )
    return AnalysisResult(report, trial_table(events, scores, settings, workspace))
