"""CorrNet's five tasks, leave-one-out, beside refitting everything for each fold and task.

The study is simulated in CASE's shape. The plain side is timed on a few folds and scaled.
"""

import argparse
import resource
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from processing.evaluation.arms import prepare_tasks
from processing.evaluation.outline import Outline
from processing.evaluation.settings import RunSpec
from processing.methods.corrnet.figures import INSTANCE_MS, TASKS
from processing.methods.running import plan_run, run
from processing.simulation import simulate_study

CHANNELS = (
    *("ecg", "ppg", "eda", "respiration", "temperature"),
    *("emg:zygomaticus", "emg:corrugator", "emg:trapezius"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refits", type=int, default=5, help="plain fits to time, of 150")
    refits = parser.parse_args().refits
    study = simulate_study(participants=30, clips=8, clip_s=158, channels=CHANNELS, rate_hz=100)
    settings = {"more_targets": TASKS[1:], "correlation": "per-stimulus", "normalise": "trial"}

    began = time.process_time()
    first = run(study, RunSpec("corrnet", TASKS[0], settings=settings))
    shared_s = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_gb = peak / 1e9 if sys.platform == "darwin" else peak / 1e6

    spec = RunSpec("corrnet", TASKS[0], settings=settings | {"encoder_groups": 0})
    plan = plan_run(spec, Outline.of(study))
    method = plan.description.load()(plan.settings, plan.protocol, plan.outline.channels)
    results, seconds, accuracies = [first, *first.others], [], []
    with threadpool_limits(1):
        prepared, tasks = prepare_tasks(study, plan, method)
        for number in range(refits):
            task, result = tasks[number % len(tasks)], results[number % len(tasks)]
            splits = task.splits()
            place = number * len(splits) // refits
            began = time.process_time()
            (answer,) = method.run_folds(prepared.data, [task.fold(splits[place])])
            seconds.append(time.process_time() - began)
            own = result.predictions[result.predictions.participant == splits[place].name]
            accuracies.append([np.mean(own.truth == said) for said in (own.model, answer.values)])
    fits = len(tasks) * len(splits)
    plain_s = fits * float(np.mean(seconds))
    shared, plain = np.transpose(accuracies)
    error = np.std(shared - plain, ddof=1) / np.sqrt(refits)

    print(f"| {first.summary.windows:,} windows, 8 channels | Shared | Plain |\n|---|---|---|")
    print(f"| CPU seconds for {fits} fits | {shared_s:.0f} | {plain_s:.0f}, from {refits} fits |")
    print(f"| Times as fast | {plain_s / shared_s:.1f} | 1 |")
    print(f"| Accuracy on those {refits} | {shared.mean():.1%} | {plain.mean():.1%} |")
    print(f"| Difference ± standard error | {(shared - plain).mean():+.1%} ± {error:.1%} | |")
    print(f"| Peak memory, with the study | {peak_gb:.2f} GB | |")
    print(f"| {INSTANCE_MS} | {first.summary.figures[INSTANCE_MS]:.2f} | |")


if __name__ == "__main__":
    main()
