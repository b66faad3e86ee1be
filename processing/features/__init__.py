"""The registry of feature families: one module for each kind of signal, loaded on first use."""

import pkgutil
from functools import cache

from processing.features.definitions import Family
from processing.kinds import Kind

_FAMILIES = {
    Kind.ECG: "processing.features.ecg:FAMILY",
    Kind.PPG: "processing.features.pulse:FAMILY",
    Kind.HEART_RATE: "processing.features.heart_rate:FAMILY",
    Kind.BEAT_INTERVAL: "processing.features.beat_interval:FAMILY",
    Kind.EDA: "processing.features.eda:FAMILY",
    Kind.RESPIRATION: "processing.features.respiration:FAMILY",
    Kind.TEMPERATURE: "processing.features.temperature:FAMILY",
    Kind.EMG: "processing.features.emg:FAMILY",
    Kind.EEG: "processing.features.eeg:FAMILY",
    Kind.EOG: "processing.features.eog:FAMILY",
    Kind.PUPIL: "processing.features.pupil:FAMILY",
    Kind.GAZE: "processing.features.gaze:FAMILY",
    Kind.ACCELERATION: "processing.features.acceleration:FAMILY",
    Kind.OTHER: "processing.features.other:FAMILY",
}

KINDS = tuple(_FAMILIES)


@cache
def family(kind: Kind) -> Family:
    found: Family = pkgutil.resolve_name(_FAMILIES.get(kind, _FAMILIES[Kind.OTHER]))
    return found
