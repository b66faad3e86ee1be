"""The findings that need both signals and no labels."""

from collections.abc import Sequence

import numpy as np

from processing.evaluation.overview import heading
from processing.features.definitions import Feature
from processing.findings import Axis, Block, Cell, Chart, ChartSeries, Guide, Section, Table
from processing.methods.ecg_vs_ppg.agreement import (
    AGREES,
    LEAST_COVERED,
    ROUGHLY_AGREES,
    TOLERANCE_BPM,
    Agreement,
    Episode,
)
from processing.methods.ecg_vs_ppg.measures import ECG, PULSE, Measures, with_unit
from processing.methods.reporting import by_person, cells, moments
from processing.signals import Floats, Ints
from processing.windows import Windows
from processing.wording import capitalised

_MOST_POINTS = 400
_MOST_EPISODES = 25


def agreement_section(data: Measures, agreements: dict[Feature, Agreement]) -> Section:
    rows: list[list[Cell]] = [
        [
            with_unit(feature),
            found.verdict,
            found.covered,
            found.concordance.mean if found.concordance else None,
            *cells([found.mean_absolute, found.bias, *found.limits]),
            found.windows,
        ]
        for feature, found in agreements.items()
    ]
    numbers = ("Concordance", "Mean absolute difference", "Bias", "Lower limit", "Upper limit")
    table = Table(
        title="Agreement of each measure",
        note="Concordance is Lin's coefficient within each person, averaged: a measure agrees "
        f"from {AGREES}, and roughly from {ROUGHLY_AGREES}. Either way the pulse must give it in "
        f"{LEAST_COVERED:.0%} of the windows in which the ECG does: its coverage. Bias is pulse "
        "minus ECG; 95% of differences would lie within the limits if they were normal. "
        "Dashed lines in a Bland-Altman plot are the bias and its limits.",
        columns=[
            heading("Measure"),
            heading("Verdict"),
            Axis(label="Coverage", format="percent"),
            *(Axis(label=label) for label in numbers),
            Axis(label="Windows", format="integer"),
        ],
        rows=rows,
    )
    plots = [
        _bland_altman(data, feature, found)
        for feature, found in agreements.items()
        if found.windows > 1
    ]
    return Section(title="Agreement", blocks=[table, *plots])


def episode_table(windows: Windows, found: Sequence[Episode]) -> Table:
    def length_s(episode: Episode) -> float:
        return float(windows.end_s[episode.rows[-1]] - windows.start_s[episode.rows[0]])

    worst = sorted(found, key=lambda each: (-length_s(each), -np.nan_to_num(each.largest_bpm)))
    rows: list[list[Cell]] = []
    for episode in worst[:_MOST_EPISODES]:
        first = episode.rows[0]
        place = [str(windows.participant[first]), str(windows.stimulus[first])]
        times_s = [float(windows.clip_time_s[first]), float(windows.start_s[first])]
        sizes = cells([length_s(episode), episode.largest_bpm])
        rows.append([*place, *times_s, *sizes, capitalised(episode.cause)])
    numbers = ("Clip time (s)", "Visit time (s)", "Lasts (s)", "Largest difference (bpm)")
    return Table(
        title="Where the signals part",
        note=f"Stretches where the heart rates differ by over {TOLERANCE_BPM:g} bpm or only one "
        f"signal has clear beats, longest first: {len(rows)} of {len(found)}.",
        columns=[
            *(heading(label) for label in ("Participant", "Stimulus")),
            *(Axis(label=label) for label in numbers),
            heading("What happens"),
        ],
        rows=rows,
        individual=True,
    )


def personal_sections(data: Measures, found: Sequence[Episode]) -> list[Section]:
    sections, windows = [], data.windows
    for person, rows in by_person(windows, np.flatnonzero(data.recorded)):
        blocks: list[Block] = [_over_time(data, feature, rows) for feature in data.features]
        if own := [each for each in found if windows.participant[each.rows[0]] == person]:
            blocks.insert(1, episode_table(windows, own))
        sections.append(
            Section(title="Absolute differences", blocks=blocks, participant=person, leads=True)
        )
    return sections


def _pair(data: Measures, feature: Feature) -> tuple[Floats, Floats]:
    place = data.features.index(feature)
    return data.raw[ECG][:, place], data.raw[PULSE][:, place]


def _points(name: str, windows: Windows, rows: Ints, x: Floats, y: Floats) -> ChartSeries:
    return ChartSeries(
        name=name,
        mark="points",
        x=list(cells(x[rows])),
        y=cells(y[rows]),
        labels=[f"{windows.participant[row]}, {windows.stimulus[row]}" for row in rows],
        moments=moments(windows, rows),
    )


def _bland_altman(data: Measures, feature: Feature, found: Agreement) -> Chart:
    ecg, pulse = _pair(data, feature)
    rows = np.flatnonzero(np.isfinite(pulse - ecg))
    # Evenly spaced ranks keep the cloud's shape, and its two extremes.
    ranks = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_POINTS)).round().astype(int)
    shown = np.sort(rows[np.argsort((pulse - ecg)[rows])[ranks]])
    unit = f" ({feature.unit})" if feature.unit else ""
    return Chart(
        title=f"Bland-Altman: {feature.label}",
        note=f"{len(shown)} of {len(rows):,} windows." if len(shown) < len(rows) else "",
        x=Axis(label=f"Mean of both{unit}"),
        y=Axis(label=f"Pulse − ECG{unit}"),
        series=[_points("Windows", data.windows, shown, (ecg + pulse) / 2, pulse - ecg)],
        guides=[Guide(axis="y", value=value) for value in (found.bias, *found.limits)],
        size="small",
        individual=True,
    )


def _over_time(data: Measures, feature: Feature, rows: Ints) -> Chart:
    windows, (ecg, pulse) = data.windows, _pair(data, feature)
    gap, middles_s = np.abs(pulse - ecg), (windows.start_s + windows.end_s) / 2
    is_rate = feature == data.features[0]
    mark = "line+points" if is_rate else "line"
    series, visits = [], list(windows[rows].by_visit())
    for visit, own in visits:
        shown = _peaks(rows[own], np.nan_to_num(gap, nan=-1))
        # A point without a value, after each trial's last, breaks the line between trials.
        breaks = np.flatnonzero(np.diff(windows.trial_index[shown])) + 1
        values = np.insert(gap[shown], breaks, np.nan)
        shown = np.insert(shown, breaks, shown[breaks - 1])
        name = f"Visit {visit.name}" if len(visits) > 1 else "Difference"
        line = _points(name, windows, shown, middles_s, gap)
        series.append(line.model_copy(update={"mark": mark, "y": cells(values)}))
    if is_rate and len(lone := rows[np.isnan(ecg[rows]) != np.isnan(pulse[rows])]):
        height = np.full(len(gap), np.fmax.reduce(gap[rows], initial=TOLERANCE_BPM))
        marked = _points(
            "One signal has no clear beats", windows, _peaks(lone, height), middles_s, height
        )
        series.append(marked.model_copy(update={"colour": "warning"}))
    return Chart(
        title=feature.label,
        note="Click a spike to open both raw signals at that moment." if is_rate else "",
        x=Axis(label="Time in the visit (s)"),
        y=Axis(label=f"Absolute difference ({feature.unit})" if is_rate else feature.unit),
        series=series,
        size="full" if is_rate else "small",
        individual=True,
    )


def _peaks(rows: Ints, values: Floats) -> Ints:
    """Few enough rows to draw: the highest of each stretch, so that no spike is lost."""
    stretches = np.array_split(rows, min(len(rows), _MOST_POINTS))
    return np.array([stretch[values[stretch].argmax()] for stretch in stretches])
