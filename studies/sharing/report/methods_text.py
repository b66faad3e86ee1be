"""A run's methods section, written from its stored settings, summary, inputs and versions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from processing.citations import references
from processing.evaluation.metrics import METRICS
from processing.evaluation.protocols import Protocol
from processing.evaluation.settings import RunSettings
from processing.evaluation.summary import PREDICTORS, Summary
from processing.evaluation.targets import Target
from processing.features.catalogue import choose
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.methods import describe
from processing.wording import listed
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.pages.wording import counted
from studies.recordings.exclusions import Exclusions
from studies.recordings.loading import included
from studies.runs.models import Run
from studies.runs.settings_text import setting_texts
from studies.sharing.disclosure import DisclosedRun

_BASELINES = {
    "constant": "a constant (the training windows' mean rating or commonest class)",
    "timing": "the same around each point of a visit, by trial number or time",
    "clip": "the same for each clip",
    "clip_time": "the same for each moment of each clip",
}
_UNRECORDED_EXCLUSIONS = "Its exclusions were not recorded, and the study has changed since."
_SOFTWARE_NAMES = {
    "valab": "VA Lab",
    "python": "Python",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "pywavelets": "PyWavelets",
    "shap": "SHAP",
    "keras": "Keras",
    "tensorflow": "TensorFlow",
}
_SOFTWARE_REFERENCES = (
    "Harris et al. (2020), Array programming with NumPy, Nature 585:357–362",
    "Pedregosa et al. (2011), Scikit-learn: Machine Learning in Python, JMLR 12:2825–2830",
    "Virtanen et al. (2020), SciPy 1.0: Fundamental Algorithms for Scientific Computing in "
    "Python, Nature Methods 17(3):261–272",
)


@dataclass(frozen=True)
class MethodsText:
    paragraphs: dict[str, str]  # by heading
    references: list[str]


def methods_text(shown: DisclosedRun, stale: bool) -> MethodsText:
    run = shown.run
    return _methods_text(run.study, run, run.result_id, shown.disclosure.individuals, stale)


@until_changed
def _methods_text(
    study: Study, run: Run, result_id: int | None, with_reasons: bool, stale: bool
) -> MethodsText:
    """A run's inputs change only with its result, so that is a part of the question."""
    method = describe(run.method)
    versions = (f"{_SOFTWARE_NAMES.get(name, name)} {v}" for name, v in run.versions.items())
    sentences: dict[str, Iterable[str]] = {
        "Participants and exclusions": _participants(run, with_reasons, stale),
        "Signals and filters": [run.summary.on_signals or _unrecorded_signals(run.summary)],
        "Windows and labels": _windows(run),
        "Model": _model(run),
        "Protocol": _protocol(run),
        "Baselines and statistics": _statistics(run.summary),
        "Software": [f"The run had seed {run.settings['seed']}. Installed: {listed(versions)}."],
    }
    paragraphs = {heading: " ".join(each) for heading, each in sentences.items()}
    cited = [*filter(None, [method.paper]), *references(paragraphs), *_SOFTWARE_REFERENCES]
    return MethodsText(paragraphs, cited)


def _kinds(run: Run) -> set[Kind]:
    return set(map(Kind.of_channel, run.summary.channels))


def _participants(run: Run, with_reasons: bool, stale: bool) -> Iterator[str]:
    summary, read = run.summary, run.inputs.values("participant")
    if run.study.simulated:
        yield "The data are simulated: no real person was recorded."
    chosen = " chosen for it" if run.settings["participants"] else ""
    yield (
        f"The run read {counted(read.count(), 'participant')}{chosen}, "
        f"and scored {summary.participants:,}."
    )
    chosen_today = run.spec_today().settings["participants"]
    today = None
    if not stale and (with_reasons or not summary.on_exclusions):
        today = Exclusions.of(run.study, included(run.study, chosen_today), _kinds(run))
    yield summary.on_exclusions or (today.text if today else _UNRECORDED_EXCLUSIONS)
    if not with_reasons:
        return
    # Reasons name people, so a run does not keep them. Today's serve if nothing has changed.
    if today and summary.on_exclusions in ("", today.text):
        for noun, rows in today.by_noun.items():
            yield from dict.fromkeys(f"{row[0]} ({noun}): {row[-1].rstrip('.')}." for row in rows)
    yield from (f"{code}: {why}" for code, why in summary.skipped.items())


def _unrecorded_signals(summary: Summary) -> str:
    return (
        f"The run read {listed(map(channel_label, summary.channels))}. It is from an earlier "
        "version, which cleaned some signals differently and kept no record of how. Run it again "
        "for its filters."
    )


def _features(summary: Summary) -> Iterator[str]:
    """Channels that gave the same features are told together."""
    channels = defaultdict(list)
    for key in summary.channels:
        every = {f"{key}.{each.name}": each.label for each in choose(Kind.of_channel(key), ["all"])}
        if labels := tuple(every[name] for name in summary.features if name in every):
            channels[labels].append(channel_label(key))
    for labels, names in channels.items():
        yield f"The features of {listed(names)} were: {'; '.join(labels)}."


def _windows(run: Run) -> Iterator[str]:
    settings, summary = run.settings, run.summary
    window_s, step_s = settings["window_s"], settings["step_s"]
    if window_s is None:
        yield "Each trial was one window."
    else:
        spacing = f", one every {step_s:g} s" if step_s else " without overlap"
        yield f"Trials were cut into windows of {window_s:g} s{spacing}."
    yield f"In all, {summary.windows:,} windows were scored."
    for name in ("stimuli", "conditions"):
        if settings[name]:
            yield f"Only these {name} were used: {listed(settings[name])}."
    targets = [summary, *summary.others]
    yield from map(_target, targets)
    if any(Target.parse(each.target).dimensions for each in targets):
        lag = f", shifted by a lag of {settings['lag_s']:g} s" if settings["lag_s"] else ""
        yield f"A window's rating was the mean over its span{lag}."
        if zone := settings["dead_zone"]:
            yield f"Windows rated within {zone:g} of the scale's middle were not trained on."
    if settings["balance"] != "none" and any(each.classes for each in targets):
        yield f"Classes were {settings['balance']}d to equal size in training only."


def _target(summary: Summary) -> str:
    scale = ", rated from {:g} to {:g}".format(*summary.scale) if summary.scale else ""
    classes = (
        f", in the classes {listed(f'“{name}”' for name in summary.class_labels)}"
        if summary.classes
        else ""
    )
    cuts = f" (cut at {listed(f'{cut:g}' for cut in summary.cuts)})" if summary.cuts else ""
    target = Target.parse(summary.target)
    return (
        f"The model predicted {listed(target.dimensions or [target.noun])}{scale}{classes}{cuts}."
    )


def _model(run: Run) -> Iterator[str]:
    method = describe(run.method)
    following = f", following {method.paper}" if method.paper else ""
    yield f"The method was “{method.title}”{following}."
    settings = method.settings.parse(run.settings)
    targets = (Target.parse(each.target) for each in (run.summary, *run.summary.others))
    yield from dict.fromkeys(method.account(settings, target) for target in targets)
    yield from _features(run.summary)
    # The shared settings, among them the chosen participants, are told in the other paragraphs.
    given = {name for name, value in run.settings.items() if value not in (None, "", [])}
    if run.settings.get("selection") == "none":
        given.remove("max_features")  # a reader would think that it applied
    texts = setting_texts(run, given - RunSettings.model_fields.keys())
    own = [f"{title} = {text}" for title, text in texts.items()]
    if own:
        yield f"Its settings were: {'; '.join(own)}."
    yield from run.summary.notes


def _protocol(run: Run) -> Iterator[str]:
    summary, method = run.summary, describe(run.method)
    strict = summary.twin or summary
    if summary.twin:
        yield "The run followed the paper's own protocol, which can flatter a model."
        yield method.published_difference
        yield "It was repeated under a strict protocol."
    settings = method.settings.parse(strict.settings)
    if strict.protocol is Protocol.PERSONAL:
        held_out = {
            "trial": "whole trials",
            "block": "one stretch of every trial",
            "auto": "whole trials or, where there were too few, one stretch of every trial",
        }[settings.personal_split]
        yield (
            f"Each participant had their own models, in up to {settings.personal_folds} folds that "
            f"held out {held_out}. Training windows that shared signal with a test window were "
            "dropped."
        )
    else:
        groups = settings.people_groups(strict.protocol)
        how = f"in {groups} random groups" if 0 < groups < strict.participants else "one at a time"
        yield (
            f"Participants were held out {how}, "
            "so no model was tested on a person that it was trained on."
        )
    if strict.protocol is Protocol.UNSEEN_PEOPLE_AND_CLIPS:
        yield f"Clips were held out too, in up to {settings.clip_groups} groups."
    yield summary.told.sentence.replace("It was", "The model was", 1)


def _statistics(summary: Summary) -> Iterator[str]:
    used = [words for name, words in _BASELINES.items() if summary.scores[name]]
    yield f"Baselines used no sensor and were fitted on the same folds: {'; '.join(used)}."
    if summary.meaningless:
        yield f"Not scored: {listed(f'“{PREDICTORS[name]}”' for name in summary.meaningless)}."
        yield from dict.fromkeys(summary.meaningless.values())
    metrics = listed(METRICS[name].label for name in summary.intervals["model"])
    yield (
        f"{metrics} were computed for each participant and averaged, with 95% Student's t "
        "intervals. The model was compared with each baseline by a two-sided paired t-test over "
        f"participants, on {METRICS[summary.headline].label}, uncorrected for multiple tests."
    )
    if not (controls := (summary.twin or summary).controls):
        yield "The run was not checked for effects of order, time or trial length."
        return
    yield (
        "To control for the schedule, what trial order, time and pauses explain was removed from "
        "both the labels and the out-of-fold predictions, and the remaining covariance was tested "
        "over participants."
    )
    if any(each.at_middle for each in (summary, *summary.others)):
        yield "Conclusions left out the windows that were rated at the scale's very middle."
    if (cut := controls.equal_lengths) and cut.score is not None:
        yield (
            f"To control for trial length, the method was run again on {cut.stretch}, in fewer "
            "folds, and tested in the same way."
        )
        if cut.first_try_s:
            yield f"That followed a try on the first {cut.first_try_s:g} s, which showed nothing."
