"""Skin conductance features."""

from dataclasses import replace
from functools import partial

import numpy as np

from processing.cleaning.cleaned import Cleaned
from processing.features import statistics
from processing.features.definitions import Family, Feature, Group, Values, load
from processing.features.recipes import group, of_curve, of_marks, per_minute, slope_per_minute
from processing.features.windowed import Windowed
from processing.signals import Floats

_filtered = partial(Feature, reach_s=30)
_of_responses = partial(Feature, reach_s=10)
_wavelet = partial(Feature, shortest_window_s=10, reach_s=2)


def _rise(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Floats:
    slope = Windowed.of_signal(cleaned.signal, start_s, end_s).difference(cleaned.signal.rate_hz)
    return replace(slope, values=np.maximum(slope.values, 0)).mean


def _wavelet_values(cleaned: Cleaned, start_s: Floats, end_s: Floats) -> Values:
    """Each window is decomposed alone: over a whole recording the wavelet would reach 160 s."""
    eda = load("processing.cleaning.eda")
    found = np.full((len(_WAVELET.features), len(start_s)), np.nan)
    for rows, block in Windowed.of_signal(eda.for_wavelet(cleaned.signal), start_s, end_s).blocks():
        if block.shape[1] > 1:
            tonic = eda.wavelet_tonic(block)
            found[:, rows] = (
                np.count_nonzero(np.diff(block > tonic), axis=1),
                (block - tonic).std(axis=1, ddof=1),
                tonic.mean(axis=1),
                tonic.std(axis=1, ddof=1),
                np.ptp(tonic, axis=1),
            )
    return {feature.name: row for feature, row in zip(_WAVELET.features, found, strict=True)}


_PARTS = group(
    "tonic_and_phasic",
    {
        _filtered(
            "tonic_mean",
            "Tonic level",
            "{unit}",
            "Mean of the level that lies under the responses.",
        ): of_curve("tonic"),
        _filtered(
            "tonic_slope", "Tonic slope", "{unit}/min", "Least-squares slope of the tonic level."
        ): slope_per_minute("tonic"),
        _filtered(
            "phasic_mean", "Phasic mean", "{unit}", "Mean of the signal minus its tonic level."
        ): of_curve("phasic"),
        _filtered(
            "phasic_sd", "Phasic SD", "{unit}", "SD of the signal minus its tonic level."
        ): of_curve("phasic", "sd"),
        _filtered(
            "phasic_max", "Phasic peak", "{unit}", "Maximum of the signal minus its tonic level."
        ): of_curve("phasic", "max"),
        _of_responses(
            "rise", "Rise", "{unit}/s", "Mean slope of the signal, with falls counted as 0."
        ): _rise,
    },
)

_RESPONSES = group(
    "responses",
    {
        _of_responses(
            "response_rate", "Response rate", "/min", "Responses that peak in the window, a minute."
        ): per_minute(of_marks("responses", "amplitude", "count")),
        _filtered(
            "response_total",
            "Summed response amplitude",
            "{unit}/min",
            "Responses' amplitudes added up, a minute; 0 without one.",
        ): per_minute(of_marks("responses", "alone", "sum")),
        _filtered(
            "response_amplitude",
            "Response amplitude",
            "{unit}",
            "Mean amplitude that each response would have had alone.",
        ): of_marks("responses", "alone"),
        _of_responses(
            "response_rise_time", "Response rise time", "s", "Mean time from onset to peak."
        ): of_marks("responses", "rise_time_s"),
    },
    undefined="The window holds no response, or all of it is flagged.",
)

_WAVELET = Group(
    "wavelet",
    (
        _wavelet(
            "wavelet_phasic_crossings",
            "Wavelet phasic zero crossings",
            "",
            "How often the signal crosses its wavelet tonic part in the window.",
        ),
        _wavelet(
            "wavelet_phasic_sd",
            "Wavelet phasic SD",
            "{unit}",
            "SD of the signal minus its wavelet tonic part.",
        ),
        _wavelet(
            "wavelet_tonic_mean",
            "Wavelet tonic mean",
            "{unit}",
            "Mean of the wavelet tonic part: the window's db3 approximation below 1/64 Hz.",
        ),
        _wavelet("wavelet_tonic_sd", "Wavelet tonic SD", "{unit}", "SD of the wavelet tonic part."),
        _wavelet(
            "wavelet_tonic_amplitude",
            "Wavelet tonic amplitude",
            "{unit}",
            "Maximum minus minimum of the wavelet tonic part.",
        ),
    ),
    _wavelet_values,
)

FAMILY = Family(
    "processing.cleaning.eda:clean",
    (_PARTS, _RESPONSES, _WAVELET),
    version=6,
    repairs=True,
    sets={
        "standard": (_PARTS.name, _RESPONSES.name),
        "personal-kld": (_WAVELET.name,),
        "weighted-fusion": statistics.SETS["fusion-statistics"],
    },
    settings=("smallest_response_us",),
)
