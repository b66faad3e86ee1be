"""afex, lmerTest and emmeans are the reference, reached through the script that users download."""

import pytest

from processing.analysis import analyse
from processing.analysis.settings import RelationSettings
from processing.layouts import load_study
from tests.processing.analysis.designs import compare, rated_study
from tests.processing.analysis.in_r import run_scripts
from tests.requirements import real_file

ODD = ("-1", 'say "no"\\', "Ärger+", "=x")
DESIGNS = {
    "balanced": ({}, {}),
    "two conditions": ({"conditions": "ab", "stimuli": 4}, {}),
    "one stimulus each": ({"stimuli": 1, "repeats": 3}, {}),
    "unbalanced": ({"lost": 0.2, "stimuli": 5}, {}),
    "missing cells": ({"lost": 0.4, "stimuli": 2, "people": 24}, {}),
    "missing cells, single trials": ({"lost": 0.15, "stimuli": 1, "people": 20}, {}),
    "very unbalanced": ({"lost": 0.65, "stimuli": 2, "people": 16, "seed": 4}, {}),
    "nobody complete": ({"lost": 0.6, "stimuli": 1, "people": 30, "conditions": "abcdefg"}, {}),
    "singular in stimuli": ({"spreads": (1, 0.5, 0), "seed": 2}, {}),
    "singular throughout": ({"spreads": (0, 0, 0), "seed": 3}, {}),
    "conditions between people": ({"between": True, "people": 20}, {}),
    "groups": ({"people": 15}, {"by": "group"}),
    "group by condition": (
        {"groups": "xxyz", "people": 21, "lost": 0.1},
        {"by": "condition,group"},
    ),
    "two within": ({"visits": 2, "lost": 0.1}, {"by": "condition,visit"}),
    "three factors": ({"visits": 2, "people": 13}, {"by": "group,condition,visit"}),
    "covariate": ({}, {"covariates": "age"}),
    "groups and covariate": ({"people": 17}, {"by": "condition,group", "covariates": "age"}),
    "more stimuli than people": ({"people": 6}, {"by": "stimulus"}),
    "odd names": ({"conditions": ODD}, {}),
}
MIMICRY = {"from_s": 2, "to_s": 4, "baseline": "before"}
CORRUGATOR = "emg:emg corrugator.envelope_mean"
REAL = {
    "mimicry": {"measure": CORRUGATOR, "change": "log-ratio"},
    "mimicry by drug": {"measure": CORRUGATOR, "change": "percent", "by": "condition,treatment"},
    "responses": {"measure": "eda.scr_amplitude"},
}
RELATIONS = {
    "within": {"measure": "arousal", "against": "valence"},
    "between": {"measure": "arousal", "against": "age", "minus": "a"},
}


def close(ours):
    return pytest.approx(ours, rel=0.005, abs=1e-12)


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    results = {
        name: compare(rated_study(**made), **asked) for name, (made, asked) in DESIGNS.items()
    }
    mimicry = load_study(real_file("mimicry.zip"))
    results |= {name: compare(mimicry, **MIMICRY, **asked) for name, asked in REAL.items()}
    results["screen"] = compare(rated_study(), "all", by="condition,group")
    study = rated_study(lost=0.2, visits=2)
    results |= {name: analyse(study, RelationSettings.parse(s)) for name, s in RELATIONS.items()}
    in_r = run_scripts(results, tmp_path_factory.mktemp("r"))
    return {name: (result.report.numbers, in_r[name]) for name, result in results.items()}


def by_term(table, *columns):
    rows = zip(table.get("term", ()), *(table.get(column, ()) for column in columns), strict=True)
    return {frozenset(term.split(":")): values for term, *values in rows}


def assert_effects_agree(ours, theirs):
    assert len(ours) == len(theirs)
    for effect in ours:
        expected = theirs[frozenset(effect["term"].split(":"))]
        found = [effect[key] for key in ("f", "df1", "df2", "p", "ges")]
        assert expected == close(found[: len(expected)]), effect["term"]


@pytest.mark.parametrize("name", [*DESIGNS, *REAL])
def test_effects_agree(both, name):
    ours, r = both[name]
    assert ours["effects"] or ours["mixed"]
    assert_effects_agree(
        ours["effects"], by_term(r["effects"], "F", "num Df", "den Df", "Pr(>F)", "ges")
    )
    mixed = by_term(r["mixed"], "F value", "NumDF", "DenDF", "Pr(>F)")
    assert_effects_agree(ours["mixed"]["effects"] if ours["mixed"] else [], mixed)


def test_the_designs_are_what_they_are_called(both):
    for name in ("singular in stimuli", "singular throughout"):
        assert both[name][0]["mixed"]["singular"]
        assert both[name][1]["singular"] == [True]
    assert (
        both["missing cells"][0]["participants"] < both["missing cells"][0]["mixed"]["participants"]
    )
    assert both["nobody complete"][0]["effects"] == []
    assert both["one stimulus each"][0]["mixed"] is None
    assert both["conditions between people"][0]["between"] == ["condition"]


def assert_tests_agree(ours, tables):
    theirs = [
        row
        for t in tables
        for row in zip(
            t.get("t", t.get("t.ratio")), t["df"], t.get("p_holm", t.get("p.value")), strict=True
        )
    ]
    ours = [test for test in ours if test["t"] is not None]
    assert len(ours) == len(theirs)
    for test, expected in zip(ours, theirs, strict=True):
        assert expected == close((test["t"], test["df"], test["p_adjusted"]))


@pytest.mark.parametrize("name", [*DESIGNS, *REAL])
def test_contrasts_and_ranks_agree(both, name):
    ours, r = both[name]
    assert_tests_agree(ours["contrasts"] + ours["simple_contrasts"], r["contrasts"].values())
    assert_tests_agree(ours["against_baseline"], [r["baseline"]] if r["baseline"] else [])
    if r["emmeans"]:
        assert_tests_agree(ours["contrasts"], [r["emmeans"]])
    for test in ours["ranks"]:
        assert r["ranks"][test["factor"]] == close([test["statistic"], test["p"]])


def test_the_false_discovery_rate_agrees(both):
    ours, r = both["screen"]
    assert sorted(r["screened"]["q"]) == close([effect["q"] for effect in ours["effects"]])


@pytest.mark.parametrize("name", RELATIONS)
def test_relations_agree(both, name):
    ours, r = both[name]
    assert [p for _, p in r["tests"]] == close([test["p"] for test in ours["correlations"]])
