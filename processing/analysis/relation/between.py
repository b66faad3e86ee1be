"""A measure against a score of each person, such as a questionnaire's."""

import numpy as np

from processing.analysis import apa
from processing.analysis.background import named
from processing.analysis.event_scores import EventScores
from processing.analysis.events import Events
from processing.analysis.factors import omissions
from processing.analysis.figures import floats
from processing.analysis.r_script import quoted, vector
from processing.analysis.relation.related import Related, group_means, verb
from processing.analysis.settings import RelationSettings
from processing.analysis.trial_table import attribute_column, measure_column
from processing.errors import InputError
from processing.findings import Axis, Chart, ChartSeries
from processing.inference import correlations
from processing.inference.correlations import FEWEST_PAIRS
from processing.inference.design import Factor
from processing.wording import capitalised, listed


def between_people(
    events: Events, scores: EventScores, name: str, settings: RelationSettings
) -> Related:
    person, conditions = Factor.of("participant", events.people), events.labels["condition"]
    people, known = np.array(person.levels), np.isfinite(scores.values)
    minus = [named(each, filter(None, conditions.tolist()), "condition") for each in settings.minus]
    taken, x = np.isin(conditions, minus), events.attributes.numbers(name, people)
    y = group_means(scores.values, person.codes, known & ~taken, len(people))
    y -= group_means(scores.values, person.codes, known & taken, len(people)) if minus else 0
    pearson, spearman = (correlations.between_people(x, y, ranks) for ranks in (False, True))
    if pearson is None or spearman is None:
        raise InputError(
            f"A correlation needs {FEWEST_PAIRS} people who have both {scores.quantity.words} and "
            f"{name}, and who differ in each."
        )
    used, other = np.isfinite(x + y), name.replace("_", " ")
    reasons = np.where(np.isnan(y)[person.codes], "One side of the difference has no trial.", "")
    reasons = np.where(
        np.isnan(x)[person.codes],
        f"The {name} is not given.",
        np.where(known, reasons, scores.reasons),
    )
    contrast = ""
    if minus:
        kept = dict.fromkeys(each or "no condition" for each in conditions[~taken].tolist())
        contrast = f", as {listed(kept)} minus {listed(minus)},"
    ends = np.array([x[used].min(), x[used].max()])
    line = np.polynomial.Polynomial.fit(x[used], y[used], 1)(ends)
    dots = ChartSeries(
        name="One person",
        mark="points",
        x=floats(x[used]),
        y=floats(y[used]),
        labels=people[used].tolist(),
    )
    chart = Chart(
        title="Each person",
        x=Axis(label=capitalised(other)),
        y=Axis(label=scores.axis_label),
        series=[
            dots,
            ChartSeries(name="Least squares", mark="line", x=floats(ends), y=floats(line)),
        ],
        individual=True,
    )
    mean_of = 'tapply(y[{0}taken], labels("participant")[{0}taken], mean, na.rm = TRUE)'.format
    script = [
        f"y <- numbers({quoted(measure_column(scores))})",
        f'taken <- labels("condition") %in% {vector(minus)}',
        f"y <- {mean_of('!')}" + f" -\n  {mean_of('')}" * bool(minus),
        f'x <- tapply(numbers({quoted(attribute_column(name, [scores]))}), labels("participant"), '
        "mean)",
        'tests <- list(cor.test(x, y), cor.test(x, y, method = "spearman", exact = FALSE))',
        "print(tests)",
    ]
    sentence = (
        f"Across {pearson.participants:,} people, {scores.quantity.words}{contrast} "
        f"{verb(pearson)} "
        f"{other}, r({pearson.df}) = {apa.bounded(pearson.r)}, 95% CI {apa.r_interval(pearson)}, "
        f"{apa.p_text(pearson.p)} (Spearman's ρ = {apa.bounded(spearman.r)}, "
        f"{apa.p_text(spearman.p)})."
    )
    method = (
        f"Each person's mean{contrast} was correlated with their {other}, by Pearson's and "
        "Spearman's coefficients."
    )
    tests = {"Pearson": pearson, "Spearman": spearman}
    left_out = omissions(events.people, reasons)
    return Related(
        other,
        tests,
        sentence,
        [chart],
        people[used].tolist(),
        reasons == "",
        left_out,
        method,
        script,
    )
