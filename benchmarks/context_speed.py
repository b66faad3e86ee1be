"""A leave-one-out context run on CASE, beside the same model under a scikit-learn loop."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut
from threadpoolctl import threadpool_limits

from benchmarks.harness import real_study, timed
from processing.estimators.ridge_stack import PENALTIES, blend
from processing.evaluation.arms import prepare_tasks
from processing.evaluation.blinding import in_order
from processing.evaluation.outline import Outline
from processing.evaluation.settings import RunSpec
from processing.evaluation.splits import group_people
from processing.methods.context.method import INNER_FOLDS, ContextMethod
from processing.methods.running import plan_run, run
from processing.signals import Floats, Ints
from processing.study import Study
from processing.workspace import Cache, Workspace

VALENCE, AROUSAL = RunSpec("context", "valence"), RunSpec("context", "arousal")


def scikit_learn_loop(study: Study, share_products: bool) -> Floats:
    """The same features and predictions, without intervals, baselines, statistics or findings."""
    plan = plan_run(VALENCE, Outline.of(study))
    method = ContextMethod(plan.settings, plan.protocol, plan.outline.channels)
    prepared, (task,) = prepare_tasks(in_order(study), plan, method)
    blocks = [prepared.data.blocks.read(n, task.rows) for n in range(len(prepared.data.members))]
    ratings, people = task.labels.values[task.rows], task.windows.participant[task.rows]

    def members(train: Ints, test: Ints) -> Floats:
        alphas, centred = np.array(PENALTIES) * len(train), ratings[train] - ratings[train].mean()
        if share_products:
            fits = [(Ridge(alphas), np.tile(centred[:, None], len(alphas)))]
        else:
            fits = [(Ridge(alpha), centred) for alpha in alphas]
        return np.column_stack(
            [ridge.fit(x[train], y).predict(x[test]) for x in blocks for ridge, y in fits]
        )

    predicted = np.empty(len(ratings))
    for train, test in LeaveOneGroupOut().split(ratings, groups=people):
        groups = group_people(people[train], INNER_FOLDS, plan.settings.seed)
        inner = [np.isin(people[train], group) for group in groups]
        scores = np.concatenate([members(train[~held], train[held]) for held in inner])
        truth, mean = (
            np.concatenate([ratings[train[held]] for held in inner]),
            ratings[train].mean(),
        )
        trials = len(np.unique(task.windows.trial_index[task.rows[train]]))
        shares = blend([(scores.T[:, None], truth[:, None] - mean)], trials)
        predicted[test] = mean + members(train, test) @ shares
    return predicted.clip(task.labels.scale.low, task.labels.scale.high)


def main() -> None:
    study = real_study("case-eda")
    run(Study(study.visits[:3]), VALENCE)  # so that neither side is timed loading libraries
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        workspace = Workspace(Cache(Path(folder)))
        ours_s, result = timed(partial(run, study, VALENCE, workspace))
        entries = len(list(Path(folder).iterdir()))
        second_s, _ = timed(partial(run, study, AROUSAL, workspace))
        added = len(list(Path(folder).iterdir())) - entries
        print("| From signals to predictions | CPU (s) | Ratio | Note |\n|---|---|---|---|")
        print(f"| context, empty cache | {ours_s:.2f} | 1 | {entries} cache entries written |")
        print(
            f"| context, a second target | {second_s:.2f} | {second_s / ours_s:.1f} | {added} new |"
        )
        for share, name in (
            (False, "a Ridge for each penalty"),
            (True, "all penalties in one Ridge"),
        ):
            rival_s, predicted = timed(partial(scikit_learn_loop, study, share))
            gap = np.abs(predicted - result.predictions.model).max()
            print(
                f"| scikit-learn, {name} | {rival_s:.2f} | {rival_s / ours_s:.1f} | "
                f"predictions differ by at most {gap:.1e} |"
            )


if __name__ == "__main__":
    main()
