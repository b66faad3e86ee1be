"""For each kind of test, whether it finds something in a simulated study that holds nothing."""

from dataclasses import replace

import numpy as np

from processing.analysis import analyse
from processing.analysis.settings import RelationSettings, SynchronySettings
from processing.kinds import Kind
from processing.signals import Signal
from processing.study import Rating, Study
from tests.processing.analysis.designs import compare, rated_study, responding_study

LEVEL = "other:level.mean"


def _any(tests, key="p", **only):
    return any(each[key] < 0.05 for each in tests if only.items() <= each.items())


def conditions_and_groups(seed):
    """People differ in level, and in their own effects. A tenth of the trials are lost."""
    study = rated_study(seed, 20, effect=0, spreads=(1, 0.5, 0), lost=0.1, groups="xxy")
    one = compare(study).report.numbers
    two = compare(study, by="condition,group", covariates="age").report.numbers
    return {
        "ANOVA within people": _any(one["effects"]),
        "Contrasts": _any(one["contrasts"], "p_adjusted"),
        "Ranks": _any(one["ranks"]),
        "ANOVA between groups": _any(two["effects"], term="group"),
        "Group by condition": _any(two["effects"], term="condition:group"),
        "Covariate": _any(two["effects"], term="age"),
    }


def stimuli_that_differ(seed):
    study = rated_study(seed, 20, stimuli=4, effect=0, spreads=(1, 0.5, 0.7), lost=0.1)
    return {"Mixed model": _any(compare(study).report.numbers["mixed"]["effects"])}


def signals(seed):
    """Skewed, smooth noise, with a short baseline."""
    study, asked = responding_study(seed, people=16), {"baseline": "before", "change": "percent"}
    within = compare(study, LEVEL, **asked).report.numbers
    between = compare(study, LEVEL, by="group", **asked).report.numbers
    return {
        "Against the baseline": _any(within["against_baseline"], "p_adjusted"),
        "Spans, within people": bool(within["spans"]),
        "Spans, between groups": bool(between["spans"]),
    }


def _rated_again(study, rate):
    def trials(visit):
        for trial in visit.trials:
            values = rate(trial).items()
            yield replace(trial, ratings=tuple(Rating(k, np.array([v])) for k, v in values))

    return Study(tuple(replace(visit, trials=tuple(trials(visit))) for visit in study.visits))


def many_measures(seed):
    random = np.random.default_rng([seed, 1])

    def twelve(trial):
        return dict(zip("abcdefghijkl", random.normal() + random.normal(size=12), strict=True))

    study = _rated_again(rated_study(seed, 16, stimuli=1), twelve)
    return {"Every measure at once": _any(compare(study, "all").report.numbers["effects"], "q")}


def relations(seed):
    """Two measures that both drift; then two that each follow the stimuli in their own way."""
    random, study = np.random.default_rng([seed, 1]), rated_study(seed, 20)
    own = {trial.stimulus: random.normal(size=2) for trial in study.visits[0].trials}

    def related(level, against="y"):
        made = _rated_again(
            study, lambda t: dict(zip("xy", level(t) + random.normal(size=2), strict=True))
        )
        settings = RelationSettings(measure="x", against=against)
        return analyse(made, settings).report.numbers["correlations"]

    return {
        "Relation, both drifting": related(lambda t: t.onset_s / 30)[0]["p"] < 0.05,
        "Relation, beyond the stimuli": related(lambda t: own[t.stimulus])[1]["p"] < 0.05,
        "Relation between people": related(lambda t: 0, "age")[0]["p"] < 0.05,
    }


def viewers(seed):
    """Each person's signal is a random walk of their own."""
    random, study = np.random.default_rng([seed, 1]), responding_study(seed, people=8, length_s=40)
    visits = (
        replace(v, signals=(Signal("walk", Kind.OTHER, "", 4, random.normal(size=1800).cumsum()),))
        for v in study.visits
    )
    found = analyse(Study(tuple(visits)), SynchronySettings()).report.numbers["stimuli"]
    return {"Synchrony": _any(found, "q")}


KINDS = (conditions_and_groups, stimuli_that_differ, signals, many_measures, relations, viewers)


def false_findings(kind, studies):
    found = [kind(seed) for seed in range(studies)]
    return {name: sum(each[name] for each in found) for name in found[0]}
