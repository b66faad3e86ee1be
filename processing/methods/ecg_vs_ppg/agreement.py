"""How closely the pulse's measures follow the ECG's, and when they part."""

from dataclasses import dataclass

import numpy as np

from processing.evaluation.statistics import Estimate, estimates, scores_by_person
from processing.methods.ecg_vs_ppg.measures import ECG, PULSE, Measures
from processing.signals import Floats, Ints, Texts

AGREES, ROUGHLY_AGREES = 0.9, 0.7  # Lin's concordance
LEAST_COVERED = 0.9
TOLERANCE_BPM = 5.0
_NORMAL_95 = 1.96


@dataclass(frozen=True)
class Agreement:
    """Differences are pulse minus ECG, over all windows. Concordance is a mean over people.

    `covered` is the share of the windows with a value from the ECG that have one from the pulse.
    """

    windows: int
    covered: float
    bias: float
    limits: tuple[float, float]
    mean_absolute: float
    concordance: Estimate | None

    @property
    def verdict(self) -> str:
        follows = self.concordance is None or self.concordance.mean >= ROUGHLY_AGREES
        if follows and self.covered < LEAST_COVERED:
            return "Too often unreadable"
        if self.concordance is None:
            return "Unknown"
        if self.concordance.mean >= AGREES:
            return "Agrees"
        return "Roughly agrees" if self.concordance.mean >= ROUGHLY_AGREES else "Does not agree"


def agreement(people: Texts, ecg: Floats, pulse: Floats) -> Agreement | None:
    """Of windows in which both were recorded. None without two that the ECG measured."""
    if (wanted := np.count_nonzero(np.isfinite(ecg))) < 2:
        return None
    differences = (pulse - ecg)[np.isfinite(pulse - ecg)]
    count, covered = len(differences), len(differences) / wanted
    if count < 2:
        return Agreement(count, covered, np.nan, (np.nan, np.nan), np.nan, None)
    bias, margin = float(differences.mean()), _NORMAL_95 * float(differences.std(ddof=1))
    # Within each person: pooled, people's different resting levels would flatter the pulse.
    concordance = estimates(scores_by_person(people, ecg, pulse, 0))["ccc"]
    limits = bias - margin, bias + margin
    return Agreement(count, covered, bias, limits, float(np.abs(differences).mean()), concordance)


@dataclass(frozen=True, eq=False)
class Episode:
    """Neighbouring windows in which the heart rates part, or only one signal gives one."""

    rows: Ints
    largest_bpm: float  # NaN where no window has both
    cause: str


def episodes(data: Measures) -> list[Episode]:
    windows, ecg, pulse = data.windows, data.raw[ECG][:, 0], data.raw[PULSE][:, 0]
    gap = np.abs(pulse - ecg)
    causes = {
        "the pulse has no clear beats": np.isnan(pulse) & np.isfinite(ecg),
        "the ECG has no clear beats": np.isnan(ecg) & np.isfinite(pulse),
        "the heart rates differ": gap > TOLERANCE_BPM,
    }
    rows = np.flatnonzero(np.any(list(causes.values()), axis=0) & data.recorded)
    apart = (np.diff(rows) > 1) | (np.diff(windows.trial_index[rows]) != 0)
    return [
        Episode(
            run,
            float(np.fmax.reduce(gap[run])),
            "; ".join(cause for cause, applies in causes.items() if applies[run].any()),
        )
        for run in np.split(rows, np.flatnonzero(apart) + 1)
        if len(run)
    ]
