import pytest

from processing.methods.ecg_vs_ppg import CLASSIFIERS
from processing.methods.running import apply_model, run
from processing.simulation import simulate_study
from tests.processing.methods.registry import quick_spec


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_saved_model_can_be_applied_whichever_classifier_won(classifier):
    study = simulate_study(3, 4, 30, ("ecg",))
    result = run(study, quick_spec("ecg-vs-ppg", classifiers=classifier, keep_model=True))
    assert len(apply_model(result.model, study).predictions.model) >= result.summary.windows
