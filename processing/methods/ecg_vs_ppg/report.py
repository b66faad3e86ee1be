"""The plain answer to "can the pulse replace the ECG?", and the findings behind it."""

from collections.abc import Sequence

import numpy as np

from processing.evaluation.contract import Report
from processing.evaluation.outcome import Outcome
from processing.evaluation.protocols import Protocol
from processing.evaluation.statistics import mean_scores, paired_test, scores_by_person
from processing.features.definitions import Feature
from processing.findings import Block, Section, Text
from processing.methods.ecg_vs_ppg import EcgVsPpgSettings, agreement_report, state_report
from processing.methods.ecg_vs_ppg.agreement import TOLERANCE_BPM, Agreement, agreement, episodes
from processing.methods.ecg_vs_ppg.classifiers import answered
from processing.methods.ecg_vs_ppg.importance import importances
from processing.methods.ecg_vs_ppg.measures import ECG, ECG_ALIKE, PULSE, Measures
from processing.methods.reporting import by_person, cap_notes, clarity, marks, titled
from processing.workspace import Progress

_BREATHING_WINDOW_S = 30
_METRIC = "balanced_accuracy"


def findings(
    data: Measures,
    outcomes: Sequence[Outcome],
    settings: EcgVsPpgSettings,
    protocol: Protocol,
    progress: Progress,
) -> Report:
    paired = _paired(data, outcomes) if data.is_paired else Report()
    sections, figures = list(paired.sections), dict(paired.figures)
    for number, outcome in enumerate(outcomes):
        classifying = state_report.comparison(data, outcome, protocol)
        shap = {}
        for place, (signal, inputs) in enumerate(data.inputs.items()):
            if not answered(outcome, signal):
                continue
            chart, areas = state_report.roc_chart(outcome, signal)
            classifying.append(chart)
            if areas:
                figures[titled(f"ROC area, {signal}", outcome, outcomes)] = float(np.mean(areas))
            if count := settings.shap_windows:
                done, steps = number * len(data.inputs) + place, len(outcomes) * len(data.inputs)
                part = progress.part(done / steps, (done + 1) / steps)
                shap[signal] = importances(outcome, signal, inputs, count, settings.seed, part)
        parts = {"Telling the states apart": classifying}
        if shap:
            parts["Which measures matter"] = state_report.importance(data, outcome, shap)
        parts["Each measure by state"] = state_report.spread(data, outcome)
        sections += [
            Section(title=titled(title, outcome, outcomes), blocks=blocks)
            for title, blocks in parts.items()
        ]
    notes = cap_notes(outcomes, settings.max_training_windows)
    if np.median(data.windows.end_s - data.windows.start_s) < _BREATHING_WINDOW_S:
        notes.append(
            "A window this short holds only a few breaths, so the breathing rate from its beats "
            "is barely defined. It is kept because the paper has it."
        )
    return Report(sections, paired.tracks, notes, figures)


def _paired(data: Measures, outcomes: Sequence[Outcome]) -> Report:
    windows, both = data.windows, data.recorded
    people, ecg, pulse = windows.participant[both], data.raw[ECG][both], data.raw[PULSE][both]
    agreements = {
        feature: found
        for place, feature in enumerate(data.features)
        if (found := agreement(people, ecg[:, place], pulse[:, place]))
    }
    parted = episodes(data)
    rows = np.array([row for episode in parted for row in episode.rows], int)
    share = len(rows) / data.recorded.sum()
    reliability = (
        f"In {share:.1%} of {data.recorded.sum():,} windows, the heart rates differ by over "
        f"{TOLERANCE_BPM:g} bpm or only one signal has clear beats. Each participant's page "
        "shows when."
    )
    summary: list[Block] = [
        Text(title="Which measures agree", text=_verdicts(agreements)),
        *(
            Text(title=titled("What the pulse costs", o, outcomes), text=_cost(data, o))
            for o in outcomes
        ),
        Text(title="How often they part", text=reliability),
    ]
    if parted:
        summary.append(agreement_report.episode_table(windows, parted))
    sections = [
        Section(title="Can the pulse replace the ECG?", blocks=summary, leads=True),
        agreement_report.agreement_section(data, agreements),
        *agreement_report.personal_sections(data, parted),
    ]
    figures = {"Share of windows where the signals part": float(share)} | {
        f"Concordance, {feature.label}": found.concordance.mean
        for feature, found in agreements.items()
        if found.concordance
    }
    tracks = marks("ECG and pulse part", windows, rows, np.ones(len(rows)))
    return Report(sections, tracks, figures=figures)


def _verdicts(agreements: dict[Feature, Agreement]) -> str:
    sentences = [
        f"{words}: {'; '.join(labels)}."
        for verdict, words in (
            ("Agrees", "The pulse can stand in for"),
            ("Roughly agrees", "It follows only roughly"),
            ("Too often unreadable", "It is too often unreadable to stand in for"),
            ("Does not agree", "It cannot stand in for"),
        )
        if (labels := [f.label for f, found in agreements.items() if found.verdict == verdict])
    ]
    return " ".join(sentences) or "Too few windows have clear beats in both signals to tell."


def _cost(data: Measures, outcome: Outcome) -> str:
    return " ".join(filter(None, (_unreadable(data, outcome), _accuracy(outcome))))


def _unreadable(data: Measures, outcome: Outcome) -> str:
    lost = data.usable & ~data.shared
    if not lost.any():
        return ""
    shares = {
        state: lost[own].mean()
        for number, state in enumerate(outcome.target.classes)
        if (own := data.usable & (outcome.truth == number)).any()
    }
    worst = max(shares, key=shares.__getitem__)
    return (
        f"The pulse gives no answer in {lost[data.usable].mean():.1%} of the windows in which the "
        f"ECG has clear beats, and in {shares[worst]:.1%} of those of “{worst}”."
    )


def _accuracy(outcome: Outcome) -> str:
    """On the same windows for both."""
    people, answers = outcome.windows.participant, outcome.predicted
    compared = np.isfinite(answers.get(PULSE, np.nan) + outcome.truth)
    # Someone who is left with one of their states has nothing to tell apart.
    for _, rows in by_person(outcome.windows, outcome.rows):
        if len(set(outcome.truth[rows[compared[rows]]])) == 1 < len(set(outcome.truth[rows])):
            compared[rows] = False
    if not compared.any():
        return "Too few states have clear beats in both signals to compare their classifiers."
    truth, classes = np.where(compared, outcome.truth, np.nan), len(outcome.target.classes)
    ecg, pulse, constant = (
        scores_by_person(people, truth, answers[key], classes)
        for key in (ECG_ALIKE if ECG_ALIKE in answers else "model", PULSE, "constant")
    )
    means = [mean_scores(each)[_METRIC] for each in (ecg, pulse, constant)]
    text = (
        f"Where both have beats, balanced accuracy is {means[0]:.1%} from the ECG and "
        f"{means[1]:.1%} from the pulse; always giving the commonest state scores {means[2]:.1%}."
    )
    test = paired_test(ecg, pulse, _METRIC)
    if test and round(test.gain.mean, 3):
        verb = "gains" if test.gain.mean < 0 else "costs"
        text += f" The pulse {verb} {abs(test.gain.mean) * 100:.1f} points, {clarity(test)}."
    above = paired_test(ecg, constant, _METRIC)
    if not (above and above.is_win):
        text += " The ECG itself is not clearly above that constant, so this says little."
    return text
