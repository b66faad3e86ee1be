"""The field's 30-fold fit on CASE, beside the same fit over a plain Python time loop.

The loop is timed on every sixth fold, and the ratio on those is scaled to all. It takes the same
steps on plain floats, with finite differences over only the parameters that three neurons use.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.dynamic_field_scores import FRIGHTENING
from benchmarks.harness import real_study, timed
from processing.evaluation.arms import prepare_tasks
from processing.evaluation.blinding import in_order
from processing.evaluation.outline import Outline
from processing.evaluation.settings import RunSpec
from processing.methods.dynamic_field.dynamics import STEP_S, Field
from processing.methods.dynamic_field.fitting import Spans, fit_field
from processing.methods.dynamic_field.method import FieldMethod
from processing.methods.running import plan_run
from processing.signals import Floats

_EVERY = 6
_NUDGE = 1e-7
_INHIBITION = 5  # its place in `Field.vector`; one site has none


def python_outputs(vector: list[float], signal: list[float]) -> list[float]:
    rate_u, rate_i, rate_m, excitation, memory, _, resting, i, weight = vector
    u, f = 0.0, 1 / (1 + math.exp(-i))
    m, outputs = f, []
    for s in signal:
        du = rate_u * (s - u)
        di = rate_i * (resting - i + weight * u + memory * m + excitation * f)
        dm = rate_m * (f - m)
        u2, i2, m2 = u + STEP_S * du, i + STEP_S * di, m + STEP_S * dm
        f2 = 1 / (1 + math.exp(-i2))
        u += STEP_S / 2 * (du + rate_u * (s - u2))
        i += (
            STEP_S
            / 2
            * (di + rate_i * (resting - i2 + weight * u2 + memory * m2 + excitation * f2))
        )
        m += STEP_S / 2 * (dm + rate_m * (f2 - m2))
        before, f = f, 1 / (1 + math.exp(-i))
        outputs.append((before + f) / 2)
    return outputs


def python_means(spans: Spans, field: Field) -> Floats:
    def means(vector: Floats) -> Floats:
        totals = []
        for drive, marks in zip(spans.drives, spans.marks, strict=True):
            signal = drive.signals[: math.ceil(marks[-1]), 0].tolist()
            running = np.append(0, np.cumsum(python_outputs(vector.tolist(), signal)))
            totals.append(np.interp(marks, np.arange(len(running)), running))
        starts, ends = np.concatenate(totals)[spans.edges]
        return (ends - starts) / spans.widths

    base = means(field.vector)
    slopes = [
        0 * base if place == _INHIBITION else (means(field.vector + nudge) - base) / _NUDGE
        for place, nudge in enumerate(_NUDGE * np.eye(len(field.vector)))
    ]
    return np.column_stack([base, *slopes])


def main() -> None:
    study = in_order(real_study("case-eda"))
    plan = plan_run(RunSpec("dynamic-field", "arousal", settings=FRIGHTENING), Outline.of(study))
    method = FieldMethod(plan.settings, plan.protocol, plan.outline.channels)
    prepared, (task,) = prepare_tasks(study, plan, method)
    data, folds = prepared.data, [task.fold(split) for split in task.splitter.split(task.rows)]
    with threadpool_limits(1):
        start_s, _ = timed(partial(method.fit, data, folds[0]))
        fits = [timed(partial(method.fit, data, fold)) for fold in folds]
        ours_s = sum(seconds for seconds, _ in fits)
        sampled_s, gap = np.zeros(2), 0.0
        for fold, (own_s, model) in list(zip(folds, fits, strict=True))[::_EVERY]:
            targets = (fold.labels - model.low) / (model.high - model.low)
            means = partial(python_means, data.spans(fold.train, 1))
            loop_s, free = timed(partial(fit_field, model.shape, means, targets))
            sampled_s += (own_s, loop_s)
            ours, rival = (
                method.predict(m, data, fold.test) for m in (model, replace(model, free=free))
            )
            gap = max(gap, np.abs(ours.values - rival.values).max())
    ratio = sampled_s[1] / sampled_s[0]
    print("| Job | VA Lab (s) | Python loop (s) | Ratio | Note |\n|---|---|---|---|---|")
    print(
        f"| {len(folds)}-fold fit | {ours_s:.1f} | {ratio * ours_s:.0f}, scaled | {ratio:.0f} | "
        f"predictions differ by at most {gap:.1e}; compiling or loading the integrator took "
        f"{start_s - fits[0][0]:.1f} s more |"
    )


if __name__ == "__main__":
    main()
