"""How each kind of signal is filtered, in words. A test checks the cut-offs against the code."""

from processing.kinds import Kind

CLEANING = {
    Kind.ECG: "was band-passed at 0.5 to 40 Hz, with mains hum removed; R peaks were detected, and "
    "intervals beside ectopic, missed or misshapen beats were kept out of variability measures",
    Kind.PPG: "was band-passed at 0.5 to 8 Hz; systolic peaks were detected, and intervals beside "
    "ectopic, missed or misshapen beats were kept out of variability measures",
    Kind.EDA: "had sudden jumps repaired, was low-passed at 1 Hz, and was split into tonic and "
    "phasic parts by deconvolution",
    Kind.TEMPERATURE: "had impossible readings removed, and was low-passed at 1 Hz",
    Kind.RESPIRATION: "had jolts removed and was low-passed at 2 Hz; breaths were found between "
    "0.05 and 1 Hz",
    Kind.EMG: "was high-passed at 20 Hz with mains hum removed, unless it was already an envelope",
    Kind.EEG: "was band-passed at 0.5 to 48 Hz with mains hum removed; segments with large swings "
    "were left out, and there was no re-referencing or ICA",
    Kind.EOG: "was band-passed at 0.1 to 20 Hz, with mains hum removed",
    Kind.PUPIL: "had blinks and spikes bridged, and was low-passed at 4 Hz",
    Kind.GAZE: "was low-passed at 40 Hz, with blinks bridged",
    Kind.ACCELERATION: "was high-passed at 0.5 Hz to remove gravity, and its axes were joined",
    Kind.HEART_RATE: "was taken as the device gave it, without impossible values",
    Kind.BEAT_INTERVAL: "was taken as the device gave it, without impossible or ectopic intervals",
}
UNFILTERED = "was not filtered"
