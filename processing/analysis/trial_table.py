"""A row for each trial or event: who, what and when, its ratings and features, and quality."""

from collections.abc import Sequence

import numpy as np

from processing.analysis import methods_text
from processing.analysis.background import Background
from processing.analysis.event_scores import EventScores, score
from processing.analysis.events import Events, find_events
from processing.analysis.quantities import list_quantities
from processing.analysis.result import AnalysisReport, AnalysisResult, Columns
from processing.analysis.settings import EventSettings, TrialTableSettings
from processing.analysis.stretches import window_stretches
from processing.citations import references
from processing.evaluation.outline import Outline
from processing.features.clean import clean
from processing.features.measure import best_piece
from processing.features.table import channel_label
from processing.findings import Axis, Block, Cell, Section, Table
from processing.signals import Floats
from processing.study import Study
from processing.workspace import Workspace

_SHOWN_ROWS, _SHOWN_COLUMNS = 60, 24
_OWN_COLUMNS = {
    "participant": "The participant's code.",
    "visit": "The visit's name.",
    "order": "The trial's place in its visit, from 1.",
    "stimulus": "The stimulus's code.",
    "condition": "The trial's condition.",
    "event": "The label of the marker, moment or event in the video.",
    "emotion": "The emotion that the participant named.",
    "onset_s": "The onset or event, on the visit's clock.",
    "start_s": "Where the measured window starts, on the visit's clock.",
    "end_s": "Where the measured window ends.",
}


def trial_table(
    events: Events,
    scores: Sequence[EventScores],
    settings: EventSettings,
    workspace: Workspace,
) -> Columns:
    spans_s = np.array(
        [
            (own[0].start_s, own[-1].end_s) if (own := event.stretches) else (np.nan, np.nan)
            for event in events.each
        ]
    ).round(6)
    timed = np.array([event.trial.timed for event in events.each], bool)
    spans_s[~timed] = np.nan
    own_columns = events.labels | {
        "order": events.order,
        "emotion": np.array([event.trial.emotion for event in events.each], str),
        "onset_s": np.where(timed, events.time_s.round(6), np.nan),
        "start_s": spans_s[:, 0],
        "end_s": spans_s[:, 1],
    }
    unused = {name for name in ("event", "emotion") if not any(own_columns[name])}
    columns: Columns = {name: own_columns[name] for name in _OWN_COLUMNS if name not in unused}
    for name in events.attributes.names:
        columns[attribute_column(name, scores)] = events.attributes.texts(name, events.people)
    columns |= {measure_column(each): each.values for each in scores}
    for channel in dict.fromkeys(filter(None, (each.quantity.channel for each in scores))):
        columns[f"{channel}.quality"] = _quality(events, channel, settings, workspace)
    return columns


def measure_column(scores: EventScores) -> str:
    key = scores.quantity.key
    return f"rated.{key}" if key in _OWN_COLUMNS else key


def attribute_column(name: str, scores: Sequence[EventScores]) -> str:
    taken = name in _OWN_COLUMNS or any(name == each.quantity.key for each in scores)
    return f"participant.{name}" if taken else name


def _quality(events: Events, channel: str, settings: EventSettings, workspace: Workspace) -> Floats:
    spans = window_stretches(events)
    start_s, end_s = np.array([each[2:] for each in spans.stretches]).T
    found = np.zeros(len(start_s))
    for visit, rows in events.by_visit.items():
        own = np.arange(*np.searchsorted(spans.owner, [rows[0], rows[-1] + 1]))
        pieces = events.study.pieces(visit, channel)
        owner = best_piece(pieces, start_s[own], end_s[own])
        for number in np.unique(owner[owner >= 0]):
            cleaned = clean(pieces[number], visit.signals, workspace, settings)
            for row in own[owner == number]:
                # Quality is known by the second, and a short window may hold no second's start.
                found[row] = cleaned.score(
                    start_s[row] - 0.5, max(end_s[row], start_s[row] + 1) - 0.5
                )
    return spans.means(found).round(3)


def answer(
    study: Study, settings: TrialTableSettings, background: Background, workspace: Workspace
) -> AnalysisResult:
    events = find_events(study, settings, background)
    quantities = list_quantities(Outline.of(study), settings.features)
    every = score(events, quantities, settings, workspace)
    scores = [each for each in every if not each.problem]
    columns = trial_table(events, scores, settings, workspace)
    people = np.unique(events.people).tolist()
    shown = list(columns)[:_SHOWN_COLUMNS]
    blocks: list[Block] = [
        Table(
            title="The first rows",
            note=f"“Download” gives all {len(events):,} rows and {len(columns):,} columns.",
            individual=True,
            columns=[
                Axis(
                    label=name.capitalize() if name == "participant" else name,
                    format="text" if columns[name].dtype.kind == "U" else "number",
                )
                for name in shown
            ],
            rows=[
                [None if cell != cell else cell for cell in row]
                for row in zip(*(columns[n][:_SHOWN_ROWS].tolist() for n in shown), strict=True)
            ],
        ),
        _dictionary(columns, scores),
        *unmeasured_table(every),
    ]
    methods = methods_text.measurement(events, scores, settings, background)
    report = AnalysisReport(
        title="Trial table",
        sentences=[],
        sections=[Section(title="The table", blocks=blocks)],
        methods=methods,
        references=references(methods),
        numbers={"participants": len(people), "trials": len(events), "columns": list(columns)},
        measures=[each.quantity.key for each in scores],
        attributes=events.attributes.names,
        groups={},
        fewest_people=1,
    )
    return AnalysisResult(report, columns)


def unmeasured_table(scores: Sequence[EventScores]) -> list[Block]:
    rows: list[list[Cell]] = [
        [each.quantity.label, each.problem] for each in scores if each.problem
    ]
    columns = [Axis(label=label, format="text") for label in ("Measure", "Why")]
    return [Table(title="Measures without values", columns=columns, rows=rows)] if rows else []


def _dictionary(columns: Columns, scores: Sequence[EventScores]) -> Table:
    about = {name: ["", words] for name, words in _OWN_COLUMNS.items()}
    for each in scores:
        feature, channel = each.quantity.feature, each.quantity.channel
        definition = feature.definition if feature else "The mean over the window."
        about[measure_column(each)] = [each.unit, f"{each.quantity.label}. {definition}"]
        if channel:
            trusted = f"{channel_label(channel)}: the share of the window that can be trusted."
            about[f"{channel}.quality"] = ["0 to 1", trusted]
    return Table(
        title="What each column holds",
        columns=[Axis(label=label, format="text") for label in ("Column", "Unit", "Definition")],
        rows=[[name, *about.get(name, ["", "The participant's attribute."])] for name in columns],
    )
