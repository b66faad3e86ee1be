"""CorrNet: an auto-encoder for each modality, CCA for each stimulus, and broad learning."""

from collections.abc import Mapping

from processing.evaluation.contract import QueuedRuns, Workload
from processing.evaluation.label_spread import LabelSpread
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.result import Result
from processing.evaluation.targets import Target
from processing.findings import Section
from processing.methods.corrnet.settings import CorrNetSettings
from processing.methods.instances import ReadsInstances


class CorrNet(ReadsInstances[CorrNetSettings]):
    name = "corrnet"
    title = "CorrNet"
    purpose = "What two groups of signals share"
    summary = (
        "Classifies each two seconds from what two groups of signals have in common while people "
        "watch the same clip. It is told the clip, unless that gives the answer away."
    )
    settings = CorrNetSettings
    implementation = "processing.methods.corrnet.method:CorrNetMethod"
    published_difference = (
        "As published, the auto-encoders and CCA have seen the test windows, and the "
        "subject-dependent folds are shuffled, so a test window's neighbours are in training."
    )
    default_target = "valence-2"
    experiment_title = "The CorrNet paper's experiment"
    experiment_summary = (
        "Five tasks within and across people, eight rivals, the ablation, and sweeps of instance "
        "length and sampling rate, each beside the baselines that use no sensor."
    )

    def settle(
        self, settings: CorrNetSettings, protocol: Protocol, label: LabelSpread
    ) -> dict[str, str]:
        """The paper's choices, unless they would give the label away or erase it."""
        chosen, correlation = super().settle(settings, protocol, label), settings.correlation
        if correlation == "auto":
            tells = protocol is not Protocol.AS_PUBLISHED and label.fixed_by_clip
            hidden = tells or protocol is Protocol.UNSEEN_PEOPLE_AND_CLIPS
            correlation = "pooled" if hidden else "per-stimulus"
        by_person = chosen.get("normalise") == "person"
        if by_person and correlation == "per-stimulus" and not label.fixed_by_trial:
            chosen["normalise"] = "trial"
        return chosen | {"correlation": correlation}

    def told(self, settings: CorrNetSettings) -> Told:
        is_told = settings.correlation in ("auto", "per-stimulus")
        return Told.CLIP if is_told else super().told(settings)

    def strict_twin(self, settings: CorrNetSettings) -> Protocol:
        dependent = settings.published_split == "subject-dependent"
        return Protocol.PERSONAL if dependent else Protocol.UNSEEN_PEOPLE

    def account(self, settings: CorrNetSettings, target: Target) -> str:
        return "Each window was classified from what two groups of signals had in common."

    def seconds(self, workload: Workload, settings: CorrNetSettings) -> float:
        folds = workload.folds / (1 + len(settings.more_targets))
        readouts = folds * (0.05 + 2.5e-5 * workload.training_windows)
        if not settings.autoencoder:
            return 2 + readouts
        products = settings.length * settings.kernel * settings.latent
        trained = settings.max_epochs * min(settings.max_training_windows, workload.windows)
        pairs = min(settings.encoder_groups or folds, folds)
        return 2 + readouts + pairs * products * (8e-10 * trained + 4e-11 * workload.windows)

    def experiment(self, outline: Outline) -> QueuedRuns:
        from processing.methods.corrnet.experiment import plan_experiment

        plan = plan_experiment(outline)
        specs = {step.name: step.spec for step in plan.steps}
        return QueuedRuns(specs, len(plan.left_out), plan.seconds)

    def experiment_findings(self, results: Mapping[str, Result]) -> list[Section]:
        from processing.methods.corrnet.experiment_findings import experiment_findings

        return experiment_findings(results)


DESCRIPTION = CorrNet()
