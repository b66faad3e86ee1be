"""EEG features."""

import re
from collections.abc import Collection
from functools import partial

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.cleaning.eeg_bands import BANDS_HZ
from processing.features.definitions import Family, Feature, Group, Values
from processing.features.recipes import group, of_curve
from processing.features.spectra import periodograms
from processing.kinds import Kind
from processing.missing_values import ratio
from processing.signals import Floats, Signal

_LEFT_TWIN = {"fp2": "fp1", "af4": "af3", "f4": "f3", "f8": "f7"}
_SITE = re.compile(r"(?<![a-z])(?:fp|af|f)\d+")
_FUSION_BETA_HZ = (16, 31)
_SPOILED = "Blinks or movement spoil the window, or the sampling rate is too low for the band."

_feature = partial(Feature, shortest_window_s=1, reach_s=4)


def _site(name: str) -> str:
    found = _SITE.search(name.casefold())
    return found.group() if found else ""


def _is_left_twin(signal: Signal, other: Signal) -> bool:
    return other.kind is Kind.EEG and _site(other.name) == _LEFT_TWIN.get(_site(signal.name))


def _has_left_twin(channel: str, channels: Collection[str]) -> bool:
    sites = {_site(key) for key in channels if key.startswith(Kind.EEG)}
    return _LEFT_TWIN.get(_site(channel)) in sites


def _band_powers(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    powers = {band: of_curve(band, "rms")(cleaned, start_s, end_s) ** 2 for band in BANDS_HZ}
    total = np.nansum(list(powers.values()), axis=0)
    values = {}
    for band, power in powers.items():
        values[f"{band}_power"] = np.log10(np.where(power > 0, power, np.nan))
        values[f"{band}_share"] = ratio(power, total)
    return values


def _beta_density(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    found = np.full((3, len(start_s)), np.nan)
    for rows, hz, density in periodograms(cleaned.signal, start_s, end_s):
        beta = density[:, (hz >= _FUSION_BETA_HZ[0]) & (hz <= _FUSION_BETA_HZ[1])]
        if beta.shape[1] > 1 and hz[-1] >= _FUSION_BETA_HZ[1]:
            found[:, rows] = beta.mean(axis=1), beta.std(axis=1, ddof=1), beta.max(axis=1)
    return {feature.name: row for feature, row in zip(_BETA.features, found, strict=True)}


_POWERS = Group(
    "band_powers",
    tuple(
        _feature(
            f"{band}_power",
            f"{band.capitalize()} power",
            "log₁₀ {unit}²",
            f"Mean power from {low} to {high} Hz, over the 1 s segments free of artefacts.",
        )
        for band, (low, high) in BANDS_HZ.items()
    )
    + tuple(
        _feature(
            f"{band}_share",
            f"Relative {band} power",
            "",
            f"{band.capitalize()} power over the sum of the bands' powers.",
        )
        for band in BANDS_HZ
    ),
    _band_powers,
    _SPOILED,
)

_ASYMMETRY = group(
    "asymmetry",
    {
        _feature(
            "frontal_asymmetry",
            "Frontal alpha asymmetry",
            "",
            "Mean of ln(right alpha power) - ln(left alpha power). It is given on F4, F8, Fp2 and "
            "AF4, against F3, F7, Fp1 and AF3.",
        ): of_curve("asymmetry")
    },
    undefined="One of the two electrodes is missing or spoiled.",
    applies=_has_left_twin,
)

_BETA = Group(
    "beta_density",
    tuple(
        _feature(
            f"beta_density_{name}",
            f"{label} of beta density",
            "{unit}²/Hz",
            f"{label} of the window's periodogram (Hann taper) from 16 to 31 Hz.",
        )
        for name, label in (("mean", "Mean"), ("sd", "SD"), ("max", "Maximum"))
    ),
    _beta_density,
    "The sampling rate is too low for the beta band.",
)

FAMILY = Family(
    "processing.cleaning.eeg:clean",
    (_POWERS, _ASYMMETRY, _BETA),
    sets={"standard": (_POWERS.name, _ASYMMETRY.name), "weighted-fusion": (_BETA.name,)},
    is_companion=_is_left_twin,
)
