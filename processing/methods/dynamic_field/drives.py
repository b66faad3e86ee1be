"""What drives the field: each visit's signals and emotion quality, step by step."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from processing.errors import InputError
from processing.evaluation.contract import EarlierClasses
from processing.features.curves import slow_curves, stretch_numbers
from processing.features.normalise import FINEST_SPREAD, z_scores
from processing.features.windowed import Windowed
from processing.kinds import Kind
from processing.methods.dynamic_field import HEART_KINDS, FieldSettings
from processing.methods.dynamic_field.dynamics import STEP_S, Drive
from processing.methods.dynamic_field.fitting import Spans
from processing.signals import Floats, Ints, Mask, Signal, Texts
from processing.study import Study, TrialRole, Visit
from processing.windows import Windows
from processing.workspace import Workspace

MAX_QUALITIES = 12
_LEAST_PRESENT = 0.5


@dataclass(frozen=True)
class Input:
    """An input layer's source."""

    label: str
    kinds: tuple[Kind, ...]
    curve: str
    rises_only: bool = False


SKIN = Input("Skin conductance change", (Kind.EDA,), "level", rises_only=True)
LEVEL = Input("Skin conductance level", (Kind.EDA,), "level")
HEART = Input("Heart rate", HEART_KINDS, "heart_rate")
BREATH = Input("Breathing rate", (Kind.RESPIRATION,), "breathing_rate")


@dataclass(frozen=True, eq=False)
class DrivenSpan:
    """A visit or, with restarts, a trial."""

    visit: Visit
    start_s: float
    drive: Drive

    @property
    def times_s(self) -> Floats:
        """The end of each step."""
        return self.start_s + STEP_S * np.arange(1, len(self.drive.sites) + 1)

    def with_signals(self, signals: Floats) -> "DrivenSpan":
        return replace(self, drive=self.drive._replace(signals=signals))

    def scaled(self, scaling: Floats | None) -> "DrivenSpan":
        return self.with_signals(standardised(self.drive.signals, scaling))


@dataclass(frozen=True, eq=False)
class Drives:
    windows: Windows
    inputs: Sequence[Input]
    qualities: Sequence[str]
    stretches: Sequence[DrivenSpan]
    stretch: Ints  # each window's
    window_inputs: Floats  # each window's mean inputs, for the static rival
    usable: Mask
    is_scaled: bool  # if not, each model scales it by the `scaling` of its own training rows

    def scaling(self, rows: Ints) -> Floats | None:
        """A row of means and one of standard deviations."""
        if self.is_scaled:
            return None
        known = np.ma.masked_invalid(self.window_inputs[rows])
        return np.ma.array([known.mean(axis=0), known.std(axis=0)]).filled(0)

    def apart(self, train: Ints, test: Ints, run_up_s: float) -> tuple["Drives", "Drives"]:
        """For training and for testing, with no signal in both: the field never quite forgets."""
        training, testing = list(self.stretches), list(self.stretches)
        for number in np.intersect1d(self.stretch[train], self.stretch[test]):
            stretch, rows = self.stretches[number], train[self.stretch[train] == number]
            middle_s = stretch.times_s - STEP_S / 2
            begun = np.searchsorted(np.sort(self.windows.start_s[rows]) - run_up_s, middle_s)
            own = (begun > np.searchsorted(np.sort(self.windows.end_s[rows]), middle_s))[:, None]
            training[number] = stretch.with_signals(np.where(own, stretch.drive.signals, np.nan))
            testing[number] = stretch.with_signals(np.where(own, np.nan, stretch.drive.signals))
        return replace(self, stretches=training), replace(self, stretches=testing)

    def spans(self, rows: Ints, inputs: int, scaling: Floats | None = None) -> Spans:
        """With `inputs` 0, the same windows with no signal."""
        numbers, places = np.unique(self.stretch[rows], return_inverse=True)
        drives = [self.stretches[number].scaled(scaling).drive for number in numbers]
        drives = [Drive(drive.signals[:, :inputs].copy(), drive.sites) for drive in drives]
        origin_s = np.array([stretch.start_s for stretch in self.stretches])[self.stretch[rows]]
        starts, ends = (
            (edge_s[rows] - origin_s) / STEP_S
            for edge_s in (self.windows.start_s, self.windows.end_s)
        )
        return Spans(drives, places, starts, ends)


def standardised(inputs: Floats, scaling: Floats | None) -> Floats:
    """Where an input is missing, it is at its mean."""
    if scaling is not None:
        mean, spread = scaling
        inputs = (inputs - mean) / np.where(spread > FINEST_SPREAD * np.abs(mean), spread, np.inf)
    return np.nan_to_num(inputs)


def choose_inputs(settings: FieldSettings, channels: Mapping[str, Kind]) -> list[Input]:
    inputs = [SKIN, *[HEART] * settings.heart_rate, *[BREATH] * settings.respiration]
    for source in inputs:
        if not set(source.kinds) & set(channels.values()):
            raise InputError(
                f"The input layer “{source.label}” has no channel to read. Include a channel of "
                f"kind {' or '.join(source.kinds)}{'' if source is SKIN else ', or turn it off'}."
            )
    return inputs + [LEVEL] * (settings.normalise == "none")


def make_drives(
    windows: Windows,
    settings: FieldSettings,
    channels: Mapping[str, Kind],
    earlier: EarlierClasses | None,
    workspace: Workspace,
) -> Drives:
    inputs = choose_inputs(settings, channels)
    study, people = windows.study, set(windows.participant.tolist())
    visits = [visit for visit in study.visits if visit.participant in people]
    signals, by_person = {}, settings.normalise != "none"
    for done, visit in enumerate(visits):
        workspace.progress.advance(done / len(visits), "Reading signals")
        signals[visit] = [_signal(study, visit, source, channels, workspace) for source in inputs]

    parts: list[tuple[Visit, float, Floats, Texts]] = []
    stretch, usable = np.zeros(len(windows), int), np.zeros(len(windows), bool)
    window_inputs = np.zeros((len(windows), len(inputs)))
    for visit, rows, start_s, end_s in _extents(windows, None if settings.restart else signals):
        own, shown = signals[visit], windows[rows]
        everywhen = [signals[other] for other in visits if other.participant == visit.participant]
        everywhen = everywhen if by_person else []
        edges_s = start_s + STEP_S * np.arange(math.ceil((end_s - start_s) / STEP_S + 1e-6) + 1)
        stepped = _scaled_means(own, everywhen, edges_s[:-1], edges_s[1:])
        window_inputs[rows] = _scaled_means(own, everywhen, shown.start_s, shown.end_s)
        for skin in own[0]:
            held_s = Windowed.of_signal(skin, shown.start_s, shown.end_s).count / skin.rate_hz
            needed_s = _LEAST_PRESENT * (shown.end_s - shown.start_s) - 0.5 / skin.rate_hz
            usable[rows] |= (held_s > 0) & (held_s >= needed_s)
        stretch[rows] = len(parts)
        names = _qualities(visit, edges_s[:-1] + STEP_S / 2, settings.quality, earlier)
        usable[rows] &= bool(names[0])
        parts.append((visit, start_s, stepped, names))

    qualities = sorted({str(name) for *_, names in parts for name in np.unique(names)} - {""})
    _check_qualities(qualities, settings.quality)
    stretches = [
        DrivenSpan(visit, start_s, Drive(stepped, np.searchsorted(qualities, names)))
        for visit, start_s, stepped, names in parts
    ]
    return Drives(windows, inputs, qualities, stretches, stretch, window_inputs, usable, by_person)


def _signal(
    study: Study, visit: Visit, source: Input, channels: Mapping[str, Kind], workspace: Workspace
) -> list[Signal]:
    """Its stretches, or none if the visit lacks it."""
    for channel in (key for kind in source.kinds for key in channels if channels[key] is kind):
        curves = slow_curves(study, visit, channel, workspace).get(source.curve, [])
        if any(np.isfinite(curve.values).any() for curve in curves):
            if not source.rises_only:
                return curves
            study.check_unit(channel, [visit.participant])
            return [_rises(curve, source.label) for curve in curves]
    return []


def _rises(curve: Signal, label: str) -> Signal:
    rise = np.maximum(np.diff(curve.values) * curve.rate_hz, 0)
    return Signal(label, Kind.OTHER, "", curve.rate_hz, rise, curve.start_s + 0.5 / curve.rate_hz)


def _extents(
    windows: Windows, signals: Mapping[Visit, Sequence[Sequence[Signal]]] | None
) -> Iterator[tuple[Visit, Ints, float, float]]:
    """What the field runs through without a restart: with no `signals`, each trial alone."""
    groups = windows.by_visit() if signals else ((v, rows) for v, _, rows in windows.by_trial())
    for visit, rows in groups:
        skin = signals[visit][0] if signals else ()
        start_s = np.append(windows.start_s[rows], [math.floor(each.start_s) for each in skin])
        end_s = np.append(windows.end_s[rows], [each.end_s for each in skin])
        numbers = stretch_numbers(start_s, end_s)
        for number in np.unique(numbers[: len(rows)]):
            own = numbers == number
            yield visit, rows[own[: len(rows)]], float(start_s[own].min()), float(end_s[own].max())


def _scaled_means(
    signals: Sequence[Sequence[Signal]],
    everywhen: Sequence[Sequence[Sequence[Signal]]],
    start_s: Floats,
    end_s: Floats,
) -> Floats:
    """In standard deviations of `everywhen`, all that the person recorded, if it is given."""
    means = np.full((len(start_s), len(signals)), np.nan)
    for layer, stretches in enumerate(signals):
        if stretches:
            found = np.fmax.reduce([Windowed.of_signal(s, start_s, end_s).mean for s in stretches])
            reference = [s.values for visit in everywhen for s in visit[layer]]
            means[:, layer] = z_scores(found, np.concatenate(reference)) if reference else found
    return means


def _qualities(visit: Visit, times_s: Floats, source: str, earlier: EarlierClasses | None) -> Texts:
    """A quality lasts until the next is known. All are empty if none ever is."""
    if source == "fixed":
        return np.full(len(times_s), "Intensity")
    if source == "condition":
        shown = [trial for trial in visit.trials if trial.role is TrialRole.STIMULUS]
        numbers = np.zeros(len(times_s), int)
        for number, trial in enumerate(shown, 1):
            numbers[slice(*np.searchsorted(times_s, [trial.start_s, trial.end_s]))] = number
        names = np.array(["", *(trial.condition for trial in shown)])[numbers]
    elif earlier is None:
        raise InputError(
            "Quality from a classifier needs an earlier run that predicted classes. "
            "Choose that run, or take the quality from the condition."
        )
    else:
        names = earlier(visit.participant, visit.name, times_s)
    known = names != ""
    return names[np.maximum.accumulate(np.where(known, np.arange(len(names)), known.argmax()))]


def _check_qualities(qualities: Sequence[str], source: str) -> None:
    if not qualities:
        lack = "has a condition" if source == "condition" else "has a class from the earlier run"
        raise InputError(f"No chosen trial {lack}. Set the quality to fixed.")
    if len(qualities) > MAX_QUALITIES:
        raise InputError(
            f"The field would have {len(qualities)} qualities; the limit is {MAX_QUALITIES}. "
            "Merge some conditions, or set the quality to fixed."
        )
