"""What a study allows, and a checked plan for a run. Cheap enough for a form."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from processing.confounds import find_confounds
from processing.errors import InputError
from processing.evaluation.contract import Description, Workload
from processing.evaluation.outline import Outline
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.settings import RunSettings, RunSpec
from processing.evaluation.targets import ATTRIBUTE_PREFIX, Target, TargetKind
from processing.kinds import Kind
from processing.windows import no_window_fits

# Holding each person out takes time by the square of their number, and gains ever less.
_MOST_HELD_OUT_SINGLY, _GROUPS_OF_A_CROWD = 50, 10


@dataclass(frozen=True)
class Offer:
    """One choice on the run form."""

    name: str
    label: str
    obstacle: str | None  # why it cannot be chosen


@dataclass(frozen=True, eq=False)
class Plan:
    description: Description[Any]
    targets: tuple[Target, ...]
    protocol: Protocol
    settings: RunSettings
    outline: Outline  # of the chosen channels and trials only

    @property
    def spec(self) -> RunSpec:
        """With every default filled in, for the record."""
        settings = self.settings.model_dump(mode="json")
        return RunSpec(self.description.name, self.targets[0].name, self.protocol.value, settings)

    @property
    def strict_protocol(self) -> Protocol:
        if self.protocol is Protocol.AS_PUBLISHED:
            return self.description.strict_twin(self.settings)
        return self.protocol

    @property
    def told(self) -> Told:
        return self.description.told(self.settings)

    @property
    def groups(self) -> int:
        return self.settings.people_groups(self.protocol)

    @cached_property
    def design_warnings(self) -> list[str]:
        """For a rating, on the conditions or else the clips, which it usually follows."""
        target, trials = self.targets[0], self.outline.trials
        noun, labels = target.noun, self.outline.labels(target)
        if target.dimensions:
            noun = "condition" if len(self.outline.conditions) > 1 else "stimulus"
            labels = [getattr(trial, noun) for trial in trials]
        personal = self.strict_protocol is Protocol.PERSONAL
        found = find_confounds([trial.slot for trial in trials], labels, personal)
        return [confound.warning(noun) for confound in found]

    @cached_property
    def window_count(self) -> int:
        return self.outline.window_count(self.settings.window_s, self.settings.step_s)

    @property
    def seconds(self) -> float:
        """A rough time on one core, with nothing cached."""
        people, windows = len(self.outline.participants), self.window_count
        folds, training_windows = min(self.groups or people, people), windows
        if self.strict_protocol is Protocol.PERSONAL:
            folds, training_windows = people * self.settings.personal_folds, windows // people
        elif self.strict_protocol is Protocol.UNSEEN_PEOPLE_AND_CLIPS:
            folds *= min(self.settings.clip_groups, len(self.outline.stimuli))
        workload = Workload(
            windows,
            len(self.outline.channels),
            (folds + self.settings.keep_model) * len(self.targets),
            training_windows,
            sum(trial.duration_s for trial in self.outline.trials),
            people,
        )
        seconds = self.description.seconds(workload, self.settings)
        if self.protocol is Protocol.AS_PUBLISHED:
            seconds += self.description.seconds(replace(workload, published=True), self.settings)
        return seconds


def make_plan(description: Description[Any], spec: RunSpec, outline: Outline) -> Plan:
    """Raises InputError for whatever can be seen to be wrong without reading a signal."""
    _refuse(method_offer(description, outline).obstacle)
    settings = description.settings.parse(spec.settings)
    choices = _choices(description, outline, settings)
    narrowed = _narrow(description, outline, settings.model_copy(update=choices))
    values = {**description.defaults(narrowed), **spec.settings}
    settings = description.settings.parse(values | {k: v for k, v in choices.items() if v})
    _refuse(method_offer(description, narrowed).obstacle)

    names = [spec.target or default_target(description, narrowed), *settings.more_targets]
    offered = [offer.name for offer in target_offers(description, narrowed)]
    targets = tuple(
        map(Target.parse, dict.fromkeys(_target_name(name, narrowed, offered) for name in names))
    )
    for target in targets:
        if obstacle := _target_obstacle(description, narrowed, target):
            allowed = [o.name for o in target_offers(description, narrowed) if not o.obstacle]
            raise InputError(f"{obstacle} Choose a target from: {', '.join(allowed)}.")
        _refuse(description.conflict(settings, target))

    asked = _spelt(spec.protocol or description.default_protocol, tuple(Protocol))
    if asked not in tuple(Protocol):
        raise InputError(
            f"There is no protocol “{spec.protocol}”. Choose from: {', '.join(Protocol)}."
        )
    protocol = Protocol(asked)
    narrowed = replace(narrowed, channels=description.reads(settings, narrowed.channels))
    crowd = (
        protocol is Protocol.UNSEEN_PEOPLE and len(narrowed.participants) > _MOST_HELD_OUT_SINGLY
    )
    if crowd and settings.groups is None and not settings.default_groups():
        settings = settings.model_copy(update={"groups": _GROUPS_OF_A_CROWD})
    plan = Plan(description, targets, protocol, settings, narrowed)
    for target in targets:
        _refuse(_protocol_obstacle(description, narrowed, protocol, target))
        _refuse(_protocol_obstacle(description, narrowed, plan.strict_protocol, target))
    if not plan.window_count:
        raise no_window_fits(settings.window_s, (trial.duration_s for trial in narrowed.trials))
    return plan


def method_offer(description: Description[Any], outline: Outline) -> Offer:
    if not outline.trials:
        obstacle = "The study has no stimulus trials. Say when each stimulus was shown."
    elif not outline.channels:
        obstacle = "The study has no signals. Upload a recording."
    elif not outline.kinds & set(description.kinds):
        kinds = ", ".join(kind.label for kind in description.kinds)
        obstacle = f"{description.title} needs one of these signals: {kinds}."
    elif all(offer.obstacle for offer in target_offers(description, outline)):
        classes = any(kind is not TargetKind.RATING for kind in description.targets)
        wanted = "ratings, or trials in two conditions" if classes else "ratings"
        obstacle = f"{description.title} has nothing to predict here. It needs {wanted}."
    else:
        return Offer(description.name, description.title, description.obstacle(outline))
    return Offer(description.name, description.title, obstacle)


def target_offers(description: Description[Any], outline: Outline) -> list[Offer]:
    dimensions = dict.fromkeys(["valence", "arousal", *sorted(outline.dimensions)])
    names = [name + suffix for suffix in ("", "-2", "-3") for name in dimensions]
    attributes = [ATTRIBUTE_PREFIX + name for name in outline.attribute_names]
    return [
        Offer(target.name, target.label, _target_obstacle(description, outline, target))
        for target in map(Target.parse, [*names, "quadrant", "condition", "emotion", *attributes])
    ]


def protocol_offers(description: Description[Any], outline: Outline, target: str) -> list[Offer]:
    parsed = Target.parse(target)
    return [
        Offer(each.value, each.label, _protocol_obstacle(description, outline, each, parsed))
        for each in Protocol
    ]


def default_target(description: Description[Any], outline: Outline) -> str:
    """The method's own or, where the study lacks that, the first that it has."""
    allowed = [offer.name for offer in target_offers(description, outline) if not offer.obstacle]
    preferred = description.default_target
    return preferred if preferred in allowed else next(iter(allowed), preferred)


def _target_obstacle(description: Description[Any], outline: Outline, target: Target) -> str | None:
    if absent := [name for name in target.dimensions if name not in outline.dimensions]:
        return f"The study has no {' or '.join(absent)} ratings."
    if target.kind not in description.targets:
        what = "continuous ratings" if target.is_continuous else target.label.lower()
        return f"{description.title} does not predict {what}."
    if target.kind is TargetKind.CONDITION and len(outline.conditions) < 2:
        return "The trials do not have two different conditions."
    if target.kind is TargetKind.EMOTION and len(outline.emotions) < 2:
        return "The trials do not have two different emotion labels."
    if target.kind is TargetKind.ATTRIBUTE and len(set(outline.groups(target.noun).values())) < 2:
        return f"“{target.noun}” does not make two groups of two or more participants."
    return None


def _protocol_obstacle(
    description: Description[Any], outline: Outline, protocol: Protocol, target: Target
) -> str | None:
    if protocol not in description.protocols:
        published = protocol is Protocol.AS_PUBLISHED
        why = "has no paper to follow" if published else f"does not suit “{protocol.label}”"
        return f"{description.title} {why}. Choose another protocol."
    if obstacle := description.protocol_obstacle(outline, protocol, target):
        return obstacle
    if protocol is Protocol.PERSONAL and target.kind is TargetKind.ATTRIBUTE:
        return "An attribute never changes within a person. Test on unseen people."
    if protocol in (Protocol.PERSONAL, Protocol.AS_PUBLISHED):
        return None
    if len(outline.participants) < 2:
        return "Testing on unseen people needs two participants. Test within the person instead."
    if protocol is Protocol.UNSEEN_PEOPLE:
        return None
    if len(outline.stimuli) < 2:
        return "Testing on unseen clips needs two stimuli. Test on unseen people only."
    if not target.dimensions:
        pairs = set(zip(outline.labels(target), (t.stimulus for t in outline.trials), strict=True))
        clips = Counter(label for label, _ in pairs if label)
        if lone := sorted(label for label, count in clips.items() if count == 1):
            return (
                f"Only one stimulus has the {target.noun} “{lone[0]}”, so holding it out leaves "
                "nothing to learn that class from. Test on unseen people only."
            )
    return None


def _choices(
    description: Description[Any], outline: Outline, settings: RunSettings
) -> dict[str, tuple[str, ...]]:
    """As the study spells them, since what is stored is compared letter for letter."""
    usable = _channels(description, outline, ())
    channels = {*usable, *map(str, usable.values())}
    return {
        "channels": _known(f"channel for {description.title} called", settings.channels, channels),
        "stimuli": _known("stimulus", settings.stimuli, outline.stimuli),
        "conditions": _known("condition", settings.conditions, outline.conditions),
        "participants": _known("participant", settings.participants, outline.participants),
    }


def _narrow(description: Description[Any], outline: Outline, settings: RunSettings) -> Outline:
    trials = outline.trials
    if settings.participants or settings.stimuli or settings.conditions:
        trials = tuple(
            t for t in trials if settings.includes(t.participant, t.stimulus, t.condition)
        )
    if not trials:
        raise InputError(
            "No trial matches the chosen stimuli, conditions and participants. Choose more."
        )
    return replace(
        outline, channels=_channels(description, outline, settings.channels), trials=trials
    )


def _channels(
    description: Description[Any], outline: Outline, names: Collection[str]
) -> Mapping[str, Kind]:
    """A kind's name stands for all of its channels."""
    usable = {key: kind for key, kind in outline.channels.items() if kind in description.kinds}
    return {key: kind for key, kind in usable.items() if not names or key in names or kind in names}


def _target_name(name: str, outline: Outline, offered: Collection[str]) -> str:
    """An attribute needs its prefix only where a rating, condition or emotion has its name."""
    name, attribute = _spelt(name, offered), _spelt(ATTRIBUTE_PREFIX + name, offered)
    target = Target.parse(name)
    own = set(target.dimensions) <= set(outline.dimensions) and (
        target.dimensions or any(outline.labels(target))
    )
    return attribute if attribute in offered and not own else name


def _spelt(name: str, known: Collection[str]) -> str:
    """As the study spells it, where letter case is the only difference."""
    alike = [each for each in known if each.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


def _known(what: str, names: Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    names = tuple(_spelt(name, known) for name in names)
    for name in names:
        if name not in known:
            advice = f"Choose from: {', '.join(sorted(known))}." if known else "Leave it out."
            raise InputError(f"The study has no {what} “{name}”. {advice}")
    return names


def _refuse(obstacle: str | None) -> None:
    if obstacle:
        raise InputError(obstacle)
