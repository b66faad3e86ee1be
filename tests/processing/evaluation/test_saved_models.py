import io
from dataclasses import replace
from fractions import Fraction
from typing import get_args
from zipfile import ZipFile

import numpy as np
import pytest
import skops.io

from processing.errors import InputError
from processing.evaluation.settings import RunSpec
from processing.methods.features import ModelName
from processing.methods.running import apply_model, run
from processing.simulation import simulate_study
from processing.study import Study
from tests.processing.evaluation.studies import grid


def trained(target="valence-2", **settings):
    settings |= {"keep_model": True, "groups": 2, "participants": "p0,p1,p2"}
    return run(grid(), RunSpec("features", target, "", settings)).model


def with_member(file, name, change):
    changed = io.BytesIO()
    with ZipFile(io.BytesIO(file)) as source, ZipFile(changed, "w") as archive:
        for member in source.namelist():
            content = source.read(member)
            archive.writestr(member, change(content) if member == name else content)
    return changed.getvalue()


@pytest.mark.parametrize("model", get_args(ModelName))
def test_every_model_can_be_saved_and_recovers_planted_classes(model):
    applied = apply_model(trained(model=model), Study(grid().visits[3:]))
    assert applied.predictions.model.tolist() == np.repeat([0, 1, 0, 1], 10).tolist()


def test_a_saved_model_is_the_one_that_a_fold_would_fit():
    held_out = run(grid(), RunSpec("features", "valence")).predictions
    applied = apply_model(trained("valence"), Study(grid().visits[3:]))
    np.testing.assert_allclose(applied.predictions.model, held_out.model[-40:])
    assert "p0" not in applied.card.model_dump_json()


def test_someone_without_the_channel_is_listed():
    first, second = grid(2).visits
    applied = apply_model(trained(), Study((first, replace(second, signals=()))))
    assert set(applied.predictions.participant) == {"p0"}
    assert "lack temperature" in applied.skipped["p1"]


def test_a_model_is_not_applied_to_values_in_another_unit():
    first = grid(1).visits[0]
    uncalibrated = Study((replace(first, signals=(replace(first.signals[0], unit="V"),)),))
    with pytest.raises(InputError, match="in °C, but these recordings give V"):
        apply_model(trained(normalise="none"), uncalibrated)
    assert len(apply_model(trained(), uncalibrated).predictions) == 40


def test_files_that_are_not_ours_are_refused():
    file = trained()
    newer = with_member(file, "card.json", lambda _: b'{"format_version": 99}')
    foreign = with_member(file, "model.skops", lambda _: skops.io.dumps(Fraction(1, 2)))
    broken = with_member(file, "model.skops", lambda content: content[:100])
    for bad, message in (
        (file[:200], "damaged"),
        (broken, "damaged"),
        (newer, "newer VA Lab"),
        (foreign, "does not load"),
    ):
        with pytest.raises(InputError, match=message):
            apply_model(bad, grid())


def as_version_1(study, **settings):
    settings |= {"keep_model": True, "groups": 2, "window_s": 10}
    model = run(study, RunSpec("features", "valence", "", settings)).model
    return with_member(model, "card.json", lambda c: c.replace(b'version": 2', b'version": 1'))


def with_signals(study, change):
    return Study(tuple(replace(v, signals=tuple(map(change, v.signals))) for v in study.visits))


def test_an_old_model_of_tonic_or_phasic_features_is_refused():
    study = simulate_study(3, 2, 20, ("eda",))
    assert len(apply_model(as_version_1(study, features="statistics"), study).predictions)
    with pytest.raises(InputError, match=r"skin conductance.*train it again"):
        apply_model(as_version_1(study, features="tonic_and_phasic"), study)


def test_an_old_model_is_refused_only_the_ecg_and_emg_that_are_measured_anew():
    def deep_s(ecg):
        return replace(ecg, values=ecg.values - 2 * np.roll(ecg.values, round(0.03 * ecg.rate_hz)))

    def small_offset(emg):
        return replace(emg, values=np.random.default_rng(0).normal(60, 8, len(emg.values)))

    for kind, features, change in (
        ("ecg", "wave_amplitudes", deep_s),
        ("emg", "statistics", small_offset),
    ):
        study = simulate_study(3, 2, 20, (kind,))
        model = as_version_1(study, features=features)
        assert len(apply_model(model, study).predictions)
        with pytest.raises(InputError, match=f"{kind.upper()}.*train it again"):
            apply_model(model, with_signals(study, change))


@pytest.mark.parametrize("features", ["inhale_share", "min", "diff1_max", "breathing_rate,sd"])
def test_an_old_model_is_refused_what_changes_when_a_belt_is_turned_over(features):
    def belt(sign):
        def worn(signal):
            cycle = np.interp(signal.times_s % 4, [0, 1.4, 4], [0, 0.5, 1])
            noise = np.random.default_rng(0).normal(0, 0.02, len(cycle))
            return replace(signal, values=40 + noise - sign * np.cos(2 * np.pi * cycle))

        return with_signals(simulate_study(3, 2, 20, ("respiration",)), worn)

    model = as_version_1(upright := belt(1), features=features)
    assert len(apply_model(model, upright).predictions)
    if "rate" in features:
        assert len(apply_model(model, belt(-1)).predictions)
    else:
        with pytest.raises(InputError, match=r"upside down.*train it again"):
            apply_model(model, belt(-1))
