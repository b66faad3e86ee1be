"""Beat intervals that a device reports. ECG and pulse have all of these features too."""

from processing.features.definitions import Family
from processing.features.hrv import RATE, VARIABILITY
from processing.features.hrv_spectrum import SPECTRAL

GROUPS = (RATE, *VARIABILITY, *SPECTRAL)
SETS = {
    "personal-kld": (
        *("mean_nn", "sdnn", "rmssd", "nn50", "pnn50"),
        *("lf_hf", "total_power", "hf_nu", "lf_nu"),
    ),
    "ecg-vs-ppg": (
        *("bpm", "mean_nn", "sdnn", "sdsd_abs", "rmssd", "pnn20", "pnn50", "mad_nn"),
        *("sd1", "sd2", "poincare_area", "sd1_sd2", "hrv_breathing_rate"),
    ),
    "weighted-fusion": ("mean_nn", "sdnn", "nn_spectrum_max", "nn_spectrum_mean", "nn_spectrum_sd"),
}

FAMILY = Family("processing.cleaning.reported_heart:clean_intervals", GROUPS, sets=SETS)
