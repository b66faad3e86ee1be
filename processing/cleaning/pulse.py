"""Systolic peaks. Upstrokes are candidates; steepness and rhythm choose among them."""

import numpy as np
from scipy.signal import find_peaks

from processing.cleaning.beat_shapes import between_samples, cut_around, near_rate
from processing.cleaning.filters import band_pass, low_pass
from processing.cleaning.gaps import fill, with_values
from processing.cleaning.rhythm import (
    echoes,
    likeliest_beats,
    obvious_beats,
    relative_to_beats,
    relative_to_rivals,
    running_median,
)
from processing.signals import Floats, Ints, Signal

_WORKING_RATE_HZ = 60
_REFRACTORY_S = 0.27
_LATEST_DICROTIC_S = 0.45
_LONGEST_RISE_S = 0.3
_EVEN_ODDS_STEEPNESS = 0.3  # as a share of the neighbouring beats'
_FAINTEST = 0.02
_CREST_PLAY_S = 0.005


def filter_pulse(signal: Signal) -> Signal:
    """0.5 to 8 Hz at about 60 to 120 Hz, with systole upwards."""
    signal = band_pass(near_rate(signal, _WORKING_RATE_HZ), 0.5, 8, order=2)
    return with_values(signal, -signal.values) if _is_upside_down(signal) else signal


def find_systolic_peaks(pulse: Signal) -> Floats:
    """In seconds from the start of a filtered pulse wave."""
    whole = with_values(pulse, fill(pulse.values))
    slope = np.gradient(low_pass(whole, 5.5, order=2).values)
    rises = find_peaks(slope)[0]
    rises = rises[(slope[rises] > 0) & ~np.isnan(pulse.values[rises])]
    if not len(rises):
        return np.empty(0)
    times_s, steepness = rises / pulse.rate_hz, slope[rises]
    # A dicrotic wave follows a steeper upstroke; a weak pulse does not.
    standing = relative_to_rivals(times_s, steepness, 0.6)
    dicrotic = echoes(times_s, steepness, np.flatnonzero(standing > 0.35), _LATEST_DICROTIC_S)
    beats = np.setdiff1d(obvious_beats(times_s, steepness), dicrotic)
    for _ in range(2):
        share = relative_to_beats(times_s, steepness, beats).clip(max=1)
        evidence = np.log(share * standing / _EVEN_ODDS_STEEPNESS**2)
        beats = likeliest_beats(times_s, evidence, beats, _REFRACTORY_S)
    # With the sensor off the skin, what is left is far fainter than any pulse.
    beats = beats[steepness[beats] > _FAINTEST * np.median(steepness[beats])]
    return _crests(whole, slope, rises[beats]) / pulse.rate_hz


def _is_upside_down(pulse: Signal) -> bool:
    """A pulse rises faster than it falls. Raw light, which dims as blood arrives, does not."""
    slope = np.diff(pulse.values)
    slope = slope[~np.isnan(slope)]
    length = min(round(4 * pulse.rate_hz), len(slope))
    if not length:
        return False
    blocks = slope[: len(slope) // length * length].reshape(-1, length)
    squares = blocks**2
    skews = (squares * blocks).mean(axis=1) / squares.mean(axis=1).clip(min=1e-60) ** 1.5
    return bool(np.median(skews) < -0.4)


def _crests(pulse: Signal, slope: Floats, rises: Ints) -> Floats:
    """The top of each upstroke.

    Noise moves a rounded crest much further than it moves the steepest point, so a crest is held
    near the delay after that point which its neighbours have.
    """
    ahead = cut_around(pulse.values, rises, 0, round(_LONGEST_RISE_S * pulse.rate_hz))
    tops = rises + (np.diff(ahead, append=-np.inf) <= 0).argmax(axis=1)
    steepest = between_samples(slope, rises)
    delay = between_samples(pulse.values, tops.clip(max=len(slope) - 1)) - steepest
    usual, play = running_median(delay, 31), _CREST_PLAY_S * pulse.rate_hz
    return steepest + delay.clip(usual - play, usual + play)
