import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from processing.errors import InputError
from processing.evaluation.protocols import STRICT
from processing.evaluation.settings import RunSpec
from processing.methods.features.own_estimator import run_estimator
from processing.methods.running import apply_model, run
from processing.study import Study
from tests.processing.evaluation.studies import grid
from tests.processing.methods.registry import small_study


class Mean(RegressorMixin, BaseEstimator):
    def fit(self, x, y):
        self.mean_ = y.mean()
        return self

    def predict(self, x):
        return np.full(len(x), self.mean_)


@pytest.mark.parametrize("protocol", STRICT)
def test_it_equals_the_same_model_chosen_by_name(protocol):
    folds = {"groups": 2, "clip_groups": 2, "personal_folds": 2, "channels": "eda"}
    spec = RunSpec("features", "valence-2", protocol, folds | {"model": "naive-bayes"})
    named = run(small_study(), spec).summary
    own = run_estimator(small_study(), GaussianNB(), "valence-2", protocol, folds).summary
    assert (own.scores, own.verdict) == (named.scores, named.verdict)
    assert any("GaussianNB()" in note for note in own.notes)


def test_a_class_of_ones_own_that_reads_no_signal_beats_no_baseline():
    estimator = Mean()
    summary = run_estimator(grid(), estimator, "valence").summary
    assert summary.scores["model"]["rmse"] == pytest.approx(summary.scores["constant"]["rmse"])
    assert not any(summary.beats.values())
    assert not hasattr(estimator, "mean_")


@pytest.mark.parametrize("last", [RidgeClassifier(), DecisionTreeClassifier()])
def test_a_pipeline_is_kept_and_applied(last):
    settings = {"keep_model": True, "participants": "p0,p1,p2"}
    result = run_estimator(grid(), make_pipeline(PCA(2), last), "valence-2", settings=settings)
    applied = apply_model(result.model, Study(grid().visits[3:]))
    assert applied.predictions.model.tolist() == np.repeat([0, 1, 0, 1], 10).tolist()


def test_the_seed_decides_an_estimator_that_has_none():
    def predicted(seed):
        bag = make_pipeline(BaggingRegressor(Ridge(), 2, max_samples=0.2))
        return run_estimator(grid(), bag, "valence", settings={"seed": seed}).predictions.model

    assert predicted(1).tolist() == predicted(1).tolist() != predicted(2).tolist()


@pytest.mark.parametrize(
    ("estimator", "target", "message"),
    [
        (Ridge, "valence", "an instance"),
        (Ridge(), "valence-2", "needs a classifier"),
        (GaussianNB(), "valence", "needs a regressor"),
    ],
)
def test_an_estimator_that_does_not_suit_is_refused(estimator, target, message):
    with pytest.raises(InputError, match=message):
        run_estimator(grid(), estimator, target)
