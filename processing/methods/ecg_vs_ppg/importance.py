"""SHAP values of a fold's winning classifier, on windows that it was not trained on."""

import numpy as np

from processing.evaluation.outcome import Outcome
from processing.methods.ecg_vs_ppg.classifiers import Winner, answered
from processing.signals import Floats
from processing.workspace import Progress

_TREES = ("forest", "extra-trees", "tree")
_BACKGROUND_ROWS = 20
_COALITIONS_PER_FEATURE = 6


def explain(winner: Winner, training: Floats, values: Floats, seed: int) -> tuple[Floats, Floats]:
    """Contributions as (row, feature, class), and the base that they add to, as (row, class).

    Together they make the winner's probabilities. Trees are explained exactly, and the rest by
    Kernel SHAP against a sample of `training`.
    """
    import shap

    scaled = winner.scaler.transform(values)
    if winner.name in _TREES:
        found = shap.TreeExplainer(winner.classifier)(scaled)
        return winner.for_all_classes(found.values), winner.for_all_classes(found.base_values)
    background = np.random.default_rng(seed).permutation(training)[:_BACKGROUND_ROWS]
    explainer = shap.KernelExplainer(winner.probabilities, winner.scaler.transform(background))
    np.random.seed(seed)  # noqa: NPY002 (shap draws from the global generator)
    coalitions = _COALITIONS_PER_FEATURE * scaled.shape[1]
    contributions = explainer.shap_values(scaled, nsamples=coalitions, l1_reg=False, silent=True)
    return contributions, np.tile(explainer.expected_value, (len(scaled), 1))


def importances(
    outcome: Outcome, signal: str, inputs: Floats, count: int, seed: int, progress: Progress
) -> Floats:
    """Mean absolute SHAP value as (feature, class), over a seeded sample of the test windows."""
    folds = answered(outcome, signal)
    tested = np.concatenate([rows for _, _, rows, _ in folds])
    sample = np.random.default_rng(seed).permutation(tested)[:count]
    found = []
    for done, (fold, winner, own, _) in enumerate(folds):
        progress.advance(done / len(folds), f"Finding SHAP values: {signal}")
        if len(rows := np.intersect1d(own, sample)):
            found.append(explain(winner, inputs[fold.train], inputs[rows], seed)[0])
    return np.abs(np.concatenate(found)).mean(axis=0)
