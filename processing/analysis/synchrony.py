"""Whether viewers' bodies rise and fall together during a stimulus."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from processing.analysis import apa, methods_text
from processing.analysis.background import Background, Omission, named
from processing.analysis.events import Events, find_events
from processing.analysis.factors import omissions_table
from processing.analysis.figures import floats
from processing.analysis.result import AnalysisReport, AnalysisResult
from processing.analysis.settings import EventSettings, SynchronySettings
from processing.analysis.tables import apa_table
from processing.citations import references
from processing.cleaning.filters import band_pass, sample_at
from processing.errors import InputError
from processing.features.curves import slow_curves
from processing.features.measure import LEAST_COVERAGE
from processing.features.table import channel_label
from processing.findings import Axis, Block, Chart, ChartSeries, Guide, Section
from processing.inference.correlations import FEWEST_VIEWERS, SHIFTS, synchrony
from processing.inference.p_values import discovery_adjusted
from processing.kinds import Kind
from processing.names import natural_key
from processing.signals import Floats
from processing.study import Study
from processing.wording import listed
from processing.workspace import Workspace

RATE_HZ = 4.0
SHORTEST_S = 20.0  # a shorter stretch holds about one swing, which shifting cannot scramble
_HIGH_HZ = 1.0
_MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class Audience:
    """Everyone's first showing of one stimulus. Column n is video time `n / RATE_HZ`."""

    stimulus: str
    people: list[str]
    traces: Floats


def audiences(
    events: Events, channel: str, settings: SynchronySettings, workspace: Workspace
) -> Iterator[Audience]:
    """Of the channel's main curve, band-passed. Someone who lacks much of it is not in."""
    shown: dict[str, dict[str, Floats]] = defaultdict(dict)
    for done, (visit, rows) in enumerate(events.by_visit.items()):
        workspace.progress.advance(done / len(events.by_visit), f"Reading {visit.participant}")
        curves = slow_curves(events.study, visit, channel, workspace, RATE_HZ, settings)
        if not curves:
            continue
        main = [band_pass(s, settings.low_hz, _HIGH_HZ, 2) for s in next(iter(curves.values()))]
        for event in (events.each[row] for row in rows):
            video_s = np.arange(0, event.stretches[-1].trial.duration_s, 1 / RATE_HZ)
            trace = np.full(len(video_s), np.nan)
            for trial in (each.trial for each in event.stretches):
                own = (video_s >= trial.resumed_s) & (video_s < trial.duration_s)
                times_s = trial.onset_s + video_s[own]
                trace[own] = np.fmax.reduce([sample_at(stretch, times_s) for stretch in main])
            shown[event.trial.stimulus].setdefault(visit.participant, trace)
    for stimulus in sorted(shown, key=natural_key):
        length = int(np.median([len(trace) for trace in shown[stimulus].values()]))
        kept = {
            person: np.append(trace[:length], np.full(max(length - len(trace), 0), np.nan))
            for person, trace in shown[stimulus].items()
            if np.isfinite(trace[:length]).sum() >= max(LEAST_COVERAGE * length, 2)
            and np.nanstd(trace[:length]) > 0
        }
        yield Audience(stimulus, list(kept), np.array([*kept.values()]).reshape(-1, length))


def answer(
    study: Study, settings: SynchronySettings, background: Background, workspace: Workspace
) -> AnalysisResult:
    if not study.channels:
        raise InputError("The study has no signals. The screening room shows how raters agree.")
    usual = min(study.channels, key=lambda key: study.channels[key] is not Kind.EDA)
    channel = named(settings.measure or usual, study.channels, "channel")
    chosen = EventSettings.parse(settings.model_dump(include={"conditions", "stimuli"}))
    events, label = find_events(study, chosen, background), channel_label(channel)
    found = [
        each
        for each in audiences(events, channel, settings, workspace)
        if len(each.people) >= FEWEST_VIEWERS and each.traces.shape[1] >= SHORTEST_S * RATE_HZ
    ]
    if not found:
        raise InputError(
            f"Synchrony needs a stimulus of at least {SHORTEST_S:g} s during which {label} was "
            f"recorded from {FEWEST_VIEWERS} people."
        )
    own, p_values = zip(*(synchrony(each.traces) for each in found), strict=True)
    means, adjusted = np.array([each.mean() for each in own]), discovery_adjusted(p_values)
    rows = [
        {"stimulus": each.stimulus, "participants": len(each.people), "r": r, "p": p, "q": q}
        for each, r, p, q in zip(found, means.tolist(), p_values, adjusted.tolist(), strict=True)
    ]
    pairs = [(person, each.stimulus) for each in found for person in each.people]
    people, stimuli = np.array(pairs, str).T
    seen = zip(events.people.tolist(), events.labels["stimulus"].tolist(), strict=True)
    lost = {pair for pair in seen if pair[1] in stimuli} - set(pairs)
    left_out = [Omission(*pair, "Too much of the signal is missing.") for pair in sorted(lost)]
    chart = Chart(
        title="Synchrony in each stimulus",
        x=Axis(label="Stimulus", format="text"),
        y=Axis(label="Correlation with the other viewers' mean"),
        series=[
            ChartSeries(name="Mean", mark="bars", x=[e.stimulus for e in found], y=floats(means))
        ],
        guides=[Guide(axis="y", value=0)],
    )
    values = np.concatenate(own)
    dots = ChartSeries(
        name="One person",
        mark="points",
        x=stimuli.tolist(),
        y=floats(values),
        labels=people.tolist(),
    )
    blocks: list[Block] = [
        chart,
        chart.model_copy(update={"title": "Each person", "series": [dots], "individual": True}),
        apa_table(
            "Against shifted signals",
            ["Stimulus", "People", "Mean r", "p", "q"],
            (
                [each.stimulus, len(each.people), apa.bounded(r), apa.p_value(p), apa.p_value(q)]
                for each, r, p, q in zip(found, means, p_values, adjusted, strict=True)
            ),
            "Go by q, which holds the false discovery rate. The least possible p is "
            f"{apa.p_value(1 / (SHIFTS + 1))}. "
            f"A stimulus needs {SHORTEST_S:g} s and {FEWEST_VIEWERS} viewers to be listed.",
        ),
        *omissions_table([*background.exclusions, *left_out]),
    ]
    clear = [
        f"{found[n].stimulus} (r = {apa.bounded(means[n])}, {apa.p_text(adjusted[n], 'q')})"
        for n in np.argsort(-means)
        if adjusted[n] < apa.ALPHA
    ]
    most = ", most in " if len(clear) > _MOST_NAMED else ": "
    sentence = (
        f"{label} was more alike between viewers than by chance in {len(clear) or 'none'} of "
        f"{len(found)} stimuli{most + listed(clear[:_MOST_NAMED]) if clear else ''}."
    )
    methods = methods_text.sample_and_signals(events, [channel], background)
    methods["Statistics"] = (
        f"Its main curve was band-passed at {settings.low_hz:g} to {_HIGH_HZ:g} Hz and "
        "standardised "
        "within each person's first showing of a stimulus. Synchrony was the mean of each person's "
        f"correlation with the mean of the others. It was tested, one-sided, against {SHIFTS} sets "
        "of random circular shifts, and the false discovery rate over stimuli was held by "
        "Benjamini and Hochberg's procedure."
    )
    report = AnalysisReport(
        title=f"{label}: synchrony between viewers",
        sentences=[sentence],
        sections=[Section(title="", blocks=blocks)],
        methods=methods,
        references=references(methods),
        numbers={"participants": len(set(people)), "trials": len(pairs), "stimuli": rows},
        measures=[f"{channel}.synchrony"],
        fewest_people=min(len(each.people) for each in found),
        groups={f"{channel} in {each.stimulus}": [each.people] for each in found},
    )
    table = {"participant": people, "stimulus": stimuli, f"{channel}.synchrony": values}
    return AnalysisResult(report, table)
