"""The dynamic field on arousal in CASE's two frightening clips, for unseen people."""

from benchmarks.context_scores import with_drifting_noise
from benchmarks.harness import real_study
from processing.evaluation.settings import RunSpec
from processing.methods.dynamic_field.method import LINEAR, NO_INPUT
from processing.methods.running import run

FRIGHTENING = {"stimuli": "scary-1,scary-2"}


def main() -> None:
    case = real_study("case-eda")
    print(
        "| Field | RMSE | Below the mean | Below linear regression | With no input | Linear "
        "regression | Mean | Clip and time | Time constants (s) |\n" + "|---" * 9 + "|"
    )
    for name, study, settings in (
        ("Through the visit", case, {}),
        ("Restarted at onsets", case, {"restart": True}),
        ("Through the visit, on noise", with_drifting_noise(case), {}),
    ):
        spec = RunSpec("dynamic-field", "arousal", settings=FRIGHTENING | settings)
        summary = run(study, spec).summary
        rmse = {key: scores["rmse"] for key, scores in (summary.scores | summary.sides).items()}
        gains = (f"{1 - rmse['model'] / rmse[rival]:.1%}" for rival in ("constant", LINEAR))
        rivals = (f"{rmse[key]:.3f}" for key in (NO_INPUT, LINEAR, "constant", "clip_time"))
        times = ", ".join(f"{seconds:.1f}" for seconds in summary.figures.values())
        print("|", " | ".join([name, f"{rmse['model']:.3f}", *gains, *rivals, times]), "|")


if __name__ == "__main__":
    main()
