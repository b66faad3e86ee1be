"""A study whose pupil sizes no longer follow the brightness of its stimuli."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from processing.cleaning.filters import sample_at
from processing.features.clean import clean
from processing.features.settings import CleaningSettings
from processing.kinds import Kind
from processing.screening.light_reflex import Watching, light_parts
from processing.signals import Floats, Ints, Signal
from processing.stimulus_content import RATE_HZ, StimulusContent
from processing.study import Study, Visit
from processing.workspace import Workspace

CORRECTED = (
    "Pupil size was corrected for brightness: each recording was regressed, within trials (for "
    "pictures, within conditions), on the stimuli's delayed and smoothed brightness, and the "
    "fitted part was subtracted."
)
UNCORRECTED = "Pupil size did not clearly fall with the stimuli's brightness, so was not corrected."


def without_light(
    study: Study,
    contents: Mapping[str, StimulusContent],
    settings: CleaningSettings,
    workspace: Workspace,
) -> tuple[Study, str]:
    """With a sentence for the methods, if there are pupils and brightness to speak of."""
    lit = {code: one for code, one in contents.items() if "brightness" in one.curves}
    pupils = [(v, s) for v in study.visits for s in v.signals if s.kind is Kind.PUPIL]
    if not lit or not pupils:
        return study, ""
    corrected: dict[Signal, Signal] = {}
    for channel in {study.channel_key(signal) for _, signal in pupils}:
        own = [(visit, signal) for visit, signal in pupils if study.channel_key(signal) == channel]
        people = [
            Watching(sample_at(level, times_s), *_screen(visit, lit, times_s))
            for visit, signal in own
            for times_s in [_steps_s(signal)]
            for level in [clean(signal, visit.signals, workspace, settings).trusted]
        ]
        for (_, signal), part in zip(own, light_parts(people, 1 / RATE_HZ) or (), strict=False):
            values = signal.values - np.interp(signal.times_s, _steps_s(signal), part)
            values = np.where(signal.values > 0, values, signal.values)  # a blink reads 0 or -1
            corrected[signal] = replace(signal, values=values.astype(np.float32), checksum="")
    visits = (
        replace(visit, signals=tuple(corrected.get(signal, signal) for signal in visit.signals))
        for visit in study.visits
    )
    return (Study(tuple(visits)), CORRECTED) if corrected else (study, UNCORRECTED)


def _steps_s(signal: Signal) -> Floats:
    return signal.start_s + np.arange(int(signal.duration_s * RATE_HZ) + 1) / RATE_HZ


def _screen(
    visit: Visit, contents: Mapping[str, StimulusContent], times_s: Floats
) -> tuple[Floats, Ints]:
    """Its brightness at each time, and the stretches within which the reflex is fitted."""
    brightness, stretch = np.full(len(times_s), np.nan), np.zeros(len(times_s), int)
    numbers: dict[object, int] = {}
    for trial in visit.trials:
        if content := contents.get(trial.stimulus):
            steps = slice(*np.searchsorted(times_s, [trial.start_s, trial.end_s]))
            curve, video_s = content.curves["brightness"], times_s[steps] - trial.onset_s
            brightness[steps] = np.interp(video_s * RATE_HZ - 0.5, np.arange(len(curve)), curve)
            # A picture's light never changes, so it is compared with others of its condition.
            alike = trial if content.duration_s else (trial.condition, trial.role)
            stretch[steps] = numbers.setdefault(alike, len(numbers))
    return brightness, stretch
