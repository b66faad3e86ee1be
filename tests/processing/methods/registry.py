"""What the tests that run over every registered method share."""

import functools
from dataclasses import replace
from importlib import import_module

import pytest

from processing.evaluation.protocols import STRICT
from processing.evaluation.settings import RunSpec
from processing.methods import describe, method_names
from processing.simulation import simulate_study
from processing.study import Study

every_method = pytest.mark.parametrize("name", method_names())
every_strict_protocol = pytest.mark.parametrize(
    ("name", "protocol"),
    [(n, p.value) for n in method_names() for p in STRICT if p in describe(n).protocols],
)


def quick_spec(name, protocol="", target="", **settings):
    """A method keeps its quick settings in quick/<module>.py, as QUICK and optionally TARGET."""
    quick = import_module(f"tests.processing.methods.quick.{name.replace('-', '_')}")
    target = target or getattr(quick, "TARGET", "")
    fewest_folds = {"groups": 2, "clip_groups": 2, "personal_folds": 2}
    return RunSpec(name, target, protocol, {**fewest_folds, **quick.QUICK, **settings})


@functools.cache
def small_study(participants=4, **choices):
    """Two clips a condition, far enough apart that purging leaves something to train on."""
    return simulate_study(
        participants, 8, 30, ("ecg", "eda"), baseline_s=20, filler_s=60, **choices
    )


def with_trials(study, change):
    """The study with each trial replaced by `change(visit, trial)`."""
    return Study(
        tuple(replace(v, trials=tuple(change(v, t) for t in v.trials)) for v in study.visits)
    )


def rerated(trial, change):
    ratings = tuple(replace(rating, values=change(rating.values)) for rating in trial.ratings)
    return replace(trial, ratings=ratings)
