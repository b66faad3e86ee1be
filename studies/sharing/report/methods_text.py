"""A run's methods section, written from its stored settings, summary, inputs and versions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from processing.evaluation.metrics import METRICS
from processing.evaluation.protocols import Protocol
from processing.evaluation.settings import RunSettings
from processing.evaluation.summary import PREDICTORS, Summary
from processing.evaluation.targets import Target
from processing.features.catalogue import choose
from processing.features.cleaning_text import UNFILTERED, ZERO_PHASE, cleaning_sentence
from processing.features.table import channel_label
from processing.kinds import Kind
from processing.methods import describe
from processing.signals import Signal
from processing.wording import listed
from studies.access.models import Study
from studies.access.revisions import until_changed
from studies.catalog.models import Participant, Trial
from studies.pages.wording import counted
from studies.recordings.loading import included, readable
from studies.recordings.models import Channel, Edit
from studies.recordings.naming import channel_keys
from studies.runs.models import Run
from studies.runs.settings_text import setting_texts
from studies.sharing.disclosure import DisclosedRun

_BASELINES = {
    "constant": "a constant (the training windows' mean rating or commonest class)",
    "timing": "the same around each point of a visit, by trial number or time",
    "clip": "the same for each clip",
    "clip_time": "the same for each moment of each clip",
}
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
        "Signals and filters": _signals(run),
        "Windows and labels": _windows(run),
        "Model": _model(run),
        "Protocol": _protocol(run),
        "Baselines and statistics": _statistics(run.summary),
        "Software": [f"The run had seed {run.settings['seed']}. Installed: {listed(versions)}."],
    }
    return MethodsText(
        {heading: " ".join(each) for heading, each in sentences.items()},
        [*filter(None, [method.paper]), *_SOFTWARE_REFERENCES],
    )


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
    people = run.study.participants
    trials = Trial.objects.filter(visit__participant__in=read)
    channels = Channel.objects.filter(recording__visit__participant__in=read, kind__in=_kinds(run))
    excluded = {
        noun: list(rows.exclude(excluded_reason="").values_list(code, "excluded_reason"))
        for noun, rows, code in (
            ("participant", people, "code"),
            ("trial", trials, "visit__participant__code"),
            ("channel", channels, "recording__visit__participant__code"),
        )
    }
    counts = [counted(len(rows), noun) for noun, rows in excluded.items() if rows]
    if pending := people.filter(consent=Participant.Consent.PENDING, excluded_reason="").count():
        counts.append(f"{counted(pending, 'participant')} who had not consented")
    if stale:
        yield (
            "The study has changed since the run, so the exclusions, corrections and sampling "
            "rates given here are today's, and may not be the run's."
        )
    yield (
        f"Excluded: {listed(counts)}."
        if counts
        else "No participant, trial or channel was excluded."
    )
    if edits := Edit.objects.filter(channel__in=channels.filter(excluded_reason="")).count():
        yield f"Reviewers made {counted(edits, 'correction')} to beats and artefacts."
    if with_reasons:
        for noun, rows in excluded.items():
            yield from (f"{code} ({noun}): {why.rstrip('.')}." for code, why in dict.fromkeys(rows))
        yield from (f"{code}: {why}" for code, why in summary.skipped.items())


def _signals(run: Run) -> Iterator[str]:
    everyones = included(run.study).channels
    keys, signals = channel_keys(everyones), defaultdict(list)
    read = everyones.filter(recording__visit__participant__in=run.inputs.values("participant"))
    # Only muscle is cleaned by what its samples show, so no other file need be fetched.
    for channel in readable(read.filter(kind=Kind.EMG)) if Kind.EMG in _kinds(run) else ():
        signals[keys[channel.pk]].append(channel.signal())
    rest = read.filter(kind__in=_kinds(run) - {Kind.EMG}).order_by("name")
    for pk, name, kind, unit, rate_hz in rest.values_list("pk", "name", "kind", "unit", "rate_hz"):
        signals[keys[pk]].append(Signal(name, Kind(kind), unit, rate_hz, np.empty(0)))
    own = describe(run.method).preparation(run.summary.settings)
    if own:
        yield own.before
    for key in run.summary.channels:
        steps = own.filters.get(Kind.of_channel(key), UNFILTERED) if own else ""
        pieces = signals[key]
        gone = f"{channel_label(key)} was read, and is no longer in the study."
        yield cleaning_sentence(channel_label(key), pieces, steps) if pieces else gone
    if own:
        yield own.after
    yield ZERO_PHASE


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
        f", in the classes {listed(f'“{name}”' for name in summary.classes)}"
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
    settings = method.settings.parse(run.settings)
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
    if cut := controls.equal_lengths:
        yield (
            f"To control for trial length, the method was run again on {cut.stretch}, in fewer "
            "folds, and tested in the same way."
        )
        if cut.first_try_s:
            yield f"That followed a try on the first {cut.first_try_s:g} s, which showed nothing."
