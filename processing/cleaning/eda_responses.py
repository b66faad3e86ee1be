"""Skin conductance responses, measured from trough to peak or after deconvolution."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, peak_widths

from processing.cleaning.cleaned import Marks
from processing.cleaning.deconvolution import Deconvolution
from processing.cleaning.gaps import widen
from processing.signals import Floats, Ints, Mask, Signal

NOISE_MULTIPLE = 6.0
_SHORTEST_RISE_S, _SURGE_S = 0.5, 12.0
_REBOUND_S, _RECOVERY_S = 1.5, 10.0
_NOISE_SLOPE = 10.0  # a second, in SDs: smoothed noise seldom climbs faster
_SHOULDER = 0.4  # how far the slope must dip, as a share of its peak, between two responses
_FOOT = 0.05  # a rise begins and ends where the slope is this share of its peak
_BURST_BLUR_S, _BURST_FOOT, _LEAD_S = 0.3, 0.3, 0.3
_LEFTOVER = 0.3
_ONSET = 0.05  # of the amplitude


@dataclass(frozen=True, eq=False)
class ResponseFinder:
    """`level` has no gaps: `spoiled` marks where it is filled in or flagged. `noise` is an SD."""

    level: Signal
    spoiled: Mask
    smallest: float
    noise: float

    def trough_to_peak(self, parts: Deconvolution) -> Marks:
        """Each surge in slope is one response, so piled-up ones are told apart.

        One on the fall of another climbs less than it would by itself, which `alone` restores.
        """
        values = self.level.values
        slope = np.gradient(values) * self.level.rate_hz if len(values) > 1 else 0 * values
        # Gaining the smallest amplitude takes a response about a second, and a creep longer.
        surges, first, last = self._surges(slope, self.smallest + _NOISE_SLOPE * self.noise, _FOOT)
        samples = np.arange(len(values))
        amplitude = np.interp(last, samples, values) - np.interp(first, samples, values)
        firsts = self._led(first)
        alone = parts.alone(firsts, np.append(firsts, len(values))[1:]).max(axis=1)
        return self._marks(
            first, last, amplitude, slope[surges], alone=np.maximum(alone, amplitude)
        )

    def deconvolved(self, parts: Deconvolution) -> Marks:
        """Each burst of the driver is one response, of the size that it would have had alone."""
        rate_hz = self.level.rate_hz
        driver = gaussian_filter1d(parts.driver, _BURST_BLUR_S * rate_hz)
        # No real recovery is one exponential, so some of each is left over in the driver.
        leftover = _LEFTOVER * (self.level.values - parts.tonic).clip(min=0) / parts.decay_s
        least = self.smallest + _NOISE_SLOPE * self.noise + leftover
        _, begins, _ = self._surges(driver, least, _BURST_FOOT)
        firsts = self._led(begins)
        alone = parts.alone(firsts, np.append(firsts, len(driver))[1:])
        amplitude, top = alone.max(axis=1), alone.argmax(axis=1)
        rising = np.arange(alone.shape[1]) < top[:, None]
        # Smoothing spreads a burst to before its time, so the onset is read off the response.
        below = (rising & (alone < _ONSET * amplitude[:, None])).sum(axis=1)
        first, last = np.minimum([firsts + below - 0.5, firsts + top], len(driver) - 1).clip(min=0)
        return self._marks(first, last, amplitude, np.diff(alone, prepend=0).max(axis=1) * rate_hz)

    def _led(self, begins: Floats) -> Ints:
        return np.maximum(begins - _LEAD_S * self.level.rate_hz, 0).astype(int)

    def _surges(
        self, values: Floats, least: float | Floats, foot: float
    ) -> tuple[Ints, Floats, Floats]:
        """Where each peaks, and between which samples it stands above this share of its peak."""
        reach = max(round(_SURGE_S * self.level.rate_hz), 3)
        surges, found = find_peaks(values, height=least, prominence=least, wlen=reach)
        surges = surges[found["prominences"] >= _SHOULDER * found["peak_heights"]]
        bounds = [0, *surges, len(values) - 1]
        dips = np.array([a + values[a : b + 1].argmin() for a, b in itertools.pairwise(bounds)])
        limits = values[surges], dips[:-1], dips[1:]
        *_, first, last = peak_widths(values, surges, 1 - foot, limits)
        return surges, first, last

    def _marks(
        self, first: Floats, last: Floats, amplitude: Floats, steepest: Floats, **more: Floats
    ) -> Marks:
        rise_s = (last - first) / self.level.rate_hz
        spoiled = np.cumsum(widen(self.spoiled, 1))
        sound = spoiled[np.ceil(last).astype(int)] == spoiled[first.astype(int)]
        sound &= (rise_s > _REBOUND_S) | ~self._follows_a_dip(first, steepest)
        sound &= rise_s >= _SHORTEST_RISE_S
        kept = np.flatnonzero(
            sound & (amplitude >= max(self.smallest, NOISE_MULTIPLE * self.noise))
        )
        kept = kept[np.argsort(last[kept])]
        peaks_s = self.level.start_s + last[kept] / self.level.rate_hz
        values = {"amplitude": amplitude, "rise_time_s": rise_s, **more}
        return Marks(peaks_s, {name: column[kept] for name, column in values.items()})

    def _follows_a_dip(self, onsets: Floats, steepest: Floats) -> Mask:
        """Pressure lost on an electrode falls to a new low about as fast as it comes back.

        Skin falls that fast only while it recovers from a larger response, well above that low.
        """
        rate_hz = self.level.rate_hz
        back = np.arange(math.ceil(_RECOVERY_S * rate_hz) + 1)
        before = self.level.values[(onsets.astype(int)[:, None] - back).clip(min=0)]
        recent = math.ceil(_REBOUND_S * rate_hz) + 1
        fell_fast = np.diff(before[:, :recent]).max(axis=1) * rate_hz > 0.7 * steepest
        return fell_fast & (before.argmin(axis=1) < recent)
