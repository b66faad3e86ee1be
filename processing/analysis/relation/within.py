"""Two measures against each other, within each person."""

from collections.abc import Sequence

import numpy as np

from processing.analysis import apa
from processing.analysis.background import Omission
from processing.analysis.event_scores import EventScores
from processing.analysis.events import Events
from processing.analysis.factors import omissions
from processing.analysis.figures import floats, within_band
from processing.analysis.r_script import quoted
from processing.analysis.relation.related import Related, group_means, verb
from processing.analysis.trial_table import measure_column
from processing.errors import InputError
from processing.findings import Axis, Block, Chart, ChartSeries, Guide
from processing.inference import correlations
from processing.inference.correlations import FEWEST_PAIRS, LARGEST_R, Correlation
from processing.inference.design import Factor
from processing.schedule import codes
from processing.signals import Floats, Mask

_BINS = 5
_FEWEST_SHARING = 8  # with fewer, taking off their mean ties people together
_PLAIN, _STEADY, _OWN = (
    "As measured",
    "Without drift",
    "Without drift or what a stimulus does to all",
)
_HOW = {
    _STEADY: " Drift was removed as a straight line over each visit's time.",
    _OWN: " In a further test, so was the mean over people in the same window of each stimulus.",
}
_SCRIPT = f"""\
d <- na.omit(data.frame(
  participant = labels("participant"), visit = addNA(labels("visit")), time = numbers("start_s"),
  moment = paste(labels("stimulus"), round(numbers("start_s") - numbers("onset_s"), 3)), x, y))
both <- function(d, change) transform(d, x = round(change(x), 12), y = round(change(y), 12))
less_means <- function(d, by) both(d, function(values) values - ave(values, d[[by]]))
steady <- function(d) do.call(rbind, lapply(split(d, ~ participant + visit, drop = TRUE),
  function(own) both(own, function(values) resid(lm(values ~ own$time)))))
over_people <- function(d) {{
  r <- sapply(split(d, d$participant), function(own)
    if (nrow(own) < {FEWEST_PAIRS}) NA else suppressWarnings(cor(own$x, own$y)))
  t.test(atanh(pmax(pmin(r, {LARGEST_R}), -{LARGEST_R})))
}}"""
_IN_R = {
    _STEADY: "steady(d)",
    _OWN: 'steady(less_means(less_means(d, "participant"), "moment"))',
    _PLAIN: "d",
}


def within_people(events: Events, first: EventScores, second: EventScores) -> Related:
    reasons = np.where(np.isnan(second.values), second.reasons, "")
    reasons = np.where(np.isnan(first.values), first.reasons, reasons)
    rows, words, other = reasons == "", first.quantity.words, second.quantity.words
    person = Factor.of("participant", events.people[rows])
    pair = [second.values[rows], first.values[rows]]
    own = correlations.own_correlations(pair[0], pair[1], person.codes)
    if correlations.over_people(own) is None:
        raise InputError(
            f"This needs two people with {FEWEST_PAIRS} trials each in which {words} and {other} "
            "vary. With few, long trials, cut them into windows."
        )
    x, y = (correlations.centred(values, person.codes) for values in pair)
    pairs = _controlled(events, rows, person, x, y) | {_PLAIN: [x, y]}
    each = {
        name: correlations.own_correlations(a, b, person.codes) for name, (a, b) in pairs.items()
    }
    tests = {name: test for name, r in each.items() if (test := correlations.over_people(r))}
    name, leading = next(iter(tests.items()))
    scope = ", and with each visit's drift removed" * (name != _PLAIN)
    sentence = f"Within people{scope}, {words} {verb(leading)} {other}, {_told(leading)}."
    if name == _STEADY and _OWN in tests:
        sentence += (
            f" Beyond what each stimulus did to everyone, it {verb(tests[_OWN])} {other}, "
            f"{_told(tests[_OWN])}."
        )
    used, people = np.isfinite(own), np.array(person.levels)
    few = f"Fewer than {FEWEST_PAIRS} trials, or no variation."
    left_out = omissions(events.people, reasons)
    left_out += [Omission(code, "From the test", few) for code in people[~used].tolist()]
    calls = ",\n".join(f"  {quoted(name)} = over_people({_IN_R[name]})" for name in tests)
    return Related(
        other=other,
        tests=tests,
        sentence=sentence,
        charts=_within_charts(pairs[name], person, each[name], [second, first], name.lower()),
        people=people[used].tolist(),
        rows=rows,
        left_out=left_out,
        method="The two were correlated within each person, and the correlations' Fisher z was "
        "tested against zero over people." + "".join(_HOW.get(name, "") for name in tests),
        script=[
            f"x <- numbers({quoted(measure_column(second))})",
            f"y <- numbers({quoted(measure_column(first))})",
            _SCRIPT,
            f"tests <- list(\n{calls})\nprint(tests)",
        ],
    )


def _controlled(
    events: Events, rows: Mask, person: Factor, x: Floats, y: Floats
) -> dict[str, list[Floats]]:
    """Two things that drift, or that follow the same few stimuli, correlate alike in everyone."""
    sitting = codes(person.codes, events.labels["visit"][rows])
    time_s = np.array(
        [events.each[row].stretches[0].start_s for row in np.flatnonzero(rows).tolist()]
    )
    moment = codes(events.labels["stimulus"][rows], (time_s - events.time_s[rows]).round(3))
    pairs = {_STEADY: [x, y]}
    if np.median(np.bincount(moment)[moment]) >= _FEWEST_SHARING:
        pairs[_OWN] = [correlations.centred(each, moment) for each in (x, y)]
    return {
        name: [correlations.without_trend(each, time_s, sitting) for each in pair]
        for name, pair in pairs.items()
    }


def _told(found: Correlation) -> str:
    return (
        f"mean r = {apa.bounded(found.r)}, 95% CI {apa.r_interval(found)}, "
        f"t({found.df}) = {apa.fixed(found.t)}, {apa.p_text(found.p)}"
    )


def _within_charts(
    pair: Sequence[Floats], person: Factor, own: Floats, scores: Sequence[EventScores], how: str
) -> list[Block]:
    """Of the values behind the sentence: those as measured can show a drift as a relation."""
    (x, y), used, people = pair, np.isfinite(own), len(own)
    # Everyone is in every bin or next to it, by the rank of each trial among their own.
    order = np.lexsort((x, person.codes))
    counts = np.bincount(person.codes)
    ranks = np.argsort(order) - (np.cumsum(counts) - counts)[person.codes]
    bins = min(_BINS, int(counts[used].min()))
    cell = person.codes * bins + ranks * bins // counts[person.codes]
    spreads = [
        np.sqrt(np.bincount(person.codes, each**2) / counts)[person.codes] for each in (x, y)
    ]
    x, y = (each / np.where(sd > 0, sd, 1) for each, sd in zip((x, y), spreads, strict=True))
    across, up = (
        group_means(each, cell, used[person.codes], people * bins).reshape(people, bins)[used]
        for each in (x, y)
    )
    band = within_band(up[:, :, None])
    trend = Chart(
        title=f"The mean relation, {how}",
        note=f"Each person's trials in {bins} equal parts, from lowest to highest, as "
        "their own z-scores. With 95% within-person intervals.",
        x=Axis(label=f"{scores[0].quantity.label} (z)"),
        y=Axis(label=f"{scores[1].quantity.label} (z)"),
        series=[
            ChartSeries(
                name="Mean",
                mark="line+points",
                x=floats(across.mean(axis=0)),
                y=floats(band.mean),
                low=floats(band.low),
                high=floats(band.high),
            )
        ],
    )
    ranked = np.argsort(own)[: used.sum()]
    each = Chart(
        title=f"Each person's correlation, {how}",
        x=Axis(label="Participant", format="text"),
        y=Axis(label="r", limits=(-1, 1)),
        series=[
            ChartSeries(
                name="r", mark="points", x=[person.levels[n] for n in ranked], y=floats(own[ranked])
            )
        ],
        guides=[Guide(axis="y", value=0)],
        individual=True,
    )
    return [trend, each]
