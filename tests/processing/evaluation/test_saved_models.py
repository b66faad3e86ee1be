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
