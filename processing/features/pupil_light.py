"""A study whose pupil sizes no longer follow the brightness of its stimuli."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from processing.arrays import release
from processing.cleaning.filters import sample_at
from processing.cleaning.gaps import with_values
from processing.cleaning.light_reflex import Watching, light_parts
from processing.features.clean import clean
from processing.kinds import Kind
from processing.signals import Floats, Ints, Signal
from processing.stimulus_content import RATE_HZ, StimulusContent
from processing.study import Study, Visit
from processing.workspace import Workspace

_UNKNOWN = "Pupil size was not corrected for brightness, as no stimulus has a video or a picture."
_UNCLEAR = "Pupil size did not clearly fall with the stimuli's brightness, so was not corrected."
_CORRECTED = (
    "Pupil size was corrected for brightness{some}: each recording was regressed, within trials "
    "(for pictures, {pictures}), on the stimuli's delayed and smoothed brightness, and the fitted "
    "part was subtracted."
)


def without_light(
    study: Study,
    contents: Mapping[str, StimulusContent],
    workspace: Workspace,
    together: bool = False,
    by_condition: bool = True,
) -> tuple[Study, str]:
    """With a sentence for the methods, if there are pupils to speak of.

    Fitting people `together` finds a fainter reflex. What a model is tested on must be fitted
    alone, and not `by_condition`, which may be its label.
    """
    lit = {code: one for code, one in contents.items() if "brightness" in one.curves}
    pupils = [(v, s) for v in study.visits for s in v.signals if s.kind is Kind.PUPIL]
    if not lit or not pupils:
        return study, _UNKNOWN if pupils else ""
    groups = defaultdict(list)
    for visit, signal in pupils:
        groups[study.channel_key(signal) if together else signal].append((visit, signal))
    corrected: dict[Signal, Signal] = {}
    for own in groups.values():
        people = [
            Watching(sample_at(level, times_s), *_screen(visit, lit, times_s, by_condition))
            for visit, signal in own
            for times_s in [_steps_s(signal)]
            for level in [clean(signal, visit.signals, workspace).trusted]
        ]
        for (_, signal), part in zip(own, light_parts(people, 1 / RATE_HZ) or (), strict=False):
            corrected[signal] = _less(signal, part, workspace)
    if not corrected:
        return study, _UNCLEAR
    visits = (
        replace(visit, signals=tuple(corrected.get(signal, signal) for signal in visit.signals))
        for visit in study.visits
    )
    some = f" in the {len(corrected)} of {len(pupils)} recordings that clearly followed it"
    return Study(tuple(visits)), _CORRECTED.format(
        some=some if len(corrected) < len(pupils) else "",
        pictures="within conditions" if by_condition else "over all of them",
    )


def _less(signal: Signal, part: Floats, workspace: Workspace) -> Signal:
    """Mapped from a nameless file, as the measured sizes are, so as not to fill the memory."""
    values = signal.values - np.interp(signal.times_s, _steps_s(signal), part)
    values = np.where(signal.values > 0, values, signal.values)  # a blink reads 0 or -1
    release(signal.values)
    with tempfile.TemporaryFile(dir=workspace.cache.staging) as file:
        values.astype(np.float32).tofile(file)
        file.flush()
        return with_values(signal, np.asarray(np.memmap(file, np.float32, "r")))


def _steps_s(signal: Signal) -> Floats:
    return signal.start_s + np.arange(int(signal.duration_s * RATE_HZ) + 1) / RATE_HZ


def _screen(
    visit: Visit, contents: Mapping[str, StimulusContent], times_s: Floats, by_condition: bool
) -> tuple[Floats, Ints]:
    """Its brightness at each time, and the stretches within which the reflex is fitted."""
    brightness, stretch = np.full(len(times_s), np.nan), np.zeros(len(times_s), int)
    numbers: dict[object, int] = {}
    for trial in visit.trials:
        if content := contents.get(trial.stimulus):
            steps = slice(*np.searchsorted(times_s, [trial.start_s, trial.end_s]))
            curve, video_s = content.curves["brightness"], times_s[steps] - trial.onset_s
            brightness[steps] = np.interp(video_s * RATE_HZ - 0.5, np.arange(len(curve)), curve)
            # A picture's light never changes, so it is compared with others.
            alike = trial if content.duration_s else (trial.condition * by_condition, trial.role)
            stretch[steps] = numbers.setdefault(alike, len(numbers))
    return brightness, stretch
