"""What a channel measures, and the one unit that each kind is held in."""

from enum import StrEnum


class Kind(StrEnum):
    ECG = "ecg"
    PPG = "ppg"
    EDA = "eda"
    TEMPERATURE = "temperature"
    RESPIRATION = "respiration"
    EMG = "emg"
    EEG = "eeg"
    EOG = "eog"
    PUPIL = "pupil"
    GAZE = "gaze"
    ACCELERATION = "acceleration"
    HEART_RATE = "heart_rate"
    BEAT_INTERVAL = "beat_interval"
    TRIGGER = "trigger"
    OTHER = "other"

    @classmethod
    def of_channel(cls, key: str) -> "Kind":
        """From a key such as `eda` or `emg:zygo`. Old runs stored these as they were typed."""
        return cls(key.partition(":")[0].casefold())

    @property
    def label(self) -> str:
        return _LABELS.get(self, self.value.replace("_", " ").capitalize())

    @property
    def unit(self) -> str | None:
        """The unit that readers convert to; None where sensors have no common calibration."""
        return _UNITS.get(self)


_LABELS = {
    Kind.ECG: "ECG",
    Kind.PPG: "Pulse",
    Kind.EDA: "Skin conductance",
    Kind.EMG: "EMG",
    Kind.EEG: "EEG",
    Kind.EOG: "EOG",
    Kind.PUPIL: "Pupil size",
}

_UNITS = {
    Kind.ECG: "mV",
    Kind.EDA: "µS",
    Kind.TEMPERATURE: "°C",
    Kind.EMG: "µV",
    Kind.EEG: "µV",
    Kind.EOG: "µV",
    Kind.PUPIL: "mm",
    Kind.ACCELERATION: "g",
    Kind.HEART_RATE: "bpm",
    Kind.BEAT_INTERVAL: "ms",
}
